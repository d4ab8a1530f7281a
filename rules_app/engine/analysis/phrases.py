"""Phrases for findings and diffs: regions, rules, values and lists in plain words."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..compile.catalog import Catalog
from ..compile.rules import Rule
from ..parse.cells import Cell, Range
from ..parse.values import show_value

_MAX_LISTED = 6
_MAX_TEXT = 70
_NUMBER_ENDS = ("over {}", "from {}", "under {}", "up to {}")
_DATE_ENDS = ("after {}", "from {}", "before {}", "until {}")


def describe(cells: Mapping[str, Cell]) -> str:
    """Cells as a phrase, such as "refund, status delivered, total over 500 up to 800"."""
    return ", ".join(_condition(name, cell) for name, cell in cells.items()) or "any input"


def listing(items: Iterable[str], joiner: str = "and") -> str:
    words = list(items)
    if len(words) > _MAX_LISTED + 1:
        words[_MAX_LISTED:] = [f"{len(words) - _MAX_LISTED:,} more"]
    return f"{', '.join(words[:-1])} {joiner} {words[-1]}" if len(words) > 1 else "".join(words)


def title(rule: Rule) -> str:
    return f"{rule.id} ({shorten(rule.spec.name)})" if rule.spec.name else rule.id


def shorten(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_TEXT else f"{text[: _MAX_TEXT - 1]}…"


def show(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return show_value(value) or "“”"


def independence(catalog: Catalog, names: Iterable[str]) -> str:
    """A caveat for a finding if some of these fields are computed from the same source, or else ""."""
    readers: dict[str, list[str]] = {}
    for name in names:
        for source in catalog.closure([name]) if name in catalog.expressions else [name]:
            readers.setdefault(source, []).append(name)
    related = dict.fromkeys(name for group in readers.values() if len(group) > 1 for name in group)
    if not related:
        return ""
    return f"The fields {listing(related)} share a source, but the analysis treats them as independent."


def _condition(name: str, cell: Cell) -> str:
    label = name.replace("_", " ")
    if cell.terms == (None,):
        return f"{label} given" if cell.negated else f"no {label}"
    terms = listing((_term(term) for term in cell.terms if term is not None or not cell.negated), "or")
    if cell.negated:
        return f"{label} other than {terms}"
    if name == "intent":
        return terms
    return f"{label}: {terms}" if isinstance(cell.terms[0], bool) else f"{label} {terms}"


def _term(term: Any) -> str:
    if not isinstance(term, Range):
        return "not given" if term is None else show(term)
    ends = _DATE_ENDS if isinstance(term.low, str) or isinstance(term.high, str) else _NUMBER_ENDS
    low = "" if term.low is None else ends[term.low_closed].format(show(term.low))
    high = "" if term.high is None else ends[2 + term.high_closed].format(show(term.high))
    return f"{low} and {high}" if low and high and not term.high_closed else f"{low} {high}".strip()
