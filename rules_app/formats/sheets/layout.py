"""The sheets and columns of a workbook, all derived from the pydantic models of the rulebook's document."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from rules_app import engine

Path = tuple[str, ...]

# Columns that are not keys of an entry: its name, its parent's name, and a number in place of a shared name.
NAME, PARENT, REF = ("@name",), ("@parent",), ("@ref",)
# A value table's rows are a grid on a sheet of their own, which this column names.
SHEET, VALUE = ("@sheet",), ("value",)
_VALUE_KINDS = {"boolean": "flag", "integer": "number", "number": "number", "date": "date"}


@dataclass(frozen=True)
class Column:
    """A column of a sheet. `kind` says how its cells are written.

    A column of kind `map` or `group` stands for the dotted columns below it, such as `params.content`.
    """

    path: Path
    header: str
    kind: str
    choices: tuple[str, ...] = ()
    required: bool = False
    nullable: bool = False
    default: Any = field(default=None, compare=False)

    def below(self, key: str) -> "Column":
        kind = {"when": "condition", "params": "constant"}.get(self.path[-1], "data")
        return Column((*self.path, key), f"{self.header}.{key}", kind)

    def holding(self, value_type: object) -> "Column":
        """Returns a value table's `value` column, for the table's type."""
        return replace(self, kind=_VALUE_KINDS.get(str(value_type), "text"), nullable=True)


@dataclass(frozen=True)
class Table:
    """The layout of a sheet with one entry in each row.

    A child table holds a list that belongs to an entry of this table, such as an action's prechecks.
    """

    key: str
    columns: dict[Path, Column]
    children: tuple["Table", ...] = ()
    named: str = ""

    @property
    def title(self) -> str:
        return self.named or self.key.replace("_", " ").capitalize()

    @property
    def label_path(self) -> Path:
        """The column that identifies an entry, in the engine's problems and on a child's sheet."""
        return next(path for path in (NAME, ("id",), ("name",), PARENT) if path in self.columns)


@cache
def settings_columns() -> dict[Path, Column]:
    return {column.path: column for column in _columns(engine.Settings, (), ())}


@cache
def tables() -> dict[str, Table]:
    """Returns the layout of each section's sheet, starting with the rules."""
    keys = dict.fromkeys(["rules", "tables", "fields", "actions", *engine.SECTION_SPECS])
    return {key: _table(key, engine.SECTION_SPECS[key]) for key in keys}


def value_rows(title: str, value_type: object) -> Table:
    """Returns the layout of the sheet that holds one value table's rows."""
    columns = _table("rows", dict(_lists_of_entries(engine.TableSpec))["rows"]).columns
    columns[VALUE] = columns[VALUE].holding(value_type)
    order = [("id",), ("name",), ("when",), VALUE]
    return Table("rows", {path: columns[path] for path in (*order, *columns)}, named=title)


def _table(key: str, model: type[BaseModel]) -> Table:
    noun = key.removesuffix("s").replace("_", " ")
    # A CSV holds only the sheet of rules, so rules cannot have child sheets.
    lists = {} if key == "rules" else dict(_lists_of_entries(model))
    children = tuple(
        Table(name, _by_path([Column(PARENT, f"of {noun}", "text", required=True), *_columns(inner, (), ())]))
        for name, inner in lists.items()
        if key != "tables"
    )
    columns = [column for column in _columns(model, (), ()) if column.path[0] not in lists]
    if key in engine.NAMED_SECTIONS:
        columns.insert(0, Column(NAME, noun, "text", required=True))
        if key == "tables":
            columns[1:] = sorted(columns[1:], key=lambda column: column.path not in (("label",), VALUE))
            columns.insert(3, Column(SHEET, "sheet", "text"))
    else:
        columns.sort(key=lambda column: {"id": 0, "name": 1}.get(column.header, 2))
        columns += [Column(REF, "ref", "text")] * bool(children)
    return Table(key, _by_path(columns), children)


def _by_path(columns: list[Column]) -> dict[Path, Column]:
    return {column.path: column for column in columns}


def _fields(model: type[BaseModel]) -> Iterator[tuple[str, Any]]:
    model.model_rebuild()
    return ((info.alias or name, info) for name, info in model.model_fields.items())


def _lists_of_entries(model: type[BaseModel]) -> Iterator[tuple[str, type[BaseModel]]]:
    for key, info in _fields(model):
        if get_origin(info.annotation) is list and _is_model(
            inner := _plain_type(get_args(info.annotation)[0])
        ):
            yield key, inner


def _columns(model: type[BaseModel], prefix: Path, outer: tuple[type, ...]) -> Iterator[Column]:
    for key, info in _fields(model):
        path, annotation = (*prefix, key), _plain_type(info.annotation)
        column = Column(
            path,
            ".".join(path),
            _kind(key, annotation, info.default),
            required=info.is_required() and not prefix,
            nullable=NoneType in get_args(info.annotation),
            default=None if info.is_required() else info.default,
        )
        if _is_model(annotation) and not issubclass(model, annotation) and annotation not in outer:
            yield replace(column, kind="group")
            yield from _columns(annotation, path, (*outer, model))
        else:
            yield replace(column, choices=_choices(annotation))


def _kind(key: str, annotation: Any, default: Any) -> str:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is str or (origin is Literal and isinstance(arguments[0], str)):
        return "text"
    if annotation is bool:
        return "flag"
    if annotation is int or origin is Literal or (annotation is Any and engine.fits(_NUMBER, default)):
        return "number"
    if origin is list and _kind("", _plain_type(arguments[0]), None) == "text":
        return "lines" if arguments[0] == engine.Text and key != "values" else "names"
    return "map" if origin is dict and arguments[1] is Any else "data"


_NUMBER = engine.TypeSpec(type="number")


def _choices(annotation: Any) -> tuple[str, ...]:
    if get_origin(annotation) is list:
        each = _choices(_plain_type(get_args(annotation)[0]))
        return (*each, ", ".join(each)) if each else ()
    if get_origin(annotation) is Literal:
        return tuple(map(str, get_args(annotation)))
    return ("true", "false") if annotation is bool else ()


def _plain_type(annotation: Any) -> Any:
    """Strips validators and `| None` from an annotation."""
    arguments = [argument for argument in get_args(annotation) if argument is not NoneType]
    origin = get_origin(annotation)
    is_optional = origin in (Union, UnionType) and len(arguments) == 1
    return _plain_type(arguments[0]) if origin is Annotated or is_optional else annotation


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)
