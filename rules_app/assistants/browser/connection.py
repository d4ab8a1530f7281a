"""The connection `browser`, as the gate and a run's steps use it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.conf import settings

from audit_app.recording.masks import spell
from rules_app import engine
from rules_app.gate.sender import Sent
from rules_app.gate.states import LockedRequest, Status
from rules_app.integrations.connections.built_in import BROWSER
from rules_app.models import Browser, Run, Screenshot
from rules_app.models.encryption import encrypt

from .command_runner import Command, Response
from .commands import send_command
from .traffic import Data

# Long enough for a lost browser's lease to end and another to start, but within a recheck's time limit.
LOOK_SECONDS = 55


@dataclass(frozen=True)
class PageView:
    """The page at the start of a step. With no `page` the run must wait, and with a `fault` it must end."""

    page: Data | None = None
    image: str = ""
    fault: str = ""


def uses_browser(catalog: engine.Catalog) -> bool:
    runs = (action.spec.run for action in catalog.actions.values())
    return any(run and run.connection == BROWSER for run in runs)


def view_page(run: Run, sensitive: Iterable[Any]) -> PageView:
    response = send_command(run.pk, Command("view", sensitive=list(map(spell, sensitive))), LOOK_SECONDS)
    if response.status in ("busy", "unavailable"):
        return PageView(fault=response.result["problem"] if response.status == "unavailable" else "")
    return PageView(response.result, response.image)


def briefing_for(run: Run, page: Data) -> Data:
    """What the model is told about the browser at each step."""
    return {
        "allowed_origins": list(run.agent.origins.values_list("origin", flat=True)),
        "secret_names": list(run.agent.secrets.values_list("name", flat=True)),
        "page": page,
    }


def answer_lookup(run_id: UUID | None, path: str) -> Any:
    response = send_command(run_id, Command("lookup", path), LOOK_SECONDS)
    if response.status == "succeeded":
        return response.result
    return engine.Unavailable(f"the browser could not be read. {response.result['problem']}".rstrip("."))


def send_action(locked: LockedRequest) -> Sent:
    request, case, step = locked.request, locked.case, locked.case.step
    assert step.run
    if "fault" in step.run:
        return Sent(Status.FAILED, response=f"Not sent: {step.run['fault']}")
    key, sensitive = f"{request.pk}-{case.step_number}", list(map(spell, case.mask.values))
    command = Command("action", step.run["path"], step.params, step.effect, key, sensitive)
    response = _act(request.run_id, case.call.run_step, request.pk, command)
    return Sent(response.status, response.result, response.result.get("problem", "The browser did it"))


def browse_in_simulation(
    run: Run, step: int, request_id: UUID, target: Data | None, params: Data, sensitive: Iterable[Any]
) -> tuple[str, Any] | None:
    """Really runs a simulated run's browser action that has no effect. Returns None for any other action.

    It never types a secret, because a draft has not been reviewed.
    """
    if not target or target.get("connection") != BROWSER or "path" not in target or "secret" in params:
        return None
    command = Command("action", target["path"], params, sensitive=list(map(spell, sensitive)))
    response = _act(run.pk, step, request_id, command)
    return "succeeded" if response.status == "succeeded" else "failed", response.result


def keep_screenshot(run_id: UUID, step: int, image: str, request_id: UUID | None = None) -> None:
    if image and Run.objects.filter(pk=run_id).exists():
        Screenshot.objects.create(run_id=run_id, step=step, request_id=request_id, encrypted=encrypt(image))


def forget_browser(run: Run) -> None:
    """Deletes the browser's cookies. The process that has it open closes it on seeing that the run ended."""
    Browser.objects.filter(pk=run.pk).update(encrypted="")


def _act(run_id: UUID | None, step: int, request_id: UUID, command: Command) -> Response:
    response = send_command(run_id, command, settings.INTERLOCK_ACTION_SECONDS)
    if run_id:
        keep_screenshot(run_id, step, response.image, request_id)
    status = "failed" if response.status in ("busy", "unavailable") else response.status
    return Response(status, response.result)
