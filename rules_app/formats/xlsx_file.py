"""A whole rulebook as an XLSX workbook."""

from rules_app import engine

from .exchange import Document, Exported, Imported, Source, refusal
from .sheets import long_texts
from .sheets.reading import read_sheets
from .sheets.sheet import Page
from .sheets.workbook_reading import Workbook
from .sheets.workbook_writing import CHOICES, write_workbook
from .sheets.writing import Writer

_HELP = Page(
    "How to edit",
    ["to say", "type"],
    [
        ["Which rule wins", "Put it higher. The first rule whose cells all match wins."],
        ["Any value", "Nothing, or -"],
        ["One of several values", "paid, shipped"],
        ["Any other value", "not(paid, shipped)"],
        ["A range of numbers or dates", "> 500   <= 2026-12-31   [1..5)"],
        ["No value, for an optional field", "null"],
        ["Text that holds a comma, or looks like a number", 'Put it in double quotes: "007"'],
        ["What the customer is told", "Write it under params.content. {field} inserts a value."],
        ["A condition on another field", "Add the field on the sheet Fields, and a column with its name."],
        ["Another constant for the action", "Add a column headed params. and its name."],
        ["An intent's examples", "One a line. Alt+Enter starts a new line in a cell."],
    ],
)


def read(source: Source) -> Imported:
    try:
        sheets = list(Workbook(source.content).sheets())
    except engine.InvalidValue as error:
        raise refusal(source.name, str(error)) from None
    long_texts.put_back(sheets)
    ours = (CHOICES, long_texts.TITLE, _HELP.title)
    return read_sheets([sheet for sheet in sheets if sheet.title not in ours], source, [])


def write(document: Document) -> Exported:
    pages = list(Writer(document).pages())
    return Exported(write_workbook([*pages, *long_texts.set_aside(pages), _HELP]))
