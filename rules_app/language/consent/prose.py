"""Telling the words of a question that stand where terms are set from the talk around them.

Terms are set beside a value, in a condition, in a promise, and in a statement of fact. Greetings, apologies,
headings and closings are talk, where more words are harmless (see `plain_words`).

Every function takes folded text, in which each of the call's values has been replaced by `VALUE`.
"""

import re
from collections.abc import Callable, Iterator

from .labels import TOKEN
from .plain_words import GRAMMAR

VALUE = "_"

_SUBJECT = r"(?:i|we|you|it|they|that|this|there|here|let)(?:'\w+)?\b"
_CLAUSE_END = re.compile(
    rf"[,;:!?(—–]|\.(?!\d)| - |\b(?:and|so|that|as|because|since)(?= {_SUBJECT}| please)"
    r"|\bthat(?= (?:\w+ ){1,3}(?:is|are|has|have)\b)|\b(?=(?:if|once|when|after|before|which)\b)"
)
_WORD = re.compile(f"{VALUE}+|{TOKEN.pattern}")
_OPENING = r"\W*(?:(?:and|so|or|just|then|now|also|please|\w+ly|oh) )*"
# A clause about the conversation itself: what was felt, looked up or said, and what to pay attention to.
_TALK = re.compile(
    rf"{_OPENING}(?:(?:i|we|let|you(?='re aware| know))(?:'\w+)?"
    r"(?: (?:me|am|are|have|was|do|don't|be|so|just|able|to|want|\w+ly))* )?"
    r"(?:thank|sorry|apolog|congratulat|appreciat|underst|see|know|hear|hope|wish|glad|happy|welcome|found"
    r"|look|(?:double-)?check|pull|locat|review|verif|confirm|summari|recap|walk|go(?:ne)? (?:over|through)"
    r"|note|remember|read|explain|clarif|sure|make sure|aware|be aware|take (?:a|your) (?:look|moment|time)"
    r"|here|what|hi\b|hello|have an? \w+ day|get (?:\w+ )?(?:right|wrong)|(?:as )?an? (?:\w+ )?reminder)"
)
# A clause that says how things stand with something that is known already. It brings in nothing new.
_BACKGROUND = re.compile(
    rf"{_OPENING}(?:that(?! means)|they|it|our|the|everything|you're (?:in|right|all))\b"
)
_HAS_A_VERB = re.compile(rf"{_OPENING}(?:{_SUBJECT}|which)|.*\b(?:is|are|was|were|has|have|will|\w+n't)\b")
_IS_PAST = re.compile(r"\b(?:(?:was|were|did)(?:n't)?|been|had)\b")
_CONDITIONS = frozenset(["if", "once", "when", "after"])
_LIMITS = frozenset(["only", "must", "needs", "first", "included", "else", "yours"])
_PROMISES = re.compile(r"will|would|can|could|may|might|should|gonna|\w+'(?:ll|d)")
_DENIALS = re.compile(r"no|: no|not|non|never|nothing|none|without|cannot|\w+n't")
_DETERMINERS = frozenset(["the", "a", "an", "your", "our", "this", "that", "these", "it", "them", "you"])
_PREPOSITIONS = frozenset(["to", "for", "in", "on", "at", "with", "from", "out", "back", "as"])
_BEFORE_A_REMARK = frozenset(
    ["here's", "that's", "what", "such", "being", "have", "take", "as", "just", "through", "was"]
)
_LONGEST_INTERJECTION = 4
# Regret at what has happened, in the customer's own terms: "I'm sorry that the kettle arrived cracked".
_SYMPATHY = re.compile(
    r"\bsorry (?:to hear )?(?:that )?(?:(?:the|your) (?:\w+ )?(?:_+ )+|(?:it|they) (?=\w+n't|arrived))"
    r"(?:was|were|did|arrived|came|turned out|stopped)(?:n't)?\b"
    r"(?:(?!\b(?:and|but|so|will|i|we|you|an?)\b)[a-z' -])*(?:an? \w+ fit)?"
)


