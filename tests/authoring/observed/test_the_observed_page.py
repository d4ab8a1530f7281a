import html
import re
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from audit_app.models import RequestSummary
from audit_app.sealing.batches import seal_events
from audit_app.sealing.verification import verify_record
from audit_app.search.totals import totals_of
from rules_app import engine
from rules_app.authoring.replay.backtests import start_backtest
from rules_app.authoring.rollout.shadows import start_shadow
from rules_app.authoring.versions.drafts import store_draft
from rules_app.models import Agent, Comparison, Original, Request, Version
from rules_app.oversight.privacy.retention import set_retention
from rules_app.store.agents import create_agent
from tests.agents import (
    Gate,
    connect,
    database_dump,
    document_of,
    last_change,
    person,
    publish,
    refund_desk,
    run_jobs,
    run_out_of_time,
    signed_in,
    words,
)
from tests.fuzzing.story import CONTROLS, MARKUP
from tests.gate.test_observing import CALLS, SAID_NOTHING, observe, propose
from tests.oversight.privacy.traces import erase, everything

PAGE = "/agents/desk/observed/"


@pytest.fixture
def root(db):
    return signed_in(person("root", is_superuser=True))


@pytest.fixture
def bare(db):
    return Gate(observe(create_agent(actor="operator", slug="desk", name="Desk")))


@pytest.fixture
def watched(desk, gate):
    """The ids of nine observed calls, of which enforcing would have allowed one."""
    observe(desk)
    return [gate.report(propose(gate, tool, given, **more))["request_id"] for tool, given, more, _ in CALLS]


def draft_of(document):
    return store_draft(
        agent=Agent.objects.get(), rulebook=engine.build(document), actor="ada", origin="a test"
    )


def test_each_count_on_the_page_links_to_exactly_its_calls(watched, root):
    page = root.get(PAGE)
    assert "Of 9 calls that went through, enforcing would have stopped, held or changed 8." in words(page)
    stopped, uncovered = words(page).split("Calls that no rule covers")
    assert "Would be refused Rule R2 Someone else's order 1 1 Order id: A1004" in stopped
    assert "drop_tables" in uncovered and "Order id: A1003" in uncovered
    links = re.findall(r'href="([^"]+)"\s+data-requests="(\d+)"', page.text)
    assert len(links) > 12
    for href, count in links:
        assert len(root.get(html.unescape(href)).context["page"].rows) == int(count), href


def test_no_page_shows_an_observed_call_as_enforced(desk, watched, root, gate):
    observe(desk, False)
    gate.refund(conversation="enforced")
    refused, held = (words(root.get(f"/audit/requests/{watched[at]}/")) for at in (3, 2))
    assert "only observed, and went through as the agent made it. Would be refused" in refused
    assert "Missing from the record" not in held
    assert words(root.get("/audit/")).count("succeeded, only observed") == 9
    board = root.get("/agents/desk/dashboard/")
    assert "9 observed calls are left out" in words(board)
    everything = board.context["board"].everything()
    assert everything.requests == len(root.get(everything.href).context["page"].rows) == 1
    seal_events()
    assert verify_record(actor="root").findings == []


def test_sums_have_what_ran_and_not_what_the_rules_chose(desk, gate):
    observe(desk)
    gate.report(propose(gate, "refund_order", {"order_id": "A1004"}))
    gate.report(propose(gate, "refund_order", {"order_id": "A1001", "total": 7}))
    assert totals_of(RequestSummary.objects.all()).shares["succeeded"].sums == {"total": 142}


def test_every_page_of_the_agent_says_that_it_observes(desk, watched, root):
    pages = [
        "/",
        "/agents/desk/",
        desk.live.url("rules"),
        "/audit/?agent=desk",
        f"/audit/requests/{watched[0]}/",
    ]
    assert all("Observing, not enforcing" in words(root.get(page)) for page in pages)
    outsider = signed_in(person("outsider"))
    assert "Observing" not in words(outsider.get("/audit/?agent=desk"))
    root.post("/agents/desk/rollout/mode/", {"mode": "enforce"})
    assert (last_change()["actor"], last_change()["summary"]) == ("root", "Began to enforce the rules")
    assert not any("Observing, not enforcing" in words(root.get(page)) for page in pages)


