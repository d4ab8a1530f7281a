"""Judging a question that an assistant worded itself: often a long summary, of several calls at once.

It counts for a call if it asks to go ahead, and what it says about that call names the action and each value.
Any doubt counts as "no", since that costs only one more question.
"""

import re

from .descriptions import Description
from .labels import Lexicon
from .offers import Offer
from .outline import Outline, Statement
from .question_grammar import (
    asks_to_go_ahead,
    is_about_a_topic,
    is_yes_no_question,
    offers_something,
    proposes,
)
from .questions import (
    MAX_LENGTH,
    MAX_SENTENCES,
    ONE_OF_THEM,
    PERSONAL_DETAILS,
    TAKEN_BACK,
    TOO_LONG,
    Asked,
    judge_question,
)

_LIST_LINE = re.compile(r"^\s*(?:\d\d?[.)]|[-•+*]) ", re.MULTILINE)
# Asking whether the list is complete does not make a yes mean anything else.
_IS_COMPLETE = re.compile(
    r"\b(?:(?:you(?:'ve| have)?) (?:\w+ )?(?:provided|listed|included|mentioned|specified)\b"
    r"|(?:is|are) the only\b|(?:any|no) (?:other|more|additional)\b|(?:these|those|this|that) (?:is"
    r"|are) (?:all|everything)\b"
    r"|(?:is|are) (?:these|those|this|that) (?:the only|all the|everything)\b|anything (?:else )?(?:needs"
    r"|to (?:add|change))"
    r"|anything else you(?:'d| would)? (?:like|want) to)"
)
_CLAUSE = re.compile(
    r",? (?:and|or) (?=(?:also )?(?:have|do|are|is|would|that|if|whether|reply|let|confirm|please)\b)"
    r"|[,:;] (?=(?:please|do|would|is|are|can|could|shall|should|may|reply)\b)"
    r"| ?[(—] ?(?=please|reply|just|yes)"
)
_TAIL = re.compile(
    r",? (?:so (?:that )?|and |before )(?:i|we)\b.*|,? or (?:not\b|if you|let me know|\"?no\b).*"
    r"|\(?\"?yes\"? ?(?:/|or) ?\"?no\"?\)?"
)
_PREAMBLE = re.compile(r"^[^?]*: (?=(?:shall|should|may|can) i\b)")
_WISH = re.compile(
    r"\b(?:you(?:'d| would)? (?:still |also )?(?:like|want|wish)|(?:shall|should|may|can) (?:i|we)|you"
    r"(?:'re| are) (?:ready|happy|requesting)"
    r"|are you (?:ready|happy|okay|ok)|you (?:confirm|authori[sz]e|approve|agree)(?: and authori[sz]e)?"
    r"|please confirm|^ready)"
    r"(?: (?:for )?(?:me|us))?(?: that)?(?: you(?:'d| would)? (?:like|want|wish)(?: me)?)?(?: to)? "
)
_PROCEED = re.compile(
    r"(?:proceed|go ahead|continue|move forward)(?:\W*$| (?:as|now|on th\w+ basis)\b"
    r"| with (?:it|this|that|these|those"
    r"|both|all|everything|the above)\b"
    r"| with the (?:\w+ )?(?:change|update|modification|action|request|plan)s?\b)"
    r"|(?:this|these|both|all)(?: \w+){0,2}\W*$|(?:submit|process|finali[sz]e) (?:it|this|that|these)\W*$"
    r"|(?:apply|make|submit|process) (?:both|these|this|all)(?: \w+)? (?:update|change)s?\W*$"
)
_CONFIRM = re.compile(
    r"\b(?:confirm|reply|respond|answer|say|type|replying|typing|responding)\w*(?: with| by (?:replying"
    r"|typing|responding|saying)(?: with)?| an?)?"
    r" \(?\"?yes\b[\"),.]*(?:\W*$| (?:to (?:proceed|confirm|continue|go ahead|approve)|if (?:you|this"
    r"|that|every|all|the))\b)"
    r"|\bconfirm(?: (?:if|that|whether))?(?: (?:all|of|the|this|that|these|above|following|details"
    r"|information|everything|one more time|(?:new |updated )?(?:shipping )?address(?= is)|summary))*"
    r"(?:\W*$| (?:is|are|looks?) (?:all )?(?:correct|right|accurate|good)\b| to (?:proceed|continue)\b)"
    r"|^is (?:that|this) what you(?:'d| would)? (?:like|want)\W*$"
    r"|^(?:is|are|does|do)(?: (?:all|of|the|this|that|these|above|details|information|everything|summary))+"
    r" (?:look |sound )?(?:correct|right|accurate|good)\b"
    r"|^(?:do|did|have) i (?:have|get|got|understand|understood) (?:that|this|it|everything|all that)"
    r" (?:right|correct(?:ly)?)\W*$"
)
_ON_CONFIRMING = re.compile(r"^(?:once|if|after|as soon as) you confirm\b[^,]{0,25}, (?:i|we)\b")
_THEN_PROCEEDS = re.compile(
    r"^(?:please|kindly) confirm\b.*(?:and i(?:'ll| will)|so (?:that )?i can) (?:proceed|go ahead)\W*$"
)
_INTRODUCES = re.compile(
    r"(?:(?P<asks>confirm|^would|^do|^shall)\b.*|^.*?)\b(?:like|want|proceed)(?: me)?(?: to| with)?:$"
)
_VAGUE = re.compile(r"\b(?:okay|ok|alright|all right|like that|fine|work for you)\b")
_IDENTIFIES = re.compile(r"\bthe (?:right|correct) (?:order|booking|reservation|account|item|one)s?\W*$")
_CHOICES = re.compile(r"\b(?:options?|alternatives?|alternatively|choices|either|one of the following)\b")
_ALTERNATIVE = re.compile(
    r"^(?:or|alternatively|otherwise|option \w+)\b|,? or (?:i |we |you )?(?:can|could|would)\b"
)


