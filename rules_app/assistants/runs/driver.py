"""The background job that drives a run. Each call advances it by one step, and is safe to repeat."""

import time
from dataclasses import replace

from django.db import IntegrityError
from django.db.models import F

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine, language, stopping
from rules_app.assistants.browser.connection import (
    PageView,
    briefing_for,
    keep_screenshot,
    uses_browser,
    view_page,
)
from rules_app.gate.decisions import Call
from rules_app.gate.idempotency import id_for
from rules_app.gate.run_state import WAITING
from rules_app.gate.screen import Proposal, under_field_names, with_evidence
from rules_app.gate.states import Conflict
from rules_app.integrations.providers.services import endpoints
from rules_app.language.planner import choose_actions, plan_step
from rules_app.models import Pause, Run

from .actions import Backend, end_if_final, take_action
from .journal import DROPPED, Action, Data, Step, Task, actions_in, add_step, mask_of, save_step, steps_of
from .lifecycle import end_run
from .limits import exhausted
from .live import LiveBackend
from .outside_agents import watch
from .simulated import SimulatedBackend
from .step_prompt import briefing

MAX_FAILURES = 3
# A change to a request wakes its run's job. These delays, in seconds, are in case that is missed.
SOON, LATER = 1, 30


def advance_run(run_id: str) -> float | None:
    """Returns the seconds until the job should run again, or None if the run has ended."""
    run = Run.objects.select_related("agent__live", "draft").filter(pk=run_id, ended_at=None).first()
    if run is None:
        return None
    if not run.driven:
        return watch(run)
    started = time.monotonic()
    try:
        delay = _Driver(run).advance()
    except (engine.InvalidInput, Conflict) as error:
        end_run(run, Run.Ending.FAILED, why=f"The agent no longer accepts this run: {error}")
    Run.objects.filter(pk=run.pk).update(seconds=F("seconds") + time.monotonic() - started)
    return None if run.ended_at else delay


class _Driver:
    def __init__(self, run: Run) -> None:
        self.run, self.task, self.steps = run, Task.of(run), steps_of(run)
        self.rulebook = self.task.rulebook(run)
        self._deadline = time.monotonic() + run.max_seconds - run.seconds

    def advance(self) -> float:
        if self.steps:
            was_waiting = any(action.status in WAITING for action in self.steps[-1].actions)
            self._carry_out(self.steps[-1])
            if not self.steps[-1].is_over:
                return LATER if was_waiting else SOON
        if self.run.ended_at or self._ends_here():
            return 0
        view = PageView()
        if uses_browser(self.rulebook.catalog):
            view = view_page(self.run, mask_of(self.steps).values)
            if view.fault:
                end_run(self.run, Run.Ending.FAILED, why=view.fault)
            if view.page is None:
                return SOON
        step = self._think(view.page)
        try:
            add_step(self.run, step)
        except IntegrityError:
            return SOON  # Another worker took the step meanwhile.
        keep_screenshot(self.run.pk, step.number, view.image)
        self.steps.append(step)
        self._carry_out(step)
        return 0 if step.is_over else SOON

    def _ends_here(self) -> bool:
        failures = [step.failure for step in self.steps[-MAX_FAILURES:] if step.failure]
        if len(failures) == MAX_FAILURES:
            why = f"The model gave no usable answer in {MAX_FAILURES} steps ({failures[-1]})."
            end_run(self.run, Run.Ending.FAILED, why=why)
        elif self.task.sandbox and Pause.objects.filter(agent=self.run.agent).exists():
            # A sandbox's reads bypass the gate, but still send the agent's data to a model provider.
            end_run(self.run, Run.Ending.STOPPED, why="The agent is paused.")
        elif ending := exhausted(self.run):
            end_run(self.run, ending)
        return bool(self.run.ended_at)

    def _think(self, page: Data | None) -> Step:
        """Asks the model for a plan and then for actions. It is asked for actions even if the plan failed.

        If it chooses none, the step gets a placeholder action, so that the failure is recorded as a
        request.
        """
        prompt, planner = briefing(self.run, self.task, self.steps), self._model()
        prompt |= briefing_for(self.run, page) if page else {}
        plan = plan_step(planner, self.rulebook, prompt).value or {}
        actor = self._model()
        outcome = choose_actions(actor, self.rulebook, prompt | ({"plan": plan} if plan else {}))
        step = Step(len(self.steps) + 1, [Action("", {})], plan, attempts=planner.attempts + actor.attempts)
        step.page = page
        if choice := outcome.value:
            step.actions = []
            for name, arguments in choice.actions:
                step.actions.append(self._action(name, arguments, step.actions))
            step.last_step, step.next_goal = choice.last_step, choice.next_goal
        else:
            step.failure = outcome.failure
        return step

    def _action(self, name: str, arguments: Data, beside: list[Action]) -> Action:
        """A new action, with an id derived from the call, so that a restored run sends the same keys."""
        action = Action(name, arguments)
        earlier = sum(one.key == action.key for one in (*actions_in(self.steps), *beside))
        action.request_id = str(id_for(str(self.run.pk), action.key, str(earlier)))
        return action

    def _model(self) -> language.Model:
        sandbox = self.task.sandbox
        allowed = [one for one in endpoints() if not sandbox or one.name == sandbox.provider]
        return language.Model(allowed, min(language.JOB_SECONDS, self._deadline - time.monotonic()))

    def _carry_out(self, step: Step) -> None:
        """Continues the step until it ends, an action has to wait, or the process is stopping."""
        earlier, backend, failed = actions_in(self.steps[:-1]), self._backend(step), False
        for action in step.actions:
            if not action.status:
                if stopping.asked.is_set():
                    break
                self.run.refresh_from_db(fields=["ended_at"])
                if failed or self.run.ended_at:
                    action.status = DROPPED
                else:
                    self._take(backend, step, action, earlier)
            if action.is_open:
                break
            end_if_final(self.run, action)
            failed |= not action.worked
            earlier.append(action)
        save_step(self.run, step)

    def _take(self, backend: Backend, step: Step, action: Action, earlier: list[Action]) -> None:
        if step.failure:
            decision = engine.Decision(None, "reply", None, {}, [], "low_confidence", [])
            backend.reply(action, decision, "", "The model proposed nothing that could be used.")
            return
        results = [one.decision["params"] if one.returned else one.result for one in earlier if one.worked]
        proposal = under_field_names(Proposal(action.name, action.arguments), self.rulebook.catalog)
        proposal = with_evidence(proposal, self.rulebook.catalog, [self.task.goal], results)
        take_action(self.run, backend, action, proposal, earlier)

    def _backend(self, step: Step) -> Backend:
        run, task = self.run, self.task
        if run.draft:
            return SimulatedBackend(run, self.rulebook, self.steps)
        parts = EventParts()
        if not step.actions[0].status:
            thought = {"last_step": step.last_step, "next_goal": step.next_goal, "failure": step.failure}
            seen = {"goal": task.goal, "thought": step.plan | thought}
            seen |= {"page": step.page} if step.page else {}
            parts = EventParts(*language.for_the_record(step.attempts)) | EventParts(to_mask=seen)
        in_goal = language.sensitive_matches(self.rulebook.catalog, task.goal)
        mask = Mask.joined(mask_of(self.steps), Mask(values=in_goal))
        call = Call(run.agent, run.started_by, run.pk, task.conversation_id, task.context, runner="console")
        return LiveBackend(replace(call, run=run, run_step=step.number, parts=parts, mask=mask))
