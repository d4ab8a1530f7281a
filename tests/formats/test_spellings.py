"""Files as people save them give the same rules as a clean one. Where they cannot, they ask."""

import csv
import io
from decimal import Decimal

import pytest

from tests.formats.books import problems, questions, read, rules

ROWS = [
    ["id", "name", "status", "total", "vip", "since", "code", "action", "confirm", "params.content"],
    ["R1", "Café", "paid, shipped", "> 0.58", "true", ">= 2026-03-14", "007", "PAY", "true", ""],
    ["R2", "", "not(007)", "[1.5..2500.25)", "false", "2026-04-03", "", "ACT_REFUSE", "", "No; sorry.\nBye"],
]
CLEAN = [
    {
        "id": "R1",
        "name": "Café",
        "when": {
            "status": ["paid", "shipped"],
            "total": {"gt": Decimal("0.58")},
            "vip": True,
            "since": {"gte": "2026-03-14"},
            "code": "007",
        },
        "action": "PAY",
        "confirm": True,
    },
    {
        "id": "R2",
        "when": {
            "status": {"not": ["007"]},
            "total": {"gte": Decimal("1.5"), "lt": Decimal("2500.25")},
            "vip": False,
            "since": "2026-04-03",
        },
        "action": "ACT_REFUSE",
        "params": {"content": "No; sorry.\nBye"},
    },
]


def text(separator=",", rows=ROWS, **respelt):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows(
        [[respelt.get(cell, cell) for cell in row] for row in rows]
    )
    return file.getvalue()


