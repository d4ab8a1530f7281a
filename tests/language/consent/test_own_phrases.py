"""A rulebook's own ways of saying yes and no."""

import pytest

from rules_app import engine
from tests.agents import refund_desk
from tests.formats.books import again


def rulebook(**phrases):
    return engine.build(refund_desk() | phrases)


@pytest.mark.parametrize(
    "phrase", ["No!", "nein danke", "いいえ", "大丈夫です", "cancel", "Nie", "but", "?!"]
)
def test_a_no_cannot_be_made_a_yes(phrase):
    with pytest.raises(engine.InvalidRulebook, match="yes_phrases"):
        rulebook(yes_phrases=["no problem", phrase], no_phrases=["nie"])


def test_adding_a_yes_or_dropping_a_no_is_a_loosening():
    plain, yes, no = rulebook(), rulebook(yes_phrases=["tak", "no problem"]), rulebook(no_phrases=["nie"])
    pairs = [(plain, yes), (no, plain), (yes, plain), (plain, no)]
    assert [bool(engine.diff(*pair).loosens) for pair in pairs] == [True, True, False, False]
    assert rulebook(yes_phrases=[]).digest == plain.digest


@pytest.mark.parametrize("ending", ["xlsx", "yaml", "json", "dmn"])
def test_phrases_survive_every_format(ending):
    own = rulebook(yes_phrases=["tak, proszę", "yes", "да"], no_phrases=["nie", "no"])
    assert again(own.document, ending).rulebook.document == own.document
