"""What will happen differently under a new version of a rulebook."""

from dataclasses import replace

from ..rulebook import Rulebook
from .axes import share_values
from .behaviour_changes import behaviour_change
from .budget import DEFAULT_BUDGET, Budget
from .catalog_changes import catalog_changes
from .changes import Change, Diff
from .dependence import Dependence
from .examples import Examples
from .fallback_changes import fallback_changes
from .name_changes import name_changes
from .regions import Differences, differences
from .renames import find_renames
from .scoring_changes import scoring_changes
from .table_pairs import Pairing
from .weakened_checks import weakenings


def diff(old: Rulebook, new: Rulebook, budget: int = DEFAULT_BUDGET) -> Diff:
    """Compare two versions on all complete inputs. If `budget` runs out, the result is `undecided`."""
    renames, steps = find_renames(old, new), Budget(budget)
    old = renames.old
    with steps.part(8) as part:
        weakened = list(weakenings(old, new, part))
    reserve = Budget(steps.left // 8)
    changes: list[Change] = []
    found = Differences(undecided=True)
    if _have_common_inputs(old, new):
        pairing = Pairing(old, new)
        found, examples = differences(pairing, Budget(steps.left - reserve.left)), Examples(pairing.space)
        changes = list(
            filter(None, (behaviour_change(pairing, examples, region) for region in found.regions))
        )
    waiting, unsure = fallback_changes(old, new, {id for change in changes for id in change.rules}, reserve)
    effects = Dependence(old), Dependence(new)
    changes = [renames.restore(_with_stage(change, effects)) for change in (*changes, *waiting)]
    changes += [*name_changes(renames, new), *catalog_changes(old, new, effects), *scoring_changes(old, new)]
    changes.sort(key=lambda change: not change.loosens)
    return Diff(changes, weakened, found.undecided or unsure, found.truncated)


def _with_stage(change: Change, effects: tuple[Dependence, Dependence]) -> Change:
    """Mark a changed stage as a loosening if an effect depends on the stage."""
    was, now = (side and side["stage"] for side in (change.before, change.after))
    if change.loosens or was == now or not any(side.on_stage for side in effects):
        return change
    message = f"{change.message}; an effect depends on the stage, so this may loosen"
    return replace(change, loosens=True, message=message)


def _have_common_inputs(old: Rulebook, new: Rulebook) -> bool:
    """Whether any input is valid for both tables. None is if a column was, say, text and is now a number."""
    tested = {name for rulebook in (old, new) for rule in rulebook.enabled_rules for name in rule.cells}
    before, after = old.catalog.fields, new.catalog.fields
    return all(share_values([before[name], after[name]]) for name in tested & before.keys() & after.keys())
