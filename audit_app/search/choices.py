"""What requests are filtered and counted by, with the names that people see."""

from django.db.models import F, Q
from django.db.models.lookups import GreaterThan

from audit_app.models.index import UNCOMMON_FLAGS

from .flags import Flag
from .tallies import BANDS, IN_DOUBT

OUTCOMES = {"execute": "Run at once", "hold": "Held", "ask": "Asked", "reply": "Words only"}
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
REASONS = (
    *("matched", "refused", "handed_off", "no_match", "missing_value", "state_unavailable"),
    *("low_confidence", "precheck_failed", "step_limit", "paused"),
)


def _raised(flag: Flag) -> Q:
    raised = Q(GreaterThan(F("flags").bitand(flag.value), 0))
    return raised & Q(flags__gte=UNCOMMON_FLAGS) if flag >= UNCOMMON_FLAGS else raised


FLAGS = {
    "overruled": ("Suggestion overruled", _raised(Flag.OVERRULED)),
    "forbidden_suggestion": ("Suggestion not the model's to make", _raised(Flag.FORBIDDEN_SUGGESTION)),
    "suggested": ("The model made a suggestion", _raised(Flag.SUGGESTED)),
    "dropped": ("Evidence dropped", _raised(Flag.DROPPED)),
    "malformed": ("Malformed model answer", _raised(Flag.MALFORMED)),
    "model": ("A model was called", _raised(Flag.MODEL)),
    "fallback": ("Fallback", _raised(Flag.FALLBACK)),
    "no_intent": ("No intent", Q(intent="", erased=False)),
    "confirmation": ("Confirmation asked for", _raised(Flag.CONFIRMATION)),
    "unanswered": ("Confirmation unanswered", _raised(Flag.UNANSWERED)),
    "report_refused": ("Report refused", _raised(Flag.REPORT_REFUSED)),
    "reported_done": ("Reported as done with no open grant", _raised(Flag.REPORTED_DONE)),
    "paused_hold": ("A hold that a pause stopped", _raised(Flag.PAUSED_HOLD)),
    "not_taken_up": ("Cleared to run, and never taken up", _raised(Flag.NOT_TAKEN_UP)),
    "grant_ran_out": ("Its grant ran out", _raised(Flag.GRANT_RAN_OUT)),
    "half_done": ("A sequence stopped half done", _raised(Flag.HALF_DONE)),
    "not_half_done": ("Not left half done", ~_raised(Flag.HALF_DONE)),
    "canary": ("Canary", _raised(Flag.CANARY)),
    "shadow_disagreed": ("Shadow disagreed", _raised(Flag.SHADOW_DISAGREED)),
    "hit": ("A rule matched", ~Q(rule="") & ~Q(reason__in=IN_DOUBT)),
    "no_rule": ("No rule", Q(rule="")),
    "no_action": ("No action", Q(action="")),
    "timed": ("Latency recorded", Q(milliseconds__isnull=False)),
    "erased": ("Erased", Q(erased=True)),
    "real": ("Not a dry run", ~Q(status="dry_run")),
}
BAND_ENDS = dict(zip(BANDS, (*BANDS[1:], None), strict=True))


def duration(milliseconds: int) -> str:
    return f"{milliseconds} ms" if milliseconds < 1000 else f"{milliseconds / 1000:g} s"


def band_label(start: int) -> str:
    if (end := BAND_ENDS[start]) is None:
        return f"{duration(start)} or more"
    return f"{duration(start)} to {duration(end)}" if start else f"Under {duration(end)}"
