"""The fields of a model that is being imported: its inputs, and what its tables and expressions derive."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import accumulate, count
from typing import Any, TypeVar

from rules_app.engine import InvalidValue, check_name, quote

from .conditions import Condition
from .feel import as_name, kind_of
from .formulas import Term, as_map, literal, reading
from .policies import COMBINING, clashes_if_reached, in_order, result_of
from .tables import CELL_KINDS, Column, Kinds, Row, Table

T = TypeVar("T")

MAX_ATTEMPTS = 200
MAX_CHAIN = 30
TRUE, PRESENT = Condition((True,)), Condition((), True)

_BUILT_IN = ("intent", "now", "conversation", "history", "run")


class _Taken(Exception):
    """A derived field has taken a name that an input or a result needs."""


def modelled(build: "Callable[[Model], T]", reserved: Iterable[str] = ()) -> T:
    """Calls `build` with a new model, and again for each name that must be left free."""
    names = {*_BUILT_IN, *reserved}
    for _ in range(MAX_ATTEMPTS):
        try:
            return build(Model(names))
        except _Taken as taken:
            names.add(taken.args[0])
    raise InvalidValue("too many of its inputs and results have the same name")


class Model:
    """`results` are the fields that every rule returns beside its constants."""

    def __init__(self, reserved: Collection[str]) -> None:
        self.reserved, self.kinds = reserved, Kinds()
        self.inputs: dict[str, Column] = {}
        self.derived: dict[str, Column] = {}
        self.results: list[Column] = []
        self.notes: list[str] = []
        self._made: dict[object, Any] = {}
        self._making: list[object] = []

    def once(self, key: object, make: Callable[[], T], name: str = "") -> T:
        """Returns what `make` gave when it was first called for this key. `name` says what it makes."""
        if key not in self._made:
            if key in self._making or len(self._making) > MAX_CHAIN:
                raise InvalidValue(f"{quote(name)} depends on itself, or on too long a chain of others")
            self._making.append(key)
            try:
                self._made[key] = make()
            finally:
                self._making.pop()
        made: T = self._made[key]
        return made

    def input(self, name: str) -> Column:
        for whole in wholes(check_name(name)):
            if whole in self.derived and whole not in self.reserved:
                raise _Taken(whole)
        return self.inputs.setdefault(name, Column(name))

    def is_input(self, name: str) -> bool:
        """Whether an input has this name, or is a part of it."""
        return any(name in wholes(other) for other in self.inputs)

    def add(self, column: Column) -> Column:
        """Adds a derived field, under its own name or else the nearest that is free."""
        stem = column.name.replace("`", "")[:90].strip()
        names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        free = (name for name in names if name not in self.derived and name not in self.reserved)
        column.name = check_name(next(name for name in free if not self.is_input(name)))
        self.derived[column.name] = column
        return column

    def computed(self, term: Term, name: str, label: str = "") -> Column:
        column = self.add(Column(name, label=label, expr=_bare(term.whole)))
        self.kinds.link(column, term.typed)
        return column

    def written(self, term: Term, source: str, label: str = "") -> Column:
        """Returns the field for an expression that has no name, which is made once and named by its words."""
        if term.code == term.typed.code and term.typed.name and not term.fails:
            return term.typed
        name = as_name(source).strip("_")[:40].strip("_") or "value"
        return self.once(
            term.whole, lambda: self.computed(term, name, label or " ".join(source.split())[:200])
        )

    def condition(self, code: str, source: str) -> Column:
        return self.written(Term(code, Column("", "boolean")), source)

    def give(self, results: Mapping[str, Column]) -> None:
        """Makes fields the results, under these names. A name that an input has is left to it."""
        for name, column in results.items():
            if column.name != name and self.is_input(name):
                self.notes.append(f"{quote(name)} is an input too, so the result is {quote(column.name)}.")
            elif column.name != name and name not in _BUILT_IN:
                if name in self.derived:
                    raise _Taken(name)
                alias = self.derived[name] = Column(name, expr=reading(column).code)
                self.kinds.link(alias, column)
                column = alias
            self.results.append(column)

    def rows(self, table: Table) -> list[Row]:
        """Returns the rows in order. Where one row decides, a last one holds the defaults."""

        def make() -> list[Row]:
            rows = in_order(table)
            if table.defaults and table.policy not in COMBINING:
                rows = [*rows, Row(0, "default", {}, _defaults(table), "Default outputs")]
            return [self._clash(table), *rows] if clashes_if_reached(table) else rows

        return self.once((table, "rows"), make)

    def value(self, table: Table, output: str, name: str) -> Column:
        """Returns the field that holds one output of a table in which one row decides."""

        def make() -> Column:
            rows = [(row, row.outputs[output]) for row in self.rows(table)]
            if kind := _shared_kind([value for _, value in rows], table.outputs[output].kind):
                return self._table(table, name, rows, kind)
            terms = {row: _term(value) for row, (_, value) in enumerate(rows, 1)}
            code = _picked(self.winner(table).code, {row: term.whole for row, term in terms.items()})
            typed = self.kinds.common([term.typed for term in terms.values() if term.code != "null"])
            return self.computed(Term(code, typed), name)

        return self.once((table, "value", output), make)

    def winner(self, table: Table) -> Column:
        """Returns the field that holds the place of the row that decides."""
        rows = [(row, None if row.refusal else place) for place, row in enumerate(self.rows(table), 1)]
        name = f"{as_name(table.name)}_row"
        return self.once((table, "winner"), lambda: self._table(table, name, rows, "integer"))

    def combined(self, table: Table, name: str, *, as_maps: bool = False) -> Column:
        """Returns the field that holds what a table collects from all the rows that match."""

        def make() -> Column:
            if not table.defaults:
                return self._collected(table, name, as_maps=as_maps)
            found = self._collected(table, f"{name}_found", as_maps=as_maps)
            fallback = _result_code(_defaults(table), as_map=len(table.outputs) > 1)
            code = f"{found.code} in [null, [], {0 if found.combine == 'count' else 'null'}]"
            kind = "any" if found.kind == "list" else found.kind
            return self.computed(Term(f"{code} ? dyn({fallback}) : {found.code}", Column("", kind)), name)

        return self.once((table, "combined"), make)

    def as_rules(self, table: Table, name: str) -> Table:
        """Returns the table itself if rules can hold it, or else one rule that returns its fields."""
        if table.policy in COMBINING:
            self.give({name: (result := self.combined(table, name))})
            return self.returning(table, result if result.kind in CELL_KINDS else None)
        if has_constants(table):
            return table
        self.give({output: self.value(table, output, output) for output in table.outputs})
        return self.returning(table, self.winner(table))

    def returning(self, about: Table, needed: Column | None = None) -> Table:
        """Returns a table of one rule, which returns the results if `needed` has a value."""
        table, row = Table(about.name, about.description, "FIRST"), Row(1, "", {}, {}, about.name)
        table.rows.append(row)
        if needed:
            table.test(row, needed, PRESENT)
        return table

    def _table(
        self, table: Table, name: str, rows: list[tuple[Row, Any]], kind: str, how: str = "first"
    ) -> Column:
        column = Column(name, {"list": "list", "count": "integer"}.get(how, kind), rows=rows, combine=how)
        column.row_kind, column.optional = kind, how not in ("list", "count")
        column.label = table.name if len(table.outputs) == 1 and name != table.name else ""
        return self.add(column)

    def _collected(self, table: Table, name: str, *, as_maps: bool) -> Column:
        how, rows, outputs = COMBINING[table.policy], self.rows(table), table.outputs
        if how != "list":
            return self._aggregated(table, name, how)
        values = {key: [(row, row.outputs[key]) for row in rows] for key in outputs}
        kinds = {key: _shared_kind([value for _, value in values[key]], outputs[key].kind) for key in outputs}
        as_maps = as_maps or len(outputs) > 1
        if all(kinds.values()) and not any(None in row.outputs.values() for row in rows):
            names = {key: f"{key}_list" if as_maps else name for key in outputs}
            lists = {key: self._table(table, names[key], values[key], kinds[key], how) for key in outputs}
            first, members = next(iter(lists.values())), ((key, f"{lists[key].code}[_n]") for key in lists)
            if not as_maps:
                return first
            code = f"lists.range(size({first.code})).map(_n, {nested_map(members)})"
        else:
            code = self._results(table, as_maps=as_maps)
        return self.computed(Term(code, Column("", "list")), name)

    def _results(self, table: Table, *, as_maps: bool) -> str:
        """Returns CEL that lists the results of the rows that match."""
        numbered = [(row, place) for place, row in enumerate(self.rows(table), 1)]
        places = self._table(table, f"{as_name(table.name)}_rows", numbered, "integer", "list")
        codes = {place: _result_code(row.outputs, as_map=as_maps) for row, place in numbered}
        return f"{places.code}.map(_n, {_picked('_n', codes)})"

    def _aggregated(self, table: Table, name: str, how: str) -> Column:
        output, *others = table.outputs.values()
        rows = [(row, value) for row in self.rows(table) if (value := row.outputs[output.name]) is not None]
        values = [value for _, value in rows]
        if others:
            raise InvalidValue(f"{table.policy} needs one output, and {quote(table.name)} has several")
        if how == "count" and len({*map(str, values)}) < len(values):
            self.notes.append(
                f"{quote(table.name)} counts every row that matches. Drools counts distinct outputs."
            )
        kind = _shared_kind(values, output.kind or "number")
        if kind and (how == "count" or kind in ("integer", "number") or (kind == "date" and how != "sum")):
            return self._table(table, name, rows, kind, how)
        if how != "count" and all(_term(value).typed.kind in ("", "integer", "number") for value in values):
            for value in values:
                self.kinds.link(_term(value).typed, Column("", "number"))
            found = f"{self._results(table, as_maps=False)}.filter(_v, _v != null).map(_v, double(_v))"
            terms = self.computed(Term(found, Column("", "list")), f"{name}_terms").code
            code = f"{'sum' if how == 'sum' else f'math.{how}'}({terms})"
            return self.computed(Term(code, Column("", "number"), (f"size({terms}) == 0",)), name)
        raise InvalidValue(
            f"{table.policy} of {quote(table.name)} can be imported only if its outputs are numbers"
        )

    def _clash(self, table: Table) -> Row:
        """Returns a row that stops a table whose hit policy is broken, on the inputs that break it."""
        results = [result_of(table, row) for row in table.rows]
        rows = [(row, results.index(result) + 1) for row, result in zip(table.rows, results, strict=True)]
        hits = self._table(table, f"{as_name(table.name)}_rows", rows, "integer", "list").code
        clash = self.condition(f"{hits}.exists(_n, _n != {hits}[0])", f"rows of {table.name} clash")
        refusal = f"Several rows of {table.name} match, which its hit policy forbids."
        row = Row(0, "clash", {}, dict.fromkeys(table.outputs), f"Hit policy {table.policy}", refusal=refusal)
        row.add(clash, TRUE)
        return row


def wholes(path: str) -> list[str]:
    """Returns `a`, `a.b` and `a.b.c` for `a.b.c`."""
    return list(accumulate(path.split("."), lambda whole, part: f"{whole}.{part}"))


def has_constants(table: Table) -> bool:
    values = (
        value
        for outputs in (table.defaults, *(row.outputs for row in table.rows))
        for value in outputs.values()
    )
    return not any(isinstance(value, Term) for value in values)


def nested(values: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Puts each value at its dotted path. No path may come after one of its parts."""
    whole: dict[str, Any] = {}
    for path, value in values:
        *outer, key = path.split(".")
        part = whole
        for step in outer:
            if not isinstance(part := part.setdefault(step, {}), dict):
                raise InvalidValue(f"the output {quote(path)} is a part of another")
        part[key] = value
    return whole


