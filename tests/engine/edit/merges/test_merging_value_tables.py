from copy import deepcopy

from rules_app import engine

BASE = engine.build(
    {
        "fields": {"tier": {"type": "enum", "values": ["basic", "silver", "gold"], "from": "context"}},
        "tables": {
            "bags": {
                "type": "integer",
                "rows": [
                    {"when": {"tier": "gold"}, "value": 3},
                    {"when": {"tier": "silver"}, "value": 2},
                    {"value": 1},
                ],
            }
        },
        "rules": [{"id": "R1", "when": {"bags": 1}, "action": "ACT_REFUSE"}],
    }
).document


def edited(change):
    document = deepcopy(BASE)
    change(document["tables"]["bags"]["rows"])
    return document


def rows(merged, table="bags"):
    found = engine.build(merged.value).document["tables"][table]["rows"]
    return [(row["id"], *row.get("when", {}).values(), row["value"]) for row in found]


def test_changes_to_different_rows_and_cells_are_all_kept():
    mine = edited(lambda rows: (rows[0].update(value=4), rows.pop(1)))
    theirs = edited(lambda rows: rows[0].update(when={"tier": ["gold", "silver"]}))
    merged = engine.merge_rulebooks(BASE, mine, theirs)
    assert (merged.open, rows(merged)) == ([], [("V1", ["gold", "silver"], 4), ("V3", 1)])


def test_one_value_changed_twice_is_a_clash_that_names_its_row():
    mine, theirs = edited(lambda rows: rows[1].update(value=5)), edited(lambda rows: rows[1].update(value=6))
    (clash,) = engine.merge_rulebooks(BASE, mine, theirs).open
    assert (clash.label, clash.mine, clash.theirs) == ("table bags, row V2: value", 5, 6)
    assert rows(engine.merge_rulebooks(BASE, mine, theirs, {clash.id: "theirs"}))[1] == ("V2", "silver", 6)


def test_two_new_rows_with_one_id_are_both_kept():
    mine = edited(lambda rows: rows.insert(2, {"id": "V4", "when": {"tier": "basic"}, "value": 0}))
    theirs = edited(
        lambda rows: rows.insert(0, {"id": "V4", "when": {"tier": {"not": ["gold"]}}, "value": 9})
    )
    assert [row[0] for row in rows(engine.merge_rulebooks(BASE, mine, theirs))] == [
        "V4",
        "V1",
        "V2",
        "V5",
        "V3",
    ]


def test_conflicting_moves_are_a_clash():
    mine, theirs = (
        edited(lambda rows: rows.append(rows.pop(1))),
        edited(lambda rows: rows.insert(0, rows.pop(1))),
    )
    assert [clash.label for clash in engine.merge_rulebooks(BASE, mine, theirs).open] == [
        "table bags: the order of its rows"
    ]


def test_an_edit_follows_the_other_sides_renames_of_the_table_and_its_column():
    theirs = engine.rename(engine.rename(BASE, "tables", "bags", "allowance"), "fields", "tier", "level")
    theirs["tables"] = {"allowance": theirs["tables"]["bags"] | {"formerly": ["bags"]}}
    theirs["fields"] = {"level": theirs["fields"]["tier"] | {"formerly": ["tier"]}}
    merged = engine.merge_rulebooks(BASE, edited(lambda rows: rows[1].update(when={"tier": "basic"})), theirs)
    assert (merged.open, rows(merged, "allowance")[1]) == ([], ("V2", "basic", 2))
