"""The menus for each kind of recipe, and the types of field that can hold what it gives."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from rules_app import engine
from rules_app.engine import recipes

from .conditions import MEMBERSHIP, NOTHING, conditions
from .controls import Board
from .operands import ANYTHING, HOLDERS, NUMBERS, TIMES, Operands

CEL = "cel"
KINDS = {
    "copy": "A value from a lookup or a field",
    "exists": "Whether something exists",
    "compare": "Compare two values",
    "among": "Whether a value is in a list",
    "time": "Time since or until",
    "list": "Count, sum, any or all of a list",
    "arithmetic": "Arithmetic",
    "past": "How often, or how much, the customer had an action",
    CEL: "An expression, written in CEL",
}
_KIND_OF = {
    recipes.Copy: "copy",
    recipes.Exists: "exists",
    recipes.Compare: "compare",
    recipes.Elapsed: "time",
    recipes.OverList: "list",
    recipes.Arithmetic: "arithmetic",
    recipes.PastActions: "past",
}
_OVER_A_LIST = {
    "count": "the number of entries",
    "sum": "a sum over the entries",
    "any": "whether any entry fits",
    "all": "whether every entry fits",
    "none": "whether no entry fits",
    "list": "a list made from the entries",
}
_OVER_THE_PAST = {"count": "how often", "sum": "how much", "any": "whether at all", "none": "whether never"}
_COUNTED = {"all": "all but those that failed", "succeeded": "only those known to have succeeded"}
_FIELD_TYPES = {"string": ["string", "enum"], "integer": ["integer", "number"], "map": ["object"]}
_FIELD_TYPES |= {
    "enum": ["string", "enum"],
    "number": ["number", "integer"],
    "time": ["string"],
    "": [],
    "any": [],
}


class Menus:
    """The menus for the `chosen` values or, with none, for `source`. `recipe` is None until complete.

    They build the value of the field `own`, or with `is_test` a precheck.
    """

    def __init__(
        self,
        catalog: engine.Catalog,
        chosen: Mapping[str, str],
        source: str,
        *,
        own: str = "",
        is_test: bool = False,
    ) -> None:
        self.catalog, self.is_test, self.shapes = catalog, is_test, recipes.Shapes(catalog)
        self._hidden = _computed_from(own, catalog)
        was = None if chosen else engine.recipe_of(catalog, source)
        self._lay_out(chosen, was, _kind_of(was) if was else CEL * bool(source.strip()))
        if was and self.recipe != was:  # The menus cannot show it, so they must not seem to.
            self._lay_out({}, None, CEL)

    def _lay_out(self, chosen: Mapping[str, str], was: recipes.Recipe | None, kind: str) -> None:
        board = self.board = Board(chosen)
        self._operands = Operands(board, self.catalog, self.shapes, self._hidden)
        board.line("Check" if self.is_test else "It is")
        label = "Kind of check" if self.is_test else "Kind of fact"
        self.kind = board.choose_among(
            "kind", label, {"": KINDS}, kind, skip="" if chosen.get("kind", kind) else "Choose…"
        )
        recipe = None
        if self.kind not in ("", CEL):
            limit = was if isinstance(was, recipes.Limit) else None
            recipe = getattr(self, f"_{self.kind}")(limit.measure if limit else was)
            if recipes.gives_number(recipe):
                recipe = self._limit(recipe, limit)
        self.recipe: recipes.Recipe | None = recipe if board.is_complete else None

    @property
    def field_types(self) -> list[str]:
        """The types that suit the recipe's value, the likeliest first. Empty if any might."""
        match self.recipe:
            case None:
                return []
            case recipes.Copy(value):
                kind = self._operands.shape_of(value).type
            case recipes.OverList("list"):
                kind = "list"
            case recipes.OverList("count") | recipes.PastActions("count", plus=None):
                kind = "integer"
            case recipes.Elapsed(unit=unit):
                return _FIELD_TYPES["integer"] if unit == recipes.CALENDAR_DAYS else ["number"]
            case recipes.Arithmetic(steps=steps) if any(sign == "/" for sign, _ in steps):
                return ["number"]
            case _:
                kind = "number" if recipes.gives_number(self.recipe) else "boolean"
        return _FIELD_TYPES.get(kind, [kind])

    def _value(self, name: str, label: str, was: object, types: Collection[str]) -> recipes.Operand:
        return self._operands.value(name, label, was, types) or NOTHING

    def _limit(self, measure: recipes.Measure, was: recipes.Limit | None) -> recipes.Recipe:
        self.board.line("Passes if it" if self.is_test else "Then")
        prefix = "" if self.is_test else "say whether it "
        tests = {sign: prefix + recipes.OPERATOR_WORDS[sign] for sign in recipes.COMPARISONS}
        skip = "" if self.is_test else "keep the number, for rules to test"
        sign = self.board.choose_among("limit", "Limit", {"": tests}, was.operator if was else "", skip=skip)
        if not sign:
            return measure
        return recipes.Limit(
            measure, sign, self._value("bound", "Limit: compared with", was and was.bound, NUMBERS)
        )

    def _copy(self, was: recipes.Copy | None) -> recipes.Copy:
        self.board.line("The value")
        return recipes.Copy(
            self._value("value", "Value", was and was.value, ["boolean"] if self.is_test else ANYTHING)
        )

    def _exists(self, was: recipes.Exists | None) -> recipes.Exists:
        self.board.line("Whether")
        # A field that is not optional is never null: without a value, it leaves this one without a value too.
        certain = [name for name, spec in self.catalog.fields.items() if spec.is_scalar and not spec.optional]
        operands = replace(self._operands, hidden={*self._hidden, *certain}, may_count=False)
        path = operands.path("value", "Value", was and was.path, ANYTHING)
        options = {"yes": "exists", "no": "does not exist"}
        negated = self.board.choose("exists", "Test", options, "no" if was and was.negated else "yes") == "no"
        return recipes.Exists(path, negated)

    def _compare(self, was: recipes.Compare | None, first_test: str = "") -> recipes.Compare:
        was = was or recipes.Compare(())
        found = conditions(self._operands, was.conditions, was.either, lead="Whether", first_test=first_test)
        return recipes.Compare(*found)

    def _among(self, was: recipes.Compare | None) -> recipes.Compare:
        return self._compare(was, "in")

    def _time(self, was: recipes.Elapsed | None) -> recipes.Elapsed:
        board = self.board
        board.line("The number of")
        units = {unit: unit for unit in (*recipes.SECONDS_IN, recipes.CALENDAR_DAYS)}
        unit = board.choose("unit", "Unit", units, was.unit if was else "days")
        ways = {"since": "since", "until": "until", "between": "between"}
        way = (
            "since"
            if not was or was.end == recipes.NOW
            else "until"
            if was.start == recipes.NOW
            else "between"
        )
        way = board.choose("way", "Since or until", ways, way)
        first = self._value("time", "Time", was and (was.end if way == "until" else was.start), TIMES)
        if way == "between":
            board.line("and")
            return recipes.Elapsed(first, self._value("end", "Later time", was and was.end, TIMES), unit)
        start, end = (first, recipes.NOW) if way == "since" else (recipes.NOW, first)
        return recipes.Elapsed(start, end, unit)

    def _list(self, was: recipes.OverList | None) -> recipes.OverList:
        board = self.board
        board.line("In the list")
        items = self._operands.path("items", "List", was and was.items, HOLDERS)
        board.line("Find")
        ways = {how: words for how, words in _OVER_A_LIST.items() if how != "list" or not self.is_test}
        how: Any = board.choose("how", "What to find", ways, was.how if was else "count")
        inside, taken = replace(self._operands, element=self._operands.shape_of(items).element), None
        if how in ("sum", "list"):
            board.say("of")
            taken = inside.value(
                "taken", "From each entry", was and was.taken, NUMBERS if how == "sum" else ANYTHING
            )
        needs_one = how in ("any", "all", "none")
        were, either = (was.conditions, was.either) if was else ((), False)
        found = conditions(
            inside, were, either, lead="It fits if" if needs_one else "Only where", needs_one=needs_one
        )
        return recipes.OverList(how, items, *found, taken)

    def _arithmetic(self, was: recipes.Arithmetic | None) -> recipes.Arithmetic:
        board = self.board
        board.line("Start with")
        first = self._value("first", "First number", was and was.first, NUMBERS)
        steps: list[tuple[str, recipes.Operand]] = []
        for name, step, is_blank in board.repeats("step", was.steps if was else ()):
            label, (sign, operand) = f"Step {len(steps) + 1}", step or ("", None)
            board.line("")
            skip = "(remove)" if not is_blank else "Add a step…" if steps else ""
            if sign := board.choose_among(name, label, {"": recipes.STEP_WORDS}, sign, skip=skip):
                steps.append((sign, self._value(f"{name}.by", f"{label}: number", operand, NUMBERS)))
        return recipes.Arithmetic(first, tuple(steps))

    def _past(self, was: recipes.PastActions | None) -> recipes.PastActions:
        board, catalog, was = self.board, self.catalog, was or recipes.PastActions("count", (), days=30)
        board.line("Find")
        how: Any = board.choose("how", "What to find", _OVER_THE_PAST, was.how)
        board.line("The action")
        actions = self._actions(was.actions)
        sent = [
            name for name in catalog.fields if all(name in _sent(catalog.actions[one]) for one in actions)
        ]
        summed = ""
        if how == "sum":
            board.line("Adding up")
            amounts = {name: catalog.label_of(name) for name in sent if catalog.fields[name].type in NUMBERS}
            summed = board.choose("summed", "Amount to add up", amounts, was.summed)
            if not amounts:
                board.refuse("the action sends no number; tick one under “Sends” on the action’s page")
        board.line("When")
        periods, days = {"days": "in the last", "ever": "at any time"}, None
        if board.choose("period", "Period", periods, "days" if was.days else "ever") == "days":
            days = board.count("days", "The number of days", was.days or 30, 3660)
            board.say("days")
        board.line("Only for the same")
        same = [
            (name, recipes.Path(name)) for name in self._same([name for name, _ in was.same + was.same_facts])
        ]
        board.line("Counting")
        only = board.choose("counted", "Which count", _COUNTED, "succeeded" if was.only_succeeded else "all")
        plus = None
        if how in ("count", "sum"):
            board.line("Plus")
            plus = self._operands.value("plus", "Plus", was.plus, NUMBERS, skip="nothing for this request")
        params, facts = (
            tuple(pair for pair in same if (pair[0] in sent) == wanted) for wanted in (True, False)
        )
        return recipes.PastActions(how, actions, days, summed, params, plus, facts, only == "succeeded")

    def _actions(self, were: tuple[str, ...]) -> tuple[str, ...]:
        options = {name: self.catalog.action_label(name) for name in self.catalog.declared_actions}
        if not options:
            self.board.refuse("there is no action yet; add one under Actions")
        return self._several("action", "Action", options, were, "or", first_skip="")

    def _same(self, were: list[str]) -> tuple[str, ...]:
        fields = self.catalog.declared_fields.items()
        usable = (name for name, spec in fields if spec.is_scalar and recipes.is_name(name))
        options = {
            name: self.catalog.label_of(name)
            for name in usable
            if name not in (*self._hidden, self.catalog.subject)
        }
        return self._several("same", "Only for the same", options, were, "and", first_skip="(no such limit)")

    def _several(
        self, name: str, label: str, options: Mapping[str, str], were: Any, joiner: str, *, first_skip: str
    ) -> tuple[str, ...]:
        found: list[str] = []
        for part, was, is_blank in self.board.repeats(name, were):
            if found and not is_blank:
                self.board.say(joiner)
            skip = "(remove)" if not is_blank else f"{joiner}…" if found else first_skip
            numbered = f"{label} {len(found) + 1}" if found else label
            if choice := self.board.choose_among(part, numbered, {"": options}, was or "", skip=skip):
                found.append(choice)
        return tuple(found)


def _kind_of(recipe: recipes.Recipe) -> str:
    if isinstance(recipe, recipes.Compare) and all(one.operator in MEMBERSHIP for one in recipe.conditions):
        return "among"
    return _KIND_OF[type(recipe.measure if isinstance(recipe, recipes.Limit) else recipe)]


def _sent(action: engine.Action) -> list[str]:
    return [name for part in action.parts for name in part.spec.params]


def _computed_from(name: str, catalog: engine.Catalog) -> set[str]:
    """`name` and all that depends on it, which it could not read without a cycle."""
    found = {name}
    for other in catalog.order:
        if not found.isdisjoint(catalog.reads[other]):
            found.add(other)
    return found
