"""Telling small talk beside a yes from words that bear on the call.

An aside is a statement that has a sign of small talk, such as a feeling, an apology or a reason, and whose
other words are all listed as harmless. A search for objections would not do: "I'm glad my brother gets the
money" has none.
"""

import re
from collections.abc import Callable

from rules_app.engine import leading, pattern

from .call_facts import Comparison, named

_NEW_THING = re.compile(r"\bnew (\w+)")
_JOINT = re.compile(r" (?:but|and|so|since|because) (?=(?:i|we|you|it|that|they|my|the)\b)")


def is_aside(text: str, call: Comparison, objection: Callable[[str], str]) -> bool:
    """Whether a folded clause is small talk."""
    parts = (leading(part, pattern("aside.opening"), pattern("courtesy"))[1] for part in _JOINT.split(text))
    return all(not part or _is_small_talk(part, call, objection) for part in parts)


def bears_on(text: str, call: Comparison) -> bool:
    """Whether a remark may say something new of the call, as "I'm glad it's wireless" does."""
    is_reason = call.gives_up and bool(pattern("aside.reasons").search(text))
    text = _without_idioms(text, call)
    if pattern("aside.stakes").search(text) or (call.gives_up and pattern("aside.attachment").search(text)):
        return True
    if is_reason and (named("payments", text) or re.search(r"\b(?:card|account)\b", text)):
        return True
    left = pattern("aside.signs", "aside.words").sub(" ", text).replace("_", " ")
    # Thanks and reasons may name what the question did. "I hate the blue" may not.
    if is_reason or text.startswith("for "):
        is_other = text.startswith("for the ") and (call.names_another_action(text) or call.is_replaced(left))
        return is_other or call.has_new_words(left)
    return call.says_anything(_NEW_THING.sub(lambda new: new[0] if call.has_new_words(new[1]) else "", left))


def _is_small_talk(text: str, call: Comparison, objection: Callable[[str], str]) -> bool:
    bare = _without_idioms(text, call)
    has_sign = "_" in bare or pattern("aside.signs").search(text)
    if not has_sign or not pattern("aside.subject").match(text):
        return False
    if objection(bare) or pattern("wish", "terms", "also").search(bare):
        return False
    return not (bears_on(text, call) or call.contradiction(bare) or call.names_another_action(bare))


def _without_idioms(text: str, call: Comparison) -> str:
    """The text with `_` for each idiom."""
    idioms = pattern("aside.idioms", *(["aside.reasons"] if call.gives_up else []))
    return idioms.sub("_", call.without_values(text).replace("_", " "))
