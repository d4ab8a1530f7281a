"""Compiling lookups, and checking that none of them can have an effect."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from ..cel.expressions import Expression
from ..parse.document import LookupSpec, RunSpec
from ..problems import InvalidValue, Problems, quote
from .bodies import BodyTemplate
from .scope import AMBIENT, Scope
from .templates import DataTemplate, PathTemplate, placeholders


@dataclass(frozen=True)
class Lookup:
    """A compiled lookup. It has a `path` if it has a connection, and `arguments` if it has a tool.

    It has a `body` if it is a POST.
    """

    spec: LookupSpec
    path: PathTemplate | None
    each: Expression | None
    arguments: DataTemplate | None = None
    body: BodyTemplate | None = None

    @property
    def is_only_by_tool(self) -> bool:
        """Whether only the agent can make it, and the console cannot."""
        return bool(self.spec.tool and not self.spec.connection)

    @cached_property
    def templates(self) -> list[PathTemplate | DataTemplate]:
        return [template for template in (self.path, self.arguments, self.body) if template]

    @cached_property
    def inserts(self) -> list[str]:
        """The fields and lookups that its call inserts."""
        names = dict.fromkeys(name for template in self.templates for name in template.reads)
        return [name for name in names if name != "each" or not self.each]

    @cached_property
    def paths(self) -> set[tuple[str, ...]]:
        """What its call inserts, each as a name and any keys."""
        return {path for template in self.templates for path in template.paths.values()}

    @cached_property
    def placeholders(self) -> list[str]:
        """What its call inserts, with any keys, as in `order.user_id`."""
        return [text for source in self._sources() for text in placeholders(source)]

    @cached_property
    def is_of_objects(self) -> bool:
        """Whether its call inserts a key of each element."""
        return any(text.startswith("each.") for text in self.placeholders)

    def _sources(self) -> Iterator[str]:
        for template in self.templates:
            yield from template.sources if isinstance(template, DataTemplate) else [template.source]


def compile_lookup(name: str, spec: LookupSpec, scope: Scope, problems: Problems) -> Lookup:
    place = ("lookups", name)
    if name in scope.fields or name in (*AMBIENT, "each"):
        problems.add(place, f"{quote(name)} is also a field or a built-in name; rename the lookup")
    if bool(spec.connection) != bool(spec.get or spec.post):
        problems.add(place, "a lookup needs both a `connection` and a `get` or `post` path; add the other")
    if spec.get and spec.post:
        problems.add(place, "a lookup has a `get` or a `post` path, not both; remove one")
    if spec.body and not spec.post:
        problems.add(
            (*place, "body"), "it is only for a lookup that has a `post` path; add one, or remove this"
        )
    path = each = arguments = body = None
    with problems.at(*place, "body"):
        body = scope.body(spec.post, spec.body, each=bool(spec.each)) if spec.post else None
    with problems.at(*place, "post"):
        path = scope.path(spec.post, each=bool(spec.each)) if spec.post else None
        if path and body and spec.each and "each" not in (*path.reads, *body.reads):
            raise InvalidValue("the request never changes; put `{each}` or `{each.key}` in its path or body")
    if spec.arguments and not spec.tool:
        problems.add(
            (*place, "arguments"), "it is only for a lookup that has a `tool`; add one, or remove this"
        )
    if spec.not_found and not spec.tool and (not spec.post or (body and body.is_graphql)):
        problems.add(
            (*place, "not_found"),
            "it is only for a lookup that has a `tool`, or a `post` that is not GraphQL; remove it",
        )
    with problems.at(*place, "get"):
        path = scope.path(spec.get, each=bool(spec.each)) if spec.get else path
        if path and spec.get and spec.each and "each" not in path.reads:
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
    return Lookup(spec, path, each, arguments, body)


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


def check_posts(
    lookups: Iterable[tuple[str, Lookup]], effects: Iterable[tuple[RunSpec, str]], problems: Problems
) -> None:
    """Report each lookup that POSTs where one of the `effects` does. GraphQL is checked by its query."""

    def route(run: RunSpec | LookupSpec) -> tuple[str, str]:
        return run.connection, re.sub(r"\{[^{}]*\}", "{}", run.post.partition("?")[0]).rstrip("/").casefold()

    titles = {route(run): title for run, title in effects if run.post}
    for name, lookup in lookups:
        if lookup.body and not lookup.body.is_graphql and (title := titles.get(route(lookup.spec))):
            problems.add(
                ("lookups", name, "post"),
                f"{title}, which has an effect, is sent there; a lookup runs unasked, so it may only read",
            )
