// Findings load after each edit, and are then copied onto the rows that they concern.

import { putBack, typedIn } from "../../console/unsent.js";
import { fragment } from "./server.js";

const MOST_PER_ROW = 2;
let loading = false;
let outdated = false;

export async function refreshFindings(root) {
  outdated = true;
  if (loading) return;
  loading = true;
  const panel = root.querySelector("#findings");
  const tally = root.querySelector("#grid-tally");
  let typed = [];
  const slow = setTimeout(() => (tally.textContent = "Checking…"), 400);
  try {
    let html;
    while (outdated) {
      outdated = false;
      html = await fragment(root.dataset.findingsUrl);
    }
    typed = typedIn(panel);
    panel.innerHTML = html;
    tally.replaceChildren(...panel.querySelector("#tally").cloneNode(true).childNodes);
  } catch (error) {
    panel.textContent = tally.textContent = `The findings could not be loaded. ${error.message}`;
  }
  clearTimeout(slow);
  loading = false;
  panel.removeAttribute("aria-busy");
  placeFindings(root, typed);
}

// `typed` is the text from the inputs of the findings that have just been replaced.
export function placeFindings(root, typed = []) {
  typed = [...typed, ...typedIn(root.querySelector("#rules"))];
  const rules = new Map([...root.querySelectorAll("tbody.rule[data-section=rules]")].map((rule) => [rule.dataset.rule, rule]));
  for (const rule of rules.values()) {
    rule.querySelector(".remarks")?.remove();
    delete rule.dataset.severity;
  }
  for (const finding of root.querySelectorAll("#findings .finding:not(.note)")) {
    const [first, ...others] = JSON.parse(finding.dataset.rules).map((id) => rules.get(id));
    for (const rule of [first, ...others]) if (rule) rule.dataset.severity ??= finding.dataset.severity;
    const rule = first ?? others.find(Boolean);
    if (rule && remarksOf(rule).children.length < MOST_PER_ROW) remarksOf(rule).append(finding.cloneNode(true));
  }
  putBack(root, typed);
}

function remarksOf(rule) {
  if (!rule.querySelector(".remarks")) {
    const cell = Object.assign(rule.insertRow(), { className: "remarks" }).insertCell();
    cell.colSpan = rule.rows[0].cells.length;
    cell.append(Object.assign(document.createElement("ul"), { className: "findings" }));
  }
  return rule.querySelector(".remarks ul");
}
