"""The menus for conditions: a value, a test that suits its type, and what it is compared with."""

from collections.abc import Sequence

from rules_app.engine import recipes

from .controls import Options
from .operands import ANYTHING, HOLDERS, NUMBERS, TEXTS, TIMES, Operands, Types

MEMBERSHIP = ("in", "not in")
NOTHING = recipes.Constant(None)

_OF_TIMES = "time "
_IF_EMPTY = {"empty": "==", "not empty": "!="}
_TIME_TESTS = recipes.TIME_WORDS | {"==": "is the same time as", "!=": "is not the same time as"}
_WORDS = recipes.OPERATOR_WORDS | {"empty": "is empty", "not empty": "is not empty"}
_WORDS |= {_OF_TIMES + sign: words for sign, words in _TIME_TESTS.items()}
_FOR_TIMES = tuple(_OF_TIMES + sign for sign in _TIME_TESTS)
_FOR_TEXT = ("==", "!=", *MEMBERSHIP, *recipes.TEXT_TESTS)
# For each type of value: the tests that suit it, and the types that it can equal.
_BY_TYPE: dict[str, tuple[Sequence[str], Types]] = {
    "boolean": (("yes", "no", "==", "!="), ("boolean",)),
    "enum": (_FOR_TEXT, TEXTS),
    "string": ((*_FOR_TEXT, *_FOR_TIMES), TEXTS),
    **dict.fromkeys(NUMBERS, ((*recipes.COMPARISONS, *MEMBERSHIP), NUMBERS)),
    **dict.fromkeys(("date", "time"), (_FOR_TIMES, TIMES)),
    **dict.fromkeys(HOLDERS, (("==", "!="), HOLDERS)),
}


def conditions(
    operands: Operands,
    were: Sequence[recipes.Condition],
    was_either: bool,
    *,
    lead: str,
    needs_one: bool = True,
    first_test: str = "",
) -> tuple[tuple[recipes.Condition, ...], bool]:
    """Any number of conditions, and whether one of them is enough. `first_test` is that of a new one."""
    board, either = operands.board, False
    found: list[recipes.Condition] = []
    for name, was, is_blank in board.repeats("if", were):
        label = f"Condition {len(found) + 1}"
        board.line("" if found else lead)
        if len(found) == 1 and not is_blank:
            joins = {"and": "and", "or": "or"}
            either = board.choose("join", "Joined by", joins, "or" if was_either else "and") == "or"
        elif found and not is_blank:
            board.say("or" if either else "and")
        skip = "" if needs_one and is_blank and not found else "Add a condition…" if is_blank else "(remove)"
        if left := operands.value(name, label, was and was.left, ANYTHING, skip=skip):
            found.append(_condition(operands, name, label, left, _test_of(was) if was else first_test, was))
    return tuple(found), either


def _condition(
    operands: Operands, name: str, label: str, left: recipes.Operand, test: str, was: recipes.Condition | None
) -> recipes.Condition:
    shape = operands.shape_of(left)
    suitable, equals = _BY_TYPE.get(shape.type, (tuple(_WORDS), ANYTHING))
    options: Options = {sign: _WORDS[sign] for sign in (*suitable, *_IF_EMPTY)}
    test = operands.board.choose(
        f"{name}.test", f"{label}: test", options, test if test in options else suitable[0]
    )
    if test in ("yes", "no", ""):
        return recipes.Condition(left, test)
    if test in _IF_EMPTY:
        return recipes.Condition(left, _IF_EMPTY[test], NOTHING)
    as_times = test in _FOR_TIMES
    types = TIMES if as_times else HOLDERS if test in MEMBERSHIP else equals
    right = operands.value(f"{name}.with", f"{label}: compared with", was and was.right, types, like=shape)
    return recipes.Condition(left, test.removeprefix(_OF_TIMES), right, as_times)


def _test_of(condition: recipes.Condition) -> str:
    if condition.right == NOTHING:
        return "empty" if condition.operator == "==" else "not empty"
    return _OF_TIMES * condition.as_times + condition.operator
