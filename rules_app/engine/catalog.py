"""Everything in a rulebook that its rules refer to, as `compiling` leaves it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from .actions import Action
from .document import (
    FieldSpec,
    IntentSpec,
    LevelSpec,
    LookupSpec,
    Settings,
)
from .expressions import Expression
from .scope import Scope
from .structures import Structures
from .templates import PathTemplate, Template


@dataclass(frozen=True)
class Lookup:
    spec: LookupSpec
    path: PathTemplate | None
    each: Expression | None


@dataclass(frozen=True)
class Catalog:
    """`fields` starts with the implicit `intent`. `reads` maps each name to those it is made from."""

    settings: Settings
    scope: Scope
    intents: Mapping[str, IntentSpec]
    aliases: Mapping[str, str]
    fields: Mapping[str, FieldSpec]
    expressions: Mapping[str, Expression]
    lookups: Mapping[str, Lookup]
    levels: Mapping[str, LevelSpec]
    actions: Mapping[str, Action]
    action_names: tuple[str, ...]
    fallback: Template
    reads: Mapping[str, tuple[str, ...]]
    order: tuple[str, ...]
    subject: str | None

    @cached_property
    def structures(self) -> Structures:
        return Structures(self.fields)

    @cached_property
    def user_fields(self) -> Mapping[str, FieldSpec]:
        """The fields whose values a customer or a requester gives. The intent is not among them."""
        return {
            name: spec for name, spec in self.fields.items() if spec.source == "user" and name != "intent"
        }

    def closure(self, names: Iterable[str], known: Iterable[str] = ()) -> list[str]:
        """`names` and all that they are made from, short of `known`, in dependency order."""
        found: set[str] = set()
        waiting, stop = list(names), set(known)
        while waiting:
            if (name := waiting.pop()) not in found and name not in stop:
                found.add(name)
                waiting += self.reads.get(name, ())
        return [name for name in self.order if name in found]

    def inputs_of(self, names: Iterable[str]) -> list[str]:
        """The fields of the user and the context that `names` are made from."""
        found = (name for name in self.closure(names) if name in self.fields)
        return [name for name in found if self.fields[name].source != "state"]

    @property
    def history_readers(self) -> list[Expression]:
        prechecks = [check.expression for action in self.actions.values() for check in action.prechecks]
        lists = [lookup.each for lookup in self.lookups.values() if lookup.each]
        return [one for one in (*self.expressions.values(), *prechecks, *lists) if "history" in one.reads]

    @property
    def reads_history(self) -> bool:
        return bool(self.history_readers)
