"""What the gate tells the customer."""

from contextlib import suppress
from itertools import islice
from typing import Any

from rules_app import engine
from rules_app.statuses import Status

REPLIES: dict[str, str] = {
    Status.AWAITING_APPROVAL: "A member of our team needs to approve this first.",
    Status.READY: "Something else is being done about this at the moment. Please wait a little.",
    Status.CHECKING: "",
    Status.GRANTED: "",
    Status.SUCCEEDED: "That's done.",
    Status.FAILED: "Sorry, that didn't work.",
    Status.UNKNOWN: "I can't tell yet whether that went through. Our team will check it.",
    Status.DECLINED: "All right, I won't do that.",
    Status.REJECTED: "Sorry, our team could not approve that.",
    Status.EXPIRED: "That request has expired, so nothing was done. Please ask again.",
    Status.STALE: "Something has changed, so I haven't done that. Please ask again.",
}
APPROVED = "Our team has approved this, and it will be done shortly."
HANDED_OFF = "A member of our team has this conversation, and will answer you."
ANOTHER_CUSTOMER = "I can help only one customer in a conversation. Please start a new one for anybody else."
PAUSED = "Sorry, I can't do that at the moment. Please try again later."
REFUSED = "Sorry, I can't do that."
MAX_RESULT_LENGTH = 2000


def words_when_stale(evaluation: engine.Evaluation) -> str:
    """The reply when a request fails its second check. It gives the new decision's reason, if it has one."""
    explains = evaluation.decision.reason in ("refused", "precheck_failed", "state_unavailable", "paused")
    return evaluation.reply if explains else REPLIES[Status.STALE]


def words_for(
    action: engine.Action, status: str, values: dict[str, Any], result: Any, language: str = ""
) -> str:
    """The reply for an action's outcome. A read with no template replies with its result."""
    key = {Status.SUCCEEDED.value: "done", Status.FAILED.value: "failed"}.get(status, "")
    if key in action.say:
        return action.say[key].render(values | {"result": result}, language)
    if key == "done" and not action.effect and result is not None:
        return _result_in_words(result)
    return REPLIES[status]


def _result_in_words(result: Any) -> str:
    """Many tools return their data as JSON text."""
    if isinstance(result, str) and result.lstrip().startswith(("{", "[")):
        with suppress(engine.InvalidValue):
            result = engine.parse_json(result)
    return engine.in_words(_shortened(result)).strip()[:MAX_RESULT_LENGTH]


def _shortened(value: Any) -> Any:
    """Without the entries that could not fit in a reply."""
    if isinstance(value, dict):
        return {key: _shortened(inner) for key, inner in islice(value.items(), MAX_RESULT_LENGTH // 2)}
    return (
        [_shortened(inner) for inner in value[: MAX_RESULT_LENGTH // 2]] if isinstance(value, list) else value
    )
