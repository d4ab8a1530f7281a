from rules_app import engine
from rules_app.models import Version
from rules_app.store.versions import analysis_of
from tests.agents import Gate, document_of, person, publish, refund_desk, signed_in, words
from tests.authoring.replay.cases import address, with_limit
from tests.authoring.versions.steps import change, step


def save(user, answer, version="", **fields):
    fields = {"name": "From a request", "choice": "action:ACT_REFUND"} | fields
    return signed_in(user).post(f"{address(answer)}?version={version}", fields, follow=True)


def passes(number):
    return [one.passed for one in analysis_of(Version.objects.get(number=number)).scenarios]


def test_the_right_outcome_blocks_a_draft_until_its_rule_is_mended(gate, author):
    publish(with_limit(5000))
    assert "Saved the scenario" in words(save(author, gate.refund("A1002"), requires=["approval"]))
    draft = Version.objects.get(number=3)
    assert document_of(draft)["scenarios"][-1]["expect"]["requires"] == ["confirmation", "approval"]
    assert passes(3) == [True, False] and "cannot be published" in step("submit", draft, author)
    change(draft, author, "R4", "when:total", "> 500")
    assert passes(3) == [True, True]


def test_each_kind_of_request_makes_a_scenario_that_passes_as_it_happened(gate, author, draft):
    cases = [
        (gate.refund(), "action:ACT_REFUND"),
        (gate.refund("A1003"), "no_match"),
        (gate.refund("A1004"), "action:ACT_REFUSE"),
        (gate.refund("A1005"), "reply"),
        (gate.refund("A9999"), "action:ACT_SEND_MESSAGE"),
        (gate.decide("track"), "ask"),
    ]
    for answer, choice in cases:
        save(author, answer, draft.number, name=choice, choice=choice)
    assert passes(draft.number) == [True] * 7


def test_a_scenario_keeps_nothing_of_the_customer(gate, author, shop):
    order = {"order_id": "A7345", "customer_id": "maria_k", "email": "maria@example.com", "phone": 5550142}
    shop.data["orders"]["A7345"] = shop.data["orders"]["A1001"] | order
    save(author, gate.decide("refund", {"order_id": "A7345", "note": "flat 9b"}, customer="maria_k"))
    text = engine.dump_json(document_of(Version.objects.get(number=2))["scenarios"][-1]["given"])
    assert passes(2) == [True, True] and "20.5" in text
    assert [one for one in ("A7345", "maria", "5550142", "flat 9b", "[masked") if one in text] == []


def test_a_refusal_keeps_the_form_and_leaves_no_draft(gate, author):
    taken = refund_desk()["scenarios"][0]["name"]
    page = save(author, gate.refund(), name=taken)
    assert "already has a scenario of that name" in words(page) and f'value="{taken}"' in page.text
    assert "Select a valid choice" in words(save(author, gate.refund(), choice="action:ACT_NOPE"))
    assert Version.objects.count() == 1


def test_only_an_author_saves_one(desk):
    assert save(person("vi", desk, "viewer"), Gate(desk).refund()).status_code == 403


def test_the_form_starts_from_what_the_replayed_version_does(gate, author):
    publish(with_limit(5000))
    too_easily = gate.refund("A1002")
    pages = [signed_in(author).get(address(too_easily), {"version": number}) for number in (2, 1)]
    assert [list(page.context["form"]["requires"].value()) for page in pages] == [
        ["confirmation"],
        ["confirmation", "approval"],
    ]
