from io import BytesIO

import pytest
from openpyxl import load_workbook

from rules_app import engine
from rules_app.authoring.editor.rules import mark_overlap
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import EXAMPLES
from tests.agents import document_of, person, publish, rule_in, signed_in
from tests.authoring.editor.test_editing_rules import Grid
from tests.authoring.editor.test_pasting_beside_colleagues import Sheet


def downloaded(version, user):
    """The workbook's rules, each as its cells by header."""
    content = signed_in(user).get(version.url("download", "xlsx")).getvalue()
    headers, *rows = load_workbook(BytesIO(content))["Rules"].values
    return {row[0]: {key: cell or "" for key, cell in zip(headers, row, strict=True)} for row in rows}


def copied(*rows):
    def quoted(cell):
        return '"' + cell.replace('"', '""') + '"' if "\n" in cell or "\t" in cell else cell

    return "".join("\t".join(map(quoted, row.values())) + "\r\n" for row in rows)


def between(row, first, last):
    keys = list(row)
    return {key: row[key] for key in keys[keys.index(first) : keys.index(last) + 1]}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_an_examples_rows_paste_back_as_the_rules_that_they_were(db, example):
    document = engine.load(example.rulebook).document
    agent = publish(document)
    user = person("ada", agent, "author")
    draft = copy_version(source=agent.live, user=user)
    rows, page = downloaded(draft, user), Sheet(draft, user)
    renamed = [row | {"id": f"NEW_{name}"} for name, row in rows.items()]
    answer = page.paste(copied(*rows.values(), *renamed), next(iter(rows)))
    assert f"{len(rows)} replaced, {len(rows)} added" in answer.get("message", ""), answer
    copies = [rule | {"id": f"NEW_{rule['id']}"} for rule in document["rules"]]
    assert document_of(draft)["rules"] == document["rules"] + copies


@pytest.mark.parametrize("at", [("R4", "id"), ("R4", "when:total"), ("R1", "id"), ()])
def test_a_row_goes_to_the_rule_with_its_id_wherever_it_is_pasted(draft, author, at):
    before = document_of(draft)["rules"]
    Sheet(draft, author).paste(copied(downloaded(draft, author)["R4"] | {"total": "> 800"}), *at)
    assert document_of(draft)["rules"] == [
        *before[:3],
        before[3] | {"when": before[3]["when"] | {"total": {"gt": 800}}},
        *before[4:],
    ]


@pytest.mark.parametrize(("first", "column"), [("id", "id"), ("name", "name"), ("status", "when:status")])
def test_part_of_a_row_changes_only_the_columns_that_were_copied(draft, author, first, column):
    before, row = rule_in(draft, "R4").data, downloaded(draft, author)["R4"] | {"total": "> 800"}
    Sheet(draft, author).paste(copied(between(row, first, "action")), "R4", column)
    assert rule_in(draft, "R4").data == before | {"when": before["when"] | {"total": {"gt": 800}}}


def test_a_row_of_a_workbook_downloaded_before_the_columns_changed_is_still_read_right(draft, author):
    grid = Grid(draft, author)
    grid.set("R1", "when:order_id", "A1001")
    row = downloaded(draft, author)["R5"] | {"total": "< 9"}
    grid.set("R1", "when:customer_id", "c1")
    before = rule_in(draft, "R5").data
    Sheet(draft, author).paste(copied(row), "R5")
    assert rule_in(draft, "R5").data == before | {"when": before["when"] | {"total": {"lt": 9}}}


def test_a_row_that_two_downloads_would_read_differently_is_not_guessed_at(draft, author):
    grid = Grid(draft, author)
    grid.set("R1", "when:order_id", "A1001")
    row = downloaded(draft, author)["R1"]
    grid.set("R1", "when:order_id", "")
    grid.set("R1", "when:customer_id", "c1")
    before = document_of(draft)
    assert "header row" in Sheet(draft, author).paste(copied(row), "R1")["error"]
    assert document_of(draft) == before


def test_a_row_keeps_details_that_its_rule_was_given_after_the_download(draft, author):
    row = downloaded(draft, author)["R4"] | {"name": "Pasted"}
    mark_overlap(version=draft, user=author, rule="R4", later="R5", stamp="abc", reason="Staff, always")
    before = rule_in(draft, "R4").data
    Sheet(draft, author).paste(copied(row), "R4")
    assert rule_in(draft, "R4").data == before | {"name": "Pasted"}


