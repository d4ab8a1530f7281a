"""Which names and values of a decision the record must mask."""

import re
from collections.abc import Mapping
from typing import Any

from audit_app.masking import Mask
from rules_app import engine


def mask_for(catalog: engine.Catalog, *sources: Mapping[str, Any]) -> Mask:
    """`sources` map field names to values, whether or not those were accepted."""
    fields = {name: spec for name, spec in catalog.fields.items() if spec.sensitive}
    # A field that is just `user.email` makes `email` sensitive, even where the field was not needed.
    keys = [spec.expr.split(".")[-1] for spec in fields.values() if re.fullmatch(r"\w+(\.\w+)+", spec.expr)]
    values = [source[name] for source in sources for name in fields if name in source]
    return Mask([*fields, *keys], engine.scrub(values))
