const all = (selector) => [...document.querySelectorAll(selector)];
const radios = all("[name=formula]");
const selected = () => radios.findIndex((radio) => radio.checked);

function showSelected() {
  // What lies above the table changes in height, and the table must stay under the reader's finger.
  const front = document.getElementById("front");
  const top = front.getBoundingClientRect().top;
  const member = String(selected());
  for (const panel of all("[data-panel]")) panel.hidden = panel.dataset.panel !== member;
  for (const mark of all("[data-member]")) mark.classList.toggle("selected", mark.dataset.member === member);
  predict();
  if (top < innerHeight) scrollBy(0, front.getBoundingClientRect().top - top);
}

async function copy(button) {
  const source = button.closest(".export, details, section").querySelector(button.dataset.copy);
  try {
    await navigator.clipboard.writeText(source.innerText);
    button.textContent = "Copied";
  } catch {
    getSelection().selectAllChildren(source);
    button.textContent = "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function save(figure) {
  const picture = new XMLSerializer().serializeToString(figure.querySelector("svg"));
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([picture], { type: "image/svg+xml" }));
  link.download = `${figure.querySelector("span").textContent}.svg`;
  link.click();
}

if (radios.length) {
  addEventListener("pageshow", showSelected);
  for (const radio of radios) radio.onchange = showSelected;
}
for (const mark of all("[data-member]")) {
  mark.onclick = () => {
    radios[mark.dataset.member].checked = true;
    radios[mark.dataset.member].focus({ preventScroll: true });
    showSelected();
  };
}
for (const button of all("[data-copy]")) button.onclick = () => copy(button);
for (const button of all("[data-save]")) button.onclick = () => save(button.closest("figure"));
for (const button of all("[data-top]")) button.onclick = () => scrollTo(0, 0);
