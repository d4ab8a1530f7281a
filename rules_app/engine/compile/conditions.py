"""A cell as a phrase, in the one wording that findings, diffs and the rules as text share."""

from collections.abc import Iterable
from typing import Any

from ..parse.cells import Cell, Range
from ..parse.values import show_value
from .catalog import Catalog

_NUMBER_ENDS = ("over {}", "at least {}", "under {}", "at most {}")
_DATE_ENDS = ("after {}", "on or after {}", "before {}", "on or before {}")


def condition_words(catalog: Catalog, name: str, cell: Cell, most: int | None = None) -> str:
    """A cell with its field's label, such as "Order total is over 500". It lists the first `most` terms."""
    label, spec = catalog.label_of(name), catalog.fields.get(name)
    # A flag's label is often a statement, such as "The trip is insured".
    subject = f"“{label}”" if spec and spec.type == "boolean" and " " in label else label
    return f"{subject} {cell_words(catalog, name, cell, most)}"


def cell_words(catalog: Catalog, name: str, cell: Cell, most: int | None = None) -> str:
    """What a cell asks of its field, such as "is economy or business"."""
    if set(cell.terms) == {None}:
        return "is given" if cell.negated else "is not given"
    terms = [_term(catalog, name, term) for term in cell.terms if term is not None or not cell.negated]
    if most is not None and len(terms) > most + 1:
        terms[most:] = [f"{len(terms) - most:,} more"]
    if not cell.negated:
        return f"is {joined(terms, 'or')}"
    # A negated cell does not match null, which "is not" alone would suggest.
    verb = "is given, and is" if name in catalog.fields and catalog.fields[name].optional else "is"
    return f"{verb} {'neither' if len(terms) > 1 else 'not'} {joined(terms, 'nor')}"


def value_words(catalog: Catalog, name: str, value: Any) -> str:
    """One value of a field. Free text is quoted, so that it cannot be taken for a part of the sentence."""
    if value is None:
        return "not given"
    if isinstance(value, bool):
        return "yes" if value else "no"
    spec = catalog.fields.get(name)
    if not isinstance(value, str) or (spec and spec.type == "date"):
        return show_value(value)
    if name == "intent":
        return f"“{catalog.intent_label(value)}”"
    is_plain = spec and spec.type == "enum" and value.replace("_", "").isalnum()
    return value.replace("_", " ") if is_plain else f"“{value}”"


def _term(catalog: Catalog, name: str, term: Any) -> str:
    if not isinstance(term, Range):
        return value_words(catalog, name, term)
    if term.low_closed and term.high_closed:
        return f"from {show_value(term.low)} to {show_value(term.high)}"
    ends = _DATE_ENDS if isinstance(term.low, str) or isinstance(term.high, str) else _NUMBER_ENDS
    low = "" if term.low is None else ends[term.low_closed].format(show_value(term.low))
    high = "" if term.high is None else ends[2 + term.high_closed].format(show_value(term.high))
    return " but ".join(filter(None, [low, high]))


def joined(parts: Iterable[str], joiner: str = "and") -> str:
    """Parts as an English list, such as "a, b and c"."""
    *first, last = [*parts] or [""]
    return f"{', '.join(first)} {joiner} {last}" if first else last
