"""Checking that a value came from the customer, or from a result shown to them, and not from a model."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from rules_app.engine import Catalog, FieldSpec, InvalidValue, TypeSpec, check_value, dump_json, show_value

from .consent.yes_or_no import judge
from .dates import Day, days_in
from .numerals import numbers_in
from .text import FUNCTION_CHARACTERS, Passage, codes, content_words, fold, is_chinese, web_addresses, words

_ELLIPSIS = re.compile(r"…|\.{3}")
_SHORT_TEXT = 3
_STEM = 5
# Words that a paraphrase may add without claiming anything new.
_NEUTRAL = re.compile(
    r"\b(?:customer|user|says?|said|wants?|item|product|order|they|their)\b|商品|客户|用户", re.I
)
_SHORT_FORMS = {
    "street": "st",
    "road": "rd",
    "avenue": "ave",
    "lane": "ln",
    "drive": "dr",
    "apartment": "apt",
}
_CLAUSE = re.compile(r"[^,.;!?。()]+")
_CONTRAST = re.compile(r"\b(?:but|and)\b|但")
_INQUIRY = re.compile(r"(?:do|did|must) i\b|(?:is|are) (?:an?|the)\b|(?:what|where|how|why|if|whether)\b")
_ABSENCE = re.compile(
    r"\b(?:no|not|never|without|none|false|lost|missing|forgot|dont|didnt|cant|cannot)\b|n't|[没不无未丢]"
)
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|s)$")


class Sources:
    """The texts in which to look for evidence. `place` describes them, for error messages."""

    def __init__(self, texts: Sequence[str], place: str) -> None:
        self.texts = texts
        self.place = place

    def has(self, phrase: str) -> bool:
        return any(passage.has(phrase) for passage in self._passages)

    def has_word(self, word: str) -> bool:
        """Whether the word appears in the texts, perhaps with another ending."""
        return _stem(word) in self._stems or self.has(word)

    @cached_property
    def numbers(self) -> set[Decimal]:
        return {number for text in self.texts for number in numbers_in(text)}

    @cached_property
    def days(self) -> set[Day]:
        return {day for text in self.texts for day in days_in(text)}

    @cached_property
    def _passages(self) -> list[Passage]:
        return [Passage(text) for text in self.texts]

    @cached_property
    def _stems(self) -> set[str]:
        return {_stem(word) for text in self.texts for word in words(text)}


def _stem(word: str) -> str:
    word = "not" if word.endswith("n't") else _SHORT_FORMS.get(word, word)
    return _ENDING.sub("", word)[:_STEM]


def check_evidence(
    catalog: Catalog,
    entities: Mapping[str, Any],
    quotes: Mapping[str, str] | None,
    said: Sequence[str],
    shown: Sequence[Any] = (),
    literals: Mapping[str, Collection[Any]] | None = None,
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the values that have evidence, converted to their types, and why each other one was dropped.

    Null values are ignored. A value with no quote must itself appear in the evidence. `literals` are the
    values that the table's cells name for each field, and a true quote is enough to support those. The
    reasons never repeat a value.
    """
    results = [text for result in shown for text in _texts_of(result)]
    sources = {
        "user": Sources(said, "the customer's messages"),
        "shown": Sources([*said, *results], "the customer's messages or the results shown"),
    }
    kept, dropped = {}, {}
    for name, value in entities.items():
        if value is None:
            continue
        try:
            spec = _user_field(catalog, name)
            checked = _checked(spec, value)
            if spec.evidence != "none":
                is_literal = checked in (literals or {}).get(name, ())
                quote = (quotes or {}).get(name)
                _check_support(name, spec, checked, quote, sources[spec.evidence], is_literal=is_literal)
            kept[name] = checked
        except InvalidValue as error:
            dropped[name] = str(error)
    return kept, dropped


def appears_in(name: str, spec: FieldSpec, value: Any, sources: Sources) -> bool:
    """Whether every scalar of a checked value appears in `sources`, without relying on a quote."""
    return all(_is_supported(*member, sources, is_quoted=False) for member in members(name, spec, value))


def leaves(data: object) -> Iterator[Any]:
    """Every key and scalar of plain data."""
    if isinstance(data, Mapping):
        data = list(data.items())
    if isinstance(data, list | tuple):
        for item in data:
            yield from leaves(item)
    elif data is not None:
        yield data


def _texts_of(result: object) -> list[str]:
    """A result both as JSON and as bare values, since a model may quote it in either form."""
    if isinstance(result, str):
        return [result]
    return [dump_json(result), " | ".join(map(show_value, leaves(result)))]


def _user_field(catalog: Catalog, name: str) -> FieldSpec:
    spec = catalog.fields.get(name)
    if spec is None or name == "intent":
        raise InvalidValue("there is no such field")
    if spec.source != "user":
        raise InvalidValue(f"its value comes from {spec.source}, never from the conversation")
    return spec


def _checked(spec: FieldSpec, value: object) -> Any:
    try:
        return check_value(spec, value)
    except InvalidValue:
        shape = "pattern" if spec.pattern and isinstance(value, str) else f"type, {spec.type}"
        raise InvalidValue(f"it does not fit the field's {shape}") from None