def test_a_draft_has_the_tools_that_were_seen_and_none_of_their_values(bare, root):
    calls = [
        {
            "order_id": "A1001",
            "amount": 20,
            "phone": 4155550123,
            "items": [{"sku": "x1", "count": 2}],
            "by": {"A1001": 1},
        },
        {
            "order_id": "A1002",
            "amount": 30,
            "phone": 4155550124,
            "items": [],
            "by": {},
            "gift": True,
            "memo": None,
        },
    ]
    for arguments in calls:
        bare.report(propose(bare, "refund", arguments))
    bare.report(propose(bare, "refund", {"order": "made up"}), "failed")
    bare.report(propose(bare, "imagined", {}), "failed")
    ticked = re.findall(r'name="tool"\s+value="(\w+)"\s+checked', root.get(PAGE).text)
    assert ticked == ["refund"]
    for _ in range(2):
        root.post(f"{PAGE}draft/", {"tool": [*ticked, "never_seen"]})
    document = document_of(Version.objects.get())
    fields = {name: (spec["type"], spec.get("optional", False)) for name, spec in document["fields"].items()}
    assert fields == {
        "customer_id": ("string", False),
        "order_id": ("string", False),
        "amount": ("number", False),
        "phone": ("number", False),
        "items": ("list", False),
        "by": ("object", False),
        "gift": ("boolean", True),
        "memo": ("any", True),
    }
    assert [action["level"] for action in document["actions"].values()] == ["irreversible"]
    assert not re.search("A100|4155550|x1", engine.dump_json(document))


def test_a_draft_keeps_details_masked_and_takes_the_tools_that_only_read(bare, root):
    bare.report(
        propose(bare, "book", {"on": "2027-05-01", "guests": [{"name": "Ida Quist"}], "room": "Blue"})
    )
    bare.report(propose(bare, "rooms", {}))
    root.post(f"{PAGE}draft/", {"tool": ["book", "rooms"], "reads": ["rooms"]})
    document = document_of(Version.objects.get())
    assert [name for name, spec in document["fields"].items() if spec.get("sensitive")] == ["guests"]
    assert document["fields"]["on"]["type"] == "date"
    assert [action["level"] for action in document["actions"].values()] == ["irreversible", "none"]


@pytest.mark.parametrize(("seen", "runs_for"), [("c1", "c1"), ("c2", "c9")])
def test_a_draft_keeps_the_customer_and_replaces_no_argument_that_meant_another(bare, root, seen, runs_for):
    bare.report(propose(bare, "close_account", {"customer_id": seen}))
    root.post(f"{PAGE}draft/", {"tool": ["close_account"]})
    publish(document_of(Version.objects.get()))
    answer = propose(bare, "close_account", {"customer_id": "c9"})
    assert answer["observed"]["decision"]["params"] == {"customer_id": runs_for}
    assert len(set(Request.objects.values_list("history_key", flat=True))) == 1


@pytest.mark.parametrize("customers", [[7], [7, "c8"], ["c8", None]])
def test_the_drafts_customer_fits_every_context_that_was_seen(bare, root, customers):
    for customer in customers:
        bare.report(propose(bare, "hours", {}, customer=customer))
    root.post(f"{PAGE}draft/", {"tool": ["hours"], "reads": ["hours"]})
    observe(publish(document_of(Version.objects.get())), False)
    for customer in customers:
        assert propose(bare, "hours", {}, customer=customer)["status"] == "granted"
    assert len(set(Request.objects.values_list("history_key", "subject"))) == len(customers)


def test_the_page_is_about_the_live_version_unless_asked_for_all(bare, root):
    propose(bare, "track_order", {"order_id": "A1001"})
    publish(refund_desk())
    assert "No call has been observed under this version" in words(root.get(PAGE))
    propose(bare, "chitchat", {})
    assert re.search("Include 1 other call.*Of 1 call ", words(root.get(PAGE)))
    assert "Of 2 calls" in words(root.get(PAGE, {"versions": "all"}))


def test_the_first_draft_offers_a_backtest_once_there_are_calls(bare, root):
    review = draft_of(refund_desk()).url("review")
    assert "On recorded requests" not in words(root.get(review))
    propose(bare, "track_order", {"order_id": "A1001"})
    assert "On recorded requests" in words(root.get(review))


