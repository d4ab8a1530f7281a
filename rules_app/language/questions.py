"""Judging whether what an assistant said put a call's question to the customer.

It did if it has Interlock's own question, or if it asks to go ahead and names the action and each value
that matters. A doubt costs only one more question, so every doubt counts against it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Literal

from .asks import asks_to_go_ahead, asks_to_withdraw, is_ask, offers_something
from .evidence import Sources
from .numerals import figures_in
from .offers import Offer, Value, is_named
from .text import fold, words

# No question runs longer, and the work on a text grows with its length.
MAX_LENGTH = 10_000
MAX_SENTENCES = 200
MAX_ASKS = 30

# These stand for Interlock's own question about this call, and about another.
_OWN, _OTHERS = "\ue000", "\ue001"
_MARKUP = re.compile(f"[*`{_OWN}{_OTHERS}]")
_BULLET = re.compile(r"^(?:\d\d?[.)]|[-•+>]|#+) ")
_SENTENCE_END = re.compile(
    r"(?<=[?!。])(?![\"')?!])|(?<=[?!.][\"')]) "
    r"|(?<=\.)(?<!\b(?:st|rd|mr|ms|dr|no)\.)(?<!\b(?:ave|apt|mrs)\.) "
)
_HARMLESS = re.compile(
    r"(?:can ?not|can't|won't|will not) be (?:undone|reversed)|\bor not\b|\bno longer\b|\bnon-\w+"
    r"|不可撤销|要不要"
)
_DENIAL = re.compile(
    r"\b(?:not|never|cannot|unable|ineligible|except|instead of|rather than|keep(?:ing)?|kept|leav(?:e|ing)"
    r"|stays?|remains?|already|later|afterwards|separately"
    r"|(?:has|have) been|i(?:'ve| have| just) \w+ed)\b|n't"
    r"|不[能会可予]|无法|保留|已经|稍后"
)
_PAST = r"\b(?:(?:has|have)(?:n't| not| already)?(?: been)?|i've|already)"
_CLAUSE_END = re.compile(r";|, so\b|\b(?:but|however|while|whereas)\b|但")
_PIECE_END = re.compile(r", |\band\b|[和、;]")
_SUGGESTION = re.compile(r"\b(?:i|we) (?:can|could)\b(?! (?:do|process|go|help))")
_SEVERAL = re.compile(r"\b(?:both|all|these|those|them|each)\b|都|这[两些]")
_ONE_OF_THEM = re.compile(
    r"\b(?:first|second|third|last|former|latter|either|only|one of|other)\b|第|其中|先"
)
_ADDS = re.compile(r"\b(?:also|too|as well|then)\b|^and\b|也|还|同时")
_MONEY = re.compile(r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?(?:dollars?|euros?|pounds?|yuan|usd|eur|gbp|元)")
_AMOUNT_NEXT = re.compile(r" ?(?:you |of |only |just )*[$€£¥]?\d[\d,.]*(?![\w-])")
_CURRENCY = re.compile("[$€£¥]")

Kind = Literal["go ahead", "withdraw", "unclear", "other", "nothing"]


@dataclass(frozen=True)
class Asked:
    """What the assistant asked about a call. `fault` says why a yes to it would not confirm the call.

    It is `unclear` if it asks to go ahead with what may be this call, and `other` if it asks something else.
    """

    kind: Kind
    fault: str = ""


_TOO_LONG = Asked("unclear", "the message before their answer was too long to be one question")


@dataclass(frozen=True)
class _Sentence:
    text: str
    in_list: bool


def judge_question(said: str, offer: Offer, others: Sequence[Offer] = ()) -> Asked:
    """`others` are the conversation's other calls, about which the assistant may have asked instead."""
    if len(said) > MAX_LENGTH + len(offer.question):
        return _TOO_LONG
    return _Reading(said, offer, [one for one in others if one != offer]).judge()


