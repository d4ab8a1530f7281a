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
from .text import FUNCTION_CHARACTERS, Passage, addresses, codes, content_words, fold, is_chinese, words

_ELLIPSIS = re.compile(r"…|\.{3}")
_SHORT_TEXT = 3
_STEM = 5
# Words that a retelling adds without claiming anything.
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
    """The texts in which evidence may stand."""

    def __init__(self, texts: Sequence[str], place: str) -> None:
        self.texts = texts
        self.place = place

    def has(self, phrase: str) -> bool:
        return any(passage.has(phrase) for passage in self._passages)

    def has_word(self, word: str) -> bool:
        """Whether the word stands here, perhaps with another ending."""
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
    """The entities that pass, in checked form, and why each other one does not. A null is neither.

    An entity with no quote must itself stand in the evidence. No reason repeats a value.
    `literals` are the values that the table's cells name for each field: a quote is enough for those.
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


def stands_in(name: str, spec: FieldSpec, value: Any, sources: Sources) -> bool:
    """Whether each member of a checked value stands there, with no quote to vouch for it."""
    return all(_stands(*member, sources, is_quoted=False) for member in _members(name, spec, value))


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
    """A model may quote a result as the JSON that it saw, or a value that JSON would escape."""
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
    parts = set(_parts(spec))
    for label, inner, member in _members(name, spec, value):
        # A choice inside a tool's argument is the model's to make, like one that is an argument itself.
        if (
            label in parts
            and inner.type in ("boolean", "enum")
            and spec.argument
            and spec.evidence == "shown"
        ):
            continue
        if quoted and not _fits_quote(inner, member, quoted):
            raise InvalidValue("it is not in its quote")
        if (
            quoted
            and is_literal
            and inner.type == "string"
            and not inner.pattern
            and _invents_no_id(member, sources)
        ):
            continue
        if not _stands(label, inner, member, sources, is_quoted=quoted is not None):
            raise InvalidValue(f"{f'its `{label}`' if label in parts else 'it'} is not in {sources.place}")


def _parts(spec: TypeSpec) -> Iterator[str]:
    """The names of its declared properties, at any depth."""
    if spec.items:
        yield from _parts(spec.items)
    for name, part in (spec.properties or {}).items():
        yield name
        yield from _parts(part)


def _members(name: str, spec: TypeSpec | None, value: Any) -> Iterator[tuple[str, TypeSpec, Any]]:
    """Each scalar of a value, with its name and type."""
    if isinstance(value, list):
        for item in value:
            yield from _members(name, spec.items if spec else None, item)
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _members(key, (spec.properties or {}).get(key) if spec else None, item)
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


def _stands(name: str, spec: TypeSpec, value: Any, sources: Sources, *, is_quoted: bool) -> bool:
    """Numbers and ids must always stand in the sources. Words may be reworded from a quote."""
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
    """People leave out the hash sign that some ids start with."""
    return sources.has(value.removeprefix("#"))


def _invents_no_id(text: str, sources: Sources) -> bool:
    return all(
        sources.has(token) or (token.isdecimal() and Decimal(token) in sources.numbers)
        for token in (*codes(text), *addresses(text))
    )


def is_retold(text: str, sources: Sources) -> bool:
    """A name or an address needs all of its words. A sentence needs most."""
    if not _invents_no_id(text, sources):
        return False
    found = [sources.has_word(word) for word in content_words(text) if not codes(word)]
    if codes(text):
        return all(found)
    return sum(found) > (len(found) / 2 if len(found) > _SHORT_TEXT else max(0, len(found) - 1))


def _is_reworded(text: str, sources: Sources) -> bool:
    """Most of what it claims is in the customer's words. Chinese is reworded character by character."""
    claim = _NEUTRAL.sub(" ", text)
    if codes(text):
        return is_retold(claim, sources)
    characters = [
        one for run in filter(is_chinese, words(claim)) for one in run if one not in FUNCTION_CHARACTERS
    ]
    found = [sources.has_word(word) for word in content_words(claim) if not is_chinese(word)]
    found += map(sources.has, characters)
    return 2 * sum(found) + bool(characters) > len(found)


def says_whether(name: str, texts: Sequence[str]) -> bool | None:
    """What the last clause that names something says of it: "no receipt" is false."""
    for text in reversed(texts):
        for clause in reversed(_CLAUSE.findall(_CONTRAST.sub(",", fold(text)))):
            if _has_all_words(name, Sources([clause], "")):
                return None if _INQUIRY.match(clause.strip()) else not _ABSENCE.search(clause)
    return None


def _has_all_words(name: str, sources: Sources) -> bool:
    parts = content_words(name)
    return bool(parts) and all(sources.has(word) if codes(word) else sources.has_word(word) for word in parts)
