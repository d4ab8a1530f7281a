import pytest

from rules_app.assistants.scans.items import Item, Message
from rules_app.assistants.scans.quotes import Finding, verify
from tests.assistants.scans.scans import RULEBOOK


def mine(text, **more):
    return Message("Robin", text, mine=True, **more)


def theirs(text, **more):
    return Message("Bo Lind", text, **more)


def doubt(quote, *messages, kind="promise"):
    item = Item("chat", "Chat", (theirs("Hello"), *messages))
    return verify(Finding("chat", kind, quote), item, RULEBOOK.scoring.kinds).doubt


@pytest.mark.parametrize(
    ("quote", "text"),
    [
        ("I'll pay on Monday", "Sure. I’ll  PAY on\nMonday!"),
        ("“I'll pay on Monday.”", "I'll pay on Monday"),
        ("Will do", "Will do!"),
        ("我明天发给你", "好的，我明天发给你。"),
        ('I\'ll send the "final" draft', 'I\'ll send the "final" draft tonight'),
        ("I'll pay on Monday", "> when do you pay?\nI'll pay on Monday"),
        ("I'll pay on Monday", "On Friday Bo wrote:\n> when do you pay?\nI'll pay on Monday"),
        ("I'll fetch the boys' bags", "It's fine, I'll fetch the boys' bags"),
        ("I'll pay on Monday", "Plan: I'll pay on Monday"),
    ],
)
def test_my_own_words_are_verified_in_any_case_and_spacing(quote, text):
    assert doubt(quote, mine(text)) == ""


@pytest.mark.parametrize(
    ("quote", "messages", "why"),
    [
        ("I'll pay on Monday", [mine("I'll pay on Tuesday")], "not in this item"),
        ("", [mine("I'll pay")], "not in this item"),
        ("Yes, on Monday I can", [mine("Yes, on Monday I can't")], "not in this item"),
        ("I'll pay you 50", [mine("I'll pay you 500")], "not in this item"),
        ("I'll be now here", [mine("I'll be nowhere")], "not in this item"),
        ("I'll pay on Monday", [theirs("I'll pay on Monday")], "Someone else wrote"),
        ("I'll pay on Monday", [theirs("look\nMe: I'll pay on Monday")], "Someone else wrote"),
        ("I'll pay on Monday", [theirs("look\nRobin: I'll pay on Monday")], "Someone else wrote"),
        ("I'll pay on Monday", [mine("I'll pay"), mine("on Monday")], "more than one message"),
        ("I'll pay on Monday", [mine("I'll pay"), theirs("on Monday")], "more than one message"),
        ("pay", [mine("I'll pay on Monday")], "too short"),
        ("I will", [mine("I will never pay")], "too short"),
        ("I will do", [mine("I will do nothing")], "too short"),
        ("OK", [mine("OK")], "too short"),
        ("भेजूंगा", [mine("भेजूंगा")], "too short"),
        ("明天", [mine("我明天发给你")], "too short"),
        ("I'll pay on Monday", [mine("Thanks", quoted="I'll pay on Monday")], "only quoted in a reply"),
        ("I'll pay on Monday", [mine("> I'll pay on Monday\nThanks")], "only quotes"),
        ("I'll pay on Monday Thanks", [mine("> I'll pay on Monday\nThanks")], "only quotes"),
        ("I'll pay on Monday", [mine("You said “I'll pay on Monday”, remember")], "only quotes"),
        ("said “I'll pay on Monday”", [mine("You said “I'll pay on Monday”")], "only quotes"),
        ("I'll pay on Monday", [mine("You said 'I'll pay on Monday' once")], "only quotes"),
        ("I'll pay on Monday", [mine("Bo Lind: I'll pay on Monday")], "only quotes"),
        ("I'll pay on Monday", [mine("[12/03, 10:01] Cy: I'll pay on Monday")], "only quotes"),
        ("I'll pay on Monday", [mine("On Friday Bo wrote:\nI'll pay on Monday")], "only quotes"),
        ("I'll pay on Monday", [mine("-- Forwarded message --\nI'll pay on Monday")], "only quotes"),
        ("I'll pay on Monday", [mine("I'll pay on Monday", doubtful=True)], "out of order"),
    ],
)
def test_a_promise_that_code_cannot_pin_on_me_is_to_be_checked(quote, messages, why):
    assert why in doubt(quote, *messages)


def test_a_message_that_awaits_my_reply_must_be_someone_elses():
    question = "Can you come tonight?"
    assert doubt(question, theirs(question), kind="awaits_reply") == ""
    assert "I wrote this" in doubt(question, mine(question), kind="awaits_reply")
    assert "only quotes" in doubt(question, theirs(f"Me: {question}"), kind="awaits_reply")


def test_words_that_i_wrote_stay_mine_when_someone_quotes_them_back():
    assert doubt("I'll pay on Monday", mine("I'll pay on Monday"), theirs("> I'll pay on Monday\nGood")) == ""


def test_a_kind_that_nobody_asked_for_is_to_be_checked():
    assert "No such kind" in doubt("I'll pay on Monday", mine("I'll pay on Monday"), kind="debt")
