"""Judging whether an assistant's message asked the customer to confirm a call.

It did if it contains Interlock's own question, or if it asks to go ahead and names the action and each
value that matters. Any doubt counts as "no", since that costs only one more question.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from ..evidence import Sources
from ..numerals import MONEY
from ..text import content_words, fold, words
from .contradictions import contradiction, pays_another_amount
from .offers import Named, Offer, Value, is_named
from .question_grammar import (
    asks_to_go_ahead,
    asks_to_withdraw,
    is_only_named,
    is_yes_no_question,
    offers_something,
    proposes,
)

# No real question is longer, and these limits bound the time spent on a message.
MAX_LENGTH = 10_000
MAX_SENTENCES = 200
MAX_QUESTIONS = 30

# Placeholders for Interlock's own question about this call, and for its question about another call.
_OWN, _OTHERS = "\ue000", "\ue001"
_MARKUP = re.compile(f"[*`{_OWN}{_OTHERS}]")
_BULLET = re.compile(r"^(?:\d\d?[.)]|[-•+>]|#+) ")
SENTENCE_END = re.compile(
    r"(?<=[?!。])(?![\"')?!])|(?<=[?!.][\"')]) "
    r"|(?<=\.)(?<!\b(?:st|rd|mr|ms|dr|no)\.)(?<!\b(?:ave|apt|mrs)\.) "
)
_HARMLESS = re.compile(
    r"(?:can ?not|can't|won't|will not) be (?:undone|reversed)|\bor not\b|\bno longer\b|\bnon-\w+"
    r"|\bhas(?: not|n't)(?: yet)?(?: been)? shipped\b|\bto keep (?:everything|things) \w+,|不可撤销|要不要"
)
DENIAL = re.compile(
    r"\b(?:not|never|cannot|unable|ineligible|except|instead of|rather than|keep(?:ing)?|kept|leav(?:e|ing)"
    r"|stays?|remains?|already|later|afterwards|separately|unaffected|unchanged|untouched|no changes?"
    r"|avoid|hold off|skip|(?:is|was) (?:complete|done|declined|denied|rejected|refused)"
    r"|(?:has|have) been|i(?:'ve| have| just)? (?!need)\w+ed)\b|n't"
    r"|不[能会可予]|无法|保留|已经|稍后"
)
_PAST = r"\b(?:(?:has|have)(?:n't| not| already)?(?: been)?|i've|already|i(?= \w+ed\b))"
CLAUSE_END = re.compile(r";|, so\b|\b(?:but|however|while|whereas)\b|但")
_PIECE_END = re.compile(r", |\band\b|[和、;]")
_SUGGESTION = re.compile(r"\b(?:i|we) (?:can|could)\b(?! (?:do|process|go|help|start|arrange))")
_SEVERAL = re.compile(r"\b(?:both|all|these|those|them|each)\b|都|这[两些]")
ONE_OF_THEM = re.compile(
    r"\b(?:first|second|third|last|former|latter|either|only|one of|other|the \w+ one)\b|第|其中|先"
)
_ADDS = re.compile(r"\b(?:also|too|as well|then)\b|^and\b|也|还|同时")
_ACCOUNT = {"user", "default", "account", "profile"}
_UNDONE = re.compile(r"\b(?:no|(?:cancel|undo|stop|reverse|decline|reject) (?:the|your|this|that)) $")
TAKEN_BACK = re.compile(
    r"\b(?:i meant?|correction|(?:scratch|ignore|disregard|forget) that|never ?mind|kidding)\b"
)
_IN_ITS_PLACE = re.compile(r"\b(?:first|instead|recommend|suggest|alternatively)\b")
_ALTERNATIVE = re.compile(
    r"\b(?:i|we) (?:can|could)\b.*\bor (?:i |we |send|give|offer|issue|keep|\w+ (?:it|an?|you)\b)"
)
PERSONAL_DETAILS = re.compile(
    r"\byour (?:\w+ )?(?:e-?mail|name|address|phone|number|zip|code|birth|id)\b"
    r"[\w ]{0,15}\b(?:is|as)\b(?! on)"
)

Kind = Literal["go ahead", "withdraw", "unclear", "other", "nothing"]


@dataclass(frozen=True)
class Asked:
    """What the assistant asked about a call. `fault` says why a yes would not confirm the call.

    `kind` is "unclear" if the assistant asked to go ahead with something that may be this call, and "other"
    if it asked something else. `named` says where each value was named. `is_verbatim` means that the message
    had Interlock's own question, word for word.
    """

    kind: Kind
    fault: str = ""
    named: tuple[Named, ...] = ()
    is_verbatim: bool = False


TOO_LONG = Asked("unclear", "the message before their answer was too long to be one question")


@dataclass(frozen=True)
class _Sentence:
    text: str
    in_list: bool


def judge_question(said: str, offer: Offer, others: Sequence[Offer] = ()) -> Asked:
    """Judges the assistant's message `said`. `others` are the other calls that it may be about instead."""
    if len(said) > MAX_LENGTH + len(offer.question):
        return TOO_LONG
    return _Message(said, offer, [one for one in others if one != offer]).judge()


