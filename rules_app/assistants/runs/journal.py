"""What a run stores: its task, its steps and their actions.

These are encrypted into rows under their field names, so the fields cannot be renamed.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import F

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.gate.answers import answer
from rules_app.gate.case import Case
from rules_app.gate.controls import version_for
from rules_app.gate.states import TRANSITIONS, Status, expire
from rules_app.models import Request, Run, RunStep
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

Data = dict[str, Any]

DROPPED = "dropped"
_OPEN = {*TRANSITIONS, "running"}
_COUNTED = ("input_tokens", "output_tokens", "reasoning_tokens")


@dataclass(frozen=True)
class Sandbox:
    """A simulated run's own rulebook and provider, with the `results` of its reads by `Action.key`."""

    rulebook: Data
    results: Data
    provider: str


@dataclass
class Task:
    """A run's goal and context. At its end, `result` is what it returned and `why` explains the ending."""

    goal: str
    context: Data
    conversation_id: str
    result: Data | None = None
    why: str = ""
    sandbox: Sandbox | None = None

    @classmethod
    def of(cls, run: Run) -> "Task":
        data = decrypt(run.encrypted)
        return cls(**data | {"sandbox": data["sandbox"] and Sandbox(**data["sandbox"])})

    def rulebook(self, run: Run) -> engine.Rulebook:
        if self.sandbox:
            return engine.build(self.sandbox.rulebook)
        return rulebook_of(run.draft or version_for(run.agent, self.conversation_id))

    def encrypt(self) -> str:
        return encrypt(asdict(self))


@dataclass
class Action:
    """One proposed call. Its `status` is empty until it has been decided or dropped.

    A simulated run has no conversation row, so `conversation` keeps the state that this action left,
    and `identified` the customer whom its result named.
    """

    name: str
    arguments: Data
    request_id: str = field(default_factory=lambda: str(uuid4()))
    status: str = ""
    decision: Data = field(default_factory=dict)
    facts: Data = field(default_factory=dict)
    effect: bool = False
    partly_done: bool = False
    reply: str = ""
    result: Any = None
    note: str = ""
    sensitive_names: list[str] = field(default_factory=list)
    sensitive_values: list[Any] = field(default_factory=list)
    conversation: Data = field(default_factory=dict)
    identified: Any = None

    @property
    def key(self) -> str:
        """A string that is equal for equal proposals."""
        return engine.dump_json([self.name, self.arguments], sort_keys=True)

    @property
    def is_open(self) -> bool:
        return self.status in _OPEN

    @property
    def returned(self) -> bool:
        return self.decision.get("action") == "ACT_RETURN" and self.decision["reason"] == "matched"

    @property
    def worked(self) -> bool:
        return self.status == Status.SUCCEEDED or self.returned

    def follow(self, request: Request) -> None:
        case = Case.of(request)
        self.update_from(case, answer(request, case)["status"])

    def update_from(self, case: Case, status: str) -> None:
        """Copies the action's outcome from its request, whether real or simulated."""
        self.status, self.reply, self.result = status, case.progress.reply, case.result
        self.decision, self.facts, self.effect = case.decision, case.progress.facts, case.instruction.effect
        self.partly_done = bool(case.progress.done)
        self.sensitive_names, self.sensitive_values = case.mask.names, case.mask.values


@dataclass
class Step:
    """One step of a run.

    `attempts` are its requests to the model, and `failure` says why the model gave no usable answer. `page`
    is the browser page that the model was shown.
    """

    number: int
    actions: list[Action]
    plan: dict[str, str] = field(default_factory=dict)
    last_step: str = ""
    next_goal: str = ""
    attempts: list[Data] = field(default_factory=list)
    failure: str = ""
    page: Data | None = None

    @property
    def is_over(self) -> bool:
        return all(action.status and not action.is_open for action in self.actions)


def steps_of(run: Run) -> list[Step]:
    """A run's steps, with each action updated from its request."""
    return steps_of_each([run])[0]


def steps_of_each(runs: Sequence[Run]) -> list[list[Step]]:
    steps: dict[UUID, list[Step]] = {run.pk: [] for run in runs}
    for row in RunStep.objects.filter(run__in=list(steps)):
        data = decrypt(row.encrypted)
        steps[row.run_id].append(Step(**data | {"actions": [Action(**one) for one in data["actions"]]}))
    refresh([one for own in steps.values() for one in actions_in(own) if one.is_open or not one.status])
    for run in runs:
        for action in actions_in(steps[run.pk]) if run.ended_at else ():
            action.status = action.status or DROPPED
    return [steps[run.pk] for run in runs]


def refresh(actions: list[Action]) -> None:
    by_id = {action.request_id: action for action in actions}
    if by_id:
        expire(requests := Request.objects.filter(pk__in=by_id))
        for request in requests:
            by_id[str(request.pk)].follow(request)


def actions_in(steps: list[Step]) -> list[Action]:
    return [action for step in steps for action in step.actions]


def mask_of(steps: list[Step]) -> Mask:
    return Mask.joined(*(Mask(one.sensitive_names, one.sensitive_values) for one in actions_in(steps)))


@transaction.atomic
def add_step(run: Run, step: Step, usage: Data | None = None) -> None:
    """Stores a step and adds up its usage. Raises `IntegrityError` if its number is already taken.

    An outside agent has no `attempts`, and reports its `usage` instead.
    """
    RunStep.objects.create(run=run, number=step.number, encrypted=encrypt(asdict(step)))
    waits = [attempt["waited"] for attempt in step.attempts if attempt["waited"]]
    sources = [usage] if usage else step.attempts
    more = {key: sum(source.get(key, 0) for source in sources) for key in _COUNTED} | {
        "model_requests": len(sources),
        "tool_calls": 0 if step.failure else len(step.actions),
        "rate_limit_waits": len(waits),
        "seconds_rate_limited": sum(waits),
    }
    counts = {key: F(key) + count for key, count in more.items()}
    Run.objects.filter(pk=run.pk).update(steps_taken=step.number, **counts)
    run.refresh_from_db()


def save_step(run: Run, step: Step) -> None:
    run.steps.filter(number=step.number).update(encrypted=encrypt(asdict(step)))