def nested_map(codes: Iterable[tuple[str, str]]) -> str:
    def code_of(part: Any) -> str:
        return part if isinstance(part, str) else as_map((key, code_of(inner)) for key, inner in part.items())

    return code_of(nested(codes))


def _bare(code: str) -> str:
    """Drops the brackets around a whole expression."""
    depths = accumulate(
        (mark == "(") - (mark == ")") for mark in re.sub(r'"(?:[^"\\]|\\.)*"|`[^`]*`', "_", code)[:-1]
    )
    return _bare(code[1:-1]) if code.startswith("(") and all(depths) else code


def _term(value: Any) -> Term:
    return value if isinstance(value, Term) else literal(value)


def _defaults(table: Table) -> dict[str, Any]:
    return {name: table.defaults.get(name) for name in table.outputs}


def _result_code(outputs: Mapping[str, Any], *, as_map: bool) -> str:
    codes = [(key, _term(value).whole) for key, value in outputs.items()]
    return nested_map(code for code in codes if code[1] != "null") if as_map else codes[0][1]


def _picked(place: str, codes: Mapping[int, str]) -> str:
    """Returns CEL that gives the code of the row at a place. Only that row's code is worked out."""
    places: dict[str, list[int]] = {}
    for number, code in codes.items():
        places.setdefault(code, []).append(number)
    places.pop("null", None)
    return "".join(f"{place} in {numbers} ? dyn({code}) : " for code, numbers in places.items()) + "null"


def _shared_kind(values: list[Any], declared: str) -> str:
    """Returns the one type of some constants, or nothing if a value table could not hold them."""
    kinds = {"" if isinstance(value, Term) else kind_of(value) for value in values if value is not None}
    if not kinds:
        return declared or "string"
    return kind if (kind := kinds.pop()) in CELL_KINDS and not kinds else ""
