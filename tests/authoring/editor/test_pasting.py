from decimal import Decimal

import pytest

from rules_app.store.versions import rulebook_of
from tests.agents import rule_in, signed_in

COLUMNS = ["when:status", "when:total", "action", "confirm", "approval", "content"]


@pytest.fixture
def send(author, draft):
    client = signed_in(author)
    return lambda **data: client.post(draft.url("edit-rules"), data).json()


@pytest.fixture
def paste(send, draft):
    entries = [rule_in(draft, name) for name in ("R4", "R5")]
    rows = "\n".join(f"{entry.pk} {entry.token}" for entry in entries)
    return lambda block, **more: send(
        **{"block": block, "columns": "\n".join(COLUMNS), "rows": rows, "extend": True} | more
    )


def rules(draft):
    draft.refresh_from_db()
    return rulebook_of(draft).document["rules"]


def test_a_block_changes_rules_adds_more_and_is_undone_at_once(paste, send, draft):
    before = rules(draft)
    block = (
        'paid\t> 1.000,50\r\n\t<= 0,5\tRefund an order\tFALSE\tx\r\n"shipped"\t\t\t\t\t"Say ""no""\nnow"\r\n'
    )
    assert paste(block)["message"].startswith("Pasted 13 cells, with 1 new rule.")
    large, ordinary, new = rules(draft)[3:]
    assert large["when"] == {"intent": "refund", "status": "paid", "total": {"gt": Decimal("1000.5")}}
    assert ordinary["when"] == {"intent": "refund", "total": {"lte": Decimal("0.5")}}
    assert (ordinary.get("confirm"), ordinary["approval"]) == (None, True)
    assert new == {
        "id": "R6",
        "when": {"status": "shipped"},
        "action": "ACT_REFUSE",
        "params": {"content": 'Say "no"\nnow'},
    }
    send(operation="undo")
    assert rules(draft) == before


def test_a_block_with_headers_replaces_and_adds_whole_rules(paste, draft):
    block = "Action\tID\tfallback\ttotal\nACT_TRACK\tR3\tASK_ORDER_ID\t< 5\nACT_HANDOFF\tR9\t\t"
    assert "1 replaced, 1 added" in paste(block, columns="", rows="")["message"]
    assert rules(draft)[2] == {
        "id": "R3",
        "when": {"total": {"lt": 5}},
        "action": "ACT_TRACK",
        "fallback": "ASK_ORDER_ID",
    }
    assert rules(draft)[-1] == {"id": "R9", "action": "ACT_HANDOFF"}


@pytest.mark.parametrize(
    ("block", "more", "hint"),
    [
        ("paid\npayed", {}, "row 2, column A: unknown value `payed`"),
        ("paid\npaid\t\tACT_NOPE", {}, "row 2, column C: unknown action"),
        ("paid\t1,500", {}, "row 1, column B: `1,500` is ambiguous"),
        ("paid\t#REF!", {}, "holds the error"),
        ("paid\n\t\tACT_REFUSE\t\t\t{nope}", {}, "nope"),
        ("paid" + "\t" * 6 + "x", {"columns": "when:status"}, "no column for it"),
        ("paid\npaid\npaid", {"extend": False}, "2 are in view"),
        ("R7\nR1", {"columns": "id"}, "is taken"),
        ("id\taction\ttotl\nR9\tACT_REFUSE\t1", {}, "did you mean `total`"),
        ("paid\n" * 1001, {}, "more than 1,000 rows"),
        ("paid", {"rows": "x"}, "valid"),
        ("paid", {"columns": "when:gone"}, "renamed or deleted"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_one_bad_cell_keeps_the_whole_block_out(paste, draft, block, more, hint):
    before = rules(draft)
    assert hint in paste(block, **more)["error"]
    assert rules(draft) == before


def test_a_block_does_not_overwrite_what_someone_changed_meanwhile(paste, draft):
    paste("cancelled")
    assert "Someone else has changed" in paste("paid")["error"]
    assert rules(draft)[3]["when"]["status"] == "cancelled"