def _check_support(
    name: str, spec: FieldSpec, value: Any, quote: object, sources: Sources, *, is_literal: bool
) -> None:
    pieces = [piece for piece in _ELLIPSIS.split(quote) if words(piece)] if isinstance(quote, str) else []
    if not all(sources.has(piece.strip(" \"'“”.,!?。，！？")) for piece in pieces):
        raise InvalidValue(f"its quote is not in {sources.place}")
    quoted = Sources(pieces, "its quote") if pieces else None
    properties = set(_property_names(spec))
    for label, inner, member in members(name, spec, value):
        # The model may choose a boolean or enum inside a tool's argument, as it may a top-level one.
        is_choice = label in properties and inner.type in ("boolean", "enum")
        if is_choice and spec.argument and spec.evidence == "shown":
            continue
        if quoted and not _fits_quote(inner, member, quoted):
            raise InvalidValue("it is not in its quote")
        is_named_by_a_cell = is_literal and inner.type == "string" and not inner.pattern
        if quoted and is_named_by_a_cell and _invents_no_id(member, sources):
            continue
        if not _is_supported(label, inner, member, sources, is_quoted=quoted is not None):
            raise InvalidValue(
                f"{f'its `{label}`' if label in properties else 'it'} is not in {sources.place}"
            )


def _property_names(spec: TypeSpec) -> Iterator[str]:
    if spec.items:
        yield from _property_names(spec.items)
    for name, part in (spec.properties or {}).items():
        yield name
        yield from _property_names(part)


def members(name: str, spec: TypeSpec | None, value: Any) -> Iterator[tuple[str, TypeSpec, Any]]:
    """Each scalar of a value, with its name and type."""
    if isinstance(value, list):
        for item in value:
            yield from members(name, spec.items if spec else None, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from members(key, (spec.properties or {}).get(key) if spec else None, item)
    elif value is not None:
        yield name, spec or _type_of(value), value


def _type_of(value: object) -> TypeSpec:
    if isinstance(value, bool):
        return TypeSpec(type="boolean")
    return TypeSpec(type="string" if isinstance(value, str) else "number")


def _fits_quote(spec: TypeSpec, value: Any, quoted: Sources) -> bool:
    if spec.type in ("integer", "number"):
        return value in quoted.numbers
    if spec.type == "date":
        return not quoted.days or any(day.is_on(value) for day in quoted.days)
    return not spec.pattern or _has_id(quoted, value)


def _is_supported(name: str, spec: TypeSpec, value: Any, sources: Sources, *, is_quoted: bool) -> bool:
    """Whether `sources` support one scalar.

    Numbers and ids must always appear in them. Other values may be reworded, if they have a quote.
    """
    if spec.type in ("integer", "number"):
        return value in sources.numbers
    if spec.pattern:
        return _has_id(sources, value)
    if spec.type == "string":
        if sources.has(value) or is_retold(value, sources):
            return True
        return is_quoted and _invents_no_id(value, sources) and _is_reworded(value, sources)
    if is_quoted:
        return True
    if spec.type == "date":
        return any(day.is_on(value) for day in sources.days)
    if spec.type == "enum":
        return sources.has(value) or _has_all_words(value, sources)
    answers = {judge(text) for text in sources.texts}
    return ("yes" if value else "no") in answers or _has_all_words(name, sources)


def _has_id(sources: Sources, value: str) -> bool:
    """Whether the id appears, with or without its leading hash sign, which people leave out."""
    return sources.has(value.removeprefix("#"))


def _invents_no_id(text: str, sources: Sources) -> bool:
    return all(
        sources.has(token) or (token.isdecimal() and Decimal(token) in sources.numbers)
        for token in (*codes(text), *web_addresses(text))
    )


def is_retold(text: str, sources: Sources) -> bool:
    """Whether the words of `text` appear in any order: all for a name or address, and most for a sentence."""
    if not _invents_no_id(text, sources):
        return False
    found = [sources.has_word(word) for word in content_words(text) if not codes(word)]
    if codes(text):
        return all(found)
    return sum(found) > (len(found) / 2 if len(found) > _SHORT_TEXT else max(0, len(found) - 1))


def _is_reworded(text: str, sources: Sources) -> bool:
    """Whether most of the words that make a claim appear. Chinese is compared character by character."""
    claim = _NEUTRAL.sub(" ", text)
    if codes(text):
        return is_retold(claim, sources)
    characters = [
        character
        for run in filter(is_chinese, words(claim))
        for character in run
        if character not in FUNCTION_CHARACTERS
    ]
    found = [sources.has_word(word) for word in content_words(claim) if not is_chinese(word)]
    found += map(sources.has, characters)
    return 2 * sum(found) + bool(characters) > len(found)


def says_whether(name: str, texts: Sequence[str]) -> bool | None:
    """Whether the last clause that mentions `name` affirms it: "no receipt" is False, and a question None."""
    for text in reversed(texts):
        for clause in reversed(_CLAUSE.findall(_CONTRAST.sub(",", fold(text)))):
            if _has_all_words(name, Sources([clause], "")):
                return None if _INQUIRY.match(clause.strip()) else not _ABSENCE.search(clause)
    return None


def _has_all_words(name: str, sources: Sources) -> bool:
    wanted = content_words(name)
    return bool(wanted) and all(
        sources.has(word) if codes(word) else sources.has_word(word) for word in wanted
    )
