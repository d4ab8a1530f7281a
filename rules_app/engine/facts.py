"""The values of one decision: taken from their declared sources, and derived only on demand."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from .catalog import Catalog
from .cel_runtime import survives, to_cel
from .document import TypeSpec
from .expressions import Expression, ExpressionError
from .lookups import Plan, plan_each, plan_one
from .problems import InvalidValue, unknown
from .situation import Call, InvalidInput, Situation, Unavailable, World
from .values import check_value


@dataclass(frozen=True)
class Gap:
    """Why a name has no value. `roots` are the fields at the root of it."""

    why: str
    roots: tuple[str, ...] = ()
    unavailable: bool = False


class Facts:
    """Each name ends up in `values` (None for null) or in `gaps`, or was never needed."""

    def __init__(self, catalog: Catalog, situation: Situation, world: World, *, open_ended: bool) -> None:
        if structures := catalog.structures:
            flat = structures.flatten
            situation = replace(situation, facts=flat(situation.facts), context=flat(situation.context))
        self.catalog = catalog
        self.situation = situation
        self.values: dict[str, Any] = {}
        self.gaps: dict[str, Gap] = {}
        self.dropped: dict[str, str] = {}
        self.calls: dict[str, list[Call]] = {}
        self._world = world
        self._bound: dict[str, Any] = {}
        self._take_inputs(open_ended)

    def resolve(self, names: Iterable[str]) -> None:
        """Derive `names`. Lookups that do not wait on each other are fetched in one batch."""
        waiting = self.catalog.closure(names, known=(*self.values, *self.gaps))
        while waiting:
            plans: dict[str, Plan] = {}
            for name in waiting:
                ready = all(self._settled(used) for used in self.catalog.reads[name])
                if ready and (plan := self._derive(name)):
                    plans[name] = plan
            self._fetch(plans)
            waiting = [name for name in waiting if not self._settled(name)]

    def resolve_without_lookups(self, names: Iterable[str]) -> None:
        """Derive those of `names` that cost no further call."""
        for name in names:
            needed = self.catalog.closure([name], known=(*self.values, *self.gaps))
            if not any(used in self.catalog.lookups or used == "history" for used in needed):
                self.resolve([name])

    def gap_in(self, names: Iterable[str], reader: str | None = None) -> Gap | None:
        """The gaps among `names` as one. A field that reads failed state is itself the root."""
        gaps = [self.gaps[name] for name in names if name in self.gaps]
        if not gaps:
            return None
        own = (reader,) if reader in self.catalog.fields else ()
        roots = dict.fromkeys(root for gap in gaps for root in gap.roots or own if root)
        cause = next((gap for gap in gaps if gap.unavailable), gaps[0])
        return Gap(cause.why, tuple(roots), cause.unavailable)

    def evaluate(self, expression: Expression) -> Any:
        """Its inputs must be resolved, with no gap among them."""
        for name in expression.reads:
            if name not in self._bound:
                self._bound[name] = self._bind(name)
        return expression.evaluate(self.values, self._bound)

    def field_values(self) -> dict[str, Any]:
        return {name: self.values[name] for name in self.catalog.fields if name in self.values}

    def _settled(self, name: str) -> bool:
        return name in self.values or name in self.gaps

    def _take_inputs(self, open_ended: bool) -> None:
        situation, fields = self.situation, self.catalog.fields
        for name in situation.facts:
            if name not in fields and not open_ended:
                raise InvalidInput("facts", unknown("field", name, fields))
        sources: dict[str, Mapping[str, Any]] = {"user": situation.entities, "context": situation.context}
        self.dropped |= situation.dropped
        for source, given in sources.items():
            for name in given:
                if name == "intent" or name not in fields:
                    self.dropped[name] = f"{name} is not a field that can be set this way"
                elif fields[name].source != source:
                    self.dropped[name] = f"{name} is taken only from {fields[name].source}"
        for name, spec in fields.items():
            if name in situation.facts or name == "intent":
                self._take(name, situation.facts.get(name, situation.intent), trusted=True)
            elif spec.source == "user" and name in situation.dropped:
                self._drop(name, situation.dropped[name])
            elif spec.source != "state":
                self._take(name, sources[spec.source].get(name), trusted=spec.source == "context")

    def _take(self, name: str, value: object, *, trusted: bool) -> None:
        if name == "intent" and isinstance(value, str):
            value = self.catalog.aliases.get(value, value)
        try:
            self._set_field(name, value)
        except InvalidValue as error:
            if trusted:
                raise InvalidInput(name, str(error)) from None
            self._drop(name, str(error))

    def _drop(self, name: str, why: str) -> None:
        self.dropped[name] = why
        self.gaps[name] = Gap(f"{name} was dropped: {why}", (name,))

    def _set_field(self, name: str, value: object) -> None:
        spec = self.catalog.fields[name]
        if value is None and not spec.optional:
            self.gaps[name] = Gap(f"{name} has no value", (name,))
        else:
            self.values[name] = None if value is None else check_value(spec, value)

    def _derive(self, name: str) -> Plan | None:
        """Settle a name whose inputs are settled, or give the calls that it waits for."""
        if name == "history" and self._world.history is None:
            self.values[name] = self.situation.history or []
        elif gap := self.gap_in(self.catalog.reads[name], reader=name):
            self.gaps[name] = gap
        else:
            try:
                if name in self.catalog.lookups:
                    return self._plan(name)
                if name in self.catalog.fields:
                    self._compute(name)
                else:
                    self.values[name] = self._ambient(name)
            except (Unavailable, ExpressionError, InvalidValue) as error:
                self._fail(name, error)
        return None

    def _fail(self, name: str, error: Exception) -> None:
        self.gaps[name] = Gap(f"{name}: {error}", (name,) if name in self.catalog.fields else (), True)

    def _compute(self, name: str) -> None:
        expression = self.catalog.expressions.get(name)
        value = self.evaluate(expression) if expression else None
        if isinstance(value, datetime) and self.catalog.fields[name].type == "date":
            try:
                value = value.astimezone(ZoneInfo(self.catalog.settings.timezone)).date()
            except OverflowError:
                raise InvalidValue("the date is outside the calendar") from None
        self._set_field(name, value)

    def _ambient(self, name: str) -> Any:
        if name in ("conversation", "run"):
            return dict(getattr(self.situation, name))
        if name == "history" and self._world.history:
            return self._world.history(self.values[self.catalog.subject] if self.catalog.subject else None)
        if self.situation.now is None:
            raise Unavailable("no time was given")
        return self.situation.now

    def _plan(self, name: str) -> Plan | None:
        lookup = self.catalog.lookups[name]
        if name in self.situation.state:
            self.values[name] = self.situation.state[name]
            return None
        if lookup.path is None:
            raise Unavailable("this lookup has no connection, and no result was given for it")
        if lookup.each:
            plan = plan_each(lookup.spec.connection, lookup.path, self.values, self.evaluate(lookup.each))
        else:
            plan = plan_one(lookup.spec.connection, lookup.path, self.values)
        if any(plan.calls) and self._world.fetch is None:
            raise Unavailable("no result was given for this lookup")
        return plan

    def _fetch(self, plans: dict[str, Plan]) -> None:
        self.calls |= {name: list(dict.fromkeys(filter(None, plan.calls))) for name, plan in plans.items()}
        calls = list(dict.fromkeys(call for name in plans for call in self.calls[name]))
        fetch = self._world.fetch
        try:
            answers = dict(zip(calls, fetch(calls), strict=True)) if calls and fetch else {}
        except Unavailable as error:
            answers = dict.fromkeys(calls, error)
        for name, plan in plans.items():
            try:
                self.values[name] = plan.assemble(answers)
            except (Unavailable, InvalidValue) as error:
                self._fail(name, error)

    def _bind(self, name: str) -> Any:
        if name not in ("history", "run"):
            value, spec = self.values[name], self.catalog.fields.get(name)
            if spec and spec.source != "state" and not survives(value, spec, untyped=spec.source == "user"):
                raise ExpressionError(f"{name} has a number with more digits than an expression can hold")
            return to_cel(value, spec)
        as_fields = TypeSpec.model_construct(type="object", properties=dict(self.catalog.fields))
        entry = TypeSpec.model_construct(type="object", properties={"params": as_fields, "facts": as_fields})
        if name == "history":
            return [to_cel(past, entry) for past in self.values[name]]
        entries = TypeSpec.model_construct(type="list", items=entry)
        run = TypeSpec.model_construct(type="object", properties={"done": entries, "read": entries})
        return to_cel(self.values[name], run)
