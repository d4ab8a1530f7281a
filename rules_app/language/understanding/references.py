"""Finding what a message refers to: the ids in it, and the earlier ones that "it" or "both" stands for."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Literal

from rules_app.engine import FieldSpec, Rulebook

from ..intents import intents_of
from ..text import codes, content_words, fold, normalise
from . import message_forms, repairs
from .patterns import candidates, is_recognisable, labelled

_PRONOUN = re.compile(r"\b(?:it|its|it's|that|this|same)\b|它|这|那|该|刚才")
_ANOTHER = re.compile(
    r"\b(?:another|other|different|second|new|an?|one of my) (?:one\b|(?:\w+ )?(?:{nouns})s?\b)"
    r"|另一|另外一|别的(?!地)|其他(?!地)|一[个笔]订?单"
)
_THE_OTHER = re.compile(r"\b(?:the|my) other (?:one|{nouns})\b|另外?一[个单笔]")
_BOTH = re.compile(r"\bboth\b|\bthe two\b|两[个单笔]|都")
_THEM = re.compile(r"\b(?:them|they)\b|它们")
_BY_PLACE = re.compile(r"\bthe (?:first|second|former|latter)\b|第[一二][个单笔]|[前后]者")
_ELLIPSIS = re.compile(r"\b(?:what|how) about\b|呢\W*$")
_ELLIPSIS_WORDS = re.compile(
    r"\b(?:what|how|well|same|thing|goes|then|after|afterwards|now)\b|还有|还要|另外|然后|顺便|同样|一样|一起|[也和跟吧]"
)
_ONLY_REFERS = re.compile(
    r"(?:(?:no|not that one|sorry|oh|actually|wait|i meant?|it's|不对?|不是这个|抱歉|就?是)\W*)*"
    r"(?:(?:the |my )?(?:same|other|first|second|last|previous) (?:one|order)|the same"
    r"|(?:that|this) (?:one|order)|both(?: of them| orders)?"
    r"|(?:刚才的?|就)?(?:[这那]|同一|另外?一|第[一二])[个单笔](?:订单)?|两个都要?)(?:\W*please)?\W*"
)
_REFUSES = re.compile(
    r"\b(?:don'?t|do not|not|keep|leave|skip|forget|never ?mind)\b|不[要用]?(?!了)|别|留着|算了"
)
_REFUSES_BY_PLACE = re.compile(
    r"(?:\b(?:not|(?:don'?t|do not) \w+|keep|leave|skip|forget(?: about)?|never ?mind)"
    r" the (?:first|second|other|last|former|latter)(?: one| order)?(?: alone)?"
    r"(?:,? (?:please|thanks|though))?"
    r"|(?:第[一二]|另外?一|后一|后面那)[个单笔]就?先?(?:不|别|留|算了)\w{0,4}"
    r"|(?:不要|不用|别)\w{0,2}(?:第[一二]|另外?一)[个单笔]了?)\W*$"
)
_ONLY = re.compile(
    r"(?:(?:yes|yeah|ok|okay|no|actually|sorry|but|好的?|是的)\W*)*"
    r"(?:(?:only|just) (?:the first(?: one| order)?|(?:this|that) (?:one|order)|(?:order )?#?[a-z]*-?\d+)"
    r"|只\w{0,3}?(?:(?:第一|这一?)[个单笔]| ?[a-z]*\d+ ?)(?:就行|就好|吧)?)(?:,? (?:please|thanks))?\W*"
)
_KEEP_BEFORE = re.compile(r"(?:\b(?:keep|leave)(?: my)?(?: order)?|保留|留着)[ #]*$")
_KEEP_AFTER = re.compile(r" ?先?(?:留着|保留|不动|别动|stays\b)")
_MOST_WORDS_OF_A_REFUSAL = 6
_JOINS = re.compile(
    r"(?:[\s,&+/、#]|\b(?:and|plus|also|then|as well as|too|my|for|of|orders?)\b|[和跟与及]|以及|还有|订单)*"
)
_CORRECTS = re.compile(r"\b(?:no|sorry|wait|oops|i meant?|actually|make that)\b|不对|错了|应该是")


def is_id(name: str, spec: FieldSpec) -> bool:
    """Whether the field names one thing that a customer may go on talking about, such as an order."""
    return spec.type == "string" and (is_recognisable(spec) or name.endswith("_id"))


def id_fields(rulebook: Rulebook, intent: str | None = None) -> list[str]:
    """The id fields that an intent reads or, with no intent, all of them."""
    known = intents_of(rulebook).get(intent or "")
    fields = rulebook.catalog.user_fields
    return [
        name for name, spec in fields.items() if is_id(name, spec) and (not known or name in known.fields)
    ]


def ids_named(rulebook: Rulebook, message: str, intent: str | None = None) -> dict[str, list[str]]:
    """The ids in a message, by field."""
    fields = rulebook.catalog.user_fields
    found = {
        name: candidates(fields[name], message, asked=False)
        if is_recognisable(fields[name])
        else labelled(name, message)
        for name in id_fields(rulebook, intent)
    }
    return {name: values for name, values in found.items() if values}


def is_typed(value: str, message: str) -> bool:
    """Whether an id is in the message as it is spelt, in any case."""
    return fold(value).removeprefix("#") in fold(message)


def each_meant(values: Sequence[str], message: str) -> list[str]:
    """Which of a field's values are meant: all of "A1 and A2", the last of "A1, sorry, A2", the first
    of "A1, but keep A2", and none of "A1 or A2"."""
    spellings = "|".join(r"[ -]?".join(map(re.escape, fold(value).removeprefix("#"))) for value in values)
    around = re.split(spellings, fold(message))
    between = around[1:-1]
    if len(values) == len(around) - 1 == 2:
        wanted = [
            value
            for value, (before, after) in zip(values, pairwise(around), strict=True)
            if not (_KEEP_BEFORE.search(before) or _KEEP_AFTER.match(after))
        ]
        if len(wanted) == 1:
            return wanted
    if between and all(_JOINS.fullmatch(text) for text in between):
        return list(values)
    is_correction = (
        len(between) == 1 and _CORRECTS.search(between[0]) and message_forms.is_bare(between[0], "oops")
    )
    return [values[-1]] if is_correction else []


def is_elliptical(rulebook: Rulebook, message: str, intent: str) -> bool:
    """Whether the message asks for the same again with other ids: "and A2 too", or "what about A2?"."""
    named = ids_named(rulebook, message, intent)
    if len(named) != 1 or message_forms.negates(message):
        return False
    text = fold(message)
    rest = _ELLIPSIS_WORDS.sub(" ", re.sub(r"[a-z]+ (?=\d)", "", text))
    return bool(repairs.adds(message) or _ELLIPSIS.search(text)) and message_forms.is_bare(
        rest, " ".join(named)
    )


def referred_to(
    rulebook: Rulebook,
    intent: str,
    message: str,
    recent: Mapping[str, Sequence[str]],
    *,
    is_repeat: bool = False,
) -> tuple[str, list[str]]:
    """The field and the earlier ids that a request with no id of its own is about. There may be none.

    `recent` has each field's ids, oldest first. A request that `is_repeat` of the one just finished is about
    the same thing only if it says so.
    """
    fields, text = rulebook.catalog.user_fields, fold(message)
    name = next(
        (one for one in id_fields(rulebook, intent) if recent.get(one) and not fields[one].optional), ""
    )
    if not name or any(not code.isdigit() or len(code) > 3 for code in codes(normalise(text))):
        return name, []  # It may be a mistyped id.
    last_two = list(recent[name][-2:])
    if len(last_two) == 2:
        if _BOTH.search(text) or (_THEM.search(text) and len(recent[name]) == 2):
            return name, last_two
        if _BY_PLACE.search(text) and (place := repairs.ordinal(text)) is not None:
            return name, [last_two[place]]
        if len(recent[name]) == 2 and re.search(_THE_OTHER.pattern.format(nouns=_nouns(name)), text):
            return name, last_two[:1]
    if names_another(name, text) or (is_repeat and not _PRONOUN.search(text)):
        return name, []
    return name, last_two[-1:]


def names_another(name: str, message: str) -> bool:
    """Whether the message is about some other thing than the last one, as in "my other order"."""
    return re.search(_ANOTHER.pattern.format(nouns=_nouns(name)), fold(message)) is not None


def only_refers(message: str) -> bool:
    """Whether the message only points at earlier things: "the same one", or "no, the other one"."""
    return _ONLY_REFERS.fullmatch(fold(message)) is not None


def ids_refused(rulebook: Rulebook, message: str) -> dict[str, list[str]]:
    """The ids in a message that only turns something down: "don't cancel A2", or "keep A2"."""
    text = fold(message)
    if (
        not _REFUSES.search(text)
        or len(codes(text)) != 1
        or len(content_words(text)) > _MOST_WORDS_OF_A_REFUSAL
    ):
        return {}
    return ids_named(rulebook, codes(normalise(message))[0])


def place_refused(message: str) -> Literal["first", "second", "other"] | None:
    """Which of two things a message with no id turns down, as "not the second one" does."""
    text = fold(message)
    if codes(text) or not (found := _REFUSES_BY_PLACE.search(text)):
        return None
    place = repairs.ordinal(found[0])
    return "other" if place is None else "second" if place else "first"


def narrows(message: str) -> bool:
    """Whether the message only says that one thing is enough: "just this one", or "only A1"."""
    return _ONLY.fullmatch(fold(message)) is not None


def _nouns(name: str) -> str:
    return re.escape(name.removesuffix("_id").rsplit("_", 1)[-1]) + "|purchase|parcel|package|item"
