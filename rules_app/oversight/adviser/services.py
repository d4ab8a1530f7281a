"""The changes that people make to an adviser's settings, lessons, examples and proposals. Each is logged.

The change log outlasts an erasure, so it keeps only a fingerprint of a lesson's or an example's text.
"""

from typing import Any

from django.db import transaction
from django.utils import timezone

from audit_app.recording.events import Change, record_change
from audit_app.recording.masks import Mask, keyed_hash
from audit_app.recording.personal import personal_values
from rules_app import engine, language
from rules_app.authoring.editor.edits import editing
from rules_app.authoring.editor.stored_rows import next_rule_id
from rules_app.authoring.versions.drafts import copy_version
from rules_app.errors import Refused
from rules_app.models import Agent, Entry, Request, Version
from rules_app.models.adviser import Adviser, Example, Lesson, ProposedRule
from rules_app.store.agents import lock_agent
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .jobs import enqueue_once
from .lessons import scope_of, tokens_in
from .masked_requests import masked_words
from .placement import Placement, place_rule
from .proposals import State, cells_of, unmasked, verdicts_by_rule
from .regions import inside, is_enough_evidence, lies_within
from .removal import merges_above, undo_merges


@transaction.atomic
def configure(*, agent: Agent, actor: str, values: dict[str, Any]) -> None:
    adviser = Adviser.of(agent.pk)
    before = {name: getattr(adviser, name) for name in Adviser.SETTINGS}
    after = before | {name: engine.scrub(values[name]) for name in Adviser.SETTINGS if name in values}
    if after != before:
        Adviser.objects.filter(pk=agent.pk).update(**after)
        summary, change = "Changed the adviser's settings", Change("adviser", before, after)
        record_change(actor=actor, agent=agent.slug, summary=summary, changes=[change])
    enqueue_once("embed", agent.pk)
    enqueue_once("merge-lessons", agent.pk)


def token_of(row: Example | Lesson) -> str:
    """A fingerprint of the row. A form sends it back, so that a concurrent edit is noticed."""
    return keyed_hash(engine.dump_json(_facts(row)))[:16]


@transaction.atomic
def edit_lesson(*, lesson: Lesson, actor: str, text: str, token: str) -> None:
    before = _lock(lesson, token)
    if tokens_in(text) > (budget := Adviser.of(lesson.agent_id).lesson_tokens):
        raise Refused(f"That is longer than the budget for all lessons, which is {budget} tokens.")
    lesson.text = _masked(lesson.agent, lesson.example, text)
    if _facts(lesson) != before:
        lesson.edited_by, lesson.edited_at = actor, timezone.now()
        _save(lesson, actor, "Edited", before)
        _unmerge(lesson.agent_id, [lesson.pk])


@transaction.atomic
def edit_example(*, example: Example, actor: str, answer: str, explanation: str, token: str) -> None:
    """Correct an example. Its lessons came from the old verdict, so they are retired and drawn again."""
    before = _lock(example, token)
    example.answer, example.explanation = answer, _masked(example.agent, example, explanation)
    if _facts(example) != before:
        example.edited_by, example.edited_at = actor, timezone.now()
        _reconsider(example, actor, "Edited", before)


@transaction.atomic
def set_retired(*, row: Example | Lesson, actor: str, retired: bool) -> None:
    """Retire or restore a lesson or an example. An example's lessons are retired with it."""
    before = _lock(row, None)
    if retired == bool(row.retired_by):
        return
    row.retired_by, verb = (actor, "Retired") if retired else ("", "Restored")
    if isinstance(row, Example):
        _reconsider(row, actor, verb, before)
    else:
        _save(row, actor, verb, before)
        _unmerge(row.agent_id, [row.pk])


def reflect_again(*, example: Example) -> None:
    if example.reflected or example.retired_by or not scope_of(example):
        raise Refused("There is no correction here that still needs a lesson.")
    enqueue("reflect", example.pk)


