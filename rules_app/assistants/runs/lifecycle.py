"""Starting and ending a run."""

from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.events import append
from rules_app import engine
from rules_app.assistants.browser.connection import forget_browser
from rules_app.gate.commit import conversation_of
from rules_app.gate.controls import version_for
from rules_app.gate.holds import call_off
from rules_app.gate.states import TRANSITIONS, Conflict, Status
from rules_app.integrations.providers.services import endpoints
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Agent, Run, Version
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .journal import Data, Sandbox, Task
from .limits import LIMITS

USAGE = (
    *("input_tokens", "output_tokens", "reasoning_tokens"),
    *("model_requests", "tool_calls", "rate_limit_waits", "seconds_rate_limited"),
)
_NOT_YET_GRANTED = [status for status, after in TRANSITIONS.items() if Status.DECLINED in after]


@transaction.atomic
def start_run(
    *,
    agent: Agent,
    actor: str,
    goal: str,
    context: Data,
    limits: dict[str, int],
    driven: bool = True,
    in_console: bool = False,
    draft: Version | None = None,
    sandbox: Sandbox | None = None,
    conversation_id: str = "",
    run_id: UUID | None = None,
) -> Run:
    """Raises `engine.InvalidInput` for a context value of the wrong type."""
    run_id = run_id or uuid4()
    conversation_id = conversation_id or f"run-{run_id}"
    version = draft or version_for(agent, conversation_id)
    rulebook = rulebook_of(version)
    context = rulebook.catalog.structures.flatten(context)
    rulebook.facts(engine.Situation(context=context))
    if driven and not endpoints():
        raise Conflict("no_model", "No model is configured, and a run needs one to choose its steps.")
    known = {name: value for name, value in context.items() if name in rulebook.catalog.fields}
    run = Run.objects.create(
        id=run_id,
        agent=agent,
        conversation=None if draft else conversation_of(agent, conversation_id),
        draft=draft,
        driven=driven,
        started_by=actor,
        in_console=in_console,
        encrypted=Task(goal, known, conversation_id, sandbox=sandbox).encrypt(),
        **{name: limits.get(name) or limit.default for name, limit in LIMITS.items()},
    )
    _record(run, {"actor": actor, "driven": driven} | {name: getattr(run, name) for name in LIMITS})
    enqueue("run", run.pk)
    return run


def end_run(run: Run, ending: Run.Ending, *, why: str = "", result: Data | None = None) -> None:
    """Ends a run, if it has not ended. Its waiting requests are declined, and nothing more is granted."""
    with transaction.atomic():
        fresh = Run.objects.select_for_update(no_key=True).get(pk=run.pk)
        if not fresh.ended_at:
            task = Task.of(fresh)
            task.result, task.why = result, why
            fresh.ended_at, fresh.ending, fresh.encrypted = timezone.now(), ending, task.encrypt()
            fresh.save(update_fields=["ended_at", "ending", "encrypted"])
            forget_browser(fresh)
            figures = {name: getattr(fresh, name) for name in (*USAGE, "steps_taken")}
            stopped_by = {"why": why} if ending == Run.Ending.STOPPED else {}
            _record(fresh, {"ending": ending, **figures, **stopped_by})
            if not run.draft_id:
                notify(run.agent, "run.ended", {"run_id": run.pk, "ending": ending})
    for request_id in list(run.requests.filter(status__in=_NOT_YET_GRANTED).values_list("pk", flat=True)):
        call_off(request_id=request_id, caller=run.started_by)
    run.refresh_from_db()


def stop_run(*, run: Run, actor: str) -> None:
    end_run(run, Run.Ending.STOPPED, why=f"By {actor}.")


def forget_runs(runs: QuerySet[Run]) -> None:
    """Deletes runs. Each is stopped first, so that none of its requests is left waiting."""
    for run in set(runs.defer("encrypted")):
        end_run(run, Run.Ending.STOPPED, why="Its data was erased.")
        run.delete()


def _record(run: Run, content: dict[str, Any]) -> None:
    """Records a run's start or end. Its goal and plans go in its requests' events, which can be erased."""
    if not run.draft_id:
        append(Event(kind=Event.Kind.RUN, agent=run.agent.slug), {"run_id": str(run.pk), **content})
