// The pages of rules, values and scoring: selection, the keyboard, and what each command asks of the server.

import { cellIn, forgetTyped, isUnsaved, openEditor, patchRule, ruleOf, showTyped } from "./cells.js";
import { markRows, openFindings, refreshFindings } from "./findings.js";
import { fragment, inTurn, post } from "./server.js";

const root = document.getElementById("grid");
const holder = document.getElementById("rules");
const filter = document.getElementById("filter");
const editable = "editUrl" in root.dataset;
const isValues = "values" in holder.firstElementChild.dataset;
const allRules = () => [...holder.querySelectorAll("tbody.rule")];
const ruleWith = (entry) => allRules().find((rule) => rule.dataset.entry === String(entry));
const groupOf = (node) => node?.closest(".group");
const isFixed = (node) => Boolean(groupOf(node)?.matches("[data-fixed]"));
let current = null;
// Keys pressed during a command are queued, and then applied to the row that the command leaves selected.
let commandsUnderWay = 0;
const waitingKeys = [];
// Unsaved text, by rule and column, kept while its row is filtered out or on another page.
const setAside = new Map();
// Whether a saved row belongs in another group, or has other columns.
let isOutOfPlace = false;

function showStatus(text, isError = false) {
  Object.assign(document.getElementById("grid-status"), { textContent: text, className: isError ? "error" : "" });
}

function select(cell, { focus = true } = {}) {
  for (const other of holder.querySelectorAll("td[tabindex='0']")) other.tabIndex = -1;
  ruleOf(current)?.classList.remove("current");
  current = cell ?? null;
  ruleOf(current)?.classList.add("current");
  // With nothing selected, Tab still has a way into the grid.
  const entrance = current ?? holder.querySelector("td[data-column]");
  if (entrance) entrance.tabIndex = 0;
  if (focus && current) {
    current.focus({ preventScroll: true });
    // A pinned cell is always in view sideways, and must not drag the columns along.
    const box = current.closest(".grid-scroll");
    const { scrollLeft } = box;
    current.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (current.matches(".id, .name")) box.scrollLeft = scrollLeft;
  }
  for (const button of root.querySelectorAll("[data-on-row]")) button.disabled = !current || isFixed(current);
  const toggle = root.querySelector("[data-do=toggle]");
  if (toggle) toggle.textContent = ruleOf(current)?.matches(".off") ? "Enable" : "Disable";
}

function step(across, down) {
  const rules = allRules();
  const rule = rules[Math.max(0, Math.min(rules.length - 1, rules.indexOf(ruleOf(current)) + down))];
  const cells = rule.rows[0].cells;
  // Another group has other columns.
  const from = cellIn(rule, current.dataset.column) ?? current;
  select(cells[Math.max(1, Math.min(cells.length - 1, from.cellIndex + across))]);
}

function edited(message) {
  showStatus(message);
  document.body.dispatchEvent(new Event("edited"));
  refreshFindings(root);
}

function edit(cell, firstText) {
  if (cell.matches(".more")) return cell.querySelector("a").click();
  if (!editable) return showStatus("This version cannot be edited here. The banner above says what can be done.");
  if (cell.matches(".locked")) return showStatus(cell.dataset.locked);
  if (cell.matches(".flag")) return save(cell, (cell.dataset.typed ?? cell.dataset.text) ? "" : "yes");
  // Note the cell's value now: the response to an earlier save may update it while the editor is open.
  const seen = cell.matches(".saving") ? undefined : asSeen(cell);
  openEditor(cell, firstText, (text, key) => {
    if (text === null || (text === (seen?.was ?? cell.dataset.text) && !cell.matches(".saving"))) forgetTyped(cell);
    else if (key || text !== cell.dataset.typed) save(cell, text, seen);
    if (key === "Tab" || key === "BackTab") step(key === "Tab" ? 1 : -1, 0);
    inTurn(regroup);
  });
}

const asSeen = (cell) => ({ token: ruleOf(cell).dataset.token, was: cell.dataset.text });

