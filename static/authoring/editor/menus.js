// The menus that write an expression. The server lays them out and reads them; only the expression is saved.

const TYPING_PAUSE_MS = 250;

export class Menus {
  constructor(input, form) {
    Object.assign(this, { input, form, turn: 0, pending: null, isOpened: false, needsLayout: true });
    this.typing = Object.assign(document.createElement("div"), { className: "typing" });
    this.panel = Object.assign(document.createElement("fieldset"), { className: "menus" });
    this.lines = this.panel.appendChild(document.createElement("div"));
    this.readBack = Object.assign(document.createElement("div"), { className: "read-back", role: "status" });
    const field = input.closest(".field");
    this.typing.append(...field.querySelectorAll(":scope > :not(.errorlist)"));
    field.prepend(this.panel, this.typing, this.readBack);
    this.panel.addEventListener("input", ({ target }) => this.changed(target));
    input.addEventListener("input", ({ detail }) => detail !== "menus" && this.typed());
    this.update(0);
  }

  typed() {
    // Text that is put into the box while the menus are showing opens them afresh.
    if (this.typing.hidden || !this.kind?.value) Object.assign(this, { isOpened: false, needsLayout: true, staysTyped: true });
    this.update(TYPING_PAUSE_MS);
  }

  get kind() {
    return this.panel.querySelector('[data-part="kind"]');
  }

  // Whether the answer that is awaited may rewrite the expression. For one that is typed, it only reads it back.
  get isWriting() {
    return Boolean(this.pending && this.isChanged && this.kind?.value !== "cel");
  }

  // A new choice drops the choices that depended on it.
  changed(control) {
    const isMenu = control.tagName === "SELECT";
    const start = control === this.kind ? "" : `${control.dataset.part}.`;
    for (const other of isMenu ? this.panel.querySelectorAll("[data-part]") : []) {
      if (other !== control && other.dataset.part.startsWith(start)) other.remove();
    }
    this.needsLayout ||= isMenu;
    this.isChanged = true;
    this.kind.setCustomValidity("");
    this.update(isMenu ? 0 : TYPING_PAUSE_MS);
  }

  update(pause) {
    const turn = ++this.turn;
    this.panel.setAttribute("aria-busy", "true");
    const work = async () => {
      await new Promise((resolve) => setTimeout(resolve, pause));
      const answer = turn === this.turn && (await this.ask());
      if (turn !== this.turn) return this.pending;
      this.pending = null;
      this.panel.removeAttribute("aria-busy");
      return answer ? this.show(answer) : this.fail();
    };
    this.pending = work();
  }

  async ask() {
    const body = new URLSearchParams({ source: this.input.value, csrfmiddlewaretoken: this.form.elements.csrfmiddlewaretoken.value });
    if (this.input.dataset.menus === "field") body.set("field", this.form.dataset.name);
    if (this.staysTyped) body.set("menu:kind", "cel");
    for (const control of this.isOpened ? this.panel.querySelectorAll("[data-part]") : []) {
      body.set(`menu:${control.dataset.part}`, control.value);
    }
    try {
      const response = await fetch(this.form.dataset.menusUrl, { method: "POST", body });
      return new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-menus-answer]");
    } catch {
      return null;
    }
  }

  show(answer) {
    const { kind, source, types } = answer.dataset;
    if (this.needsLayout) this.layOut(answer.querySelector(".lines"));
    Object.assign(this, { isOpened: true, needsLayout: false, staysTyped: false });
    const hadFocus = document.activeElement === this.input;
    this.typing.hidden = kind !== "cel";
    if (hadFocus && this.typing.hidden) this.kind.focus();
    this.readBack.replaceChildren(...answer.querySelector(".read-back").childNodes);
    const isWritten = this.isChanged && kind && kind !== "cel";
    this.kind.setCustomValidity(isWritten && !source ? "Finish this first." : "");
    if (!isWritten || !source) return;
    this.input.value = source;
    this.input.dispatchEvent(new CustomEvent("input", { bubbles: true, detail: "menus" }));
    const type = this.input.dataset.menus === "field" && this.form.elements.type;
    if (type && types && !types.split(" ").includes(type.value)) {
      [type.value] = types.split(" ");
      type.dispatchEvent(new Event("change", { bubbles: true }));
    }
  }

  layOut(lines) {
    const { activeElement: active } = document;
    const part = this.panel.contains(active) && active.dataset.part;
    this.lines.replaceChildren(lines);
    const again = [...this.panel.querySelectorAll("[data-part]")].find((control) => control.dataset.part === part);
    again?.focus();
    if (again?.tagName === "INPUT") again.setSelectionRange(active.selectionStart, active.selectionEnd);
  }

  // The expression would not be what the menus show, so the form must not be sent.
  fail() {
    const words = "The menus could not be updated. Check that you are still signed in, and choose again.";
    this.readBack.replaceChildren(Object.assign(document.createElement("p"), { className: "notice error", textContent: words }));
    if (this.isChanged && this.kind.value !== "cel") this.kind.setCustomValidity(words);
  }
}
