// One box ticks or clears all the tools, and shows whether some, all or none are ticked.

const all = document.getElementById("tick-all");
const boxes = [...all.form.querySelectorAll('input[name^="pick-"]')];

function show() {
  const ticked = boxes.filter((box) => box.checked).length;
  all.checked = ticked > 0 && ticked === boxes.length;
  all.indeterminate = ticked > 0 && !all.checked;
  document.getElementById("ticked").textContent = `${ticked} of ${boxes.length} ticked.`;
}

all.form.addEventListener("change", (event) => {
  if (event.target === all) for (const box of boxes) box.checked = all.checked;
  show();
});
show();
