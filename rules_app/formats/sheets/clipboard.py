"""Reads a block of cells that was copied from a spreadsheet."""

import re
from collections.abc import Sequence

from rules_app import engine

from ..exchange import Document, Source, refusal
from .conditions import observe, read_condition
from .conventions import Spelling, as_flag
from .delimited import read_cell
from .reader import read_sheets
from .report import Report
from .sheet import Sheet, readable
from .texts import DASHES, fold, read_text

MAX_ROWS = 1000
LABEL = "the pasted block"

# Only a cell with a line break or a tab in it is put in quotes.
_CELL = re.compile(r'(?:"((?:[^"\n\t]|"")*+[\n\t](?:[^"]|"")*+)"|([^\t\n]*))([\t\n]|\Z)')


class Block:
    """Pasted cells. Errors are `engine.InvalidRulebook`, and name the row and column within the block."""

    def __init__(self, text: str) -> None:
        self.rows: list[list[str]] = [[]]
        for found in _CELL.finditer(re.sub(r"\r\n?", "\n", text).removesuffix("\n")):
            self.rows[-1].append(read_cell(found[2] if found[1] is None else found[1].replace('""', '"')))
            if not found[3]:
                break
            if found[3] == "\n":
                self.rows.append([])
            if len(self.rows) > MAX_ROWS:
                raise refusal(LABEL, f"it has more than {MAX_ROWS:,} rows; import the file instead")
        self._lay_out(first=1)

    @classmethod
    def under(cls, headers: list[str], rows: list[list[str]]) -> "Block":
        """Makes a block of rows that were pasted without a header. The header is added as row 0."""
        block = cls("")
        block.rows = [headers, *rows]
        block._lay_out(first=0)
        return block

    def without_header(self) -> "Block":
        block = Block("")
        block.rows = self.rows[1:]
        block._lay_out(first=1)
        return block

    def _lay_out(self, first: int) -> None:
        self.sheet = Sheet(LABEL, LABEL)
        for number, row in enumerate(self.rows, first):
            self.sheet.add(number, {column: cell for column, cell in enumerate(row, 1) if cell})

    @property
    def has_header(self) -> bool:
        return {"id", "action"} <= set(map(fold, self.rows[0]))

    def rules(self, base: engine.Rulebook) -> list[Document]:
        """Reads a block that has a header row as whole rules."""
        imported = read_sheets([self.sheet], Source(LABEL, b"", base), [])
        try:
            return [rule.to_data() for rule in engine.build(imported.document).rules]
        except engine.InvalidRulebook as error:
            raise engine.InvalidRulebook(map(imported.locate, error.problems)) from None

    def typed(self, columns: Sequence[engine.TypeSpec | type]) -> list[list[str]]:
        """Returns each cell as typed in the grid. A column is a field's type, `bool` or `str`."""
        spelling, report = Spelling({}), Report()
        for row in self.rows:
            for column, cell in zip(columns, row, strict=False):
                if isinstance(column, engine.TypeSpec):
                    observe(column, cell, spelling)
        typed: list[list[str]] = []
        for number, row in enumerate(self.rows, 1):
            typed.append([])
            for index, cell in enumerate(row):
                with report.at(self.sheet.where(number, index + 1)):
                    if index < len(columns):
                        typed[-1].append(cell and _typed(columns[index], readable(cell), spelling))
                    elif cell:
                        raise engine.InvalidValue("the grid has no column for it; paste further left")
        report.stop_if_any()
        return typed


def _typed(column: engine.TypeSpec | type, cell: str, spelling: Spelling) -> str:
    if isinstance(column, engine.TypeSpec):
        return engine.format_cell(read_condition(column, cell, spelling))
    return "yes" * (cell not in DASHES and as_flag(cell)) if column is bool else read_text(cell)
