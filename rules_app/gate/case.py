"""What a request keeps, encrypted, and how its instruction progresses. The simulator uses it too."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, TypeVar

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.models import Request
from rules_app.models.encryption import decrypt, encrypt
from rules_app.statuses import Status
from rules_app.store.versions import rulebook_of

from .identity import customer_in, is_same_customer
from .instructions import Data, Instruction, SequenceStep
from .outlines import reads_a_gap
from .plan import Plan
from .replies import ANOTHER_CUSTOMER, REPLIES, words_for
from .screen import ScreenedCall
from .sensitive import mask_for, merged, spared_values

RETRY_SECONDS = (1, 5)
NOT_RUN = "not_run"

_NOTHING_DONE = (Status.DECLINED, Status.EXPIRED, Status.STALE)

Part = TypeVar("Part", ScreenedCall, Instruction, "Consent", "Progress")


@dataclass
class Consent:
    """The customer's answer to a confirmation.

    `confirmation` is their yes: None until there is one, and empty if the caller only reported it.
    `question` is the gate's question, and `worded_as` the assistant's own wording of it. `answered_in`
    identifies the customer's turn that last answered it, and `vetoed` the last yes that a model objected to.
    `has_link` is whether it can be answered on a page. `on_page_by` is who did so: empty if they were not
    signed in, and None if nobody did.
    """

    confirmation: str | None = None
    question: str = ""
    worded_as: str = ""
    answered_in: str = ""
    vetoed: str = ""
    has_link: bool = False
    on_page_by: str | None = None


@dataclass
class Progress:
    """How far the request has come.

    `facts` are the fields' values at the latest check. `referred` is whether it has gone to staff.
    `done` has a sentence for each step of a sequence that has succeeded. `told` is whether its conversation
    has been given an outcome that came late, if it never went to staff. `identified` is the customer whom its
    result named. `withheld` means that it may name a second customer, so enforcing does not pass it on.
    Such a result is kept apart, in `withheld_result`, for that customer's erasure to find.

    `tool_calls` are the lookups that the caller ran for its decision, or None if that caller cannot run any.
    `check` identifies a second check that waits for them to be run again.
    """

    reply: str
    facts: Data = field(default_factory=dict)
    referred: bool = False
    attempts: int = 0
    done: list[str] = field(default_factory=list)
    executions: list[Data] = field(default_factory=list)
    told: bool = False
    identified: Any = None
    withheld: bool = False
    withheld_result: Any = None
    tool_calls: list[Data] | None = None
    check: str = ""


@dataclass
class Case:
    """A request's private data. It is stored as one flat map, so its parts' field names must not change."""

    call: ScreenedCall
    instruction: Instruction
    consent: Consent
    progress: Progress
    mask: Mask

    @classmethod
    def planned(cls, plan: Plan) -> "Case":
        tool_calls = plan.ruling.tool_calls if plan.ruling else None
        progress = Progress(plan.reply, dict(plan.facts), tool_calls=tool_calls)
        return cls(plan.call, plan.instruction, Consent(), progress, plan.mask)

    @classmethod
    def of(cls, request: Request) -> "Case":
        return cls.from_data(decrypt(request.encrypted))

    @classmethod
    def from_data(cls, data: Data) -> "Case":
        """Older releases stored fewer keys. Those that are absent get their defaults."""
        data = data | {"steps": tuple(SequenceStep(**step) for step in data.get("steps", ()))}

        def part(kind: type[Part]) -> Part:
            return kind(**{name: data[name] for name in kind.__dataclass_fields__ if name in data})

        mask = Mask.restored(*(data.get(f"sensitive_{key}", ()) for key in ("names", "values", "elsewhere")))
        return cls(part(ScreenedCall), part(Instruction), part(Consent), part(Progress), mask)

    def to_data(self) -> Data:
        return {
            **vars(self.call),
            **vars(self.instruction),
            **vars(self.consent),
            **vars(self.progress),
            "steps": [vars(step) for step in self.instruction.steps],
            "sensitive_names": self.mask.names,
            "sensitive_values": self.mask.values,
            **({"sensitive_elsewhere": list(self.mask.elsewhere)} if self.mask.elsewhere else {}),
        }

    def encrypt(self) -> str:
        return encrypt(self.to_data())

    def also_mask(self, *masks: Mask) -> None:
        if any(masks):
            self.mask = merged(self.mask, *masks)

    @property
    def decision(self) -> Data:
        return self.instruction.decision

    @property
    def result(self) -> Any:
        """The result of the latest execution, if there has been one."""
        return self.progress.executions[-1]["result"] if self.progress.executions else None

    @property
    def step(self) -> SequenceStep:
        """What runs next, or ran last: the whole action, or one step of a sequence."""
        return self.instruction.step(self.step_number)

    @property
    def step_number(self) -> int:
        """The number of `step`, counted from 1. It is 0 if the action is not a sequence."""
        return min(len(self.progress.done) + 1, len(self.instruction.steps))

    @property
    def step_named(self) -> Data:
        """The keys by which an event says which step of a sequence it is about."""
        return {"step": self.step_number, "step_name": self.step.label} if self.instruction.steps else {}

    @property
    def later_step(self) -> tuple[str, str] | None:
        """The rule and the next step, if a sequence has begun. See `evaluate`."""
        return (self.decision["rule"], self.step.action) if self.progress.done else None

    @property
    def retry_in(self) -> float | None:
        """After an unknown outcome, the seconds until the console tries again. None if it may not."""
        attempts = self.progress.attempts
        may = self.instruction.by_console and self.step.idempotent and 0 < attempts <= len(RETRY_SECONDS)
        return RETRY_SECONDS[attempts - 1] if may else None

    def idempotency_key(self, request_id: object) -> str:
        """The `Idempotency-Key` with which the console sends `step`."""
        return f"{request_id}-{self.step_number}" if self.instruction.steps else str(request_id)

    def objection(self, evaluation: engine.Evaluation) -> str:
        """Why `step` may no longer run, given a new evaluation. Empty if it may."""
        begun = self.progress.done
        return (self.instruction.for_step(self.step_number) if begun else self.instruction).objection(
            evaluation
        )

    def passed_check(self, evaluation: engine.Evaluation) -> None:
        """Take in the new evaluation, against which there was no objection."""
        assert evaluation.action is not None
        progress, instruction = self.progress, self.instruction
        progress.facts = (progress.facts if progress.done else {}) | evaluation.facts.field_values()
        self.instruction = replace(
            instruction,
            effect=instruction.effect or evaluation.action.effect,
            idempotent=instruction.idempotent and evaluation.action.spec.idempotent,
        )

    def conclude(
        self,
        catalog: engine.Catalog,
        status: str,
        result: Any,
        at: datetime,
        *,
        late: bool = False,
        identify: Callable[[Any], Any] = lambda customer: customer,
    ) -> tuple[str, str]:
        """Take in the outcome of `step`. Returns the request's next status and reply.

        An outcome is `late` if it had been unknown. That may be days later, when nobody expects the rest
        of a sequence to run, so the sequence stops. `identify` offers a customer to the conversation, and
        returns the one that it has.
        """
        progress, steps = self.progress, self.instruction.steps
        self.also_mask(self.mask.including(result))
        identifies = ran.identifies if (ran := catalog.actions.get(self.step.action)) else None
        may_name_anybody = status == Status.SUCCEEDED and reads_a_gap(identifies, result)
        if may_name_anybody:
            progress.withheld = True
        elif status == Status.SUCCEEDED:
            self._identify(catalog, result, identify)
        if progress.withheld and not self.instruction.observed:
            progress.withheld_result = result
            progress.executions.append({"status": str(Status.FAILED), "result": None, "at": at.isoformat()})
            return Status.FAILED, REPLIES[Status.FAILED] if may_name_anybody else ANOTHER_CUSTOMER
        execution = {"status": str(status), "result": result, "at": at.isoformat()}
        progress.executions.append(execution | ({"action": self.step.action} if steps else {}))
        if self.instruction.observed:
            return status, ""
        action, step = catalog.actions[self.decision["action"]], catalog.actions[self.step.action]
        values, language = progress.facts | self.decision["params"], self.call.language
        if not steps or status != Status.SUCCEEDED:
            return status, words_for(step, status, values, result, language)
        said = (
            words_for(step, status, values, result, language)
            if "done" in step.say
            else f"Done: {step.label}."
        )
        progress.done.append(said)
        so_far = " ".join(progress.done)
        if len(progress.done) == len(steps):
            return status, words_for(
                action, status, values, result, language
            ) if "done" in action.say else so_far
        if late:
            return Status.FAILED, ""
        progress.attempts = 0
        return Status.READY, so_far

    def _identify(self, catalog: engine.Catalog, result: Any, identify: Callable[[Any], Any]) -> None:
        """Takes in whom a result identifies. A customer that the call already had always wins."""
        action = catalog.actions.get(self.step.action)
        if action is None or (found := customer_in(catalog, action, result)) is None:
            return
        self.also_mask(mask_for(catalog, {catalog.subject or "": found}))
        known = self.call.context.get(catalog.subject or "")
        customer = identify(found) if known in (None, "") else known
        self.progress.identified = customer if is_same_customer(customer, found) else None
        self.progress.withheld = self.progress.identified is None

    @property
    def identification(self) -> Data:
        """The keys by which the event of an outcome says whom it identified."""
        if self.progress.withheld:
            return {"withheld": True}
        return {} if self.progress.identified is None else {"customer": self.progress.identified}

    def as_told(self, status: str, reply: str | None = None) -> tuple[str, str]:
        """The status and reply to give. A sequence that stops short says which steps were done."""
        done = self.progress.done
        if done and status in _NOTHING_DONE:
            status, reply = Status.FAILED, "" if reply in (None, REPLIES[status]) else reply
        reply = REPLIES[status] if reply is None else reply
        if self.instruction.steps and status in (Status.FAILED, Status.UNKNOWN):
            left = [step.label for step in self.instruction.steps[len(done) :]]
            unsure = [f"Not known yet: {left.pop(0)}."] if status == Status.UNKNOWN else []
            undone = [f"Not done: {', '.join(left)}."] if left else []
            reply = " ".join(filter(None, [*done, *unsure, *undone, reply]))
        return status, reply

    def statuses_of_steps(self, status: str) -> list[str]:
        """The status of each step of a sequence, when the request has `status`."""
        steps, executions = self.instruction.steps, self.progress.executions
        if not steps:
            return []
        tried = bool(executions) and executions[-1]["action"] == self.step.action
        current = {Status.GRANTED.value: "running", Status.UNKNOWN.value: "unknown"}.get(status, NOT_RUN)
        current = "failed" if status == Status.FAILED and tried else current
        return (["succeeded"] * len(self.progress.done) + [current] + [NOT_RUN] * len(steps))[: len(steps)]

    def rewind(self, to: datetime) -> None:
        """Forget the outcomes that came after a time."""
        progress = self.progress
        progress.executions = [one for one in progress.executions if datetime.fromisoformat(one["at"]) <= to]
        del progress.done[sum(one["status"] == Status.SUCCEEDED for one in progress.executions) :]

    def history_entries(self, status: str, granted_at: datetime) -> list[tuple[bool, Data]]:
        """The request's entries in `history`, each with whether its action has an effect.

        A sequence has an entry of its own, and one for each step that was begun.
        """
        entry = {
            "action": self.decision["action"],
            "params": self.decision["params"],
            "facts": self.progress.facts,
            "status": str(status) if status in engine.PAST_STATUSES else "running",
            "result": self.result,
            "at": granted_at.isoformat(),
            "conversation_id": self.call.conversation["id"],
        }
        results = {execution.get("action"): execution["result"] for execution in self.progress.executions}
        entries = [(self.instruction.effect, entry)]
        for step, step_status in zip(self.instruction.steps, self.statuses_of_steps(status), strict=True):
            if step_status != NOT_RUN:
                own = {"action": step.action, "params": step.params, "result": results.get(step.action)}
                entries.append((step.effect, entry | own | {"status": step_status}))
        return entries


def mask_of(request: Request, case: Case) -> Mask:
    """The mask for a request's events and pages. It leaves the request's own amounts and ids readable."""
    if not case.mask.values:
        return case.mask
    call, shown, arguments = case.call, case.instruction.shown, case.instruction.arguments
    sources = (case.progress.facts, call.entities, call.context, shown, case.decision.get("params", {}))
    spared = spared_values(rulebook_of(request.version).catalog, *sources)
    # A customer called Mark must not hide the tool `mark_paid`, nor Bill the argument `billing`.
    names = [case.instruction.tool or "", *_keys_in(arguments)] if arguments is not None else []
    return Mask(
        case.mask.names, case.mask.values, [*spared, *(n for n in names if n not in case.mask.values)]
    )


def _keys_in(data: object) -> Iterator[str]:
    """The keys that are written as a program's names. Any other may be data, such as a person's name."""
    if isinstance(data, dict):
        yield from (key for key in data if key.isidentifier() and key[0].islower())
    for item in data.values() if isinstance(data, dict) else data if isinstance(data, list) else ():
        yield from _keys_in(item)
