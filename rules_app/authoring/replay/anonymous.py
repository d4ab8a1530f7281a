"""Taking the customer out of a case. A scenario is published with its rulebook, and can never be erased."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from rules_app import engine
from rules_app.store.versions import Data

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?")


class Pseudonyms:
    """Replaces each text that the rulebook does not itself use, the same text always by the same other."""

    def __init__(self, rulebook: engine.Rulebook, values: Data) -> None:
        document = rulebook.document | {"scenarios": [], "intents": list(rulebook.catalog.intents)}
        self._vocabulary = engine.dump_json(document)
        self._given: dict[Any, Any] = {}
        self._numbers = count(1)
        for name, spec in rulebook.catalog.fields.items():
            value = values.get(name)
            if isinstance(value, int) and (spec.subject or (spec.source != "state" and name.endswith("id"))):
                self._given.setdefault(_key(value), 900_000 + next(self._numbers))
            elif (
                isinstance(value, str)
                and spec.type == "string"
                and name != "intent"
                and not self._is_ours(value)
            ):
                self._given.setdefault(_key(value), next(self._unused(name, spec), None) or self._next())

    def of(self, value: Any) -> Any:
        """Plain values under a key that the rulebook never names are left out."""
        if isinstance(value, dict):
            return {self.of(key): self.of(item) for key, item in value.items() if self._keeps(key, item)}
        if isinstance(value, list):
            return [self.of(item) for item in value]
        if isinstance(value, str) and _key(value) not in self._given and not self._is_ours(value):
            self._given[_key(value)] = self._next()
        return self._given.get(_key(value), value)

    def of_each(self, values: Data) -> Data:
        return {name: self.of(value) for name, value in values.items()}

    def _keeps(self, key: str, item: Any) -> bool:
        return isinstance(item, dict | list) or _key(key) in self._given or self._is_ours(key)

    def _is_ours(self, text: str) -> bool:
        spelt = re.escape(engine.dump_json(text)[1:-1])
        return bool(_MOMENT.fullmatch(text) or re.search(rf"(?<!\w){spelt}(?!\w)", self._vocabulary))

    def _unused(self, name: str, spec: engine.FieldSpec) -> Iterator[str]:
        sample = engine.sample(name, [spec])
        for text in (sample, *(f"{sample[:-1]}{digit}" for digit in range(10))) if sample else ():
            if engine.fits(spec, text) and text not in self._given.values():
                yield text

    def _next(self) -> str:
        return f"text-{next(self._numbers)}"


def _key(value: Any) -> tuple[type, Any]:
    """True is not the number 1 here."""
    return type(value), value
