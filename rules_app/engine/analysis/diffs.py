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
from .space import Space
from .table_pairs import Pairing
from .value_changes import value_changes
from .weakened_checks import weakenings


def diff(old: Rulebook, new: Rulebook, budget: int = DEFAULT_BUDGET) -> Diff:
    """Compare two versions on all complete inputs. If `budget` runs out, the result is `undecided`."""
    renames, steps = find_renames(old, new), Budget(budget)
    old = renames.old
    with steps.part(8) as part:
        weakened = list(weakenings(old, new, part))
    effects = Dependence(old), Dependence(new)
    changes: list[Change] = []
    found, space, loosened = Differences(undecided=True), Space((), ()), []
    reserve = Budget(steps.left // 8)
    steps.left -= reserve.left
    if _have_common_inputs(old, new):
        with steps.part(2) as part:
            pairing = Pairing(old, new, part)
        space, examples = pairing.space, Examples(pairing.space)
        with steps.part(2 if new.catalog.tables else 1) as part:
            found = differences(pairing, part)
        for region in found.regions:
            if change := behaviour_change(pairing, examples, region):
                changes.append(change := _with_stage(change, effects))
                loosened += [region.box] * change.loosens
    waiting, unsure = fallback_changes(old, new, {id for change in changes for id in change.rules}, reserve)
    changes += (_with_stage(change, effects) for change in waiting)
    changes = [*value_changes(old, new, space, loosened, effects[1], steps), *map(renames.restore, changes)]
    changes += [*name_changes(renames, new), *catalog_changes(old, new, effects), *scoring_changes(old, new)]
    changes.sort(key=lambda change: not change.loosens)
    return Diff(changes, weakened, found.undecided or unsure, found.truncated)


def _with_stage(change: Change, effects: tuple[Dependence, Dependence]) -> Change:
    """Mark a changed stage as a loosening if an effect depends on the stage."""
    was, now = (side and side["stage"] for side in (change.before, change.after))
    if change.loosens or was == now or not any(side.on_stage for side in effects):
        return change
    why = "An effect depends on the stage, so this may loosen the rules."
    return replace(
        change, loosens=True, message=f"{change.message} {why}", detail=f"{change.detail} {why}".strip()
    )


def _have_common_inputs(old: Rulebook, new: Rulebook) -> bool:
    """Whether any input is valid for both tables. None is if a column was, say, text and is now a number."""
    tested = {name for rulebook in (old, new) for rule in rulebook.enabled_rules for name in rule.cells}
    tested.update(
        name for book in (old, new) for table in book.catalog.tables.values() for name in table.columns
    )
    before, after = old.catalog.fields, new.catalog.fields
    return all(share_values([before[name], after[name]]) for name in tested & before.keys() & after.keys())
