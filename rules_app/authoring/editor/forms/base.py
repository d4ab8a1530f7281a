"""The base of the entry forms. They only translate between inputs and data; the engine validates the data."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, ClassVar

from django import forms

from rules_app import engine
from rules_app.authoring.editor.edits import InvalidEdit
from rules_app.engine import recipes
from rules_app.models import Entry
from rules_app.store.versions import Data

from .citations import Citations

CODE = {"class": "code", "spellcheck": "false"}
_NOUNS = {"fields": "field", "intents": "intent", "actions": "action"}
REQUIREMENTS = [("confirmation", "The customer's confirmation"), ("approval", "Approval by staff")]


class Text(forms.CharField):
    def __init__(
        self, label: str | None = None, about: str = "", *, rows: int = 0, attrs: dict[str, str] | None = None
    ) -> None:
        widget = forms.Textarea({"rows": rows, **(attrs or {})}) if rows else forms.TextInput(attrs)
        super().__init__(label=label, help_text=about, required=False, widget=widget, max_length=100_000)

    def to_python(self, value: Any) -> Any:
        return str(super().to_python(value)).replace("\r\n", "\n")


class Message(Text):
    """Words for the customer, which may be given in several languages."""

    def __init__(self, label: str, about: str = "") -> None:
        languages = "For several languages, start each with its code: [en] Hello [zh] 你好"
        super().__init__(label, f"{about} {languages}".strip(), rows=2)


class Expression(Text):
    """CEL. With `menus`, the page offers menus that write it: for a `field`'s value, or for a `check`."""

    def __init__(self, label: str, about: str = "", *, menus: str = "") -> None:
        attrs = CODE | {"data-expression": ""} | ({"data-menus": menus} if menus else {})
        super().__init__(label, about, rows=2, attrs=attrs)


class Lines(Text):
    """A list, typed as one item a line."""

    is_list = True

    def __init__(self, label: str, about: str) -> None:
        super().__init__(label, about, rows=4)

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [line.strip() for line in super().clean(value).split("\n") if line.strip()]


class Flag(forms.BooleanField):
    def __init__(self, label: str, about: str = "") -> None:
        super().__init__(label=label, help_text=about, required=False)


class Checkboxes(forms.MultipleChoiceField):
    def __init__(self, label: str, about: str = "", choices: Sequence[tuple[str, str]] = ()) -> None:
        widget = forms.CheckboxSelectMultiple({"class": "ticks"})
        super().__init__(label=label, help_text=about, required=False, choices=choices, widget=widget)


def choices(names: Iterable[str]) -> list[tuple[str, str]]:
    return [(name, name) for name in names]


def name_field(about: str, label: str = "Name") -> forms.CharField:
    return forms.CharField(label=label, help_text=about, max_length=100)


def derived_name_field(about: str, label: str = "Name") -> forms.CharField:
    attrs = CODE | {"placeholder": "Made from the label"}
    return forms.CharField(
        label=label, help_text=about, max_length=100, required=False, widget=forms.TextInput(attrs)
    )


@dataclass(frozen=True)
class Section:
    """Some of a form's inputs, by name. `rows` stands for the repeating rows, and `a|b` for two side by side.

    A section with a `template` lays out its inputs itself.
    """

    title: str
    names: str
    folded: bool = False
    template: str = ""


