"""The catalog: everything in a rulebook that its rules refer to, in compiled form."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, ClassVar

from ..cel.expressions import Expression, has_numbers
from ..cel.past_values import Past
from ..cel.source import reads_as_scalar
from ..cel.syntax import keys_named
from ..parse.document import ClauseSpec, FieldSpec, IntentSpec, LevelSpec, Settings
from ..parse.values import checker, fits
from ..situation import InvalidInput
from .actions import Action
from .display import readable
from .lookback import ALL_DAYS, actions_read, days_read
from .lookups import Lookup
from .scope import Scope
from .table import Table
from .templates import Template
from .value_tables import ValueTable


class Structures:
    """Flattens nested values, as in DMN, into fields such as `Applicant.Age`. Falsy if there are none."""

    def __init__(self, fields: Collection[str]) -> None:
        self._parts: dict[str, list[str]] = {}
        for name in fields:
            for whole in (name[:at] for at, character in enumerate(name) if character == "."):
                if whole not in fields:
                    self._parts.setdefault(whole, []).append(name)

    def __bool__(self) -> bool:
        return bool(self._parts)

    def flatten(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values with each part of a structure under its path. The parts of a null structure are null."""
        flat: dict[str, Any] = {}
        for path, value in self._leaves("", values):
            if path in flat:
                raise InvalidInput(path, "it is given twice, by its path and inside its structure; keep one")
            flat[path] = value
        return flat

    def _leaves(self, prefix: str, values: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in values.items():
            if (path := f"{prefix}{name}") not in self._parts:
                yield path, value
            elif value is None:
                yield from ((part, None) for part in self._parts[path])
            elif isinstance(value, Mapping):
                yield from self._leaves(f"{path}.", value)
            else:
                raise InvalidInput(path, f"expected a map of its parts, as for `{self._parts[path][0]}`")


@dataclass(frozen=True)
class Catalog:
    """A rulebook's settings, intents, fields, lookups, levels, actions and clauses.

    `fields` starts with the implicit `intent`, and ends with those that `tables` give. `reads` maps each
    name to the names that it is computed from, and `order` lists every name after those. `action_names`
    includes malformed actions, which `actions` leaves out.
    """

    ALL_DAYS: ClassVar[int] = ALL_DAYS

    settings: Settings
    scope: Scope
    intents: Mapping[str, IntentSpec]
    aliases: Mapping[str, str]
    fields: Mapping[str, FieldSpec]
    expressions: Mapping[str, Expression]
    tables: Mapping[str, ValueTable]
    labels: Mapping[str, Expression]
    implied: Mapping[str, Expression]
    lookups: Mapping[str, Lookup]
    levels: Mapping[str, LevelSpec]
    actions: Mapping[str, Action]
    action_names: tuple[str, ...]
    fallback: Template
    reads: Mapping[str, tuple[str, ...]]
    order: tuple[str, ...]
    subject: str | None
    policy: Sequence[ClauseSpec] = ()

    def label_of(self, field: str) -> str:
        """What pages call a field. The name may be one that this version does not have."""
        return (spec.label if (spec := self.fields.get(field)) else "") or readable(field)

    def intent_label(self, intent: str) -> str:
        return (spec.label if (spec := self.intents.get(intent)) else "") or readable(intent)

    def action_label(self, action: str) -> str:
        return one.label if (one := self.actions.get(action)) else readable(action)

    @cached_property
    def declared_fields(self) -> Mapping[str, FieldSpec]:
        """The entries of the document's `fields`."""
        return {name: spec for name, spec in self.fields.items() if name not in ("intent", *self.tables)}

    @cached_property
    def computed(self) -> tuple[str, ...]:
        """The fields that an expression or a value table gives."""
        return (*self.expressions, *self.tables)

    @cached_property
    def declared_actions(self) -> Mapping[str, Action]:
        return {name: action for name, action in self.actions.items() if not action.built_in}

    @cached_property
    def read_tools(self) -> frozenset[str]:
        """The tools of the actions that have no effect."""
        return frozenset(one.spec.tool for one in self.actions.values() if one.spec.tool and not one.effect)

    @cached_property
    def calls_tools(self) -> bool:
        """Whether a lookup calls one of the agent's tools."""
        return any(lookup.arguments for lookup in self.lookups.values())

    @cached_property
    def can_identify(self) -> bool:
        return any(action.identifies for action in self.actions.values())

    def with_customer(self, context: Mapping[str, Any], customer: Any) -> dict[str, Any]:
        """`context` with the `customer` whom an action identified, unless it names one itself."""
        name = self.subject or ""
        is_wanted = customer is not None and self.can_identify and context.get(name) in (None, "")
        # The field may have had another type in the version that identified them.
        return (
            {**context, name: customer} if is_wanted and fits(self.fields[name], customer) else dict(context)
        )

    @cached_property
    def structures(self) -> Structures:
        return Structures(self.fields)

    @cached_property
    def checks(self) -> Mapping[str, Callable[[object], Any]]:
        """For each field, a function that returns a value in checked form or raises `InvalidValue`."""
        checks = {name: checker(spec) for name, spec in self.fields.items()}
        check_intent, aliases = checks["intent"], self.aliases
        checks["intent"] = lambda name: check_intent(
            aliases.get(name, name) if isinstance(name, str) else name
        )
        return checks

    @cached_property
    def with_checks(self) -> Callable[[tuple[str, ...]], tuple[tuple[str, Callable[[object], Any]], ...]]:
        """Pairs each of some fields with its check. Rules that need the same fields share one result."""
        checks = self.checks
        return cache(lambda names: tuple((name, checks[name]) for name in names))

    @cached_property
    def null_if_absent(self) -> frozenset[str]:
        """The fields that are null when no value is given: those that are optional and not computed."""
        return self.optional.difference(self.computed)

    @cached_property
    def sources(self) -> Mapping[str, str]:
        """Where each field's value comes from."""
        return {name: spec.source for name, spec in self.fields.items()}

    @cached_property
    def optional(self) -> frozenset[str]:
        return frozenset(name for name, spec in self.fields.items() if spec.optional)

    @cached_property
    def read_as_is(self) -> frozenset[str]:
        """The names whose values an expression takes with no conversion."""
        fields = (name for name, spec in self.fields.items() if spec.type != "date" and not has_numbers(spec))
        return frozenset((*fields, *self.lookups))

    @cached_property
    def user_fields(self) -> Mapping[str, FieldSpec]:
        """The fields whose values come from a customer or a requester, not counting the intent."""
        return {
            name: spec for name, spec in self.fields.items() if spec.source == "user" and name != "intent"
        }

    @cached_property
    def context_fields(self) -> Mapping[str, FieldSpec]:
        return {name: spec for name, spec in self.fields.items() if spec.source == "context"}

    def closure(self, names: Iterable[str], known: Iterable[str] = ()) -> list[str]:
        """`names` and all that they are computed from, in dependency order. It stops at the `known` names."""
        found: set[str] = set()
        waiting, stop = list(names), set(known)
        while waiting:
            if (name := waiting.pop()) not in found and name not in stop:
                found.add(name)
                waiting += self.reads.get(name, ())
        return [name for name in self.order if name in found]

    @cached_property
    def behind(self) -> Callable[[str], frozenset[str]]:
        """Returns the `closure` of a name, stopping at lookups."""
        return cache(lambda name: frozenset(self.closure([name], known=self.lookups)))

    @cached_property
    def from_user_behind(self) -> Callable[[tuple[str, ...]], frozenset[str]]:
        """Returns the `user` fields, the intent among them, that are `behind` any of some names."""
        from_user = frozenset(name for name, source in self.sources.items() if source == "user")
        return cache(lambda names: from_user.intersection(self.closure(names, known=self.lookups)))

    @cached_property
    def live_behind(self) -> Callable[[str], frozenset[str]]:
        """Returns the lookups that a name is computed from, and `history` if it is."""
        return cache(lambda name: frozenset(self.closure([name])) & {*self.lookups, "history"})

    @cached_property
    def by_column(self) -> Callable[[str], Table[Any]]:
        """Returns a value table's rows, compiled for matching."""
        return cache(lambda name: Table(self, self.tables[name].rows, open_ended=True))

    def inputs_of(self, names: Iterable[str]) -> list[str]:
        """The `user` and `context` fields that `names` are computed from."""
        found = (name for name in self.closure(names) if name in self.fields)
        return [name for name in found if self.fields[name].source != "state"]

    @cached_property
    def live(self) -> frozenset[str]:
        """The names that depend on a lookup, the time, the history, the conversation or the run."""
        found = self.reads.keys() - self.fields.keys()
        for name in self.order:
            if not found.isdisjoint(self.reads[name]):
                found.add(name)
        return frozenset(found)

    @cached_property
    def sensitive(self) -> tuple[str, ...]:
        return tuple(name for name, spec in self.fields.items() if spec.sensitive)

    @cached_property
    def recalled(self) -> tuple[str, ...]:
        """The computed fields that a later decision may read from a past action's `facts`."""
        readers = (*self.history_readers, *self._readers_of("run"))
        keys = {key for reader in readers for key in keys_named(reader.tree)}
        return tuple(name for name in self.computed if name in keys and "facts" in keys)

    @cached_property
    def history_readers(self) -> list[Expression]:
        return self._readers_of("history")

    @property
    def reads_history(self) -> bool:
        return bool(self.history_readers)

    @cached_property
    def history_days(self) -> int:
        """How many days back live `history` reaches: the setting, or further if an expression reads further.

        An expression with no time limit of its own reads all history, unless it `leaves_time_to_setting`.
        """
        days = [self.settings.history_days]
        for reader in self.history_readers:
            if (own := days_read(reader)) is not None:
                days.append(own)
            elif not self.leaves_time_to_setting(reader):
                days.append(ALL_DAYS)
        return max(days)

    def history_days_of(self, action: str | None) -> int:
        """How many days back any expression reads an action's entries. It is 0 if none reads them."""
        days = self.history_days_by_action
        return max(days.get(action, 0), days.get(None, 0))

    @cached_property
    def history_days_by_action(self) -> dict[str | None, int]:
        """The days read of each action that expressions single out and, under None, of every action."""
        found: dict[str | None, int] = {}
        for reader in self.history_readers:
            days, actions = days_read(reader), actions_read(reader)
            for action in [None] if actions is None else actions:
                found[action] = max(found.get(action, 0), self.history_days if days is None else max(days, 1))
        return found

    def leaves_time_to_setting(self, reader: Expression) -> bool:
        """Whether an expression that reads `history` is limited by the `history_days` setting alone.

        It is if the setting is made, and neither the expression nor any that uses its entries reads the time.
        A default is never stored, so setting `history_days` to its default is the same as leaving it out.
        """
        if "history_days" not in self.settings.to_data():
            return False
        computed = {name for name, expression in self.expressions.items() if expression is reader}
        holders = set() if reader.past is Past.NO else computed
        users = [user for _, user in self.all_expressions if holders.intersection(self.closure(user.reads))]
        return not any(
            "now" in self.closure(user.reads) or "at" in keys_named(user.tree) for user in (reader, *users)
        )

    @cached_property
    def all_expressions(self) -> list[tuple[str | None, Expression]]:
        """Every expression, with the name of its field, or None if it does not give a field's value."""
        prechecks = [check.expression for action in self.actions.values() for check in action.prechecks]
        lists = [lookup.each for lookup in self.lookups.values() if lookup.each]
        others = (*prechecks, *lists, *self.wordings(self.fields))
        return [*self.expressions.items(), *((None, expression) for expression in others)]

    @cached_property
    def scalar_lookups(self) -> frozenset[str]:
        """The lookups whose result is used as a text, a number or a flag, and not as a record or a list."""
        inserted = [text for lookup in self.lookups.values() for text in lookup.placeholders]
        return frozenset(
            name
            for name, lookup in self.lookups.items()
            if name in inserted
            or any(
                reads_as_scalar(expression.source, name, indexed=bool(lookup.each))
                and not (field and expression.path and self.fields[field].type in ("list", "object"))
                for field, expression in self.all_expressions
                if name in expression.reads
            )
        )

    def wordings(self, names: Iterable[str]) -> list[Expression]:
        """The `labels` and `implied` expressions of some fields."""
        return [kind[name] for name in names for kind in (self.labels, self.implied) if name in kind]

    def _readers_of(self, name: str) -> list[Expression]:
        return [expression for _, expression in self.all_expressions if name in expression.reads]