def judge_wording(said: str, offer: Offer, others: list[Offer]) -> Asked:
    """Judges any wording of a call's question. `others` are the conversation's other held calls."""
    plain = judge_question(said, offer, others)
    if plain.kind == "withdraw" or plain.is_verbatim:
        return plain
    # Labels show contradictions that the plain check cannot see, so with them it does not decide.
    if offer.labels:
        return _judge_summary(said, offer, plain)
    if plain.kind == "go ahead" or others or not _LIST_LINE.search(said):
        return plain
    return _judge_summary(said, offer, plain)


def _judge_summary(said: str, offer: Offer, plain: Asked) -> Asked:
    if len(said) > MAX_LENGTH:
        return TOO_LONG
    lexicon = Lexicon(offer.labels.values())
    outline = Outline(said, offer, lexicon)
    if len(outline.statements) > MAX_SENTENCES:
        return TOO_LONG
    asks, fault = _Asking(outline, offer, lexicon).read()
    if not asks:
        return plain if plain.kind in ("other", "nothing") else Asked("unclear", fault)
    description = Description(outline, offer, lexicon, asks)
    fault = fault or description.fault()
    return Asked("unclear", fault) if fault else Asked("go ahead", named=tuple(description.named))


class _Asking:
    """Reads what a summary asks, apart from what it describes."""

    def __init__(self, outline: Outline, offer: Offer, lexicon: Lexicon) -> None:
        self._statements, self._offer, self._lexicon = outline.statements, offer, lexicon
        self._sentences = list(dict.fromkeys(one.sentence for one in outline.statements))

    def read(self) -> tuple[list[Statement], str]:
        """The statements that ask to go ahead, and why a yes to them would not cover the call."""
        kinds = {sentence: self._kind(sentence) for sentence in self._sentences}
        asking = {sentence for sentence, kind in kinds.items() if kind == "go ahead"}
        asks = [
            one
            for one in self._statements
            if one.sentence in asking or (one.heading in asking and one.heading.endswith(":"))
        ]
        if not asks:
            return [], "the question was not whether to go ahead with it"
        if "other" in kinds.values():
            return asks, "another question was put beside it, which their answer may be to"
        specific = [
            one for one in asks if one.text and (one.act or one.topic) and not _IS_COMPLETE.search(one.text)
        ]
        covers_it = any("other" not in (one.act, one.topic) for one in specific)
        if specific and not covers_it:
            return asks, "the question asked only about another call"
        if any(TAKEN_BACK.search(sentence) for sentence in self._sentences):
            return asks, "the question was corrected as it went"
        if self._is_one_of_several(asks, is_asked_by_name=any(one.act == "this" for one in specific)):
            return asks, "the question offered a choice, and a yes does not say which"
        return asks, ""

    def _is_one_of_several(self, asks: list[Statement], *, is_asked_by_name: bool) -> bool:
        has_others = any("other" in (one.act, one.topic) for one in self._statements)
        if any(
            has_others and ONE_OF_THEM.search(_IS_COMPLETE.split(one.text)[0]) and not (one.topic or one.act)
            for one in asks
        ):
            return True
        return not is_asked_by_name and any(
            _ALTERNATIVE.search(one.text)
            or (one.act and _CHOICES.search(one.heading) and not self._offer.verb.search(one.heading))
            for one in self._statements
            if one not in asks
        )

    def _kind(self, sentence: str) -> str:
        """ "go ahead", "other" for any other question that a yes could answer, or "" for none."""
        if _ON_CONFIRMING.match(sentence):
            return (
                "go ahead"
                if not any(map(is_yes_no_question, self._sentences)) or len(self._sentences) == 1
                else ""
            )
        if sentence.endswith(":") and (wish := _INTRODUCES.search(sentence)):
            return "go ahead" if wish["asks"] else ""
        if not is_yes_no_question(sentence) and not re.search(r"\bconfirm\b.*:$", sentence):
            return ""
        asking = _TAIL.sub("", _PREAMBLE.sub("", sentence))
        clauses = [one for one in _CLAUSE.split(asking) if not _IS_COMPLETE.search(one)]
        verdicts = [self._goes_ahead(one.strip()) for one in clauses]
        if not clauses and _THEN_PROCEEDS.match(sentence):
            return "go ahead"
        is_offer = [offers_something(one) for one, goes in zip(clauses, verdicts, strict=True) if not goes]
        if any(verdicts) and not any(is_offer):
            return "other" if self._points_elsewhere(sentence) else "go ahead"
        return "other" if any(is_offer) or (clauses and "?" in sentence) else ""

    def _goes_ahead(self, clause: str) -> bool:
        offer, text = self._offer, self._lexicon.blank(clause)
        if re.search(r"\bor\b(?! refunded| charged)", text) or is_about_a_topic(text, offer):
            return False
        if _IDENTIFIES.search(text):
            return False
        if _CONFIRM.search(text) or asks_to_go_ahead(clause, offer):
            return True
        return any(self._is_wish_to_act(text[wish.end() :]) for wish in _WISH.finditer(text))

    def _is_wish_to_act(self, rest: str) -> bool:
        """Judges what follows "would you like to"."""
        rest = re.sub(r"^(?:go ahead|proceed) and ", "", rest)
        if _PROCEED.match(rest):
            return True
        # It may ask about any of the calls described, or about one of their values.
        lead = " ".join(
            rest.split()[: 7 if re.match(r"proceed|go ahead|the\b|your\b|process|submit|start", rest) else 1]
        )
        return bool(
            self._offer.any_verb.search(lead)
            or re.match(r"(?:use|the (?:refund|difference)\b).* _|use _", rest)
        )

    def _points_elsewhere(self, sentence: str) -> bool:
        """Whether "Is that okay?" is about the customer's details, or about a different proposal."""
        at = self._sentences.index(sentence)
        before = self._sentences[at - 1] if at else ""
        if self._offer.verb.search(sentence) or self._offer.verb.search(before):
            return False
        is_vague = _VAGUE.search(sentence) and proposes(before, self._offer) is False
        return bool(is_vague or (PERSONAL_DETAILS.search(before) and not self._offer.copies_values))
