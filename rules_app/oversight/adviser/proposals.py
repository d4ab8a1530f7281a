"""Proposing rules from people's verdicts."""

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
from rules_app.authoring.editor.rules import next_rule_id
from rules_app.models import Agent, Version
from rules_app.models.adviser import Adviser, Answer, Example, ProposedRule
from rules_app.store.versions import rulebook_of

from .jobs import soon, sparing
from .placement import place_rule
from .regions import Box, Cells, find_boxes, within

State = ProposedRule.State

# A proposal that a newer one replaced can be accepted for this long, if its evidence still holds.
GRACE = timedelta(days=1)
_SHOWN_AGAINST = 20
_SETTLED = Q(state=State.DISMISSED) | Q(state=State.ACCEPTED, draft__status__in=Version.OPEN)

CONSIDERED = 2000

_MOST_KINDS = 12
_RECENT = 50


@dataclass(frozen=True)
class Verdict:
    example: Example
    values: dict[str, Any]


@sparing
def propose(agent_id: str) -> None:
    agent = Agent.objects.select_related("live").filter(pk=int(agent_id)).first()
    if agent is None or agent.live is None:
        return
    adviser, found = Adviser.of(agent.pk), list(_find(agent, agent.live))
    proposals = ProposedRule.objects.filter(agent=agent)
    with transaction.atomic():
        Adviser.objects.select_for_update().get(pk=adviser.pk)
        proposals.filter(state=State.ACCEPTED, draft__status=Version.Status.DISCARDED).delete()
        closed = {_key(one) for one in proposals.filter(_SETTLED)}
        known = {_key(one): one.pk for one in proposals.filter(state__in=[State.OPEN, State.SUPERSEDED])}
        proposals.filter(state=State.OPEN).update(state=State.SUPERSEDED, changed_at=timezone.now())
        for proposal in found:
            if _key(proposal) not in closed:
                proposal.pk = known.get(_key(proposal))
                proposal.save()
        proposals.filter(state=State.SUPERSEDED, changed_at__lt=timezone.now() - GRACE).delete()


def cells_of(proposal: ProposedRule, catalog: engine.Catalog) -> Cells | None:
    """Under today's names. None where the fields have changed so that it no longer fits."""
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
    tried = {_key(one): one for one in ProposedRule.objects.filter(agent=agent, state=State.OPEN)}
    for rule in (rule for rule in rulebook.rules if rule.id in held):
        verdicts, action = held[rule.id], rule.instruction.action.name
        rows, fields = [one.values for one in verdicts], fields_to_test(rulebook, verdicts)
        for answer in Answer.values:
            alike = [
                cells_of(one, catalog) for one in settled if (one.action, one.answer) == (action, answer)
            ]
            done = [unmasked(cells, catalog) for cells in alike if cells is not None]
            for box in find_boxes(rows, [one.example.answer == answer for one in verdicts], fields, done):
                when = engine.dump_json(_when(rule, box.cells, catalog))
                proposal = ProposedRule(agent=agent, held_by=rule.id, action=action, answer=answer, when=when)
                proposal.evidence = _evidence(box, verdicts) | {"version": live.number}
                _try_out(proposal, live, tried.get(_key(proposal)))
                yield proposal


def _try_out(proposal: ProposedRule, live: Version, earlier: ProposedRule | None) -> None:
    """Analysis is slow on a large table, so the same rule is not tried twice on one version."""
    if earlier and earlier.evidence.get("version") == live.number:
        proposal.obstacle, consequences = earlier.obstacle, earlier.evidence["consequences"]
    else:
        placed = place_rule(
            rulebook_of(live), proposal.held_by, proposal.answer, proposal.cells, next_rule_id(live)
        )
        proposal.obstacle, consequences = placed.obstacle, placed.consequences
    proposal.evidence["consequences"] = consequences


def refresh_if_outdated(agent: Agent) -> None:
    """Verdicts set off a search, but a new live version or a discarded draft changes its result too."""
    proposals = ProposedRule.objects.filter(agent=agent)
    discarded = proposals.filter(state=State.ACCEPTED, draft__status=Version.Status.DISCARDED)
    versions = {
        one.get("version") for one in proposals.filter(state=State.OPEN).values_list("evidence", flat=True)
    }
    if agent.live and (versions - {agent.live.number} or discarded.exists()):
        soon("propose", agent.pk)


