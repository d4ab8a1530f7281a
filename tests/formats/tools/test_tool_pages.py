import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from rules_app import engine
from rules_app.models import Agent
from tests.agents import document_of, person, signed_in, words
from tests.formats.pages import make_draft
from tests.formats.tools.definitions import SHOP_API, TEXT, WHOLE, function, record


def give(client, base, definitions):
    return client.post(
        "/agents/desk/tools/", {"text": engine.dump_json(definitions), "base": base.pk}, follow=True
    )


def pick(client, page, **choices):
    data = {name.replace("_", "-"): value for name, value in choices.items()}
    return client.post(page.wsgi_request.path, data, follow=True)


def test_only_the_picked_operations_of_an_upload_join_a_draft_of_the_live_version(desk, author):
    client = signed_in(author)
    data = {"definitions": SimpleUploadedFile("shop.yaml", SHOP_API.encode()), "base": desk.live_id}
    page = client.post("/agents/desk/tools/", data, follow=True)
    assert "A GET is usually read-only" in words(page)
    assert "Tick from 1 to 200 tools" in words(pick(client, page))
    assert "not one of the available choices" in words(pick(client, page, pick_0="on", connection="other"))
    make_draft(client, pick(client, page, pick_2="on", connection="shop"))
    actions = document_of(desk.versions.latest("number"))["actions"]
    assert actions.keys() - document_of(desk.live)["actions"].keys() == {"ACT_REFUND_ORDER"}
    assert actions["ACT_REFUND_ORDER"]["run"]["connection"] == "shop"


@pytest.mark.parametrize("tick", [{}, {"own_question_counts": "on"}])
def test_the_agents_own_question_counts_only_if_it_is_ticked(desk, author, tick):
    client = signed_in(author)
    page = give(client, desk.live, [function("a", x=TEXT)])
    assert "Let the agent's own question count" in words(page)
    make_draft(client, client.post(page.wsgi_request.path, {"pick-0": "on"} | tick, follow=True))
    assert ("own_question_counts" in document_of(desk.versions.latest("number"))) is bool(tick)


def test_importing_again_shows_what_changed_and_what_is_gone(desk, author):
    client = signed_in(author)
    page = give(client, desk.live, [function("a", x=TEXT), function("b"), function("c")])
    preview = pick(client, page, pick_0="on", pick_1="on", pick_2="on")
    assert "tool's definition as imported now" in words(preview)
    make_draft(client, preview)
    text = words(give(client, desk.versions.latest("number"), [function("a", x=WHOLE), function("b")]))
    assert "Changed `x` has another type." in text and "Unchanged" in text
    assert "not in this file, and left as they are: c." in text


@pytest.mark.parametrize(
    ("text", "message"), [("", "Paste the definitions, or"), ("hello", "holds no tools")]
)
def test_no_agent_is_made_from_what_is_not_tools(db, text, message):
    page = signed_in(person("root", is_superuser=True)).post(
        "/new-agent/tools/", {"name": "Shop", "text": text}
    )
    assert message in words(page) and not Agent.objects.exists()


def test_definitions_are_their_uploaders_alone(desk, author):
    page = give(signed_in(author), desk.live, [function("a")])
    assert "have expired" in words(
        signed_in(person("bo", desk, "author")).get(page.wsgi_request.path, follow=True)
    )


def test_the_proposed_evidence_is_shown_and_can_be_changed(desk, author):
    client = signed_in(author)
    page = give(client, desk.live, [function("pay", parts={"items": record(memo=TEXT, fee=WHOLE)})])
    assert "parts[].memo" in words(page)
    assert "from its menu" in words(pick(client, page, pick_0="on", evidence_0="everywhere"))
    make_draft(client, pick(client, page, pick_0="on", evidence_0="user", unit_1="cents"))
    assert document_of(desk.versions.latest("number"))["fields"]["parts"]["items"]["properties"] == {
        "memo": TEXT | {"evidence": "user"},
        "fee": WHOLE | {"evidence": "derived", "unit": "cents"},
    }


def test_a_hand_off_starts_at_a_level_that_needs_no_confirmation(desk, author):
    page = give(signed_in(author), desk.live, [function("transfer_to_human"), function("transfer_funds")])
    assert [row.choice.value() for row in page.context["form"].rows] == ["none", ""]
