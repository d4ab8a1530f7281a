import random
from copy import deepcopy

import pytest

from rules_app import engine
from rules_app.engine.edit.merges import shared_names
from rules_app.examples import REFUND_DESK

BASE = engine.load(REFUND_DESK.rulebook).document


@pytest.fixture
def mine():
    return deepcopy(BASE)


@pytest.fixture
def theirs():
    return deepcopy(BASE)


def merge(mine, theirs, choose=None, base=BASE):
    """The checked result. With `choose`, there must be just one clash, and that settles it."""
    documents = [engine.build(one).document for one in (base, mine, theirs)]
    merged = engine.merge_rulebooks(*documents)
    assert len(merged.open) == bool(choose), merged.open
    if choose:
        merged = engine.merge_rulebooks(*documents, {merged.open[0].id: choose})
        assert not merged.open
    return engine.build(merged.value).document


def ids(document):
    return " ".join(rule["id"] for rule in document["rules"])


def in_order(names):
    rules = {rule["id"]: rule for rule in BASE["rules"]}
    return BASE | {
        "rules": [rules.get(n, {"id": n, "name": n, "action": "ACT_REFUSE"}) for n in names.split()]
    }


def renamed(document, section, old, new):
    """As someone would in a file, which leaves no `formerly`."""
    document = engine.rename(document, section, old, new)
    return document | {section: {new if name == old else name: e for name, e in document[section].items()}}


@pytest.mark.parametrize(
    ("my_order", "their_order", "choose", "expected"),
    [
        ("R2 R1 R3 R4 R5", "R1 R2 R3 R5 R4", None, "R2 R1 R3 R5 R4"),
        ("R1 R2 N R3 R4 R5", "R1 R3 R4 R5 R2", None, "R1 N R3 R4 R5 R2"),
        ("R1 R2 R3 R4 R5 M", "R1 R2 R3 R4 R5 T", None, "R1 R2 R3 R4 R5 T M"),
        ("R1 R2 N R3 R4 R5", "R1 R4 R5", None, "R1 N R4 R5"),
        ("R5 R1 R2 R3 R4", "R1 R2 R5 R3 R4", "mine", "R5 R1 R2 R3 R4"),
        ("R5 R1 R2 R3 R4", "R1 R2 R5 R3 R4", "theirs", "R1 R2 R5 R3 R4"),
    ],
)
def test_both_sides_moves_are_kept_unless_they_contradict(my_order, their_order, choose, expected):
    assert ids(merge(in_order(my_order), in_order(their_order), choose)) == expected


def test_an_edit_finds_its_rule_in_a_sheet_that_was_numbered_afresh(mine, theirs):
    mine["rules"].insert(0, {"name": "First", "when": {"intent": "chitchat"}, "action": "ACT_REFUSE"})
    mine["rules"] = [rule | {"id": f"R{number}"} for number, rule in enumerate(mine["rules"], 1)]
    theirs["rules"][3]["when"]["total"] = {"gt": 300}
    theirs["rules"].append({"id": "R6", "name": "Last", "action": "ACT_REFUSE"})
    theirs["scenarios"][0]["expect"] = {"rule": "R4"}
    merged = merge(mine, theirs)
    assert ids(merged) == "R1 R2 R3 R4 R5 R7 R6"
    assert (merged["rules"][4]["name"], merged["rules"][4]["when"]["total"]) == ("Large refund", {"gt": 300})
    assert merged["scenarios"][0]["expect"] == {"rule": "R5"}


def test_two_new_rules_with_one_id_are_never_blended(mine, theirs):
    mine["rules"].append({"id": "R6", "when": {"intent": "chitchat"}, "action": "ACT_REFUSE"})
    mine["scenarios"][0]["expect"] = {"rule": "R6"}
    theirs["rules"].append({"id": "R6", "when": {"status": "cancelled"}, "action": "ACT_REFUSE"})
    assert merge(mine, theirs, "theirs")["rules"] == theirs["rules"]
    both = merge(mine, theirs, "both")
    assert both["rules"][5:] == [theirs["rules"][5], mine["rules"][5] | {"id": "R7"}]
    assert both["scenarios"][0]["expect"] == {"rule": "R7"}
    mine["rules"][5]["name"], theirs["rules"][5]["name"] = "Small talk", "Cancelled"
    assert ids(merge(mine, theirs)) == "R1 R2 R3 R4 R5 R6 R7"


def test_a_rule_that_both_added_is_there_once(mine, theirs):
    mine["rules"].append({"id": "R6", "action": "ACT_REFUSE"})
    theirs["rules"].append({"id": "R7", "action": "ACT_REFUSE"})
    assert ids(merge(mine, theirs)) == "R1 R2 R3 R4 R5 R7"


@pytest.mark.parametrize(("choose", "expected"), [("mine", "R1 R2 R3 R4 R5"), ("theirs", "R1 R2 R4 R5")])
def test_editing_what_the_other_deleted_is_a_clash(mine, theirs, choose, expected):
    mine["rules"][2]["name"] = "Find"
    del theirs["rules"][2]
    assert ids(merge(mine, theirs, choose)) == expected


def test_renames_made_in_a_file_carry_the_others_edits(mine, theirs):
    for names in (
        ("fields", "total", "amount"),
        ("fields", "status", "state"),
        ("actions", "ACT_TRACK", "FIND"),
    ):
        mine = renamed(mine, *names)
    theirs["rules"][2]["when"] |= {"total": {"lt": 9}, "status": "paid"}
    theirs["actions"]["ACT_TRACK"]["name"] = "Find"
    merged = merge(mine, theirs)
    assert merged["rules"][2]["when"] == {
        "intent": "track",
        "own_order": True,
        "amount": {"lt": 9},
        "state": "paid",
    }
    assert merged["actions"]["FIND"]["name"] == "Find"


