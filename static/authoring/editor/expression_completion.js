// Completion of names and keys in an expression. In a known path, `[]` stands for any entry of a list.

import { Completion } from "../grid/completion.js";

const PATH = String.raw`[A-Za-z_]\w*(?:\.\w+|\[[^\[\]]*\])*`;

export class ExpressionCompletion extends Completion {
  constructor(input, paths) {
    super(input, []);
    this.paths = paths;
    input.addEventListener("keydown", ({ key }) => key === "Escape" && this.close());
  }

  show() {
    const before = this.input.value.slice(0, this.input.selectionStart);
    const [, holder, word] = new RegExp(String.raw`(?:(${PATH})\.)?(\w*)$`).exec(before);
    const isInText = /["']/.test(before.replace(/"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'/g, ""));
    const start = holder ? `${known(holder, before)}.` : "";
    const next = this.paths.filter(([path]) => path.startsWith(start)).map(([path, hint]) => [path.slice(start.length), hint]);
    const isWanted = (holder || word) && !isInText && document.activeElement === this.input;
    this.word = word;
    this.suggestions = isWanted ? next.filter(([key]) => /^\w+$/.test(key) && key !== word && key.startsWith(word)) : [];
    super.show(false);
  }

  pick(index) {
    const end = this.input.selectionStart;
    this.input.setRangeText(this.offered[index][0], end - this.word.length, end, "end");
    this.input.dispatchEvent(new Event("input", { bubbles: true }));
    this.close();
  }
}

// The path with a macro's variable, such as `leg` in `trip.legs.all(leg, `, replaced by an entry of its list.
function known(path, before) {
  const [, name, rest] = /^(\w+)(.*)$/s.exec(path);
  const macro = [...before.matchAll(new RegExp(String.raw`(${PATH})\.\w+\(\s*${name}\s*,`, "g"))].at(-1);
  return (macro ? `${known(macro[1], before.slice(0, macro.index))}[]` : name) + rest.replace(/\[[^\]]*\]/g, "[]");
}
