import pytest

from rules_app import engine
from tests.formats.books import again
from tests.gate.transcripts.recordings import SHOP, book

TIP = "{wallet.balance: wallet.balance - amount}"


@pytest.mark.parametrize(
    ("changes", "hint"),
    [
        ("{walet: result}", "did you mean `wallet`"),
        ("{amount: result}", "unknown lookup `amount`"),
        ("{size(wallet): result}", "not a lookup or a part of one"),
        ("{'wallet[order]': result}", "unknown field `order`"),
        ("{wallet: reslt}", "did you mean `result`"),
        ("{wallet: ''}", "is empty"),
    ],
)
def test_a_faulty_change_is_named(changes, hint):
    with pytest.raises(engine.InvalidRulebook, match=hint):
        book(SHOP.replace(TIP, changes))


def test_an_action_with_no_effect_changes_nothing():
    with pytest.raises(engine.InvalidRulebook, match="has no effect"):
        book(SHOP.replace("tool: transfer", "tool: transfer, changes: {wallet: result}"))


def test_a_rename_reaches_both_sides():
    document = book(
        SHOP.replace(TIP, "{'wallet.tips[amount]': wallet.tip + amount, order: unknown}")
    ).document
    renamed = engine.rename(
        engine.rename(document, "lookups", "wallet", "purse"), "fields", "amount", "size_"
    )
    assert renamed["actions"]["ACT_TIP"]["changes"] == {
        "purse.tips[size_]": "purse.tip + size_",
        "order": "unknown",
    }


def test_the_diff_tells_nothing_from_anything_and_calls_neither_a_loosening():
    nothing = book(SHOP.replace(TIP, "{}"))
    for old, words in ((book(), "wallet.balance - amount"), (book(SHOP.replace(TIP, "null")), "anything")):
        (change,) = engine.diff(old, nothing).changes
        assert "changes to state no longer include" in change.message and words in change.message
        assert not change.loosens


@pytest.mark.parametrize("suffix", ["yaml", "json", "xlsx", "dmn"])
def test_it_survives_a_file(suffix):
    rulebook = book(SHOP.replace("{order: result}", "{}"))
    assert again(rulebook.document, suffix).rulebook.document == rulebook.document
