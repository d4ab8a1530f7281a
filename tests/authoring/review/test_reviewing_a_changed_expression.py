from uuid import uuid4

from rules_app import engine
from rules_app.authoring.editor.edits import editing
from rules_app.store.versions import behaviour_of
from tests.agents import signed_in, words
from tests.authoring.editor.test_entry_forms import as_posted


def test_the_review_page_marks_a_changed_expression_that_a_refund_depends_on(draft, author):
    client = signed_in(author)
    url = draft.url("entry", "fields", draft.entries.get(section="fields", name="own_order").pk)
    assert client.post(url, as_posted(client.get(url)) | {"expr": "true"}).status_code == 302
    page = words(client.get(draft.url("review")))
    assert "Loosens The field “Own order”" in " ".join(page.split())
    assert "an effect depends on it" in page


def test_a_new_label_changes_nothing_for_customers(draft, author):
    entry = draft.entries.get(section="fields", name="own_order")
    entry.body, draft.revision = engine.dump_json(entry.data | {"label": "It is theirs"}), uuid4()
    entry.save()
    draft.save()
    page = words(signed_in(author).get(draft.url("review")))
    assert "Nothing changes for customers" in page and "It is theirs" in page
    assert behaviour_of(draft) == behaviour_of(draft.base)


def test_another_order_of_the_fields_is_shown_as_an_edit(draft, author):
    client = signed_in(author)
    assert "Nothing was edited" in words(client.get(draft.url("review")))
    with editing(draft, author) as editor:
        editor.move(draft.entries.get(section="fields", name="own_order"), 0)
    page = " ".join(words(client.get(draft.url("review"))).split())
    assert "Changed the order in which fields are asked for" in page and "Nothing was edited" not in page
