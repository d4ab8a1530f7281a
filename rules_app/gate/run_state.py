"""What the gate needs of a run: the `run` variable, whether it is over, and waking its job."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.utils import timezone

from rules_app.integrations.connections.built_in import without_page
from rules_app.models import Request, Run
from rules_app.store.jobs.queue import hurry

Data = dict[str, Any]

# The statuses in which a request waits for a person.
WAITING = (Request.Status.AWAITING_CONFIRMATION, Request.Status.AWAITING_APPROVAL, Request.Status.UNKNOWN)


def run_variable(run_id: UUID, step: int, past: Iterable[tuple[int, bool, Data]]) -> Data:
    return {"id": str(run_id), "step": step, **run_entries(past)}


def run_entries(past: Iterable[tuple[int, bool, Data]]) -> dict[str, list[Data]]:
    """`run.done` and `run.read`, from each action's step, whether it has an effect, and its history entry.

    A read counts from its grant, so that an agent gains nothing by leaving it unreported.
    """
    done, read = [], []
    for number, effect, entry in past:
        done.append(
            {key: entry[key] for key in ("action", "params", "facts", "status")}
            | {"result": without_page(entry["result"]), "step": number}
        )
        if not effect and entry["status"] != Request.Status.FAILED:
            read.append(done[-1])
    return {"done": done, "read": read}


def is_over(run_id: UUID | None) -> bool:
    """Whether the run has ended. This locks its row, so it cannot end until the transaction does."""
    if run_id is None:
        return False
    runs = Run.objects.select_for_update(no_key=True).filter(pk=run_id)
    return runs.values_list("ended_at", flat=True).first() is not None


def tell_run(run_id: UUID, was: str) -> None:
    """Wake a run's job, because one of its requests has left the status `was`."""
    if was in WAITING:
        Run.objects.filter(pk=run_id).update(active_at=timezone.now())
    hurry("run", run_id)
