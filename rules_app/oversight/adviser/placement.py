"""Where a proposed rule goes, what else must change with it, and whether the result could be published."""

from dataclasses import dataclass, field
from typing import Any

from rules_app import engine

Data = dict[str, Any]

REFUSAL = "Sorry, we cannot approve that."
REASON = "Staff kept deciding these requests in one way."


@dataclass
class Placement:
    """A proposed `rule`, which goes just above `holder`: the rule that now holds those requests for staff.

    `expectations` has the new expectation of each scenario that changes, by position. `obstacle` says why the
    result could not be published, if it could not.
    """

    rule: Data
    holder: Data
    position: int
    expectations: dict[int, Data] = field(default_factory=dict)
    consequences: list[str] = field(default_factory=list)
    obstacle: str = ""

    def applied_to(self, document: Data) -> engine.Rulebook:
        rules, scenarios = list(document["rules"]), list(document.get("scenarios", []))
        rules[self.position : self.position + 1] = [self.rule, self.holder]
        for index, expect in self.expectations.items():
            scenarios[index] = scenarios[index] | {"expect": expect}
        return engine.build(document | {"rules": rules, "scenarios": scenarios})


def place_rule(rulebook: engine.Rulebook, held_by: str, answer: str, when: Data, rule_id: str) -> Placement:
    position, holder = next((index, rule) for index, rule in enumerate(rulebook.rules) if rule.id == held_by)
    placement = Placement(_rule(holder, answer, when) | {"id": rule_id}, holder.to_data(), position)
    action = holder.instruction.action
    if answer == "approve" and "approval" in action.requires:
        placement.obstacle = (
            f"The level “{action.spec.level}” of “{action.label}” requires approval, and no rule can waive "
            f"that. To allow this rule, give the action a level that does not, and tick approval in each "
            f"rule that uses it."
        )
        return placement
    try:
        _settle(placement, engine.analyze(placement.applied_to(rulebook.document)))
        blocking = engine.analyze(placement.applied_to(rulebook.document)).blocking
        placement.obstacle = " ".join(finding.message for finding in blocking[:3])
    except engine.InvalidRulebook as error:
        placement.obstacle = " ".join(map(str, error.problems[:3]))
    return placement


def _rule(holder: engine.Rule, answer: str, when: Data) -> Data:
    """Build the rule. One that approves is the holder without approval, so it keeps confirmation."""
    about = {
        "name": "Allowed without staff" if answer == "approve" else "Refused without staff",
        "description": f"Proposed from their verdicts under {holder.id}.",
    }
    if answer == "reject":
        return about | {"when": when, "action": "ACT_REFUSE", "params": {"content": REFUSAL}}
    dropped = ("approval", "approvers", "overrides")
    kept = {key: part for key, part in holder.to_data().items() if key not in dropped}
    return kept | about | {"when": when}


def _settle(placement: Placement, analysis: engine.Analysis) -> None:
    """Disable a dead holder, mark the overlap as intended and update scenarios. Invariants never change."""
    new, old = placement.rule["id"], placement.holder["id"]
    for finding in analysis.findings:
        if finding.kind == "dead_rule" and finding.rules[0] == old:
            placement.holder = placement.holder | {"disabled": True}
            placement.consequences.append(f"No request would reach {old}, so the draft disables it.")
        elif finding.kind == "overlap" and finding.rules == [new, old]:
            placement.rule["overrides"] = [{"rule": old, "reason": REASON, "stamp": finding.stamp}]
    for index, result in enumerate(analysis.scenarios):
        decision, scenario = result.decision, result.scenario
        if result.passed or not decision or decision.rule != new or scenario.spec.to_data().get("turns"):
            continue
        expected, now = result.step.spec.expect.to_data(), decision.to_data()
        keeps_params = "params" in expected and decision.reason == "matched"
        kept = {"params": expected["params"]} if keeps_params else {}
        placement.expectations[index] = {key: now[key] for key in expected if key != "params"} | kept
        placement.consequences.append(f"The draft changes what the scenario “{scenario.label}” expects.")
