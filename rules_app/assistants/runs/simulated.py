"""A simulated run's backend. State is really read, every hold counts as released, and no effect is sent."""

from uuid import UUID

from django.utils import timezone

from rules_app import engine
from rules_app.assistants.browser.connection import really_browse
from rules_app.gate.instructions import action_of, instruction_of, words_for
from rules_app.gate.run_state import run_variable
from rules_app.gate.screen import Proposal, screen
from rules_app.gate.sensitive import mask_for
from rules_app.gate.simulation.actions import past_actions, really_read
from rules_app.gate.simulation.decisions import simulate
from rules_app.gate.states import Status
from rules_app.models import Run

from .journal import Action, Data, Step, Task, mask_of


class SimulatedBackend:
    """`steps` end with the one that is being taken."""

    def __init__(self, run: Run, rulebook: engine.Rulebook, steps: list[Step]) -> None:
        self._run, self._task, self._steps = run, Task.of(run), steps
        self.rulebook = rulebook

    def decide(self, action: Action, proposal: Proposal) -> None:
        proposal = screen(proposal, self.rulebook)
        if proposal.refusal:
            self.reply(action, engine.Decision(None, "reply", None, {}, [], "refused", []), "", "")
            action.note = proposal.refusal
            return
        evaluation = self._evaluate(proposal)
        values = evaluation.facts.values
        mask = mask_for(self.rulebook.catalog, proposal.entities, values).including(values)
        action.decision, action.facts = evaluation.decision.to_data(), evaluation.facts.field_values()
        action.status = Status.ASKED if evaluation.decision.outcome == "ask" else Status.REPLIED
        action.reply = evaluation.reply
        if declared := action_of(evaluation):
            self._carry_out(action, declared, evaluation)
        mask = mask.including(action.result)
        action.sensitive_names, action.sensitive_values = mask.names, mask.values

    def reply(self, action: Action, decision: engine.Decision, words: str, explanation: str) -> None:
        action.status, action.decision, action.reply = Status.REPLIED, decision.to_data(), words

    def _evaluate(self, proposal: Proposal) -> engine.Evaluation:
        past = self._past()
        line = {
            "intent": proposal.intent,
            "entities": proposal.entities,
            "dropped": proposal.dropped,
            "context": self._task.context,
            "run": run_variable(self._run.pk, self._steps[-1].number, past),
        }
        history = [entry for _, _, entry in past]
        run = self._run
        return simulate(
            run.agent, self.rulebook, line, live=True, pretended=history, run_id=run.pk
        ).evaluation

    def _past(self) -> list[tuple[int, bool, Data]]:
        actions, now = self.rulebook.catalog.actions, timezone.now()
        return [
            (step.number, actions[entry["action"]].effect, entry)
            for step in self._steps
            for one in step.actions
            if one.status in (Status.SUCCEEDED, Status.FAILED) and one.decision["action"] in actions
            for entry in past_actions(
                actions[one.decision["action"]],
                one.decision["params"],
                one.facts,
                one.status,
                one.result,
                now,
            )
        ]

    def _carry_out(self, action: Action, declared: engine.Action, evaluation: engine.Evaluation) -> None:
        params, requires = evaluation.decision.params, evaluation.decision.requires
        run, target, read = self._run, instruction_of(evaluation)["run"], None
        if not declared.effect:
            sensitive = mask_of(self._steps).values + mask_for(self.rulebook.catalog, params).values
            read = really_browse(
                run, self._steps[-1].number, UUID(action.request_id), target, params, sensitive
            )
        read = read or really_read(run.agent, declared, target, params)
        if sandbox := self._task.sandbox:
            result = sandbox.results.get(Action(action.name, params).key)
            read = Status.FAILED if result is None else Status.SUCCEEDED, result
        action.effect = declared.effect
        action.status, action.result = read or (Status.SUCCEEDED, None)
        action.reply = words_for(declared, action.status, action.facts | params, action.result)
        held = f"It would wait for {' and '.join(requires)}. " if requires else ""
        action.note = held + (
            "It has no effect, so it was really read." if read else "It was only pretended."
        )
