"""Forms that two people may have open at once. Saving one changes only the inputs that its sender changed.

The form carries a signed snapshot of its inputs as they were when the page was rendered. On saving, a
three-way merge combines that snapshot (`base`), the posted values (`mine`) and the values stored now
(`theirs`). If both people changed the same input, nothing is saved until the sender has seen both values.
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


class _SnapshotField(forms.CharField):
    """The hidden snapshot. It always renders the current snapshot, never the one that was posted."""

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
    """Build a form whose posted `data` is merged with whatever others have saved since it was rendered.

    `build(None)` must return the form with the values stored now. `about` is any extra value to keep in the
    snapshot; `seen_in` reads it back. If `data` has no valid snapshot and `is_outdated` is set, every
    difference from the stored values is a clash.

    A form may also define `rows` (a formset), `shown_when` (as on `EntryForm`) and `renamed` (a map from old
    input names to new ones).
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
        form.is_valid()  # Validate first, so that the snapshot stays out of `cleaned_data`.
    state = {"inputs": _inputs(current), "offers": offers, "about": about}
    form.fields[SEEN] = _SnapshotField(
        required=False, initial=signing.dumps(state, salt=_SALT, compress=True)
    )
    return form


def seen_in(data: QueryDict) -> dict[str, Any]:
    """The snapshot that was posted with a form. Empty if it is missing or its signature is wrong."""
    try:
        return dict(signing.loads(data.get(SEEN, ""), salt=_SALT))
    except signing.BadSignature:
        return {}


class _Merge:
    """The three-way merge of one posted form.

    `offers` holds, for each clash, the values before it and the other person's values. They go into the next
    snapshot, so that the sender's choice can be applied when the form comes back.
    """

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
            elif choice != "mine":  # No choice was made, so the clash remains.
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
        """Group the inputs that are merged as a unit.

        If one side's choice hides an input that the other side shows, the input is merged with that choice.
        """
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
            is_single = len(names) == 1
            return engine.merge(
                base, mine, theirs, choices, whole=lambda _: not is_single, listed=lambda _: names[0] in base
            )

        merged = merge({})
        if merged.clashes:
            offer = merge({clash.id: "theirs" for clash in merged.clashes}).value
            self.offers[names[0]] = {"theirs": offer, "base": base}
            shown = {"mine": merged.value, "theirs": offer, "base": base}
            words = {side: self._describe(inputs) for side, inputs in shown.items()}
            self.clashes.append(words | {"id": f"keep-{names[0]}", "label": self._label(names[0])})
        elif merged.value != mine:
            self.kept.append(self._label(names[0]))
        return dict(merged.value)

    def _put(self, name: str, value: Any) -> None:
        """Write a merged value into the posted data.

        An unchanged value is written exactly as stored, because browsers drop line breaks from text inputs.
        """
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

    def _describe(self, inputs: Inputs) -> str:
        def rows(value: list[Inputs]) -> str:
            fields = self.current.rows.empty_form
            lines = (
                [f"{f.label}: {_display(f, row[f.name])}" for f in fields if row[f.name]] for row in value
            )
            return "\n\n".join(map("\n".join, lines)) or _EMPTY

        texts = {
            n: rows(value) if n == ROWS else _display(self.current[n], value) for n, value in inputs.items()
        }
        return "\n".join(f"{self._label(name)}: " * (len(texts) > 1) + text for name, text in texts.items())


def _inputs(form: Any) -> Inputs:
    """The value of each input as a browser would send it, normalised for comparing.

    Passwords are left out.
    """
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


def _display(field: forms.BoundField, value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    labels = _labels(field) if _has_options(field) else {}
    return (
        "\n".join(labels.get(item, str(item)) for item in (value if isinstance(value, list) else [value]))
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
