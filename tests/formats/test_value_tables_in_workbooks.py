from decimal import Decimal

import pytest

from rules_app import formats
from tests.formats.books import cell_under, exported, problems, read, saved
from tests.formats.value_tables import BAGS


def test_a_table_is_a_grid_and_a_constant_is_one_cell():
    book = exported(BAGS.document)
    assert [row[:4] for row in book["Table free bags"].values] == [
        ("id", "name", "membership", "value"),
        ("V1", None, "gold", "3"),
        ("V2", None, None, "1"),
    ]
    assert [row[:4] for row in book["Tables"].values][:3] == [
        ("table", "label", "value", "sheet"),
        ("bag_fee", "Fee for a bag", "50", None),
        ("free_bags", None, None, "Table free bags"),
    ]


def test_values_rows_and_whole_tables_can_be_typed_in():
    book = exported(BAGS.document)
    cell_under(book["Tables"], "value", 2).value = "$55.50"
    book["Table surcharge"].append([None, None, "> 40", None, 100])
    for header, text in {"table": "lounge", "type": "boolean", "sheet": "lounge access"}.items():
        cell_under(book["Tables"], header, 5).value = text
    book.create_sheet("Lounge access").append(["Membership", "Value"])
    book["Lounge access"].append(["gold", "yes"])
    loaded = read("a.xlsx", saved(book), None)
    tables = loaded.document["tables"]
    assert tables["bag_fee"]["rows"] == [{"id": "V1", "value": Decimal("55.50")}]
    assert tables["surcharge"]["rows"][2] == {"id": "V3", "when": {"kg": {"gt": 40}}, "value": 100}
    assert tables["lounge"]["rows"] == [{"id": "V1", "when": {"membership": "gold"}, "value": True}]
    assert not [note for note in loaded.notes if "not read" in note]


@pytest.mark.parametrize(
    ("sheet", "header", "text", "message"),
    [
        ("Table free bags", "value", "2.5", "sheet Table free bags, row 2, column D (value): "),
        ("Table free bags", "value", None, "column D (value): it is empty"),
        ("Table free bags", "membership", "glod", "did you mean `gold`?"),
        ("Tables", "value", None, "give the table a `value`, or name the `sheet`"),
        ("Tables", "sheet", "Table free bag", "did you mean `Table free bags`?"),
        ("Tables", "type", "money", "sheet Tables, row 2"),
    ],
)
def test_a_fault_is_named_by_its_cell(sheet, header, text, message):
    book = exported(BAGS.document)
    cell_under(book[sheet], header, 2).value = text
    assert message in problems("a.xlsx", saved(book), None)[0]


def test_a_csv_leaves_the_tables_to_its_base():
    written = formats.write(BAGS.document, "csv")
    assert "tables" in written.notes[0]
    assert read("a.csv", written.content, BAGS).rulebook.digest == BAGS.digest
