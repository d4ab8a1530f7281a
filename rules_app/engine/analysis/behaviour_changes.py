"""Describing a region on which two tables differ as a `Change`, with a message and an example."""

from typing import Any

from ..compile.actions import demands
from ..compile.catalog import Catalog
from ..compile.rules import Instruction
from ..evaluate.decision import Decision, PreparedDecision
from ..parse.cells import Cell
from ..parse.values import comparable
from ..rulebook import Rulebook
from .behaviour import does, loosens
from .bits import lowest, members
from .changes import Change
from .examples import Example, Examples, fires, known_to, simulate, table_values
from .phrases import action_title, field_title, listing
from .regions import Region
from .table_pairs import Pairing, Row

_REFUSED: dict[str, Any] = {"outcome": "error", "action": None, "params": {}, "requires": [], "stage": None}


def behaviour_change(pairing: Pairing, examples: Examples, region: Region) -> Change | None:
    """The change for a region, or None if one side's placeholder always gives the other's fixed text."""
    space, (old, new) = pairing.space, pairing.rulebooks
    rows = [pairing.rows[region.old], pairing.rows[region.new]]
    if (possible := space.some_possible(region.box)) is not None:
        matching = pairing.index.meeting(space.point(possible))
        rows = [pairing.rows[lowest(matching & side)] for side in (pairing.old, pairing.new)]
    example = _example(pairing, examples, region, rows)
    before, after = _outcome(old, rows[0], example or {}), _outcome(new, rows[1], example or {})
    if comparable(before) == comparable(after):
        read = {name for row in rows if row.instruction for name in row.instruction.needs}
        if all(_has_one_spelling(space.cells(region.box).get(name)) for name in read):
            return None
    winners = (pairing.rows[number].rule for number in members(region.winners))
    change = Change(
        "behaviour",
        "",
        loosens(rows[0].instruction, rows[1].instruction),
        list(dict.fromkeys(rule.id for rule in winners if rule)),
        before,
        after,
        space.when(region.box),
        example,
        example and known_to(old, example),
        example and known_to(new, example),
    )
    idle = {space.axes[place].name for place in region.idle}
    summary, detail = _contrast(*rows)
    return change.worded(summary, [one for one in space.case(region.box) if one.field not in idle], detail)


def outcome_data(decision: Decision, stage: str) -> dict[str, Any]:
    """What a decision does, as the data for a change's `before` or `after`."""
    parts = {key: getattr(decision, key) for key in ("outcome", "action", "params", "requires")}
    approvers = {"approvers": decision.approvers} if decision.approvers > 1 else {}
    return parts | {"stage": stage or None} | approvers


def _has_one_spelling(cell: Cell | None) -> bool:
    """Whether a cell matches just one value, always written the same way. A number may be 5 or 5.0."""
    if cell is None or cell.negated or len(cell.terms) > 1:
        return False
    return isinstance(cell.terms[0], str | bool | None)


def _outcome(rulebook: Rulebook, row: Row, values: Example) -> dict[str, Any]:
    if row.instruction is None:
        return dict(_REFUSED)
    if row.waits and (result := simulate(rulebook, values)):
        return outcome_data(*result)
    values = values | table_values(rulebook, values, row.instruction.needs)
    prepared = PreparedDecision(row.catalog, row.rule, row.instruction)
    return outcome_data(prepared.complete(prepared.pick(values)), row.instruction.stage)


def _example(pairing: Pairing, examples: Examples, region: Region, rows: list[Row]) -> Example | None:
    books = pairing.rulebooks
    sides = [(book, row.instruction) for book, row in zip(books, rows, strict=True) if row.instruction]
    instructions = [instruction for _, instruction in sides]
    example = examples.complete(region.box, instructions)
    if example is None:
        return None
    checks = [check.expression for instruction in instructions for check in instruction.action.prechecks]
    checked = [name for check in checks for name in check.reads if name in example]

    def shows_it(facts: Example) -> bool:
        differs = len({comparable(_outcome(*side, facts)) for side in zip(books, rows, strict=True)}) == 2
        return differs and (not checked or all(fires(book, facts) for book, _ in sides))

    needed = [name for instruction in instructions for name in instruction.needs]
    varied = examples.vary(example, region.box, checked + needed, shows_it, [c.source for c in checks])
    return _without_one_sided_fields(varied or example, *books)


