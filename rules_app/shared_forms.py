"""A form that two people may have open at once. Saving it changes only the inputs that its sender changed.

The form carries what its inputs held when it was drawn. That, what comes back and what is stored now are
merged. Where both people changed one input, nothing is saved until the sender has seen both values.
"""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from django import forms
from django.contrib import messages
from django.core import signing
from django.http import HttpRequest, QueryDict

from . import engine

SEEN, ROWS = "seen", "rows"
_SALT = "interlock.shared_forms"
_EMPTY = "(empty)"

F = TypeVar("F", bound=forms.BaseForm)
Inputs = dict[str, Any]


class _Seen(forms.CharField):
    widget = forms.HiddenInput

    def bound_data(self, data: Any, initial: Any) -> Any:
        return initial


def shared_form(
    request: HttpRequest,
    data: QueryDict | None,
    build: Callable[[QueryDict | None], F],
    *,
    is_outdated: bool = False,
    about: Any = None,
) -> F:
    """`build(None)` is the form as things stand now. `about` travels with it, and `seen_in` gives it back.

    If `data` does not say what its sender saw, and `is_outdated`, then every difference is a clash.
    A form may have a formset `rows`, `shown_when` as an `EntryForm` has, and `renamed` inputs, old to new.
    """
    form = current = build(None)
    offers: Inputs = {}
    if data is not None:
        seen = seen_in(data) or (is_outdated and {"inputs": None, "offers": {}})
        form = build(data)
        if seen:
            merge = _Merge(current, build, data, seen)
            form, offers = merge.form(), merge.offers
            if merge.kept:
                kept = ", ".join(f"“{label}”" for label in merge.kept)
                messages.info(request, f"Meanwhile someone else changed {kept}. Their change is kept.")
        form.is_valid()  # Now, so that the field below stays out of its cleaned data.
    state = {"inputs": _inputs(current), "offers": offers, "about": about}
    form.fields[SEEN] = _Seen(required=False, initial=signing.dumps(state, salt=_SALT, compress=True))
    return form


def seen_in(data: QueryDict) -> dict[str, Any]:
    try:
        return dict(signing.loads(data.get(SEEN, ""), salt=_SALT))
    except signing.BadSignature:
        return {}


