// Keeps unsent text when another form is submitted, when the server refuses a form, and when htmx redraws it.

const KEY = "unsent";
const BOXES = "textarea, input:is([type=text], [type=email], [type=url], [type=number], :not([type]))";

const boxesIn = (root) =>
  [...root.querySelectorAll(BOXES)].filter(({ form, name }) => name && form?.matches("[method=post]:not([hx-post])"));
const labelOf = (box) => (box.getAttribute("aria-label") ?? box.labels[0]?.textContent ?? box.name).trim();
const placeOf = (box) => [box.form.getAttribute("action") ?? location.pathname, box.name, labelOf(box)].join(" ");

// `sent` is the form that was submitted, if any.
export function typedIn(root, sent) {
  return boxesIn(root)
    .filter((box) => box.value !== box.defaultValue)
    .map((box) => ({
      place: placeOf(box),
      label: labelOf(box),
      text: box.value,
      was: box.defaultValue,
      wasSent: box.form === sent,
      hadFocus: box === document.activeElement,
    }));
}

// Restores text only if its input still has the value that it was typed over. Otherwise shows it in a notice.
export function putBack(root, typed) {
  const restored = [];
  for (const { place, label, text, was, hadFocus } of typed) {
    const boxes = boxesIn(root).filter((box) => placeOf(box) === place);
    if (boxes.some((box) => box.value === text)) continue;
    const box = boxes.find((one) => one.value === was);
    if (box) {
      box.value = text;
      box.closest("details")?.setAttribute("open", "");
      box.dispatchEvent(new Event("input", { bubbles: true }));
      if (hadFocus) box.focus({ preventScroll: true });
      restored.push(`“${label}”`);
    } else if (text.trim()) {
      showNotice(`What you typed in “${label}” was not sent:`, Object.assign(document.createElement("q"), { textContent: text }));
    }
  }
  return restored;
}

function showNotice(...parts) {
  const notice = Object.assign(document.createElement("p"), { className: "notice warning unsent" });
  notice.setAttribute("role", "status");
  notice.append(...parts);
  document.getElementById("notices").append(notice);
}

// The text stays in the tab's session storage only until the next page loads.
function carryToNextPage() {
  let sent;
  window.addEventListener("submit", (event) => event.defaultPrevented || (sent = event.target));
  window.addEventListener("pagehide", () => {
    const typed = sent && !sent.closest("header") ? typedIn(document, sent) : [];
    if (typed.length) sessionStorage.setItem(KEY, JSON.stringify(typed.map((one) => ({ ...one, hadFocus: false }))));
    sent = undefined;
  });
  // Other scripts listen for input, and must have started by then.
  document.addEventListener("DOMContentLoaded", () => {
    const typed = JSON.parse(sessionStorage.getItem(KEY) ?? "[]");
    sessionStorage.removeItem(KEY);
    // Text that the server sent back with an error is still unsent.
    for (const box of document.querySelector(".notice.error, .errorlist") ? boxesIn(document) : []) {
      const sentBack = typed.find(({ place, text }) => place === placeOf(box) && text === box.value);
      if (sentBack) Object.assign(box, { defaultValue: sentBack.was, value: sentBack.text });
    }
    const wasRefused = Boolean(document.querySelector("#notices .error"));
    const restored = putBack(document, typed.filter(({ wasSent }) => wasRefused || !wasSent));
    if (restored.length) showNotice(`What you typed in ${restored.join(", ")} is still in its box, and has not been sent.`);
  });
}

function carryOverSwaps() {
  const waiting = new WeakMap();
  document.addEventListener("htmx:beforeSwap", ({ detail }) => waiting.set(detail.xhr, typedIn(detail.target)));
  document.addEventListener("htmx:afterSwap", ({ detail }) => {
    putBack(document, waiting.get(detail.xhr) ?? []);
    waiting.delete(detail.xhr);
  });
}

carryToNextPage();
carryOverSwaps();
