"""Taking a decision's inputs: each only from its declared source, and checked against its field's type."""

from typing import Any

from ..compile.catalog import Catalog
from ..problems import InvalidValue, unknown
from ..situation import InvalidInput, Situation
from .gaps import Gap, no_value


class Inputs:
    """A rulebook's inputs. If it is `open_ended`, a fact that is not a field is ignored."""

    def __init__(self, catalog: Catalog, *, open_ended: bool) -> None:
        self.catalog = catalog
        self._open_ended = open_ended
        self._sources = {name: source for name, source in catalog.sources.items() if name != "intent"}
        names = [name for name, source in catalog.sources.items() if source != "state"]
        self._nulls: dict[str, Any] = dict.fromkeys(name for name in names if name in catalog.optional)
        self._gaps = {name: no_value(name) for name in names if name not in catalog.optional}

    def take(self, situation: Situation) -> tuple[dict[str, Any], dict[str, Gap], dict[str, str]]:
        """The inputs' values, the gaps of those that have none, and why any given value was dropped.

        A user's value that does not fit is dropped. Any other raises `InvalidInput`.
        """
        given, dropped, faults = self._given(situation)
        values, gaps, checks = self._nulls.copy(), self._gaps.copy(), self.catalog.checks
        for name, value in given.items():
            if value is not None:
                try:
                    values[name] = checks[name](value)
                except InvalidValue as error:
                    faults[name] = str(error)
                else:
                    gaps.pop(name, None)
            elif name in self.catalog.optional:
                values[name] = None
            else:
                gaps[name] = no_value(name)
        for name in filter(faults.__contains__, checks) if faults else ():
            if name in situation.facts or self._sources.get(name) != "user":
                raise InvalidInput(name, faults[name])
            values.pop(name, None)
            dropped[name], gaps[name] = faults[name], Gap(f"{name} was dropped: {faults[name]}", (name,))
        return values, gaps, dropped

    def _given(self, situation: Situation) -> tuple[dict[str, Any], dict[str, str], dict[str, str]]:
        """The values that their sources may give, why others are dropped, and the user's refused ones."""
        sources, fields = self._sources, self.catalog.fields
        given, dropped, refused = {"intent": situation.intent}, {**situation.dropped}, {}
        for source, values in (("user", situation.entities), ("context", situation.context)):
            for name, value in values.items():
                if sources.get(name) == source:
                    given[name] = value
                elif name in sources:
                    dropped[name] = f"{name} is taken only from {sources[name]}"
                else:
                    dropped[name] = f"{name} is not a field that can be set this way"
        for name, why in situation.dropped.items():
            if sources.get(name) == "user" and name not in situation.facts:
                given[name], refused[name] = None, why
        for name, value in situation.facts.items():
            if name in fields:
                given[name] = value
            elif not self._open_ended:
                raise InvalidInput("facts", unknown("field", name, fields))
        return given, dropped, refused