class _Reading:
    def __init__(self, said: str, offer: Offer, others: list[Offer]) -> None:
        self.offer, self.others = offer, others
        self.sentences = list(_sentences(_with_marks(said, offer, others)))
        self._whose = cache(self._find_whose)

    def judge(self) -> Asked:
        asks = [
            at for at, one in enumerate(self.sentences) if one.text in (_OWN, _OTHERS) or is_ask(one.text)
        ]
        if not asks:
            return Asked("nothing", "no question was put to the customer")
        if len(asks) > MAX_ASKS or len(self.sentences) > MAX_SENTENCES:
            return _TOO_LONG
        ours = [at for at in asks if self._goes_ahead(at, [self.offer]) and self._is_about_ours(at)]
        if not ours:
            withdraws = asks_to_withdraw(self.sentences[asks[-1]].text) and self._is_about_ours(asks[-1])
            whole = " ".join(one.text for one in self.sentences)
            is_ours = withdraws and (self.offer.verb.search(whole) or self._whose(whole) == "ours")
            return Asked(
                "withdraw" if is_ours else "other", "the question was not whether to go ahead with it"
            )
        for at in asks:
            text = self.sentences[at].text
            is_foreign = text != _OTHERS and not self._goes_ahead(at, [self.offer, *self.others])
            if is_foreign and (offers_something(text) or ("?" in text and at > ours[0])):
                return Asked("unclear", "another question was put beside it, which their answer may be to")
        fault = "" if any(self.sentences[at].text == _OWN for at in ours) else self._fault_in_wording()
        return Asked("unclear", fault) if fault else Asked("go ahead")

    def _goes_ahead(self, at: int, offers: list[Offer]) -> bool:
        text = self.sentences[at].text
        return text == _OWN or any(asks_to_go_ahead(text, one) for one in offers)

    def _is_about_ours(self, at: int) -> bool:
        """An ask that names no call is about the one before it, or about a list of them."""
        ask = self.sentences[at].text
        if whose := self._whose(ask):
            return whose == "ours"
        earlier = [(one, self._whose(one.text)) for one in reversed(self.sentences[:at])]
        if _ONE_OF_THEM.search(ask) and any(self._names_another(one.text) for one in self.sentences):
            return False
        if _SEVERAL.search(ask):
            return True
        before = _CLAUSE_END.split(earlier[0][0].text)[-1] if earlier else ""
        points_at_it = "like that" in ask or (_SUGGESTION.search(before) and not self._whose(before))
        if points_at_it and not self.offer.verb.search(f"{before} {ask}"):
            return False
        for sentence, whose in earlier:
            if whose == "ours" or (whose and not sentence.in_list and not _ADDS.search(sentence.text)):
                return whose == "ours"
        return not any(whose for _, whose in earlier)

    def _find_whose(self, text: str) -> Literal["ours", "another's", ""]:
        if text in (_OWN, _OTHERS):
            return "ours" if text == _OWN else "another's"
        offer, sources = self.offer, Sources([text], "")
        has_id = any(map(sources.has, offer.ids))
        if offer.look_alikes(text) and not has_id:
            return "another's"
        ours = [_has_any(offer.beyond(other), sources) for other in self.others]
        for other, is_ours in zip(self.others, ours, strict=True):
            if not is_ours and _has_any(other.beyond(offer), sources):
                return "another's"
        return "ours" if has_id or any(ours) else ""

    def _names_another(self, text: str) -> bool:
        return any(self._whose(piece) == "another's" for piece in _PIECE_END.split(text))

    def _fault_in_wording(self) -> str:
        offer, clauses = self.offer, list(self._affirmed())
        if not any(offer.verb.search(clause) for clause in clauses):
            return "the question did not name the action"
        text = " ".join(filter(self._may_be_ours, (p for one in clauses for p in _PIECE_END.split(one))))
        if unnamed := offer.unnamed_in(text):
            return f"the question did not name this call's {', '.join(f'`{name}`' for name in unnamed)}"
        if self._has_another_amount(text):
            return "the question gave an amount that is not this call's"
        return "the question had two values the wrong way round" if _is_reversed(offer, text) else ""

    def _affirmed(self) -> Iterator[str]:
        """The clauses, less whatever is said not to be done, or to be done already or later."""
        under_denial = False
        for sentence in self.sentences:
            if under_denial and sentence.in_list and not sentence.text.endswith(":"):
                continue
            for clause in _CLAUSE_END.split(sentence.text):
                denial = _DENIAL.search(self._without_own_denials(clause))
                under_denial = bool(denial) and clause.endswith(":")
                if denial is None:
                    yield clause
                    continue
                before = clause[: denial.start()]
                # "Cancel A and keep B" affirms A. "A and B cannot be cancelled" affirms neither.
                ends = [end.start() for end in re.finditer(rf"{_PIECE_END.pattern}|\(", before)]
                if denial[0] in ("not", "instead of", "rather than", "except") and not re.search(
                    r"\b(?:is|are|will|can|do|does|was|were) $", before
                ):
                    ends.append(len(before))
                if ends and self.offer.verb.search(before[: ends[-1]]):
                    yield before[: ends[-1]]

    def _without_own_denials(self, clause: str) -> str:
        """Neither the reason "doesn't fit" nor "has been sent" denies it. The text keeps its length."""
        values = [
            re.escape(fold(value)) for _, value in self.offer.values if _DENIAL.search(fold(str(value)))
        ]
        other_past = rf"{_PAST} (?!been\b|{self.offer.verb.pattern})"
        return re.sub(
            "|".join([_HARMLESS.pattern, other_past, *values]), lambda found: " " * len(found[0]), clause
        )

    def _may_be_ours(self, piece: str) -> bool:
        """Not if it gives our id to another call's action, as when two actions are mixed up."""
        whose = self._whose(piece)
        is_mixed_up = (
            whose == "ours"
            and not self.offer.verb.search(piece)
            and any(one.verb.search(piece) and self.offer.beyond(one) for one in self.others)
        )
        return whose != "another's" and not is_mixed_up

    def _has_another_amount(self, text: str) -> bool:
        """An extra price does no harm, unless it is the action's object or stands in place of our own."""
        offer, own = self.offer, fold(self.offer.question)
        offers = [offer, *self.others]
        known = {abs(number) for one in offers for number in figures_in(one.question)}
        known.add(
            sum((abs(value) for one in offers for _, value in one.values if _is_number(value)), Decimal(0))
        )
        stated, owed = set(figures_in(text)), {n for found in _MONEY.findall(own) for n in figures_in(found)}
        suspects = [
            found[0] for verb in offer.verb.finditer(text) if (found := _AMOUNT_NEXT.match(text, verb.end()))
        ]
        suspects += [] if owed <= stated else _MONEY.findall(text)
        currencies = set(_CURRENCY.findall(own))
        if currencies and not currencies >= set(_CURRENCY.findall(text)):
            return True
        return any(number not in known for suspect in suspects for number in figures_in(suspect))


