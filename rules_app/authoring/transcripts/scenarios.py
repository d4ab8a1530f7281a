"""Turning a replayed call into a scenario that expects what the version made of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta
from itertools import count
from typing import Any

from django.db import transaction

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.authoring.replay.masked_values import Hidden
from rules_app.authoring.replay.replayer import with_stand_ins
from rules_app.authoring.replay.scenarios import anonymous_given
from rules_app.authoring.simulator.decisions import case_of, save_scenario
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.gate.transcripts.replay import ReplayedCall
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Version
from rules_app.store.versions import Data, rulebook_of

from .results import rule_label, tool_label


@transaction.atomic
def save_call(*, call: ReplayedCall, mask: Mask, version: Version, user: Any) -> tuple[Version, str]:
    """Adds the scenario to `version`, or to a new draft if that is not open. Returns the draft and the name.

    A published scenario can never be erased, so it has made-up values in place of the customer's.
    """
    rulebook = rulebook_of(version)
    case = scenario_of(call, mask, rulebook)
    for stored in rulebook.document.get("scenarios", ()):
        if case_of(stored) == case:
            raise Refused(f"The scenario “{stored.get('name')}” already has this case.")
    title = f"{tool_label(rulebook, call.call.tool)}: {rule_label(rulebook, call.rule or '')}"
    title = mask.apply(title)[:150]
    taken = {scenario.spec.name for scenario in rulebook.scenarios}
    name = next(one for n in count(1) if (one := title if n == 1 else f"{title} ({n})") not in taken)
    draft = version if version.is_open else copy_version(source=version, user=user)
    case["description"] = "From a transcript, with made-up names and ids."
    save_scenario(version=draft, user=user, rulebook=rulebook, name=name, scenario=case)
    return draft, name


def scenario_of(call: ReplayedCall, mask: Mask, rulebook: engine.Rulebook) -> Data:
    if call.plan.ruling is None:
        raise Refused("The decision table did not decide this call, so it cannot become a scenario.")
    real = call.plan.ruling.evaluation
    given = rulebook.situation(call.given)
    masked = replace(
        given,
        entities=mask.by_name(given.entities),
        context=mask.by_name(given.context),
        state=mask.by_name(given.state),
        facts=mask.by_name(given.facts),
        history=mask.apply(given.history),
        dropped=dict.fromkeys(given.dropped, "the conversation does not support it"),
    )
    read = {"facts": mask.by_name(real.facts.field_values()), "without_value": list(real.facts.gaps)}
    hidden = Hidden(rulebook.catalog, masked)
    masked, stood_in = with_stand_ins(read, bridge(rulebook, rulebook), masked, hidden)
    alike = {name: _alike(rulebook, name, real.facts.values[name], masked.facts[name]) for name in stood_in}
    masked = replace(masked, facts={**masked.facts, **alike})
    decision = real.decision.to_data()
    expect = {key: decision[key] for key in ("outcome", "reason", "requires")}
    expect |= {"action": decision["action"]} if decision["action"] else {}
    return {"given": anonymous_given(rulebook, masked, real), "expect": expect}


def _alike(rulebook: engine.Rulebook, name: str, real: Any, sample: Any) -> Any:
    """A stand-in for a sensitive value that hits the same cells. It comes from the cells, not the value."""
    spec = rulebook.catalog.fields[name]
    cells = [rule.cells[name] for rule in rulebook.rules if name in rule.cells]
    candidates = (one for one in (sample, *_near(cells, spec)) if engine.fits(spec, one))
    alike = (one for one in candidates if all(cell.matches(one) == cell.matches(real) for cell in cells))
    return next(alike, sample)


def _near(cells: list[engine.Cell], spec: engine.FieldSpec) -> Iterator[Any]:
    """The values that the cells name, and their neighbours."""
    yield from (*spec.values, True, False)
    ranges = (engine.Range.of(term) for cell in cells for term in cell.terms)
    for end in (end for one in ranges for end in (one.low, one.high) if end is not None):
        yield end
        for step in (1, -1) if spec.is_ordered else ():
            with suppress(OverflowError):
                yield str(date.fromisoformat(end) + timedelta(step)) if spec.type == "date" else end + step
