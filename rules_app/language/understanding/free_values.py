"""Finding values that have no pattern: numbers, dates and free text. A message must state them plainly."""

import re
from typing import Any

from rules_app.engine import FieldSpec

from ..dates import days_from, without_days
from ..numerals import without_numbers
from ..text import codes, content_words, fold, normalise, words
from . import message_forms
from .patterns import candidates, respell

_FILLERS = re.compile(
    r"\b(?:yes|ok|okay|sure|oh|um|well|actually|make|meant?|instead|think|say|let's|about|around|only|then"
    r"|thanks?|pls|there|maybe|total|exactly|change|new|number|amount|date|people|persons?|adults?|guests?"
    r"|items?|pieces?|units?|days?|nights?|dollars?|bucks|euros?|pounds?|yuan|usd|eur|gbp|cny|rmb|we're"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day)\b"
    r"|人民币|美元|块钱|一共|总共|大概|左右|我们|谢谢|好的|就行|就好|改成|改为|[元块个件份张位人天日号就有嗯]"
)
_SEPARATOR = re.compile(r"[,，、;；\n&]|\band\b|以及|还有|和")
_PRONOUN = re.compile(r"\b(?:this|that|the) one\b")
_SENTENCE_WORDS = re.compile(r"\b(?:i|me|you|we|not|dont|cant|wrong)\b|n't|[不别没错]|我[要想]")
_PLACE = re.compile(r"\d|[省市区县路街巷].*[号楼室]")
_STREET = re.compile(r"\d+\w? [A-Z]\w+(?:,? [A-Z\d]\w*)+|\w*[路街巷道] ?\d+ ?号[\w ]*")
_VAGUE = re.compile(r"\b(?:something|somewhere|another|different|else)\b|new one|别的|其他|另一|新的")
_ZH_TO = "(?:改成|改为|改到|换成|寄到|送到)"
_FOR_ID = re.compile(r"[,，]? ?(?:\b(?:for|on) (?:my )?(?:order )?|订单号?是? ?)#?[a-z]+-?\d+$", re.I)


def typed_values(spec: FieldSpec, message: str, about: str, today: str) -> list[Any]:
    """The numbers, dates or yes-or-no in a message that otherwise has only the words of `about`."""
    if spec.type == "boolean":
        return candidates(spec, message, asked=True)
    text = fold(message_forms.after_lead_in(message))
    if message_forms.only_asks(message) or message_forms.negates(text) or _PRONOUN.search(text):
        return []
    own = set(content_words(_FILLERS.sub(" ", fold(about))))
    rest = content_words(_FILLERS.sub(" ", without_numbers(without_days(text))))
    if any(word not in own for word in rest):
        return []
    if spec.type == "date":
        return [*candidates(spec, text, asked=True), *days_from(today, text)]
    return candidates(spec, without_days(text), asked=True)


def texts(name: str, spec: FieldSpec, message: str) -> list[Any]:
    """The free-text values in the customer's answer to a question about the field."""
    if message_forms.says_nothing(message) or message_forms.only_asks(message):
        return []
    text = message_forms.free_text(message, message_forms.describe(name, spec))
    if is_address(name) and not _may_be_address(text):
        return []
    ids = _ids_in(text) if name.endswith(("_id", "_ids")) else []
    if spec.type == "list":
        items = ids or [part.strip() for part in _SEPARATOR.split(text) if part.strip()]
        return [items] if items else []
    return [respell(spec, value) or value for value in dict.fromkeys(ids or [text]) if value]


def stated(name: str, message: str) -> tuple[str, str] | None:
    """Splits "change the address of A1 to 5 Birch Lane" into the request and the value."""
    noun = re.escape(name.rsplit("_", 1)[-1])
    forms = [
        rf"\b(?:change|update|set|switch|correct)\b.{{0,40}}?\b{noun}\b.{{0,60}}? to ",
        rf"\bnew {noun}(?: is\b|:)|\b{noun}:",
        rf"\b{noun}\b.{{0,40}}? (?:should be|needs to be|has to be|is now) ",
        _ZH_TO,
    ]
    if is_address(name):
        forms += [
            r"\b(?:send|ship|deliver|redirect) .{1,30}? to |\b(?:goes|(?:should|needs to|must) go) to ",
            "新的?(?:收货)?地址[是为:：]|地址应该是",
        ]
    found = re.search("|".join(forms), message, re.IGNORECASE)
    if not found or message_forms.negates(message[: found.end()]):
        return None
    value = message_forms.free_text(re.split(r"[?？!！;；]|。", message[found.end() :])[0], "")
    request = message[: found.end()]
    if tail := _FOR_ID.search(value):
        request, value = f"{request} {tail[0]}", value[: tail.start()]
    is_plain = bool(words(value)) and not _VAGUE.search(fold(value)) and not message_forms.is_question(value)
    return (request, value) if is_plain and (not is_address(name) or is_place(value)) else None


def is_address(name: str) -> bool:
    return re.search("address$|地址", name) is not None and "mail" not in name


def is_place(text: str) -> bool:
    """Whether a text looks like an address: it has a number and words, and is not a sentence."""
    named = any(not codes(word) for word in content_words(text))
    text = fold(text)
    return named and bool(_PLACE.search(text)) and not _SENTENCE_WORDS.search(re.sub("别墅|我家", "", text))


def bare_place(message: str) -> str:
    """The address in a message that gives nothing else, such as "make that 5 Birch Lane". It may be empty."""
    text = message_forms.free_text(message, "")
    is_plain = _STREET.fullmatch(text) and is_place(text) and not message_forms.only_asks(message)
    return text if is_plain else ""


def _ids_in(text: str) -> list[str]:
    text = normalise(text).replace(",", " ")
    return [f"#{code}" if f"#{code}" in text else code for code in codes(text)]


def _may_be_address(text: str) -> bool:
    text = fold(text)
    return not message_forms.negates(text) and (bool(_PLACE.search(text)) or not _SENTENCE_WORDS.search(text))
