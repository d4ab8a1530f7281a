"""Planning a call as the gate would, and following its action to the end without running any effect."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils import timezone

from rules_app import engine
from rules_app.gate.case import Case
from rules_app.gate.evaluate import Ruling, evaluate
from rules_app.gate.history import History
from rules_app.gate.instructions import SequenceStep
from rules_app.gate.outcomes import judge
from rules_app.gate.plan import Circumstances, Plan, plan_call
from rules_app.gate.replies import words_when_stale
from rules_app.gate.run_state import run_entries
from rules_app.gate.screen import Proposal
from rules_app.gate.sender import path_of
from rules_app.gate.states import Status
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.models import Agent
from rules_app.store.versions import Data

# Stands in for running one step. It returns the step's status and result.
Pretence = Callable[[SequenceStep], tuple[str, Any]]


@dataclass(frozen=True)
class Ending:
    """Where a simulated action ended. `objection` is why a check stopped it, if one did.

    `stage` is the stage that its conversation entered. `history` has its entries for later decisions.
    `hands_off` is whether staff now have the conversation.
    """

    case: Case
    status: str
    objection: str
    stage: str
    history: list[Data]
    hands_off: bool

    @property
    def note(self) -> str:
        """A sentence on why the action was stopped."""
        if not self.objection:
            return ""
        if not self.case.progress.done:
            return f"Checked again and stopped: {self.objection}."
        return (
            f"The sequence stops before step {self.case.step_number}, “{self.case.step.label}”: "
            f"{self.objection}. The earlier steps were only pretended, so they changed no state."
        )


@dataclass(frozen=True)
class Simulation:
    """A situation in which to try a call. `line` describes it, in the form that `interlock decide` reads.

    With `live`, state is really read. `pretended` are past actions to add to the history.
    `handed_off` says that staff have taken over the conversation. Its methods raise `engine.InvalidInput`.
    """

    agent: Agent
    rulebook: engine.Rulebook
    line: Data
    live: bool
    pretended: Sequence[Data] = ()
    run_id: UUID | None = None
    handed_off: bool = False

    def plan(self, proposal: Proposal) -> Plan:
        """The gate's plan for a call in this situation."""
        given = self.rulebook.situation(self.line)
        return plan_call(
            self.rulebook,
            proposal,
            Circumstances(given.conversation, given.context, self.handed_off),
            lambda screened: self._evaluate(
                intent=screened.intent or None,
                entities=screened.entities,
                dropped=screened.dropped,
                confirm_effects=screened.confirm_effects,
                inferred=screened.inferred,
                language=screened.language,
            ),
        )

    def check_again(self, case: Case, stage: str = "", so_far: Sequence[tuple[bool, Data]] = ()) -> Ruling:
        """The gate's check before it releases a hold, or a later step of a sequence.

        The steps done `so_far` count in `history` and `run`, as they do at the gate.
        """
        call, run = case.call, dict(self.rulebook.situation(self.line).run)
        if self.run_id:
            more = run_entries([(run["step"], effect, entry) for effect, entry in so_far])
            run |= {key: [*run[key], *entries] for key, entries in more.items()}
        return replace(self, pretended=[*self.pretended, *(entry for _, entry in so_far)])._evaluate(
            case.later_step,
            intent=call.intent or None,
            entities=call.entities,
            dropped=call.dropped,
            language=call.language,
            conversation=call.conversation | ({"stage": stage} if stage else {}),
            run=run,
        )

    def carry_out(self, case: Case, ruling: Ruling, pretend: Pretence) -> Ending:
        """Follow a request from its release to its end, which changes `case`.

        `ruling` is its check at the release. As at the gate, each later step of a sequence is checked
        just before it runs.
        """
        now, stage, granted = timezone.now(), "", False
        while True:
            evaluation = ruling.evaluation
            case.also_mask(ruling.mask)
            if objection := case.objection(evaluation):
                status, reply = case.as_told(Status.STALE, words_when_stale(evaluation))
                break
            case.passed_check(evaluation)
            stage, granted = evaluation.stage or stage, True
            status, reply = case.as_told(*case.conclude(self.rulebook.catalog, *pretend(case.step), now))
            if status != Status.READY:
                break
            ruling = self.check_again(case, stage, case.history_entries(status, now))
        case.progress.reply = reply
        history = [entry for _, entry in case.history_entries(status, now)] if granted else []
        hands_off = granted and self.rulebook.catalog.actions[case.decision["action"]].spec.hands_off
        return Ending(case, str(status), objection, stage, history, hands_off)

    @cached_property
    def completed_line(self) -> Data:
        """`line`, with what a person who types state by hand may leave out.

        An empty state field is derived if the lookups that it reads are given, and otherwise has no value.
        A field that waits for an input is left to the engine, which names that input as in a real call.
        """
        if self.live:
            return self.line
        rulebook, catalog = self.rulebook, self.rulebook.catalog
        situation = situation_now(rulebook, self.line)
        facts, absent = dict(situation.facts), catalog.lookups.keys() - situation.state.keys()
        for name in catalog.closure(catalog.fields, known=facts):
            if name in catalog.fields and not absent.isdisjoint(catalog.reads[name]):
                tried = rulebook.facts(replace(situation, facts=facts))
                tried.resolve([name])
                gap = tried.gaps.get(name)
                if gap and all(catalog.fields[root].source == "state" for root in gap.roots):
                    facts[name] = None
        line = self.line | ({"facts": facts} if facts else {}) | {"assume_prechecks": True}
        if self.pretended and catalog.reads_history:
            line["history"] = [*(self.line.get("history") or []), *self.pretended]
        return line

    def _evaluate(self, later_step: tuple[str, str] | None = None, **changes: Any) -> Ruling:
        """Evaluate the situation, with `changes` to its parts."""
        situation = replace(situation_now(self.rulebook, self.completed_line), **changes)
        world = world_for(
            self.agent, self.rulebook.catalog, live=self.live, pretended=self.pretended, run_id=self.run_id
        )
        return evaluate(self.rulebook, situation, world, later_step)


def world_for(
    agent: Agent,
    catalog: engine.Catalog,
    *,
    live: bool,
    pretended: Sequence[Data] = (),
    run_id: UUID | None = None,
) -> engine.World:
    if not live:
        return engine.World()
    real = History(agent, None, catalog)
    return engine.World(LiveLookups(agent, run_id=run_id), lambda subject: [*real(subject), *pretended])


def situation_now(rulebook: engine.Rulebook, line: Data) -> engine.Situation:
    situation = rulebook.situation(line)
    return replace(situation, now=situation.now or timezone.now())


def really_read(agent: Agent, catalog: engine.Catalog, step: SequenceStep) -> tuple[str, Any] | None:
    """Run a step if it is a GET with no effect, as a lookup is run. Returns None for any other step."""
    run = step.run
    if step.effect or not run or run.get("method") != "get" or "path" not in run:
        return None
    (result,) = LiveLookups(agent)([engine.Call(run["connection"], path_of(run, step.params))])
    if result is None or isinstance(result, engine.Unavailable):
        return Status.FAILED.value, None
    result = engine.scrub(result)
    return str(judge(catalog.actions[step.action], step.params, result, by_http=True)[0]), result
