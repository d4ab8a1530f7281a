from datetime import timedelta
from itertools import count

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit_app.models import RequestSummary, Selected, Selection
from rules_app.authoring.replay import backtests
from rules_app.models import Backtest
from rules_app.store.jobs import slices
from tests.agents import Gate, at_once, publish, refund_desk, run_jobs, signed_in, words
from tests.authoring.replay.cases import (
    APPROVES,
    CONFIRMS,
    address,
    draft_of,
    erase,
    guarded,
    with_a_new_lookup,
    with_limit,
)
from tests.authoring.versions.steps import change, step


def results(version, user):
    return words(signed_in(user).get(version.url("backtest"), headers={"HX-Request": "true"}))


def run(version, user, **fields):
    step("start-backtest", version, user, **fields)
    run_jobs()
    return results(version, user)


@pytest.fixture
def half_done(gate, author, draft, monkeypatch):
    """Two of five requests, all of which change, have been tried."""
    for _ in range(5):
        gate.refund()
    change(draft, author, "R4", "when:total", "> 5")
    step("start-backtest", draft, author)
    monkeypatch.setattr(backtests, "BATCH", 2)
    with monkeypatch.context() as patch:
        patch.setattr(slices, "monotonic", count().__next__)
        patch.setattr(slices, "SLICE_SECONDS", 2)
        assert backtests.backtest_some(str(Backtest.objects.get().pk)) == 0
    return Backtest.objects.get()


def test_changes_are_grouped_with_examples_and_what_loosens_comes_first(gate, author, shop):
    small = [gate.refund() for _ in range(4)]
    large = gate.refund("A1002")
    gate.refund("A1006"), gate.refund("A1004"), gate.refund(dry_run=True)
    Gate(publish(refund_desk(), "other")).refund()
    draft, calls = draft_of(guarded(with_limit(5000), total={"lt": 30})), len(shop.requests)
    page = run(draft, author)
    assert "5 of 7 decisions change, 2 stay the same, and 0 are unknown." in page
    assert page.index(f"{APPROVES} looser {CONFIRMS} 1 request") < page.index(
        f"{CONFIRMS} Refuses 4 requests"
    )
    looser, refused = Backtest.objects.get().groups.order_by("count")
    assert looser.examples == [large["request_id"]]
    assert refused.examples == [one["request_id"] for one in small[:0:-1]]
    listed = signed_in(author).get("/audit/", {"agent": "desk", "selection": refused.selection_id}).text
    assert [one["request_id"] in listed for one in (*small, large)] == [True] * 4 + [False]
    assert len(shop.requests) == calls
    assert draft.url("backtest") in signed_in(author).get(draft.url("review")).text


def test_what_the_record_cannot_tell_is_unknown_and_not_unchanged(gate, author):
    gate.refund(), gate.refund("A1004"), erase(gate.refund("A1004"))
    page = run(draft_of(with_a_new_lookup()), author)
    assert "0 of 3 decisions change, 1 stays the same, and 2 are unknown." in page
    assert "unknown It needs other" in page and "unknown Its record has been erased." in page


def test_a_change_that_is_already_live_is_told_apart(gate, author):
    gate.refund("A1002")
    publish(with_limit(5000))
    assert "The live version already does this for 1 of them." in run(draft_of(with_limit(900)), author)


def test_it_takes_only_its_period_and_replaces_the_last_one(gate, author):
    draft = draft_of(with_limit(5))
    assert "There was no request in that time." in run(draft, author)
    old, _ = gate.refund(), gate.refund()
    RequestSummary.objects.filter(pk=old["request_id"]).update(at=timezone.now() - timedelta(days=8))
    assert "2 of 2 decisions" in run(draft, author, days="")
    assert "1 of 1 decision " in run(draft, author, days=7)
    assert (Backtest.objects.count(), Selection.objects.count(), Selected.objects.count()) == (1, 1, 1)
    assert "Enter a whole number" in step("start-backtest", draft, author, days="week")


def test_it_shows_progress_and_goes_on_where_it_was_among_requests_of_one_moment(
    half_done, gate, author, draft
):
    assert "2 of 5 requests Cancel" in results(draft, author)
    rest = RequestSummary.objects.filter(at__lt=half_done.reached_at)
    rest.update(at=half_done.reached_at - timedelta(seconds=1))
    gate.refund()
    run_jobs()
    assert "5 of 5 decisions change" in results(draft, author) and Selected.objects.count() == 5


def test_a_cancelled_one_stops_and_says_how_far_it_came(half_done, author, draft):
    signed_in(author).post(draft.url("cancel-backtest", half_done.pk))
    run_jobs()
    assert "Stopped after 2 of 5 requests. ada cancelled it." in results(draft, author)


def test_an_edit_stops_one_that_is_running(half_done, author, draft):
    change(draft, author, "R4", "when:total", "> 6")
    run_jobs()
    assert "edited since this backtest" in results(draft, author) and Backtest.objects.get().done == 2


def test_an_edit_outdates_the_result_but_a_new_scenario_does_not(gate, author, draft):
    answer = gate.refund()
    run(draft, author)
    signed_in(author).post(f"{address(answer)}?version=2", {"name": "New", "choice": "action:ACT_REFUND"})
    assert draft.entries.filter(section="scenarios").count() == 2
    assert "edited since" not in results(draft, author)
    change(draft, author, "R4", "when:total", "> 6")
    assert "edited since" in results(draft, author)


@pytest.mark.django_db(transaction=True)
def test_a_job_that_runs_twice_at_once_counts_each_request_once(half_done):
    at_once(3, lambda _: backtests.backtest_some(str(half_done.pk)))
    done = Backtest.objects.get()
    assert (done.status, done.done, done.groups.get().count) == ("done", 5, 5)


def test_its_queries_do_not_grow_with_the_requests_of_a_batch(gate, author):
    draft, queries = draft_of(with_limit(5)), []
    for requests in (1, 1, 6):
        for _ in range(requests):
            gate.decide("refund", {"order_id": "A1001", "note": "ring 555-0142"})
        started = backtests.start_backtest(version=draft, actor="ada", days=None)
        with CaptureQueriesContext(connection) as made:
            backtests.backtest_some(str(started.pk))
        queries.append(len(made))
    assert queries[1] == queries[2]