function save(cell, text, seen = cell.matches(".saving") ? undefined : asSeen(cell)) {
  const { entry } = ruleOf(cell).dataset;
  const { column } = cell.dataset;
  showTyped(cell, text);
  inTurn(async () => {
    const rule = ruleWith(entry) ?? ruleOf(cell);
    const target = cellIn(rule, column) ?? cell;
    const answer = await post(root, { operation: "set", entry, column, text, ...(seen ?? asSeen(target)) });
    const aside = setAside.get(`${entry} ${column}`);
    if (aside && answer.error) aside.problem = answer.error;
    else setAside.delete(`${entry} ${column}`);
    if (answer.row && !patchRule(rule, answer.row)) isOutOfPlace = true;
    if (answer.error) {
      const theirs = answer.status === 409 && answer.row ? ` This cell now says “${target.dataset.text || "–"}”.` : "";
      showTyped(target, text, `${answer.error}${theirs}${theirs && " Press Enter twice to save yours, or Esc to keep theirs."}`);
      return showStatus(`${rule.dataset.section === "rules" ? "Rule" : "Row"} ${rule.dataset.rule} was not saved.`, true);
    }
    if (target.dataset.typed === text) forgetTyped(target);
    edited(answer.message);
    await regroup();
  });
}

// It waits for a pause in typing, so that a row does not move away under the cursor.
async function regroup() {
  if (isOutOfPlace) await reload({ focus: ruleOf(current)?.dataset.entry, unlessTyping: true });
}

// `fields` is a function, so that it reads the row as the commands before it have left it.
function command(fields, column) {
  commandsUnderWay += 1;
  inTurn(async () => {
    const sent = fields();
    if (!sent) return;
    const rule = ruleWith(sent.entry);
    const neighbour = rule?.nextElementSibling?.dataset.entry ?? rule?.previousElementSibling?.dataset.entry;
    const answer = await post(root, sent);
    const deleted = sent.operation === "delete" && !answer.error;
    await reload({ focus: answer.focus ?? (deleted ? neighbour : sent.entry), column });
    for (const [key, { entry }] of setAside) if (deleted && entry === sent.entry) setAside.delete(key);
    if (!answer.error) return edited(answer.message);
    waitingKeys.length = 0;
    if (answer.clashes) resolveClashes(answer.clashes, sent);
    else showStatus(answer.error, true);
  }).then(() => {
    commandsUnderWay -= 1;
    while (waitingKeys.length && !commandsUnderWay) replay(waitingKeys.shift());
  });
}

// Asks about a paste's conflicts, then sends it again with the choices and the rows' original tokens.
function resolveClashes(clashes, sent) {
  const panel = document.getElementById("clashes");
  showStatus("");
  panel.innerHTML = clashes;
  panel.querySelector("h2").focus();
  panel.onsubmit = (event) => {
    event.preventDefault();
    const choices = Object.fromEntries(new FormData(event.target));
    panel.replaceChildren();
    command(() => ({ ...sent, ...choices }));
  };
  panel.onreset = () => {
    panel.replaceChildren();
    showStatus("Nothing was pasted.");
    select(current);
  };
}

function replay(pressed) {
  const editor = holder.querySelector("textarea");
  if (editor && (pressed.key.length === 1 || pressed.key === "Backspace")) {
    editor.value = pressed.key === "Backspace" ? editor.value.slice(0, -1) : editor.value + pressed.key;
    editor.dispatchEvent(new Event("input"));
  } else {
    (editor ?? current)?.dispatchEvent(new KeyboardEvent("keydown", pressed));
  }
}

const onRule = (more) => () => {
  const rule = ruleOf(current);
  return rule && !isFixed(rule) && { entry: rule.dataset.entry, token: rule.dataset.token, ...more(rule) };
};
const move = (down) =>
  onRule((rule) => {
    // With a rule of another group next to it, or none, the server finds the next one that it competes with.
    const beside = (down ? rule.nextElementSibling : rule.previousElementSibling)?.dataset.entry ?? "";
    return { operation: "move", beside, down };
  });

function onlyTable() {
  const tables = holder.querySelectorAll(".group:not([data-fixed])");
  return isValues && tables.length === 1 ? tables[0] : null;
}

// A new row goes below the row `above`. With none, the server chooses its place in `group`.
function addition(group, above) {
  group ??= onlyTable();
  if (isFixed(group) || (isValues && !group)) {
    return showStatus("Select a row of the table to add to, or press “New constant or table”.", true);
  }
  const intent = filter.elements.intent?.value;
  const key = group?.dataset.group || (intent ? JSON.stringify(intent) : "");
  return { operation: "add", entry: above?.dataset.entry ?? "", group: key };
}

function addTo(group) {
  const last = [...group.querySelectorAll("tbody.rule:not([data-table])")].at(-1);
  command(() => addition(group, last), "name");
}

function showColumn(button) {
  const group = groupOf(button);
  const value = `${group.dataset.group}\t${button.dataset.show}`;
  filter.append(Object.assign(document.createElement("input"), { type: "hidden", name: "show", value }));
  const rule = groupOf(current) === group ? ruleOf(current) : group.querySelector("tbody.rule");
  inTurn(() => reload({ focus: rule?.dataset.entry, column: `when:${button.dataset.show}` }));
}

