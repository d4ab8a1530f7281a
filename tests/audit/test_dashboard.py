import html
import re
from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit_app.search.summaries import forget
from tests.agents import Gate, publish, refund_desk, run_out_of_time, words
from tests.audit.lists import exported
from tests.language.model_server import broken_json, understood


def dashboard(client, period="7d"):
    return client.get("/agents/desk/dashboard/", {"period": period})


def assert_figures_equal_their_lists(client, period="7d"):
    page = dashboard(client, period).text
    figures = set(re.findall(r'href="/audit/\?([^"]+)"\s+data-requests="(\d+)"', page))
    assert len(figures) > 20
    assert page.count('href="/audit/?agent=desk&amp;since') == page.count("data-requests")
    for query, count in figures:
        assert len(exported(client, f"/audit/requests.jsonl?{html.unescape(query)}")) == int(count), query


@pytest.fixture
def traffic(gate, model, shop):
    """One request for each way that one can go."""

    def say(*script):
        model.script(*script)
        return gate.say("about A1003", conversation=str(len(model.requests)))

    def expire(answer):
        run_out_of_time(answer["request_id"])
        gate.get(answer)

    gate.report(gate.confirm(gate.refund()), "failed")
    expire(unanswered := gate.refund())
    gate.send(f"requests/{unanswered['request_id']}/executions", {"status": "succeeded"})
    expire(gate.confirm(gate.refund("A1006")))
    stale = gate.refund()
    shop.data["orders"]["A1001"]["total"] = 21
    gate.confirm(stale)
    gate.refund("A1002", conversation="waits")
    gate.refund("A1005", conversation="refunded")
    gate.refund("A1003", conversation="shipped")
    gate.refund("A1003", conversation="dry", dry_run=True)
    gate.decide("refund", conversation="asked")
    gate.decide(" odd & <b>tool</b> ", conversation="odd")
    say(understood("track", suggestion="ACT_TRACK", order_id="A1003"))
    say(understood("refund", suggestion="ACT_REFUND", order_id="A1003"))
    say(understood("track", order_id="A1001"))
    say(understood("track", confidence=0.1))
    say(broken_json())
    Gate(publish(refund_desk(), "other")).refund()
    return gate.decide("chitchat", conversation="last")


def test_every_figure_equals_the_list_that_it_links_to(traffic, viewer, gate):
    assert_figures_equal_their_lists(viewer)
    waiting = gate.refund(conversation="later")
    dashboard(viewer)
    gate.report(gate.confirm(waiting), "failed")
    forget([traffic["request_id"]])
    assert_figures_equal_their_lists(viewer, "24h")


def test_the_figures_are_those_of_what_happened(traffic, viewer, model):
    board = dashboard(viewer).context["board"]
    assert (board.everything().requests, board.dry_runs().requests) == (15, 1)
    assert [figure.requests for figure in board.failures()] == [1, 0, 1, 1, 0, 1, 1, 0, 1]
    assert [figure.requests for figure in board.confirmations()] == [5, 1, 1]
    assert (board.overruled().share, board.model_calls().requests) == ("50.0%", 5)
    assert board.tokens() == {"input": 100 * len(model.requests), "output": 20 * len(model.requests)}
    assert ("Refund", 2) in [(one.label, one.requests) for one in board.fallback_intents()]
    assert [rule for rule, _ in board.never_hit()] == ["R1", "R2"]


@pytest.mark.parametrize("zone", ["UTC", "Asia/Kathmandu", "Europe/London", "Australia/Lord_Howe"])
@pytest.mark.parametrize(("period", "hours"), [("24h", 26), ("7d", 170)])
def test_figures_hold_at_the_edges_of_days_and_when_the_clocks_change(
    gate, viewer, settings, monkeypatch, zone, period, hours
):
    settings.TIME_ZONE = zone
    end = datetime(2026, 10, 25, 12, tzinfo=UTC) - timedelta(days=21 * zone.startswith("Aus"))
    for step in range(14, -1, -1):
        moment = end - timedelta(hours=hours * step // 14, minutes=15 * step, microseconds=step % 2)
        monkeypatch.setattr(timezone, "now", lambda moment=moment: moment)
        gate.decide("chitchat")
    assert_figures_equal_their_lists(viewer, period)
    board = dashboard(viewer, period).context["board"]
    assert 0 < sum(block.requests for block in board.chart.blocks) == board.everything().requests < 15


def test_releases_are_marked_and_a_removed_rule_keeps_its_hits(gate, viewer):
    gate.refund("A1004")
    document = refund_desk()
    document["rules"][1]["id"] = "R9"
    publish(document)
    page = dashboard(viewer)
    assert [release.event.version for release in page.context["board"].chart.releases] == [1, 2]
    assert "R2 not in the live version" in words(page)


def test_the_number_of_queries_does_not_grow_with_the_requests(gate, viewer):
    counts = []
    for orders in (["A1001"], ["A1002", "A1003", "A1004", "A1005"]):
        for order in orders:
            gate.refund(order, conversation=order)
        dashboard(viewer)
        with CaptureQueriesContext(connection) as queries:
            dashboard(viewer)
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_an_empty_or_unknown_period_says_what_to_do(viewer):
    assert "had no request in this period" in words(dashboard(viewer))
    assert "no such period" in words(dashboard(viewer, "1y"))


def test_a_rule_that_only_waited_for_a_value_was_not_hit(gate, viewer):
    assert gate.decide("refund")["decision"]["rule"] == gate.refund("A9999")["decision"]["rule"] == "R1"
    assert [(hit.label, hit.requests) for hit, _ in dashboard(viewer).context["board"].rule_hits()] == [
        ("R1", 1)
    ]
    assert_figures_equal_their_lists(viewer)
