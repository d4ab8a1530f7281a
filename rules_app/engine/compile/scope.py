"""The names that a rulebook's expressions, templates and cells may use."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..cel.division import Integers
from ..cel.expressions import Expression, compile_expression, divides_as_integer
from ..cel.past_values import RECORDS, Past
from ..parse.cells import Cell, cell_from_data
from ..parse.document import FieldSpec
from ..problems import InvalidValue, Place, Problems, quote, unknown
from .bodies import BodyTemplate
from .templates import DataTemplate, PathTemplate, Template

AMBIENT = ("now", "conversation", "history", "run")


@dataclass(frozen=True)
class Scope:
    """The fields and lookups in view. A malformed field is None, so its uses are not reported too."""

    fields: Mapping[str, FieldSpec | None]
    lookups: tuple[str, ...]
    timezone: str

    def field(self, name: str) -> FieldSpec | None:
        if name not in self.fields:
            raise InvalidValue(unknown("field", name, self.fields))
        return self.fields[name]

    def cells(
        self, when: dict[str, Any], place: Place, problems: Problems, known: Mapping[str, Cell] | None = None
    ) -> dict[str, Cell]:
        """The cells of a `when`, in the order of the fields. Those that are `known` are taken as they are."""
        cells = dict(known or {})
        for name, data in when.items():
            if name not in self.fields:
                problems.add(place, unknown("field", name, self.fields))
            elif name not in cells and (spec := self.fields[name]):
                with problems.at(*place, "when", name):
                    cells[name] = cell_from_data(spec, data)
        return {name: cells[name] for name in sorted(cells, key=self._positions.__getitem__)}

    def expression(self, source: str, *, with_result: bool = False) -> Expression:
        names = {**self._names, "result": False} if with_result else self._names
        return compile_expression(source, names, self._past, self.timezone)

    def text(self, source: str) -> Template:
        template = Template(source, self.fields, (*self._objects, "result"))
        for name in template.amounts:
            if (spec := self.fields.get(name)) and spec.sensitive:
                raise InvalidValue(
                    f"{quote(name)} is sensitive, and could not be masked once formatted; remove its format"
                )
        return template

    def path(self, source: str, *, each: bool = False) -> PathTemplate:
        return PathTemplate(source, self.fields, (*self._objects, *self.lookups, *["each"] * each))

    def body(self, path: str, body: dict[str, Any], *, each: bool = False) -> BodyTemplate:
        return BodyTemplate(path, body, self.fields, (*self._objects, *self.lookups, *["each"] * each))

    def data(self, data: object, *, each: bool = False) -> DataTemplate:
        return DataTemplate(data, self.fields, (*self._objects, *self.lookups, *["each"] * each))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.fields)}

    @cached_property
    def _names(self) -> Integers:
        fields = {name: divides_as_integer(spec) if spec else None for name, spec in self.fields.items()}
        return fields | dict.fromkeys(self.lookups, False) | dict.fromkeys(AMBIENT)

    @cached_property
    def _past(self) -> Mapping[str, Past]:
        """What each name holds of past actions, including the fields that are computed from them."""
        sources = {name: spec.expr for name, spec in self.fields.items() if spec and spec.expr}
        past, waiting = dict(RECORDS), list(RECORDS)
        while waiting:
            used = waiting.pop()
            for name in (name for name, source in sources.items() if used in source):
                with suppress(InvalidValue):
                    held = compile_expression(sources[name], self._names, past, self.timezone).past
                    if held > past.get(name, Past.NO):
                        past[name] = held
                        waiting.append(name)
        return past

    @cached_property
    def _objects(self) -> list[str]:
        return [name for name, spec in self.fields.items() if spec and spec.type == "object"]


def when_data(cells: Mapping[str, Cell]) -> dict[str, Any]:
    return {name: cell.to_data() for name, cell in cells.items()}
