"""The events that a webhook can subscribe to."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from django.urls import reverse


class Kind(NamedTuple):
    """One kind of event. `page` takes the notice's data, and returns the path of the page to act on it."""

    label: str
    page: Callable[[Mapping[str, Any]], str]


def _in_inbox(data: Mapping[str, Any]) -> str:
    return reverse("inbox-request", args=[data["agent"], data["request_id"]])


def _run_page(data: Mapping[str, Any]) -> str:
    return reverse("run", args=[data["agent"], data["run_id"]])


EVENTS = {
    "approval.needed": Kind("A request needs approval", _in_inbox),
    "approval.decided": Kind("A request was approved or rejected", _in_inbox),
    "approval.finished": Kind("A request that needed approval has ended", _in_inbox),
    "request.unknown": Kind(
        "An action's outcome is unknown", lambda data: reverse("unknown-outcomes", args=[data["agent"]])
    ),
    "run.awaiting_confirmation": Kind("A run waits for confirmation", _run_page),
    "run.ended": Kind("A run has ended", _run_page),
    "release.rolled_back": Kind(
        "A release was rolled back", lambda data: reverse("agent", args=[data["agent"]])
    ),
    "audit.verification_failed": Kind("The record failed its verification", lambda data: reverse("proof")),
}
TEST = "webhook.test"


def label_of(event: str) -> str:
    return EVENTS[event].label if event in EVENTS else "A test" if event == TEST else event
