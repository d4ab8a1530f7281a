"""Rewriting a Markdown table's rows, so that each cell still says whether it is the old value or the new."""

import re
from collections.abc import Iterable, Iterator

_OLD = re.compile(r"\W*(?:current|old|previous|original|from|before)\b", re.IGNORECASE)
_NEW = re.compile(r"\W*(?:new|updated|replacement|to|after)\b", re.IGNORECASE)


def with_columns_named(lines: Iterable[str]) -> Iterator[str]:
    """Under "| | From | To |", the row "| City | Rome | Oslo |" is "- City; current: Rome; new: Oslo"."""
    prefixes: list[str] | None = None
    for line in lines:
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if not line.lstrip().startswith("|"):
            prefixes = None
            yield line
        elif prefixes is None:
            prefixes = [
                "current: " if _OLD.match(one) else "new: " if _NEW.match(one) else "" for one in cells
            ]
            if "current: " not in prefixes:
                yield line
        elif "current: " not in prefixes or len(cells) != len(prefixes):
            yield ": ".join(cells) if len(cells) == 2 and all(cells) else line
        elif any(map(str.isalnum, line)):
            # A bare number means something only beside its row's name.
            cells = [f"{cells[0]} {cell}" if cell.isdigit() else cell for cell in cells]
            yield "- " + "; ".join(
                prefix + cell for prefix, cell in zip(prefixes, cells, strict=True) if cell
            )
