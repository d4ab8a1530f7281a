"""Runs whose steps are taken by an outside agent, with one `decisions` call for each step."""

from dataclasses import replace

from django.db.models import F
from django.utils import timezone

from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.assistants.conversations.turn_order import in_turn
from rules_app.gate.answers import Answer
from rules_app.gate.decisions import Call, decide_call, with_all_lookups
from rules_app.gate.run_state import WAITING
from rules_app.gate.screen import Proposal
from rules_app.gate.states import Conflict
from rules_app.language.planner import FINISH
from rules_app.models import Run

from .actions import decline, end_if_final, take_action
from .journal import Action, Data, Step, Task, actions_in, add_step, mask_of, save_step, steps_of
from .lifecycle import end_run
from .limits import exhausted
from .live import LiveBackend

LOOK_AGAIN_SECONDS = 60


def take_outside_step(run: Run, call: Call, proposal: Proposal, usage: Data | None) -> Answer:
    """Decides one call as a step. Calls are decided one at a time, so each sees every earlier grant."""
    if run.driven or run.conversation is None:
        raise Conflict("driven", "Interlock takes this run's steps. Start one with `drive` false.")
    task, rulebook = Task.of(run), call.rulebook
    for name in sorted(task.context.keys() & call.context.keys()):
        if task.context[name] != call.context[name]:
            raise Conflict("other_context", f"The run was started with another value of `{name}`.")
    call = replace(call, context=task.context | call.context, run=run)
    if proposal.intent == FINISH:  # It ends the run, and is no tool of the agent's to let through.
        call = replace(call, observed=None)
    if not call.observed:
        rulebook.facts(engine.Situation(context=call.context))
    name = rulebook.catalog.aliases.get(proposal.intent, proposal.intent)
    action = Action(engine.scrub(name)[:200], engine.scrub(proposal.entities), str(call.request_id))
    with in_turn(run.conversation):
        steps = steps_of(run)
        call = replace(call, run_step=len(steps) + 1, mask=mask_of(steps))
        if call.dry_run:
            return decide_call(call, proposal)
        call = with_all_lookups(call, proposal)
        backend = LiveBackend(call if steps else call.recording(EventParts(to_mask={"goal": task.goal})))
        _count_time(run)
        if not run.ended_at and (ending := exhausted(run)):
            end_run(run, ending)
        if run.ended_at:
            decline(backend, action, Run.Ending(run.ending))
            return backend.answer
        add_step(run, step := Step(call.run_step, [action]), usage)
        take_action(run, backend, action, proposal, actions_in(steps))
        save_step(run, step)
        end_if_final(run, action)
    return backend.answer


def watch(run: Run) -> float | None:
    """Ends the run if it has finished or its time is up. Otherwise returns the seconds to wait."""
    for action in actions_in(steps_of(run)[-1:]):
        end_if_final(run, action)
    if run.ended_at:
        return None
    _count_time(run)
    if run.seconds < run.max_seconds:
        return max(1.0, min(LOOK_AGAIN_SECONDS, run.max_seconds - run.seconds))
    end_run(run, Run.Ending.TIME)
    return None


def _count_time(run: Run) -> None:
    run.refresh_from_db()
    now, waits = timezone.now(), run.requests.filter(status__in=WAITING).exists()
    passed = 0 if waits else (now - run.active_at).total_seconds()
    unchanged = Run.objects.filter(pk=run.pk, active_at=run.active_at, ended_at=None)
    unchanged.update(active_at=now, seconds=F("seconds") + passed)
    run.refresh_from_db()
