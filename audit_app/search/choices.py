"""The values that requests are filtered and counted by, with their labels."""

from django.db.models import F, Q
from django.db.models.lookups import GreaterThan

from audit_app.models.index import UNCOMMON_FLAGS

from .flags import Flag
from .tallies import BANDS, UNDECIDED_REASONS

OUTCOMES = {"execute": "Run at once", "hold": "Held", "ask": "Asked", "reply": "Words only"}
# What enforcing would have done with a call that was only observed, and the colour of its badge.
VERDICTS = {
    "refused": ("Would be refused", "refused"),
    "approval": ("Would wait for staff", "hold"),
    "confirmation": ("Would wait for a yes", "hold"),
    "asked": ("Would ask for a value", "ask"),
    "unavailable": ("Would stop for lack of state", "unavailable"),
    "changed": ("Would run differently", "changed"),
    "uncovered": ("No rule covers it", "fallback"),
    "allowed": ("Would be allowed", "passed"),
}
STATUSES = (
    "replied",
    "asked",
    "awaiting_confirmation",
    "awaiting_approval",
    "ready",
    "granted",
    "running",
    "succeeded",
    "failed",
    "unknown",
    "declined",
    "rejected",
    "expired",
    "stale",
    "dry_run",
)
REASONS = {
    "matched": "A rule matched",
    "refused": "Refused",
    "handed_off": "Handed off",
    "no_match": "No rule matched",
    "missing_value": "A value was missing",
    "state_unavailable": "State could not be read",
    "low_confidence": "Not understood",
    "model_unavailable": "No model answered",
    "precheck_failed": "A precheck failed",
    "step_limit": "Too many steps",
    "paused": "Paused",
}


def _has_flag(flag: Flag) -> Q:
    is_set = Q(GreaterThan(F("flags").bitand(flag.value), 0))
    return is_set & Q(flags__gte=UNCOMMON_FLAGS) if flag >= UNCOMMON_FLAGS else is_set


FLAGS = {
    "overruled": ("Suggestion overruled", _has_flag(Flag.OVERRULED)),
    "forbidden_suggestion": ("Suggestion that the model may not make", _has_flag(Flag.FORBIDDEN_SUGGESTION)),
    "suggested": ("The model made a suggestion", _has_flag(Flag.SUGGESTED)),
    "dropped": ("Evidence dropped", _has_flag(Flag.DROPPED)),
    "malformed": ("Malformed model answer", _has_flag(Flag.MALFORMED)),
    "model": ("A model was called", _has_flag(Flag.MODEL)),
    "fallback": ("Fallback", _has_flag(Flag.FALLBACK)),
    "no_intent": ("No intent", Q(intent="", erased=False)),
    "confirmation": ("Confirmation asked for", _has_flag(Flag.CONFIRMATION)),
    "unanswered": ("Confirmation unanswered", _has_flag(Flag.UNANSWERED)),
    "report_refused": ("Report refused", _has_flag(Flag.REPORT_REFUSED)),
    "reported_done": ("Reported as done with no open grant", _has_flag(Flag.REPORTED_DONE)),
    "paused_hold": ("Hold stopped by a pause", _has_flag(Flag.PAUSED_HOLD)),
    "not_taken_up": ("Cleared to run, but never started", _has_flag(Flag.NOT_TAKEN_UP)),
    "grant_ran_out": ("Grant expired", _has_flag(Flag.GRANT_RAN_OUT)),
    "half_done": ("A sequence stopped half done", _has_flag(Flag.HALF_DONE)),
    "not_half_done": ("Not left half done", ~_has_flag(Flag.HALF_DONE)),
    "canary": ("Canary", _has_flag(Flag.CANARY)),
    "shadow_disagreed": ("Shadow disagreed", _has_flag(Flag.SHADOW_DISAGREED)),
    "hit": ("A rule matched", ~Q(rule="") & ~Q(reason__in=UNDECIDED_REASONS)),
    "no_rule": ("No rule", Q(rule="")),
    "no_action": ("No action", Q(action="")),
    "timed": ("Latency recorded", Q(milliseconds__isnull=False)),
    "erased": ("Erased", Q(erased=True)),
    "unnamed": ("No intent, or an erased one", Q(intent="")),
    "observed": ("Only observed", ~Q(observed="")),
    "enforced": ("Enforced", Q(observed="")),
    "real": ("Not a dry run", ~Q(status="dry_run")),
}
BAND_ENDS = dict(zip(BANDS, (*BANDS[1:], None), strict=True))


def duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:g} s"


def band_label(start: int) -> str:
    if (end := BAND_ENDS[start]) is None:
        return f"{duration(start)} or more"
    return f"{duration(start)} to {duration(end)}" if start else f"Under {duration(end)}"
