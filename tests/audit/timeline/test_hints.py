import pytest
from django.utils import timezone

from audit_app.models import Event, RequestSummary
from audit_app.recording.events import fill
from audit_app.timeline.hints import hint_for
from audit_app.timeline.steps import Timeline, TimelineEntry

ERASED = None


def decided(status="granted", **data):
    usual = {
        "rule": "R5",
        "reason": "matched",
        "outcome": "execute",
        "requires": [],
        "version": 1,
        "facts": {},
    }
    return "decision", usual | data | {"status": status}


def unheard(reason, **data):
    return "decision", {"reason": reason, "status": "replied"} | data


def then(kind, status, **data):
    return kind, data | {"status": status}


def ran(status, **data):
    return then("execution", status, **{"reported": status} | data)


def stale(objection, **data):
    return then("release", "stale", result="stale", objection=objection, **data)


HELD = decided("awaiting_confirmation", outcome="hold", requires=["confirmation"])
FOR_STAFF = decided("awaiting_approval", outcome="hold", requires=["approval"])
YES = then("confirmation", "ready", answer="yes")
CHECKED = then("release", "granted", result="granted")
DONE = ran("succeeded")

CASES = [
    ("understanding", "too little confidence", [unheard("low_confidence")]),
    ("understanding", "no intent", [unheard("no_match", understood={"malformed": 0, "confidence": 0.9})]),
    ("understanding", "no answer that", [unheard("no_match", understood={"malformed": 3, "confidence": 0})]),
    ("understanding", "asked again", [decided(understood={"malformed": 1}), DONE]),
    ("understanding", "proposed call was refused", [unheard("refused")]),
    ("understanding", "called it off", [unheard("refused", understood={"malformed": 0})]),
    (
        "understanding",
        "order_id failed",
        [decided("asked", reason="missing_value", unevidenced=["order_id"])],
    ),
    ("understanding", "was asked", [decided("asked", reason="missing_value", outcome="ask", missing=["a"])]),
    ("understanding", "declined", [HELD, then("confirmation", "declined", answer="no")]),
    ("understanding", "went on", [HELD, then("confirmation", "declined", answer="moved_on")]),
    ("understanding", "never answered", [HELD, then("expiry", "expired", was="awaiting_confirmation")]),
    ("state", "could not be read", [decided("replied", reason="state_unavailable")]),
    ("state", "precheck failed", [decided("replied", reason="precheck_failed")]),
    ("state", "for tier", [decided("replied", reason="missing_value", outcome="reply", missing=["tier"])]),
    ("state", "parameters", [HELD, YES, stale("its parameters have changed", version=1)]),
    (
        "state",
        "not be read",
        [HELD, YES, stale("state could not be read", version=2, reason="state_unavailable")],
    ),
    ("rule", "version changed", [HELD, YES, stale("the table now decides otherwise", version=2)]),
    ("rule", "no longer accepts", [HELD, YES, stale("the live version no longer accepts its tier")]),
    ("rule", "no rule matched", [decided("replied", reason="no_match", rule=None)]),
    ("rule", "staff rejected", [FOR_STAFF, then("approval", "rejected", verdict="rejected")]),
    ("rule", ": everything went as rule R5 says", [HELD, YES, CHECKED, DONE]),
    ("rule", ": everything went as rule R5 says", [decided("replied", reason="refused")]),
    ("rule", "so far everything went", [HELD]),
    ("execution", "a pause", [decided("replied", reason="paused")]),
    ("execution", "are paused", [HELD, YES, stale("its effects are paused")]),
    ("execution", "it failed", [decided(understood={"malformed": 1}), ran("failed")]),
    ("execution", "outcome is unknown", [decided(), then("expiry", "unknown", was="granted")]),
    ("execution", "for a time", [decided(), then("expiry", "unknown", was="granted"), DONE]),
    ("execution", "not been granted", [decided("replied"), ran("replied", refused="not_granted")]),
    ("execution", "as succeeded", [decided(), DONE, ran("succeeded", refused="already_settled")]),
    ("execution", "before it started", [HELD, YES, then("expiry", "expired", was="ready")]),
    ("execution", "nobody approved", [FOR_STAFF, then("expiry", "expired", was="awaiting_approval")]),
    ("execution", "not yet reported", [decided()]),
    ("execution", "it failed", [("decision", ERASED), ran("failed")]),
    ("", "handed to staff", [unheard("handed_off")]),
    ("", "erased", [("decision", ERASED), DONE]),
    ("", "erased", [HELD, ("confirmation", ERASED), CHECKED, DONE]),
    ("", "missing", [DONE]),
    ("", "missing", [HELD, CHECKED, DONE]),
]


def event(kind, data):
    if data is ERASED:
        return Event(kind=kind, content='{"erased":9}', salt="")
    return fill(Event(kind=kind), data, timezone.now())


@pytest.mark.parametrize(("where", "why", "steps"), CASES, ids=[why for _, why, _ in CASES])
def test_the_hint_names_the_area_that_the_steps_suggest(where, why, steps):
    summary = RequestSummary(status=steps[-1][1]["status"])
    hint = hint_for(Timeline(summary, [TimelineEntry.of(event(*step)) for step in steps]))
    assert hint.area == where
    assert why in str(hint)
