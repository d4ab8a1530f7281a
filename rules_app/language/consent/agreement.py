"""Deciding whether a message agrees to a call.

Every clause must be a yes, or have a listed form: a restatement in the words of the call and of the question,
small talk, or a request about something else. Whatever is not recognised is a doubt, so a way of objecting
that nobody thought of still confirms nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rules_app.engine import leading, lists_in, pattern, plain, source, whole_words

from . import forms
from .call_facts import Comparison, any_of, named
from .clauses import Clause

# Why a yes does not count. These are shown to models and recorded, so they never quote the customer.
DOUBTS = {
    "condition": "it comes with a condition",
    "delay": "it asks to wait, or for something else to happen first",
    "retraction": "it also has a no, or takes something back",
    "change": "it asks for a change",
    "contrast": "it comes with a reservation",
    "scope": "it may cover only a part of the call",
    "hedge": "it sounds unsure",
    "irony": "it may not be meant",
    "question": "it asks a question that should be answered first",
    "id": "it names an id that is not this call's",
    "amount": "it names an amount or a number that is not this call's",
    "payment": "it names a payment method that is not this call's",
    "value": "it names a value that is not this call's",
    "action": "it names another action",
    "more": "it says something more, which may change the call",
}
_SAYS_YES = re.compile(r"(?:yes|yeah|yep|yup|ok|okay|ja|oui|sí|sim)\b")
# The end of a yes that may instead be the start of what follows it, as in "that is my card".
_JOINT = r"with (?:this|that)|(?:that|it) (?:is|does)|i (?:am|would)|you (?:are|did|have)|i'd like \w+|both"
_TRAILS_OFF = re.compile(r"\.\.|。。")
# Letters, digits and the signs that values are written with. A face or an arrow may mean anything.
_STRANGE = re.compile(r"[^\w\s'\"#$€£¥%&@*()/+.,:-]|:[(/]")


@dataclass
class Agreement:
    """`rest` are the clauses that ask for something else. `is_bare` means only a yes and courtesies.

    `has_free_text` means that there is a remark or a further request, which is not compared with the call.
    """

    is_said: bool = False
    doubt: str = ""
    rest: list[Clause] = field(default_factory=list)
    is_bare: bool = True
    has_free_text: bool = False


def agreement(clauses: Sequence[Clause], call: Comparison, own_yeses: Sequence[str] = ()) -> Agreement:
    return _Reader(call, own_yeses).read(clauses)


class _Reader:
    def __init__(self, call: Comparison, own_yeses: Sequence[str]) -> None:
        self._call, self._found = call, Agreement()
        self._own_yeses = {*map(plain, own_yeses)}
        self._restated: list[str] = []
        self._is_firm = self._may_chat = self._goes_on = False
        # An "also" holds until its sentence ends, and an "after that" until the message does.
        self._is_further = self._has_turned = self._has_subject = self._awaits_request = False

    def read(self, clauses: Sequence[Clause]) -> Agreement:
        doubts = []
        self._may_chat = any(self._is_firm_yes(one) for one in clauses)
        for at, clause in enumerate(clauses):
            doubts.append(self._clause(clause, may_turn=self._is_firm and clauses[at - 1].ends_sentence))
            if _TRAILS_OFF.search(clause.mark) and not pattern("courtesy").fullmatch(clause.text):
                doubts.append("hedge")
            self._is_further &= not clause.ends_sentence
            self._goes_on &= not clause.ends_sentence
        self._found.has_free_text |= bool(self._found.rest)
        if self._found.is_said:
            whole = "".join(f"{one.text}{one.mark} " for one in clauses)
            doubts.append("irony" if pattern("doubts.irony").search(whole) else "")
            doubts.append("more" if self._awaits_request else "")
            doubts.append(self._against_the_call())
            # A vague reason is given only if there is no better one.
            self._found.doubt = min(filter(None, doubts), key=lambda one: one == "more", default="")
        return self._found

    def _is_firm_yes(self, clause: Clause) -> bool:
        is_firm, rest = leading(clause.text, pattern("yes"), pattern("weak_yes", "courtesy", "beside_yes"))
        rest = _with_its_joint(rest, clause.text)
        is_plain = not rest or _SAYS_YES.match(clause.text) or self._opens_a_request(rest)
        return is_firm and bool(is_plain) and not clause.is_question

    def _clause(self, clause: Clause, *, may_turn: bool) -> str:
        """Takes in a clause, and returns the doubt that it raises, if any."""
        if pattern("also").fullmatch(clause.text) or pattern("next_subject").fullmatch(clause.text):
            return self._turn(clause, may_turn=may_turn or self._awaits_request)
        is_yes, text = self._after_yeses(clause.text)
        is_content = pattern("doubts.contentment", *["undoing.praise"] * self._call.is_undoing)
        if is_yes and is_content.search(clause.text.removesuffix(text)):
            self._found.is_said = True
            return "more"
        if not text:
            self._found.is_said |= is_yes
            return "question" if clause.is_question else ""
        text = _with_its_joint(text, clause.text)
        if is_yes and re.search(
            rf"\b(?:confirm[eo]?|bestätige|approve|accept|authori[sz]e) {re.escape(text)}$", clause.text
        ):
            text = f"confirm {text}"
        # "Correct the address" and "good morning" do not open with a yes.
        is_joined = is_yes and not (self._opens_a_request(text) or _SAYS_YES.match(clause.text))
        is_chat = self._is_chat(clause, text)
        if is_joined and not is_chat:
            return self._objection(text) or "more"
        self._found.is_said |= is_yes
        self._found.is_bare = False
        if _STRANGE.search(text):
            return "more"
        if is_chat:
            self._found.has_free_text = True
            return ""
        if forms.is_notice(text, self._call):
            return ""
        if self._is_about_something_else(text):
            start = clause.start + (len(clause.text) - len(text) if is_yes else 0)
            self._found.rest.append(clause._replace(start=start))
            self._has_subject, self._awaits_request = not forms.is_enquiry(text, self._call), False
            return "" if self._found.is_said and (self._is_firm or self._is_marked(text)) else "question"
        is_question = pattern("question").match(forms.without_lead_in(text))
        if clause.is_question or (is_question and not self._opens_a_request(text)):
            return self._objection(text) or "question"
        is_added = clause.text.startswith("and ") and not (self._goes_on or pattern("approval").search(text))
        if (is_added or self._is_marked(text)) and not self._opens_a_request(_without_also(text)):
            # "Also use my Visa" may restate the call, but "and the teapot too" adds to it.
            return self._objection(text) or "more"
        # What follows "after that" is not wanted now, even if it is this call.
        doubt = self._restatement(_without_also(text))
        return doubt or ("delay" if self._has_turned else "")

    def _turn(self, clause: Clause, *, may_turn: bool) -> str:
        """Takes in a clause such as "also" or "after that", which a request must follow."""
        self._found.rest.append(clause)
        self._found.is_bare = False
        self._is_further = self._awaits_request = True
        if pattern("also").fullmatch(clause.text):
            return "more" if clause.ends_sentence else ""
        self._has_turned = True
        self._awaits_request = not pattern("elsewhere").search(clause.text)
        return "" if may_turn else "delay"

    def _is_chat(self, clause: Clause, text: str) -> bool:
        is_thanks = text != clause.text and text.startswith("for ")
        if clause.is_question or not (self._may_chat or is_thanks):
            return False
        return any(forms.is_small_talk(one, self._call) for one in {clause.text, text})

    def _is_marked(self, text: str) -> bool:
        return self._is_further or self._has_turned or bool(pattern("also").search(text))

    def _is_about_something_else(self, text: str) -> bool:
        request = _without_also(text)
        if forms.is_enquiry(request, self._call):
            return True
        # Without an "also", "refund A1002" may be a correction.
        return (self._is_marked(text) or self._has_subject) and forms.is_other_request(
            request, self._call, has_turned=self._has_turned, has_subject=self._has_subject
        )

    def _after_yeses(self, text: str) -> tuple[bool, str]:
        """Whether the clause opens with a yes, and what follows that and any courtesies."""
        if pattern("yes_alone").fullmatch(text):
            self._is_firm = True
            return True, ""
        firm, beside = pattern("yes"), pattern("weak_yes", "courtesy", "beside_yes")
        if self._own_yeses:
            firm = whole_words("|".join([*map(re.escape, sorted(self._own_yeses)), source("yes")]))
        is_firm, rest = leading(text, firm, beside)
        self._is_firm |= is_firm
        read = text[: len(text) - len(rest)]
        return is_firm or leading(read, pattern("weak_yes"), beside)[0], rest

    def _opens_a_request(self, text: str) -> bool:
        text = forms.without_lead_in(text)
        return any(one.match(text) for one in (pattern("verbs"), any_of("actions"), self._call.verb))

    def _objection(self, text: str) -> str:
        text = pattern("harmless").sub(" ", self._call.without_values(text))
        # "Withdraw it" takes nothing back, where withdrawing is the action.
        text = text if self._call.kinds else self._call.verb.sub(" ", text)
        return next((kind for kind in lists_in("doubts") if pattern(f"doubts.{kind}").search(text)), "")

    def _restatement(self, text: str) -> str:
        goes_on, self._goes_on = self._goes_on, True
        text = self._call.without_count(text)
        self._awaits_request &= self._has_turned
        if (keep := pattern("keep").match(text)) and self._call.leaves_out(text[keep.end() :]):
            return self._objection(text[keep.end() :])
        if self._call.is_all_of_it(unrestricted := pattern("only").sub("", text)):
            text = " ".join(unrestricted.split())
        # Of goods that are being sent back, "the kettle is fine" is a reason to keep them.
        is_goods = self._call.is_undoing and not (named("actions", text) or named("payments", text))
        if not is_goods or re.search(r"[$€£]", text):
            text = pattern("approval").sub("", text).strip() or text
        self._restated.append(text)
        if doubt := self._objection(text):
            return doubt
        if re.search(r"\bwhen\b", text):
            return "delay"
        if self._call.wants_another(text):
            return "value"
        is_listed = forms.is_restatement(text, self._call, goes_on=goes_on)
        is_new = self._call.has_new_words(pattern("harmless", "beside_restatement").sub(" ", text))
        return "" if is_listed and not is_new else "more"

    def _against_the_call(self) -> str:
        if not (restated := " ; ".join(self._restated)):
            return ""
        covers_all = bool(pattern("everything").search(restated))
        if covers_all or re.search(r"\b(?:change|update)s?\b", restated):
            # "The change and the refund" does not ask for a refund instead.
            restated = restated.replace(" and the refund", "")
        return self._call.contradiction(restated) or self._call.mismatch(
            pattern("harmless").sub(" ", restated), covers_all=covers_all
        )


def _with_its_joint(rest: str, clause: str) -> str:
    """The last word of "go ahead with that plan" belongs with the two before it."""
    joint = re.search(rf"\b(?:{_JOINT}) {re.escape(rest)}$", clause)
    return joint[0] if joint else rest


def _without_also(text: str) -> str:
    return " ".join(pattern("also").sub("", text).split())