def test_a_row_that_fits_neither_the_grid_nor_a_download_is_refused(draft, author):
    assert (
        "would not land in the Action column"
        in Sheet(draft, author).paste("R4\tBig\tACT_REFUND", "R4")["error"]
    )


def test_a_bad_cell_of_such_a_row_is_named(draft, author):
    row = downloaded(draft, author)["R4"] | {"status": "payed"}
    error = Sheet(draft, author).paste(copied(row), "R4")["error"]
    assert "row 1" in error and "unknown value `payed`" in error


def test_a_row_laid_out_like_the_grid_still_fills_it_cell_by_cell(draft, author):
    page = Sheet(draft, author)
    cells = {"id": "Sorry", "when:status": "shipped", "action": "ACT_REFUSE", "content": "Too late."}
    page.paste("\t".join(cells.get(column.key, "") for column in page.columns), "R2")
    assert document_of(draft)["rules"][1] == {
        "id": "Sorry",
        "when": {"status": "shipped"},
        "action": "ACT_REFUSE",
        "params": {"content": "Too late."},
    }


@pytest.mark.parametrize(
    ("first", "last", "column"),
    [
        ("id", "own_order", "id"),
        ("id", "total", "when:total"),
        ("name", "status", "name"),
        ("intent", "total", "when:intent"),
        ("own_order", "total", "when:own_order"),
    ],
)
def test_rows_without_their_action_cells_land_in_their_own_columns(draft, author, first, last, column):
    expected, rows = document_of(draft)["rules"], downloaded(draft, author)
    rows["R3"]["own_order"] = "false"
    expected = [
        rule | {"when": rule["when"] | {"own_order": False}} if rule["id"] == "R3" else rule
        for rule in expected
    ]
    block = copied(*(between(row, first, last) for row in rows.values()))
    assert "error" not in Sheet(draft, author).paste(block, "R1", column)
    assert document_of(draft)["rules"] == expected


def test_a_fallback_that_was_copied_without_its_action_is_no_message(draft, author):
    before, rows = document_of(draft)["rules"], downloaded(draft, author)
    rows["R4"]["confirm"] = "true"
    block = copied(*(between(rows[name], "confirm", "fallback") for name in ("R2", "R3", "R4")))
    Sheet(draft, author).paste(block, "R2", "confirm")
    assert document_of(draft)["rules"] == [*before[:3], before[3] | {"confirm": True}, before[4]]


def test_a_mistyped_cell_of_such_a_row_does_not_slip_into_a_column_of_text(draft, author):
    row = between(downloaded(draft, author)["R5"], "id", "status") | {"status": "payed"}
    assert "unknown value `payed`" in Sheet(draft, author).paste(copied(row), "R5")["error"]


@pytest.mark.parametrize(
    ("block", "column", "cells"),
    [
        ("refund\tA1001", "when:intent", {"order_id": "A1001"}),
        ("A1001\turgent\tc1", "when:order_id", {"order_id": "A1001", "note": "urgent", "customer_id": "c1"}),
        ("R5\tOrdinary refund\trefund\tA1001\t\t\ttrue", "id", {"order_id": "A1001", "order_exists": True}),
    ],
)
def test_cells_in_the_grids_own_order_still_fill_it(draft, author, block, column, cells):
    before = rule_in(draft, "R5").data
    Sheet(draft, author).paste(block, "R5", column)
    assert rule_in(draft, "R5").data == before | {"when": before["when"] | cells}


@pytest.mark.parametrize("confirm", ["", "true"])
def test_an_empty_fallback_erases_no_message(draft, author, confirm):
    before, row = document_of(draft), downloaded(draft, author)["R2"] | {"confirm": confirm}
    answer = Sheet(draft, author).paste(copied(between(row, "confirm", "fallback")), "R2", "confirm")
    assert "would erase a message" in answer["error"]
    assert document_of(draft) == before


def test_empty_cells_still_empty_the_grids_own(draft, author):
    Sheet(draft, author).paste("\t\r\n", "R4", "when:status")
    assert rule_in(draft, "R4").data["when"] == {"intent": "refund"}
