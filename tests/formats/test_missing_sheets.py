import io

import openpyxl
import pytest

from rules_app import engine, formats
from rules_app.examples import REFUND_DESK

DESK = engine.load(REFUND_DESK.rulebook)


@pytest.fixture
def book():
    return openpyxl.load_workbook(io.BytesIO(formats.write(DESK.document, "xlsx").content))


def read(book):
    book.save(file := io.BytesIO())
    return formats.read(formats.Source("a.xlsx", file.getvalue(), DESK)).document


def test_prechecks_with_no_sheet_are_the_bases(book):
    del book["Prechecks"]
    assert read(book) == DESK.document


def test_a_sheet_of_prechecks_is_read_though_the_actions_are_the_bases(book):
    del book["Actions"], book["Scenarios"]
    book["Prechecks"].append(["ACT_TRACK", "own_order"])
    document = read(book)
    assert document["actions"]["ACT_TRACK"]["prechecks"] == [{"expr": "own_order"}]
    assert document["actions"]["ACT_REFUND"] == DESK.document["actions"]["ACT_REFUND"]
    assert document["scenarios"] == DESK.document["scenarios"]


def test_a_sheet_whose_name_is_nearly_right_is_refused_and_not_passed_over(book):
    book["Invariants"].title = "Invariant"
    with pytest.raises(engine.InvalidRulebook, match="sheet Invariant: did you mean Invariants"):
        read(book)
