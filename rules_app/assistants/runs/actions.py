"""Taking one proposed action of a run: within its limits, through its backend, and perhaps to its end."""

from dataclasses import replace
from typing import Protocol

from rules_app import engine
from rules_app.gate.screen import Proposal
from rules_app.language import FINISH, intents_of
from rules_app.models import Run

from .journal import Action
from .lifecycle import end_run
from .limits import repeats
from .repeats import why_not_again


class Backend(Protocol):
    """Where a run's actions are decided. Each method fills in the action."""

    @property
    def rulebook(self) -> engine.Rulebook: ...

    def decide(self, action: Action, proposal: Proposal) -> None: ...

    def reply(self, action: Action, decision: engine.Decision, words: str, explanation: str) -> None: ...


def take(run: Run, backend: Backend, action: Action, proposal: Proposal, earlier: list[Action]) -> None:
    finishes, rulebook = action.name == FINISH, backend.rulebook
    if repeats(action, earlier) >= run.max_repeats:
        decline(backend, action, Run.Ending.REPEATS)
    elif finishes and FINISH not in intents_of(rulebook) and not proposal.refusal:
        decision = engine.Decision(None, "reply", "ACT_RETURN", {}, [], "matched", [])
        backend.reply(action, decision, "", f"No rule is about `{FINISH}`, so the run may end.")
    else:
        if finishes and "summary" not in rulebook.catalog.fields:
            proposal = replace(
                proposal, entities={k: v for k, v in proposal.entities.items() if k != "summary"}
            )
        if refusal := why_not_again(run, rulebook, action, earlier):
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
    backend.reply(action, decision, words, f"{words} So this was not put to the table.")
