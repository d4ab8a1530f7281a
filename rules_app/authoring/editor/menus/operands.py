"""The menus for one value: a constant, or a field or lookup and then a menu for each step into it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from decimal import Decimal

from rules_app import engine
from rules_app.authoring.editor.samples.masking import MASKED
from rules_app.engine import recipes

from .controls import Board, Options

Types = Collection[str]

NUMBERS, TIMES, TEXTS = ("integer", "number"), ("date", "time", "string"), ("string", "enum")
HOLDERS = ("list", "map", "object")
ANYTHING = (*NUMBERS, *TIMES, "enum", "boolean", *HOLDERS)
_OPAQUE = ("", "any")
_MAX_STEPS, _MAX_NESTING = 12, 3
_UNCHOSEN = recipes.Path("now")


@dataclass(frozen=True)
class Operands:
    """Adds the menus for values. `hidden` are the names not to offer. `element` is set within a list."""

    board: Board
    catalog: engine.Catalog
    shapes: recipes.Shapes
    hidden: Collection[str]
    element: recipes.Shape | None = None
    may_count: bool = True

    def shape_of(self, operand: recipes.Operand) -> recipes.Shape:
        return self.shapes.of_operand(operand, self.element or recipes.UNKNOWN)

    def value(
        self,
        name: str,
        label: str,
        was: object,
        types: Types,
        *,
        like: recipes.Shape = recipes.UNKNOWN,
        skip: str = "",
    ) -> recipes.Operand | None:
        """A constant or a path of one of `types`. It offers the known values of `like`."""
        known = [text for text in like.values if text != MASKED and like.type in TEXTS and text.isprintable()]
        fixed = {f"is:{text}": engine.in_quotes(text) for text in known if "string" in types}
        fixed |= _kinds_of_constant(types)
        start, typed = _as_typed(was, fixed) if isinstance(was, recipes.Constant) else (_start(was), "")
        choice = self.board.choose_among(
            name, label, {"A fixed value": fixed, **self._starts(types)}, start, skip=skip
        )
        if choice in fixed:
            return self._constant(choice, f"{name}.{choice}", label, typed, like)
        return self._steps(name, label, choice, was, types) if choice else None

    def path(self, name: str, label: str, was: object, types: Types) -> recipes.Path:
        choice = self.board.choose_among(name, label, self._starts(types), _start(was))
        return self._steps(name, label, choice, was, types) if choice else _UNCHOSEN

    def _starts(self, types: Types) -> dict[str, Options]:
        catalog, shapes = self.catalog, self.shapes.names

        def offered(names: Collection[str]) -> list[str]:
            usable = (name for name in names if recipes.is_name(name) and name not in self.hidden)
            return [name for name in usable if _may_give(shapes[name], types)]

        fields = [name for name in catalog.fields if name not in catalog.tables]
        return {
            "In the list": {"name:": "the entry"} if self.element else {},
            "Lookups": {
                f"name:{name}": f"the {recipes.key_words(name)}" for name in offered(catalog.lookups)
            },
            "Fields": {f"name:{name}": catalog.label_of(name) for name in offered(fields)},
            "Values": {f"name:{name}": catalog.label_of(name) for name in offered(catalog.tables)},
            "Time": {"name:now": "now"} if "time" in types else {},
        }

    def _steps(self, name: str, label: str, start: str, was: object, types: Types) -> recipes.Path:
        board, path = self.board, recipes.Path(start.removeprefix("name:"))
        old = was if isinstance(was, recipes.Path) else None
        for at in range(_MAX_STEPS):
            shape, here = self.shape_of(path), f"{name}.{at}"
            if shape.type not in (*HOLDERS, *_OPAQUE):
                break
            step = old.steps[at] if old and at < len(old.steps) else None
            keys = {
                f"key:{key}": recipes.key_words(key)
                for key, part in shape.keys.items()
                if _may_give(part, types)
            }
            others = self._other_steps(shape, types, name)
            default = (
                _step_choice(step, keys, old) if old else "whole" if not keys and "whole" in others else ""
            )
            choice = board.choose_among(here, f"{label}: part {at + 1}", {"": keys, "Or": others}, default)
            if choice in keys:
                path = path.then(choice.removeprefix("key:"))
            elif choice == "other":
                path = path.then(
                    board.text(f"{here}.key", f"{label}: key {at + 1}", step if isinstance(step, str) else "")
                )
            elif choice == "at":
                place = step + 1 if isinstance(step, int) else 1
                path = path.then(board.count(f"{here}.at", "The entry's number", place, 10_000) - 1)
            elif choice == "by":
                path = path.then(self.path(f"{here}.by", f"{label}: entry for", step, (*TEXTS, "date")))
            else:
                return replace(path, counted=choice == "count")
        return path

    def _other_steps(self, shape: recipes.Shape, types: Types, name: str) -> Options:
        steps = {"whole": "as a whole"} if shape.type in (*types, *_OPAQUE) else {}
        steps |= {"count": "the number of entries"} if "integer" in types and self.may_count else {}
        steps |= {"at": "entry number…"} if shape.type not in ("map", "object") else {}
        if shape.type != "list":
            steps |= {"by": "the entry for…"} if name.count(".by") < _MAX_NESTING else {}
            steps["other"] = "another key…" if shape.keys else "the key…"
        return steps

    def _constant(self, kind: str, name: str, label: str, was: str, like: recipes.Shape) -> recipes.Constant:
        if kind in ("yes", "no") or kind.startswith("is:"):
            return recipes.Constant({"yes": True, "no": False}.get(kind, kind.removeprefix("is:")))
        example = {"date": "2027-03-31", "list": "first, second"}.get(kind, "")
        text = self.board.text(name, f"{label}: {kind}", was, required=kind != "text", example=example)
        try:
            return recipes.Constant(_read(kind, text, like) if text else "")
        except engine.InvalidValue as error:
            self.board.refuse(str(error))
            return recipes.Constant(None)


def _read(kind: str, text: str, like: recipes.Shape) -> str | int | Decimal | tuple[str | int | Decimal, ...]:
    if kind == "list":
        items = engine.parse_list(text)
        if like.type in NUMBERS:
            return tuple(_number(item) for item in items)
        return tuple(map(str if like.type in (*TEXTS, *TIMES) else engine.check_plain, items))
    if kind == "date":
        engine.local_time(text.strip(), "UTC")
    return _number(text) if kind == "number" else text.strip() if kind == "date" else text


def _number(text: str) -> int | Decimal:
    number: int | Decimal = engine.check_value(
        engine.TypeSpec(type="number"), engine.Unquoted.if_ambiguous(text.strip())
    )
    return number


def _kinds_of_constant(types: Types) -> Options:
    kinds = {"number": "the number…"} if "number" in types else {}
    kinds |= {"text": "the text…"} if "enum" in types else {}
    kinds |= {"date": "the date or time…"} if "time" in types and "enum" not in types else {}
    kinds |= {"yes": "yes", "no": "no"} if "boolean" in types else {}
    return kinds | ({"list": "the list…"} if "list" in types else {})


def _as_typed(constant: recipes.Constant, offered: Options) -> tuple[str, str]:
    """The choice that gives a constant, and the text for its box."""
    match constant.value:
        case bool(flag):
            return "yes" if flag else "no", ""
        case str(text):
            return next((kind for kind in (f"is:{text}", "text", "date") if kind in offered), ""), text
        case tuple(values):
            return "list", engine.format_list(list(values))
    return "number", engine.show_value(constant.value)


def _start(was: object) -> str:
    return f"name:{was.name}" if isinstance(was, recipes.Path) else ""


def _may_give(shape: recipes.Shape, types: Types) -> bool:
    """Whether a value of this shape, or a part of it, could have one of the types."""
    if shape.type in ("list", "map") and "integer" not in types and shape.type not in types:
        return _may_give(shape.inside or recipes.UNKNOWN, types)
    return shape.type in (*types, *HOLDERS, *_OPAQUE)


def _step_choice(step: object, keys: Options, path: recipes.Path) -> str:
    if isinstance(step, str):
        return f"key:{step}" if f"key:{step}" in keys else "other"
    if step is None:
        return "count" if path.counted else "whole"
    return "at" if isinstance(step, int) else "by"
