"""Which of a decision's values the record masks, and which fields are computed from those."""

import re
from collections.abc import Iterator

from rules_app import engine

_TOKEN = "[masked:"
_WHOLE = ""


def is_hidden(value: object) -> bool:
    """Whether the value is masked, or contains anything that is."""
    return next(_masked_keys(value, ()), None) is not None


class Hidden:
    """The `names` of the fields that depend on masked values.

    `situation` is the masked one from the record, translated to the catalog's names.
    """

    def __init__(self, catalog: engine.Catalog, situation: engine.Situation) -> None:
        records = {
            **situation.state,
            "history": situation.history,
            "run": situation.run,
            "conversation": situation.conversation,
        }
        self._keys = {name: set(_masked_keys(value, ())) for name, value in records.items()}
        given = {"user": situation.entities, "context": situation.context, "state": {}}
        self.names: set[str] = set()
        for name in catalog.order:
            if spec := catalog.fields.get(name):
                expression = catalog.expressions.get(name)
                reads_hidden = expression and self.read_by(expression.source, expression.reads)
                tests_hidden = name in catalog.tables and not self.names.isdisjoint(catalog.reads[name])
                if reads_hidden or tests_hidden or is_hidden(given[spec.source].get(name)):
                    self.names.add(name)

    def read_by(self, source: str, reads: tuple[str, ...], known: frozenset[str] = frozenset()) -> bool:
        """Whether an expression reads a masked value. In a lookup's result, only keys it names count."""
        keys = (key for name in reads for key in self._keys.get(name, ()))
        names_a_key = any(key == _WHOLE or re.search(rf"\b{re.escape(key)}\b", source) for key in keys)
        return names_a_key or any(name in self.names - known for name in reads)


def _masked_keys(value: object, path: tuple[str, ...]) -> Iterator[str]:
    """Yields every key on the path to a masked value."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from (path or (_WHOLE,)) if _TOKEN in key else _masked_keys(item, (*path, key))
    elif isinstance(value, list):
        for item in value:
            yield from _masked_keys(item, path)
    elif isinstance(value, str) and _TOKEN in value:
        yield from path or (_WHOLE,)
