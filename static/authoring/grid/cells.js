// Editing one cell in place. Text that the server refuses stays in its cell, beside the reason.

import { Completion } from "./completion.js";

export const ruleOf = (cell) => cell?.closest("tbody.rule");
export const cellIn = (rule, column) => [...(rule?.rows[0].cells ?? [])].find((cell) => column && cell.dataset.column === column);
export const isUnsaved = (cell) => "typed" in cell.dataset;

// Calls `done` with the text and the key that ended the edit. After Escape, the text is null.
export function openEditor(cell, firstText, done) {
  const header = cell.closest("table").tHead.rows[0].cells[cell.cellIndex];
  const input = Object.assign(document.createElement("textarea"), { rows: 1, spellcheck: cell.matches(".content") });
  input.setAttribute("aria-label", `${header.textContent.trim()} of ${ruleOf(cell).dataset.rule}`);
  input.value = firstText ?? cell.dataset.typed ?? cell.dataset.text;
  const fit = () => {
    input.style.height = "0";
    input.style.height = `${input.scrollHeight}px`;
  };
  let open = true;
  const finish = (text, key) => {
    if (!open) return;
    open = false;
    completion.close();
    if (key) cell.focus({ preventScroll: true });
    input.remove();
    done(text, key);
  };
  input.addEventListener("input", fit);
  const whole = cell.matches(".action, .gives");
  const onPick = whole ? () => finish(input.value, "pick") : fit;
  const completion = new Completion(input, JSON.parse(cell.dataset.suggestions ?? header.dataset.suggestions ?? "[]"), { whole, onPick });
  // Switching to another window does not end the edit.
  input.addEventListener("blur", () => document.hasFocus() && finish(input.value));
  input.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.isComposing || completion.handle(event)) return;
    const breaksLine = event.key === "Enter" && event.shiftKey && cell.matches(".content");
    if (breaksLine || !["Enter", "Tab", "Escape"].includes(event.key)) return;
    event.preventDefault();
    finish(event.key === "Escape" ? null : input.value, event.shiftKey && event.key === "Tab" ? "BackTab" : event.key);
  });
  cell.prepend(input);
  fit();
  input.focus({ preventScroll: cell.matches(".action, .name, .id") });
  input.setSelectionRange(firstText === undefined && !isUnsaved(cell) ? 0 : input.value.length, input.value.length);
  completion.show(firstText !== undefined);
}

export function showTyped(cell, text, problem) {
  cell.saved ??= [...cell.childNodes].filter((node) => !node.matches?.("textarea"));
  cell.dataset.typed = text;
  cell.classList.toggle("saving", !problem);
  cell.classList.toggle("invalid", Boolean(problem));
  cell.setAttribute("aria-invalid", Boolean(problem));
  const shown = [Object.assign(document.createElement("span"), { className: "text", textContent: text })];
  if (problem) {
    shown.push(Object.assign(document.createElement("small"), { className: "problem", textContent: problem }));
    shown[1].setAttribute("role", "alert");
  }
  setContent(cell, shown);
}

export function forgetTyped(cell) {
  if (cell.saved) setContent(cell, cell.saved);
  delete cell.saved;
  delete cell.dataset.typed;
  cell.classList.remove("saving", "invalid");
  cell.removeAttribute("aria-invalid");
}

// Updates a row from the server's HTML, without disturbing text that is being typed in it.
// Returns false if one of the row's columns no longer exists, or if it now belongs to another group.
export function patchRule(rule, html) {
  const table = document.createElement("table");
  table.innerHTML = html;
  const fresh = table.tBodies[0];
  const staysInGroup = rule.dataset.intents === fresh.dataset.intents;
  Object.assign(rule.dataset, fresh.dataset);
  rule.classList.toggle("off", fresh.classList.contains("off"));
  for (const cell of rule.querySelectorAll("td[data-column]")) {
    const source = cellIn(fresh, cell.dataset.column);
    if (!source) continue;
    Object.assign(cell.dataset, source.dataset);
    cell.classList.toggle("locked", source.classList.contains("locked"));
    if (isUnsaved(cell)) cell.saved = [...source.childNodes];
    else setContent(cell, [...source.childNodes]);
  }
  return staysInGroup && [...rule.querySelectorAll("td[data-column]")].every((cell) => cellIn(fresh, cell.dataset.column));
}

function setContent(cell, nodes) {
  for (const node of [...cell.childNodes]) if (!node.matches?.("textarea")) node.remove();
  cell.append(...nodes);
}
