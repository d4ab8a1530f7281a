"""Compiling lookups, and checking that none of them can have an effect."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..cel.expressions import Expression
from ..parse.document import LookupSpec
from ..problems import InvalidValue, Problems, quote
from .scope import AMBIENT, Scope
from .templates import DataTemplate, PathTemplate, placeholders


@dataclass(frozen=True)
class Lookup:
    """A compiled lookup. It has a `path` if it has a connection, and `arguments` if it has a tool."""

    spec: LookupSpec
    path: PathTemplate | None
    each: Expression | None
    arguments: DataTemplate | None = None

    @cached_property
    def templates(self) -> list[PathTemplate | DataTemplate]:
        return [template for template in (self.path, self.arguments) if template]

    @cached_property
    def inserts(self) -> list[str]:
        """The fields and lookups that its call inserts."""
        names = dict.fromkeys(name for template in self.templates for name in template.reads)
        return [name for name in names if name != "each" or not self.each]

    @cached_property
    def placeholders(self) -> list[str]:
        """What its call inserts, with any keys, as in `order.user_id`."""
        return [text for source in self._sources() for text in placeholders(source)]

    def _sources(self) -> Iterator[str]:
        for template in self.templates:
            yield from template.sources if isinstance(template, DataTemplate) else [template.source]


def compile_lookup(name: str, spec: LookupSpec, scope: Scope, problems: Problems) -> Lookup:
    place = ("lookups", name)
    if name in scope.fields or name in (*AMBIENT, "each"):
        problems.add(place, f"{quote(name)} is also a field or a built-in name; rename the lookup")
    if bool(spec.connection) != bool(spec.get):
        problems.add(place, "a lookup needs both a `connection` and a `get` path; add the other")
    for key in ("arguments", "not_found"):
        if getattr(spec, key) and not spec.tool:
            problems.add((*place, key), "it is only for a lookup that has a `tool`; add one, or remove this")
    path = each = arguments = None
    with problems.at(*place, "get"):
        path = scope.path(spec.get, each=bool(spec.each)) if spec.get else None
        if path and spec.each and "each" not in path.reads:
            raise InvalidValue("the path never changes; put `{each}` or `{each.key}` in it")
    with problems.at(*place, "arguments"):
        arguments = scope.data(spec.arguments, each=bool(spec.each)) if spec.tool else None
        if arguments and spec.each and "each" not in arguments.reads:
            raise InvalidValue("the arguments never change; put `{each}` or `{each.key}` in one")
    with problems.at(*place, "not_found"):
        if spec.not_found and not spec.not_found.strip():
            raise InvalidValue("it is blank, so every error would match; give the tool's words, or remove it")
    with problems.at(*place, "each"):
        each = scope.expression(spec.each) if spec.each else None
    return Lookup(spec, path, each, arguments)


def check_only_reads(
    lookups: Iterable[tuple[str, Lookup]], effects: Iterable[tuple[str, str]], problems: Problems
) -> None:
    """Report each lookup that names one of the `effects`, which are tools with their actions' titles."""
    titles = {tool.casefold(): title for tool, title in effects}
    for name, lookup in lookups:
        if title := titles.get(lookup.spec.tool.casefold()):
            problems.add(
                ("lookups", name, "tool"),
                f"{quote(lookup.spec.tool)} is the tool of {title}, which has an effect; "
                "a lookup runs unasked, so name a tool that only reads",
            )
