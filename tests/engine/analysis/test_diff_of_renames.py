import pytest

from rules_app import engine
from tests.engine.analysis.books import example, rule_named, simulate
from tests.engine.books import problems

DESK = example("refund_desk")


def renamed(document, section, old, new, *, claim=True, **settings):
    document = engine.rename(document, section, old, new)
    entry = document[section].pop(old)
    formerly = [name for name in (*entry.get("formerly", []), old) if name != new]
    document[section][new] = entry | {"formerly": formerly if claim else []} | settings
    return document


def diff(old, new):
    return engine.diff(engine.build(old), engine.build(new))


def limited(expr='history.filter(h, h.action == "ACT_REFUND").map(h, h.params.total).size()'):
    document = example("refund_desk")
    document["fields"]["refunds"] = {"type": "integer", "from": "state", "expr": expr}
    return document


def loosenings(old, new):
    return [one.message for one in diff(old, new).changes if one.loosens and one.kind == "catalog"]


@pytest.mark.parametrize(
    ("section", "old", "claim", "equivalent"),
    [
        ("fields", "total", True, False),
        ("fields", "total", False, False),
        ("fields", "order_id", True, False),
        ("fields", "customer_id", True, False),
        ("fields", "own_order", True, True),
        ("fields", "own_order", False, True),
        ("actions", "ACT_REFUND", True, False),
    ],
)
def test_a_rename_or_its_rollback_is_one_change_and_loosens_nothing(section, old, claim, equivalent):
    new = renamed(DESK, section, old, "fresh", claim=claim)
    for result, names in ((diff(DESK, new), (old, "fresh")), (diff(new, DESK), ("fresh", old))):
        (change,) = result.changes
        assert (change.kind, change.before["name"], change.after["name"]) == ("catalog", *names)
        assert change.rules
        assert (result.equivalent, result.loosens, result.weakened) == (equivalent, False, [])


def test_a_real_loosening_shows_through_a_rename_with_an_example_for_each_side():
    new = renamed(renamed(DESK, "fields", "total", "amount"), "actions", "ACT_REFUND", "ACT_REPAY")
    rule_named(new, "Large refund")["when"]["amount"] = {"gt": 800}
    (change,) = [one for one in diff(DESK, new).changes if one.loosens]
    assert change.when["amount"] == {"gt": 500, "lte": 800}
    for document, facts, claimed in (
        (DESK, change.example_before, change.before),
        (new, change.example_after, change.after),
    ):
        decision = simulate(engine.build(document), facts).to_data() | {"stage": None}
        assert claimed.items() <= decision.items()
    assert (change.before["action"], change.after["action"]) == ("ACT_REFUND", "ACT_REPAY")


@pytest.mark.parametrize(
    ("section", "old", "settings", "key", "loosens"),
    [
        ("fields", "total", {"expr": "0"}, "expression", True),
        ("fields", "customer_id", {"from": "user"}, "source", True),
        ("fields", "note", {"sensitive": False}, "sensitive", True),
        ("actions", "ACT_REFUND", {"level": "reversible"}, "level", True),
        ("actions", "ACT_REFUND", {"prechecks": []}, "prechecks", True),
        ("actions", "ACT_REFUND", {"run": {"connection": "bank", "post": "/pay"}}, "target", True),
    ],
)
def test_a_claimed_name_hides_no_other_difference(section, old, settings, key, loosens):
    changes = diff(DESK, renamed(DESK, section, old, "fresh", **settings)).changes
    assert [one.loosens for one in changes if one.kind == "catalog" and key in one.after] == [loosens]


def test_fields_that_read_each_other_are_paired_by_their_expressions():
    old = example("refund_desk")
    old["fields"] = {"twice": {"type": "number", "from": "state", "expr": "total * 2.0"}} | old["fields"]
    new = renamed(renamed(old, "fields", "total", "due", claim=False), "fields", "twice", "two", claim=False)
    assert sorted(change.subject for change in diff(old, new).changes) == ["field due", "field two"]


def test_a_field_with_another_expression_and_no_claim_is_not_paired():
    assert diff(DESK, renamed(DESK, "fields", "total", "amount", claim=False, expr="0")).loosens


def test_a_field_is_not_paired_with_a_constant_that_would_displace_it():
    old = example("refund_desk")
    rule_named(old, "Track")["params"] = {"ref": "A0000"}
    changes = diff(old, renamed(old, "fields", "order_id", "ref")).changes
    assert any(change.kind == "behaviour" and "R3" in change.rules for change in changes)


def test_renaming_an_optional_context_field_loosens_as_old_callers_leave_it_null():
    old = example("refund_desk")
    old["fields"]["banned"] = {"type": "boolean", "from": "context", "optional": True}
    (message,) = loosenings(old, renamed(old, "fields", "banned", "barred"))
    assert "null for a caller that still sends the old one" in message


def test_an_action_that_goes_with_no_successor_loosens_only_where_history_is_read():
    old = limited()
    (message,) = loosenings(old, renamed(old, "actions", "ACT_REFUND", "ACT_REPAY", claim=False))
    assert "past runs no longer count" in message
    assert loosenings(old, renamed(old, "actions", "ACT_REFUND", "ACT_REPAY")) == []
    assert loosenings(DESK, renamed(DESK, "actions", "ACT_REFUND", "ACT_REPAY", claim=False)) == []


def test_a_rename_that_history_will_not_follow_loosens():
    old = limited()
    assert loosenings(old, renamed(old, "fields", "total", "amount")) == []
    assert (
        "`formerly` does not list" in loosenings(old, renamed(old, "fields", "total", "due", claim=False))[0]
    )
    old = limited('history.filter(h, h.action.startsWith("ACT_REFUND")).size()')
    assert "still looks for the old name" in loosenings(old, renamed(old, "actions", "ACT_REFUND", "PAY"))[0]


def test_giving_up_a_former_name_loosens_where_history_is_read():
    old, new = (renamed(limited(), "actions", "ACT_REFUND", "PAY", claim=claim) for claim in (True, False))
    assert "under `ACT_REFUND` no longer counts" in loosenings(old, new)[0]


def test_renaming_there_and_back_changes_nothing():
    back = renamed(renamed(DESK, "fields", "total", "amount"), "fields", "amount", "total")
    assert diff(DESK, back).changes == []


@pytest.mark.parametrize(
    ("section", "claims", "words"),
    [
        ("fields", {"total": "status"}, "`status` is in use"),
        ("fields", {"total": "intent"}, "`intent` is in use"),
        ("actions", {"ACT_TRACK": "ACT_REFUSE"}, "`ACT_REFUSE` is in use"),
        ("fields", {"status": "x", "total": "x"}, "also a former name of `status`"),
    ],
)
def test_a_name_past_or_present_means_one_entry(section, claims, words):
    document = example("refund_desk")
    for name, former in claims.items():
        document[section][name]["formerly"] = [former]
    (problem,) = problems(document)
    assert words in problem