const commands = {
  add: () => command(() => addition(groupOf(current), ruleOf(current)), "name"),
  copy: () => command(onRule(() => ({ operation: "copy" }))),
  up: () => command(move(false)),
  down: () => command(move(true)),
  toggle: () => command(onRule((rule) => ({ operation: "set", column: "disabled", text: rule.matches(".off") ? "" : "yes" }))),
  delete: () => command(onRule(() => ({ operation: "delete" }))),
  undo: () => command(() => ({ operation: "undo" })),
};

async function reload({ focus, page, column, unlessTyping } = {}) {
  const query = new URLSearchParams([...new FormData(filter)].filter(([, value]) => value));
  query.set("page", page ?? holder.firstElementChild.dataset.page);
  let html;
  holder.toggleAttribute("data-loading", true);
  try {
    html = await fragment(`?${query}${focus ? `&focus=${focus}` : ""}`);
  } catch (error) {
    return showStatus(error.message, true);
  } finally {
    holder.removeAttribute("data-loading");
  }
  if (unlessTyping && holder.querySelector("textarea, .saving")) return;
  isOutOfPlace = false;
  // Blurring an open editor saves it. Unsaved text is carried over to the new rows.
  holder.querySelector("textarea")?.blur();
  for (const cell of holder.querySelectorAll("[data-typed]")) {
    const { entry } = ruleOf(cell).dataset;
    const { column, typed } = cell.dataset;
    setAside.set(`${entry} ${column}`, { entry, column, typed, problem: cell.querySelector(".problem")?.textContent });
  }
  const boxes = () => [...holder.querySelectorAll(".grid-scroll")];
  const scrolled = new Map(boxes().map((box) => [box.ariaLabel, [box.scrollLeft, page ? 0 : box.scrollTop]]));
  holder.innerHTML = html;
  for (const box of boxes()) box.scrollTo(...(scrolled.get(box.ariaLabel) ?? [0, 0]));
  if (page && holder.getBoundingClientRect().top < 0) root.scrollIntoView();
  for (const [key, { entry, column, typed, problem }] of setAside) {
    const cell = cellIn(ruleWith(entry), column);
    if (cell && setAside.delete(key)) showTyped(cell, typed, problem);
  }
  query.set("page", holder.firstElementChild.dataset.page);
  if (query.get("page") === "1") query.delete("page");
  history.replaceState(null, "", query.size ? `?${query}` : location.pathname);
  prepare(column ?? current?.dataset.column);
}

function prepare(column) {
  const rule = ruleWith(holder.firstElementChild.dataset.focus);
  markRows(root);
  select(cellIn(rule, column) ?? cellIn(rule, "name") ?? cellIn(rule, "value"));
  if (!editable) return;
  for (const table of holder.querySelectorAll(".group:not([data-fixed]) table")) allowDragging(table);
}

// A rule stays in its group, since its intent puts it there.
function allowDragging(table) {
  window.Sortable.create(table, {
    draggable: "tbody.rule",
    handle: "td.number",
    onUpdate: ({ item }) => {
      const [before, after] = [item.previousElementSibling?.dataset, item.nextElementSibling?.dataset];
      const above = before?.entry ?? (after?.entry ? undefined : before?.last);
      const beside = above ?? after.entry ?? after.first;
      command(() => ({ operation: "move", entry: item.dataset.entry, beside, down: Boolean(above) }));
    },
  });
}

function onKey(event) {
  if (event.target !== current) return;
  const { key } = event;
  const control = event.ctrlKey || event.metaKey;
  const steps = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1], Home: [-999, 0], End: [999, 0], PageUp: [0, -10], PageDown: [0, 10] };
  const shortcuts = control ? { d: "copy", Delete: "delete", Backspace: "delete", Enter: "add" } : event.altKey ? { ArrowUp: "up", ArrowDown: "down" } : {};
  const takesText = editable && !current.matches(".flag, .more, .locked");
  // A key that is held down may move a rule repeatedly, but adds, copies or deletes only one.
  if (editable && key in shortcuts && !(control && event.repeat)) commands[shortcuts[key]]();
  else if (event.altKey && key === "Enter") openFindings(ruleOf(current), current);
  else if (control || event.altKey) return;
  else if (key in steps) step(...steps[key]);
  else if (key === "Enter" || key === "F2" || key === " ") edit(current);
  else if (key === "Escape" && isUnsaved(current)) forgetTyped(current);
  else if ((key === "Delete" || key === "Backspace") && takesText) save(current, "");
  else if (key === "Process" && takesText) return edit(current, "");
  else if (key.length === 1 && takesText) edit(current, key);
  else return;
  event.preventDefault();
}