def unmasked(cells: Cells, catalog: engine.Catalog) -> Cells:
    """A cell on a masked field is the holder's own, which every verdict under it has passed."""
    return {name: cell for name, cell in cells.items() if not is_masked(catalog.fields[name])}


def _when(holder: engine.Rule, found: Cells, catalog: engine.Catalog) -> dict[str, Any]:
    """The holder's cells, narrowed. A cell that lists every value of its field is left out."""
    cells = dict(holder.cells)
    for name, cell in found.items():
        spec = catalog.fields[name]
        every: list[Any] = [True, False] if spec.type == "boolean" else list(spec.values or ())
        if name in cells:
            cells[name] = within(cell, cells[name])
        elif not every or not all(map(cell.matches, [*every, *[None] * spec.optional])):
            cells[name] = cell
    return {name: cells[name].to_data() for name in catalog.fields if name in cells}


def _evidence(box: Box, verdicts: list[Verdict]) -> dict[str, Any]:
    support = [verdicts[place].example for place in box.support]
    return {
        "support": len(support),
        "against": len(box.against),
        "counter_examples": [verdicts[place].example.pk for place in box.against[-_SHOWN_AGAINST:]],
        "held": len(verdicts),
        "waited_seconds": round(sum(one.waited_seconds for one in support)),
        "approvers": len({one.decided_by for one in support}),
        "requesters": len({one.subject for one in support if one.subject}),
    }


def verdicts_by_rule(agent_id: int, rulebook: engine.Rulebook) -> dict[str, list[Verdict]]:
    """From old to new."""
    examples = Example.objects.filter(agent_id=agent_id, retired_by="").defer("text", "explanation")
    places = {rule.id: place for place, rule in enumerate(rulebook.rules)}
    held = defaultdict(list)
    for example in reversed(examples.order_by("-pk")[:CONSIDERED]):
        values = _typed(rulebook.catalog, example.values)
        rule = _holder(rulebook, places, example, values)
        if rule and "approval" in rule.instruction.requires and _does(rule, example.action):
            held[rule.id].append(Verdict(example, values))
    return held


def fields_to_test(rulebook: engine.Rulebook, verdicts: list[Verdict]) -> dict[str, bool]:
    """Those that a new rule may test, and whether each is a number.

    Not a date, which will not recur; not free text; and none that most recent requests have lacked.
    """
    columns, recent, fields = rulebook.columns_for(None), verdicts[-_RECENT:], {}
    for name, spec in rulebook.catalog.fields.items():
        if spec.type == "date" or 2 * sum(name in one.values for one in recent) < len(recent):
            continue
        is_free = spec.source == "user" and name not in columns
        kinds = {one.values.get(name) for one in verdicts}
        if spec.type != "string" or (not is_free and len(kinds) <= _MOST_KINDS):
            fields[name] = spec.type in ("number", "integer")
    return fields


def is_masked(spec: engine.FieldSpec) -> bool:
    return spec.sensitive or spec.subject


def _typed(catalog: engine.Catalog, facts: dict[str, Any]) -> dict[str, Any]:
    """Under today's names, without what is masked or no longer fits its field."""
    values = {}
    for name, spec in catalog.fields.items():
        known = next((one for one in (name, *spec.formerly) if one in facts), None)
        if known is None or not spec.is_scalar or is_masked(spec) or "[masked:" in str(facts[known]):
            continue
        try:
            absent = facts[known] is None and spec.optional
            values[name] = None if absent else engine.check_value(spec, facts[known])
        except engine.InvalidValue:
            continue
    return values


def _holder(
    rulebook: engine.Rulebook, places: dict[str, int], example: Example, values: dict[str, Any]
) -> engine.Rule | None:
    """A cell on a masked field cannot be tried, so it is taken to match in the rule that did hold it."""
    winner = rulebook.winner(values)
    if example.rule in places and (winner is None or places[winner.id] > places[example.rule]):
        own, fields = rulebook.rules[places[example.rule]], rulebook.catalog.fields
        tried = {name: cell for name, cell in own.cells.items() if not is_masked(fields[name])}
        if not own.spec.disabled and all(
            name in values and tried[name].matches(values[name]) for name in tried
        ):
            return own
    return winner


def _does(rule: engine.Rule, action: str) -> bool:
    return action in (rule.instruction.action.name, *rule.instruction.action.spec.formerly)
