// Repeats the model's `predict` and `interval`. The browser tests hold the two together.
const PRIMITIVES = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  square: (a) => a * a,
  where: (condition, a, b) => (condition > 0 ? a : condition <= 0 ? b : NaN),
};
const [TAIL, NORMAL_REACH] = [0.025, 1.959963984540054];
const calculations = JSON.parse(document.getElementById("calculations").textContent);
const fields = all("[data-column]");
const numberIn = ({ valueAsNumber, value, dataset }) =>
  valueAsNumber === undefined ? +value : (valueAsNumber - dataset.origin) / dataset.unit;
const isOutside = (field) => numberIn(field) < field.dataset.low || numberIn(field) > field.dataset.high;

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

// The measurement that lies a residual away from a value, on the scale on which the noise is even.
function measurement(value, residual, { power, floor }) {
  if (!floor) return value + residual * Math.abs(value) ** (power / 2);
  if (power === 2) {
    const evened = Math.sign(value) * Math.log1p(Math.abs(value) / floor) + residual;
    return Math.sign(evened) * floor * Math.expm1(Math.abs(evened));
  }
  const evened = (2 * value) / (Math.sqrt(floor + Math.abs(value)) + Math.sqrt(floor)) + residual;
  return evened * (Math.sqrt(floor) + Math.abs(evened) / 4);
}

// A constant that varies, as it is in the row's group. A new group keeps the typical value.
function inGroup(node, row) {
  const [, value, spread] = node.groups?.find(([code]) => code === row[node.column]) ?? [];
  return spread ? { value, spread } : node;
}

// One formula's value, and how far its own interval reaches below and above.
function forecast({ nodes, noise, probability }, row) {
  nodes = nodes.map((node) => inGroup(node, row));
  const value = evaluate(nodes, row);
  if (!noise) return { value };
  const residual = noise.reach * Math.sqrt(noise.variance);
  const ofConstants = noise.reach * deviationOfConstants(nodes, row);
  const [below, above] = [-1, 1].map((side) =>
    Math.hypot(measurement(value, side * residual, noise) - value, ofConstants),
  );
  const areCounts = noise.power === 1 && !noise.floor;
  return { value, below: areCounts ? Math.min(below, Math.abs(value)) : below, above, probability };
}

function normalBelow(z) {
  if (Math.abs(z) > 8) return +(z > 0);
  let sum = 0;
  for (let term = z, n = 3; Math.abs(term) > 1e-17; term *= (z * z) / n, n += 2) sum += term;
  return 0.5 + (sum * Math.exp((-z * z) / 2)) / Math.sqrt(2 * Math.PI);
}

// A bound of the mixture of the forecasts, found by bisection.
function bound(forecasts, side) {
  const [first] = forecasts;
  const half = side < 0 ? first.below : first.above;
  const known = forecasts.filter(({ value, below, above }) => isFinite(value + below + above));
  if (known.length < 2) return first.value + side * half;
  const total = (share) => known.reduce((sum, each) => sum + each.probability * share(each), 0);
  const at = (distance) => first.value + side * half * Math.sinh(distance);
  let [near, far] = [0, 40];
  while (far - near > 1e-9) {
    const middle = (near + far) / 2;
    const beyond = total(({ value, below, above }) => {
      const gap = at(middle) - value;
      return normalBelow((-side * gap * NORMAL_REACH) / (gap > 0 ? above : below));
    });
    [near, far] = beyond > TAIL * total(() => 1) ? [middle, far] : [near, middle];
  }
  return at(far);
}

function response(value) {
  return "logOdds" in document.getElementById("predict").dataset ? 1 / (1 + Math.exp(-value)) : value;
}

function predict() {
  const formulas = calculations[selected()];
  const used = new Set(formulas.flatMap(({ nodes }) => nodes.map((node) => node.column)));
  const shown = fields.filter((field) => used.has(+field.dataset.column));
  const row = [];
  for (const field of fields) {
    row[field.dataset.column] = numberIn(field);
    field.parentElement.hidden = !shown.includes(field);
    field.parentElement.classList.toggle("outside", isOutside(field));
  }
  const forecasts = formulas.length ? formulas.map((formula) => forecast(formula, row)) : [{ value: NaN }];
  const [value, lower, upper] = [forecasts[0].value, bound(forecasts, -1), bound(forecasts, 1)].map(response);

  let caution = "";
  if (!formulas.length) caution = "This formula has a function that only Python can run: use evoframe predict.";
  else if (shown.some((field) => isNaN(numberIn(field)))) caution = "Fill in each field.";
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
