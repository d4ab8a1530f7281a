import io
import re
import time
import zipfile
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH
from openpyxl.xml.constants import REL_NS, SHEET_MAIN_NS

from rules_app import engine, formats
from rules_app.formats.sheets import archive, sheet
from rules_app.formats.sheets.reader import read_sheets
from rules_app.formats.sheets.workbook import read_workbook
from tests.agents import refund_desk
from tests.effort import cases
from tests.formats.books import (
    AWKWARD,
    CLASHING,
    cell_under,
    exported,
    problems,
    questions,
    read,
    rules,
    saved,
    workbook,
)

SHEET = "xl/worksheets/sheet1.xml"
STYLES = "xl/styles.xml"


def one_cell(header, value, shown_as=None):
    book = workbook(["id", header, "action"], ["R1", value, "PAY"])
    if shown_as:
        book.active["B2"].number_format = shown_as
    return book


def rewritten(book, part, change):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(saved(book))) as old,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name.startswith(part) else old.read(name))
    return file.getvalue()


@pytest.mark.parametrize(
    ("header", "value", "shown_as", "meant"),
    [
        ("total", 0.58, None, Decimal("0.58")),
        ("total", 0.1 + 0.7, None, Decimal("0.8")),
        ("total", 1.125, None, Decimal("1.125")),
        ("total", 0.15, "0%", Decimal("0.15")),
        ("total", 1500.5, '[$€-407] #,##0 "per day";[Red]-0', Decimal("1500.5")),
        ("total", 1e30, None, 10**30),
        ("count", 1569944950005, None, 1569944950005),
        ("vip", True, None, True),
        ("vip", 0, None, False),
        ("since", date(2026, 3, 4), "mm-dd-yy", "2026-03-04"),
        ("code", 7, "000", "007"),
        ("code", 1001, None, "1001"),
        ("status", "paid\nshipped", None, ["paid", "shipped"]),
        ("status", CellRichText("pa", TextBlock(InlineFont(b=True), "id")), None, "paid"),
    ],
)
def test_a_cell_is_what_was_typed_into_it(header, value, shown_as, meant):
    assert rules("a.xlsx", saved(one_cell(header, value, shown_as)))[0]["when"] == {header: meant}


@pytest.mark.parametrize("zone", ["Pacific/Kiritimati", "America/Los_Angeles"])
def test_a_date_is_the_same_in_any_time_zone_and_epoch(zone):
    book = one_cell("since", date(2026, 3, 8))
    book.epoch = MAC_EPOCH
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", zone)
            time.tzset()
            assert rules("a.xlsx", saved(book))[0]["when"] == {"since": "2026-03-08"}
    finally:
        time.tzset()


@pytest.mark.parametrize(
    ("header", "value", "shown_as", "hint"),
    [
        ("total", "=1+1", None, "no stored result"),
        ("total", "#DIV/0!", None, "holds the error `#DIV/0!`"),
        ("total", date(2026, 1, 5), "d-mmm", "expected a number"),
        ("since", datetime(2026, 3, 4, 9), None, "time of day"),  # noqa: DTZ001
        ("since", 46085, None, "expected a date"),
        ("code", date(2026, 1, 2), "d-mmm", "turned this into the date"),
        ("code", 4111111111111110, None, "may not be what was typed"),
    ],
)
def test_a_cell_that_may_not_be_what_was_meant_is_refused(header, value, shown_as, hint):
    (problem,) = problems("a.xlsx", saved(one_cell(header, value, shown_as)))
    assert problem.startswith(f"sheet Sheet1, row 2, column B ({header}): ")
    assert hint in problem


def test_a_formula_gives_its_stored_result():
    content = rewritten(one_cell("total", "=1+1"), SHEET, lambda xml: xml.replace(b"<v />", b"<v>2</v>"))
    assert rules("a.xlsx", content)[0]["when"] == {"total": 2}


def test_the_zero_that_a_program_stores_for_a_formula_is_no_result():
    content = rewritten(one_cell("total", "=250*2"), SHEET, lambda xml: xml.replace(b"<v />", b"<v>0</v>"))
    assert "row 2, column B (total): its formula has no stored result" in problems("a.xlsx", content)[0]


