import time

import pytest
from django.urls import reverse

from audit_app.incidents.services import open_incident
from console.models import User
from rules_app.authoring.agents import views
from rules_app.authoring.editor.entries import delete_entry, save_entry
from rules_app.models import Connection
from tests.agents import at_once, document_of, person, signed_in, words
from tests.open_forms import OpenForm


@pytest.fixture
def clients(desk, author):
    return signed_in(author), signed_in(person("bob", desk, "author"))


@pytest.fixture
def both(clients, draft):
    """One entry's form, as two authors have it open."""

    def both(section, name=""):
        url = draft.url("entry", section, draft.entries.filter(section=section, name=name)[0].pk)
        return [OpenForm(client, url, "token") for client in clients]

    return both


def saved(form):
    response = form.send()
    assert response.status_code == 302, words(response)


def refund(draft):
    return document_of(draft)["actions"]["ACT_REFUND"]


def checks(draft):
    return [check["expr"] for check in refund(draft).get("prechecks", [])]


def test_the_second_authors_save_keeps_the_first_ones_precheck(both, draft):
    (first, second), before = both("actions", "ACT_REFUND"), checks(draft)
    saved(first.add_row(expr="total < 900", message="Too much."))
    page = second.fill(name="Pay back").send(follow=True)
    assert "someone else changed “Prechecks”" in words(page)
    assert (checks(draft), refund(draft)["name"]) == ([*before, "total < 900"], "Pay back")


def test_rows_ticks_and_lines_that_each_adds_or_removes_are_all_kept(both, draft):
    first, second = both("actions", "ACT_REFUND")
    saved(first.add_row(expr="total < 900", message="Too much.").fill(needs="status"))
    second.add_row(expr="total > 0", message="Nothing to pay.")
    saved(second.fill(needs="own_order", rows__0__expr="", rows__0__message=""))
    assert sorted(checks(draft)) == ["total < 900", "total > 0"]
    assert sorted(refund(draft)["needs"]) == ["own_order", "status"]
    first, second = both("intents", "refund")
    for form, line in ((first, "Money back"), (second, "Pay me")):
        saved(form.fill(examples=f"{form.values['examples'][0]}\r\n{line}"))
    assert {"Money back", "Pay me"} < set(document_of(draft)["intents"]["refund"]["examples"])


@pytest.mark.parametrize(("choice", "label"), [("mine", "Second's"), ("theirs", "First's")])
def test_a_clash_is_shown_side_by_side_and_only_it_is_decided_by_the_choice(both, draft, choice, label):
    first, second = both("actions", "ACT_REFUND")
    saved(first.fill(name="First's").add_row(expr="total < 900", message="Too much."))
    stored = refund(draft)
    refused = second.fill(name="Second's", description="Why").send()
    assert "Label changed in both Yours Second's Theirs, saved meanwhile First's" in words(refused)
    assert refund(draft) == stored
    saved(second.shown_again(refused).fill(keep__name=choice))
    assert refund(draft) == stored | {"name": label, "description": "Why"}


def test_a_choice_does_not_cover_a_change_made_after_it_was_offered(both, draft):
    first, second = both("actions", "ACT_REFUND")
    saved(first.fill(name="First's"))
    again = second.shown_again(second.fill(name="Second's").send())
    saved(both("actions", "ACT_REFUND")[0].fill(name="First's better one"))
    assert "First's better one" in words(again.fill(keep__name="mine").send())
    assert refund(draft)["name"] == "First's better one"


def test_one_precheck_changed_by_both_is_a_clash_that_spares_the_others(both, draft):
    first, second = both("actions", "ACT_REFUND")
    saved(first.fill(rows__0__expr="total < 1").add_row(expr="total < 900", message="Too much."))
    refused = second.fill(rows__0__expr="total < 2").send()
    assert "Prechecks changed in both" in words(refused)
    saved(second.shown_again(refused).fill(keep__rows="mine"))
    assert checks(draft) == ["total < 2", "total < 900"]


