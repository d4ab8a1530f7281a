"""Recipes in words, with the labels of the fields and actions."""

from decimal import Decimal

from ..cel.numbers import as_text
from ..compile.catalog import Catalog
from ..compile.display import in_quotes, readable
from .kinds import Arithmetic, Compare, Condition, Copy, Elapsed, Exists, Limit, OverList, PastActions, Recipe
from .operands import ELEMENT, NOW, Constant, Operand, Path, Scalar, is_name
from .reading import recipe_of

OPERATOR_WORDS = {
    "==": "is",
    "!=": "is not",
    "<": "is less than",
    "<=": "is at most",
    ">": "is more than",
    ">=": "is at least",
    "in": "is among",
    "not in": "is not among",
    "starts with": "starts with",
    "ends with": "ends with",
    "contains": "contains",
    "yes": "is yes",
    "no": "is no",
}
TIME_WORDS = {"<": "is before", "<=": "is not after", ">": "is after", ">=": "is not before"}
STEP_WORDS = {
    "+": "plus",
    "-": "minus",
    "*": "times",
    "/": "divided by",
    "at least": "but never below",
    "at most": "but never above",
    "round": "rounded to decimal places:",
}


def sentence_of(catalog: Catalog, source: str) -> str | None:
    """An expression in words, with a capital and no full stop. None if it is hand-written CEL."""
    if (recipe := recipe_of(catalog, source)) is None:
        return None
    words = phrase(catalog, recipe)
    return words[0].upper() + words[1:]


def phrase(catalog: Catalog, recipe: Recipe) -> str:
    """A recipe in words, to stand within a sentence. One that gives yes or no reads as a statement."""
    match recipe:
        case Copy(value):
            return operand_words(catalog, value)
        case Exists(path, negated):
            if path.name in catalog.lookups and not path.steps:
                return f"{operand_words(catalog, path)} {'is not' if negated else 'is'} found"
            return f"{operand_words(catalog, path)} has {'no' if negated else 'a'} value"
        case Compare(conditions, either):
            return _conditions(catalog, conditions, either)
        case Elapsed(start, end, unit):
            first, last = operand_words(catalog, start), operand_words(catalog, end)
            span = f"since {first}" if end == NOW else f"until {last}" if start == NOW else ""
            return f"the number of {unit} {span or f'from {first} to {last}'}"
        case OverList():
            return _over_list(catalog, recipe)
        case Arithmetic():
            return _arithmetic(catalog, recipe)
        case PastActions():
            return _past(catalog, recipe)
        case Limit(measure, operator, bound):
            words = phrase(catalog, measure)
            pause = "," * ("," in words or " where " in words)
            return f"{words}{pause} {OPERATOR_WORDS[operator]} {operand_words(catalog, bound)}"


def operand_words(catalog: Catalog, operand: Operand) -> str:
    if isinstance(operand, Constant):
        values = operand.value if isinstance(operand.value, tuple) else (operand.value,)
        return ", ".join(map(_scalar, values)) or "nothing"
    name = operand.name
    words = f"the {key_words(name)}" if name in catalog.lookups else catalog.label_of(name)
    words = {ELEMENT: "it", NOW.name: "now"}.get(name, words)
    for at, step in enumerate(operand.steps):
        if isinstance(step, Path):
            words = f"the entry for {operand_words(catalog, step)} in {words}"
        elif isinstance(step, int):
            words = f"entry {step + 1} of {words}" if step else f"the first of {words}"
        elif at == 0:
            words = f"{'its' if name == ELEMENT else words + '’s'} {key_words(step)}"
        else:
            words = f"the {key_words(step)} of {words}"
    return f"the number of entries in {words}" if operand.counted else words


def key_words(key: str) -> str:
    """A key or a lookup's name, to stand within a sentence."""
    words = readable(key)
    return (words if words.isupper() else words.lower()) if is_name(key) else in_quotes(key)


def _scalar(value: Scalar) -> str:
    if isinstance(value, str):
        return in_quotes(value)
    if value is None or isinstance(value, bool):
        return {None: "empty", True: "yes", False: "no"}[value]
    return as_text(Decimal(value))


def _conditions(catalog: Catalog, conditions: tuple[Condition, ...], either: bool) -> str:
    def words(one: Condition) -> str:
        verb = (one.as_times and TIME_WORDS.get(one.operator)) or OPERATOR_WORDS[one.operator]
        if one.right is None and isinstance(one.left, Path) and one.left.name and not one.left.steps:
            return f"{in_quotes(operand_words(catalog, one.left))} {verb}"  # Its label may be a statement.
        right = f" {operand_words(catalog, one.right)}" if one.right else ""
        return f"{operand_words(catalog, one.left)} {verb}{right}"

    return (", or " if either else " and ").join(map(words, conditions))


def _over_list(catalog: Catalog, recipe: OverList) -> str:
    items, test = operand_words(catalog, recipe.items), _conditions(catalog, recipe.conditions, recipe.either)
    if quantity := {"any": "at least one", "all": "every", "none": "no"}.get(recipe.how):
        return f"for {quantity} entry in {items}, {test}"
    where = f" where {test}" if test else ""
    if recipe.taken is None:
        return f"the number of entries in {items}{where}"
    return f"the {recipe.how}, for each entry in {items}{where}, of {operand_words(catalog, recipe.taken)}"


def _arithmetic(catalog: Catalog, recipe: Arithmetic) -> str:
    words = operand_words(catalog, recipe.first)
    before: set[str] = set()
    for operator, operand in recipe.steps:
        value = operand_words(catalog, operand)
        if operator == "round":
            words += f", rounded to {value} decimal place{'s' * (value != '1')}"
        elif operator in ("at least", "at most"):
            words += f", {STEP_WORDS[operator]} {value}"
        else:
            # Without "then", a reader would take the usual precedence, or end a bound too late.
            reads_on = {*before, operator} <= {"+", "-"} or before <= {"*", "/"}
            words += f"{'' if reads_on else ', then'} {STEP_WORDS[operator]} {value}"
        before.add(operator)
    return words


def _past(catalog: Catalog, recipe: PastActions) -> str:
    who = "this customer" if catalog.subject else "this conversation"
    what = " or ".join(in_quotes(catalog.action_label(action)) for action in recipe.actions)
    what += " with success" * recipe.only_succeeded
    same = [
        f" for the same {catalog.label_of(name)}"
        if value == Path(name)
        else f" where {catalog.label_of(name)} was {operand_words(catalog, value)}"
        for name, value in recipe.same + recipe.same_facts
    ]
    what += " and".join(same)
    what += {None: " before", 1: " in the last 24 hours"}.get(recipe.days, f" in the last {recipe.days} days")
    plus = f", plus {operand_words(catalog, recipe.plus)}" if recipe.plus else ""
    return {
        "any": f"{who} has had {what}",
        "none": f"{who} has not had {what}",
        "count": f"the number of times that {who} had {what}{plus}",
        "sum": f"the sum of {catalog.label_of(recipe.summed)} that {who} had from {what}{plus}",
    }[recipe.how]