def test_a_backtest_replays_calls_from_before_any_version(bare, root):
    document = {
        "fields": {"amount": {"type": "number", "from": "user"}, "to": {"type": "string", "from": "user"}},
        "actions": {"ACT_PAY": {"level": "reversible", "params": ["amount", "to"], "tool": "pay"}},
        "rules": [
            {
                "id": "R1",
                "when": {"intent": "pay", "amount": {"gt": 100}},
                "action": "ACT_REFUSE",
                "params": {"content": "No."},
            },
            {"id": "R2", "when": {"intent": "pay"}, "action": "ACT_PAY"},
        ],
    }
    ids = [
        propose(bare, "pay", {"amount": amount, "to": "ann@example.com"})["request_id"]
        for amount in (5, 500, 6)
    ]
    Original.objects.filter(pk=ids[2]).delete()
    draft = draft_of(document)
    backtest = start_backtest(version=draft, actor="ada", days=None)
    run_jobs()
    assert set(backtest.groups.values_list("before", "after", "note", "count")) == {
        ("Goes through unchecked", "Refuses", "", 1),
        ("", "", "It has values that the record masks.", 1),
    }
    for page in ("replay", "replay-panel", "rule-origin"):
        assert "ann@example.com" not in words(shown := root.get(reverse(page, args=["desk", ids[0]])))
        assert shown.status_code == 200


def test_with_no_version_a_shadow_reads_state_that_a_backtest_lacks(bare, shop_server):
    connect("shop", shop_server.url)
    draft = draft_of(refund_desk())
    start_shadow(version=draft, actor="ada")
    for tool, order, more in [
        ("track_order", "A1001", {}),
        ("refund_order", "A1004", {}),
        ("refund_order", "A1001", SAID_NOTHING),
    ]:
        assert propose(bare, tool, {"order_id": order}, **more)["status"] == "granted"
    assert list(Comparison.objects.order_by("pk").values_list("change", flat=True)) == [
        "",
        "Goes through unchecked → Refuses",
        "Goes through unchecked → Asks for order_id",
    ]
    backtest = start_backtest(version=draft, actor="ada", days=None)
    run_jobs()
    assert list(backtest.groups.values_list("note", "count")) == [
        ("It needs order, which was not read then.", 3)
    ]


def test_an_unreported_call_waits_for_nobody_and_retention_erases_it(bare, root):
    answer = propose(bare, "anything", {"order": "Z9000123"})
    run_out_of_time(answer["request_id"])
    assert bare.get(answer)["status"] == "unknown"
    assert "Unknown outcomes" not in words(root.get("/"))
    assert "anything" not in words(root.get(reverse("unknown-outcomes", args=["desk"])))
    RequestSummary.objects.update(at=timezone.now() - timedelta(days=40))
    set_retention(actor="root", agent=Agent.objects.get(), days=30)
    run_jobs()
    assert "Z9000123" not in database_dump() and not Request.objects.exists()


@pytest.mark.parametrize("key", ["customer_id", "account"])
def test_a_customer_is_erased_from_calls_that_had_no_version(bare, root, key):
    for customer, order in (("cust_4821", "Z9000123"), ("cust_7733", "Z9000456")):
        answer = propose(
            bare, "refund", {"order": order}, context={key: customer}, conversation_id=order[-3:]
        )
        bare.report(answer, result={"owner": customer})
    assert erase(Agent.objects.get(), "cust_4821").status == "done"
    left = everything()
    assert "cust_4821" not in left and "cust_7733" in left
    assert ("z9000123" in left) == (key == "account")
    assert root.get(PAGE).status_code == 200


def test_what_a_caller_wrote_stays_text(bare, root):
    tool = f"{MARKUP}tool"
    answer = bare.report(
        propose(bare, tool, {MARKUP: MARKUP + CONTROLS, "more": [{"\0": None}]}, customer=MARKUP)
    )
    pages = [root.get(PAGE), root.get(f"/audit/requests/{answer['request_id']}/")]
    pages.append(root.post(f"{PAGE}draft/", {"tool": tool}, follow=True))
    for page in pages:
        assert page.status_code == 200 and "x-evil" in page.text
        assert "<x-evil" not in page.text and "\u202e" not in page.text


def test_a_backtest_decides_a_tool_that_the_live_version_did_not_know(desk, gate):
    observe(desk)
    propose(gate, "say_thanks", {})
    document = refund_desk()
    document["intents"]["say_thanks"] = {}
    document["actions"]["ACT_THANK"] = {"name": "Thank", "level": "none", "tool": "say_thanks"}
    document["rules"].append({"id": "R6", "when": {"intent": "say_thanks"}, "action": "ACT_THANK"})
    backtest = start_backtest(version=draft_of(document), actor="ada", days=None)
    run_jobs()
    group = backtest.groups.get()
    assert group.before == "Refuses before the table (only observed)" and group.after.startswith("Runs")
