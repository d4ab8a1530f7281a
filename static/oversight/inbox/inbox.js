// The inbox by keyboard, and the verdict's form. A letter only chooses an answer: Ctrl+Enter sends it.

const SETTLING_MILLISECONDS = 600;

const form = document.getElementById("verdict");
const box = form?.elements.explanation;
const rows = () => [...document.querySelectorAll(".rows a")];
const wordsOf = (text) => text.trim().split(/\s+/).join(" ");

let typed = Boolean(form && "typed" in form.dataset);
let advice = null;
let chosen = null;
let settled = false;
let sent = false;

function prompt(text) {
  Object.assign(document.getElementById("prompt"), { textContent: text, hidden: !text });
}

function choose(button) {
  chosen?.classList.remove("chosen");
  chosen = button;
  chosen?.classList.add("chosen");
  prompt(chosen ? `Press Ctrl+Enter to ${chosen.value}, or Esc to cancel.` : "");
  chosen?.scrollIntoView({ block: "nearest" });
  if (chosen && lacksReason(chosen.value)) askForReason(chosen.value);
}

const differs = (answer) => advice && answer !== advice.answer;
const isAdvisers = () => advice && wordsOf(box.value) === wordsOf(advice.explanation);

function lacksReason(answer) {
  if (answer !== "approve" && answer !== "reject") return false;
  return differs(answer) ? !box.value.trim() || isAdvisers() : answer === "reject" && !box.value.trim();
}

function askForReason(answer) {
  box.value = "";
  const then = chosen ? "press Ctrl+Enter" : `${answer} it`;
  prompt(differs(answer) ? `The adviser would ${advice.answer} it. Say why you disagree, and then ${then}.` : `Say why, and then ${then}.`);
  // After the `a` key, leave the focus alone, so that stray typing cannot become the reason for an approval.
  if (!chosen || answer === "reject") box.focus();
}

// Advice counts as seen once it is on the page. It fills the box only if nobody is writing there.
function takeAdvice() {
  const { answer, explanation, model, token } = document.getElementById("advice")?.dataset ?? {};
  if (!form || !answer || advice) return;
  advice = { answer, explanation };
  form.elements.saw_advice.value = "yes";
  form.elements.advice_token.value = token;
  if (!model && "readByRequester" in form.dataset) return; // A count of precedents is no use to a requester.
  if (!typed && !box.value && document.activeElement !== box) box.value = explanation;
}

function barAnswers() {
  const barred = document.getElementById("standing")?.dataset.barred.split(" ") ?? [];
  for (const button of form?.querySelectorAll(".verdicts button") ?? []) {
    button.disabled = !settled || barred.includes(button.value);
  }
  if (settled && chosen?.disabled) choose(null);
}

function move(step) {
  const all = rows();
  const place = all.indexOf(document.activeElement);
  all[place < 0 ? 0 : place + step]?.focus();
}

function press(key) {
  const target = [...document.querySelectorAll("[data-key]")].find((one) => one.dataset.key === key);
  if (!form && !target && (key === "j" || key === "k")) return move(key === "j" ? 1 : -1) ?? true;
  if (form && key === "e") return box.focus() ?? true;
  if (form) choose(target?.matches("button:enabled") ? target : null);
  if (target?.matches("a")) {
    if (typed && box.value.trim()) prompt("You have written an explanation. Send it or clear it before moving on.");
    else target.click();
  }
  return Boolean(target);
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing || (event.repeat && form)) return;
  if (form && event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    if (chosen) form.requestSubmit(chosen);
    else prompt("Choose first: leave the box with Esc, and press a to approve or r to reject.");
  } else if (form && event.key === "Escape") {
    if (document.activeElement === box) box.blur();
    choose(null);
  } else if (event.key.length === 1 && !event.ctrlKey && !event.metaKey && !event.altKey) {
    if (!event.target.matches("input, select, textarea") && press(event.key)) event.preventDefault();
  }
});

if (form) {
  box.addEventListener("input", () => (typed = true));
  form.addEventListener("submit", (event) => {
    const answer = event.submitter?.value;
    if (event.submitter !== chosen) choose(null);
    if (sent || !answer) return event.preventDefault();
    if (lacksReason(answer)) {
      event.preventDefault();
      askForReason(answer);
      return box.focus();
    }
    sent = true;
    event.submitter.setAttribute("aria-busy", "true");
  });
  // The second half of a double click must not land on the next request's button.
  barAnswers();
  setTimeout(() => {
    settled = true;
    barAnswers();
  }, SETTLING_MILLISECONDS);
  window.addEventListener("pageshow", (event) => event.persisted && location.reload());
}

// htmx gives focus back to a row that is still there. If it has gone, the row that took its place gets it.
let focusedRow = -1;
document.addEventListener("htmx:beforeSwap", () => (focusedRow = rows().indexOf(document.activeElement)));
document.addEventListener("htmx:afterSwap", () => {
  const all = rows();
  if (focusedRow >= 0 && !all.includes(document.activeElement)) all[Math.min(focusedRow, all.length - 1)]?.focus();
  takeAdvice();
  barAnswers();
});

// A phone loses its connection now and then. Once a poll gets through again, the warning goes.
let offline = false;
document.addEventListener("htmx:sendError", () => (offline = true));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  if (!offline || !("polled" in event.detail.elt.dataset)) return;
  offline = false;
  document.getElementById("notices").replaceChildren();
});
