// Runs in an isolated world: it shares the page's document, but nothing that the page's scripts define.
(() => {
  const INTERACTIVE = `a[href], button, input:not([type=hidden]), select, textarea, summary, [onclick],
    [contenteditable=""], [contenteditable=true], [role=button], [role=link], [role=checkbox], [role=radio],
    [role=tab], [role=menuitem], [role=option], [role=switch]`;
  const ROLES = { a: "link", button: "button", summary: "button", select: "combobox", textarea: "textbox" };
  const INPUTS = {
    submit: "button", image: "button", button: "button", reset: "button",
    checkbox: "checkbox", radio: "radio", file: "file",
  };
  const MAX_OPTIONS = 30;
  const numbers = new WeakMap(), elements = new Map();

  // A form's controls shadow its properties of the same name, even in an isolated world.
  const own = (kind, name, node) => Reflect.get(kind.prototype, name, node);
  const tidy = (text, most = 5000) => (text ?? "").replace(/\s+/g, " ").trim().slice(0, most);
  const textOf = (node) => node instanceof HTMLElement ? own(HTMLElement, "innerText", node) : node.textContent;
  const isShown = (node) => Element.prototype.checkVisibility.call(node, { visibilityProperty: true });
  const isButton = (node) => node.localName === "button" || (node.localName === "input" && INPUTS[node.type] === "button");
  const passwords = new WeakSet();

  function isPassword(node) {
    if (node.type === "password" || /(current|new)-password/.test(node.autocomplete ?? "")) passwords.add(node);
    return passwords.has(node);
  }

  function* nodesIn(root) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      yield node;
      if (node.shadowRoot instanceof ShadowRoot) yield* nodesIn(node.shadowRoot);
    }
  }

  function interactive() {
    return [...nodesIn(document)].filter((node) =>
      node instanceof Element && !(node instanceof HTMLFormElement)
      && (node.matches(INTERACTIVE) || standsIn(node)) && isShown(node));
  }

  // A styled checkbox is often only a label, with the real one hidden.
  function standsIn(node) {
    return node instanceof HTMLLabelElement && /^(checkbox|radio)$/.test(node.control?.type) && !isShown(node.control);
  }

  const isSeen = (control) => isShown(control) || [...control.labels ?? []].some((one) => standsIn(one) && isShown(one));

  // The element that scrolls: the window or, if the window does not scroll, the largest panel that does.
  function scroller() {
    const whole = { node: window, top: scrollY, screen: innerHeight, height: document.documentElement?.scrollHeight ?? 0 };
    if (whole.height > innerHeight * 1.1) return whole;
    const size = (node) => node.clientWidth * node.clientHeight;
    const [panel] = [...nodesIn(document)].filter((node) =>
      node instanceof Element && node !== document.scrollingElement && node.clientHeight > innerHeight / 3
      && node.scrollHeight > node.clientHeight + 1 && /auto|scroll/.test(getComputedStyle(node).overflowY),
    ).sort((one, other) => size(other) - size(one));
    return panel ? { node: panel, top: panel.scrollTop, screen: panel.clientHeight, height: panel.scrollHeight } : whole;
  }

  // A click on something inside a link, a button or a label acts on that control.
  function actorOf(element) {
    for (let node = element; node; node = own(Node, "parentNode", node) ?? node.host) {
      if (node instanceof HTMLLabelElement && node.control) return node.control;
      if (node instanceof Element && Element.prototype.matches.call(node, "a[href], button, input, select, textarea")) return node;
    }
    return element;
  }

  function roleOf(node) {
    if (node.localName === "input") return INPUTS[node.type] ?? "textbox";
    if (node.isContentEditable) return "textbox";
    const claimed = node.getAttribute("role");
    return ROLES[node.localName] ?? (/^(link|checkbox|radio|tab|menuitem|option|switch)$/.test(claimed) ? claimed : "button");
  }

  // Visible text is preferred to text for screen readers.
  function labelOf(node) {
    const isField = node.matches("input, select, textarea");
    const labels = [...node.labels ?? []].map((label) =>
      [...label.childNodes].filter((child) => !child.contains(node)).map((child) => child.textContent).join(" "));
    const named = (node.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => node.getRootNode().getElementById(id)?.textContent);
    return [
      isField ? isButton(node) && (node.value || node.alt) : textOf(node), labels.join(" "), named.join(" "),
      ...["aria-label", "placeholder", "title"].map((name) => node.getAttribute(name)),
      node.querySelector("img[alt]")?.alt, node.getAttribute("name"),
    ].map((text) => tidy(text || "")).find(Boolean) ?? "";
  }

  function valueOf(node) {
    if (isPassword(node)) return node.value ? "(filled in)" : "";
    if (node.matches("input[type=checkbox], input[type=radio]")) return node.checked ? "checked" : "not checked";
    if (node.localName === "select") return tidy([...node.selectedOptions].map((option) => option.label).join(", "));
    return node.matches("input, textarea") && !isButton(node) ? tidy(node.value) : null;
  }

  function sentBy(control, submitter) {
    if (!control.name || !control.matches("input, select, textarea, button") || control.matches(":disabled")) return [];
    if (isButton(control)) return control === submitter && control.type === "submit" ? [control.value] : [];
    if (control.localName === "select") return [...control.selectedOptions].map((option) => option.value);
    return control.type === "file" || (/^(checkbox|radio)$/.test(control.type) && !control.checked) ? [] : [control.value];
  }

  function destination(node, form, submits) {
    if (node.localName === "a") {
      const href = node.getAttribute("href");
      if (/^\s*javascript:\s*(void\s*\(?0\)?)?\s*;?\s*$/.test(href)) return [null, null];
      return [URL.canParse(href, document.baseURI) ? new URL(href, document.baseURI).href : "about:invalid", "get"];
    }
    if (!form) return [null, null];
    return [
      submits && node.hasAttribute("formaction") ? node.formAction : own(HTMLFormElement, "action", form),
      (submits && node.formMethod) || own(HTMLFormElement, "method", form),
    ];
  }

  // The text of an element without its lists' options, which would read as if all of them were chosen.
  function wordsOf(part) {
    const lists = [...Element.prototype.querySelectorAll.call(part, "select")];
    return lists.reduce((text, list) => text.replace(`\n${list.innerText}\n`, "\n"), `\n${textOf(part)}\n`);
  }

  // An order's total is often shown outside its form.
  function totalsBeside(form) {
    const totals = (part) => textOf(part).match(/(total|amount due|to pay|gesamt|summe|合计|总计|合計)\D{0,40}\d[\d.,]*/gi) ?? [];
    const within = totals(form);
    return totals(document.body).filter((one) => !within.includes(one));
  }

  function isOnTop(element) {
    return [...element.getClientRects()].some((box) => {
      const top = element.getRootNode().elementFromPoint(box.left + box.width / 2, box.top + box.height / 2);
      return top && [element, ...element.labels ?? []].some((one) => one.contains(top));
    });
  }

  function describe(element) {
    if (!element?.isConnected) return null;
    if (!isOnTop(element)) element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const node = actorOf(element), box = element.getBoundingClientRect();
    const form = node.form instanceof HTMLFormElement ? node.form : null;
    const submits = Boolean(form) && isButton(node) && /^(submit|image)$/.test(node.type);
    const controls = form ? [...own(HTMLFormElement, "elements", form)] : [];
    const [target, method] = destination(node, form, submits);
    const isChecked = submits && !node.formNoValidate && !own(HTMLFormElement, "noValidate", form);
    const wrong = isChecked && controls.find((one) => one.willValidate && !one.validity.valid);
    const totals = submits && method === "post" ? totalsBeside(form) : [];
    return JSON.stringify({
      ...(totals.length && { totals }),
      invalid: wrong ? `${labelOf(wrong)}: ${wrong.validationMessage}` : "",
      url: location.href, role: roleOf(node), label: labelOf(node), name: node.getAttribute("name") ?? "",
      value: valueOf(node), password: isPassword(node), submits, target, method,
      download: node.hasAttribute("download"), lines: node.localName === "textarea" || Boolean(node.isContentEditable),
      disabled: node.matches(":disabled, [aria-disabled=true], input[readonly], textarea[readonly]"),
      covered: !isShown(element) || !isOnTop(element),
      text: tidy(wordsOf(form ?? node.parentElement ?? node), 100000),
      fields: controls.filter((one) => isSeen(one) && valueOf(one) !== null).map((one) => [labelOf(one), valueOf(one)]),
      sends: controls.flatMap((one) => sentBy(one, node).map((value) => [one.name, value])),
      place: [box.left + scrollX, box.top + scrollY, box.width, box.height].map(Math.round),
    });
  }

  function number(element, given) {
    numbers.set(element, given);
    elements.set(given, element);
  }

  function textOnScreen() {
    const range = document.createRange(), lines = [];
    let bottom = -Infinity;
    for (const node of nodesIn(document.body ?? document)) {
      const parent = node instanceof Text && node.data.trim() && (node.parentElement ?? node.parentNode.host);
      if (!parent) continue;
      range.selectNodeContents(node);
      const box = range.getBoundingClientRect();
      if (!box.width || box.bottom < 0 || box.top > innerHeight || !isShown(parent)) continue;
      lines.push(box.top >= bottom - 2 ? "\n" : " ", tidy(node.data, 20000));
      bottom = box.bottom;
    }
    return lines.join("").trim().slice(0, 50000);
  }

  function changed(node) {
    node.dispatchEvent(new InputEvent("input", { bubbles: true, composed: true }));
    node.dispatchEvent(new Event("change", { bubbles: true }));
  }

  // No key is ever pressed, and no point of the screen is clicked. Each returns a message if it declines.
  const ACTIONS = {
    click(element) {
      const how = { bubbles: true, cancelable: true, composed: true };
      for (const name of ["pointerdown", "mousedown", "pointerup", "mouseup", "click"]) {
        element.dispatchEvent(new (name.startsWith("mouse") ? MouseEvent : PointerEvent)(name, how));
      }
    },
    type(element, text) {
      const node = actorOf(element);
      if (node.matches("input, textarea")) {
        if (node.maxLength >= 0 && text.length > node.maxLength) return `The field takes ${node.maxLength} characters at most.`;
        const before = node.value;
        node.value = text;
        if (text.trim() && !node.value) {
          node.value = before;
          return `That is not a value for a field of the type ${node.type}.`;
        }
      } else node.textContent = text;
      node.focus();
      changed(node);
    },
    select(element, text) {
      const node = actorOf(element), options = [...node.options].filter((option) => !option.disabled);
      const option = options.find((one) => tidy(one.label) === tidy(text));
      if (!option) return "The list has no such option.";
      option.selected = true;
      changed(node);
    },
  };

  return {
    view(next, most) {
      const below = interactive().filter((node) => node.getBoundingClientRect().bottom >= 0);
      const listed = below.slice(0, most).map((element) => {
        if (!numbers.has(element)) number(element, next++);
        const node = actorOf(element);
        return {
          element: numbers.get(element), role: roleOf(node), label: labelOf(node), value: valueOf(node),
          password: isPassword(node) || null, disabled: node.matches(":disabled") || null,
          options: node.localName === "select" ? [...node.options].slice(0, MAX_OPTIONS).map((one) => tidy(one.label)) : null,
          more_options: node.options?.length > MAX_OPTIONS ? node.options.length - MAX_OPTIONS : null,
        };
      });
      const { top, screen, height } = scroller(), screens = Math.max(1, Math.ceil(height / screen));
      return {
        next, url: location.href, title: tidy(document.title), text: textOnScreen(), elements: listed,
        screen: Math.min(screens, Math.ceil(top / screen) + 1), screens, unlisted: below.length - listed.length,
      };
    },
    whole: () => ({
      url: location.href, title: tidy(document.title), text: (document.body ? textOf(document.body) : "").slice(0, 1000000),
    }),
    describe: (given) => describe(elements.get(given)),
    // Checking and acting are one task, so no script of the page runs between them.
    act: (name, given, seen, text) => describe(elements.get(given)) === seen
      ? ACTIONS[name](elements.get(given), text) ?? "" : null,
    alike: (label) => interactive().map((node) => labelOf(actorOf(node)) === label ? describe(node) : null),
    adopt: (position, given) => number(interactive()[position], given),
    scroll(wanted) {
      const { node, screen } = scroller();
      node.scrollTo({ top: (wanted - 1) * screen, behavior: "instant" });
    },
    address: (text) => URL.canParse(text) ? new URL(text).href : null,
    sendsUtf8(given) {
      const form = actorOf(elements.get(given)).form;
      return /^\s*utf-?8/i.test(own(HTMLFormElement, "acceptCharset", form) || document.characterSet);
    },
    isLoading: () => document.readyState === "loading",
    async cover(image, boxes) {
      const picture = await createImageBitmap(new Blob([Uint8Array.from(atob(image), (one) => one.charCodeAt(0))]));
      const canvas = new OffscreenCanvas(picture.width, picture.height), pen = canvas.getContext("2d");
      pen.drawImage(picture, 0, 0);
      for (const [x, y, width, height] of boxes) pen.fillRect(x - 4, y - 4, width + 8, height + 8);
      const bytes = new Uint8Array(await (await canvas.convertToBlob({ type: "image/jpeg", quality: 0.7 })).arrayBuffer());
      return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
    },
  };
})()
