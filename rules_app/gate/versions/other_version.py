"""Deciding a call under another version, without guessing inputs that only that version needs."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from rules_app import engine
from rules_app.gate.screen import Proposal, screen, texts_in, under_field_names, with_evidence

from .behaviour import UNCHECKED, Behaviour, Contrast
from .bridge import Bridge


def try_under(
    rulebook: engine.Rulebook,
    bridge: Bridge,
    before: Behaviour,
    situation: engine.Situation,
    world: engine.World,
    confidence: object = None,
) -> tuple[Contrast, engine.Evaluation | None]:
    """Decide under `rulebook`, and compare with `before`.

    `before` and `situation` must already be in the rulebook's names. A tool call has no `confidence`.
    """
    catalog = rulebook.catalog
    if confidence is not None and float(str(confidence)) < float(catalog.settings.confidence_threshold):
        return Contrast(before, Behaviour("ask", stopped_by="low_confidence")), None
    if catalog.intents and situation.intent not in catalog.aliases:
        if confidence is None:
            return Contrast(before, Behaviour("reply", stopped_by="refused")), None
        return Contrast(before, doubt="This version lacks the intent that was understood."), None
    try:
        evaluation = rulebook.evaluate(situation, world)
    except engine.InvalidInput:
        return Contrast(before, Behaviour("reply", stopped_by="invalid")), None
    lacking = bridge.lacking_from(situation) - _unread(rulebook, evaluation)
    if needed := decisive(rulebook, evaluation, lacking) | (lacking & _needs(evaluation)):
        return Contrast(
            before, doubt=f"It needs {', '.join(sorted(needed))}, which was not asked for then."
        ), evaluation
    return Contrast(before, Behaviour.of(evaluation.worded_as(before.params).decision, catalog)), evaluation


def try_as_proposed(
    rulebook: engine.Rulebook,
    before: Behaviour,
    proposal: Proposal,
    situation: engine.Situation,
    world: engine.World,
    messages: list[dict[str, Any]] | None = None,
) -> tuple[Contrast, engine.Evaluation | None]:
    """`try_under`, for an observed call that never reached a table, and so must be screened first.

    `proposal` has the tool's own names, and `situation` has all but the call. Without the `messages`, every
    value is taken to have evidence.
    """
    catalog = rulebook.catalog
    proposal = under_field_names(proposal, catalog)
    if messages is not None:
        proposal = with_evidence(proposal, catalog, *texts_in(messages), now=situation.now)
    proposal = screen(proposal, rulebook)
    if proposal.refusal:
        return Contrast(before, Behaviour("reply", stopped_by="refused")), None
    situation = replace(
        situation, intent=proposal.intent, entities=proposal.entities, dropped=proposal.dropped
    )
    contrast, evaluation = try_under(rulebook, Bridge(catalog, catalog), before, situation, world)
    if contrast.after and contrast.after.stopped_by == "invalid":
        return Contrast(before, Behaviour("reply", stopped_by="refused")), None
    if before == UNCHECKED and contrast.after and contrast.after.outcome == "execute":
        return Contrast(contrast.after, contrast.after), evaluation
    return contrast, evaluation


def decisive(rulebook: engine.Rulebook, evaluation: engine.Evaluation, unsure: Collection[str]) -> set[str]:
    """The `unsure` names that could, with another value, have changed which rule fired or a precheck."""
    if not unsure:
        return set()
    facts = evaluation.facts

    def roots(*names: str) -> set[str]:
        given = facts.situation.facts.keys() - set(unsure)
        return set(facts.catalog.closure(names, known=given)).intersection(unsure)

    checks = evaluation.action.prechecks if evaluation.action else ()
    found = roots(*(name for check in checks for name in check.expression.reads))
    doubtful = {name for name in rulebook.columns_for(facts.values.get("intent")) if roots(name)}
    if doubtful:
        sure = {name: value for name, value in facts.values.items() if name not in doubtful}
        for trace in engine.trace_rules(
            rulebook.rules, engine.Reading(sure, doubtful | facts.gaps.keys(), {})
        ):
            if trace.verdict == "in_doubt":
                found |= roots(*trace.cells)
    return found


def _unread(rulebook: engine.Rulebook, evaluation: engine.Evaluation) -> set[str]:
    """The missing inputs that no cell tests and that nothing waits for, such as one in a branch not taken."""
    facts = evaluation.facts
    awaited = {root for name, gap in facts.gaps.items() for root in gap.roots if root != name}
    tested = rulebook.columns_for(facts.values.get("intent"))
    return facts.gaps.keys() - {*awaited, *tested, *evaluation.decision.missing}


def _needs(evaluation: engine.Evaluation) -> set[str]:
    needs = evaluation.action.needs if evaluation.action else ()
    return {*evaluation.facts.catalog.closure(needs), *evaluation.decision.missing}