def test_a_formula_that_was_calculated_may_give_zero():
    book = one_cell("total", "=1-1")
    book.calculation.fullCalcOnLoad = False
    content = rewritten(book, SHEET, lambda xml: xml.replace(b"<v />", b"<v>0</v>"))
    assert rules("a.xlsx", content)[0]["when"] == {"total": 0}


def test_a_formula_may_give_zero_in_a_file_that_does_not_ask_to_be_calculated():
    book = one_cell("total", "=1-1")
    book.calculation.fullCalcOnLoad = None
    content = rewritten(book, SHEET, lambda xml: xml.replace(b"<v />", b"<v>0</v>"))
    assert rules("a.xlsx", content)[0]["when"] == {"total": 0}


def test_a_formula_that_gives_empty_text_is_an_empty_cell():
    content = rewritten(one_cell("code", '=""'), SHEET, lambda xml: xml.replace(b'r="B2"', b'r="B2" t="str"'))
    assert "when" not in rules("a.xlsx", content)[0]


def test_a_date_in_a_format_built_into_chinese_excel_is_a_date():
    book = one_cell("since", date(2026, 3, 4), "mm-dd-yy")
    content = rewritten(book, STYLES, lambda xml: xml.replace(b'numFmtId="14"', b'numFmtId="31"'))
    assert rules("a.xlsx", content)[0]["when"] == {"since": "2026-03-04"}


def test_shared_strings_are_unescaped_and_otherwise_kept():
    book, file = one_cell("code", "CELL"), io.BytesIO()
    strings = f'<sst xmlns="{SHEET_MAIN_NS}"><si><t>x005F_ _x005F_x0041_ _xD83D__xDE00_</t></si></sst>'
    link = f'<Relationship Id="s" Type="{REL_NS}/sharedStrings" Target="strings.xml"/></Relationships>'

    def share(xml):
        xml = xml.replace(b't="inlineStr"><is><t>CELL</t></is>', b't="s"><v>0</v>')
        return xml.replace(b"</Relationships>", link.encode())

    file.write(rewritten(book, "xl/", share))
    with zipfile.ZipFile(file, "a") as parts:
        parts.writestr("xl/strings.xml", strings)
    assert read_workbook(file.getvalue())[0].rows[2][2] == "x005F_ _x0041_ 😀"


def test_a_strict_workbook_is_read():
    def strict(xml):
        return re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006",
            rb"purl.oclc.org/ooxml/\1",
            xml,
        )

    content = rewritten(one_cell("since", date(2026, 3, 4)), "", strict)
    assert rules("a.xlsx", content)[0]["when"] == {"since": "2026-03-04"}


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        (SHEET, b'ref="A1:C2"', b'ref="A1:XFD1048576"'),
        (SHEET, b"</sheetData>", b'</sheetData><mergeCells><mergeCell ref="A3:XFD1048576"/></mergeCells>'),
        (SHEET, b"</sheetData>", b'</sheetData><hyperlinks><hyperlink ref="A1:XFD1048576"/></hyperlinks>'),
        (SHEET, b"<sheetView ", b'<sheetView unheardOf="1" '),
        (STYLES, b'<family val="2" />', b'<family val="34" />'),
    ],
)
def test_a_huge_empty_range_or_unusual_formatting_changes_nothing(part, old, new):
    def change(xml):
        assert old in xml
        return xml.replace(old, new)

    assert rules("a.xlsx", rewritten(one_cell("total", 5), part, change))[0]["when"] == {"total": 5}


