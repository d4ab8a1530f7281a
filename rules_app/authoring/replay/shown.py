"""A replay prepared for its page, revealing nothing that the record masks."""

from dataclasses import dataclass

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.authoring.grid.lit import LitGrid, lit_grid
from rules_app.gate.case import Case
from rules_app.gate.sensitive import mask_for
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Request
from rules_app.store.versions import Data

from .masked_values import Hidden, is_hidden
from .recorded import Recorded
from .replayer import Replay


@dataclass(frozen=True)
class Shown:
    explanation: str
    params: Data
    grid: LitGrid


def show(recorded: Recorded, rulebook: engine.Rulebook, replayed: Replay) -> Shown | None:
    evaluation = replayed.evaluation
    if evaluation is None or replayed.contrast.after is None:
        return None
    values, mask = evaluation.facts.field_values(), _mask(recorded, rulebook, evaluation)
    masked = mask.by_name(values) | dict.fromkeys(values.keys() & set(replayed.stood_in), "masked")
    reading = engine.Reading(masked, evaluation.facts.gaps, engine.accepting(rulebook, values, masked))
    params = mask.by_name(evaluation.decision.params)
    params |= {name: masked[name] for name in params.keys() & set(replayed.stood_in)}
    return Shown(
        engine.explain(rulebook, evaluation), params, lit_grid(rulebook, reading, evaluation.decision.rule)
    )


def _mask(recorded: Recorded, rulebook: engine.Rulebook, evaluation: engine.Evaluation) -> Mask:
    """Masks all that the record did, even if this version drops `sensitive` or takes the value apart."""
    across, values = bridge(recorded.rulebook, rulebook), evaluation.facts.field_values()
    on_record = Recorded(recorded.event, recorded.version, {})
    facts = on_record.data["facts"]
    public = {name for name, old in across.twins.items() if old in facts and not is_hidden(facts[old])}
    secret = Hidden(rulebook.catalog, across.of_situation(on_record.situation)).names - public
    request = Request.objects.filter(pk=str(recorded.event.request_id)).first() if recorded.original else None
    masks = [mask_for(rulebook.catalog, values), *([Case.of(request).mask] if request else [])]
    return Mask.joined(Mask(secret, [values.get(name) for name in secret]), *masks)
