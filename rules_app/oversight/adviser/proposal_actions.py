"""Accepting a proposed rule into a draft, or dismissing it. Nothing here publishes."""

from typing import Any

from django.db import transaction
from django.utils import timezone

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.authoring.agents.services import lock_agent
from rules_app.authoring.editor.edits import editing
from rules_app.authoring.editor.rules import next_rule_id
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.models import Entry, Version
from rules_app.models.adviser import Adviser, ProposedRule
from rules_app.store.versions import rulebook_of

from .boxes import inside, lies_within
from .lessons import soon
from .placement import Placement, place_rule
from .proposals import State, cells_of, unmasked
from .regions import is_sound
from .verdicts import verdicts_by_rule


@transaction.atomic
def accept_proposal(*, proposal: ProposedRule, user: Any) -> Version:
    """Opens a draft of the live version with the rule in it. Whoever accepts has edited that draft."""
    live = lock_agent(proposal.agent_id).live
    _lock_open(proposal)
    if live is None:
        raise Refused("No version is live.")
    placement = _checked_again(proposal, live)
    draft = copy_version(source=live, user=user)
    with editing(draft, user) as editor:
        holder = draft.entries.get(section="rules", name=proposal.held_by)
        editor.put(holder, holder.name, engine.dump_json(placement.holder))
        entry = Entry(section="rules", name=placement.rule["id"], body=engine.dump_json(placement.rule))
        editor.insert(entry, placement.position)
        for place, expect in placement.expectations.items():
            scenario = draft.entries.get(section="scenarios", position=place)
            editor.put(scenario, scenario.name, engine.dump_json(scenario.data | {"expect": expect}))
        editor.summary = f"Added {entry.label}, which the adviser proposed"
    proposal.draft = draft
    _close(proposal, State.ACCEPTED, user.username, f"Accepted {proposal} into {draft}")
    return draft


@transaction.atomic
def dismiss_proposal(*, proposal: ProposedRule, actor: str) -> None:
    _lock_open(proposal)
    _close(proposal, State.DISMISSED, actor, f"Dismissed {proposal}")


@transaction.atomic
def reconsider_proposal(*, proposal: ProposedRule, actor: str) -> None:
    """Forget a dismissal, so that its verdicts count again."""
    if proposal.state != State.DISMISSED:
        raise Refused("It is not dismissed.")
    _close(proposal, State.SUPERSEDED, actor, f"Took back the dismissal of {proposal}")


def _checked_again(proposal: ProposedRule, live: Version) -> Placement:
    rulebook = rulebook_of(live)
    holder = rulebook.rules_by_id.get(proposal.held_by)
    cells = cells_of(proposal, rulebook.catalog)
    changed = Refused("The live rules have changed since this was proposed. It will be worked out again.")
    if holder is None or cells is None or holder.instruction.action.name != proposal.action:
        raise changed
    if not all(name in cells and lies_within(cells[name], own) for name, own in holder.cells.items()):
        raise changed
    when = {name: cell.to_data() for name, cell in cells.items()}
    verdicts, tested = (
        verdicts_by_rule(proposal.agent_id, rulebook)[holder.id],
        unmasked(cells, rulebook.catalog),
    )
    if not is_sound(
        [one.example.answer == proposal.answer for one in verdicts if inside(tested, one.values)]
    ):
        raise Refused("The verdicts no longer support this rule.")
    placement = place_rule(rulebook, holder.id, proposal.answer, when, next_rule_id(live))
    if placement.obstacle:
        raise Refused(f"It could not be published. {placement.obstacle}")
    return placement


def _lock_open(proposal: ProposedRule) -> None:
    Adviser.objects.select_for_update().filter(pk=proposal.agent_id).first()
    now = ProposedRule.objects.filter(pk=proposal.pk).first()
    if now is None:
        raise Refused("It is no longer proposed.")
    if now.state not in (State.OPEN, State.SUPERSEDED):
        raise Refused(f"{now.closed_by} has already {now.state} it.")


def _close(proposal: ProposedRule, state: str, actor: str, summary: str) -> None:
    facts = {"would": proposal.answer, "held by": proposal.held_by, "when": proposal.cells}
    change = Change(str(proposal), facts | {"state": proposal.state}, facts | {"state": state})
    proposal.state, proposal.closed_by, proposal.changed_at = state, actor, timezone.now()
    proposal.save()
    record_change(actor=actor, agent=proposal.agent.slug, summary=summary, changes=[change])
    soon("propose", proposal.agent_id)
