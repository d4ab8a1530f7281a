// Findings load after each edit, into a side panel. A row that one concerns gets a mark, which opens it there.

import { putBack, typedIn } from "../../console/unsent.js";
import { fragment } from "./server.js";

const panel = document.getElementById("findings-panel");
const list = document.getElementById("findings");
const tally = document.getElementById("grid-tally");
const title = document.getElementById("findings-title");
let loading = false;
let outdated = false;
// The keys and title of the row whose findings are shown, or null for all. `opener` gets the focus back.
let shown = null;
let opener = null;

const keyOf = (table, id) => JSON.stringify([table, id]);
// A finding about a whole table, such as a gap, has no row. Its mark goes on the table's heading, or on the constant.
function keysOf({ dataset }) {
  if (dataset.section === "scoring") return [];
  return dataset.rule ? [keyOf(dataset.table ?? "", dataset.rule), ...("whole" in dataset ? [keyOf(dataset.table, null)] : [])] : [keyOf(dataset.group, null)];
}

const concerned = ({ dataset }) => [
  ...JSON.parse(dataset.rules).map((id) => keyOf("", id)),
  ...JSON.parse(dataset.rows ?? "[]").map((id) => keyOf(dataset.table, id)),
  ...(dataset.rows === "[]" ? [keyOf(dataset.table, null)] : []),
];

export async function refreshFindings(root) {
  outdated = true;
  if (loading) return;
  loading = true;
  const slow = setTimeout(() => (tally.textContent = "Checking…"), 400);
  try {
    let html;
    while (outdated) {
      outdated = false;
      html = await fragment(root.dataset.findingsUrl);
    }
    const typed = typedIn(list);
    list.innerHTML = html;
    putBack(list, typed);
    tally.replaceChildren(...list.querySelector("#tally").cloneNode(true).childNodes);
  } catch (error) {
    list.textContent = tally.textContent = `The findings could not be loaded. ${error.message}`;
  }
  clearTimeout(slow);
  loading = false;
  list.removeAttribute("aria-busy");
  markRows(root);
  narrow();
}

export function markRows(root) {
  const found = new Map();
  for (const finding of list.querySelectorAll(".finding:not(.note)")) {
    for (const key of concerned(finding)) found.set(key, [...(found.get(key) ?? []), finding.dataset.severity]);
  }
  for (const part of root.querySelectorAll("tbody.rule, [data-values] .group")) {
    const place = part.querySelector(part.matches(".group") ? "h2" : ".number");
    place.querySelector(".mark")?.remove();
    const severities = keysOf(part).flatMap((key) => found.get(key) ?? []);
    delete part.dataset.severity;
    if (!severities.length) continue;
    part.dataset.severity = severities.includes("error") ? "error" : "warning";
    const words = `${severities.length} finding${severities.length > 1 ? "s" : ""} on ${part.dataset.title}`;
    const textContent = part.dataset.severity === "error" ? "✕" : "!";
    const tabIndex = part.matches(".group") ? 0 : -1;
    const mark = Object.assign(document.createElement("button"), { className: `mark ${part.dataset.severity}`, title: words, tabIndex, textContent });
    mark.setAttribute("aria-label", words);
    place.append(mark);
  }
}

// Opens the findings of one row or table or, if it has none, all of them.
export function openFindings(part, from) {
  shown = part && { keys: keysOf(part), title: part.dataset.title };
  opener = from;
  setOpen(true);
  narrow();
  title.focus();
}

function setOpen(isOpen) {
  panel.hidden = !isOpen;
  tally.setAttribute("aria-expanded", isOpen);
}

function close() {
  setOpen(false);
  (opener?.isConnected ? opener : tally).focus();
}

// Hides the findings of other rows. Once the row has none left, all are shown.
function narrow() {
  const findings = [...list.querySelectorAll(".finding")];
  const isWanted = (finding) => !shown || concerned(finding).some((key) => shown.keys.includes(key));
  if (!findings.some(isWanted)) shown = null;
  for (const finding of findings) finding.hidden = !isWanted(finding);
  for (const fold of list.querySelectorAll("details:has(.finding:not([hidden]))")) fold.open ||= shown !== null;
  panel.classList.toggle("narrowed", shown !== null);
  title.textContent = shown ? `Findings on ${shown.title}` : "Findings";
}

tally.addEventListener("click", () => (panel.hidden || shown ? openFindings(null, tally) : close()));
panel.addEventListener("keydown", ({ key }) => key === "Escape" && close());
panel.addEventListener("click", ({ target }) => {
  if (target.dataset.findings === "close") close();
  if (target.dataset.findings === "all") openFindings(null, opener);
});