def _reconsider(example: Example, actor: str, verb: str, before: dict[str, Any]) -> None:
    drawn = list(example.lessons.filter(retired_by="").values_list("pk", flat=True))
    Lesson.objects.filter(pk__in=drawn).update(retired_by=actor)
    _unmerge(example.agent_id, drawn)
    example.reflected, example.problem = False, ""
    retired = [Change(f"lesson {pk}", {"retired": False}, {"retired": True}) for pk in drawn]
    _save(example, actor, verb, before, *retired)
    if not example.retired_by and scope_of(example):
        enqueue("reflect", example.pk)
    enqueue_once("propose", example.agent_id)


def _unmerge(agent_id: int, lesson_ids: list[int]) -> None:
    """Undo the merges that contain changed lessons, since they are now out of date, and queue a new merge."""
    undo_merges(merges_above(lesson_ids))
    enqueue_once("merge-lessons", agent_id)


def _lock(row: Example | Lesson, token: str | None) -> dict[str, Any]:
    try:
        row.refresh_from_db(from_queryset=type(row).objects.select_for_update(no_key=True))  # type: ignore[arg-type]
    except row.DoesNotExist:
        raise Refused("This has been deleted since you opened the page.") from None
    if token not in (None, token_of(row)):
        raise Refused(
            "Someone changed this while you were editing it. Read it again, and save to replace it."
        )
    return _facts(row)


def _facts(row: Example | Lesson) -> dict[str, Any]:
    answer, words = ({"answer": row.answer}, row.explanation) if isinstance(row, Example) else ({}, row.text)
    return answer | {"fingerprint of its words": keyed_hash(words)[:12], "retired": bool(row.retired_by)}


def _save(row: Example | Lesson, actor: str, verb: str, before: dict[str, Any], *more: Change) -> None:
    row.save()
    changes = [Change(str(row), before, _facts(row)), *more]
    record_change(actor=actor, agent=row.agent.slug, summary=f"{verb} the adviser's {row}", changes=changes)


def _masked(agent: Agent, origin: Example | None, words: str) -> str:
    request = origin and Request.objects.filter(pk=origin.request_id).first()
    if request:
        return masked_words(request, words)
    found = language.sensitive_matches(rulebook_of(agent.live).catalog, words) if agent.live else []
    return str(engine.scrub(Mask((), [*found, *personal_values(words)]).apply(words.strip())))


@transaction.atomic
def accept_proposal(*, proposal: ProposedRule, user: Any) -> Version:
    """Start a draft of the live version with the proposed rule. The user counts as that draft's editor."""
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
        for index, expect in placement.expectations.items():
            scenario = draft.entries.get(section="scenarios", position=index)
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
    """Undo a dismissal, so that its verdicts can support a proposal again."""
    if proposal.state != State.DISMISSED:
        raise Refused("This proposal has not been dismissed.")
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
    verdicts = verdicts_by_rule(proposal.agent_id, rulebook)[holder.id]
    tested = unmasked(cells, rulebook.catalog)
    covered = [verdict.example for verdict in verdicts if inside(tested, verdict.values)]
    if not is_enough_evidence([example.answer == proposal.answer for example in covered]):
        raise Refused("The verdicts no longer support this rule.")
    placement = place_rule(rulebook, holder.id, proposal.answer, when, next_rule_id(live))
    if placement.obstacle:
        raise Refused(f"A draft with this rule could not be published. {placement.obstacle}")
    return placement


def _lock_open(proposal: ProposedRule) -> None:
    Adviser.objects.select_for_update().filter(pk=proposal.agent_id).first()
    now = ProposedRule.objects.filter(pk=proposal.pk).first()
    if now is None:
        raise Refused("The adviser no longer proposes this rule.")
    if now.state not in (State.OPEN, State.SUPERSEDED):
        raise Refused(f"{now.closed_by} has already {now.state} it.")


def _close(proposal: ProposedRule, state: str, actor: str, summary: str) -> None:
    facts = {"would": proposal.answer, "held by": proposal.held_by, "when": proposal.cells}
    change = Change(str(proposal), facts | {"state": proposal.state}, facts | {"state": state})
    proposal.state, proposal.closed_by, proposal.changed_at = state, actor, timezone.now()
    proposal.save()
    record_change(actor=actor, agent=proposal.agent.slug, summary=summary, changes=[change])
    enqueue_once("propose", proposal.agent_id)
