"""The values of one decision. State is derived on demand, and lookups are fetched in batches."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from ..cel.expressions import Expression, ExpressionError
from ..cel.values import PartlyKnown, Unknown
from ..compile.value_tables import ValueTable
from ..problems import InvalidValue
from ..situation import Call, Situation, Unavailable, Unread, World, plain_answer
from .conversions import for_expressions
from .gaps import Gap, joined, no_value
from .inputs import Inputs
from .lookups import LookupPlan, plan_for

# How deeply the derivation of one field may nest in that of another. Deeper names wait for the next round.
_MAX_DEPTH = 5


class Facts:
    """The fields, lookups and built-in names of one decision, each derived when it is first needed.

    A name is settled once it is in `values` (None for null) or in `gaps`. A name that nothing needs is in
    neither.
    """

    def __init__(self, inputs: Inputs, situation: Situation, world: World) -> None:
        self.catalog = catalog = inputs.catalog
        if structures := catalog.structures:
            flat = structures.flatten
            situation = replace(situation, facts=flat(situation.facts), context=flat(situation.context))
        self.situation = situation
        self.values, self.gaps, self.dropped = inputs.take(situation)
        self.calls: dict[str, list[Call]] = {}
        # For each value table that was read: the ids of the rows that matched.
        self.rows: dict[str, list[str]] = {}
        # For each lookup that is partly `Unread`: the keys that it lacks, with their names in `gaps`.
        self.unread: dict[str, dict[str, str]] = {}
        # For each expression that gave no value because a key was absent: its text, and the words for that.
        self.absent: dict[str, str] = {}
        self._world = world
        self._converted: dict[str, Any] = {}
        self._requested: list[str] = []
        # Each round derives all that it can. A name that stays `_blocked` waits for the lookups in `_plans`,
        # or for the names in `_deferred`, which were nested too deeply.
        self._blocked: set[str] = set()
        self._plans: dict[str, LookupPlan] = {}
        self._deferred: list[str] = []
        self._depth = 0
        self._keeps_unread = True

    def resolve(self, names: Iterable[str]) -> None:
        """Derive `names` and whatever they turn out to read. Independent lookups are fetched as one batch."""
        waiting = self._unsettled(names)
        self._requested += waiting
        while waiting:
            self._begin_round()
            if waiting := [name for name in waiting if not self._advance(name)]:
                if self._deferred:
                    wanted = {*self._deferred, *waiting}
                    waiting = [name for name in self.catalog.order if name in wanted]
                else:
                    self._fetch()

    def derive(self, name: str) -> None:
        """As `resolve`, for one name."""
        self._requested.append(name)
        if not self._advance(name):
            self.resolve([name])
            self._begin_round()

    def resolve_for_record(self, *, may_run: bool) -> None:
        """Derive the fields that the decision did not need but its record does.

        To mask a sensitive value that a lookup returned, the record must know it. And if the action
        `may_run`, later decisions must find the facts that they look for in `history`, whichever branches
        this decision took.
        """
        catalog = self.catalog
        if may_run and catalog.recalled:
            self.resolve(self._passed_over(catalog.recalled))
        if not (sensitive := self._unsettled(catalog.sensitive)):
            return
        for name in sensitive:
            live = catalog.live_behind(name)
            if not live or live.isdisjoint(catalog.closure([name], known=(*self.values, *self.gaps))):
                self.resolve([name])
        for name in self._passed_over(sensitive):
            if any(used in catalog.lookups and used in self.values for used in catalog.live_behind(name)):
                self.resolve([name])

    def _passed_over(self, names: Iterable[str]) -> list[str]:
        """The underived `names` that need no lookups except those that this decision might make."""
        if not (names := self._unsettled(names)):
            return []
        catalog, given = self.catalog, self.situation.facts
        beyond = {*catalog.lookups, "history"}.difference(catalog.closure(self._requested, known=given))
        return [name for name in names if beyond.isdisjoint(catalog.closure([name], known=given))]

    def gap_in(self, names: Iterable[str], reader: str | None = None) -> Gap | None:
        """The gaps of `names`, combined into one. A gap with no root field has `reader` as its root."""
        gaps = [*filter(None, map(self.gaps.get, names))]
        return joined(gaps, reader if reader in self.catalog.fields else None) if gaps else None

    def evaluate(self, expression: Expression, along: Sequence[Expression] = ()) -> Any:
        """An expression's value, or the `Gap` in what it reads.

        If it needs lookups, those that the expressions in `along` need are fetched in the same batch.
        """
        self._requested += (name for source in (expression, *along) for name in source.reads)
        while True:
            self._begin_round()
            try:
                return self._value_of(expression)
            except Unknown as unknown:
                if self._blocked.isdisjoint(unknown.names):
                    return self.gap_in(unknown.names)
            for other in along:
                with suppress(Unknown, ExpressionError):
                    self._value_of(other)
            if self._deferred:
                self.resolve(self._deferred)
            else:
                self._fetch()

    def inputs_for(self, expressions: Iterable[Expression]) -> set[str]:
        """The names that `expressions` may read, whatever live state turns out to be. It makes no lookup."""
        catalog, given = self.catalog, self.situation.facts

        def read(name: str) -> Any:
            if name in catalog.live and name not in given:
                raise Unknown((name,))
            self.resolve([name])
            return self._read(name)

        def lacking(expression: Expression) -> tuple[str, ...]:
            try:
                with suppress(ExpressionError):
                    expression.evaluate(read)
            except Unknown as unknown:
                lacks_input = any(name in self.gaps and name not in catalog.live for name in unknown.names)
                return unknown.names if lacks_input else (*unknown.names, *unknown.beyond)
            return ()

        found: set[str] = set()
        waiting = [name for expression in expressions for name in lacking(expression)]
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                if name not in given:
                    own = catalog.expressions.get(name)
                    waiting += lacking(own) if own else catalog.reads[name]
        return found

    def fork(self) -> "Facts":
        """A copy that can derive more names without adding them to this decision's record."""
        fork = copy(self)
        vars(fork).update({key: copy(part) for key, part in vars(self).items() if type(part) in (dict, list)})
        return fork

    def with_result(self, result: Any) -> "Facts":
        """A fork whose expressions can read an action's `result`."""
        fork = self.fork()
        fork.values["result"] = result
        fork._converted.pop("result", None)
        return fork

    def of_what_was_read(self) -> "Facts":
        """A fork in which a lookup's `Unread` entries are left out, instead of being unknown."""
        fork = self.fork()
        for name in fork.unread:
            del fork._converted[name]
        fork.unread, fork._keeps_unread = {}, False
        return fork

    def field_values(self) -> dict[str, Any]:
        return {name: self.values[name] for name in self.catalog.fields if name in self.values}

    def _unsettled(self, names: Iterable[str]) -> list[str]:
        values, gaps = self.values, self.gaps
        return [name for name in names if name not in values and name not in gaps]

    def _set_null(self, name: str, why: str | None = None) -> None:
        """Only an optional field can be null. Any other then has no value."""
        if name in self.catalog.optional:
            self.values[name] = None
        else:
            self.gaps[name] = Gap(f"{name} has no value: {why}", (name,)) if why else no_value(name)

    def _begin_round(self) -> None:
        self._blocked, self._plans, self._deferred = set(), {}, []

    def _advance(self, name: str) -> bool:
        """Try to settle a name. Returns False if it has to wait for the next round."""
        values, gaps = self.values, self.gaps
        if name in values or name in gaps:
            return True
        if name in self._blocked:
            return False
        catalog, depth = self.catalog, self._depth
        self._depth = depth + 1
        try:
            if depth == _MAX_DEPTH:
                self._deferred.append(name)
            elif name in catalog.expressions:
                self._compute(name, catalog.expressions[name])
            elif name in catalog.lookups:
                self._plan(name)
            elif name in catalog.tables:
                self._look_up_in(name, catalog.tables[name])
            elif name in catalog.fields:
                self._set_null(name)
            else:
                values[name] = self._built_in(name)
        except Unknown as unknown:
            if self._blocked.isdisjoint(unknown.names) and (gap := self.gap_in(unknown.names, reader=name)):
                gaps[name] = gap
        except (Unavailable, ExpressionError, InvalidValue) as error:
            self._fail(name, error)
        finally:
            self._depth = depth
        if name in values or name in gaps:
            return True
        self._blocked.add(name)
        return False

    def _require(self, names: Iterable[str]) -> None:
        """Raise `Unknown` for those of `names` that have no value in this round."""
        lacking: tuple[str, ...] = ()
        for name in names:
            if name not in self.values and (not self._advance(name) or name in self.gaps):
                lacking += (name,)
        if lacking:
            raise Unknown(lacking)

    def _read(self, name: str) -> Any:
        """A name's value in the form that expressions use. It is converted once, when it is first read."""
        converted, values = self._converted, self.values
        if name in converted:
            return converted[name]
        if name not in values and (name in self.gaps or not self._advance(name) or name not in values):
            raise Unknown((name,))
        value = values[name]
        if name not in self.catalog.read_as_is:
            value = for_expressions(self.catalog, name, value)
        converted[name] = value
        return value

    def _value_of(self, expression: Expression) -> Any:
        """Evaluate an expression. A bare path such as `order.total` is copied, with any trailing zeros."""
        if path := expression.path:
            if path[0] not in self.values:
                self._require(path[:1])
            if path[0] not in self.unread:
                return expression.follow(self.values, self.absent)
        return expression.evaluate(self._read, self.absent)

    def _fail(self, name: str, error: Exception) -> None:
        self.gaps[name] = Gap(f"{name}: {error}", (name,) if name in self.catalog.fields else (), True)

    def _look_up_in(self, name: str, table: ValueTable) -> None:
        """A column with no value matters only if a row that tests it could change the table's value."""
        by_column, values = self.catalog.by_column(name), self.values
        if not all(map(values.__contains__, table.columns)):
            columns = table.columns_for(by_column.possible(values), values)
            if waiting := [column for column in columns if not self._advance(column)]:
                raise Unknown(tuple(waiting))
        match = table.match(by_column.possible(values), values)
        if match.in_doubt:
            self._require(dict.fromkeys(column for row in match.in_doubt for column in row.cells))
        self.rows[name] = [row.id for row in match.matched]
        if (value := table.value_for(match.matched)) is None:
            self._set_null(name)
        else:
            values[name] = self.catalog.checks[name](value)

    def _compute(self, name: str, expression: Expression) -> None:
        value = self._value_of(expression)
        if isinstance(value, datetime) and self.catalog.fields[name].type == "date":
            try:
                value = value.astimezone(ZoneInfo(self.catalog.settings.timezone)).date()
            except OverflowError:
                raise InvalidValue("the date is outside the calendar") from None
        if value is not None:
            self.values[name] = self.catalog.checks[name](value)
        else:
            self._set_null(name, self.absent.get(expression.source))

    def _built_in(self, name: str) -> Any:
        if name in ("conversation", "run"):
            return dict(getattr(self.situation, name))
        if name == "history":
            if self._world.history is None:
                return self.situation.history or []
            self._require(self.catalog.reads[name])
            return self._world.history(self.values[self.catalog.subject] if self.catalog.subject else None)
        if self.situation.now is None:
            raise Unavailable("no time was given")
        return self.situation.now

    def _plan(self, name: str) -> None:
        lookup = self.catalog.lookups[name]
        is_given, each = name in self.situation.state, None
        try:
            each = self._value_of(lookup.each) if lookup.each else None
        except ExpressionError:
            if not is_given:
                raise
        except Unknown as unknown:
            self._require([*lookup.inserts, *unknown.names])
            raise
        self._require(lookup.inserts)
        if self.unread and (
            lacking := [gap for used in lookup.inserts for gap in self.unread.get(used, {}).values()]
        ):
            raise Unknown(tuple(lacking))
        if is_given:
            self.values[name] = self.situation.state[name]
            return
        if not lookup.templates:
            raise Unavailable("this lookup has no connection, and no result was given for it")
        is_text = bool(lookup.arguments) and name in self.catalog.scalar_lookups
        plan = plan_for(lookup, self.values, each, is_text=is_text)
        if self._world.fetch is None and any(plan.calls):
            raise Unavailable("no result was given for this lookup")
        self._plans[name] = plan

    def _fetch(self) -> None:
        plans, (fetch, _, is_plain) = self._plans, self._world
        batch: dict[Call, None] = {}
        for name, plan in plans.items():
            batch |= (own := dict.fromkeys(filter(None, plan.calls)))
            self.calls[name] = [*own]
        try:
            given = fetch([*batch]) if batch and fetch else ()
        except Unavailable as error:
            given = [error] * len(batch)
        answers = dict(zip(batch, given if is_plain else map(plain_answer, given), strict=True))
        for name, plan in plans.items():
            try:
                self.values[name] = plan.assemble(answers)
            except Unavailable as error:
                self._fail(name, error)
            else:
                if plan.is_map:
                    self._set_aside_unread(name)

    def _set_aside_unread(self, name: str) -> None:
        """Make a gap of each `Unread` entry of a lookup, so that only what reads that entry has no value."""
        known, lacking = self.values[name], {}
        for key in [key for key, value in known.items() if isinstance(value, Unread)]:
            lacking[key] = f"{name}[{key}]"
            self.gaps[lacking[key]] = Gap(f"{name}: {known.pop(key)}", (), True)
        if lacking and self._keeps_unread:
            self.unread[name], self._converted[name] = lacking, PartlyKnown(known, lacking)
