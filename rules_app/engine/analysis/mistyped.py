"""Text in a cell that was probably meant as a test. In a file, a string is always a literal."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ..cell_text import parse_cell
from ..cells import Cell
from ..document import TypeSpec
from ..problems import InvalidValue, quote
from ..yaml_text import dump_yaml
from .findings import Finding
from .layout import Layout
from .words import title

_SUSPECT = re.compile(r"\s*(?:[<>≤≥＜＞]|[\[(\]].*\.\.|not\s*[(（]|!=|≠|-\s*\Z)", re.IGNORECASE)
_UNEQUAL = re.compile(r"\s*(?:!=|≠)(.*)", re.DOTALL)
_TYPES = [TypeSpec(type=kind, optional=True) for kind in ("number", "date", "boolean", "string")]


def mistyped_tests(layout: Layout) -> Iterator[Finding]:
    """An enum's values are declared, so they are meant as they are."""
    texts = [name for name in layout.space.places if layout.catalog.fields[name].type == "string"]
    for name in texts:
        for rule in layout.rules:
            for message, advice in _faults(name, rule.cells.get(name)):
                yield Finding("mistyped_test", "warning", f"{title(rule)} {message}", advice, [rule.id])
        for one in layout.rulebook.invariants:
            for message, advice in _faults(name, one.cells.get(name)):
                yield Finding(
                    "mistyped_test", "warning", f"“{one.label}” {message}", advice, subject=one.label
                )


def _faults(name: str, cell: Cell | None) -> Iterator[tuple[str, str]]:
    for term in cell.terms if cell else ():
        if isinstance(term, str) and _SUSPECT.match(term) and (mend := _mend(name, term)):
            message = f"compares {name} with the very text {quote(term)}, which looks like a test."
            yield message, f"{mend} If the text itself is meant, declare {name} as an enum."


def _mend(name: str, text: str) -> str | None:
    """None if the grid would not read the text as a test either."""
    typed = f"not({found[1]})" if (found := _UNEQUAL.match(text)) else text
    for spec in _TYPES:
        with suppress(InvalidValue):
            if (cell := parse_cell(spec, typed)) is None:
                return "To match anything, leave the cell out."
            form = dump_yaml([cell.to_data()], inline=True).strip()[1:-1]
            retype = "" if spec.type == "string" else f", with {name} a {spec.type} field"
            return f"In a file, write `{name}: {form}`{retype}."
    return None
