import pytest

from rules_app import engine
from rules_app.authoring.replay.replayer import replay
from rules_app.authoring.versions.drafts import copy_version
from tests.agents import document_of, person, signed_in, words
from tests.authoring.editor.test_entry_forms import as_posted
from tests.authoring.replay.cases import recorded
from tests.bookshop import bookshop
from tests.formats.books import again
from tests.gate.test_lookups_by_the_caller import Caller

AWKWARD = {
    "id": "{order_id}",
    "a.b": [1, "2", {"c": None}],
    "d": "007",
    "e": "true",
    "f": None,
    "g": "",
    "h": {},
}


@pytest.fixture
def caller(db):
    document = bookshop()
    document["actions"]["ACT_STOCK"] = {"level": "read", "tool": "get_stock", "params": ["order_id"]}
    document["levels"]["read"] = {"effect": False}
    document["lookups"]["other"] = {"tool": "get_other", "arguments": AWKWARD, "not_found": "Gone"}
    return Caller(document)


@pytest.fixture
def author(caller):
    return person("ada", caller.agent, "author")


@pytest.fixture
def draft(caller, author):
    return copy_version(source=caller.agent.live, user=author)


@pytest.mark.parametrize("ending", ["xlsx", "yaml", "json", "dmn"])
def test_every_format_carries_a_tool_and_its_arguments(ending):
    document = bookshop()
    document["lookups"]["order"] |= {"arguments": AWKWARD, "not_found": "Gone"}
    document = engine.build(document).document
    assert again(document, ending).rulebook.document["lookups"] == document["lookups"]


def test_the_form_keeps_a_tool_lookup_fills_in_a_new_one_and_refuses_an_effect(draft, author):
    client, before = signed_in(author), document_of(draft)
    url = draft.url("entry", "lookups", draft.entries.get(section="lookups", name="other").pk)
    assert client.post(url, as_posted(client.get(url))).status_code == 302
    assert document_of(draft) == before
    url = draft.url("new-entry", "lookups")
    new = as_posted(client.get(url)) | {"key": "stock", "through": "tool"}
    assert "which has an effect" in words(client.post(url, new | {"tool": "refund_order"}))
    client.post(url, new | {"tool": "get_stock"})
    assert document_of(draft)["lookups"]["stock"] == {
        "tool": "get_stock",
        "arguments": {"order_id": "{order_id}"},
    }


def test_the_live_simulator_takes_a_typed_result(draft, author):
    client = signed_in(author)
    given = {"mode": "live", "intent": "refund_order", "field:order_id": "7", "field:customer_id": "c1"}
    assert "Only the agent can run get_order" in words(client.post(draft.url("simulator"), given))
    page = client.post(draft.url("simulator"), given | {"lookup:order": "null", "run": ""})
    assert "I can't find that order on your account." in words(page)


@pytest.mark.parametrize(
    ("change", "result"),
    [
        ({"description": "An order"}, "same"),
        ({"tool": "get_purchase"}, "unknown"),
        ({"arguments": {"order_id": "{order_id}", "archived": True}}, "unknown"),
        ({"not_found": "Gone"}, "unknown"),
    ],
)
def test_a_replay_reuses_a_result_only_for_the_same_call(caller, change, result):
    document = bookshop()
    document["lookups"]["order"] |= change
    assert replay(recorded(caller.ask()), engine.build(document)).contrast.result == result
