// Repeats the model's `predict` and `interval`. The browser tests hold the two together.
const PRIMITIVES = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  square: (a) => a * a,
  where: (condition, a, b) => (condition > 0 ? a : condition <= 0 ? b : NaN),
};
const calculations = JSON.parse(document.getElementById("calculations").textContent);
const fields = all("[data-column]");

function evaluate(nodes, row) {
  const stack = [];
  for (const { primitive, column, value } of [...nodes].reverse()) {
    const apply = PRIMITIVES[primitive] ?? Math[primitive];
    stack.unshift(apply ? apply(...stack.splice(0, apply.length)) : (value ?? row[column]));
  }
  return stack[0];
}

// The standard deviation that the constants' errors give the value, by central differences.
function deviationOfConstants(nodes, row) {
  const sums = [];
  nodes.forEach(({ value, spread = [] }, place) => {
    const error = Math.hypot(...spread);
    const step = Math.max(1e-12 * Math.abs(value), 1e-4 * Math.min(Math.abs(value) || error, error));
    const at = (moved) => evaluate(nodes.with(place, { value: moved }), row);
    const slope = error && (at(value + step) - at(value - step)) / (value + step - (value - step));
    spread.forEach((part, i) => (sums[i] = (sums[i] ?? 0) + (isFinite(slope) ? slope * part : 0)));
  });
  return Math.hypot(...sums);
}

function bounds({ nodes, noise }, row) {
  const value = evaluate(nodes, row);
  const ofNoise = Math.sqrt(noise.variance * Math.abs(value) ** noise.power);
  const half = noise.reach * Math.hypot(ofNoise, deviationOfConstants(nodes, row));
  return [value - half, value + half];
}

function predict() {
  const formulas = calculations[selected()];
  const used = new Set(formulas.flatMap(({ nodes }) => nodes.map((node) => node.column)));
  const shown = fields.filter((field) => used.has(+field.dataset.column));
  const isOutside = ({ valueAsNumber, dataset }) => valueAsNumber < dataset.low || valueAsNumber > dataset.high;
  const row = [];
  for (const field of fields) {
    row[field.dataset.column] = field.valueAsNumber;
    field.parentElement.hidden = !shown.includes(field);
    field.parentElement.classList.toggle("outside", isOutside(field));
  }
  const value = formulas.length ? evaluate(formulas[0].nodes, row) : NaN;
  const [lower, upper] = formulas[0]?.noise ? bounds(formulas[0], row) : [NaN, NaN];

  let caution = "";
  if (!formulas.length) caution = "This formula has a function that only Python can run: use evoframe predict.";
  else if (shown.some((field) => isNaN(field.valueAsNumber))) caution = "Give a number in each field.";
  else if (!isFinite(value)) caution = "The formula has no value here.";
  else if (shown.some(isOutside)) caution = "This lies outside the fitted range, where the formula is untested.";
  show({ value, lower, upper }, caution);
}

function show(numbers, caution) {
  const toTellApart = 2 + Math.ceil(Math.log10(Math.abs(numbers.value) / (numbers.upper - numbers.lower)));
  const digits = Math.min(Math.max(toTellApart || 0, 6), 12);
  for (const [id, number] of Object.entries(numbers)) {
    const data = document.getElementById(id);
    data.value = number;
    data.textContent = +number.toPrecision(digits);
    data.parentElement.hidden = !isFinite(number);
  }
  Object.assign(document.getElementById("caution"), { textContent: caution, hidden: !caution });
}

for (const field of fields) field.oninput = predict;
