"""The job that proposes rules where staff keep giving the same verdict."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from rules_app import engine
from rules_app.authoring.editor.stored_rows import next_rule_id
from rules_app.models import Agent, Version
from rules_app.models.adviser import Adviser, Answer, Example, ProposedRule
from rules_app.store.versions import rulebook_of

from .jobs import enqueue_once, throttled
from .placement import place_rule
from .regions import Box, Cells, find_boxes, within

State = ProposedRule.State

# A superseded proposal can still be accepted for this long, if its evidence holds.
GRACE = timedelta(days=1)
_SHOWN_AGAINST = 20
_SETTLED = Q(state=State.DISMISSED) | Q(state=State.ACCEPTED, draft__status__in=Version.OPEN)

CONSIDERED = 2000

_MOST_KINDS = 12
_RECENT = 50


@dataclass(frozen=True)
class TypedExample:
    """An example, with its field values typed for the live rulebook."""

    example: Example
    values: dict[str, Any]


@throttled
def propose(agent_id: str) -> None:
    """Search the agent's examples for rules, and replace its open proposals with those found."""
    agent = Agent.objects.select_related("live").filter(pk=int(agent_id)).first()
    if agent is None or agent.live is None:
        return
    adviser, found = Adviser.of(agent.pk), list(_find(agent, agent.live))
    proposals = ProposedRule.objects.filter(agent=agent)
    with transaction.atomic():
        Adviser.objects.select_for_update().get(pk=adviser.pk)
        proposals.filter(state=State.ACCEPTED, draft__status=Version.Status.DISCARDED).delete()
        closed = {_key(stored) for stored in proposals.filter(_SETTLED)}
        undecided = proposals.filter(state__in=[State.OPEN, State.SUPERSEDED])
        known = {_key(stored): stored.pk for stored in undecided}
        proposals.filter(state=State.OPEN).update(state=State.SUPERSEDED, changed_at=timezone.now())
        for proposal in found:
            if _key(proposal) not in closed:
                proposal.pk = known.get(_key(proposal))
                proposal.save()
        proposals.filter(state=State.SUPERSEDED, changed_at__lt=timezone.now() - GRACE).delete()


def cells_of(proposal: ProposedRule, catalog: engine.Catalog) -> Cells | None:
    """The proposal's cells under the fields' current names, or None if they no longer fit the fields."""
    names = {old: name for name, spec in catalog.fields.items() for old in (name, *spec.formerly)}
    with suppress(KeyError, engine.InvalidValue):
        return {
            names[old]: engine.cell_from_data(catalog.fields[names[old]], data)
            for old, data in proposal.cells.items()
        }
    return None


def _key(proposal: ProposedRule) -> tuple[str, ...]:
    return proposal.held_by, proposal.action, proposal.answer, proposal.when


def _find(agent: Agent, live: Version) -> Iterator[ProposedRule]:
    rulebook = rulebook_of(live)
    held, catalog = verdicts_by_rule(agent.pk, rulebook), rulebook.catalog
    settled = list(ProposedRule.objects.filter(_SETTLED, agent=agent))
    tried = {_key(item): item for item in ProposedRule.objects.filter(agent=agent, state=State.OPEN)}
    for rule in (rule for rule in rulebook.rules if rule.id in held):
        verdicts, action = held[rule.id], rule.instruction.action.name
        rows, fields = [item.values for item in verdicts], fields_to_test(rulebook, verdicts)
        for answer in Answer.values:
            alike = [
                cells_of(item, catalog) for item in settled if (item.action, item.answer) == (action, answer)
            ]
            done = [unmasked(cells, catalog) for cells in alike if cells is not None]
            for box in find_boxes(rows, [item.example.answer == answer for item in verdicts], fields, done):
                when = engine.dump_json(_when(rule, box.cells, catalog))
                proposal = ProposedRule(agent=agent, held_by=rule.id, action=action, answer=answer, when=when)
                proposal.evidence = _evidence(box, verdicts) | {"version": live.number}
                _try_out(proposal, live, tried.get(_key(proposal)))
                yield proposal


def _try_out(proposal: ProposedRule, live: Version, earlier: ProposedRule | None) -> None:
    """Set the proposal's obstacle and consequences. Analysis is slow, so reuse those for the same version."""
    if earlier and earlier.evidence.get("version") == live.number:
        proposal.obstacle, consequences = earlier.obstacle, earlier.evidence["consequences"]
    else:
        placed = place_rule(
            rulebook_of(live), proposal.held_by, proposal.answer, proposal.cells, next_rule_id(live)
        )
        proposal.obstacle, consequences = placed.obstacle, placed.consequences
    proposal.evidence["consequences"] = consequences


