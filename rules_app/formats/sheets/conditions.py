"""Reads and writes the cells of a field's column, and infers the type of a field that is not declared."""

import re
import unicodedata
from collections.abc import Iterable

from rules_app import engine

from . import numbers
from .conventions import FLAGS, SAVED_FLAGS, Spelling, as_text, narrow
from .dates import DATE, SHORT_YEAR
from .doubts import AS_MEANT, AS_WRITTEN, Doubt
from .sheet import StoredDate, StoredFlag, StoredNumber, Unreadable
from .texts import DASHES, escaped, fold, is_fragile, quoted

_WORD = re.compile(r"[^\s,，、()（）]+")
_WRAPPED = re.compile(r"(?:not|any of)\s*\((.*)\)", re.IGNORECASE | re.DOTALL)
_BETWEEN = re.compile(r"between\s*\0\s*and\s*\0", re.IGNORECASE)
_JOINED = re.compile(r"(?:and|&&?)(?=\s*[<>])|(?<![a-z])or(?![a-z])", re.IGNORECASE)
_NUMBER = re.compile(rf"[-+]?\s?({numbers.DIGITS})(?:[eE][-+]?[0-9]+)?(?: ?%)?")
_TERM = re.compile(r"\0|(?:<=|>=|<|>|=)\s*\0|[\[(\]]\s*\0\s*\.\.\s*\0\s*[\])\[]")
_LEADING_ZERO = re.compile(r"(?<![0-9.,'’])(?<![0-9] )(?<![eE])(?<![eE][-+])0[0-9]")
_STORED = {StoredNumber: "number", StoredDate: "date", StoredFlag: "boolean", Unreadable: ""}


def observe(spec: engine.TypeSpec, cell: str, spelling: Spelling) -> None:
    """Lets `spelling` learn from a cell how the file writes numbers or dates."""
    if type(cell) is str and spec.type == "date":
        spelling.dates.observe(narrow(cell))
    elif type(cell) is str and spec.is_ordered:
        spelling.numbers.observe(narrow(cell))


def read_condition(spec: engine.TypeSpec, cell: str, spelling: Spelling) -> engine.Cell | None:
    """Parses a cell. Returns None if it matches anything, and raises `Doubt` if it is ambiguous."""
    if cell in DASHES:
        return None
    if spec.type == "date":
        text = spelling.dates.rewrite(narrow(cell))
    elif spec.is_ordered:
        text = re.sub(r"(?<![0-9.eE])(?<![eE][-+])0+(?=[0-9])", "", spelling.number(cell))
    elif spec.type == "boolean":
        text = _WORD.sub(lambda word: str(FLAGS.get(fold(word[0]), word[0])), narrow(cell))
    else:
        text = _as_declared(spec, cell)
    if "\n" in text and '"' not in text:
        text = ", ".join(filter(None, (line.strip(" ,，") for line in text.split("\n"))))  # One value a line.
    try:
        return engine.parse_cell(spec, text)
    except engine.DoubtfulCell as doubt:
        key = f"cell:{' '.join(cell.split())}"
        if AS_WRITTEN in (spelling.answers.get(key), spelling.answers.get("cell")):
            return doubt.cell
        choices = {AS_WRITTEN: f"as it is written: {engine.format_cell(doubt.cell)}"}
        if doubt.meant is not None:
            if spelling.answers.get(key) == AS_MEANT:
                return engine.parse_cell(spec, doubt.meant)
            choices = {AS_MEANT: f"as it was probably meant: {doubt.meant or 'an empty cell'}"} | choices
        raise Doubt(key, str(doubt), choices) from None


def _as_declared(spec: engine.TypeSpec, cell: str) -> str:
    """Returns a cell's text with the case and character width of the field's declared values."""
    text = as_text(cell)
    if isinstance(cell, StoredNumber) and not cell.has_known_format and not spec.values:
        raise engine.InvalidValue(
            f"the number {cell} stands in a column of text, and its format, which may change it, cannot "
            "be read from an .xls file; format the cell as text, or save the file as .xlsx"
        )
    if isinstance(cell, StoredFlag):
        return next((value for value in spec.values if value.lower() == text), text)
    if spec.values and not text.isascii() and '"' not in text:
        plain = unicodedata.normalize("NFKC", text)
        if all(unicodedata.is_normalized("NFKC", value) for value in spec.values):
            return plain
    return text


def write_condition(cell: engine.Cell | None, spec: engine.TypeSpec) -> str:
    """Writes a cell. Text that looks like another type is quoted, so its type can be inferred."""
    if cell is None or spec.type not in ("string", "enum"):
        return engine.format_cell(cell)
    listed = ", ".join("null" if term is None else _write_word(term) for term in cell.terms)
    return f"not({listed})" if cell.negated else listed


def _write_word(word: str) -> str:
    is_plain = _kind(word) == "string" and not is_fragile(word) and unicodedata.is_normalized("NFKC", word)
    return escaped(engine.format_list([word])) if is_plain else quoted(word)


def infer_type(cells: Iterable[str]) -> tuple[str, bool]:
    """Returns a column's type, and whether it is text only because it mixes words with other values."""
    kinds = {_kind(cell) for cell in cells} - {""}
    for kind in ("date", "number"):
        if f"{kind} range" in kinds:
            return kind, False
    if "boolean" in kinds and "literal" not in kinds:
        return "boolean", False
    if kinds in ({"number"}, {"date"}):
        return kinds.pop(), False
    return "string", "string" in kinds and bool(kinds & {"number", "date"})


def _kind(cell: str) -> str:
    """Returns the type that a cell suggests. `literal` is certainly text: quoted, or with leading zeros."""
    if type(cell) in _STORED:
        return "literal" if getattr(cell, "padded", "") else _STORED[type(cell)]
    text = re.sub(r'date\(\s*"([^"]*)"\s*\)', r"\1", narrow(cell)).strip()
    if '"' in text or "“" in text:
        return "literal"
    for _ in ("not", "any of"):
        text = found[1] if (found := _WRAPPED.fullmatch(text)) else text
    text, dates = DATE.subn("\0", SHORT_YEAR.sub("2000-01-01", text))
    is_padded = bool(_LEADING_ZERO.search(text))
    text = _NUMBER.sub(
        _number_placeholder, numbers.CURRENCY.sub("", re.sub(r"(?<![0-9.])\.(?=[0-9])", "0.", text))
    )
    text = _JOINED.sub(",", _BETWEEN.sub("[\0..\0]", text))
    terms = [term for part in re.split("[,\n]", text) if (term := part.strip()) and term.lower() != "null"]
    if cell in DASHES or (not terms and "null" in text.lower()):
        return ""
    if terms and all(fold(term) in SAVED_FLAGS for term in terms):
        return "boolean"
    if not terms or not all(map(_TERM.fullmatch, terms)):
        return "string"
    kind = "date" if dates else "number"
    return f"{kind} range" if set(terms) != {"\0"} else "literal" if is_padded else kind


def _number_placeholder(found: re.Match[str]) -> str:
    is_list = "." not in found[1] and "," in found[1]
    return "\0" if is_list or numbers.is_number(found[1]) else found[0]
