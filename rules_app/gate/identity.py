"""Whom an action's result identifies as the customer. It is pure, so live calls and replays agree."""

import re
from contextlib import suppress
from typing import Any

from rules_app import engine
from rules_app.integrations.connections.results import error_in_read, unpacked

from .outlines import reads_a_gap

# What a tool answers in place of an id. Case, `_`, `-` and punctuation are ignored.
_NOBODY = re.compile(
    r"0*|none|null|nil|nan|na|undefined|unknown|false|true|no|ok|success|error|fail(?:ed|ure)?|invalid\w*"
    r"|missing|denied|forbidden|unauthori[sz]ed|anonymous|guest|ambiguous|[a-z]*notfound"
    r"|no(?:such)?(?:user|customer|account|match|result|record)s?(?:found)?"
)


def customer_in(catalog: engine.Catalog, action: engine.Action, result: Any) -> Any:
    """The value of the subject field that a result of `action` gives, or None if it identifies nobody.

    `result` is plain data, or text as a tool gives it. An error, an empty result, and a value that does not
    fit the field identify nobody.
    """
    if action.identifies is None or catalog.subject is None:
        return None
    data = _as_data(result)
    if reads_a_gap(action.identifies, data):
        return None
    if not (action.succeeded(data) if action.success else error_in_read(data) is None):
        return None
    try:
        found = action.identifies.evaluate(lambda name: data)
        return _as_id(catalog.fields[catalog.subject], found)
    except (engine.ExpressionError, engine.InvalidValue):
        return None


def is_same_customer(one: Any, other: Any) -> bool:
    """Whether two ids are spellings of one, as `history` takes them."""
    return bool(engine.folded(one) == engine.folded(other))


def _as_data(result: Any) -> Any:
    """Reads JSON that came as text. A bare number stays text, which keeps an id's leading zeros."""
    if isinstance(result, str) and result.lstrip().startswith('"'):
        with suppress(engine.InvalidValue):
            return engine.parse_json(result)
    return unpacked(result)


def _as_id(spec: engine.FieldSpec, found: Any) -> Any:
    if isinstance(found, bool) or not isinstance(found, str | int):
        return None
    text = str(found).strip()
    if _NOBODY.fullmatch(re.sub(r"[\W_]", "", text.lower())) or re.fullmatch(r"-\d+", text):
        return None
    if spec.type in ("integer", "number"):
        return engine.check_value(spec, int(text)) if re.fullmatch(r"[0-9]{1,28}", text) else None
    # A sentence, such as "No customer has that address", is no id unless the field's own pattern says so.
    is_prose = not spec.pattern and re.search(r"[\s<>{}\[\]\"，。：！？]|[.!?:]$", text)
    return None if is_prose or len(text) > 254 else engine.check_value(spec, text)