def test_many_renames_copy_each_document_once_and_leave_the_given_ones_alone(mine, theirs, monkeypatch):
    for name in ("total", "status", "own_order"):
        mine = renamed(mine, "fields", name, f"the_{name}")
    untouched, copies = deepcopy([BASE, mine, theirs]), []
    monkeypatch.setattr(shared_names, "copied", lambda one: copies.append(one) or deepcopy(one))
    assert engine.build(engine.merge_rulebooks(BASE, mine, theirs).value).digest == engine.build(mine).digest
    assert [BASE, mine, theirs] == untouched and len(copies) == 3


def test_a_rename_that_one_side_cannot_follow_is_made_in_no_document(mine, theirs):
    mine = renamed(mine, "fields", "total", "amount")
    theirs["fields"]["over"] = {"type": "boolean", "from": "state", "expr": "[9].all(amount, total > amount)"}
    names = shared_names.SharedNames({"base": BASE, "mine": mine, "theirs": theirs}, {}, lambda *_: True)
    names.carry_renames()
    assert [("total" in one["fields"]) for one in names.documents.values()] == [True, False, True]


@pytest.mark.parametrize(("choose", "name"), [("mine", "amount"), ("theirs", "price")])
def test_two_new_names_for_one_field_are_one_clash(mine, theirs, choose, name):
    merged = merge(
        renamed(mine, "fields", "total", "amount"), renamed(theirs, "fields", "total", "price"), choose
    )
    assert merged == renamed(BASE, "fields", "total", name)


@pytest.mark.parametrize(
    ("new", "choose", "cell", "values"),
    [
        ("canceled", None, "canceled", ["canceled"]),
        ("lost", "theirs", "lost", ["lost"]),
        ("lost", "mine", "cancelled", ["cancelled", "lost"]),
    ],
)
def test_a_value_that_may_or_may_not_be_renamed_is_asked_about(mine, theirs, new, choose, cell, values):
    mine["rules"][2]["when"]["status"] = "cancelled"
    theirs["fields"]["status"]["values"][3] = new
    merged = merge(mine, theirs, choose)
    assert (merged["rules"][2]["when"]["status"], merged["fields"]["status"]["values"][3:]) == (cell, values)


def test_an_edit_follows_a_field_whose_old_name_went_to_another(mine, theirs):
    theirs = renamed(theirs, "fields", "total", "gross")
    theirs["fields"]["total"] = {"type": "number", "from": "state", "expr": "order.net"}
    mine["rules"][2]["when"]["total"] = {"lt": 9}
    merged = merge(mine, theirs)
    assert (list(merged["rules"][2]["when"]), merged["fields"]) == (
        ["intent", "own_order", "gross"],
        theirs["fields"],
    )


def test_a_renamed_invariant_and_the_settings_merge_by_input(mine, theirs):
    mine["invariants"][0]["name"], mine["timezone"] = "Staff", "UTC"
    mine["fallback"]["content"] = "Pardon?"
    theirs["invariants"][0]["when"]["total"], theirs["name"] = {"gt": 600}, "Desk"
    del theirs["fallback"]["clarify"]
    merged = merge(mine, theirs)
    assert merged["invariants"] == [theirs["invariants"][0] | {"name": "Staff"}, BASE["invariants"][1]]
    assert ("timezone" in merged, merged["name"], merged["fallback"]) == (
        False,
        "Desk",
        {"content": "Pardon?"},
    )


def edited(seed):
    pick, document = random.Random(seed), deepcopy(BASE)
    for step in range(pick.randint(1, 5)):
        rules, name = document["rules"], f"new_{seed}_{step}"
        rule, place = pick.choice(rules), pick.randrange(len(rules))
        match pick.randrange(8):
            case 0:
                rules.insert(place, rules.pop(rules.index(rule)))
            case 1:
                rules.insert(place, deepcopy(rule) | {"id": name})
            case 2:
                rules.remove(rule)
                rules += [] if rules else [rule]
            case 3:
                rule[pick.choice(["id", "name", "description"])] = name
            case 4:
                rule["when"].pop(pick.choice([*rule["when"], ""]), None)
            case 5:
                pick.choice(list(document["actions"].values())).setdefault("prechecks", []).append(
                    {"expr": f"{step} < {seed}"}
                )
            case _:
                section = pick.choice(["fields", "actions", "intents", "lookups", "levels"])
                document = renamed(document, section, pick.choice(list(document[section])), name)
    return engine.build(document).document


@pytest.mark.parametrize("seed", range(0, 60, 2))
def test_any_edits_merge_whole_with_none_and_with_each_other(seed):
    mine, theirs = edited(seed), edited(seed + 1)
    untouched = deepcopy([BASE, mine, theirs])
    assert merge(mine, BASE) == merge(BASE, mine) == merge(mine, mine) == mine
    for side in ("mine", "theirs"):
        choices = {}
        while (merged := engine.merge_rulebooks(BASE, mine, theirs, choices)).open:
            choices |= {clash.id: side for clash in merged.open}
        document = engine.build(merged.value).document
        kept = [place for place in merged.origins["rules"] if place is not None]
        assert len(set(kept)) == len(kept)
        winner = {"mine": mine, "theirs": theirs}[side]
        written = {rule["description"] for rule in winner["rules"] if "description" in rule}
        assert written <= {rule.get("description") for rule in document["rules"]}
    assert [BASE, mine, theirs] == untouched