def test_merged_cells_repeat_headings_are_skipped_and_hidden_rows_count():
    book = workbook(
        ["Refund policy"],
        ["ID", "Status", "Total", "Action"],
        [],
        ["Paid orders"],
        [1, "paid", "> 5", "ACT_REFUSE"],
        [2, None, None, "PAY"],
    )
    for block in ("A1:D1", "A2:A3", "B2:B3", "A4:D4", "B5:B6"):
        book.active.merge_cells(block)
    book.active.row_dimensions[5].hidden = book.active.column_dimensions["C"].hidden = True
    loaded = read("a.xlsx", saved(book))
    assert [rule["when"] for rule in loaded.document["rules"]] == [
        {"status": "paid", "total": {"gt": 5}},
        {"status": "paid"},
    ]
    assert [note.rpartition(": ")[2] for note in loaded.notes[:3]] == ["1, 4.", "5.", "C."]


def test_the_sheet_of_rules_is_found_or_asked_for():
    book = workbook(["Read me"], title="Cover")
    for title in ("2025", "2026"):
        for row in (["id", "action"], [title, "PAY"]):
            (book[title] if title in book else book.create_sheet(title)).append(row)
    assert list(questions("a.xlsx", saved(book))["sheet"].choices) == ["2025", "2026"]
    assert rules("a.xlsx", saved(book), sheet="2025")[0]["id"] == "2025"
    book["2025"].sheet_state = "hidden"
    assert rules("a.xlsx", saved(book))[0]["id"] == "2026"


def desk_book():
    document = refund_desk()
    document["scenarios"].append({"name": "Chat", "turns": [{"expect": {"outcome": "ask"}}]})
    return exported(engine.build(document).document)


def test_the_further_sheets_can_be_edited_by_hand():
    book = desk_book()
    for header, value in {"field": "tier", "type": "Enum", "values": "gold, 1", "from": "context"}.items():
        cell_under(book["Fields"], header, 20).value = value
    book["Rules"]["Z1"], book["Rules"]["Z2"] = "Tier", 1
    cell_under(book["Intents"], "examples", 2).value = "money back, please\nrefund"
    book["Prechecks"].append(["ACT_TRACK", "order != null", "No such order."])
    next(row for row in book["Settings"] if row[0].value == "confidence_threshold")[1].value = "0,75"
    document = read("a.xlsx", saved(book), None).document
    assert document["fields"]["tier"] == {"type": "enum", "values": ["gold", "1"], "from": "context"}
    assert document["rules"][0]["when"]["tier"] == "1"
    assert document["intents"]["refund"]["examples"] == ["money back, please", "refund"]
    assert document["actions"]["ACT_TRACK"]["prechecks"] == [
        {"expr": "order != null", "message": "No such order."}
    ]
    assert document["confidence_threshold"] == Decimal("0.75")


@pytest.mark.parametrize(
    ("title", "header", "row", "value", "hint"),
    [
        ("Fields", "type", 3, "txet", "unknown value"),
        ("Fields", "expr", 5, "ordre != null", "ordre"),
        ("Actions", "level", 2, "nonee", "did you mean `none`"),
        ("Actions", "say.done", 3, "{ordr_id}", "ordr_id"),
        ("Actions", "params", 3, "order_id, totl", "totl"),
        ("Prechecks", "expr", 2, "1 +", ""),
        ("Prechecks", "of action", 2, "ACT_REFUN", "did you mean `ACT_REFUND`"),
        ("Lookups", "get", 2, "/orders/{nope}", "nope"),
        ("Invariants", "never", 3, "ACT_NOPE", "unknown action"),
        ("Scenarios", "given.entities", 2, "ordr_id: A1001", "ordr_id"),
        ("Turns", "expect.outcome", 2, "aks", "did you mean `ask`"),
        ("Settings", "value", 5, "Europe/Lundon", "did you mean `Europe/London`"),
    ],
)
def test_a_problem_on_any_sheet_names_its_cell(title, header, row, value, hint):
    book = desk_book()
    cell = cell_under(book[title], header, row)
    cell.value = value
    problem = problems("a.xlsx", saved(book), None)[0]
    assert problem.startswith(f"sheet {title}, row {row}, column {cell.column_letter} ({header}): ")
    assert hint in problem


