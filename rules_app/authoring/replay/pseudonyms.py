"""Replacing a customer's values with made-up ones, because a published scenario can never be erased."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

from rules_app import engine
from rules_app.store.versions import Data

_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?")


class Pseudonyms:
    """Replaces each text that the rulebook does not itself use. Equal texts get the same replacement."""

    def __init__(self, rulebook: engine.Rulebook, values: Data) -> None:
        document = rulebook.document | {"scenarios": [], "intents": list(rulebook.catalog.intents)}
        self._vocabulary = engine.dump_json(document)
        self._replacements: dict[Any, Any] = {}
        self._numbers = count(1)
        for name, spec in rulebook.catalog.fields.items():
            value = values.get(name)
            if isinstance(value, int) and (spec.subject or (spec.source != "state" and name.endswith("id"))):
                self._replacements.setdefault(_key(value), 900_000 + next(self._numbers))
            elif (
                isinstance(value, str)
                and spec.type == "string"
                and name != "intent"
                and not self._is_public(value)
            ):
                self._replacements.setdefault(
                    _key(value), next(self._unused(name, spec), None) or self._next()
                )

    def of(self, value: Any) -> Any:
        """The value with its texts replaced. Plain values under keys unknown to the rulebook are dropped."""
        if isinstance(value, dict):
            return {self.of(key): self.of(item) for key, item in value.items() if self._keeps(key, item)}
        if isinstance(value, list):
            return [self.of(item) for item in value]
        if isinstance(value, str) and _key(value) not in self._replacements and not self._is_public(value):
            self._replacements[_key(value)] = self._next()
        return self._replacements.get(_key(value), value)

    def of_each(self, values: Data) -> Data:
        return {name: self.of(value) for name, value in values.items()}

    def _keeps(self, key: str, item: Any) -> bool:
        return isinstance(item, dict | list) or _key(key) in self._replacements or self._is_public(key)

    def _is_public(self, text: str) -> bool:
        spelt = re.escape(engine.dump_json(text)[1:-1])
        return bool(_MOMENT.fullmatch(text) or re.search(rf"(?<!\w){spelt}(?!\w)", self._vocabulary))

    def _unused(self, name: str, spec: engine.FieldSpec) -> Iterator[str]:
        sample = engine.sample(name, [spec])
        for text in (sample, *(f"{sample[:-1]}{digit}" for digit in range(10))) if sample else ():
            if engine.fits(spec, text) and text not in self._replacements.values():
                yield text

    def _next(self) -> str:
        return f"text-{next(self._numbers)}"


def _key(value: Any) -> tuple[type, Any]:
    """A dictionary key under which True and 1 are different."""
    return type(value), value
