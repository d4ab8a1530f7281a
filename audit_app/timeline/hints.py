"""Where to look first. It goes by signs in the recorded steps, so it points, and does not know."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from .steps import Timeline

Data = dict[str, Any]


class Pointer(NamedTuple):
    """`where` is understanding, state, rule or execution, or empty. `sign`: something was out of the way."""

    where: str
    why: str
    sign: bool = True

    def __str__(self) -> str:
        if not self.where:
            return f"The record points nowhere: {self.why}."
        return f"{'Look' if self.sign else 'If this is wrong, look'} first at the {self.where}: {self.why}."


_RAN_OUT = {
    "awaiting_confirmation": Pointer(
        "understanding", "the customer never answered the confirmation, so it may not be what they asked for"
    ),
    "awaiting_approval": Pointer("execution", "nobody approved or rejected it before its time ran out"),
    "ready": Pointer("execution", "it was cleared to run, but its time ran out before it was taken up"),
    "checking": Pointer("execution", "its second check never finished, so nothing ran"),
    "granted": Pointer("execution", "it was granted, but its time ran out with no result"),
}
_UNFINISHED = {
    "ready": "it is cleared to run, and has not been taken up yet",
    "granted": "it is granted, and the caller has not yet reported what came of it",
    "running": "it was sent, and no response is on record yet",
}


def point(timeline: Timeline) -> Pointer:
    """The first sign wins: what stopped or spoilt the request comes before what it got past."""
    if timeline.missing or any(not step.data and not step.erased_by for step in timeline.steps):
        return Pointer("", "some of this request's events are missing or cannot be read")
    decision = timeline.decision.data if timeline.decision else {}
    signs = chain(
        _in_the_execution(timeline),
        _while_held(timeline, decision),
        _before_the_table(decision),
        _in_the_table(decision),
        _got_past(timeline, decision),
    )
    return next(signs, None) or _with_no_sign(timeline, decision)


def _in_the_execution(timeline: Timeline) -> Iterator[Pointer]:
    status = timeline.summary.status
    for report in timeline.of_kind("execution"):
        if report.get("refused"):
            yield Pointer("execution", why_refused(report))
    if status == "unknown":
        yield Pointer("execution", "the action was let through, and nobody knows whether it ran")
    if status == "failed" and (done := _steps_done(timeline)):
        yield Pointer("execution", f"the sequence stopped partway, and this was done and not undone: {done}")
    if status == "failed":
        yield Pointer("execution", "the table let the action through, and it failed")


def _steps_done(timeline: Timeline) -> str:
    reports = [one for one in timeline.of_kind("execution") if "step_name" in one and not one.get("refused")]
    return ", ".join(dict.fromkeys(one["step_name"] for one in reports if one["reported"] == "succeeded"))


def why_refused(report: Data) -> str:
    said = f"the caller reported that it {report['reported']}"
    if report["refused"] == "not_granted":
        return f"{said}, but it had not been granted to the caller"
    if report["refused"] == "wrong_step":
        return f"{said}, but did not name the step that it was granted"
    if report["status"] == "expired":
        return f"{said}, but only after its grant had run out"
    return f"{said}, but it was already on record as {report['status']}"


def _while_held(timeline: Timeline, decision: Data) -> Iterator[Pointer]:
    status = timeline.summary.status
    for check in timeline.of_kind("release"):
        if check["result"] == "stale":
            yield _when_stale(check, decision)
    if status == "rejected":
        yield Pointer("rule", "the table held it for approval, and staff rejected it")
    if status == "declined":
        moved_on = any(one["answer"] == "moved_on" for one in timeline.of_kind("confirmation"))
        did = "went on without confirming" if moved_on else "declined it"
        yield Pointer("understanding", f"the customer {did}, so it may not be what they asked for")
    if status == "expired":
        yield from (_RAN_OUT[one["was"]] for one in timeline.of_kind("expiry") if one["was"] in _RAN_OUT)


def _when_stale(check: Data, decision: Data) -> Pointer:
    objection = check["objection"]
    if check.get("reason") == "paused" or "pause" in objection or "handed to staff" in objection:
        return Pointer("execution", f"it was stopped before it ran, because {objection}")
    republished = decision and check.get("version", decision["version"]) != decision["version"]
    if "live version" in objection or (republished and check.get("reason") != "state_unavailable"):
        return Pointer("rule", f"the version changed while it waited, and on the second check {objection}")
    return Pointer("state", f"it stood when it was decided, but on the second check {objection}")


def _before_the_table(decision: Data) -> Iterator[Pointer]:
    reason, understood = decision.get("reason"), decision.get("understood", {})
    if reason == "paused":
        yield Pointer("execution", "a pause stopped what the table had decided")
    if not decision or "facts" in decision:
        return
    if reason == "handed_off":
        yield Pointer("", "staff had the conversation, so the agent stood back", sign=False)
    elif reason == "low_confidence":
        yield Pointer("understanding", "the message was not understood surely enough to be put to the table")
    elif reason == "refused" and understood:
        yield Pointer("understanding", "the customer called it off when asked for a value")
    elif reason == "refused":
        yield Pointer("understanding", "the proposed call was refused before it reached the table")
    elif understood.get("malformed") and not understood.get("confidence"):
        yield Pointer("understanding", "the model gave no answer that could be read")
    else:
        yield Pointer("understanding", "no intent was understood, so the table was never asked")


def _in_the_table(decision: Data) -> Iterator[Pointer]:
    reason, lacking = decision.get("reason"), ", ".join(decision.get("missing", ()))
    if reason == "state_unavailable":
        yield Pointer("state", "live state could not be read, so the table did not decide")
    if reason == "precheck_failed":
        yield Pointer("state", f"{_rule(decision)} matched, but a precheck failed on what was read")
    if dropped := ", ".join(decision.get("unevidenced", ())):
        yield Pointer("understanding", f"what was given for {dropped} failed its checks and was dropped")
    if reason == "missing_value" and decision["outcome"] == "ask":
        yield Pointer("understanding", f"there was no value for {lacking}, so the customer was asked", False)
    elif reason == "missing_value":
        yield Pointer("state", f"there was no value for {lacking}, so the table did not decide")
    if reason == "no_match":
        yield Pointer("rule", "no rule matched these values, so the fallback replied")


def _got_past(timeline: Timeline, decision: Data) -> Iterator[Pointer]:
    if any(step.data.get("status") == "unknown" for step in timeline.steps):
        yield Pointer("execution", "for a time nobody knew whether it had run")
    if decision.get("understood", {}).get("malformed"):
        yield Pointer("understanding", "the model had to be asked again, as its answer could not be read")
    if timeline.summary.status in _UNFINISHED:
        yield Pointer("execution", _UNFINISHED[timeline.summary.status], sign=False)


def _with_no_sign(timeline: Timeline, decision: Data) -> Pointer:
    if any(step.erased_by for step in timeline.steps):
        return Pointer("", "what would tell has been erased", sign=False)
    so_far = "so far " * timeline.summary.status.startswith("awaiting")
    return Pointer("rule", f"{so_far}all went as {_rule(decision)} says, on the values that it read", False)


def _rule(decision: Data) -> str:
    return f"rule {decision['rule']}" if decision.get("rule") else "the fallback"
