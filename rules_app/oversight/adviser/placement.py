"""The rulebook that a proposed rule would make, and whether that could be published."""

from dataclasses import dataclass, field
from typing import Any

from rules_app import engine

Data = dict[str, Any]

REFUSAL = "Sorry, we cannot approve that."
REASON = "Staff kept deciding these requests in one way."


@dataclass
class Placement:
    """`rule` goes just above `holder`. `expectations` are those of scenarios that it changes, by place."""

    rule: Data
    holder: Data
    position: int
    expectations: dict[int, Data] = field(default_factory=dict)
    consequences: list[str] = field(default_factory=list)
    obstacle: str = ""

    def applied_to(self, document: Data) -> engine.Rulebook:
        rules, scenarios = list(document["rules"]), list(document.get("scenarios", []))
        rules[self.position : self.position + 1] = [self.rule, self.holder]
        for place, expect in self.expectations.items():
            scenarios[place] = scenarios[place] | {"expect": expect}
        return engine.build(document | {"rules": rules, "scenarios": scenarios})


def place_rule(rulebook: engine.Rulebook, held_by: str, answer: str, when: Data, rule_id: str) -> Placement:
    position, holder = next((at, rule) for at, rule in enumerate(rulebook.rules) if rule.id == held_by)
    placement = Placement(_rule(holder, answer, when) | {"id": rule_id}, holder.to_data(), position)
    action = holder.instruction.action
    if answer == "approve" and "approval" in action.requires:
        placement.obstacle = (
            f"The level “{action.spec.level}” of “{action.label}” demands approval, and no rule can lower "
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
    """One that approves does all that the holder does, the customer's confirmation included."""
    about = {
        "name": "Allowed without staff" if answer == "approve" else "Refused without staff",
        "description": f"Proposed from their verdicts under {holder.id}.",
    }
    if answer == "reject":
        return about | {"when": when, "action": "ACT_REFUSE", "params": {"content": REFUSAL}}
    dropped = ("approval", "approvers", "overrides")
    return (
        {key: part for key, part in holder.to_data().items() if key not in dropped} | about | {"when": when}
    )


def _settle(placement: Placement, analysis: engine.Analysis) -> None:
    """Make the changes that follow from the rule. An invariant is never among them."""
    new, old = placement.rule["id"], placement.holder["id"]
    for finding in analysis.findings:
        if finding.kind == "dead_rule" and finding.rules[0] == old:
            placement.holder = placement.holder | {"disabled": True}
            placement.consequences.append(f"It leaves nothing for {old}, which the draft disables.")
        elif finding.kind == "overlap" and finding.rules == [new, old]:
            placement.rule["overrides"] = [{"rule": old, "reason": REASON, "stamp": finding.stamp}]
    for place, result in enumerate(analysis.scenarios):
        decision, scenario = result.decision, result.scenario
        if (
            not result.passed
            and decision
            and decision.rule == new
            and not scenario.spec.to_data().get("turns")
        ):
            expected, now = result.step.spec.expect.to_data(), decision.to_data()
            kept = (
                {"params": expected["params"]}
                if "params" in expected and decision.reason == "matched"
                else {}
            )
            placement.expectations[place] = {key: now[key] for key in expected if key != "params"} | kept
            placement.consequences.append(f"The draft changes what the scenario “{scenario.label}” expects.")
