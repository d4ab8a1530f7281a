from rules_app import engine
from rules_app.authoring.transcripts.replays import start_replays
from rules_app.authoring.versions.drafts import store_draft
from rules_app.models import Version
from rules_app.store.versions import analysis_of
from tests.agents import database_dump, document_of, person, publish, run_jobs, signed_in, words
from tests.authoring.transcripts.chats import agent, call, customer, document, keep, refund, verdicts
from tests.authoring.versions.steps import change

SECRETS = (
    "mina@example.com",
    "4111 1111 1111 1111",
    "Osprey Cottage",
    "1987-04-12",
    "April",
    "Tern9",
    "731942",
)


def book():
    """Its rules read sensitive values, so verdicts on masked text would differ."""
    desk = document()
    desk["fields"] |= {
        "born": {"type": "date", "from": "user", "sensitive": True, "optional": True},
        "house": {"type": "string", "from": "state", "sensitive": True, "expr": "order.house"},
        "code": {"type": "integer", "from": "context", "sensitive": True},
    }
    desk["actions"]["ACT_REFUND"]["params"].append("born")
    desk["rules"][4]["when"] |= {"house": {"not": ["nowhere"]}, "code": {"gt": 5}}
    desk["scenarios"] = []
    return desk


def chat():
    order = {
        "customer_id": "mina_k",
        "status": "paid",
        "total": 20,
        "refunded": False,
        "house": "Osprey Cottage",
    }
    messages = [
        customer("Refund A1001 for Osprey Cottage. I'm mina@example.com, and paid by 4111 1111 1111 1111."),
        *call("track_order", {"order_id": "A1001"}, order),
        agent("When were you born? Is there anything to add?"),
        customer("On 12 April 1987. Add Tern9."),
        agent("Thank you. I have April 12th, 1987."),
        *call(
            "refund_order",
            {"order_id": "A1001", "born": "1987-04-12", "note": "Tern9"},
            "Sent to Osprey Cottage",
        ),
        *call("write_to_mina@example.com", {}, "Done"),
    ]
    return {
        "id": "mina@example.com",
        "messages": messages,
        "context": {"customer_id": "mina_k", "code": 731942},
    }


def leaks(text):
    return [secret for secret in SECRETS if secret in text]


def pages(user, version, kept):
    one = version.url("transcript", kept.pk, 1)
    addresses = (version.url("transcript-set", kept.pk), one, f"{one}?table=2")
    return [signed_in(user).get(address) for address in addresses]


def test_pages_and_rows_hide_sensitive_values_and_the_verdicts_use_them(db):
    desk = publish(book())
    kept = keep(desk, chat())
    start_replays(transcripts=kept, versions=[desk.live], actor="ada")
    run_jobs()
    assert verdicts(desk.live) == [("allowed", "R3"), ("unconfirmed", "R5"), ("refused", "")]
    shown = pages(person("vi", desk, "viewer"), desk.live, kept)
    assert leaks("".join(page.text for page in shown) + database_dump()) == []
    assert "Refund A1001 for [masked:" in words(shown[1])
    assert [row.rule.id for row in shown[2].context["grid"].rows if row.state == "matched"] == ["R5"]


def test_a_draft_cannot_unmask_what_the_live_version_hides(db):
    desk, open_book = publish(book()), book()
    for field in open_book["fields"].values():
        field.pop("sensitive", None)
    draft = store_draft(agent=desk, rulebook=engine.build(open_book), actor="ada", origin="a test")
    shown = pages(person("vi", desk, "viewer"), draft, keep(desk, chat()))
    assert leaks("".join(page.text for page in shown)) == []


def save(user, version, kept, number, **fields):
    client = signed_in(user)
    seen = {
        "call": number,
        "behaviour": client.get(version.url("transcript", kept.pk, 1)).context["behaviour"],
    }
    return words(client.post(version.url("transcript-scenario", kept.pk, 1), seen | fields, follow=True))


def test_a_call_becomes_a_scenario_that_passes_and_keeps_nothing_of_the_customer(db):
    desk = publish(book())
    ada, kept = person("ada", desk, "author"), keep(desk, chat())
    assert "in a new draft, version 2" in save(ada, desk.live, kept, 2)
    draft = Version.objects.get(number=2)
    (scenario,) = document_of(draft)["scenarios"]
    assert scenario["name"] == "Refund an order: R5 Ordinary refund"
    assert (scenario["expect"]["outcome"], scenario["expect"]["action"]) == ("hold", "ACT_REFUND")
    assert [result.passed for result in analysis_of(draft).scenarios] == [True]
    text = engine.dump_json(scenario)
    assert leaks(text) == [] and "mina" not in text and "[masked" not in text
    assert "already has this case" in save(ada, draft, kept, 2)
    assert "did not decide this call" in save(ada, draft, kept, 3)


def test_a_verdict_that_the_author_did_not_see_is_not_saved(desk, draft, author):
    kept = keep(desk, refund("one"))
    seen = signed_in(author).get(draft.url("transcript", kept.pk, 1)).context["behaviour"]
    change(draft, author, "R4", "when:total", "> 10")
    assert "The draft has changed" in save(author, draft, kept, 2, behaviour=seen)
    assert len(document_of(draft)["scenarios"]) == 1