SPELLINGS = {
    "clean": text(),
    **{name: text().encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")},
    "semicolons": text(";"),
    "tabs": text("\t").encode("utf-16"),
    "sep line": "sep=|\r\n" + text("|"),
    "old Mac": text().replace("\n", "\r").replace("\r\r", "\r"),
    "decimal commas": text(";", **{"> 0.58": "> 0,58", "[1.5..2500.25)": "[1,5..2.500,25)"}),
    "thousands": text(**{"[1.5..2500.25)": "[$1.5..$2,500.25)", "> 0.58": "> 58%"}),
    "spaced thousands": text(";", **{"[1.5..2500.25)": "[1,5 €..2\u202f500,25 €)"}),
    "full width": text(
        **{"paid, shipped": "paid，shipped", "> 0.58": "＞０．５８", "not(007)": "not（007）", "id": "ｉｄ"},
        **{"[1.5..2500.25)": "［1.5．．2500.25）", "params.content": "params．content"},
    ),
    "upper case": text(rows=[[header.upper() for header in ROWS[0]], *ROWS[1:]], true="TRUE", false="False"),
    "stray spaces": text(rows=[[f" {cell}\xa0" for cell in row] for row in ROWS]),
    "other booleans": text(true="Yes", false="FALSCH"),
    "dashes": text(
        rows=[[cell or "-" * (number != 1) for number, cell in enumerate(row)] for row in ROWS[:2]] + ROWS[2:]
    ),
    "titles and gaps": text(
        rows=[["Refunds, 2026"], ["By", "Ann"], [], ROWS[0], [""] * 12, *ROWS[1:], [], [" "]]
    ),
    "offset": text(rows=[["", *row, ""] for row in ROWS]),
    "reordered": text(rows=[row[::-1] for row in ROWS]),
    "repeated header": text(rows=[*ROWS[:2], ROWS[0], ROWS[2]]),
    "kept zeros": text(**{"007": '="007"'}),
    "day first": text(**{">= 2026-03-14": ">= 14/03/2026", "2026-04-03": "03/04/2026"}),
    "month first": text(**{">= 2026-03-14": ">= 3/14/2026", "2026-04-03": "4/3/2026"}),
    "dotted dates": text(**{">= 2026-03-14": "≥ 2026年3月14日", "2026-04-03": "03.04.2026"}),
    "named months": text(**{">= 2026-03-14": ">= March 14, 2026", "2026-04-03": "3-Apr-2026 00:00"}),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_clean_rules(spelling):
    assert rules("rules.csv", SPELLINGS[spelling]) == CLEAN


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_them_without_a_base_too(spelling):
    document = read("rules.csv", SPELLINGS[spelling], None).rulebook.document
    assert document["rules"] == CLEAN
    assert document["fields"]["since"]["type"] == "date"


def column(header, *cells, separator=","):
    return text(
        separator, [["id", header, "action"], *([f"R{n}", cell, "PAY"] for n, cell in enumerate(cells))]
    )


def first(content, **answers):
    return next(iter(rules("a.csv", content, **answers)[0]["when"].values()))


@pytest.mark.parametrize(
    ("cells", "separator", "meanings"),
    [
        (["1,500"], ",", {"decimal": Decimal("1.5"), "thousands": 1500, "list": [1, 500]}),
        (["1,500", "0.5"], ",", {"decimal": Decimal("1.5"), "thousands": 1500, "list": [1, 500]}),
        (["> 1,500"], ";", {"decimal": {"gt": Decimal("1.5")}, "thousands": {"gt": 1500}}),
        (["> 1,500", "> 0,5", "0.5"], ";", {"decimal": {"gt": Decimal("1.5")}, "thousands": {"gt": 1500}}),
        (["1.500"], ";", {"decimal": 1500, "thousands": Decimal("1.5")}),
        (["1.500", "> 0,5"], ",", {"decimal": 1500, "thousands": Decimal("1.5")}),
        (["1,5"], ",", {"decimal": Decimal("1.5"), "list": [1, 5]}),
        (["100,200,300"], ",", {"thousands": 100_200_300, "list": [100, 200, 300]}),
    ],
)
def test_an_ambiguous_number_is_asked_about(cells, separator, meanings):
    content = column("total", *cells, separator=separator)
    question = questions("a.csv", content)["comma"]
    assert str(question.problem).startswith("a.csv, row 2, column B (total): ")
    assert {answer: first(content, comma=answer) for answer in question.choices} == meanings


@pytest.mark.parametrize(
    ("cells", "separator", "value"),
    [
        (["1.500"], ",", Decimal("1.5")),
        (["1.500", "0.5"], ";", Decimal("1.5")),
        (["1.500", "2,5"], ";", 1500),
        (["1,500", "2,5"], ";", Decimal("1.5")),
        (["1,500", "2,000.50"], ",", 1500),
        (["> 1,500", "0.5"], ",", {"gt": 1500}),
        (["1234,5", "0,58"], "\t", Decimal("1234.5")),
        (["1,000,000"], ",", 1_000_000),
        (["1,2,3"], ",", [1, 2, 3]),
        (["1, 500"], ",", [1, 500]),
        (["1,5; 2,5"], ";", [Decimal("1.5"), Decimal("2.5")]),
        (["-$0.05"], ",", Decimal("-0.05")),
        (["1e-05"], ",", Decimal("0.00001")),
        (["007"], ",", 7),
        (["1569944950005"], ",", 1569944950005),
    ],
)
def test_a_number_is_read_where_it_or_the_rest_of_the_file_settles_it(cells, separator, value):
    assert first(column("total", *cells, separator=separator)) == value


@pytest.mark.parametrize("others", [[], ["14/03/2026", "03/14/2026"]])
def test_an_ambiguous_date_is_asked_about(others):
    content = column("since", "03/04/2026", *others)
    assert questions("a.csv", content)["dates"].choices == {
        "day-first": "3 April 2026",
        "month-first": "4 March 2026",
    }
    assert (first(content, dates="day-first"), first(content, dates="month-first")) == (
        "2026-04-03",
        "2026-03-04",
    )


@pytest.mark.parametrize(
    ("header", "cell", "hint"),
    [
        ("total", "1.56994E+12", "cut short"),
        ("total", "1-5", "not a range"),
        ("total", "1.5,2.5", "ambiguous"),
        ("total", "(5)", "not a range"),
        ("total", "€", "expected a number"),
        ("count", "1.5", "whole number"),
        ("since", "3/4/26", "no century"),
        ("since", "31/02/2026", "not a day of the calendar"),
        ("status", "payed", "did you mean `paid`"),
        ("vip", "ture", "expected `true` or `false`"),
        ("code", "#N/A", "holds the error"),
        ("confirm", "maybe", "expected `true` or `false`"),
        ("approvers", "3", "expected 1 or 2"),
        ("fallback", "ASK_NOTHING", "asked for"),
        ("params.limits", "[1, 2,]", "not valid JSON"),
        ("params.total", "5", "is a field"),
    ],
)
def test_a_bad_cell_is_refused_by_row_and_column(header, cell, hint):
    (problem,) = problems("a.csv", "Title\n" + column(header, "", cell))
    assert problem.startswith(f"a.csv, row 4, column B ({header}): ")
    assert hint in problem


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("", "a.csv, row 1, column A: it is empty"),
        ("id,total,params.a\nR1,5,1", "row 1, column D: no column is headed `action`"),
        ("id,action\nR1,PAY\nR1,PAY", "row 3, column A (id): `R1` is in row 2 too"),
        ("id,action\n,PAY", "row 2, column A (id): it is empty"),
        ("id,action\nR1,PAYY", "row 2, column B (action): unknown action `PAYY`; did you mean `PAY`?"),
        ("id,action,status\nR1,PAY,paid,shipped", "row 2, column D: `shipped` is under no header"),
        ("id,action,total, Total\nR1,PAY", "row 1, column D: column C is `when.total` too"),
        ('id,action,name\nR1,PAY,"Open\nR2,PAY,', "row 2: a quotation mark is never closed"),
        ("id,action,name\nR1,PAY,退款退款\nR2,PAY,".encode() + b"caf\xe9", "line 3 is not UTF-8"),
    ],
)
def test_a_malformed_file_is_refused_whole(content, problem):
    (found,) = problems("a.csv", content)
    assert problem in found


def test_one_attempt_lists_the_problems_of_cells_and_of_the_engine():
    found = problems("a.csv", "id,total,action\nR1,lots,PAY\nR2,5,PAYY")
    assert [problem.partition(":")[0] for problem in found] == [
        "a.csv, row 2, column B (total)",
        "a.csv, row 3, column C (action)",
    ]


