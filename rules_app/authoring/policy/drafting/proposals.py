"""What a model may propose, where it would go in a rulebook, and whether the result is acceptable."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace

from rules_app import engine
from rules_app.models import ProposedEntry
from rules_app.store.versions import Data

NOUNS = {"fields": "field", "tables": "value table", "rules": "rule", "scenarios": "scenario"}
# Every other key could change what exists: who the customer is, what a tool takes, or an overlap's mark.
KEYS = {
    "fields": ("label", "description", "type", "values", "from", "expr", "optional", "ask", "sensitive"),
    "tables": ("label", "description", "type", "values", "optional", "combine", "value", "rows"),
    "rules": ("name", "description", "when", "action", "params", "confirm", "approval", "approvers"),
    "scenarios": ("description", "given", "expect"),
}


@dataclass(frozen=True)
class Proposal:
    """`data` is the whole entry. A rule goes just `above` the one with that id, or else last."""

    section: str
    name: str
    data: Data
    above: str = ""

    @classmethod
    def of(cls, row: ProposedEntry) -> "Proposal":
        return cls(row.section, row.name, engine.parse_json(row.body), row.above)

    def __str__(self) -> str:
        return f"{NOUNS[self.section]} {self.name}"

    def with_rule_ids(self, ids: dict[str, str]) -> "Proposal":
        if self.section == "rules":
            name = ids[self.name]
            return Proposal("rules", name, self.data | {"id": name}, ids.get(self.above, self.above))
        expect = self.data.get("expect", {})
        if expect.get("rule") in ids:
            return replace(self, data=self.data | {"expect": expect | {"rule": ids[expect["rule"]]}})
        return self


@dataclass
class Verdict:
    """`faults` bar the proposals, and `findings` only need a look. `rulebook` is None if it is invalid."""

    faults: list[str] = field(default_factory=list)
    findings: list[str] = field(default_factory=list)
    effects: list[str] = field(default_factory=list)
    rulebook: engine.Rulebook | None = None


def rule_order(rulebook: engine.Rulebook, proposals: Sequence[Proposal]) -> list[str]:
    """The ids of the rulebook's rules and the proposed ones, in order. A last catch-all stays last."""
    proposed = [one for one in proposals if one.section == "rules"]
    names = {one.name for one in proposed}
    order, last = [rule.id for rule in rulebook.rules if rule.id not in names], _catch_all(rulebook)
    for one in proposed:
        below = next((name for name in (one.above, last) if name in order), None)
        order.insert(len(order) if below is None else order.index(below), one.name)
    return order


def with_proposals(rulebook: engine.Rulebook, added: Sequence[Proposal], order: Sequence[str] = ()) -> Data:
    """The rulebook's document with more entries. `order` places the new rules among those that it has."""
    document, order = dict(rulebook.document), order or rule_order(rulebook, added)
    rules = list(document["rules"])
    for one in added:
        if one.section == "rules":
            places = {rule["id"]: at for at, rule in enumerate(rules)}
            later = (places[name] for name in order[order.index(one.name) :] if name in places)
            rules.insert(next(later, len(rules)), one.data)
        elif one.section == "scenarios":
            document["scenarios"] = [*document.get("scenarios", ()), one.data]
        else:
            document[one.section] = document.get(one.section, {}) | {one.name: one.data}
    return document | {"rules": rules}


def judge(
    before: engine.Rulebook, added: Sequence[Proposal], order: Sequence[str] = (), own: Collection[str] = ()
) -> Verdict:
    """Check proposals against a rulebook. `own` are its rules that were proposed together with them."""
    if faults := list(_clashes(before, added, order or rule_order(before, added))):
        return Verdict(faults)
    try:
        after = engine.build(with_proposals(before, added, order))
    except engine.InvalidRulebook as error:
        return Verdict(list(map(str, error.problems)))
    verdict, diff = Verdict(rulebook=after), engine.diff(before, after)
    guarded = {rule.id for rule in before.rules} - {*own, _catch_all(before)}
    for change in diff.changes:
        is_guarded = change.kind == "catalog" or guarded.intersection(change.rules)
        if is_guarded and (change.loosens or _does_another_thing(change)):
            verdict.faults.append(f"A proposal may not loosen what exists, and this would: {change.message}")
        elif change.kind == "behaviour":
            verdict.effects.append(change.message)
    runs = any(runs_an_action(one) for one in added)
    if runs and (diff.undecided or diff.truncated):
        verdict.faults.append("The rules are too many to show that this loosens none of them.")
    known = set(map(_key, engine.analyze(before).findings))
    scenarios = {one.name for one in added if one.section == "scenarios"}
    for finding in engine.analyze(after).findings:
        if _key(finding) not in known and finding.severity != "note":
            is_fault = finding.kind == "invariant" or (
                finding.kind == "scenario" and finding.subject in scenarios
            )
            (verdict.faults if is_fault else verdict.findings).append(finding.message)
    return verdict


def runs_an_action(proposal: Proposal) -> bool:
    return proposal.section == "rules" and proposal.data["action"] not in engine.BUILT_IN_ACTIONS


def _does_another_thing(change: engine.Change) -> bool:
    """Whether other values are returned or another read runs. A diff does not call that a loosening."""
    if change.kind != "behaviour":
        return False
    was, now = ((side["action"], side["params"]) for side in (change.before, change.after))
    return was != now and now[0] not in (None, "ACT_REFUSE", "ACT_HANDOFF", "ACT_SEND_MESSAGE")


def _clashes(before: engine.Rulebook, added: Sequence[Proposal], order: Sequence[str]) -> Iterable[str]:
    values = {*before.catalog.fields, *before.catalog.lookups}
    taken = {
        "fields": values,
        "tables": values,
        "rules": {rule.id for rule in before.rules},
        "scenarios": {scenario.label for scenario in before.scenarios},
    }
    for one in added:
        if one.name in taken[one.section]:
            yield f"{one}: that name is taken, and a proposal may not change what exists"
        if one.above and one.above not in taken["rules"] and one.above not in order:
            yield f"{one}: there is no rule {engine.quote(one.above)} for it to go above"
        taken[one.section].add(one.name)


def _catch_all(rulebook: engine.Rulebook) -> str:
    """The id of a last rule that only replies, and does so to every request. It stands for the fallback."""
    last = rulebook.rules[-1] if rulebook.rules else None
    return last.id if last and not last.cells and last.instruction.action.built_in else ""


def _key(finding: engine.Finding) -> tuple[object, ...]:
    """Equal for one finding before and after. A gap's words change whenever a rule narrows it."""
    return finding.kind, finding.subject, () if finding.kind in ("gap", "invariant") else tuple(finding.rules)
