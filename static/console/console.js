// Behaviour shared by every page, such as confirming a risky step and reporting a failed background request.

import "./unsent.js";

function showFailure(text) {
  const notice = Object.assign(document.createElement("p"), { className: "notice error", textContent: text });
  notice.setAttribute("role", "alert");
  document.getElementById("notices").replaceChildren(notice);
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !window.confirm(question)) event.preventDefault();
});

// The second half of a double click must not land on a button of the next page.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form) event.preventDefault();
});

// The server ignores a form that is sent twice. Mark a page restored by Back, so that its forms count as new.
window.addEventListener("pageshow", ({ persisted }) => {
  for (const form of persisted ? document.querySelectorAll("form[method=post]") : []) {
    form.append(Object.assign(document.createElement("input"), { type: "hidden", name: "restored", value: Date.now() }));
  }
});

document.addEventListener("htmx:responseError", (event) => showFailure(event.detail.xhr.responseText.slice(0, 500)));
document.addEventListener("htmx:sendError", () => showFailure("The server cannot be reached. Try again."));

// Reload the page when a select that decides which other inputs exist is changed.
document.addEventListener("change", (event) => {
  if ("restart" in event.target.dataset) location.search = new URLSearchParams({ [event.target.name]: event.target.value });
});

document.addEventListener("click", (event) => {
  const rule = event.target.dataset.commentOn;
  if (!rule) return;
  event.preventDefault();
  document.getElementById("comment-rule").value = rule;
  document.getElementById("comment-text").focus();
});

// On a phone, a row of tabs scrolls sideways. Start with the current one in view.
for (const tab of document.querySelectorAll(":is(.top nav, .tabs, .subtabs) > [aria-current]")) {
  const [own, row] = [tab, tab.parentElement].map((element) => element.getBoundingClientRect());
  tab.parentElement.scrollLeft = own.left - row.left - (row.width - own.width) / 2;
}

// In a long traced table, bring the deciding rule into view without moving the page.
function revealWinner() {
  const winner = [...document.querySelectorAll(".traced:has(.action)")].at(-1)?.querySelector("tbody.matched, tbody.in_doubt");
  const box = winner?.closest(".grid-scroll");
  if (!box) return;
  box.scrollTop = winner.offsetTop - box.clientHeight / 2;
  const last = [...winner.querySelectorAll(".hit, .missing")].at(-1);
  const pinned = winner.querySelector(".action").offsetWidth;
  if (last) box.scrollLeft = last.offsetLeft + last.offsetWidth + pinned - box.clientWidth;
}
document.addEventListener("htmx:afterSettle", revealWinner);
revealWinner();
