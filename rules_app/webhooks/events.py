"""What a webhook can hear of."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from django.urls import reverse


class Kind(NamedTuple):
    """`page` gives the path at which a person deals with it, from the notice's data."""

    label: str
    page: Callable[[Mapping[str, Any]], str]


EVENTS = {
    "request.unknown": Kind(
        "An action's outcome is unknown", lambda data: reverse("unknown-outcomes", args=[data["agent"]])
    ),
    "release.rolled_back": Kind(
        "A release was rolled back", lambda data: reverse("agent", args=[data["agent"]])
    ),
    "audit.verification_failed": Kind("The record failed its verification", lambda data: reverse("proof")),
}
TEST = "webhook.test"


def label_of(event: str) -> str:
    return EVENTS[event].label if event in EVENTS else "A test" if event == TEST else event
