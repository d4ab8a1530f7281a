// The form for one entry of a rulebook: dependent inputs, repeating rows, suggestions, and trying an expression.

import { Completion } from "../grid/completion.js";

const form = document.getElementById("entry");
const tryForm = document.getElementById("try");

function showWhatApplies() {
  for (const input of form.querySelectorAll("[data-when]")) {
    const [name, values] = input.dataset.when.split("=");
    input.closest(".field").hidden = !values.split(",").includes(form.querySelector(`[name="${name}"]`).value);
  }
}

function addRow() {
  const total = form.querySelector("[name=rows-TOTAL_FORMS]");
  const rows = document.getElementById("rows");
  rows.insertAdjacentHTML("beforeend", document.getElementById("blank-row").innerHTML.replaceAll("__prefix__", total.value));
  total.value = Number(total.value) + 1;
  rows.lastElementChild.querySelector("input, textarea").focus();
}

function tryExpression(input) {
  if (!tryForm || !input?.matches("[data-expression]") || !input.value.trim()) return;
  tryForm.hidden = false;
  tryForm.querySelector("[name=source]").value = input.value;
  tryForm.dispatchEvent(new Event("input"));
}

form.addEventListener("change", showWhatApplies);
form.addEventListener("input", ({ target }) => tryExpression(target));
form.addEventListener("focusin", ({ target }) => tryExpression(target));
form.addEventListener("click", ({ target }) => {
  if ("addRow" in target.dataset) addRow();
  if ("removeRow" in target.dataset) target.closest(".repeated").remove();
});
for (const input of form.querySelectorAll("[data-suggestions]")) {
  const completion = new Completion(input, JSON.parse(input.dataset.suggestions));
  input.addEventListener("focus", () => completion.show(false));
  input.addEventListener("keydown", (event) => completion.handle(event));
}
let unsaved = "refused" in form.dataset;
form.addEventListener("input", () => (unsaved = true));
document.addEventListener("submit", ({ target }) => (unsaved &&= target !== form && target.id !== "delete"));
form.querySelector("[data-leave]").addEventListener("click", () => (unsaved = false));
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
showWhatApplies();
window.addEventListener("load", () => tryExpression(form.querySelector("[data-expression]")));
