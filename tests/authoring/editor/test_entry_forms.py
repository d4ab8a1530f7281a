import pytest
from django import forms

from rules_app import engine
from rules_app.authoring.editor.forms import FORMS
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import EXAMPLES
from tests.agents import document_of, person, publish, signed_in, words


def as_posted(response):
    """What a browser would send for the entry form on a page, untouched."""
    form, posted = response.context["form"], {"token": response.context["token"]}
    for one in [form, *([form.rows.management_form, *form.rows] if form.rows is not None else [])]:
        for field in one:
            value = field.value()
            if isinstance(field.field, forms.MultipleChoiceField):
                posted[field.html_name] = value or []
            elif isinstance(field.field, forms.BooleanField):
                posted |= {field.html_name: "on"} if value else {}
            elif value is None and field.widget_type == "select":
                posted[field.html_name] = field.field.choices[0][0]
            else:
                posted[field.html_name] = "" if value is None else value
    return posted


@pytest.fixture
def client(author):
    return signed_in(author)


@pytest.fixture
def save(client, draft):
    def save(section, entry_name=None, **changes):
        entry = draft.entries.get(section=section, name=entry_name) if entry_name is not None else None
        url = draft.url("entry", section, entry.pk) if entry else draft.url("new-entry", section)
        return client.post(url, as_posted(client.get(url)) | changes)

    return save


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
@pytest.mark.sweep
def test_opening_and_saving_any_form_of_an_example_changes_nothing(db, example):
    document = engine.load(example.rulebook).document
    agent = publish(document)
    user = person("ada", agent, "author")
    draft, client = copy_version(source=agent.live, user=user), signed_in(user)
    for entry in draft.entries.exclude(section="policy"):
        if entry.section in ("fields", "tables", "actions") or entry.position < 4:
            url = draft.url("entry", entry.section, entry.pk)
            response = client.post(url, as_posted(client.get(url)))
            assert response.status_code == 302, (entry, response.context["form"].errors)
    assert document_of(draft) == document
    assert not draft.edits.exists()


def test_renaming_a_field_carries_through_and_can_be_undone(save, client, draft):
    before = document_of(draft)
    assert save("fields", "order_id", key="reference").status_code == 302
    after = document_of(draft)
    assert after["fields"]["reference"]["formerly"] == ["order_id"]
    assert engine.dump_json(after).lower().count("order_id") == 1
    assert after["lookups"]["order"]["get"] == "/orders/{reference}"
    assert after["rules"][2]["fallback"] == "ASK_REFERENCE"
    client.post(draft.url("undo"))
    assert document_of(draft) == before


@pytest.mark.parametrize(
    ("section", "name"),
    [
        ("intents", "refund"),
        ("lookups", "order"),
        ("actions", "ACT_REFUND"),
        ("levels", "irreversible"),
        ("fields", "total"),
    ],
)
def test_whatever_is_renamed_the_scenarios_still_pass(save, draft, section, name):
    assert save(section, name, key="renamed").status_code == 302
    document = document_of(draft)
    assert "renamed" in document[section]
    assert engine.analyze(engine.build(document)).blocking == []


def test_renaming_a_value_reaches_the_cells(client, draft):
    client.post(
        draft.url("rename-value", draft.entries.get(name="status").pk), {"old": "paid", "new": "settled"}
    )
    assert document_of(draft)["rules"][4]["when"]["status"] == ["settled", "delivered"]


def test_deleting_something_in_use_names_its_users(client, draft):
    def delete(name):
        entry = draft.entries.get(name=name)
        return words(
            client.post(
                draft.url("delete-entry", entry.section, entry.pk), {"token": entry.token}, follow=True
            )
        )

    assert "action ACT_REFUND invariant Large refunds need staff rule R4" in delete("total")
    assert "Deleted intent chitchat" in delete("chitchat")
    assert "total" in document_of(draft)["fields"]


def test_a_change_that_would_break_a_rule_names_the_rule(save):
    assert "rule R4, when.status: unknown value `paid`" in words(
        save("fields", "status", values="shipped\ndelivered")
    )


def test_a_problem_is_shown_on_its_own_input_and_the_typing_is_kept(save):
    form = save("fields", key="big", type="boolean", source="state", expr="totl > 5").context["form"]
    assert "did you mean `total`" in form.errors["expr"][0]
    assert form["expr"].value() == "totl > 5"
    assert "is taken" in save("fields", key="total").context["form"].errors["key"][0]


def test_a_stale_form_is_refused_keeps_its_typing_and_can_then_be_saved(save, client, draft):
    url = draft.url("entry", "intents", draft.entries.get(name="refund").pk)
    mine = as_posted(client.get(url)) | {"description": "Mine"}
    save("intents", "refund", description="Theirs")
    refused = client.post(url, mine)
    assert "Someone changed this" in words(refused)
    assert document_of(draft)["intents"]["refund"]["description"] == "Theirs"
    client.post(url, as_posted(refused) | {"keep-description": "mine"})
    assert document_of(draft)["intents"]["refund"]["description"] == "Mine"