def _without_one_sided_fields(example: Example, old: Rulebook, new: Rulebook) -> Example:
    """The example without the fields that only one side declares, unless they change that side's decision."""
    for owner, other in ((old, new), (new, old)):
        own = [name for name in example if name in owner.catalog.fields and name not in other.catalog.fields]
        if not own:
            continue
        decided = simulate(owner, example)
        unread = set(own) - _may_read(owner, example.get("intent")) if decided else set()
        example = {name: value for name, value in example.items() if name not in unread}
        for name in (name for name in own if name not in unread):
            fewer = {key: value for key, value in example.items() if key != name}
            if simulate(owner, fewer) == decided:
                example = fewer
    return example


def _may_read(rulebook: Rulebook, intent: str | None) -> set[str]:
    """All that can bear on a decision, also where facts stand in for fields that the intent would settle."""
    names = {name for rule in rulebook.rules_for(intent) for name in rule.reads}
    return set(rulebook.catalog.closure(names | rulebook.reads_for(intent).names))


def _contrast(old: Row, new: Row) -> tuple[str, str]:
    """What changes for the customer, in words that the case can follow, and a sentence of detail."""
    before, after = (row.instruction for row in (old, new))
    ran, runs = (
        None if one is None or one.action.built_in else action_title(one.action) for one in (before, after)
    )
    was, now = _clause(old, past=True), _clause(new, past=False)
    if ran and not runs:
        return f"{ran} no longer runs", f"The agent now {now}."
    if runs and not ran:
        return f"The agent now {now}", f"Before, it {was}."
    if before and after:
        if differences := _within_action(before, after, old.catalog, new.catalog):
            return ", and ".join(differences), ""
        if ran and ran == runs and before.action.name != after.action.name:
            twins = f"Two actions have that label: {before.action.name}, then {after.action.name}."
            return f"Where the agent {was}, it now {now}", twins
    return f"Where the agent {was}, it now {now}", ""


def _within_action(before: Instruction, after: Instruction, old: Catalog, new: Catalog) -> list[str]:
    """How two uses of the same action differ. Empty for a reply, or if the action or its constants differ."""
    sides = {
        (item.action.name, *item.action.spec.steps, comparable(dict(item.constants)))
        for item in (before, after)
    }
    if len(sides) > 1 or after.action.built_in:
        return []
    name, phrases = action_title(after.action), []
    dropped = demands((item for item in before.requires if item not in after.requires), before.approvers)
    added = demands((item for item in after.requires if item not in before.requires), after.approvers)
    if dropped:
        phrases.append(f"{name} no longer needs {listing(dropped)}")
    if added:
        phrases.append(f"{name} now needs {listing(added)}")
    if before.approvers != after.approvers and all("approval" in item.requires for item in (before, after)):
        was, now = ("two approvers" if item.approvers > 1 else "one approver" for item in (before, after))
        phrases.append(f"{name} needed {was}, now it needs {now}")
    if set(before.action.spec.params) != set(after.action.spec.params):
        sent = [
            listing(field_title(catalog, field) for field in item.action.spec.params) or "nothing"
            for item, catalog in ((before, old), (after, new))
        ]
        phrases.append(f"{name} was sent {sent[0]}, now {sent[1]}")
    if before.stage != after.stage:
        was, now = (f"the stage {item.stage}" if item.stage else "no stage" for item in (before, after))
        phrases.append(f"{name} set {was}, now it sets {now}")
    return phrases


def _clause(row: Row, *, past: bool) -> str:
    if row.instruction is None:
        return "did not accept such a request" if past else "does not accept such a request"
    if row.waits:
        return f"{'could not' if past else 'cannot'} decide for want of a table's value"
    if row.rule is None:
        return f"{does(row.instruction, past=past)} as no rule {'matched' if past else 'matches'}"
    return does(row.instruction, past=past)
