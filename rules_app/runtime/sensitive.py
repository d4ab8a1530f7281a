"""Which names and values of a decision the record must mask."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from audit_app.masking import Mask
from rules_app import engine

_STEP = r"""\.\??\w+\b(?!\s*\()|\[\??['"][^'"]+['"]\]"""


def mask_for(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Mask:
    """`sources` map field names to values, whether or not those were accepted."""
    fields = {name: spec for name, spec in catalog.fields.items() if spec.sensitive}
    keys = [
        key for spec in fields.values() for lookup in catalog.lookups for key in _keys_read(spec.expr, lookup)
    ]
    values = [source[name] for source in sources for name in fields if name in source]
    return Mask([*fields, *keys], engine.scrub(values))


def masked_case(
    catalog: engine.Catalog, case: Mapping[str, Any], *sources: Mapping[str, Any]
) -> dict[str, Any]:
    """A scenario, or one of its turns, with its sensitive values masked."""
    mask = mask_for(catalog, *sources).including(dict(case))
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
    """What a sensitive field is made from is sensitive, even where the field itself gets no value.

    `user.email` makes that `email`. Where no key can be told, it is the whole lookup.
    """
    paths = re.findall(rf"(?<![\w.]){re.escape(lookup)}\b((?:{_STEP})*)", expression)
    keys = [re.findall(r"[^.?\[\]'\"]+", path)[-1] for path in paths if path]
    return tuple(keys or [lookup] * bool(paths))
