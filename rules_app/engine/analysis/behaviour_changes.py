"""Describing a region on which two tables differ as a `Change`, with a message and an example."""

from typing import Any

from ..compile.actions import demands
from ..compile.rules import Instruction
from ..evaluate.decision import Decision, PreparedDecision
from ..parse.cells import Cell
from ..parse.values import comparable
from ..rulebook import Rulebook
from .behaviour import does, loosens
from .bits import lowest, members
from .changes import Change
from .examples import Example, Examples, fires, known_to, simulate
from .phrases import case_of, listing, when
from .regions import Region
from .table_pairs import Pairing, Row

_REFUSED: dict[str, Any] = {"outcome": "error", "action": None, "params": {}, "requires": [], "stage": None}


def behaviour_change(pairing: Pairing, examples: Examples, region: Region) -> Change | None:
    """The change for a region, or None if one side's placeholder always gives the other's fixed text."""
    space, point = pairing.space, pairing.space.point(region.box)
    rows = [pairing.rows[lowest(pairing.index.meeting(point) & side)] for side in (pairing.old, pairing.new)]
    example = _example(pairing, examples, region, rows)
    values = example or {}
    before, after, cells = _outcome(rows[0], values), _outcome(rows[1], values), space.cells(region.box)
    read = {name for row in rows if row.instruction for name in row.instruction.needs}
    if comparable(before) == comparable(after) and all(_has_one_spelling(cells.get(name)) for name in read):
        return None
    old, new = pairing.rulebooks
    winners = (pairing.rows[number].rule for number in members(region.winners))
    return Change(
        "behaviour",
        f"{_contrast(*rows)} {when(case_of(cells, *space.catalogs))}",
        loosens(rows[0].instruction, rows[1].instruction),
        list(dict.fromkeys(rule.id for rule in winners if rule)),
        before,
        after,
        space.when(region.box),
        example,
        example and known_to(old, example),
        example and known_to(new, example),
    )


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


def _outcome(row: Row, values: Example) -> dict[str, Any]:
    if row.instruction is None:
        return dict(_REFUSED)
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
        differs = comparable(_outcome(rows[0], facts)) != comparable(_outcome(rows[1], facts))
        return differs and (not checked or all(fires(book, facts) for book, _ in sides))

    needed = [name for instruction in instructions for name in instruction.needs]
    varied = examples.vary(example, region.box, checked + needed, shows_it, [c.source for c in checks])
    return _without_one_sided_fields(varied or example, *books)


def _without_one_sided_fields(example: Example, old: Rulebook, new: Rulebook) -> Example:
    """The example without the fields that only one side declares, unless they change that side's decision."""
    for name in list(example):
        if (name in old.catalog.fields) != (name in new.catalog.fields):
            owner = old if name in old.catalog.fields else new
            fewer = {key: value for key, value in example.items() if key != name}
            if simulate(owner, fewer) == simulate(owner, example):
                example = fewer
    return example


def _contrast(old: Row, new: Row) -> str:
    before, after = old.instruction, new.instruction
    differences = _within_action(before, after) if before and after and old.rule and new.rule else []
    words = "; ".join(differences) or f"before, {_clause(old)}; now {_clause(new)}"
    actions = [instruction.action for instruction in (before, after) if instruction]
    if len(actions) == 2 and actions[0].title == actions[1].title and actions[0].name != actions[1].name:
        words += f" (two actions have that label: {actions[0].name}, then {actions[1].name})"
    return words


def _within_action(before: Instruction, after: Instruction) -> list[str]:
    """How two uses of the same action differ. Empty if the action or its constants differ."""
    sides = {
        (item.action.name, *item.action.spec.steps, comparable(dict(item.constants)))
        for item in (before, after)
    }
    if len(sides) > 1:
        return []
    name, phrases = after.action.title, []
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
        sent = [listing(item.action.spec.params) or "nothing" for item in (before, after)]
        phrases.append(f"{name} was sent {sent[0]}, now {sent[1]}")
    if before.stage != after.stage:
        phrases.append(
            f"the stage was {before.stage or 'left alone'}, now it is {after.stage or 'left alone'}"
        )
    return phrases


def _clause(row: Row) -> str:
    if row.instruction is None:
        return "such an input is not accepted"
    return f"{'the table' if row.rule else 'the fallback'} {does(row.instruction)}"
