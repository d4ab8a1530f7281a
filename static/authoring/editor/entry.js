// The form for one entry of a rulebook: dependent inputs, repeating rows, menus, suggestions, and trying an expression.

import { Completion } from "../grid/completion.js";
import { ExpressionCompletion } from "./expression_completion.js";
import { Menus } from "./menus.js";

const form = document.getElementById("entry");
const tryForm = document.getElementById("try");
const trying = document.getElementById("trying");
const menus = [];

function showWhatApplies() {
  for (const input of form.querySelectorAll("[data-when]")) {
    const [name, values] = input.dataset.when.split("=");
    input.closest(".field").hidden = !values.split(",").includes(form.querySelector(`[name="${name}"]`).value);
  }
  // A hidden menu that is not chosen yet must not stop the form from being sent.
  for (const panel of form.querySelectorAll("fieldset.menus")) panel.disabled = Boolean(panel.closest("[hidden]"));
}

function enhance(part) {
  for (const input of part.querySelectorAll("[data-expression]")) {
    const completion = new ExpressionCompletion(input, JSON.parse(document.getElementById("completions").textContent));
    input.addEventListener("keydown", (event) => completion.handle(event));
    if (input.dataset.menus) menus.push(new Menus(input, form));
  }
}

// What has been typed is kept in this tab while its author goes to add a lookup.
function setAside() {
  const inputs = [...form.elements].filter((input) => input.name && input.type !== "hidden");
  const typed = inputs.filter((input) => "refused" in form.dataset || isChanged(input)).map(({ name, value, checked }) => ({ name, value, checked }));
  sessionStorage.setItem(location.pathname, JSON.stringify({ typed, rows: form.elements["rows-TOTAL_FORMS"].value }));
}

function isChanged(input) {
  if (input.type === "checkbox") return input.checked !== input.defaultChecked;
  return input.value !== (input.options ? (input.querySelector("[selected]") ?? input.options[0])?.value : input.defaultValue);
}

function resume() {
  const kept = JSON.parse(sessionStorage.getItem(location.pathname));
  if (!kept || location.hash !== "#resume" || "refused" in form.dataset) return false;
  while (Number(form.elements["rows-TOTAL_FORMS"].value) < Number(kept.rows)) addRow();
  for (const { name, value, checked } of kept.typed) {
    for (const input of document.getElementsByName(name)) {
      if (!form.contains(input) || (input.type === "checkbox" && input.value !== value)) continue;
      Object.assign(input, input.type === "checkbox" ? { checked } : { value });
    }
  }
  return true;
}

function addRow() {
  const total = form.querySelector("[name=rows-TOTAL_FORMS]");
  const rows = document.getElementById("rows");
  rows.insertAdjacentHTML("beforeend", document.getElementById("blank-row").innerHTML.replaceAll("__prefix__", total.value));
  total.value = Number(total.value) + 1;
  return rows.lastElementChild;
}

function tryExpression(input) {
  if (!tryForm || !input?.matches("[data-expression]") || !input.value.trim()) return;
  trying.hidden = false;
  tryForm.querySelector("[name=source]").value = input.value;
  if (trying.open) tryForm.dispatchEvent(new Event("input"));
}

form.addEventListener("change", showWhatApplies);
form.addEventListener("input", ({ target }) => tryExpression(target));
form.addEventListener("focusin", ({ target }) => tryExpression(target));
form.addEventListener("click", ({ target }) => {
  if ("addRow" in target.dataset) {
    const row = addRow();
    enhance(row);
    row.querySelector("input, textarea").focus();
  }
  if ("addLookup" in target.dataset) {
    setAside();
    target.search = new URLSearchParams({ next: location.pathname + location.search });
    unsaved = false;
  }
  if ("removeRow" in target.dataset) target.closest(".repeated").remove();
});
for (const input of form.querySelectorAll("[data-suggestions]")) {
  const completion = new Completion(input, JSON.parse(input.dataset.suggestions));
  input.addEventListener("focus", () => completion.show(false));
  input.addEventListener("keydown", (event) => completion.handle(event));
}
trying?.addEventListener("toggle", () => trying.open && tryForm.dispatchEvent(new Event("input")));
let unsaved = resume() || "refused" in form.dataset;
form.addEventListener("input", () => (unsaved = true));
// The last choice in a menu may not have reached its expression yet.
form.addEventListener("submit", async (event) => {
  const busy = menus.filter((one) => one.isWriting);
  if (!busy.length) return;
  event.preventDefault();
  event.stopPropagation();
  await Promise.all(busy.map((one) => one.pending));
  form.requestSubmit();
});
document.addEventListener("submit", ({ target }) => (unsaved &&= target !== form && target.id !== "delete"));
form.querySelector("[data-leave]").addEventListener("click", () => (unsaved = false));
window.addEventListener("beforeunload", (event) => unsaved && event.preventDefault());
enhance(form);
showWhatApplies();
window.addEventListener("load", () => tryExpression(form.querySelector("[data-expression]")));
