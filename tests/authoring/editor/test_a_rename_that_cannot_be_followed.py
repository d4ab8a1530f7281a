import pytest

from rules_app.authoring.editor.entries import save_entry
from tests.agents import document_of, signed_in, words
from tests.authoring.editor.test_entry_forms import as_posted


@pytest.fixture
def add_field(draft, author):
    def add(expr):
        data = {"type": "integer", "from": "state", "expr": expr}
        save_entry(version=draft, user=author, section="fields", name="days", data=data)
        return document_of(draft)

    return add


def rename_paid(draft, author):
    url = draft.url("rename-value", draft.entries.get(section="fields", name="status").pk)
    return signed_in(author).post(url, {"old": "paid", "new": "settled"}, follow=True)


def test_a_value_is_not_renamed_while_it_is_the_key_of_a_map(draft, author, add_field):
    before = add_field('{"paid": 30}[?status].orValue(365)')
    assert "would still look for" in words(rename_paid(draft, author))
    assert document_of(draft) == before


def test_a_value_that_is_compared_directly_is_renamed(draft, author, add_field):
    add_field('status == "paid" && order.invoice == "paid" ? 30 : 365')
    rename_paid(draft, author)
    assert document_of(draft)["fields"]["days"]["expr"].startswith(
        'status == "settled" && order.invoice == "paid"'
    )


def test_an_action_is_not_renamed_while_history_is_searched_for_part_of_its_name(draft, author, add_field):
    before, client = (
        add_field('history.filter(h, h.action.startsWith("ACT_REFUND")).size()'),
        signed_in(author),
    )
    url = draft.url("entry", "actions", draft.entries.get(name="ACT_REFUND").pk)
    assert "would still look for" in words(client.post(url, as_posted(client.get(url)) | {"key": "ACT_PAY"}))
    assert document_of(draft) == before
