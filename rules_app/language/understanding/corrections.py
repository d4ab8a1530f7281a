"""Finding the values that a message corrects while a confirmation is waiting."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rules_app.engine import FieldSpec, show_value

from ..dialogue import Dialogue
from ..evidence import leaves
from ..text import Passage, codes, content_words, fold, is_chinese
from . import free_values, message_forms
from .patterns import is_free_text, is_recognisable

# The possible values of each field. A field with an empty list must be asked for again.
Candidates = dict[str, list[Any]]

_IT_IS = re.compile(r"^\w+, ?(?:it's|it is|是)")
_ADDS = re.compile(r"\b(?:also|too|as well|add|plus)\b|^and\b|还有|还要|加上|再加|另外|也")


def amend_lists(proposed: Candidates, known: Mapping[str, Any], message: str) -> Candidates:
    """Adds to a known list for "also K13", and removes from it for "not K12"."""
    amended, passage = dict(proposed), Passage(message)
    for name, items in known.items():
        if not isinstance(items, list):
            continue
        values = proposed[name][0] if proposed.get(name) else []
        kept = [item for item in items if item in values or not passage.has(show_value(item))]
        is_less = len(kept) < len(items) and message_forms.negates(message)
        if is_less or (values and _ADDS.search(fold(message))):
            whole = kept + [item for item in values if item not in kept]
            amended[name] = [whole] if whole else []
    return amended


@dataclass(frozen=True)
class Correction:
    """A message that may correct known values. `proposed` has what patterns and enums found in it."""

    fields: dict[str, FieldSpec]
    message: str
    dialogue: Dialogue
    proposed: Candidates

    def new_values(self) -> Candidates:
        """The corrected values. A number that fits two fields goes to both, unless one is named."""
        open_fields = {name: spec for name, spec in self._given.items() if not is_recognisable(spec)}
        about = " ".join(
            [*(message_forms.describe(*pair) for pair in self.fields.items()), self._proposed_text]
        )
        found = {
            name: free_values.typed_values(spec, self.message, about, self.dialogue.today)
            for name, spec in open_fields.items()
            if not is_free_text(spec) and spec.type != "boolean"
        }
        is_new_text = message_forms.objects(self.message) or free_values.bare_place(self.message)
        if not any(found.values()) and is_new_text and not self.proposed:
            found = {name: self._text(name, spec) for name, spec in open_fields.items() if is_free_text(spec)}
        found = {name: values for name, values in found.items() if values}
        return {name: found[name] for name in found if self._names_field(name)} or found

    def doubted(self, *, is_on_topic: bool) -> list[str]:
        """The fields that the customer may be objecting to, without giving a new value."""
        rest = [name for name in self._given if name not in self.proposed]
        open_fields = [name for name in rest if not is_recognisable(self.fields[name])]
        familiar = Passage(f"{self._proposed_text} | {show_value(list(self.dialogue.known.values()))}")
        has_more = any(not familiar.has(code) for code in codes(fold(self.message)))
        is_objection = message_forms.objects(self.message) or (is_on_topic and has_more)
        if not is_objection or message_forms.only_asks(self.message):
            return []
        if self.proposed:
            return [name for name in open_fields if has_more or self._repeats_value(name)]
        meant = [name for name in rest if self._repeats_value(name)] or [
            name for name in rest if self._names_field(name)
        ]
        is_unclear = (
            has_more
            or is_on_topic
            or message_forms.is_correction(self.message)
            or bool(_IT_IS.search(fold(self.message)))
        )
        return meant or ((open_fields or rest) if is_unclear else [])

    @property
    def _given(self) -> dict[str, FieldSpec]:
        return {name: spec for name, spec in self.fields.items() if name in self.dialogue.known}

    @property
    def _proposed_text(self) -> str:
        return " | ".join(map(show_value, leaves(list(self.proposed.values()))))

    def _text(self, name: str, spec: FieldSpec) -> list[Any]:
        old = re.escape(show_value(self.dialogue.known[name]))
        message = re.sub(
            rf"(?:\bnot|不是) ?{old}(?:[,，]| but\b) ?|^no (?=\d)", "no, ", self.message, flags=re.I
        )
        found = free_values.texts(name, spec, message)
        if free_values.is_address(name):
            found = [text for text in found if free_values.is_place(show_value(text))]
        elif (
            message_forms.finds_fault(message)
            if self._names_field(name)
            else not message_forms.is_correction(message)
        ):
            return []
        is_same = any(Passage(show_value(text)).has(show_value(self.dialogue.known[name])) for text in found)
        return [] if is_same and message_forms.negates(message_forms.after_lead_in(message)) else found

    def _names_field(self, name: str) -> bool:
        spec = self.fields[name]
        described = content_words(f"{spec.ask} {spec.description}")
        own = [*content_words(name), *filter(is_chinese, described)]
        said = {word.removesuffix("s") for word in content_words(self.message)}
        return any(word.removesuffix("s") in said for word in own if word not in ("new", "no"))

    def _repeats_value(self, name: str) -> bool:
        return Passage(self.message).has(show_value(self.dialogue.known[name]))
