"""The form in which a person describes a situation, and its translation to and from a line.

A line is a situation as plain data, in the form that `interlock decide` reads.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from rules_app import engine
from rules_app.store.versions import Data

FIELD, LOOKUP = "field:", "lookup:"
_PARTS = {"user": "entities", "context": "context", "state": "facts"}
_EMPTY_TEXT = '""'
_ANSWERS = {"true": "yes", "false": "no"}
_EXTRAS = {
    "now": ("The time", "Such as 2026-03-31 14:30. Left empty, it is now."),
    "conversation": ("The conversation", "Lines such as “stage: verified” and “turns: 2”."),
    "history": ("Past actions", "A list, such as “- {action: ACT_VOUCHER, params: {amount: 50}}”."),
    "run": ("The run", "Lines such as “step: 3” and “read: [{action: ACT_READ, params: {id: 7}}]”."),
}


def texts_from(line: Mapping[str, Any], catalog: engine.Catalog) -> dict[str, str]:
    """What a person would type to get `line`."""
    texts = {}
    for name, spec in catalog.fields.items():
        value = {**(line.get(_PARTS[spec.source]) or {}), **(line.get("facts") or {})}.get(name)
        if name == "intent":
            intent = engine.show_value(value or line.get("intent") or "")
            texts["intent"] = catalog.aliases.get(intent, intent)
        elif value is not None:
            texts[FIELD + name] = _text(spec, value)
    texts |= {LOOKUP + name: _yaml(value) for name, value in (line.get("state") or {}).items()}
    texts |= {key: _yaml(line[key]) for key in ("conversation", "history", "run") if line.get(key)}
    return texts | ({"now": str(line["now"])} if line.get("now") else {})


def texts_of(posted: QueryDict) -> dict[str, str]:
    return {key: posted.get(key, "") for key in posted}


def sample_texts(rulebook: engine.Rulebook, names: Iterable[str]) -> dict[str, str]:
    """Sample inputs, from the scenario that has most of what `names` need."""
    lines = (step.spec.given for scenario in rulebook.scenarios for step in scenario.steps)
    return texts_from(best_sample(rulebook.catalog, lines, names), rulebook.catalog)


def best_sample(catalog: engine.Catalog, lines: Iterable[Data], names: Iterable[str]) -> Data:
    """The line that has most of what `names` need."""
    needed = set(catalog.closure(names))

    def fit(given: Data) -> int:
        parts = [given.get(key) or {} for key in ("entities", "context", "state")]
        return sum(name in needed and value is not None for part in parts for name, value in part.items())

    return max(lines, key=fit, default={})


class SituationForm(forms.Form):
    """Inputs for `names` and all that they are derived from, other than through the `unread` names.

    With `live` it has none for state that the console can read. With `spoken` it has none for the
    customer's values or the conversation, which come from a chat. It then has all the others, since a
    chat may turn to any intent.
    """

    def __init__(
        self,
        data: Mapping[str, str],
        catalog: engine.Catalog,
        names: Iterable[str],
        *,
        live: bool,
        spoken: bool = False,
        unread: Iterable[str] = (),
    ) -> None:
        super().__init__(data, auto_id="given-%s", label_suffix="")
        self.catalog, self.needs_samples = catalog, False
        self.asked_for = list(names)
        self.names = catalog.closure(
            [*catalog.fields, *catalog.lookups] if spoken else self.asked_for, unread
        )
        elsewhere = {"state": live, "user": spoken, "history": live, "conversation": spoken}
        for name, spec in catalog.fields.items():
            if name in self.names and name != "intent" and not elsewhere.get(spec.source):
                self.fields[FIELD + name] = _input(catalog, name)
        for name, lookup in catalog.lookups.items():
            if name in self.names and (not live or lookup.is_only_by_tool):
                why = f"Only the agent can run {lookup.spec.tool}, so type its result. " if live else ""
                about = f"{why}Lines such as “status: paid”, or null for not found."
                self.fields[LOOKUP + name] = _lines(engine.readable(name), about, 4)
                self.needs_samples |= live
        for name, (label, about) in _EXTRAS.items():
            if name in self.names and not elsewhere.get(name):
                self.fields[name] = _lines(label, about, 1 if name == "now" else 2)

    def inputs_from(self, source: str) -> list[forms.BoundField]:
        fields = self.catalog.fields
        return [self[FIELD + n] for n in fields if fields[n].source == source and FIELD + n in self.fields]

    @property
    def groups(self) -> list[tuple[str, list[forms.BoundField]]]:
        titles = {"user": "The customer says", "context": "The caller knows", "state": "The state is"}
        folded = {field.name for field in self.folded}
        shown = {source: [f for f in self.inputs_from(source) if f.name not in folded] for source in titles}
        return [(title, shown[source]) for source, title in titles.items() if shown[source]]

    @property
    def folded(self) -> list[forms.BoundField]:
        """The empty inputs for state that is not itself among `names`."""
        return [
            field
            for field in self.inputs_from("state")
            if field.name.removeprefix(FIELD) not in self.asked_for and not self.data.get(field.name)
        ]

    @property
    def samples(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if not name.startswith(FIELD)]

    @property
    def has_samples(self) -> bool:
        return self.needs_samples or any(self.data.get(field.name) for field in self.samples)

    def clean(self) -> Data:
        line: Data = {}
        for key, text in list(self.cleaned_data.items()):
            try:
                if text:
                    self._read(line, key, text)
            except engine.InvalidValue as error:
                self.add_error(key, str(error))
        return line

    def _read(self, line: Data, key: str, text: str) -> None:
        if key.startswith(FIELD):
            spec = self.catalog.fields[name := key.removeprefix(FIELD)]
            line.setdefault(_PARTS[spec.source], {})[name] = _value(spec, text)
        elif key.startswith(LOOKUP):
            line.setdefault("state", {})[key.removeprefix(LOOKUP)] = engine.check_plain(
                engine.parse_yaml(text)
            )
        else:
            line[key] = text if key == "now" else engine.check_plain(engine.parse_yaml(text))


def options(spec: engine.FieldSpec) -> list[str]:
    return ["true", "false"] if spec.type == "boolean" else spec.values


def _input(catalog: engine.Catalog, name: str) -> forms.Field:
    widget: forms.Widget
    spec, label = catalog.fields[name], catalog.label_of(name)
    attrs = {"title": spec.description, "autocomplete": "off"}
    if listed := options(spec):
        words = _ANSWERS if spec.type == "boolean" else {one: one.replace("_", " ") for one in listed}
        widget = forms.Select(attrs, [("", ""), *words.items()])
    elif spec.is_scalar or _is_flat(spec):
        hint = {"date": "2026-03-31", "list": "first, second"}.get(spec.type, "")
        hint = f"Such as {example}" if spec.pattern and (example := engine.sample(name, [spec])) else hint
        widget = forms.TextInput(attrs | {"placeholder": hint})
    else:
        widget = forms.Textarea(attrs | {"rows": "3", "class": "code", "placeholder": "key: value"})
    return forms.CharField(label=label, required=False, widget=widget, max_length=100_000, strip=not listed)


def _lines(label: str, about: str, rows: int) -> forms.Field:
    widget = forms.Textarea({"rows": rows, "class": "code", "spellcheck": "false"})
    return forms.CharField(label=label, help_text=about, required=False, widget=widget, max_length=1_000_000)


def _is_flat(spec: engine.TypeSpec) -> bool:
    return spec.type == "list" and spec.items is not None and spec.items.is_scalar


def _value(spec: engine.FieldSpec, text: str) -> Any:
    if spec.is_scalar:
        return engine.check_value(spec, "" if text == _EMPTY_TEXT else engine.Unquoted.if_ambiguous(text))
    flat = _is_flat(spec) and not text.startswith("[")
    return engine.check_value(spec, engine.parse_list(text) if flat else engine.parse_yaml(text))


def _text(spec: engine.FieldSpec, value: Any) -> str:
    if not isinstance(value, list | dict):
        return engine.show_value(value) or _EMPTY_TEXT
    return engine.format_list(value) if _is_flat(spec) and isinstance(value, list) and value else _yaml(value)


def _yaml(value: Any) -> str:
    return engine.dump_yaml(value, compact=False).removesuffix("...\n").strip()
