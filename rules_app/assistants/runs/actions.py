"""Deciding one action of a run: checking for repeats, passing it to the backend, and ending the run."""

from dataclasses import replace
from typing import Protocol

from rules_app import engine
from rules_app.gate.screen import Proposal, under_field_names
from rules_app.gate.states import Status
from rules_app.language import intents_of
from rules_app.language.planner import FINISH
from rules_app.models import Run

from .journal import Action, Data
from .lifecycle import end_run
from .limits import repeats

_DONE = "this run has already done or begun exactly that, and does not repeat an effect"
_TURNED_DOWN = "a person has already said no to exactly that in this run, and is not asked again"


class Backend(Protocol):
    """Where a run's actions are decided: at the gate, or in a simulation. Each method updates the action."""

    @property
    def rulebook(self) -> engine.Rulebook: ...

    def decide(self, action: Action, proposal: Proposal) -> None: ...

    def reply(self, action: Action, decision: engine.Decision, words: str, explanation: str) -> None: ...


def take_action(
    run: Run, backend: Backend, action: Action, proposal: Proposal, earlier: list[Action]
) -> None:
    finishes, rulebook = action.name == FINISH, backend.rulebook
    if repeats(action, earlier) >= run.max_repeats:
        decline(backend, action, Run.Ending.REPEATS)
    elif finishes and FINISH not in intents_of(rulebook) and not proposal.refusal:
        decision = engine.Decision(None, "reply", "ACT_RETURN", {}, [], "matched", [])
        backend.reply(action, decision, "", f"No rule is about `{FINISH}`, so the run may end.")
    else:
        if finishes and "summary" not in rulebook.catalog.fields:
            entities = {name: value for name, value in proposal.entities.items() if name != "summary"}
            proposal = replace(proposal, entities=entities)
        if refusal := _repeat_refusal(run, rulebook, action, earlier):
            proposal = replace(proposal, refusal=refusal)
        backend.decide(action, proposal)


def end_if_final(run: Run, action: Action) -> None:
    reason = action.decision.get("reason")
    if reason == "step_limit":
        end_run(run, Run.Ending.REPEATS)
    elif reason == "handed_off":
        end_run(run, Run.Ending.HANDED_OFF)
    elif action.name == FINISH and action.worked:
        end_run(run, Run.Ending.FINISHED, result=action.arguments | action.decision["params"])


def decline(backend: Backend, action: Action, ending: Run.Ending) -> None:
    decision = engine.Decision(None, "reply", None, {}, [], "step_limit", [])
    words = f"This run is over. {ending.label}"
    backend.reply(action, decision, words, f"{words} So no rule was consulted.")


def _repeat_refusal(run: Run, rulebook: engine.Rulebook, action: Action, earlier: list[Action]) -> str:
    """Why the action must be refused as a repeat, or "".

    A run never repeats an action that has an effect, including a step of a sequence. An outside agent may
    ask again after a no, because only it can hear the customer change their mind.
    """
    asked = _significant_arguments(action, rulebook)
    for other in earlier:
        if other.effect and other.name == action.name and _significant_arguments(other, rulebook) == asked:
            if other.worked or other.is_open or other.partly_done:
                return _DONE
            if run.driven and other.status in (Status.DECLINED, Status.REJECTED):
                return _TURNED_DOWN
    return ""


def _significant_arguments(action: Action, rulebook: engine.Rulebook) -> Data:
    """The arguments that identify an effect: those that the tool's rules read, in a normalised spelling."""
    intent = intents_of(rulebook).get(action.name)
    given = under_field_names(Proposal(action.name, action.arguments), rulebook.catalog).entities
    return {
        name: engine.folded(value)
        for name, value in given.items()
        if value is not None and (intent is None or name in intent.fields)
    }
