"""The hint at the top of a request's page, which suggests where to look first. It is not a diagnosis."""

from collections.abc import Iterator
from itertools import chain
from typing import Any, NamedTuple

from .steps import Timeline

Data = dict[str, Any]


class Hint(NamedTuple):
    """`area` is understanding, state, rule, execution or empty. `is_warning` marks something unusual."""

    area: str
    explanation: str
    is_warning: bool = True

    def __str__(self) -> str:
        if not self.area:
            return f"No hint: {self.explanation}."
        look = "Look" if self.is_warning else "If this is wrong, look"
        return f"{look} first at the {self.area}: {self.explanation}."


_ON_EXPIRY = {
    "awaiting_confirmation": Hint(
        "understanding", "the customer never answered the confirmation, so it may not be what they asked for"
    ),
    "awaiting_approval": Hint("execution", "nobody approved or rejected it before it expired"),
    "ready": Hint("execution", "it was cleared to run, but expired before it started"),
    "checking": Hint("execution", "its second check never finished, so nothing ran"),
    "granted": Hint("execution", "it was granted, but expired with no result reported"),
}
_UNFINISHED = {
    "ready": "it is cleared to run, but has not started yet",
    "granted": "it is granted, and the caller has not yet reported the result",
    "running": "it was sent, and no response is on record yet",
}


def hint_for(timeline: Timeline) -> Hint:
    """Return the first hint that applies. What stopped the request comes before problems that it overcame."""
    if timeline.missing or any(not step.data and not step.erased_by for step in timeline.steps):
        return Hint("", "some of this request's events are missing or cannot be read")
    decision = timeline.decision.data if timeline.decision else {}
    if timeline.summary.observed:
        return Hint("", "this call was only observed, so the rules had no say in it", is_warning=False)
    hints = chain(
        _in_the_execution(timeline),
        _while_held(timeline, decision),
        _before_the_rules(decision),
        _in_the_rules(decision),
        _problems_overcome(timeline, decision),
    )
    return next(hints, None) or _default_hint(timeline, decision)


def _in_the_execution(timeline: Timeline) -> Iterator[Hint]:
    status = timeline.summary.status
    for report in timeline.of_kind("execution"):
        if report.get("refused"):
            yield Hint("execution", why_refused(report))
    if status == "unknown":
        yield Hint("execution", "the action was allowed, but its outcome is unknown")
    if status == "failed" and (done := _steps_done(timeline)):
        why = f"the sequence stopped partway, and these steps were done and not undone: {done}"
        yield Hint("execution", why)
    if status == "failed":
        yield Hint("execution", "the rules allowed the action, but it failed")


def _steps_done(timeline: Timeline) -> str:
    reports = (data for data in timeline.of_kind("execution") if not data.get("refused"))
    done = (data["step_name"] for data in reports if "step_name" in data and data["reported"] == "succeeded")
    return ", ".join(dict.fromkeys(done))


def why_refused(report: Data) -> str:
    claim = f"the caller reported that it {report['reported']}"
    if report["refused"] == "not_granted":
        return f"{claim}, but it had not been granted to the caller"
    if report["refused"] == "wrong_step":
        return f"{claim}, but did not name the step that it was granted"
    if report["status"] == "expired":
        return f"{claim}, but only after its grant had expired"
    return f"{claim}, but it was already on record as {report['status']}"


def _while_held(timeline: Timeline, decision: Data) -> Iterator[Hint]:
    status = timeline.summary.status
    for check in timeline.of_kind("release"):
        if check["result"] == "stale":
            yield _when_stale(check, decision)
    if status == "rejected":
        yield Hint("rule", "the rules held it for approval, and staff rejected it")
    if status == "declined":
        moved_on = any(data["answer"] == "moved_on" for data in timeline.of_kind("confirmation"))
        did = "went on without confirming" if moved_on else "declined it"
        yield Hint("understanding", f"the customer {did}, so it may not be what they asked for")
    if status == "expired":
        statuses = (data["was"] for data in timeline.of_kind("expiry"))
        yield from (_ON_EXPIRY[was] for was in statuses if was in _ON_EXPIRY)


def _when_stale(check: Data, decision: Data) -> Hint:
    objection = check["objection"]
    if check.get("reason") == "paused" or "pause" in objection or "handed to staff" in objection:
        return Hint("execution", f"it was stopped before it ran, because {objection}")
    republished = decision and check.get("version", decision["version"]) != decision["version"]
    if "live version" in objection or (republished and check.get("reason") != "state_unavailable"):
        return Hint("rule", f"the version changed while it waited, and on the second check {objection}")
    return Hint("state", f"it was allowed when first decided, but on the second check {objection}")


def _before_the_rules(decision: Data) -> Iterator[Hint]:
    reason, understood = decision.get("reason"), decision.get("understood", {})
    if reason == "paused":
        yield Hint("execution", "a pause stopped the action that the rules had chosen")
    if not decision or "facts" in decision:
        return
    if reason == "handed_off":
        yield Hint("", "the conversation was handed to staff, so the agent did nothing", is_warning=False)
    elif reason == "model_unavailable":
        yield Hint("understanding", "no model gave a usable answer, so the message was not read")
    elif reason == "low_confidence":
        yield Hint(
            "understanding", "the message was understood with too little confidence to apply the rules"
        )
    elif reason == "refused" and understood:
        yield Hint("understanding", "the customer called it off when asked for a value")
    elif reason == "refused":
        yield Hint("understanding", "the proposed call was refused before the rules were applied")
    elif understood.get("malformed") and not understood.get("confidence"):
        yield Hint("understanding", "the model gave no answer that could be read")
    else:
        yield Hint("understanding", "no intent was understood, so the rules were not applied")


def _in_the_rules(decision: Data) -> Iterator[Hint]:
    reason, lacking = decision.get("reason"), ", ".join(decision.get("missing", ()))
    if reason == "state_unavailable":
        yield Hint("state", "live state could not be read, so the rules could not decide")
    if reason == "precheck_failed":
        yield Hint("state", f"{_rule(decision)} matched, but a precheck failed on what was read")
    if dropped := ", ".join(decision.get("unevidenced", ())):
        yield Hint("understanding", f"the value given for {dropped} failed its checks and was dropped")
    if reason == "missing_value" and decision["outcome"] == "ask":
        yield Hint("understanding", f"there was no value for {lacking}, so the customer was asked", False)
    elif reason == "missing_value":
        yield Hint("state", f"there was no value for {lacking}, so the rules could not decide")
    if reason == "no_match":
        yield Hint("rule", "no rule matched these values, so the fallback replied")


def _problems_overcome(timeline: Timeline, decision: Data) -> Iterator[Hint]:
    if any(step.data.get("status") == "unknown" for step in timeline.steps):
        yield Hint("execution", "the outcome was unknown for a time")
    if decision.get("understood", {}).get("malformed"):
        yield Hint("understanding", "the model had to be asked again, as its answer could not be read")
    if timeline.summary.status in _UNFINISHED:
        yield Hint("execution", _UNFINISHED[timeline.summary.status], is_warning=False)


def _default_hint(timeline: Timeline, decision: Data) -> Hint:
    if any(step.erased_by for step in timeline.steps):
        return Hint("", "the steps that would give one have been erased", is_warning=False)
    so_far = "so far " * timeline.summary.status.startswith("awaiting")
    why = f"{so_far}everything went as {_rule(decision)} says, given the values that it read"
    return Hint("rule", why, is_warning=False)


def _rule(decision: Data) -> str:
    return f"rule {decision['rule']}" if decision.get("rule") else "the fallback"
