"""When two values name one thing. Shops may ignore case, width and outer space, so locks and history do."""

import unicodedata
from decimal import Decimal
from typing import Any

_WIDTHLESS = dict.fromkeys((*range(0x200B, 0x2010), 0x2060, 0xFEFF))


def folded(value: Any) -> Any:
    """One spelling for all spellings of a value, to compare by and never to send. A number becomes text."""
    if isinstance(value, str):
        narrow = unicodedata.normalize("NFKC", value).translate(_WIDTHLESS)
        # By way of upper case, as a shop that compares so takes a dotless i for an i.
        return unicodedata.normalize("NFKC", narrow.upper().casefold()).strip()
    if isinstance(value, list):
        return [folded(item) for item in value]
    if isinstance(value, dict):
        return {key: folded(item) for key, item in value.items()}
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return str(int(value)) if value == int(value) else format(value, "f").rstrip("0")
    return value
