"""Accepting a proposal into the draft, with what it depends on, or dismissing it."""

from functools import cached_property
from typing import Any

from rules_app import engine
from rules_app.authoring.editor.edits import editing
from rules_app.authoring.editor.stored_rows import next_rule_id
from rules_app.errors import Refused
from rules_app.models import Drafting, Entry, ProposedEntry
from rules_app.store.versions import rulebook_of

from .proposals import NOUNS, Proposal, judge, rule_order, runs_an_action, with_proposals


class Standing:
    """A drafting's proposals, against the draft as it is now."""

    def __init__(self, drafting: Drafting) -> None:
        self.rulebook = rulebook_of(drafting.version)
        self.rows = list(ProposedEntry.objects.filter(clause__drafting=drafting).select_related("clause"))
        entries = drafting.version.entries.in_bulk([row.accepted_as for row in self.rows if row.accepted_as])
        self.accepted = {row: entries[row.accepted_as] for row in self.rows if row.accepted_as in entries}

    @cached_property
    def proposals(self) -> dict[ProposedEntry, Proposal]:
        """Each with the ids that its rules have in the draft, or else with ids that no rule there has."""
        ids = {
            row.name: self.accepted[row].name
            if row in self.accepted
            else f"{row.name[:60]} (proposal {row.pk})"
            for row in self.rows
            if row.section == "rules"
        }
        return {row: Proposal.of(row).with_rule_ids(ids) for row in self.rows}

    @cached_property
    def order(self) -> list[str]:
        return rule_order(self.rulebook, list(self.proposals.values()))

    def needed_by(self, row: ProposedEntry) -> list[ProposedEntry]:
        """The other proposals that must be accepted with one."""
        found, waiting = set(), [row]
        while waiting:
            found.add(one := waiting.pop())
            waiting += [
                other
                for other in self.rows
                if other not in {*found, *self.accepted} and self._needs(one, other)
            ]
        return [other for other in self.rows if other in found and other != row]

    def _needs(self, row: ProposedEntry, other: ProposedEntry) -> bool:
        """A rule that runs an action needs the rules above it, without which it would allow more."""
        if other.section != "rules":
            return other.section != "scenarios" and other.name in row.reads
        proposal, rule = self.proposals[row], self.proposals[other]
        if row.section == "scenarios":
            expected = proposal.data["expect"].get("rule")
            return (
                expected == rule.name
                if expected
                else other.clause_id == row.clause_id and not other.dismissed
            )
        if other.dismissed or not runs_an_action(proposal):
            return False
        return self.order.index(rule.name) < self.order.index(proposal.name) and _share_an_intent(
            proposal, rule
        )

    def title(self, row: ProposedEntry) -> str:
        data = self.proposals[row].data
        return f"{NOUNS[row.section]} “{data.get('label') or data.get('name') or row.name}”"


def _share_an_intent(*rules: Proposal) -> bool:
    cells = [rule.data.get("when", {}).get("intent") for rule in rules]
    if not all(isinstance(cell, str | list) for cell in cells):
        return True
    first, second = (cell if isinstance(cell, list) else [cell] for cell in cells)
    return any(intent in second for intent in first)


def accept_proposal(*, proposal: ProposedEntry, user: Any) -> list[str]:
    """Add a proposal to its draft. Returns the findings that it brings."""
    drafting = proposal.clause.drafting
    version = drafting.version
    with editing(version, user) as editor:
        standing = Standing(drafting)
        if proposal in standing.accepted:
            raise Refused("That proposal is in the draft already.")
        rows = sorted([proposal, *standing.needed_by(proposal)], key=lambda row: row.pk)
        texts = {clause.id: clause.text for clause in standing.rulebook.policy if not clause.withdrawn}
        for row in rows:
            if texts.get(row.clause.name) != row.clause.text:
                raise Refused(f"Clause {row.clause.name} has changed since this was drafted. Draft it again.")
        added = [standing.proposals[row] for row in rows]
        own = [entry.name for entry in standing.accepted.values() if entry.section == "rules"]
        verdict = judge(standing.rulebook, added, standing.order, own)
        if verdict.faults:
            raise Refused("It does not fit the draft as it is now:", tuple(verdict.faults))
        ids = {one.name: one.name for one in standing.proposals.values() if one.section == "rules"}
        for at, (row, one) in enumerate(zip(rows, added, strict=True)):
            position = None
            if one.section == "rules":
                rules = with_proposals(standing.rulebook, added[: at + 1], standing.order)["rules"]
                position, ids[one.name] = rules.index(one.data), next_rule_id(version)
            one = one.with_rule_ids(ids)
            name = "" if one.section == "scenarios" else one.name
            entry = Entry(section=one.section, name=name, body=engine.dump_json(one.data))
            row.accepted_as, row.dismissed = editor.insert(entry, position).pk, False
            row.save(update_fields=["accepted_as", "dismissed"])
        titles = ", ".join(standing.title(row) for row in rows)
        editor.summary = f"Accepted what a model proposed for {proposal.clause}: {titles}"
    return verdict.findings


def dismiss_proposal(*, proposal: ProposedEntry) -> None:
    proposal.dismissed = True
    proposal.save(update_fields=["dismissed"])
