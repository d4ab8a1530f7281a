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

from .command_runner import Ask, Told
from .commands import send_command
from .traffic import Data

# Long enough for a lost browser's lease to end and another to start, and shorter than a recheck may take.
LOOK_SECONDS = 55


@dataclass(frozen=True)
class Sight:
    """What a step begins with. Unless it has a `page`, the run must wait or, with a `fault`, end."""

    page: Data | None = None
    image: str = ""
    fault: str = ""


def uses_browser(catalog: engine.Catalog) -> bool:
    return any(
        action.spec.run and action.spec.run.connection == BROWSER for action in catalog.actions.values()
    )


def look(run: Run, sensitive: Iterable[Any]) -> Sight:
    told = send_command(run.pk, Ask("view", sensitive=list(map(spell, sensitive))), LOOK_SECONDS)
    if told.status in ("busy", "unavailable"):
        return Sight(fault=told.result["problem"] if told.status == "unavailable" else "")
    return Sight(told.result, told.image)


def surroundings(run: Run, page: Data) -> Data:
    """What a step's briefing gains."""
    return {
        "allowed_origins": list(run.agent.origins.values_list("origin", flat=True)),
        "secret_names": list(run.agent.secrets.values_list("name", flat=True)),
        "page": page,
    }


def answer_lookup(run_id: UUID | None, path: str) -> Any:
    told = send_command(run_id, Ask("lookup", path), LOOK_SECONDS)
    if told.status == "succeeded":
        return told.result
    return engine.Unavailable(f"the browser could not be read. {told.result['problem']}".rstrip("."))


def send_action(locked: LockedRequest) -> Sent:
    request, case, step = locked.request, locked.case, locked.case.step
    assert step.run
    if "fault" in step.run:
        return Sent(Status.FAILED, response=f"Not sent: {step.run['fault']}")
    key, sensitive = f"{request.pk}-{case.step_number}", list(map(spell, case.mask.values))
    ask = Ask("action", step.run["path"], step.params, step.effect, key, sensitive)
    told = _act(request.run_id, case.call.run_step, request.pk, ask)
    return Sent(told.status, told.result, told.result.get("problem", "The browser did it"))


def really_browse(
    run: Run, step: int, request_id: UUID, target: Data | None, params: Data, sensitive: Iterable[Any]
) -> tuple[str, Any] | None:
    """In a simulation, for an action with no effect. A draft is not reviewed, so it types no secret."""
    if not target or target.get("connection") != BROWSER or "path" not in target or "secret" in params:
        return None
    ask = Ask("action", target["path"], params, sensitive=list(map(spell, sensitive)))
    told = _act(run.pk, step, request_id, ask)
    return "succeeded" if told.status == "succeeded" else "failed", told.result


def keep_screenshot(run_id: UUID, step: int, image: str, request_id: UUID | None = None) -> None:
    if image and Run.objects.filter(pk=run_id).exists():
        Screenshot.objects.create(run_id=run_id, step=step, request_id=request_id, encrypted=encrypt(image))


def forget_browser(run: Run) -> None:
    """Its cookies go at once. Whoever has it open sees that the run has ended, and closes it."""
    Browser.objects.filter(pk=run.pk).update(encrypted="")


def _act(run_id: UUID | None, step: int, request_id: UUID, ask: Ask) -> Told:
    told = send_command(run_id, ask, settings.INTERLOCK_ACTION_SECONDS)
    if run_id:
        keep_screenshot(run_id, step, told.image, request_id)
    return Told("failed" if told.status in ("busy", "unavailable") else told.status, told.result)
