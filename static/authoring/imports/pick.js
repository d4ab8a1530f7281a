// One box ticks or clears all the tools, and shows whether some, all or none are ticked.
// An argument's evidence is shown while a tool that takes it is ticked.

const all = document.getElementById("tick-all");
const boxes = [...all.form.querySelectorAll('input[name^="pick-"]')];

function show() {
  const ticked = boxes.filter((box) => box.checked).length;
  all.checked = ticked > 0 && ticked === boxes.length;
  all.indeterminate = ticked > 0 && !all.checked;
  document.getElementById("ticked").textContent = `${ticked} of ${boxes.length} ticked.`;
  const names = new Set(boxes.filter((box) => box.checked).map((box) => box.name));
  for (const row of all.form.querySelectorAll("[data-tools]")) {
    row.hidden = !row.dataset.tools.split(" ").some((name) => names.has(name));
  }
}

all.form.addEventListener("change", (event) => {
  if (event.target === all) for (const box of boxes) box.checked = all.checked;
  show();
});
show();
