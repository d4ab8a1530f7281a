"""Deciding whether a message agrees to a call.

Every clause must be accounted for: as a yes, as thanks, as a restatement in the words of the call and of
the question, as small talk, or as a request about something else. Whatever is not recognised is a doubt,
so a way of objecting that nobody thought of still confirms nothing.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rules_app.engine import leading, lists_in, pattern, plain, source, whole_words

from ..text import fold, is_chinese, words
from .asides import bears_on, is_aside
from .call_facts import Comparison, named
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
# A further request of one of these kinds may be an addition to a waiting call of the same group.
_SAME_GOODS = ({"return", "refund", "exchange"}, {"change", "exchange"})
_STANDALONE = {"cancel", "return", "refund", "exchange", "book"}
_ACTS_ON_IT = re.compile(r"\w+ (?:it|this|that|them|the (?:refund|money))\b(?! other)")
_SAYS_YES = re.compile(r"(?:yes|yeah|yep|yup|ok|okay|ja|oui|sí|sim)\b")
_WANTS_IT_SO = re.compile(r"\b(?:want|like|need) (?:it|them) (?:with|in) (.+)")
_CHOOSES = re.compile(r"(?:.*\b(?:with|take|want|like) )?the (.+) one|(?:i|we) wanted (?!to\b)(.+)")
_TRAILS_OFF = re.compile(r"\.\.|。。")
# Letters, digits and the signs that values are written with. A face or an arrow may mean anything.
_STRANGE = re.compile(r"[^\w\s'\"#$€£¥%&@*()/+.,:-]|:[(/]")


@dataclass
class Agreement:
    """`rest` are the clauses that ask for something else. `is_bare` means only a yes and courtesies.

    `has_free_text` means that some words were only searched for objections, and not accounted for.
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
        self._remarks: list[str] = []
        self._is_firm = self._is_further = self._is_thanking = self._may_chat = False
        self._has_aside = False
        self._actions = [f"actions.{kind}" for kind in lists_in("actions")]

    def read(self, clauses: Sequence[Clause]) -> Agreement:
        doubts = []
        self._may_chat = any(self._is_firm_yes(one) for one in clauses)
        for at, clause in enumerate(clauses):
            if self._is_firm and clauses[at - 1].ends_sentence and self._turns_away(clauses[at:]):
                doubts.append(self._next_subject(clauses[at:]))
                break
            doubts.append(self._clause_or_aside(clause))
            if _TRAILS_OFF.search(clause.mark) and not pattern("courtesy").fullmatch(clause.text):
                doubts.append("hedge")
            self._is_further &= not clause.ends_sentence
            self._is_thanking &= not clause.ends_sentence
        self._found.has_free_text = bool(self._has_aside or self._remarks or self._found.rest)
        if self._found.is_said:
            whole = "".join(f"{one.text}{one.mark} " for one in clauses)
            doubts.append("irony" if pattern("doubts.irony").search(whole) else "")
            doubts.append(self._against_the_call())
            # A vague reason is given only if there is no better one.
            self._found.doubt = min(filter(None, doubts), key=lambda one: one == "more", default="")
        return self._found

    @staticmethod
    def _turns_away(clauses: Sequence[Clause]) -> bool:
        """Whether these clauses open with words such as "after that", and go on to say something."""
        text = ", ".join(one.text for one in clauses)
        opening = pattern("next_subject").match(text)
        return opening is not None and len(words(text[opening.end() :])) > 2

    def _next_subject(self, clauses: Sequence[Clause]) -> str:
        """Takes in the end of a message, which is about something else unless it comes back to the call."""
        self._found.rest += clauses
        self._found.is_bare = False
        text = pattern("next_subject").sub("", ", ".join(one.text for one in clauses))
        if doubt := self._objection(pattern("in_next_subject").sub(" ", text), excused=["contrast"]):
            return doubt
        requests = [_without("lead_in", part.strip()) for part in text.split(",")]
        names_this = self._call.own_ids(text) or pattern("this_call").search(text) or named("payments", text)
        return "more" if names_this or any(map(_ACTS_ON_IT.match, requests[:2])) else ""

    def _is_firm_yes(self, clause: Clause) -> bool:
        is_firm, rest = leading(clause.text, pattern("yes"), pattern("weak_yes", "courtesy", "beside_yes"))
        rest = _with_its_joint(rest, clause.text)
        is_plain = not rest or _SAYS_YES.match(clause.text) or self._opens_a_request(rest)
        return is_firm and bool(is_plain) and not clause.is_question

    def _clause_or_aside(self, clause: Clause) -> str:
        """Takes in a clause. Beside a firm yes, one that is not recognised may still be small talk."""
        restated, rest = len(self._restated), len(self._found.rest)
        doubt = self._clause(clause)
        if not doubt or not self._may_chat or clause.is_question or _STRANGE.search(clause.text):
            return doubt
        texts = dict.fromkeys([clause.text, self._after_yeses(clause.text)[1]])
        if not any(is_aside(text, self._call, self._objection) for text in texts if text):
            return doubt
        del self._restated[restated:], self._found.rest[rest:]
        self._found.is_bare, self._has_aside = False, True
        return ""

    def _clause(self, clause: Clause) -> str:
        """Takes in a clause, and returns the doubt that it raises, if any."""
        is_yes, text = self._after_yeses(clause.text)
        if not text:
            self._found.is_said |= is_yes
            return "question" if clause.is_question else ""
        if is_yes and re.search(
            rf"\b(?:confirm[eo]?|bestätige|approve|accept|authori[sz]e) {re.escape(text)}$", clause.text
        ):
            text = f"confirm {text}"
        text = _with_its_joint(text, clause.text) if is_yes else text
        # "Correct the address" and "good morning" do not open with a yes.
        is_joined = is_yes and not (self._opens_a_request(text) or _opens("pleasantry", text))
        if is_joined and not _SAYS_YES.match(clause.text):
            return self._objection(text) or "more"
        self._found.is_said |= is_yes
        self._found.is_bare = False
        if _STRANGE.search(text):
            return "more"
        is_reason = self._call.gives_up and pattern("aside.reasons").fullmatch(_without("lead_in", text))
        if is_reason and self._may_chat:
            self._has_aside = True
            return ""
        if pattern("also").fullmatch(text):
            self._is_further = True
            self._found.rest.append(clause)
            return "more" if clause.ends_sentence else ""
        text = pattern("afterwards").sub("", text).strip()
        if not _without("lead_in", text) and (not text or pattern("afterwards").search(clause.text)):
            return ""
        goes_on = self._is_thanking and _opens("remark", text) and not clause.is_question
        goes_on = goes_on and not pattern("wish", *self._actions).search(text)
        if goes_on or (_opens("pleasantry", text) and self._is_thanks(clause.text, text)):
            self._is_thanking = True
            self._remarks.append(text)
            says_more = bears_on(text, self._call)
            text = re.sub(r"^for \S+(?<!th)ing\b|^even (?:if|though)", "", text)
            sets_terms = pattern("terms").search(text) or re.search(r"\byou(?:'ll| will)\b", text)
            return self._objection(text) or ("condition" if sets_terms else "more" if says_more else "")
        request = _without("lead_in", text)
        is_question = clause.is_question or _opens("question", request)
        is_further = self._is_further or bool(pattern("also").search(text))
        is_enquiry = _opens("enquiry", text) or _opens("enquiry", request)
        if is_enquiry or is_further or (is_question and not self._opens_a_request(text)):
            start = clause.start + (len(clause.text) - len(text) if is_yes else 0)
            return self._further(clause._replace(start=start), request, is_enquiry, is_further)
        return self._restatement(text) or ("question" if clause.is_question else "")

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

    @staticmethod
    def _is_thanks(clause: str, text: str) -> bool:
        """ "For the kettle" is thanks only after a word of thanks."""
        return not text.startswith("for ") or bool(re.search(rf"(?:thank|merci).*{re.escape(text)}", clause))

    def _opens_a_request(self, text: str) -> bool:
        text = _without("lead_in", text)
        return bool(pattern("verbs", *self._actions).match(text) or self._call.verb.match(text))

    def _objection(self, text: str, *, excused: Sequence[str] = ()) -> str:
        text = pattern("harmless").sub(" ", self._call.without_values(text))
        # "Withdraw it" takes nothing back, where withdrawing is the action.
        text = text if self._call.kinds else self._call.verb.sub(" ", text)
        kinds = (kind for kind in lists_in("doubts") if kind not in excused)
        return next((kind for kind in kinds if pattern(f"doubts.{kind}").search(text)), "")

    def _restatement(self, text: str) -> str:
        if (keep := pattern("keep").match(text)) and self._call.leaves_out(text[keep.end() :]):
            return self._objection(text[keep.end() :])
        if self._call.is_all_of_it(unrestricted := pattern("only").sub("", text)):
            text = " ".join(unrestricted.split())
        # Of goods that are being sent back, "the kettle is fine" is a reason to keep them.
        is_goods = self._call.gives_up and not (named("actions", text) or named("payments", text))
        if (approved := pattern("approval").search(text)) and (not is_goods or re.search(r"\d", text)):
            text = text[: approved.start()].strip() or text
        self._restated.append(text)
        if doubt := self._objection(text):
            return doubt
        if re.search(r"\bwhen\b", text):
            return "delay"
        # "I will" and a stray particle are made of neutral words, but restate nothing.
        is_statement = re.match(r"(?:i|we|you)\b", _without("lead_in", text))
        is_empty = is_chinese(text) and not pattern("neutral").sub("", text)
        is_new = self._call.has_new_words(pattern("harmless").sub(" ", text))
        if (wanted := _WANTS_IT_SO.search(text)) and not self._call.has_all(wanted[1]):
            return "value"
        if (chosen := _CHOOSES.fullmatch(text)) and self._call.is_replaced(chosen[1] or chosen[2]):
            return "value"
        return "more" if is_statement or is_empty or is_new else ""

    def _further(self, clause: Clause, text: str, is_enquiry: bool, is_further: bool) -> str:
        """Takes in a question or a further request. It raises no doubt if it cannot be about this call."""
        self._found.rest.append(clause)
        is_elsewhere = bool(pattern("elsewhere").search(text) or self._call.other_ids(text))
        is_elsewhere &= not self._call.own_ids(text)
        if doubt := self._objection(text, excused=["contrast"] if is_elsewhere and is_further else []):
            return doubt
        if not self._found.is_said or not (self._is_firm or is_further):
            return "question"
        kinds = named("actions", text)
        is_question = is_enquiry or _opens("question", text)
        if named("payments", pattern("harmless").sub(" ", text)):
            self._remarks.append(text)
        if is_question and pattern("terms").search(text) and not is_elsewhere:
            return "question"
        if is_enquiry:
            self._remarks += [] if is_elsewhere else [" ".join(re.findall(r"\S*\d\S*", text))]
            return ""
        if is_elsewhere:
            # "Can you refund A1002?" may be a correction, and "send it to my account" is about this call.
            is_about_this = _ACTS_ON_IT.match(text)
            is_use = pattern("verbs").match(text)
            return (
                "more" if is_about_this or is_use or not (is_further or (is_question and not kinds)) else ""
            )
        related = self._call.kinds.union(*(group for group in _SAME_GOODS if group & self._call.kinds))
        is_other_action = bool(kinds) and kinds <= _STANDALONE - related - {"refund"}
        refers_back = {"it", "this", "that", "them"} & {*words(text)} or self._call.own_ids(text)
        if is_further and is_other_action and not refers_back and not is_question:
            return ""
        # "Also use my Visa" may restate the call, but "and the teapot too" adds to it.
        may_restate = is_further and not clause.is_question and self._opens_a_request(text)
        if may_restate and not self._restatement(pattern("also").sub("", text)):
            self._found.rest.pop()
            return ""
        return "question" if is_question or clause.is_question else "more"

    def _against_the_call(self) -> str:
        restated, remarks = " ; ".join(self._restated), " ; ".join(self._remarks)
        if not restated and not remarks:
            return ""
        covers_all = bool(pattern("everything").search(restated))
        if covers_all or re.search(r"\b(?:change|update)s?\b", restated):
            # "The change and the refund" does not ask for a refund instead.
            restated = restated.replace(" and the refund", "")
        return self._call.contradiction(fold(f"{restated} ; {remarks}")) or self._call.mismatch(
            pattern("harmless").sub(" ", restated), covers_all=covers_all
        )


def _with_its_joint(rest: str, clause: str) -> str:
    """The last word of "go ahead with that plan" belongs with the two before it."""
    joint = re.search(rf"\bwith (?:this|that) {re.escape(rest)}$", clause)
    return joint[0] if joint else rest


def _opens(name: str, text: str) -> bool:
    return pattern(name).match(text) is not None


def _without(name: str, text: str) -> str:
    """The text without the phrases of a list that open it."""
    return leading(text, pattern(name), pattern("courtesy"))[1]
