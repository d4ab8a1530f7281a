"""Which names and values of a decision the record must mask."""

import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from audit_app.recording.masks import Mask
from audit_app.recording.personal import personal_values
from rules_app import engine
from rules_app.models import Request
from rules_app.store.versions import rulebook_of

from .case import Case

_ID = re.compile(r"(?:\b|_)(?:id|number|status)$|Id$")
_STEP = r"""\.\??\w+\b(?!\s*\()|\[\??['"][^'"]+['"]\]"""


def mask_for(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Mask:
    """`sources` map field names to values, whether or not those were accepted."""
    fields = {name: spec for name, spec in catalog.fields.items() if spec.sensitive}
    keys = [
        key for spec in fields.values() for lookup in catalog.lookups for key in _keys_read(spec.expr, lookup)
    ]
    values = [source[name] for source in sources for name in fields if source.get(name) is not None]
    others = catalog.fields.keys() - fields.keys()
    values += personal_values([{name: one[name] for name in one if name in others} for one in sources])
    return Mask([*fields, *keys], engine.scrub(values), list(_spared(catalog, *sources)) if values else ())


def mask_of(request: Request, case: Case) -> Mask:
    """All that a request has shown to be sensitive, which leaves its own amounts and ids readable."""
    if not case.sensitive_values:
        return case.mask
    sources = (case.facts, case.entities, case.context, case.shown, case.decision.get("params", {}))
    spared = _spared(rulebook_of(request.version).catalog, *sources)
    return Mask(case.sensitive_names, case.sensitive_values, list(spared))


def _spared(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Iterator[Any]:
    """The numbers, ids, dates and choices of fields that are not sensitive, nor made from one that is."""
    for name, value in {name: value for source in sources for name, value in source.items()}.items():
        spec = catalog.fields.get(name)
        if spec is None or spec.sensitive:
            continue
        is_free_text = spec.type == "string" and not (spec.pattern or spec.subject or _ID.search(name))
        leaves = value if isinstance(value, list) else [value]
        plain = [one for one in leaves if type(one) in (int, float, Decimal) or isinstance(one, str)]
        if is_free_text or not plain:
            continue
        inputs = catalog.closure([name], catalog.lookups) if spec.expr else ()
        if not any(catalog.fields[one].sensitive for one in inputs if one in catalog.fields):
            yield from (one for one in plain if isinstance(one, str) or not personal_values({name: one}))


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
    """What a sensitive field is made from is sensitive, even where the field itself gets no value.

    `user.email` makes that `email`. Where no key can be told, it is the whole lookup.
    """
    paths = re.findall(rf"(?<![\w.]){re.escape(lookup)}\b((?:{_STEP})*)", expression)
    keys = [re.findall(r"[^.?\[\]'\"]+", path)[-1] for path in paths if path]
    return tuple(keys or [lookup] * bool(paths))
