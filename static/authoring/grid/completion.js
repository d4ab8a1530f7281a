// A list of suggestions under an input. It completes the term at the end of the text.

// Splits after the last comma outside quotes or, if there is none, after a leading `not(`.
function splitLastTerm(text) {
  const [, head, term] = /^((?:\s*not\()?(?:(?:"(?:[^"\\]|\\.)*"|[^",，])*[,，])*\s*)(.*)$/is.exec(text);
  return { head, term };
}

export class Completion {
  // `suggestions` are pairs of a text and a hint. With `whole`, a choice replaces all of the text.
  constructor(input, suggestions, { whole = false, onPick = () => {} } = {}) {
    Object.assign(this, { input, suggestions, whole, onPick, offered: [], index: -1 });
    this.list = Object.assign(document.createElement("ul"), { className: "completion", id: "completion" });
    this.list.setAttribute("role", "listbox");
    this.list.setAttribute("aria-label", "Suggestions");
    this.list.addEventListener("mousedown", (event) => {
      event.preventDefault();
      const option = event.target.closest("li");
      if (option) this.pick([...this.list.children].indexOf(option));
    });
    input.setAttribute("aria-autocomplete", "list");
    input.addEventListener("input", () => this.show(true));
    input.addEventListener("blur", () => this.close());
  }

  // Before anything is typed, every suggestion is offered and none is chosen.
  show(typed) {
    const { term } = this.whole ? { term: this.input.value } : splitLastTerm(this.input.value);
    const wanted = typed ? term.replace(/\)$/, "").trim().toLowerCase() : "";
    const fits = ([text, hint]) => `${text} ${this.whole ? hint : ""}`.toLowerCase().includes(wanted);
    this.offered = this.suggestions.filter(fits).slice(0, 100);
    this.typed = typed;
    if (!this.offered.length) return this.close();
    this.list.replaceChildren(...this.offered.map(([text, hint], index) => option(text, hint, index)));
    document.querySelector("main").append(this.list);
    const box = this.input.getBoundingClientRect();
    const above = box.bottom + this.list.offsetHeight + 12 > window.innerHeight;
    this.list.style.top = `${above ? box.top - this.list.offsetHeight - 8 : box.bottom + 8}px`;
    this.list.style.left = `${Math.min(box.left - 8, window.innerWidth - this.list.offsetWidth - 8)}px`;
    this.input.setAttribute("aria-controls", "completion");
    this.highlight(-1);
  }

  // Returns whether the list handled the key.
  handle(event) {
    if (!this.list.isConnected) return false;
    const count = this.offered.length;
    if (event.key === "ArrowDown") this.highlight((this.index + 1) % count);
    else if (event.key === "ArrowUp") this.highlight((Math.max(this.index, 0) + count - 1) % count);
    else if ((event.key === "Enter" || event.key === "Tab") && this.index >= 0) this.pick(this.index);
    else return false;
    event.preventDefault();
    return true;
  }

  highlight(index) {
    this.index = index;
    [...this.list.children].forEach((item, at) => item.setAttribute("aria-selected", at === index));
    this.list.children[index]?.scrollIntoView({ block: "nearest" });
    if (index < 0) this.input.removeAttribute("aria-activedescendant");
    else this.input.setAttribute("aria-activedescendant", `completion-${index}`);
  }

  pick(index) {
    const { value, selectionStart, selectionEnd } = this.input;
    const replacesAll = this.whole || (!this.typed && selectionEnd - selectionStart === value.length);
    const head = replacesAll ? "" : splitLastTerm(value).head;
    const negated = /^\s*not\(/i.test(head);
    this.input.value = head.replace(/[,，]$/, ", ") + this.offered[index][0] + (negated ? ")" : "");
    this.close();
    this.onPick();
  }

  close() {
    this.list.remove();
    this.input.removeAttribute("aria-activedescendant");
    this.input.removeAttribute("aria-controls");
  }
}

function option(text, hint, index) {
  const item = Object.assign(document.createElement("li"), { id: `completion-${index}`, textContent: text });
  item.setAttribute("role", "option");
  item.append(Object.assign(document.createElement("small"), { textContent: hint === text ? "" : hint }));
  return item;
}
