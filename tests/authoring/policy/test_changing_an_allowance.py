import pytest

from tests.agents import words
from tests.authoring.editor.test_editing_value_tables import Values
from tests.authoring.simulator.test_chatting import Chat
from tests.authoring.versions.steps import change


@pytest.fixture
def raised(draft, author):
    Values(draft, author).set("loan_limit V1", "value", "4")
    draft.refresh_from_db()
    return draft


def test_the_review_quotes_the_clauses_that_the_edits_cite(client, raised):
    page = words(client.get(raised.url("review")))
    assert "still fit 1 clause A child may have 3 books on loan, and an adult 8. Clause C1" in page


def test_a_chats_trace_shows_the_row_that_gave_a_value(raised, author):
    setting = {"field:member": "child", "field:loans": "3", "field:fines": "0"}
    chat = Chat(raised, author, mode="hand", **setting)
    chat.say("borrow book b1")
    assert "Most books: 4" in words(chat.page)


def test_a_failing_scenario_says_so_in_the_simulator(client, draft, author):
    def page():
        return words(client.get(draft.url("simulator"), {"scenario": 1}))

    assert "fails: expected" not in page()
    assert "failed Fines is less than 10" in page()
    change(draft, author, "R3", "action", "Refuse")
    assert "This scenario fails: expected reason" in page()