class _Message:
    def __init__(self, said: str, offer: Offer, others: list[Offer]) -> None:
        self.offer, self.others = offer, others
        self.sentences = list(_sentences(_with_marks(said, offer, others)))
        self._topic = cache(self._find_topic)

    def judge(self) -> Asked:
        questions = [
            at
            for at, one in enumerate(self.sentences)
            if one.text in (_OWN, _OTHERS) or is_yes_no_question(one.text)
        ]
        if not questions:
            return Asked("nothing", "no question was put to the customer")
        if len(questions) > MAX_QUESTIONS or len(self.sentences) > MAX_SENTENCES:
            return TOO_LONG
        about_this = [
            at for at in questions if self._goes_ahead(at, [self.offer]) and self._is_about_this_call(at)
        ]
        if not about_this:
            withdraws = asks_to_withdraw(self.sentences[questions[-1]].text) and self._is_about_this_call(
                questions[-1]
            )
            whole = " ".join(one.text for one in self.sentences)
            is_this_call = withdraws and (self.offer.verb.search(whole) or self._topic(whole) == "this call")
            return Asked(
                "withdraw" if is_this_call else "other", "the question was not whether to go ahead with it"
            )
        for at in questions:
            text = self.sentences[at].text
            is_unrelated = text != _OTHERS and not self._goes_ahead(at, [self.offer, *self.others])
            if is_unrelated and (offers_something(text) or ("?" in text and at > about_this[0])):
                return Asked("unclear", "another question was put beside it, which their answer may be to")
        own = [at for at in about_this if self.sentences[at].text == _OWN]
        fault = self._fault_after(own[-1]) if own else self._fault_in_wording()
        if fault:
            return Asked("unclear", fault, is_verbatim=bool(own))
        named = tuple(Named(name, value, str(value)) for name, value in self.offer.values)
        return Asked("go ahead", named=named, is_verbatim=bool(own))

    def _goes_ahead(self, at: int, offers: list[Offer]) -> bool:
        text = self.sentences[at].text
        return text == _OWN or any(asks_to_go_ahead(text, one) for one in offers)

    def _is_about_this_call(self, at: int) -> bool:
        """A question that names no call is about the call just before it, or about a list of calls."""
        question = self.sentences[at].text
        if topic := self._topic(question):
            return topic == "this call"
        earlier = [(one, self._topic(one.text)) for one in reversed(self.sentences[:at])]
        # In "Reply yes, or no to cancel" the verb is not the call's.
        if not self.offer.verb.search(question.partition(" or ")[0]) and self._points_elsewhere(at):
            return False
        if ONE_OF_THEM.search(question) and any(self._names_another(one.text) for one in self.sentences):
            return False
        if _SEVERAL.search(question):
            return True
        before = CLAUSE_END.split(earlier[0][0].text)[-1] if earlier else ""
        points_at_it = "like that" in question or (_SUGGESTION.search(before) and not self._topic(before))
        if points_at_it and not self.offer.verb.search(f"{before} {question}"):
            return False
        for sentence, topic in earlier:
            if topic == "this call" or (topic and not sentence.in_list and not _ADDS.search(sentence.text)):
                return topic == "this call"
        return not any(topic for _, topic in earlier)

    def _points_elsewhere(self, at: int) -> bool:
        """Whether "Is that okay?" refers to the customer's personal details, or to a different proposal."""
        offer, texts = self.offer, [one.text for one in self.sentences[: at + 1]]
        checked = [text for text in texts[-2:] if PERSONAL_DETAILS.search(text)]
        if checked and not _has_any(list(offer.values), Sources(checked, "")):
            return True
        named = [place for place, text in enumerate(texts) if offer.verb.search(text)]
        if not named:
            return False
        is_proposed = any(proposes(text, offer) for text in texts)
        wanted = [texts[place] for place in named[:-1] if self._topic(texts[place]) == "this call"]
        unrelated = [
            text
            for text in [*wanted, *texts[named[-1] :]]
            if proposes(text, offer) is False and not any(proposes(text, one) for one in self.others)
        ]
        is_choice = _ALTERNATIVE.search(texts[named[-1]]) is not None
        return is_choice or any(not is_proposed or _IN_ITS_PLACE.search(text) for text in unrelated)

    def _find_topic(self, text: str) -> Literal["this call", "another call", ""]:
        if text in (_OWN, _OTHERS):
            return "this call" if text == _OWN else "another call"
        offer, sources = self.offer, Sources([text], "")
        has_id = any(map(sources.has, offer.ids))
        if offer.look_alikes(text) and not has_id:
            return "another call"
        about_this = [_has_any(offer.values_not_in(other), sources) for other in self.others]
        for other, is_this_call in zip(self.others, about_this, strict=True):
            if not is_this_call and _has_any(other.values_not_in(offer), sources):
                return "another call"
        return "this call" if has_id or any(about_this) else ""

    def _names_another(self, text: str) -> bool:
        return any(self._topic(piece) == "another call" for piece in _PIECE_END.split(text))

    def _fault_after(self, at: int) -> str:
        """Why the text after Interlock's own question cancels that question, or ""."""
        rest = " ".join(
            one.text for one in self.sentences[at + 1 :] if self._topic(one.text) != "another call"
        )
        is_corrected = TAKEN_BACK.search(rest) or pays_another_amount(rest, self.offer, self.others)
        return "what followed the question changed it" if is_corrected else ""

    def _fault_in_wording(self) -> str:
        offer, clauses = self.offer, list(self._affirmed_clauses())
        mentions = (one[: verb.start()] for one in clauses for verb in offer.verb.finditer(one))
        if all(map(_UNDONE.search, mentions)):
            return "the question did not name the action"
        text = ". ".join(", ".join(self._pieces_about_this_call(clause)) for clause in clauses)
        if unnamed := offer.unnamed_in(text):
            return f"the question did not name this call's {', '.join(f'`{name}`' for name in unnamed)}"
        if any(self._is_all_about(one, " ".join(clauses)) for one in self.others):
            return "the question was about another call with the same values"
        return contradiction(text, offer, self.others)

    def _is_all_about(self, other: Offer, text: str) -> bool:
        """Whether the text is really about `other`, a call that has all of this call's values and more.

        For example, a question about an order's address has every value of a change to the account's
        address.
        """
        if self.offer.values_not_in(other) or not other.values_not_in(self.offer) or other.unnamed_in(text):
            return False
        apart = {*content_words(" ".join(self.offer.titles))} - {*content_words(" ".join(other.titles))}
        apart |= _ACCOUNT if apart & _ACCOUNT else set()
        return not any(map(Sources([text], "").has_word, apart))

    def _affirmed_clauses(self) -> Iterator[str]:
        """The clauses, without anything that is said not to be done, or to be done already or later."""
        under_denial, heading = False, ""
        for sentence in self.sentences:
            topic = self._topic(sentence.text)
            heading = (topic or heading) if sentence.in_list else ""
            if heading == "another call" and not topic and MONEY.search(sentence.text):
                continue  # An amount that is listed under another call.
            if under_denial and sentence.in_list and not sentence.text.endswith(":"):
                continue
            for clause in CLAUSE_END.split(sentence.text):
                denial = DENIAL.search(without_own_denials(clause, self.offer))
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

    def _pieces_about_this_call(self, clause: str) -> Iterator[str]:
        """Leaves out the pieces about another call, and those that use this call's id for another action."""
        pieces = _PIECE_END.split(clause)
        is_shared = any(self._topic(one) == "another call" for one in pieces)
        for piece in pieces:
            topic = self._topic(piece)
            if topic == "this call" and not self.offer.verb.search(piece):
                is_other_call = any(
                    one.verb.search(piece) and self.offer.values_not_in(one) for one in self.others
                )
                follows = is_shared and self.offer.verb.search(clause.partition(piece)[0])
                if is_other_call or (follows and not is_only_named(piece, self.offer)):
                    continue
            if topic != "another call":
                yield piece