document.addEventListener(
  "keydown",
  (event) => {
    const isForTheGrid = event.target === current || event.target.closest("[role=toolbar]");
    if (!commandsUnderWay || !isForTheGrid || event.key === "F5") return;
    event.preventDefault();
    event.stopPropagation();
    waitingKeys.push(event);
  },
  { capture: true },
);
holder.addEventListener("keydown", onKey);
holder.addEventListener("focusin", ({ target }) => target.matches("td[data-column]") && select(target, { focus: false }));
holder.addEventListener("click", (event) => {
  const { target, detail } = event;
  const cell = target.closest("tbody.rule > tr:first-child > td");
  if (target.dataset.go) inTurn(() => reload({ page: target.dataset.go }));
  else if (target.dataset.guest) {
    event.preventDefault();
    select(cellIn(ruleWith(target.dataset.guest), "name"));
  } else if (target.matches("h2 .mark")) openFindings(groupOf(target), target);
  else if (target.dataset.show) showColumn(target);
  else if (target.closest("[data-add-row]")) detail > 1 || addTo(groupOf(target));
  else if (cell?.matches(".number")) {
    select(cell.nextElementSibling);
    if (target.matches(".mark")) openFindings(ruleOf(cell), current);
  } else if (cell && editable && !cell.matches(".more") && !cell.querySelector("textarea")) edit(cell);
});
root.querySelector("[role=toolbar]")?.addEventListener("click", ({ target, detail }) => {
  const isSecondClick = detail > 1 && ["add", "copy", "delete", "toggle"].includes(target.dataset.do);
  if (!isSecondClick) commands[target.dataset.do]?.();
});
document.addEventListener("keydown", (event) => {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.shiftKey && event.key === "z";
  if (!editable || !isUndo || event.target.matches("input, textarea")) return;
  event.preventDefault();
  commands.undo();
});

// A block from a spreadsheet is pasted from the selected cell onwards. Other text goes into an open editor.
document.addEventListener("paste", (event) => {
  const block = event.clipboardData.getData("text/plain");
  const editor = holder.querySelector("textarea");
  if (!editable || !block || document.activeElement.matches("input, textarea") !== Boolean(editor)) return;
  const isBlock = block.includes("\t") || (block.trim().includes("\n") && !current?.matches(".content"));
  if (editor ? !isBlock : document.activeElement !== current && !block.includes("\t")) return;
  event.preventDefault();
  if (block.length > 500_000) return showStatus("That is too much to paste. Import the file on the agent's page.", true);
  editor?.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" }));
  editor?.dispatchEvent(new KeyboardEvent("keydown", { key: "Escape" })); // The first may only close its suggestions.
  command(() => pasted(block));
});

function pasted(block) {
  const group = groupOf(current) ?? onlyTable();
  const inGroup = current ? [...group.querySelectorAll("tbody.rule")] : [];
  const rules = inGroup.slice(inGroup.indexOf(ruleOf(current)));
  const cells = current ? [...ruleOf(current).rows[0].cells].slice(current.cellIndex) : [];
  const tokens = (some) => some.map(({ dataset }) => `${dataset.entry} ${dataset.token}`).join("\n");
  const isFiltered = Boolean(filter.elements.q?.value);
  const hasNextPage = [...holder.querySelectorAll("[data-go]")].some((button) => Number(button.dataset.go) > Number(holder.firstElementChild.dataset.page));
  return {
    block,
    entry: rules[0]?.dataset.entry ?? "",
    columns: cells.filter((cell) => !cell.matches(".more")).map((cell) => cell.dataset.column).join("\n"),
    rows: tokens(rules),
    above: tokens(allRules().filter((rule) => !rules.includes(rule))),
    group: group?.dataset.group ?? "",
    extend: !isFiltered && !hasNextPage && !isFixed(group),
  };
}

let typing;
filter.addEventListener("submit", (event) => event.preventDefault());
filter.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => inTurn(() => reload({ page: 1 })), 200);
});
window.addEventListener("beforeunload", (event) => {
  const editor = holder.querySelector("textarea");
  const isTyping = editor && editor.value !== editor.parentElement.dataset.text;
  if (isTyping || setAside.size || holder.querySelector("[data-typed]")) event.preventDefault();
});

prepare();
refreshFindings(root);
