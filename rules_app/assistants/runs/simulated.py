"""The backend of a simulated run. State is really read, holds count as released, and no effect is sent."""

from functools import partial
from typing import Any
from uuid import UUID

from django.utils import timezone

from rules_app import engine
from rules_app.assistants.browser.connection import browse_in_simulation
from rules_app.gate.case import NOT_RUN, Case
from rules_app.gate.instructions import SequenceStep
from rules_app.gate.run_state import run_variable
from rules_app.gate.screen import Proposal
from rules_app.gate.sensitive import mask_for
from rules_app.gate.simulation.decisions import Simulation, really_read
from rules_app.gate.simulation.results import sample_result
from rules_app.gate.states import Status
from rules_app.models import Run

from .journal import Action, Data, Step, Task, actions_in, mask_of


class SimulatedBackend:
    """The last of `steps` is the one being taken."""

    def __init__(self, run: Run, rulebook: engine.Rulebook, steps: list[Step]) -> None:
        self._run, self._task, self._steps = run, Task.of(run), steps
        self.rulebook = rulebook
        self._is_sample = False

    def decide(self, action: Action, proposal: Proposal) -> None:
        run, past = self._run, self._past()
        decided = [earlier for earlier in actions_in(self._steps) if earlier.conversation]
        handed_off = any(earlier.decision["action"] == "ACT_HANDOFF" for earlier in decided)
        customer = next((one.identified for one in decided if one.identified is not None), None)
        line = {
            "context": self.rulebook.catalog.with_customer(self._task.context, customer),
            "conversation": decided[-1].conversation if decided else {},
            "run": run_variable(run.pk, self._steps[-1].number, past),
        }
        history = [entry for _, _, entry in past]
        simulation = Simulation(
            run.agent, self.rulebook, line, live=True, pretended=history, run_id=run.pk, handed_off=handed_off
        )
        plan = simulation.plan(proposal)
        case, status, action.note = Case.planned(plan), str(plan.status), plan.refusal
        action.conversation = plan.conversation_after
        if plan.ruling and plan.action:
            ending = simulation.carry_out(case, plan.ruling, partial(self._pretend, action, case))
            action.conversation["stage"] = ending.stage or action.conversation["stage"]
            action.identified = case.progress.identified
            requires, status = " and ".join(case.decision["requires"]), ending.status
            notes = [f"It would wait for {requires}." if requires else "", ending.note or action.note]
            action.note = " ".join(filter(None, notes))
        action.update_from(case, status)
        if plan.action and self._is_sample:
            action.result = None  # A sample only words the reply. The model must not build on it.
        if case.instruction.steps:
            action.decision = action.decision | {"steps": case.statuses_of_steps(status)}

    def reply(self, action: Action, decision: engine.Decision, words: str, explanation: str) -> None:
        action.status, action.decision, action.reply = Status.REPLIED, decision.to_data(), words

    def _pretend(self, action: Action, case: Case, step: SequenceStep) -> tuple[str, Any]:
        run, catalog, read = self._run, self.rulebook.catalog, None
        if not step.effect and not case.instruction.steps:
            sensitive = mask_of(self._steps).values + mask_for(catalog, step.params).values
            read = browse_in_simulation(
                run, self._steps[-1].number, UUID(action.request_id), step.run, step.params, sensitive
            )
        read = read or really_read(run.agent, catalog, step)
        if sandbox := self._task.sandbox:
            result = sandbox.results.get(Action(action.name, step.params).key)
            read = Status.FAILED if result is None else Status.SUCCEEDED, result
        was_read = read and not case.instruction.effect
        action.note = "It has no effect, so it was really read." if was_read else "It was only simulated."
        self._is_sample = not read
        return read or (Status.SUCCEEDED, sample_result(catalog, case, Status.SUCCEEDED, {}))

    def _past(self) -> list[tuple[int, bool, Data]]:
        """For each action so far: its step, whether it has an effect, and its entry in `history`."""
        past, now = [], timezone.now().isoformat()
        for step in self._steps:
            for action in step.actions:
                declared = self.rulebook.catalog.actions.get(action.decision.get("action") or "")
                if declared is None or action.status not in (Status.SUCCEEDED, Status.FAILED):
                    continue
                shared = {"facts": action.facts, "result": action.result, "at": now, "conversation_id": ""}
                statuses = [
                    action.status,
                    *action.decision.get("steps", [action.status] * len(declared.steps)),
                ]
                for part, status in zip(declared.parts, statuses, strict=False):
                    if status != NOT_RUN:
                        params = declared.share_of(part, action.decision["params"])
                        entry = {"action": part.name, "params": params, "status": status, **shared}
                        past.append((step.number, part.effect, entry))
        return past
