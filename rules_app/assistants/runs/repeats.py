"""The effects that a run may not propose again."""

from rules_app import engine
from rules_app.gate.screen import Proposal, under_field_names
from rules_app.gate.states import Status
from rules_app.language import intents_of
from rules_app.models import Run

from .journal import Action, Data

_DONE = "this run has already done or begun exactly that, and does not repeat an effect"
_TURNED_DOWN = "a person has already said no to exactly that in this run, and is not asked again"


def why_not_again(run: Run, rulebook: engine.Rulebook, action: Action, earlier: list[Action]) -> str:
    """An outside agent may ask again after a no, as only it hears a customer change their mind."""
    asked = _what_counts(action, rulebook)
    for other in earlier:
        if other.effect and other.name == action.name and _what_counts(other, rulebook) == asked:
            if other.worked or other.is_open or other.partly_done:
                return _DONE
            if run.driven and other.status in (Status.DECLINED, Status.REJECTED):
                return _TURNED_DOWN
    return ""


def _what_counts(action: Action, rulebook: engine.Rulebook) -> Data:
    """An argument that no rule of its tool reads cannot make it another effect, nor can another spelling."""
    intent = intents_of(rulebook).get(action.name)
    given = under_field_names(Proposal(action.name, action.arguments), rulebook.catalog).entities
    return {
        name: engine.folded(value)
        for name, value in given.items()
        if value is not None and (intent is None or name in intent.fields)
    }