def test_an_unknown_column_gets_a_suggestion_and_can_be_mapped_or_left_out():
    content = column("Totl", "5")
    question = questions("a.csv", content)["column:Totl"]
    assert str(question.problem) == "a.csv, row 1, column B: unknown column `Totl`; did you mean `total`?"
    assert list(question.choices)[:2] == ["when.total", "ignore"]
    assert rules("a.csv", content, **{"column:Totl": "count"})[0]["when"] == {"count": 5}
    assert "when" not in rules("a.csv", content, **{"column:Totl": "ignore"})[0]


def test_in_a_bare_table_a_slip_after_the_action_is_no_new_field():
    assert "did you mean `approval`" in problems("a.csv", "id,action,aproval\nR1,PAY,yes", None)[0]
    (rule,) = rules("a.csv", "id,confirmed,stage,orderState,action\nR1,true,a,b,PAY", None)
    assert rule["when"] == {"confirmed": True, "stage": "a", "orderState": "b"}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["007", "12"], ["007", "12"]),
        (["A1", "12"], ["A1", "12"]),
        (["1.2.3", "555-0100"], ["1.2.3", "555-0100"]),
        (["5.8E-01", "1E+03"], [Decimal("0.58"), 1000]),
        (["yes", "no"], ["yes", "no"]),
        (["TRUE", "no", "null"], [True, False, None]),
        (["1", "0", "not(2, null)"], [1, 0, {"not": [2, None]}]),
        (["> 07", "-1.05"], [{"gt": 7}, Decimal("-1.05")]),
    ],
)
def test_a_bare_column_takes_one_type_from_all_its_cells(cells, values):
    assert [rule["when"]["x"] for rule in rules("a.csv", column("x", *cells), None)] == values


def test_constants_are_typed():
    cells = ["5", "2\xa0500", "0,5", "TRUE", "null", "007", '"5"', "no", "1.2.3", '{"a": [1]}']
    found = [rule["params"]["k"] for rule in rules("a.csv", column("params.k", *cells, separator=";"))]
    assert found == [5, 2500, Decimal("0.5"), True, None, "007", "5", "no", "1.2.3", {"a": [1]}]


@pytest.mark.parametrize("typed", ["[paid, shipped]", "(paid, shipped)", "[1,5]", "1..5", "0.5 .. 2", "*"])
def test_a_mistyped_test_is_not_taken_for_text_that_would_never_match(typed):
    sheet = text(rows=[["id", "code", "action"], ["R1", typed, "ACT_REFUSE"]])
    assert "row 2, column B (code)" in problems("a.csv", sheet, None)[0]
    literal = text(rows=[["id", "code", "action"], ["R1", f'"{typed}"', "ACT_REFUSE"]])
    assert rules("a.csv", literal, None)[0]["when"] == {"code": typed}


@pytest.mark.parametrize("separator", ",;\t|")
def test_spaces_around_a_quoted_cell_are_no_part_of_it(separator):
    sheet = '"id" , "action" , "params.content" \nR1 , ACT_REFUSE , "Say ""no"" , twice" '
    [rule] = rules("a.csv", sheet.replace(",", separator))
    assert rule["params"] == {"content": f'Say "no" {separator} twice'}


def test_an_unknown_column_is_matched_to_a_field_by_its_cells_before_its_name():
    [question] = questions("a.csv", 'id,Code word,action\nR1,"paid, shipped",PAY\nR2,not(paid),PAY').values()
    assert question.problem.message.endswith("did you mean `status`?")
    assert list(question.choices)[:3] == ["when.status", "when.code", "ignore"]


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_a_file_that_was_opened_in_the_wrong_encoding_and_saved_is_refused(encoding):
    garbled = "code,id,action\nCafé,R1,PAY".encode("utf-8-sig").decode(encoding)
    assert "row 1, column A: it was made from a UTF-8 file" in problems("a.csv", garbled, None)[0]


def test_opening_plain_english_in_the_wrong_encoding_does_no_harm():
    garbled = "id,action\nR1,PAY".encode("utf-8-sig").decode("cp1252")
    assert rules("a.csv", garbled) == [{"id": "R1", "action": "PAY"}]


def test_capitalised_headers_of_several_words_give_plain_names():
    [rule] = rules("a.csv", "ID,Order ID,Is_VIP,orderTotal,Action\nR1,A1,true,5,PAY", None)
    assert rule["when"] == {"order_id": "A1", "is_vip": True, "orderTotal": 5}


@pytest.mark.parametrize("typed", ["$1500", "12.5 €", "15%"])
def test_a_parameter_with_a_sign_stays_text_and_a_note_says_so(typed):
    loaded = read("a.csv", f"id,action,params.amount\nR1,PAY,{typed}")
    assert loaded.document["rules"][0]["params"] == {"amount": typed}
    assert f"is not a number: `{typed}` is text in a.csv, row 2, column C" in loaded.notes[-1]
