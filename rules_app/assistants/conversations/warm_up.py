"""Loading what a turn needs before its message comes: the classifier, word lists and the client for models.

That takes about a second and 100 MB, so a server that only gates tool calls never does it.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from django.db import connection

from audit_app.models import Event
from rules_app import engine, language
from rules_app.integrations.providers.services import endpoints
from rules_app.language.consent import yes_or_no
from rules_app.language.understanding.built_in import guess_intent
from rules_app.models import Agent, Version
from rules_app.store.versions import rulebook_of

RECENT_EVENTS = 1000
MAX_AGENTS = 8
_MESSAGE = "Yes, I would like some help with my order"

# A fault here is left for the turn to report, which meets it again.
_background = ThreadPoolExecutor(1, "warm-up")


def warm_up(rulebook: engine.Rulebook, models: Sequence[language.Endpoint]) -> None:
    _background.submit(_load, rulebook, models)


def warm_up_for_recent_turns() -> None:
    """For a server that has just started."""

    def load() -> None:
        with closing(connection):
            for version in versions_in_conversation():
                _load(rulebook_of(version), endpoints())

    _background.submit(load)


def versions_in_conversation() -> list[Version]:
    """The live versions of the agents that took a turn among the latest events."""
    latest = Event.objects.order_by("-pk").values("pk")[:RECENT_EVENTS]
    turns = Event.objects.filter(pk__in=latest, kind=Event.Kind.DECISION, content__contains='"understood":')
    live = Agent.objects.filter(slug__in=turns.values("agent")).values("live")
    return list(Version.objects.filter(pk__in=live)[:MAX_AGENTS])


def _load(rulebook: engine.Rulebook, models: Sequence[language.Endpoint]) -> None:
    if models:
        language.Model(models, seconds=0)
    guess_intent(rulebook, _MESSAGE)
    yes_or_no.read(_MESSAGE)