def refresh_if_outdated(agent: Agent) -> None:
    """Queue a new search if another version went live, or an accepted proposal's draft was discarded."""
    proposals = ProposedRule.objects.filter(agent=agent)
    discarded = proposals.filter(state=State.ACCEPTED, draft__status=Version.Status.DISCARDED)
    evidence = proposals.filter(state=State.OPEN).values_list("evidence", flat=True)
    versions = {item.get("version") for item in evidence}
    if agent.live and (versions - {agent.live.number} or discarded.exists()):
        enqueue_once("propose", agent.pk)


def unmasked(cells: Cells, catalog: engine.Catalog) -> Cells:
    """The cells on fields that are not masked. The rest are the holder's, so every verdict passed them."""
    return {name: cell for name, cell in cells.items() if not is_masked(catalog.fields[name])}


def _when(holder: engine.Rule, found: Cells, catalog: engine.Catalog) -> dict[str, Any]:
    """The holder's cells, narrowed to `found`. A new cell that allows every value is left out."""
    cells = dict(holder.cells)
    for name, cell in found.items():
        spec = catalog.fields[name]
        every: list[Any] = [True, False] if spec.type == "boolean" else list(spec.values or ())
        if name in cells:
            cells[name] = within(cell, cells[name])
        elif not every or not all(map(cell.matches, [*every, *[None] * spec.optional])):
            cells[name] = cell
    return {name: cells[name].to_data() for name in catalog.fields if name in cells}


def _evidence(box: Box, verdicts: list[TypedExample]) -> dict[str, Any]:
    support = [verdicts[index].example for index in box.support]
    return {
        "support": len(support),
        "against": len(box.against),
        "counter_examples": [verdicts[index].example.pk for index in box.against[-_SHOWN_AGAINST:]],
        "held": len(verdicts),
        "waited_seconds": round(sum(example.waited_seconds for example in support)),
        "approvers": len({example.decided_by for example in support}),
        "requesters": len({example.subject for example in support if example.subject}),
    }


def verdicts_by_rule(agent_id: int, rulebook: engine.Rulebook) -> dict[str, list[TypedExample]]:
    """The recent examples, oldest first, grouped by the live rule that would hold each for staff today."""
    examples = Example.objects.filter(agent_id=agent_id, retired_by="").defer("text", "explanation")
    positions = {rule.id: index for index, rule in enumerate(rulebook.rules)}
    held = defaultdict(list)
    for example in reversed(examples.order_by("-pk")[:CONSIDERED]):
        values = _typed(rulebook.catalog, example.values)
        rule = _holder(rulebook, positions, example, values)
        if rule and "approval" in rule.instruction.requires and _does(rule, example.action):
            held[rule.id].append(TypedExample(example, values))
    return held


def fields_to_test(rulebook: engine.Rulebook, verdicts: list[TypedExample]) -> dict[str, bool]:
    """The fields that a new rule may test, each with whether it is a number.

    Dates are left out, because they will not recur. So are free text, and fields that most recent requests
    lack.
    """
    columns, recent, fields = rulebook.columns_for(None), verdicts[-_RECENT:], {}
    for name, spec in rulebook.catalog.fields.items():
        if spec.type == "date" or 2 * sum(name in verdict.values for verdict in recent) < len(recent):
            continue
        is_free = spec.source == "user" and name not in columns
        kinds = {verdict.values.get(name) for verdict in verdicts}
        if spec.type != "string" or (not is_free and len(kinds) <= _MOST_KINDS):
            fields[name] = spec.type in ("number", "integer")
    return fields


def is_masked(spec: engine.FieldSpec) -> bool:
    return spec.sensitive or spec.subject


def _typed(catalog: engine.Catalog, facts: dict[str, Any]) -> dict[str, Any]:
    """The facts under their fields' current names. Masked values and ones that no longer fit are left out."""
    values = {}
    for name, spec in catalog.fields.items():
        known = next((key for key in (name, *spec.formerly) if key in facts), None)
        if known is None or not spec.is_scalar or is_masked(spec) or "[masked:" in str(facts[known]):
            continue
        with suppress(engine.InvalidValue):
            absent = facts[known] is None and spec.optional
            values[name] = None if absent else engine.check_value(spec, facts[known])
    return values


def _holder(
    rulebook: engine.Rulebook, positions: dict[str, int], example: Example, values: dict[str, Any]
) -> engine.Rule | None:
    """The live rule that would decide an example.

    A cell on a masked field cannot be tested, so it is assumed to match in the rule that held the request.
    """
    winner = rulebook.winner(values)
    if example.rule in positions and (winner is None or positions[winner.id] > positions[example.rule]):
        own, fields = rulebook.rules[positions[example.rule]], rulebook.catalog.fields
        tried = {name: cell for name, cell in own.cells.items() if not is_masked(fields[name])}
        matches = (name in values and cell.matches(values[name]) for name, cell in tried.items())
        if not own.spec.disabled and all(matches):
            return own
    return winner


def _does(rule: engine.Rule, action: str) -> bool:
    return action in (rule.instruction.action.name, *rule.instruction.action.spec.formerly)