def without_sympathy(text: str, sets_terms: Callable[[str], bool]) -> str:
    """Any words may say what went wrong, unless one is about money or other terms."""
    return _SYMPATHY.sub(
        lambda found: found[0] if any(map(sets_terms, TOKEN.findall(found[0]))) else " ", text
    )


def claiming_words(
    text: str, is_topic: Callable[[str], bool], *, is_row: bool, is_after_proposal: bool
) -> Iterator[str]:
    """The words of a statement that stand where they could make a claim.

    `is_topic` says whether a word refers to the call. `is_row` means that the statement is a listed detail.
    """
    is_open = is_row
    key = re.match(r"[^:_]*:(?= *\S)", text) if is_row else None
    for clause in _CLAUSE_END.split(text[key.end() if key else 0 :]):
        if not (words := _WORD.findall(clause)):
            continue
        is_history = not is_after_proposal and _IS_PAST.search(clause) and "price" not in words
        start: int | None = 0
        if _TALK.match(clause) or is_history:
            start = _start_of_terms(words, is_topic)
        elif not is_after_proposal and _BACKGROUND.match(clause) and _HAS_A_VERB.match(clause):
            start = None if _start_of_terms(words, is_topic) is None else 0
        elif not is_open and not _HAS_A_VERB.match(clause):
            start = _start_in_fragment(words, is_topic, is_heading=text.rstrip().endswith(":"))
        is_open = start is not None
        if start is None:
            continue
        if is_history and not any(map(_PROMISES.fullmatch, words)):
            # Of what led up to the proposal, only the phrase that names a thing is checked.
            ends = (at for at, word in enumerate(words) if word in GRAMMAR or _IS_PAST.match(word))
            words = words[: next((at for at in ends if at > start), None)]
        else:
            yield from filter(_DENIALS.fullmatch, words)
        yield from (words[at] for at in range(start, len(words)) if not _only_links(words, at))


def _start_of_terms(words: list[str], is_topic: Callable[[str], bool]) -> int | None:
    """Where talk turns to a condition, a promise, some new thing, or the call."""
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        if word in _CONDITIONS or _PROMISES.fullmatch(word) or word in _LIMITS:
            return at
        is_deed = word == "to" and before in ("happy", "glad", "sure", "remember", "has", "have")
        if is_deed or (word in ("a", "an") and before and before not in _BEFORE_A_REMARK):
            return at
        if word[0] == VALUE or is_topic(word) or (word in ("we", "we've") and before not in GRAMMAR | {""}):
            # The words that describe a thing come before it.
            starts = [place + 1 for place in range(at) if words[place] in GRAMMAR]
            return starts[-1] if starts else 0 if word[0] == VALUE else at
    return None


def _start_in_fragment(words: list[str], is_topic: Callable[[str], bool], *, is_heading: bool) -> int | None:
    """A heading is talk, and so is an interjection that has nothing to do with the call."""
    start = _start_of_terms(words, is_topic)
    is_interjection = len(words) <= _LONGEST_INTERJECTION and not _DETERMINERS & {*words[:-1]}
    has_a_verb = any(re.search("[^s']s$", word) for word in words[:-1])
    return start if is_heading or (is_interjection and not has_a_verb and start is None) else 0


def _only_links(words: list[str], at: int) -> bool:
    """Whether a word only leads to what is checked: "*luckily*, that *comes* to $5"."""
    word, before, after = words[at], words[at - 1] if at else "", [*words[at + 1 : at + 4], ""]
    if not before and word.endswith("ly"):
        return after[0][:1] != VALUE
    if before in ("you", "you've") and word.endswith("ed"):
        return True
    has_subject = before in ("it", "that", "this", "which") or (before and before not in GRAMMAR)
    leads_on = after[0] in _PREPOSITIONS or any(one[:1] == VALUE for one in after[:3])
    is_verb = word.endswith("s") and after[0] in GRAMMAR | _PREPOSITIONS
    return bool(has_subject and is_verb and leads_on and words[0] not in _CONDITIONS)