def test_a_choice_that_would_hide_a_colleagues_change_is_a_clash(both, draft):
    first, second = both("actions", "ACT_REFUND")
    saved(first.fill(run="/v2/refunds"))
    refused = second.fill(method="").send()
    assert "Path: /v2/refunds" in words(refused)
    saved(second.shown_again(refused).fill(keep__method="theirs"))
    assert refund(draft)["run"]["post"] == "/v2/refunds"


def test_a_rename_made_meanwhile_is_not_taken_back(both, draft):
    action, invariant = both("actions", "ACT_REFUND")[1], both("invariants")[1]
    saved(both("fields", "total")[0].fill(key="amount"))
    saved(action.fill(description="Why"))
    saved(invariant.fill(**{"when:total": "> 7"}))
    assert "amount" in refund(draft)["params"]
    assert document_of(draft)["invariants"][0]["when"]["amount"] == {"gt": 7}


def test_a_condition_on_a_field_that_was_deleted_meanwhile_is_not_dropped_unseen(both, draft, author):
    spare = save_entry(
        version=draft, user=author, section="fields", name="spare", data={"type": "integer", "from": "user"}
    )
    form, before = both("invariants")[1], document_of(draft)["invariants"]
    delete_entry(version=draft, user=author, section="fields", entry_id=spare.pk)
    assert "“spare” is no longer on this form. You had put: > 7" in words(
        form.fill(**{"when:spare": "> 7"}).send()
    )
    assert document_of(draft)["invariants"] == before


def test_rule_details_and_settings_merge_too(both, draft):
    first, second = both("rules", "R5")
    saved(first.fill(description="Agreed with finance").add_row(name="channel", value="chat"))
    saved(second.fill(stage="refunded"))
    rule = document_of(draft)["rules"][4]
    assert (rule["description"], rule["params"], rule["stage"]) == (
        "Agreed with finance",
        {"channel": "chat"},
        "refunded",
    )
    first, second = both("settings")
    saved(first.fill(history_days=90))
    saved(second.fill(name="Desk"))
    assert (document_of(draft)["history_days"], document_of(draft)["name"]) == (90, "Desk")


def test_the_limits_of_scoring_merge(clients, draft):
    first, second = (OpenForm(client, draft.url("scoring"), "threshold") for client in clients)
    saved(first.fill(threshold=7))
    saved(second.fill(max_items=3))
    assert document_of(draft)["workflow"] == {"threshold": 7, "max_items": 3}


@pytest.mark.parametrize(("section", "name"), [("rules", "R2"), ("invariants", ""), ("intents", "chitchat")])
def test_what_was_deleted_meanwhile_can_be_added_back_with_what_was_typed(both, draft, author, section, name):
    form, before = both(section, name)[1], document_of(draft)
    entry = draft.entries.filter(section=section, name=name)[0]
    delete_entry(version=draft, user=author, section=section, entry_id=entry.pk)
    key = "name" if section == "invariants" else "description"
    refused = form.fill(**{key: "Typed"}).send()
    assert "Someone deleted this" in words(refused)
    saved(form.shown_again(refused))
    place = name if section == "intents" else entry.position
    assert document_of(draft)[section][place] == before[section][place] | {key: "Typed"}


def test_a_line_break_that_an_input_cannot_show_outlives_a_save(both, draft, author):
    entry = draft.entries.get(name="ACT_REFUND")
    data = entry.data | {"description": "One\nTwo"}
    save_entry(version=draft, user=author, section="actions", name=entry.name, data=data, entry_id=entry.pk)
    saved(both("actions", "ACT_REFUND")[0].fill(description="OneTwo", name="Pay back"))
    assert refund(draft)["description"] == "One\nTwo"


@pytest.mark.django_db(transaction=True)
def test_two_saves_at_the_same_moment_are_both_kept(both, draft):
    forms = both("actions", "ACT_REFUND")
    at_once(2, lambda n: saved(forms[n].add_row(expr=f"total != {n}", message=f"Not {n}.")))
    assert {"total != 0", "total != 1"} < set(checks(draft))


