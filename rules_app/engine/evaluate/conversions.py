"""Converting a field's value, or a built-in name's, to the form that expressions use."""

from typing import Any

from ..cel.expressions import HISTORY_KEYS, as_declared
from ..cel.functions import utc_time
from ..compile.catalog import Catalog
from ..parse.document import TypeSpec

_COUNT = TypeSpec.model_construct(type="integer")


def for_expressions(catalog: Catalog, name: str, value: Any) -> Any:
    """Dates become timestamps, and numbers take their declared types."""
    spec, zone = catalog.fields.get(name), catalog.settings.timezone
    if name == "now" or (spec and spec.type == "date" and value is not None):
        return utc_time(value, zone)
    if name == "conversation":
        return value | {"turns": as_declared(value.get("turns"), _COUNT)}
    if name not in ("history", "run"):
        return as_declared(value, spec)
    if name == "history" and not value:
        return []
    as_fields = _object_of(**catalog.fields)
    entry = _object_of(params=as_fields, facts=as_fields, step=_COUNT)
    if name == "run":
        entries = TypeSpec.model_construct(type="list", items=entry)
        return as_declared(value, _object_of(done=entries, read=entries, step=_COUNT))
    blank = dict.fromkeys(HISTORY_KEYS)
    times = (past.get("at") and utc_time(past["at"], zone) for past in value)
    return [blank | as_declared(past, entry) | {"at": at} for past, at in zip(value, times, strict=True)]


def _object_of(**properties: TypeSpec) -> TypeSpec:
    return TypeSpec.model_construct(type="object", properties=properties)