class _Merge:
    """`offers` has, for each clash, its inputs as they were before it and as the other's side has them."""

    def __init__(self, current: Any, build: Callable[[Any], Any], data: QueryDict, seen: Inputs) -> None:
        self.current, self.build, self.data = current, build, data.copy()
        self.offers: Inputs = {}
        self.kept: list[str] = []
        self.clashes: list[dict[str, str]] = []
        self.theirs, base = _inputs(current), dict(seen["inputs"] or {})
        for old, new in getattr(current, "renamed", {}).items():
            if old in base and old not in self.theirs:
                base[new] = base.pop(old)
                self.data.setlist(new, data.getlist(old))
        self.gone = [
            f"“{name.removeprefix('when:')}” is no longer on this form. You had put: {typed}"
            for name in base.keys() - self.theirs.keys()
            if isinstance(base[name], str) and (typed := data.get(name, "").strip()) not in ("", base[name])
        ]
        self.sent = _inputs(build(self.data))
        self.mine = {
            name: value if name in base or seen["inputs"] is None else self.theirs[name]
            for name, value in self.sent.items()
        }
        self.base = base if seen["inputs"] is None else self.theirs | base
        for name, offer in seen["offers"].items():
            choice, names = data.get(f"keep-{name}"), offer["theirs"].keys() & self.mine.keys()
            if choice == "theirs":
                self.mine |= {key: offer["theirs"][key] for key in names}
            elif choice != "mine":  # The clash stands until it is settled.
                self.base = {key: was for key, was in self.base.items() if key not in names} | offer["base"]

    def form(self) -> Any:
        for names in self._groups():
            for name, value in self._merged(names).items():
                self._put(name, value)
        for field in self.current.hidden_fields():
            self.data[field.name] = field.value()
        form = self.build(self.data)
        form.clashes = self.clashes
        problems = list(self.gone)
        if self.clashes:
            problems.append(
                "Someone changed this while you were editing it, and nothing is saved yet. "
                "Choose what to keep where you both changed the same input. The rest is merged below."
            )
        secrets = [f.label for f in form if f.widget_type == "password" and f.data]
        for problem in problems + [f"Type “{label}” again." for label in secrets if problems]:
            form.add_error(None, problem)
        return form

    def _groups(self) -> Iterator[list[str]]:
        """An input that one side's choice hides stands or falls with that choice."""
        groups = {name: [name] for name in self.theirs}
        for name, condition in getattr(self.current, "shown_when", {}).items():
            choice, _, wanted = condition.partition("=")
            if len({side[choice] in wanted.split(",") for side in (self.mine, self.theirs)}) > 1:
                groups[choice] += groups.pop(name, [])
        return iter(groups.values())

    def _merged(self, names: list[str]) -> Inputs:
        sides = (self.base, self.mine, self.theirs)
        base, mine, theirs = ({name: side[name] for name in names if name in side} for side in sides)

        def merge(choices: dict[str, str]) -> engine.Merged:
            is_one = len(names) == 1
            return engine.merge(
                base, mine, theirs, choices, whole=lambda _: not is_one, listed=lambda _: names[0] in base
            )

        merged = merge({})
        if merged.clashes:
            offer = merge({one.id: "theirs" for one in merged.clashes}).value
            self.offers[names[0]] = {"theirs": offer, "base": base}
            shown = {"mine": merged.value, "theirs": offer, "base": base}
            words = {side: self._words(inputs) for side, inputs in shown.items()}
            self.clashes.append(words | {"id": f"keep-{names[0]}", "label": self._label(names[0])})
        elif merged.value != mine:
            self.kept.append(self._label(names[0]))
        return dict(merged.value)

    def _put(self, name: str, value: Any) -> None:
        """What equals the stored value is put as it is stored: a browser drops a line break from an input."""
        is_stored = value == self.theirs[name]
        if value == self.sent[name] and not is_stored:
            return
        if name != ROWS:
            self._put_one(name, self.current[name], value, is_stored=is_stored)
        else:
            rows = self.current.rows
            for key in [key for key in self.data if key.startswith(f"{ROWS}-")]:
                del self.data[key]
            self.data.update({f"{ROWS}-TOTAL_FORMS": str(len(value)), f"{ROWS}-INITIAL_FORMS": "0"})
            for number, row in enumerate(value):
                for field in rows[number] if is_stored else rows.empty_form:
                    key = f"{ROWS}-{number}-{field.name}"
                    self._put_one(key, field, row[field.name], is_stored=is_stored)

    def _put_one(self, key: str, field: forms.BoundField, value: Any, *, is_stored: bool) -> None:
        if isinstance(value, bool):
            self.data.setlist(key, ["on"]) if value else self.data.pop(key, None)
        elif _has_options(field) and isinstance(value, list):
            self.data.setlist(key, _chosen(field) if is_stored else value)
        elif _has_options(field):
            self.data[key] = value
        elif is_stored:
            self.data[key] = _text(field)
        else:
            self.data[key] = "\n".join(value) if isinstance(value, list) else value

    def _label(self, name: str) -> str:
        return str(self.current.rows_title if name == ROWS else self.current[name].label)

    def _words(self, inputs: Inputs) -> str:
        def rows(value: list[Inputs]) -> str:
            fields = self.current.rows.empty_form
            lines = ([f"{f.label}: {_say(f, row[f.name])}" for f in fields if row[f.name]] for row in value)
            return "\n\n".join(map("\n".join, lines)) or _EMPTY

        said = {n: rows(value) if n == ROWS else _say(self.current[n], value) for n, value in inputs.items()}
        return "\n".join(f"{self._label(name)}: " * (len(said) > 1) + text for name, text in said.items())


def _inputs(form: Any) -> Inputs:
    """What a browser sends for each input, in a form that can be compared. Secrets are left out."""
    inputs = {
        field.name: _value(field)
        for field in form.visible_fields()
        if not field.field.disabled and field.widget_type != "password"
    }
    if getattr(form, ROWS, None) is not None:
        inputs[ROWS] = [row for row in map(_inputs, form.rows) if any(row.values())]
    return inputs


def _value(field: forms.BoundField) -> Any:
    if field.widget_type == "checkbox":
        return bool(field.value())
    if _has_options(field):
        chosen = _chosen(field)
        if isinstance(field.field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
            return sorted(chosen)
        offered = _labels(field)
        is_as_given = chosen and (field.form.is_bound or chosen[0] in offered)
        return chosen[0] if is_as_given else next(iter(offered), "")
    text = _text(field).replace("\r\n", "\n").replace("\r", "\n")
    if getattr(field.field, "is_list", False):
        return [line.strip() for line in text.split("\n") if line.strip()]
    return (text if field.widget_type == "textarea" else text.replace("\n", "")).strip()


def _say(field: forms.BoundField, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    labels = _labels(field) if _has_options(field) else {}
    return (
        "\n".join(labels.get(one, str(one)) for one in (value if isinstance(value, list) else [value]))
        or _EMPTY
    )


def _text(field: forms.BoundField) -> str:
    return field.field.widget.format_value(field.value()) or ""


def _chosen(field: Any) -> list[str]:
    return list(field.field.widget.format_value(field.value()))


def _has_options(field: forms.BoundField) -> bool:
    return isinstance(field.field, forms.ChoiceField)


def _labels(field: Any) -> dict[str, str]:
    return {str(value): str(label) for value, label in field.field.choices}
