"""A lookup's sample keeps an answer's form, and nothing that is about a person."""

from decimal import Decimal
from urllib.parse import parse_qsl

import pytest

from rules_app import engine
from rules_app.authoring.editor.samples.masking import sample_with
from rules_app.authoring.editor.samples.outline import outline
from tests.agents import document_of, signed_in, words
from tests.engine.books import book
from tests.open_forms import OpenForm

CATALOG = book("""
lookups: {user: {}}
fields: {plan: {type: string, from: state, expr: user.care.plan, sensitive: true}}
rules: []
""").catalog
ANSWER = {
    "name": "Mia Quill",
    "born": "1990-04-05",
    "seen": "2026-11-30T08:15:42.123+01:00",
    "zip": 78750,
    "lat": Decimal("48.8584"),
    "status": "active",
    "type": "mia.quill@example.org",
    "total": Decimal("19.90"),
    "care": {"plan": "dialysis"},
    "cards": {"card_mia": {"id": "card_mia", "source": "gift_card"}, "card_4421": {"brand": "visa"}},
    "friends": {"Noor Quill": {"close": True}},
    "wallets": {"wallet_mia": {"open": True}},
    "address": {"billing": {"same": True}},
    "points": {"noor@example.org": 312},
    "legs": [{"price": 1}, {"price": 2}, {"price": 3}, {"price": 4, "seat": "12F"}],
}


def test_only_what_is_known_to_be_harmless_is_kept():
    assert sample_with(None, ANSWER, "user", CATALOG) == {
        "name": "(masked)",
        "born": "2025-01-15",
        "seen": "2025-01-15T12:00:00Z",
        "zip": 1,
        "lat": Decimal("1.5"),
        "status": "active",
        "type": "(masked)",
        "total": Decimal("19.90"),
        "care": {"plan": "(masked)"},
        "cards": {"id_1": {"id": "(masked)", "source": "gift_card"}, "id_2": {"brand": "(masked)"}},
        "friends": {"id_1": {"close": True}},
        "wallets": {"id_1": {"open": True}},
        "address": {"billing": {"same": True}},
        "points": {"id_1": 1},
        "legs": [{"price": 1}, {"price": 2}, {"price": 4, "seat": "(masked)"}],
    }


def test_another_answer_adds_its_keys_and_fills_in_nulls():
    first = sample_with(None, {"status": "paid", "shipped": None, "lines": []}, "user", CATALOG)
    later = {"status": "sent", "shipped": "2026-01-02", "lines": [{"qty": 2}], "gift": False}
    assert sample_with(first, later, "user", CATALOG) == later | {"status": "paid", "shipped": "2025-01-15"}


def test_each_value_leads_to_a_field_that_gives_its_type_on_that_answer():
    lookups = {"user": {"sample": sample_with(None, ANSWER, "user", CATALOG)}}
    lines = outline(engine.build({"lookups": lookups, "rules": []}).catalog, "user")
    links = [dict(parse_qsl(line.query)) for line in lines if line.query]
    fields = {f"f{n}": link | {"from": "state"} for n, link in enumerate(links)}
    rulebook = engine.build({"lookups": lookups, "fields": fields, "rules": []})
    facts = rulebook.facts(rulebook.situation({"state": {"user": ANSWER}, "now": "2026-12-01T07:15:42.123Z"}))
    facts.resolve(fields)
    values = {field["label"]: facts.values.get(name) for name, field in fields.items()}
    expected = {"User found": True, "Total": Decimal("19.90"), "Days since seen": 1, "Number of legs": 4}
    expected |= {"Total price": 10, "Any source": True, "Status": "active"}
    assert expected.items() <= values.items()
    assert str(values["Born"]) == "1990-04-05"


@pytest.fixture
def give(draft, author):
    def give(way, **more):
        url = draft.url("lookup-sample", draft.entries.get(section="lookups").pk)
        page = words(signed_in(author).post(url, {"way": way, **more}, follow=True))
        return page, document_of(draft)["lookups"]["order"].get("sample")

    assert give("remove")[1] is None
    return give


ORDER = {
    "order_id": "(masked)",
    "customer_id": "(masked)",
    "status": "paid",
    "total": Decimal("20.5"),
    "refunded": False,
}


def test_a_sample_is_fetched(give, shop):
    assert "Nothing was found" in give("fetch", **{"field:order_id": "A9999"})[0]
    assert "order_id has no value" in give("fetch")[0]
    assert give("fetch", **{"field:order_id": "A1001"})[1] == ORDER


def test_a_sample_is_taken_from_recent_requests(give, gate):
    assert "None of this agent's last 200 requests" in give("recent")[0]
    gate.refund("A1001")
    assert give("recent")[1] == ORDER


def test_a_sample_is_pasted_and_shows_the_keys_that_it_lacks(give, draft):
    assert "cannot be read" in give("paste", answer='{"status": ')[0]
    assert "Paste a whole answer" in give("paste", answer="hello")[0]
    assert (
        "over 20,000 characters"
        in give("paste", answer="\n".join(f"{'k' * (n % 50)}{'z' * (n // 50)}a: 1" for n in range(600)))[0]
    )
    page, sample = give("paste", answer='{"status": "paid", "totals": 5, "name": "Mia Quill"}')
    assert sample == {"status": "paid", "totals": 1, "name": "(masked)"}
    assert "status : paid Status" in page and "Quill" not in page
    findings = engine.analyze(engine.build(document_of(draft))).findings
    assert any("Did you mean `totals`?" in finding.message for finding in findings)


def test_a_value_of_the_sample_opens_a_form_that_is_ready_to_save(draft, author):
    lines = outline(engine.build(document_of(draft)).catalog, "order")
    url = f"{draft.url('new-entry', 'fields')}?{next(line.query for line in lines if line.key == 'refunded')}"
    assert OpenForm(signed_in(author), url, "expr").send().status_code == 302
    made = {"label": "Refunded", "type": "boolean", "from": "state", "expr": "order.refunded"}
    assert document_of(draft)["fields"]["refunded"] == made
