// The chat page. A message stays in its box until it has been answered. Turns and traces pair up by position.

const byId = (id) => document.getElementById(id);
const [turns, traces, say] = ["turns", "traces", "say"].map(byId);
// What the opener's customer answers, by the field that is asked for.
let answers = new Map();

function send(message) {
  say.elements.message.value = message;
  say.requestSubmit();
}

function suggest({ asked, status }) {
  const texts = status === "awaiting_confirmation" ? ["Yes", "No"] : [answers.get(asked)].filter(Boolean);
  const button = (text) =>
    Object.assign(document.createElement("button"), { className: "opener", textContent: text, onclick: () => send(text) });
  byId("suggestions").replaceChildren(...texts.map(button));
}

function choose(chosen) {
  [...turns.children].forEach((turn, index) => {
    turn.classList.toggle("chosen", turn === chosen);
    for (const button of turn.querySelectorAll(".why")) button.setAttribute("aria-pressed", turn === chosen);
    traces.children[index].hidden = turn !== chosen;
  });
  byId("invitation").hidden = byId("no-trace").hidden = Boolean(chosen);
  byId("keep")?.toggleAttribute("hidden", !chosen);
}

function restart() {
  for (const part of [turns, traces, byId("chat-error"), byId("saved")]) part?.replaceChildren();
  byId("chat-state").value = "";
  answers.clear();
  suggest({});
  choose(null);
}

say.addEventListener("answered", () => {
  choose(turns.lastElementChild);
  suggest(turns.lastElementChild.dataset);
  say.reset();
  say.elements.message.focus();
  byId("thread").scrollTop = byId("thread").scrollHeight;
});
turns.addEventListener("click", (event) => {
  const turn = event.target.closest(".turn");
  if (turn) choose(turn);
});
// An opener first fetches its scenario's inputs.
byId("invitation").addEventListener("htmx:afterRequest", (event) => {
  if (!event.detail.successful) return;
  if (byId("mode-hand")) byId("mode-hand").checked = true;
  answers = new Map(Object.entries(JSON.parse(event.target.dataset.answers)));
  send(event.target.dataset.message);
});
byId("restart").addEventListener("click", restart);
byId("beside").addEventListener("change", restart);
byId("setting").addEventListener("submit", (event) => event.preventDefault());
