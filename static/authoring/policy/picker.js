// Searching a long list of tick boxes. A ticked box always stays in view.

function narrow(event) {
  if (!("pick" in event.target.dataset)) return;
  event.stopPropagation(); // Searching is no edit of the form.
  const words = event.target.value.toLowerCase().split(/\s+/);
  for (const label of event.target.closest(".picker").querySelectorAll(".choices label")) {
    const text = label.textContent.toLowerCase();
    label.hidden = !label.control.checked && !words.every((word) => text.includes(word));
  }
}

document.addEventListener("input", narrow, { capture: true });
document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && "pick" in event.target.dataset) event.preventDefault();
});