def test_a_base_supplies_only_what_has_no_sheet():
    book, base = desk_book(), engine.build(refund_desk())
    del book["Invariants"]
    book["Scenarios"].delete_rows(2, 2)
    book["Turns"].delete_rows(2)
    book["Settings"]["B5"] = None
    loaded = read("a.xlsx", saved(book), base)
    assert loaded.document == {
        key: part for key, part in base.document.items() if key not in ("scenarios", "timezone")
    }
    assert loaded.notes == ["The base supplies the invariants."]


ENTITY = b'<!DOCTYPE x [<!ENTITY a "aaaa">]>'


@pytest.mark.parametrize(
    ("part", "change", "hint"),
    [
        (SHEET, lambda xml: ENTITY + xml, "XML entities"),
        ("xl/workbook.xml", lambda xml: (ENTITY + xml).decode().encode("utf-16"), "XML entities"),
        (SHEET, lambda xml: xml[:300], "damaged"),
        (SHEET, lambda xml: xml.replace(b'r="B2"', b'r="?"'), "damaged"),
        (SHEET, lambda xml: xml + b" " * 2_000_000, "expands to more than 1 MB"),
        (SHEET, lambda xml: b"<a>" * 20_000, "more than 10,000 XML tags"),
        ("xl/workbook.xml", lambda xml: b"<a>" * 2000, "more than 1,000 XML tags"),
        (
            SHEET,
            lambda xml: xml.replace(b"</sheetData>", b'</sheetData><mergeCell ref="A2:XFD1048576"/>'),
            "merged",
        ),
    ],
)
def test_a_workbook_past_the_limits_is_refused(part, change, hint, monkeypatch):
    monkeypatch.setattr(archive, "MAX_EXPANDED_BYTES", 1_000_000)
    monkeypatch.setattr(archive, "MAX_TAGS", 10_000)
    monkeypatch.setattr(archive, "MAX_INDEX_TAGS", 1000)
    assert hint in problems("a.xlsx", rewritten(one_cell("total", 5), part, change))[0]


@pytest.mark.parametrize(
    ("name", "content", "hint"),
    [
        ("a.xlsx", b"id,action", "not an XLSX workbook"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + bytes(100), "password"),
        ("a.csv", saved(workbook(["id"])), "it is a workbook"),
        ("a.xlsb", b"PK", "save it as .xlsx"),
        ("a.csv", b"id,action\n" + b"a,b\n" * sheet.MAX_ROWS, "at most 100,000 rows"),
        ("a.csv", b"a," * 20_000, "at most 16,384 columns"),
        ("a.csv", bytes(engine.MAX_FILE_BYTES + 1), "larger than 20 MB"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "bytes",
)
def test_a_file_of_another_kind_or_too_large_is_refused(name, content, hint):
    assert hint in problems(name, content)[0]


def test_a_rule_far_below_the_others_is_read():
    book = workbook(["id", "action"])
    book.active["A1048576"], book.active["B1048576"] = "R1", "PAYY"
    assert "row 1048576, column B" in problems("a.xlsx", saved(book))[0]


DESK_BOOK = saved(desk_book())
ODD_CELLS = [
    text for text in (*AWKWARD, *CLASHING, '"\\u0000"', "run", "expect", "list") if text.strip() == text != ""
]


@cases(40)
@given(st.lists(st.tuples(*[st.integers(0, 99)] * 3, st.sampled_from(ODD_CELLS)), min_size=1, max_size=3))
def test_whatever_is_typed_into_a_workbook_it_is_read_or_refused_by_its_place(edits):
    sheets = read_workbook(DESK_BOOK)[:-2]
    for which, row, column, text in edits:
        edited = sheets[which % len(sheets)]
        edited.add(row % (len(edited.rows) + 1) + 1, {column % (len(edited.rows[1]) + 1) + 1: text})
    try:
        imported = read_sheets(sheets, formats.Source("a.xlsx", b""), [])
    except engine.InvalidRulebook as error:
        found = error.problems
    else:
        found = [imported.locate(problem) for problem in problems_of(imported.document)]
    assert all(re.match(r"sheet [\w ]+, row \d+, column [A-Z]+", str(problem)) for problem in found)


def problems_of(document):
    try:
        engine.build(document)
    except engine.InvalidRulebook as error:
        return error.problems
    return []
