// The chat page. A message stays in its box until it has been answered.

const byId = (id) => document.getElementById(id);
const invitation = byId("turns").firstElementChild;

function restart() {
  byId("turns").replaceChildren(invitation);
  byId("chat-state").value = "";
  byId("chat-error").replaceChildren();
  byId("saved")?.replaceChildren();
  byId("keep")?.setAttribute("hidden", "");
}

byId("say").addEventListener("answered", () => {
  invitation.remove();
  byId("keep")?.removeAttribute("hidden");
  byId("say").reset();
  byId("say").elements.message.focus();
  byId("say").scrollIntoView({ block: "nearest" });
});
byId("restart").addEventListener("click", restart);
byId("beside").addEventListener("change", restart);
byId("setting").addEventListener("submit", (event) => event.preventDefault());