def test_a_list_of_objects_is_described_in_rows(save, draft):
    rows = [("item.size", "enum", "S, no, 007"), ("item", "object", "")]
    posted = {
        f"rows-{n}-{key}": value
        for n, row in enumerate(rows)
        for key, value in zip(("path", "type", "values"), row, strict=True)
    }
    save("fields", key="lines", type="list", **posted, **{"rows-TOTAL_FORMS": 3})
    size = {"type": "enum", "values": ["S", "no", "007"]}
    assert document_of(draft)["fields"]["lines"]["items"] == {"type": "object", "properties": {"size": size}}


def test_a_precheck_is_removed_by_leaving_its_row_out(save, draft):
    assert save("actions", "ACT_REFUND", **{"rows-0-expr": "", "rows-0-message": ""}).status_code == 302
    assert "prechecks" not in document_of(draft)["actions"]["ACT_REFUND"]


def test_an_invariant_is_written_in_a_form_and_checked_at_once(save, client, draft):
    save("invariants", name="No small refunds", kind="never", never=["ACT_REFUND"], **{"when:total": "< 5"})
    page = words(client.get(draft.url("entries", "invariants")))
    assert "Total is under 5 Never: Refund an order broken" in page


def test_the_first_intent_of_a_bare_table_brings_along_those_in_use(db):
    agent = publish({"rules": [{"id": "R1", "when": {"intent": "track"}, "action": "ACT_REFUSE"}]})
    user = person("ada", agent, "author")
    draft = copy_version(source=agent.live, user=user)
    signed_in(user).post(draft.url("new-entry", "intents"), {"key": "refund"})
    assert list(document_of(draft)["intents"]) == ["track", "refund"]


def test_an_action_is_made_a_sequence_by_listing_its_steps(save, draft):
    assert "did you mean" in words(
        save("actions", key="ACT_BOTH", level="none", steps="ACT_TRAK, ACT_REFUND")
    )
    assert save("actions", key="ACT_BOTH", level="none", steps="ACT_TRACK, ACT_REFUND").status_code == 302
    assert save("actions", "ACT_BOTH").status_code == 302
    assert document_of(draft)["actions"]["ACT_BOTH"] == {
        "level": "none",
        "steps": ["ACT_TRACK", "ACT_REFUND"],
    }


def test_the_action_form_keeps_a_test_of_success_and_rewording(save, draft):
    assert "did you mean `result`" in words(save("actions", "ACT_TRACK", success="reslt.ok"))
    assert save("actions", "ACT_TRACK", success="result.ok", reword="on").status_code == 302
    assert save("actions", "ACT_TRACK").status_code == 302
    action = document_of(draft)["actions"]["ACT_TRACK"]
    assert (action["success"], action["reword"]) == ("result.ok", True)


@pytest.mark.parametrize(
    ("typed", "stored"), [("order: result", {"order": "result"}), ("{}", {}), ("", None)]
)
def test_an_action_says_what_it_changes_or_that_it_changes_nothing(save, draft, typed, stored):
    name = next(
        name for name, action in engine.build(document_of(draft)).catalog.actions.items() if action.effect
    )
    assert save("actions", name, changes=typed).status_code == 302
    assert save("actions", name).status_code == 302
    assert document_of(draft)["actions"][name].get("changes") == stored
    assert "unknown lookup" in words(save("actions", name, changes="nothing: result"))
    assert save("actions", name, changes="just words").status_code != 302


@pytest.mark.parametrize(
    ("section", "inputs", "name"),
    [
        ("fields", {"label": "Café’s total, in €"}, "cafes_total_in"),
        ("fields", {"label": "24-hour window"}, "field_24_hour_window"),
        ("fields", {"label": "Order"}, "field_order"),
        ("fields", {"label": "History"}, "field_history"),
        ("fields", {"label": "订单 id"}, "field_1"),
        ("intents", {"label": "Ask for a voucher"}, "ask_for_a_voucher"),
        ("actions", {"name": "Give a voucher", "level": "none"}, "ACT_GIVE_A_VOUCHER"),
    ],
)
def test_a_new_entrys_name_is_made_from_its_label(save, draft, section, inputs, name):
    assert "Give it a label or a name" in words(save(section))
    assert save(section, **inputs).status_code == 302
    assert save(section, name, key="", label="Other", name="Other").status_code == 302
    assert name in document_of(draft)[section]


@pytest.mark.parametrize("form", [form for form in FORMS.values() if form.sections])
def test_sections_hold_every_input_once(form):
    placed = [name for section in form.sections for name in section.names.replace("|", " ").split()]
    assert sorted(placed) == sorted([*form.base_fields, *["rows"] * bool(form.row_form)])
