"""Turning a replayed call into a scenario that expects what the version made of it."""

from dataclasses import replace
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
    masked, _ = with_stand_ins(read, bridge(rulebook, rulebook), masked, Hidden(rulebook.catalog, masked))
    decision = real.decision.to_data()
    expect = {key: decision[key] for key in ("outcome", "reason", "requires")}
    expect |= {key: decision[key] for key in ("action", "missing") if decision[key]}
    return {"given": anonymous_given(rulebook, masked, real), "expect": expect}
