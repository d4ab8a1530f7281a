"""A shadow version decides beside the live one, on the same state. It cannot affect the live decision."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app import sql
from audit_app.recording.masks import EventParts, Mask
from rules_app import engine
from rules_app.gate.history import History
from rules_app.gate.live import LiveRuling
from rules_app.gate.observation import Proposed
from rules_app.gate.screen import Proposal
from rules_app.gate.sensitive import mask_for
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent, Comparison, Conversation, Trial
from rules_app.store.versions import behaviour_of, rulebook_of

from .behaviour import UNCHECKED, Behaviour, Contrast
from .bridge import bridge
from .other_version import try_as_proposed, try_under

# The longest that a customer waits for lookups which only the shadow makes.
LOOKUP_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Shadowed:
    trial: Trial
    contrast: Contrast
    explanation: str
    mask: Mask

    def event_parts(self) -> EventParts:
        after, result = self.contrast.after, self.contrast.result
        summary = {"version": self.trial.version.number, "result": result, "explanation": self.explanation}
        params = {"shadow_params": after.params} if after and result == "different" else {}
        return EventParts({"shadow": summary}, params)

    def save(self, request_id: UUID) -> None:
        result = self.contrast.result
        change = "" if result == "same" else str(self.contrast)
        live, shadow = ((side and side.rule) or "" for side in (self.contrast.before, self.contrast.after))
        comparison = sql.new(
            Comparison,
            trial=self.trial,
            request_id=request_id,
            day=timezone.localdate(),
            result=result,
            change=change,
            live_rule=live,
            shadow_rule=shadow,
        )
        sql.insert(comparison)


def is_outdated(trial: Trial) -> bool:
    """Whether the trial's draft has been edited, since the trial began, in a way that affects decisions."""
    return behaviour_of(trial.version) != trial.behaviour


def shadow_of(
    agent: Agent, conversation: Conversation, ruling: LiveRuling, confidence: object
) -> Shadowed | None:
    """The shadow's decision, unless its draft was edited. Call it before the commit, in no transaction."""
    trial = agent.shadow if agent.shadow_id else None
    if trial is None or ruling.version.pk != agent.live_id:
        return None
    return _safely(agent, trial, lambda: _decide(agent, trial, conversation, ruling, confidence))


def shadow_of_observed(
    agent: Agent, conversation: Conversation, proposed: Proposed, situation: engine.Situation
) -> Shadowed | None:
    """`shadow_of`, for a call that no table saw: there is no live version, or that refused the call."""
    if (trial := agent.shadow if agent.shadow_id else None) is None:
        return None

    def decide() -> Shadowed:
        rulebook, proposal = rulebook_of(trial.version), Proposal(proposed.tool, proposed.arguments)
        lookups, history = _SameAnswers(agent, {}), History(agent, conversation, rulebook.catalog)
        before = Behaviour("reply", stopped_by="refused") if agent.live_id else UNCHECKED
        now, world = replace(situation, now=timezone.now()), engine.World(lookups, history)
        tried = try_as_proposed(rulebook, before, proposal, now, world, proposed.messages)
        return _shadowed(trial, *tried, lookups, history)

    return _safely(agent, trial, decide)


def _safely(agent: Agent, trial: Trial, decide: Callable[[], Shadowed]) -> Shadowed | None:
    try:
        return None if is_outdated(trial) else decide()
    except Exception:
        logger.exception("The shadow of %s failed", agent.slug)
        return Shadowed(trial, Contrast(None, doubt="It failed; the server's log has the cause."), "", Mask())


def _decide(
    agent: Agent, trial: Trial, conversation: Conversation, ruling: LiveRuling, confidence: object
) -> Shadowed:
    rulebook, live = rulebook_of(trial.version), ruling.evaluation
    across = bridge(ruling.rulebook, rulebook)
    lookups, history = _SameAnswers(agent, ruling.answers), History(agent, conversation, rulebook.catalog)
    before = Behaviour.of(live.decision, ruling.rulebook.catalog).across(across)
    situation = across.of_situation(live.facts.situation)
    contrast, evaluation = try_under(
        rulebook, across, before, situation, engine.World(lookups, history), confidence
    )
    return _shadowed(trial, contrast, evaluation, lookups, history)


def _shadowed(
    trial: Trial,
    contrast: Contrast,
    evaluation: engine.Evaluation | None,
    lookups: "_SameAnswers",
    history: History,
) -> Shadowed:
    rulebook = rulebook_of(trial.version)
    if evaluation is None:
        return Shadowed(trial, contrast, contrast.doubt or f"{contrast.after}.", Mask())
    if lookups.failed and evaluation.decision.reason == "state_unavailable":
        contrast = replace(
            contrast, after=None, doubt="A lookup that only this version makes gave no answer."
        )
    values = evaluation.facts.values
    mask = mask_for(rulebook.catalog, values).including(values)
    mask = Mask.joined(mask, history.mask)
    return Shadowed(trial, contrast, contrast.doubt or engine.explain(rulebook, evaluation), mask)


class _SameAnswers:
    """Lookups for the shadow, which reuse the answers that the live version got."""

    def __init__(self, agent: Agent, answers: dict[engine.Call, Any]) -> None:
        self._answers, self._lookups = dict(answers), LiveLookups(agent, LOOKUP_SECONDS)

    def __call__(self, calls: Sequence[engine.Call]) -> list[Any]:
        if new := [call for call in calls if call not in self._answers]:
            self._answers |= zip(new, self._lookups(new), strict=True)
        return [self._answers[call] for call in calls]

    @property
    def failed(self) -> bool:
        return any(isinstance(answer, engine.Unavailable) for answer in self._lookups.answers.values())