class EntryForm(forms.Form):
    """The form for one entry. An input named like a key of the entry reads and writes that key.

    The input `key` is the entry's name. `row_form` repeats under the heading `rows_title`. `shown_when` hides
    an input unless another input has one of the given values, as in `type=list,object`. A `key` that
    is left empty is made from the input that `label_input` names.
    """

    row_form: ClassVar[type[forms.Form] | None] = None
    rows_title: ClassVar[str] = ""
    rows_about: ClassVar[str] = ""
    rows_key: ClassVar[str] = ""
    has_expressions: ClassVar[bool] = False
    shown_when: ClassVar[dict[str, str]] = {}
    sections: ClassVar[tuple[Section, ...]] = ()
    label_input: ClassVar[str] = "label"

    def __init__(self, data: Any, entry: Entry, catalog: engine.Catalog, connections: Sequence[str]) -> None:
        self.entry, self.catalog, self.connections = entry, catalog, connections
        self.stored = entry.data
        super().__init__(data, initial={"key": entry.name} | self.read(self.stored), label_suffix="")
        if catalog.policy and entry.section in ("rules", "tables"):
            self.fields["cites"] = Citations(catalog, entry)
        self.rows: Any = None
        if self.row_form:
            # A row counts as removed when it comes back empty, so posted rows get no initial data.
            initial = None if data else self.read_rows(self.stored)
            row_form = self.row_form
            if catalog.policy and self.rows_key == "prechecks":
                row_form = type(row_form.__name__, (row_form,), {"cites": Citations(catalog, entry)})
            factory = forms.formset_factory(row_form, extra=0 if initial else 1, max_num=500)
            self.rows = factory(data, initial=initial, prefix="rows", form_kwargs={"empty_permitted": True})
        for name in self.shown_when.keys() & self.fields.keys():
            self.fields[name].widget.attrs["data-when"] = self.shown_when[name]
        self.set_up()

    def set_up(self) -> None:
        """Set the choices and inputs that depend on the catalog."""

    def prefill(self, query: Data) -> None:
        """Fill a new entry's inputs from the link that opened the form."""

    def read(self, stored: Data) -> Data:
        """Turn the stored entry into the inputs' initial values."""
        return stored

    def read_rows(self, stored: Data) -> list[Data]:
        return []

    def write(self, values: Data, rows: list[Data]) -> Data:
        """Turn the cleaned inputs into the entry's data. May raise `engine.InvalidValue`."""
        return values

    def landing(self, name: str) -> str:
        """The query of the page that is shown once the entry has been saved under `name`."""
        return ""

    def is_valid(self) -> bool:
        return super().is_valid() & (self.rows is None or self.rows.is_valid())

    def clean_key(self) -> str:
        name, label = self.cleaned_data["key"] or self.entry.name, self.data.get(self.label_input, "").strip()
        if not name and not label:
            raise forms.ValidationError("Give it a label or a name.")
        try:
            return engine.check_name(name or self.name_for(label))
        except engine.InvalidValue as error:
            raise forms.ValidationError(str(error)) from None

    def name_for(self, label: str) -> str:
        """A name that expressions can use. A label in another script gives a numbered one."""
        catalog, noun = self.catalog, _NOUNS.get(self.entry.section, "value")
        plain = re.sub(r"['’\u0300-\u036f]", "", unicodedata.normalize("NFKD", label)).lower()
        name = "_".join(re.findall("[a-z0-9]+", plain))[:80]
        if not name or any(character.isalpha() and not character.isascii() for character in plain):
            taken = {
                one.lower().removeprefix("act_")
                for one in (*catalog.reads, *catalog.intents, *catalog.actions)
            }
            return next(free for number in count(1) if (free := f"{noun}_{number}") not in taken)
        of_lookups_or_built_in = catalog.reads.keys() - {*catalog.declared_fields, *catalog.tables}
        is_usable = recipes.is_name(name) and name not in of_lookups_or_built_in
        return name if is_usable or self.entry.section in ("intents", "actions") else f"{noun}_{name}"

    def laid_out(self) -> Iterator[dict[str, Any]]:
        """Each section with its lines of inputs. A folded one opens if it holds an error."""
        for section in self.sections:
            lines = [
                [self[name] for name in part.split("|") if name != "rows"] for part in section.names.split()
            ]
            inputs = [field for line in lines for field in line]
            has_rows = not all(lines)
            yield {
                "section": section,
                "lines": lines,
                "is_open": any(field.errors for field in inputs) or (has_rows and any(self.rows.errors)),
                "in_use": [field.label for field in inputs if self._is_set(field.name)],
            }

    def _is_set(self, name: str) -> bool:
        return self.initial.get(name) not in (None, "", [], False)

    def result(self) -> tuple[str, Data]:
        """The entry's name and data. Hidden inputs are left out."""
        values = {name: value for name, value in self.cleaned_data.items() if self._is_shown(name)}
        name = values.pop("key", "")
        rows = [row.cleaned_data for row in self.rows or () if row.cleaned_data]
        return name, self.write(values, rows)

    def _is_shown(self, name: str) -> bool:
        other, _, wanted = self.shown_when.get(name, "").partition("=")
        return not other or self.cleaned_data[other] in wanted.split(",")

    def offer_connections(self, current: str) -> None:
        missing = (
            [(current, f"{current} (not set up)")] if current and current not in self.connections else []
        )
        self.set_choices("connection", [("", "None"), *choices(self.connections), *missing])

    def set_choices(self, name: str, options: Sequence[tuple[str, str]]) -> None:
        field: Any = self.fields[name]
        field.choices = options

    def show(self, invalid: InvalidEdit, name: str, section: str) -> None:
        """Add each of the engine's problems to the input that it is about, or else to the form."""
        for problem in invalid.problems:
            place = problem.place if section != "settings" else (section, name, *problem.place)
            own = place[0] == section and (place[1:2] == (name,) or not name)
            keys = ["key" if key == "name" else key for key in place[2:]] if own else []
            target = next((key for key in reversed(keys) if key in self.fields), None)
            if keys and keys[0] == self.rows_key:
                target = None
            self.add_error(target, problem.message if target else str(problem))
