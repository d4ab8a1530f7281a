"""Judging whether a turn withdraws a request that still waits for staff, or for another action."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from rules_app import engine
from rules_app.gate.answers import Answer
from rules_app.gate.consent import label_of
from rules_app.language.consent import yes_or_no
from rules_app.language.consent.offers import ids_in

from .consent import WITHDRAWABLE, withdraws_request
from .memory import Memory


class Withdrawal(NamedTuple):
    """What to do about a waiting request: withdraw it, say that it stands, or ask whether to withdraw it."""

    move: Literal["withdraw", "keep", "ask"]
    request: Answer


def withdrawal_in(
    message: str,
    verdict: str,
    memory: Memory,
    catalog: engine.Catalog,
    recall: Callable[[str], Answer],
    *,
    crossed: bool,
) -> Withdrawal | None:
    """None unless the message is about withdrawing a waiting request.

    A request is withdrawn by a message that names it, by a no straight after it was made, or by a yes to
    the question whether to withdraw it.
    """
    offered = memory.withdrawing
    if offered and offered in (memory.unsent, *memory.referred) and not crossed:
        request = recall(offered)
        if yes_or_no.agrees_to_withdraw(message, label_of(request["decision"], catalog)):
            return Withdrawal("withdraw", request)
    newest_first = dict.fromkeys(filter(None, [memory.unsent, *reversed(memory.referred)]))
    waiting = [one for one in map(recall, newest_first) if one["status"] in WITHDRAWABLE]
    meant = [one for one in waiting if withdraws_request(message, one["decision"], catalog)]
    named = [one for one in meant if yes_or_no.withdraws_by_name(message, label_of(one["decision"], catalog))]
    if (memory.hold or memory.asked or memory.options) and not (named and ids_in(message.split())):
        return None  # The no answers the question that was just asked.
    at_once = meant if yes_or_no.takes_back(message, memory.last_reply) else []
    just_made = [one for one in named or at_once if one["request_id"] == memory.acted]
    if len(withdrawn := named if len(named) == 1 else just_made) == 1:
        return Withdrawal("withdraw", withdrawn[0])
    still_waiting = [one for one in waiting if one["request_id"] == offered]
    if still_waiting and verdict == "no" and not named:
        return Withdrawal("keep", still_waiting[0])
    ambiguous = named or meant or (still_waiting if verdict == "yes" else [])
    return Withdrawal("ask", ambiguous[0]) if ambiguous else None
