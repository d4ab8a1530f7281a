"""A region on which two tables differ, as a change with words and an example."""

from typing import Any

from ..compile.actions import demands
from ..compile.rules import Instruction
from ..evaluate.decision import Decision, PreparedDecision
from ..parse.cells import Cell
from ..rulebook import Rulebook
from .behaviour import comparable, does, loosens
from .bits import lowest, members
from .changes import Change
from .examples import Example, Examples, fires, known_to, simulate
from .phrases import describe, listing
from .regions import Region
from .table_pairs import Pairing, Row

_REFUSED: dict[str, Any] = {"outcome": "error", "action": None, "params": {}, "requires": [], "stage": None}


def behaviour_change(pairing: Pairing, examples: Examples, region: Region) -> Change | None:
    """None where a placeholder on one side can only stand for what the other side spells out."""
    space, point = pairing.space, pairing.space.point(region.box)
    rows = [pairing.rows[lowest(pairing.index.meeting(point) & side)] for side in (pairing.old, pairing.new)]
    example = _example(pairing, examples, region, rows)
    values = example or {}
    before, after, cells = _outcome(rows[0], values), _outcome(rows[1], values), space.cells(region.box)
    read = {name for row in rows if row.instruction for name in row.instruction.needs}
    if comparable(before) == comparable(after) and all(_is_one_word(cells.get(name)) for name in read):
        return None
    old, new = pairing.rulebooks
    winners = (pairing.rows[number].rule for number in members(region.winners))
    return Change(
        "behaviour",
        f"{describe(cells)}: {_contrast(*rows)}",
        loosens(rows[0].instruction, rows[1].instruction),
        list(dict.fromkeys(rule.id for rule in winners if rule)),
        before,
        after,
        space.when(region.box),
        example,
        example and known_to(old, example),
        example and known_to(new, example),
    )


def happening(decision: Decision, stage: str) -> dict[str, Any]:
    parts = {key: getattr(decision, key) for key in ("outcome", "action", "params", "requires")}
    return (
        parts
        | {"stage": stage or None}
        | ({"approvers": decision.approvers} if decision.approvers > 1 else {})
    )


def _is_one_word(cell: Cell | None) -> bool:
    """A number will not do: 5 and 5.0 are one value but read differently."""
    if cell is None or cell.negated or len(cell.terms) > 1:
        return False
    return isinstance(cell.terms[0], str | bool | None)


def _outcome(row: Row, values: Example) -> dict[str, Any]:
    if row.instruction is None:
        return dict(_REFUSED)
    prepared = PreparedDecision(row.catalog, row.rule, row.instruction)
    return happening(prepared.complete(prepared.pick(values)), row.instruction.stage)


def _example(pairing: Pairing, examples: Examples, region: Region, rows: list[Row]) -> Example | None:
    sides = [
        (book, row.instruction) for book, row in zip(pairing.rulebooks, rows, strict=True) if row.instruction
    ]
    instructions = [instruction for _, instruction in sides]
    example = examples.complete(region.box, instructions)
    if example is None:
        return None
    checks = [check.expression for one in instructions for check in one.action.prechecks]
    checked = [name for check in checks for name in check.reads if name in example]

    def shows_it(facts: Example) -> bool:
        differs = comparable(_outcome(rows[0], facts)) != comparable(_outcome(rows[1], facts))
        return differs and (not checked or all(fires(book, facts) for book, _ in sides))

    names = list(dict.fromkeys([*checked, *(name for one in instructions for name in one.needs)]))
    example = (
        examples.vary(example, region.box, names, shows_it, [check.source for check in checks]) or example
    )
    return _shared(example, *pairing.rulebooks)


def _shared(example: Example, old: Rulebook, new: Rulebook) -> Example:
    """Without the fields that only one side declares, as far as that side decides the same without."""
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
    if (
        before
        and after
        and before.action.title == after.action.title
        and before.action.name != after.action.name
    ):
        words += f" (two actions have that label: {before.action.name}, then {after.action.name})"
    return words


def _within_action(before: Instruction, after: Instruction) -> list[str]:
    """Empty where the action or its constants differ, which takes both sides in full to tell."""
    sides = {
        (one.action.name, *one.action.spec.steps, comparable(dict(one.constants))) for one in (before, after)
    }
    if len(sides) > 1:
        return []
    name, said = after.action.title, []
    dropped = demands((one for one in before.requires if one not in after.requires), before.approvers)
    added = demands((one for one in after.requires if one not in before.requires), after.approvers)
    if dropped:
        was, now = ("was", "it is") if len(dropped) == 1 else ("were", "they are")
        said.append(f"{listing(dropped)} {was} needed for {name}, now {now} not")
    if added:
        said.append(f"{name} now needs {listing(added)}")
    if before.approvers != after.approvers and all("approval" in one.requires for one in (before, after)):
        was, now = ("two approvers" if one.approvers > 1 else "one approver" for one in (before, after))
        said.append(f"{name} needed {was}, now it needs {now}")
    if set(before.action.spec.params) != set(after.action.spec.params):
        sent = [listing(one.action.spec.params) or "nothing" for one in (before, after)]
        said.append(f"{name} was sent {sent[0]}, now {sent[1]}")
    if before.stage != after.stage:
        said.append(f"the stage was {before.stage or 'left alone'}, now it is {after.stage or 'left alone'}")
    return said


def _clause(row: Row) -> str:
    if row.instruction is None:
        return "such an input is not accepted"
    return f"{'the table' if row.rule else 'the fallback'} {does(row.instruction)}"