@pytest.fixture
def two_administrators(desk):
    clients = [signed_in(person(name, is_superuser=True)) for name in ("ann", "ben")]
    return lambda url, having: [OpenForm(client, url, having) for client in clients]


def test_an_agents_settings_merge(two_administrators, desk):
    first, second = two_administrators(reverse("agent-settings", args=["desk"]), "shadow_days")
    saved(first.fill(approvals_needed=2))
    saved(second.fill(grant_minutes=5))
    desk.refresh_from_db()
    assert (desk.approvals_needed, desk.grant_minutes) == (2, 5)


def test_a_connection_merges_and_a_clash_asks_for_the_credential_again(two_administrators, desk):
    shop = Connection.objects.get()
    first, second = two_administrators(reverse("connection", args=[shop.pk]), "header")
    saved(first.fill(agents=desk.pk, header="X-First"))
    refused = second.fill(header="X-Second", secret="hunter2").send()
    assert "Type “Credential” again" in words(refused) and "hunter2" not in refused.text
    saved(second.shown_again(refused).fill(keep__header="mine"))
    assert (Connection.objects.get().header, list(shop.agents.all())) == ("X-Second", [desk])


def test_an_open_form_gives_back_no_access_that_was_taken_meanwhile(two_administrators, desk, author):
    first, second = two_administrators(reverse("user", args=[author.pk]), "email")
    saved(first.fill(is_active=None))
    saved(second.fill(email="ada@example.com"))
    assert User.objects.values_list("is_active", "email").get(pk=author.pk) == (False, "ada@example.com")
    first, second = two_administrators(reverse("people", args=["desk"]), "had")
    saved(first.fill(roles=["viewer"]))
    saved(second.fill(roles=["author", "approver"]))
    assert {one.role for one in author.memberships.all()} == {"viewer", "approver"}


def test_an_incidents_findings_merge(two_administrators):
    incident = open_incident(actor="ann", agent="desk", title="Refunds")
    first, second = two_administrators(incident.get_absolute_url(), "cause_words")
    saved(first.fill(cause_words="The limit was raised"))
    saved(second.fill(title="Large refunds"))
    incident.refresh_from_db()
    assert (incident.title, incident.cause_words) == ("Large refunds", "The limit was raised")


@pytest.mark.parametrize("knows_what_it_saw", [True, False])
def test_saving_again_without_choosing_erases_nothing(both, draft, knows_what_it_saw):
    first, second = both("actions", "ACT_REFUND")
    saved(first.fill(name="First's", rows__0__expr="total < 1").add_row(expr="total < 900", message="No."))
    stored = refund(draft)
    second.fill(name="Second's", rows__0__expr="total < 2", **{} if knows_what_it_saw else {"seen": None})
    for _ in range(3):
        refused = second.send()
        assert "Yours Second's Theirs, saved meanwhile First's" in words(refused)
        second = second.shown_again(refused)
    refused = second.fill(keep__name="mine").send()
    assert "Prechecks changed in both" in words(refused) and "Label changed" not in words(refused)
    assert refund(draft) == stored
    saved(second.shown_again(refused).fill(keep__rows="theirs"))
    assert refund(draft) == stored | {"name": "Second's"}


@pytest.mark.django_db(transaction=True)
def test_two_saves_of_settings_at_the_same_moment_are_both_kept(two_administrators, desk, monkeypatch):
    def slowly(**arguments):
        time.sleep(0.2)
        configure(**arguments)

    configure = views.configure_agent
    monkeypatch.setattr(views, "configure_agent", slowly)
    first, second = two_administrators(reverse("agent-settings", args=["desk"]), "shadow_days")
    forms = [first.fill(approvals_needed=2), second.fill(grant_minutes=5)]
    at_once(2, lambda n: saved(forms[n]))
    desk.refresh_from_db()
    assert (desk.approvals_needed, desk.grant_minutes) == (2, 5)
