"""Reads and writes text in a cell. Text that a spreadsheet would change is written as a JSON string."""

import json
import re
import unicodedata

DASHES = ("-", "–", "—", "－", "−")
MAX_HEADER = 500

_INVISIBLE = "\u200b\ufeff"
# `_x0041_` is how XLSX escapes a character, and spreadsheets disagree on how to escape that in turn.
_FRAGILE = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff\u200b\ufeff]|_(?=x[0-9A-Fa-f]{1,4}_)"
)
_BETWEEN_WORDS = re.compile(r"[\s_-]+")


def tidy(text: str) -> str:
    """Strips stray spaces from a cell, and makes its line breaks uniform."""
    text = text.strip().strip(_INVISIBLE).strip()
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def fold(text: str) -> str:
    """Normalises a name, so that spellings that differ in case, width or spacing compare equal."""
    words = _BETWEEN_WORDS.sub(
        "_", unicodedata.normalize("NFKC", text[:MAX_HEADER]).casefold().replace("。", ".").strip()
    )
    return words.replace("_.", ".").replace("._", ".")


def is_fragile(text: str) -> bool:
    """Whether a spreadsheet might change the text, as it does spaces at the ends."""
    return text != text.strip() or bool(_FRAGILE.search(text))


def escaped(json_text: str) -> str:
    return _FRAGILE.sub(lambda found: f"\\u{ord(found[0]):04x}", json_text)


def quoted(text: str) -> str:
    return escaped(json.dumps(text, ensure_ascii=False))


def unquoted(text: str) -> str | None:
    """Returns the value of `text` if it is one JSON string, or else None."""
    try:
        return str(json.loads(text, strict=False)) if text[:1] == text[-1:] == '"' else None
    except ValueError:
        return None


def write_text(text: str) -> str:
    return quoted(text) if _needs_quotes(text) else text


def read_text(cell: str) -> str:
    """Undoes `write_text`. Quotation marks around ordinary words stay part of the text."""
    inner = unquoted(cell)
    return inner if inner is not None and _needs_quotes(inner) else str(cell)


def _needs_quotes(text: str) -> bool:
    return text.lower() in ("", "null", "[]", *DASHES) or is_fragile(text) or read_text(text) != text