def without_own_denials(clause: str, offer: Offer) -> str:
    """Blanks out what only looks like a denial, such as the reason "doesn't fit" or "has been sent"."""
    values = [re.escape(fold(value)) for _, value in offer.values if DENIAL.search(fold(str(value)))]
    # A call with several ids may leave one of them as it is: "flights: HAT080, unchanged".
    values += ["unchanged|no changes?"] if len(offer.ids) > 1 else []
    other_past = rf"{_PAST} (?!been\b|{offer.verb.pattern})"
    return re.sub(
        "|".join([_HARMLESS.pattern, other_past, *values]), lambda found: " " * len(found[0]), clause
    )


def _with_marks(said: str, offer: Offer, others: list[Offer]) -> str:
    """Folds the text line by line, and puts a placeholder for each of Interlock's own questions."""
    text = "\n".join(map(fold, _MARKUP.sub("", said).splitlines()))
    for one in sorted([offer, *others], key=lambda one: -len(one.question)):
        if parts := fold(_MARKUP.sub("", one.question)).split():
            pattern = r"(?<![a-z\d])" + r"\s*".join(map(re.escape, parts)) + r"(?![a-z\d]|[.,]\d)"
            text = re.sub(pattern, f"\n{_OWN if one is offer else _OTHERS}\n", text)
    return text


def _sentences(text: str) -> Iterator[_Sentence]:
    for line in filter(None, map(str.strip, text.splitlines())):
        in_list = bool(_BULLET.match(line)) or line[-1] not in f".?!。{_OWN}{_OTHERS}"
        for sentence in map(str.strip, SENTENCE_END.split(_BULLET.sub("", line))):
            if words(sentence) or sentence in (_OWN, _OTHERS):
                yield _Sentence(sentence, in_list)


def _has_any(values: list[Value], sources: Sources) -> bool:
    return any(is_named(name, value, sources) for name, value in values)
