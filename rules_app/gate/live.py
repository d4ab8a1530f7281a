"""Evaluating on live state: the clock, lookups, history and run, under the conversation's version."""

import time
from dataclasses import dataclass, replace
from typing import Any

from django.utils import timezone

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Request, Version
from rules_app.store.versions import rulebook_of

from .controls import version_for
from .evaluate import Ruling, evaluate
from .history import History, run_so_far
from .tool_lookups import ToolLookups, ToolResults, named, tools_called


@dataclass(frozen=True, kw_only=True)
class LiveRuling(Ruling):
    """`answers` are those of its lookups, which a shadow version reuses."""

    version: Version
    milliseconds: int
    lookup_milliseconds: int
    answers: dict[engine.Call, Any]
    history: History

    def event_parts(self) -> EventParts:
        version = {"version": self.version.number, "digest": self.version.digest}
        times = {"milliseconds": self.milliseconds, "lookup_milliseconds": self.lookup_milliseconds}
        return super().event_parts() | self.history.event_parts() | EventParts(version | times)


def rule_on(
    request: Request,
    situation: engine.Situation,
    run_step: int,
    later_step: tuple[str, str] | None = None,
    *,
    trace: bool = False,
    tool_results: ToolResults | None = None,
) -> LiveRuling:
    """`evaluate` for a live request. It makes network calls, so call it outside any transaction.

    With `tool_results`, it raises `LookupsNeeded` if they lack one that the rules read.
    """
    agent, started = request.agent, time.monotonic()
    version = version_for(agent, situation.conversation["id"])
    rulebook = rulebook_of(version)
    history = History(agent, request.conversation, rulebook.catalog)
    lookups = LiveLookups(agent, run_id=request.run_id)
    situation, in_run = replace(situation, now=timezone.now()), Mask()
    if request.run_id:
        run, in_run = run_so_far(request.run_id, run_step, rulebook.catalog)
        situation = replace(situation, run=run)

    def foresee(world: engine.World) -> None:
        if not later_step:
            intent = rulebook.catalog.aliases.get(situation.intent, situation.intent)
            rulebook.facts(situation, world).resolve(rulebook.reads_for(intent).lookups)

    reads = rulebook.catalog.read_tools
    world = engine.World(
        ToolLookups(lookups, tool_results, version.pk, foresee, reads), history, is_plain=True
    )
    ruling = evaluate(rulebook, situation, world, later_step, trace=trace)
    mask = Mask.joined(ruling.mask, history.mask, in_run)
    return LiveRuling(
        rulebook,
        ruling.by_table,
        mask if mask.names == ruling.mask.names else mask.including(ruling.by_table.facts.values),
        tool_calls=named(tools_called(ruling.by_table), reads) if tool_results else None,
        version=version,
        milliseconds=round(1000 * (time.monotonic() - started)),
        lookup_milliseconds=round(1000 * lookups.seconds_spent),
        answers=lookups.answers,
        history=history,
    )
