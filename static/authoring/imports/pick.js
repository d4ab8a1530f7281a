// One box ticks or clears all the tools, and shows whether some, all or none are ticked.
// An argument's evidence is shown while a tool that takes it is ticked.
// A ticked tool is offered as a lookup while its level has no effect, and giving an example accepts the offer.

const all = document.getElementById("tick-all");
const lookups = document.getElementById("lookups");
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
  if (!lookups) return;
  const levels = lookups.dataset.readLevels.split("\n").filter(Boolean);
  for (const row of lookups.tBodies[0].rows) {
    const level = row.dataset.level && all.form.elements[row.dataset.level];
    row.hidden = !names.has(row.dataset.pick) || (Boolean(level) && !levels.includes(level.value));
    for (const input of row.querySelectorAll("input, textarea")) input.disabled = row.hidden;
  }
  lookups.hidden = !lookups.querySelector("tbody tr:not([hidden])");
}

all.form.addEventListener("change", (event) => {
  if (event.target === all) for (const box of boxes) box.checked = all.checked;
  show();
});
lookups?.addEventListener("input", ({ target }) => {
  if (target.matches("textarea") && target.value.trim()) target.closest("tr").querySelector("input").checked = true;
});
show();
