"""Which names and values of a decision the record must mask."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from audit_app.recording.masks import Mask
from audit_app.recording.personal import personal_values
from rules_app import engine

_ID = re.compile(r"(?:\b|_)(?:id|number|status)$|Id$")
_STEP = r"""\.\??\w+\b(?!\s*\()|\[\??['"][^'"]+['"]\]"""


def mask_for(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Mask:
    """The mask for the sensitive values in `sources`, which map fields to values, accepted or not."""
    fields = {name: spec for name, spec in catalog.fields.items() if spec.sensitive}
    keys = [
        key for spec in fields.values() for lookup in catalog.lookups for key in _keys_read(spec.expr, lookup)
    ]
    values = [source[name] for source in sources for name in fields if source.get(name) is not None]
    others = catalog.fields.keys() - fields.keys()
    values += personal_values(
        [{name: source[name] for name in source if name in others} for source in sources]
    )
    return Mask(
        [*fields, *keys], engine.scrub(values), list(spared_values(catalog, *sources)) if values else ()
    )


def merged(*masks: Mask) -> Mask:
    """A mask with the names and values of all these, and nothing spared, as a request stores it."""
    mask = Mask.joined(*masks)
    mask.spared = frozenset()
    return mask


def spared_values(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Iterator[Any]:
    """Values that stay readable: numbers, ids, dates and choices not derived from a sensitive field."""
    for name, value in {name: value for source in sources for name, value in source.items()}.items():
        spec = catalog.fields.get(name)
        if spec is None or spec.sensitive:
            continue
        is_free_text = spec.type == "string" and not (spec.pattern or spec.subject or _ID.search(name))
        leaves = value if isinstance(value, list) else [value]
        plain = [leaf for leaf in leaves if type(leaf) in (int, float, Decimal) or isinstance(leaf, str)]
        if is_free_text or not plain:
            continue
        inputs = catalog.closure([name], catalog.lookups) if name in catalog.computed else ()
        if not any(catalog.fields[used].sensitive for used in inputs if used in catalog.fields):
            yield from (leaf for leaf in plain if isinstance(leaf, str) or not personal_values({name: leaf}))


def masked_case(
    catalog: engine.Catalog, case: Mapping[str, Any], *sources: Mapping[str, Any]
) -> dict[str, Any]:
    """A scenario, or one of its turns, with its sensitive values masked."""
    found = Mask(values=personal_values([case.get(part) for part in ("message", "given", "expect")]))
    mask = Mask.joined(mask_for(catalog, *sources), found).including(dict(case))
    masked = dict(case)
    if "turns" in case:
        masked["turns"] = [masked_case(catalog, turn) for turn in case["turns"]]
    if "message" in case:
        masked["message"] = mask.apply(case["message"])
    for part in case.keys() & {"given", "expect"}:
        masked[part] = {key: _masked_part(mask, key, value) for key, value in case[part].items()}
    return masked


def _masked_part(mask: Mask, key: str, value: Any) -> Any:
    if key == "history":
        return mask.apply(value)
    return mask.by_name(value) if isinstance(value, dict) else value


@lru_cache(maxsize=4096)
def _keys_read(expression: str, lookup: str) -> tuple[str, ...]:
    """The keys of a lookup that a sensitive field's expression reads: `email` for `user.email`.

    They are masked even if the field itself gets no value. If no key can be found, the whole lookup is.
    """
    paths = re.findall(rf"(?<![\w.]){re.escape(lookup)}\b((?:{_STEP})*)", expression)
    keys = [re.findall(r"[^.?\[\]'\"]+", path)[-1] for path in paths if path]
    return tuple(keys or [lookup] * bool(paths))