def _with_marks(said: str, offer: Offer, others: list[Offer]) -> str:
    """Folded line by line, with a mark in the place of each of Interlock's own questions."""
    text = "\n".join(map(fold, _MARKUP.sub("", said).splitlines()))
    for one in sorted([offer, *others], key=lambda one: -len(one.question)):
        if parts := fold(_MARKUP.sub("", one.question)).split():
            pattern = r"(?<![a-z\d])" + r"\s*".join(map(re.escape, parts)) + r"(?![a-z\d]|[.,]\d)"
            text = re.sub(pattern, f"\n{_OWN if one is offer else _OTHERS}\n", text)
    return text


def _sentences(text: str) -> Iterator[_Sentence]:
    for line in filter(None, map(str.strip, text.splitlines())):
        in_list = bool(_BULLET.match(line)) or line[-1] not in f".?!。{_OWN}{_OTHERS}"
        for sentence in map(str.strip, _SENTENCE_END.split(_BULLET.sub("", line))):
            if words(sentence) or sentence in (_OWN, _OTHERS):
                yield _Sentence(sentence, in_list)


def _has_any(values: list[Value], sources: Sources) -> bool:
    return any(is_named(name, value, sources) for name, value in values)


def _is_number(value: object) -> bool:
    return isinstance(value, int | Decimal) and not isinstance(value, bool)


def _is_reversed(offer: Offer, text: str) -> bool:
    """Whether it has "from B to A" where Interlock's question has "from A to B"."""
    values = [fold(value) for _, value in offer.values if isinstance(value, str)]
    turns = {(_direction(value, fold(offer.question)), _direction(value, text)) for value in values}
    return {("from", "to"), ("to", "from")} <= turns


def _direction(value: str, text: str) -> str:
    before = words(text.partition(value)[0])[-3:] if value in text else []
    senses = {"from": "from", "origin": "from", "source": "from", "to": "to", "destination": "to"}
    return next((senses[word] for word in reversed(before) if word in senses), "")
