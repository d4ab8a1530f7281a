"""Whether a clause beside a yes has one of the forms that are known to be harmless.

A form must match the whole clause. Harmless words would not do: "I need the order" has no others, and objects
to a cancellation. The forms are under `[forms]` in the vocabulary.
"""

import re
from functools import cache

from rules_app.engine import UNSPACED, leading, pattern

from .call_facts import Comparison, any_of, named

_JOINT = re.compile(r" (?:but|and|so|as|since|because) (?=(?:i|we|you|it|that|they|my|the)\b)")
_SUM = re.compile(r"[$€£¥]\d[\d.,]*|\d[\d,]*\.\d\d\b|\d[\d.,]* (?:dollars?|euros?)")
_SLOTS = ("card", "money", "deed", "thing", "it")


def without_lead_in(text: str) -> str:
    """The text without the "please" or "I'd like to" that opens it."""
    return leading(text, pattern("lead_in"), pattern("courtesy"))[1]


def is_restatement(text: str, call: Comparison, *, goes_on: bool = False) -> bool:
    """Whether a clause is shaped like a request for the call. Its values are compared elsewhere.

    `goes_on` means that it follows another restatement in the same sentence.
    """
    request = without_lead_in(text)
    shape = _shape(request, call)
    if call.is_undoing and (pattern("paying").search(text) or pattern("destination").search(shape)):
        return False
    # "The kettle" may pick out what the call is about, but "I need the kettle" wants to have it.
    is_bare = pattern("joining").fullmatch(text.removesuffix(request).strip()) or request == text
    may_name = goes_on or (call.says_anything(request) and call.has_all(request))
    if is_bare and may_name and pattern("forms.mention").fullmatch(shape):
        return True
    return _match("restatement", shape, call) is not None


def is_small_talk(text: str, call: Comparison) -> bool:
    """Whether a clause is only thanks, a feeling, an apology, a reason, or a wish to be told afterwards."""
    parts = (leading(part, pattern("interjection"), pattern("courtesy"))[1] for part in _JOINT.split(text))
    return all(not part or _is_remark(part, call) for part in parts)


def is_notice(text: str, call: Comparison) -> bool:
    """Whether a clause only asks to be told what has been done."""
    is_listed = any(_match("notice", one, call) for one in (text, without_lead_in(text)))
    return is_listed and not call.names_another_action(re.sub(r"\bupdated?\b", "", text))


def is_enquiry(text: str, call: Comparison) -> bool:
    """Whether a clause asks something whose answer has no bearing on the call."""
    text = _with_others(text, call)
    is_listed = any(_match("enquiry", one, call) for one in (text, without_lead_in(text)))
    return is_listed and not call.names_another_action(text)


def is_other_request(text: str, call: Comparison, *, has_turned: bool, has_subject: bool) -> bool:
    """Whether a clause asks for something that is plainly apart from the call.

    `has_turned` means that words such as "after that" came before, and `has_subject` that an earlier clause
    has named something else, which "it" can stand for.
    """
    text = _with_others(text, call)
    names = ["other_request", *["next_request"] * has_turned, *["follow_up"] * has_subject]
    found = (_match(name, one, call) for name in names for one in (text, without_lead_in(text)))
    return any(one and all(call.is_apart(goods) for goods in one.groups() if goods) for one in found)


def _is_remark(text: str, call: Comparison) -> bool:
    found = _match("remark", text, call)
    if not found or call.names_another_action(re.sub("money back|plans.* changed", "", text)):
        return False
    things = " ".join(filter(None, found.groups()))
    return call.has_all(things) and not (_is_payment(things) or call.undoes_a_part(things))


def _match(name: str, text: str, call: Comparison) -> re.Match[str] | None:
    """Matches the forms of this name that hold for any call, and those for a call of this one's kind."""
    tables = ["forms", *["undoing"] * call.is_undoing, *["getting"] * call.is_getting]
    found = (pattern(f"{table}.{name}").fullmatch(text) for table in tables)
    return next(filter(None, found), None)


def _with_others(text: str, call: Comparison) -> str:
    """The text with OTHER for each order that is not the call's."""
    for code in call.other_ids(text):
        text = re.sub(rf"(?:order )?#?{re.escape(code)}", "OTHER", text)
    return pattern("elsewhere").sub("OTHER", text)


def _shape(text: str, call: Comparison) -> str:
    """The text with the name of a slot for each phrase that fills one: "ACT MONEY to CARD"."""
    text = _SUM.sub(" SUM ", call.without_values(text, _tag_of))
    text = any_of("payments").sub(" PAY ", text)
    text = any_of("actions").sub(" ACT ", text)
    text = pattern("beside_restatement").sub(" ", call.verb.sub(" ACT ", text))
    text = " ".join(_words().sub(lambda word: word[1] or " _ ", text).split())
    for slot in _SLOTS:
        text = pattern(f"slots.{slot}").sub(slot.upper(), text)
    return text


def _tag_of(value: str) -> str:
    return " PAY " if _is_payment(value) else " _ "


def _is_payment(text: str) -> bool:
    return bool(named("payments", text) or re.search(r"\b(?:card|account|payment)\b", text))


@cache
def _words() -> re.Pattern[str]:
    """Matches a word, and captures it if forms may spell it out."""
    listed = pattern("neutral", "verbs", "lead_in").pattern
    return re.compile(rf"([A-Z]+|(?:{listed})(?![-'/]))|[^\s{UNSPACED}]+|[{UNSPACED}]")
