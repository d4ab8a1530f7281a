"""The names that a rulebook's expressions, templates and cells may use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from .document import FieldSpec
from .expressions import Expression, compile_expression
from .problems import InvalidValue, unknown
from .templates import PathTemplate, Template

AMBIENT = ("now", "conversation", "history", "run")


@dataclass(frozen=True)
class Scope:
    """A malformed field keeps its name here, with None, so that its users report nothing more."""

    fields: Mapping[str, FieldSpec | None]
    lookups: tuple[str, ...]
    timezone: str

    def field(self, name: str) -> FieldSpec | None:
        if name not in self.fields:
            raise InvalidValue(unknown("field", name, self.fields))
        return self.fields[name]

    def expression(self, source: str) -> Expression:
        names = (*self.fields, *self.lookups, *AMBIENT)
        return compile_expression(source, names, self._of_type("date"), self.timezone)

    def text(self, source: str) -> Template:
        return Template(source, self.fields, (*self._objects, "result"))

    def path(self, source: str, *, each: bool = False) -> PathTemplate:
        return PathTemplate(source, self.fields, (*self._objects, *self.lookups, *["each"] * each))

    @cached_property
    def _objects(self) -> list[str]:
        return self._of_type("object")

    def _of_type(self, kind: str) -> list[str]:
        return [name for name, spec in self.fields.items() if spec and spec.type == kind]
