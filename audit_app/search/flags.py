"""The flags that mark notable things about a request, such as a fallback or a refused report."""

from collections.abc import Mapping
from enum import IntFlag
from typing import Any

from audit_app.models import Event


class Flag(IntFlag):
    """The bits are stored, so their values must not change. The common flags are below `UNCOMMON_FLAGS`."""

    MODEL = 1
    SUGGESTED = 2
    CONFIRMATION = 4
    OVERRULED = 8
    FORBIDDEN_SUGGESTION = 16
    DROPPED = 32
    MALFORMED = 64
    FALLBACK = 128
    CANARY = 256
    SHADOW_DISAGREED = 512
    REPORT_REFUSED = 1024
    UNANSWERED = 2048
    HALF_DONE = 4096
    REPORTED_DONE = 8192
    PAUSED_HOLD = 16384
    NOT_TAKEN_UP = 32768
    GRANT_RAN_OUT = 65536


def flags_of(kind: str, content: Mapping[str, Any]) -> Flag:
    """Return the flags that one event sets on its request."""
    raised: dict[Flag, object] = {
        Flag.MODEL: content.get("model_calls"),
        Flag.SHADOW_DISAGREED: (content.get("shadow") or {}).get("result") == "different",
        Flag.REPORT_REFUSED: kind == Event.Kind.EXECUTION and content.get("refused"),
        Flag.UNANSWERED: content.get("was") == "awaiting_confirmation" or content.get("answer") == "moved_on",
        Flag.HALF_DONE: content.get("half_done"),
        Flag.NOT_TAKEN_UP: content.get("was") in ("ready", "checking"),
        Flag.GRANT_RAN_OUT: content.get("was") == "granted",
        Flag.REPORTED_DONE: content.get("refused") and content.get("reported") == "succeeded",
        Flag.PAUSED_HOLD: kind == Event.Kind.RELEASE and content.get("reason") == "paused",
    }
    if kind == Event.Kind.DECISION:
        understood = content.get("understood") or {}
        raised |= {
            Flag.SUGGESTED: content.get("suggestion"),
            Flag.OVERRULED: content.get("suggestion") and not _went_as_suggested(content),
            Flag.FORBIDDEN_SUGGESTION: understood.get("suggestion_flagged"),
            Flag.DROPPED: content.get("dropped") or content.get("unevidenced"),
            Flag.MALFORMED: understood.get("malformed"),
            Flag.FALLBACK: content.get("reason") == "no_match",
            Flag.CANARY: content.get("canary"),
            Flag.CONFIRMATION: content.get("status") == "awaiting_confirmation",
        }
    return Flag(sum(flag for flag, holds in raised.items() if holds))


def _went_as_suggested(decision: Mapping[str, Any]) -> bool:
    suggestion, reason = decision["suggestion"], decision.get("reason")
    if suggestion == "ASK_INTENT":
        return reason in ("no_match", "low_confidence")
    if decision.get("outcome") == "ask":
        return suggestion in {f"ASK_{name.upper()}" for name in decision.get("missing") or ()} or (
            suggestion == decision.get("action") and suggestion.startswith("ASK_")
        )
    stopped = reason in ("precheck_failed", "state_unavailable", "step_limit", "paused")
    return suggestion == decision.get("action") and bool(decision.get("fired")) and not stopped
