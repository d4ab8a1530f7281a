"""Judging the customer's answer to a confirmation question.

Throughout, `about` is the label of the action that is waiting. The words are in `engine/vocabulary`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rules_app.engine import Catalog, leading, pattern, plain, source, whole_words

from ..text import fold
from .action_names import action_names
from .agreement import DOUBTS, agreement
from .call_facts import CallFacts, Comparison
from .clauses import Clause, clauses_of

Verdict = Literal["yes", "no", "other"]

_MAX_LENGTH = 1500
_MAX_SHORT_LENGTH = 120
_ID = r"#?[a-z]*-?\d[a-z\d-]*"


@dataclass(frozen=True)
class Phrases:
    """A rulebook's own ways of saying yes and no."""

    yes: Sequence[str] = ()
    no: Sequence[str] = ()

    @classmethod
    def of(cls, catalog: Catalog) -> "Phrases":
        return cls(catalog.settings.yes_phrases, catalog.settings.no_phrases)


@dataclass(frozen=True)
class Reading:
    """What an answer says.

    `doubt` is why a message that says yes is not taken as one. `rest` is the part of a yes, as typed, that
    asks for something else. `is_bare` and `has_free_text` are as in `Agreement`.
    """

    verdict: Verdict
    doubt: str = ""
    rest: str = ""
    is_bare: bool = False
    has_free_text: bool = False


_NO_FACTS, _NO_PHRASES = CallFacts(), Phrases()


def read(
    message: str, about: str = "", call: CallFacts = _NO_FACTS, phrases: Phrases = _NO_PHRASES
) -> Reading:
    """Whether the message agrees to the call, refuses it, or does neither."""
    if len(message) > _MAX_LENGTH:
        return Reading("other")
    own_no = whole_words("|".join(re.escape(plain(one)) for one in phrases.no)) if phrases.no else None
    whole = plain(message) if phrases.yes or phrases.no else ""
    clauses = clauses_of(message)
    if whole in map(plain, (*phrases.yes, *phrases.no)) and not any(one.is_question for one in clauses):
        clauses = [Clause(whole, 0, len(message), "")]
    if _is_made_of(clauses, _refusal(about, tuple(phrases.no)), pattern("courtesy", "beside_no")):
        return Reading("no")
    found = agreement(clauses, Comparison(about, call), phrases.yes)
    if not found.is_said:
        return Reading("other")
    if doubt := "retraction" if own_no and own_no.search(whole) else found.doubt:
        return Reading("other", DOUBTS[doubt], has_free_text=found.has_free_text)
    rest = " ".join(message[one.start : one.end].strip() for one in found.rest)
    return Reading("yes", rest=rest, is_bare=found.is_bare, has_free_text=found.has_free_text)


def judge(message: str, about: str = "", phrases: Phrases = _NO_PHRASES) -> Verdict:
    """Whether the message is a yes or a no that asks for nothing else. It may name the action `about`."""
    reading = read(message, about, phrases=phrases)
    return "other" if reading.rest else reading.verdict


def leans_yes(message: str, about: str = "") -> bool:
    """Whether the message has only agreeing words but is not a plain yes. Such a message never confirms."""
    core = _with_names(f"{source('yes', 'weak_yes', 'leaning')}|<act>|<zh_act>了?吧?", about)
    clauses = clauses_of(message[: _MAX_SHORT_LENGTH + 1])
    beside = pattern("courtesy", "beside_yes", "lead_in")
    is_ironic = pattern("doubts.irony").search(fold(message))
    return _is_made_of(clauses, core, beside) and not is_ironic and judge(message, about) == "other"


def withdraws(message: str, about: str = "") -> bool:
    """Whether the message calls off the request, and says nothing else."""
    undoes = not action_names(about).verbs & {"cancel", "stop"}
    core = _with_names(source("no", "withdrawal", *(["cancel", "undo"] if undoes else [])), about)
    beside = pattern("courtesy", "beside_no", "beside_withdrawal")
    return _is_made_of(clauses_of(message[: _MAX_SHORT_LENGTH + 1]), core, beside)


def withdraws_by_name(message: str, about: str) -> bool:
    """Whether the message withdraws the request in words that can mean nothing else, unlike "no thanks"."""
    names = action_names(about, changes=True)
    # In "no, cancel that" the verb does not name the action, even if the action is a cancellation.
    text = re.sub(r"(?<!t )\b(?:cancel|stop)(?: that)?(?=\W*$)", "", fold(message))
    name = rf"\b(?:{names.act}|{names.noun}|request|withdraw)\b|{names.zh_act}|申请"
    return withdraws(message, about) and re.search(name, text) is not None


def takes_back(message: str, reply: str) -> bool:
    """Whether a no, straight after `reply`, withdraws the request and does not just decline further help."""
    invites = "?" in fold(reply) or pattern("invitation").search(fold(reply))
    return not invites and not pattern("polite_no").search(fold(message))


def agrees_to_withdraw(message: str, about: str) -> bool:
    """Whether the message is a yes to "Do you want to withdraw it?", which "yes, refund it" is not."""
    verbs = [
        "Withdraw a request 撤回申请",
        *(["Cancel a request"] if "cancel" not in action_names(about).verbs else []),
    ]
    # "Yes, go ahead with the order" wants the request kept.
    is_for_it = re.search(r"\b(?:with|process|complete|make|send)\b", fold(message))
    return not is_for_it and any(judge(message, verb) == "yes" for verb in verbs)


def refuses(message: str, about: str) -> bool:
    """Whether the message opens with a no, and the rest neither reverses it nor asks for something else."""
    opening, *rest = re.split(r"[,.!;。、—]| - ", fold(message))
    if judge(opening, about) != "no" or any(judge(one, about) == "yes" for one in rest):
        return False
    others = " ".join(one for one in rest if not withdraws(one, about))
    return not re.search(r"\d", others) and not _with_names(
        f"<act>|<zh_act>|{source('correcting')}", about
    ).search(others)


@lru_cache(maxsize=256)
def _refusal(about: str, own: tuple[str, ...]) -> re.Pattern[str]:
    """A bare "cancel" calls the action off, unless the action is itself a cancellation."""
    cancels = "cancel" in Comparison(about, _NO_FACTS).kinds
    built_in = source("no") if cancels else source("no", "cancel")
    return whole_words("|".join([built_in, *(re.escape(plain(one)) for one in own)]))


@lru_cache(maxsize=256)
def _with_names(expression: str, about: str) -> re.Pattern[str]:
    names = action_names(about, changes=True)._asdict() | {"id": _ID}
    return whole_words(re.sub(r"<(act|zh_act|thing|noun|id)>", lambda at: f"(?:{names[at[1]]})", expression))


def _is_made_of(clauses: Sequence[Clause], core: re.Pattern[str], beside: re.Pattern[str]) -> bool:
    """Whether a short statement has only such phrases, and at least one of `core`."""
    if not clauses or clauses[-1].end > _MAX_SHORT_LENGTH:
        return False
    if any(one.is_question or ".." in one.mark for one in clauses):
        return False
    found = [leading(one.text, core, beside) for one in clauses]
    return any(has_core for has_core, _ in found) and not any(rest for _, rest in found)
