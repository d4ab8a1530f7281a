"""Threads that write at the same time share a commit, and nothing else."""

import threading
import time
from contextlib import closing

import pytest
from django.db import IntegrityError, OperationalError, connection
from django.utils import timezone

from audit_app import sql
from audit_app.models import RequestSummary, Selection
from audit_app.sql import writer
from rules_app.authoring.rollout.modes import set_mode
from rules_app.authoring.rollout.pauses import pause
from rules_app.models import Agent, Conversation, Request, StoredReply
from tests.agents import Gate, at_once, publish, refund_desk

pytestmark = pytest.mark.django_db(transaction=True)
AWKWARD = 'it\'s "100%" \\u0041 ? $1 %s\n退款 🎁'


@pytest.fixture
def queued(monkeypatch):
    """Runs each work in a thread. The first holds the writer until the others wait, and then calls `then`.

    Gives what each returned or raised, and the size of each batch.
    """

    def run(*works, then=lambda: None):
        commit, sizes, began = writer._commit, [], threading.Event()

        def after_the_others_arrive(batch, db):
            if not began.is_set():
                began.set()
                deadline = time.monotonic() + 30
                while sum(map(len, writer._queues.values())) < len(works) and time.monotonic() < deadline:
                    time.sleep(0.005)
                then()
            sizes.append(len(batch))
            commit(batch, db)

        def attempt(number):
            if number:
                began.wait(30)
            try:
                return works[number]()
            except Exception as error:
                return type(error)

        monkeypatch.setattr(writer, "_commit", after_the_others_arrive)
        results = at_once(len(works), attempt)
        assert not writer._queues
        return results, sizes

    return run


def adding(key):
    def add():
        with sql.together():
            sql.insert(Selection(title=key))
            sql.insert(StoredReply(key, lease_ends=timezone.now()))
        return StoredReply.objects.filter(pk=key).exists()

    return add


def titles():
    return sorted(Selection.objects.values_list("title", flat=True))


def test_those_who_wait_share_one_commit_and_return_after_it(queued):
    assert queued(*map(adding, ["a", "b", "c", AWKWARD])) == ([True] * 4, [1, 3])
    assert titles() == ["a", "b", "c", AWKWARD]


@pytest.mark.parametrize(("bad", "error"), [("a", IntegrityError), ("\ud800", ValueError)])
def test_one_members_failure_is_its_own(queued, bad, error):
    (*before, failure, after), sizes = queued(*map(adding, ["a", "b", bad, "c"]))
    assert (before, issubclass(failure, error), after, sizes) == ([True, True], True, True, [1, 3])
    assert titles() == ["a", "b", "c"]


def test_nobody_tries_again_when_the_database_may_have_committed(queued, monkeypatch):
    run = writer.run

    def losing_the_answer(statement, values, db):
        rows = run(statement, values, db)
        if any("lost" in str(value) for value in values):
            db.connection.close() if db.vendor == "postgresql" else None
            raise OperationalError("the connection was lost")
        return rows

    monkeypatch.setattr(writer, "run", losing_the_answer)
    assert queued(*map(adding, ["a", "b", "lost"]))[0] == [True, OperationalError, OperationalError]
    assert titles() == (["a", "b", "lost"] if connection.vendor == "postgresql" else ["a"])


def turn(agent, key, **changes):
    def take():
        with sql.together():
            row = Conversation(key, agent.pk, turns=1, **changes)
            sql.upsert(row, setting=tuple(changes), adding=("turns",))

    return take


def test_changes_to_one_row_all_count(queued):
    agent = Agent.objects.create(slug="a")
    same = [turn(agent, "k", last_intent="refund") for _ in range(3)]
    results, sizes = queued(turn(agent, "first"), *same, turn(agent, "k", stage="paid"))
    assert (results, sorted(sizes)) == ([None] * 5, [1, 1, 3])
    assert Conversation.objects.values_list("turns", "last_intent", "stage").get(pk="k") == (
        4,
        "refund",
        "paid",
    )


@pytest.mark.parametrize("largest", [0.1, 1e308, float("inf"), None])
def test_numbers_and_times_are_stored_exactly(largest):
    row = RequestSummary("0" * 32, timezone.now(), "a", 1, largest=largest, milliseconds=2**62)
    with sql.together():
        sql.insert(row)
    assert RequestSummary.objects.values_list("at", "largest", "milliseconds").get() == (
        row.at,
        largest,
        2**62,
    )


def test_a_pause_stops_the_decisions_that_wait_in_a_batch_and_no_other_agents(queued, gate, desk):
    other = Gate(publish(refund_desk(), "other"))
    works = [
        lambda one=one: one.decide("track", {"order_id": "A1001"})["decision"]["reason"] == "paused"
        for one in (gate, gate, gate)
    ]
    paused, _ = queued(*works, then=lambda: pause(agent=desk, actor="ada", action="ACT_TRACK"))
    assert paused == [True] * 3
    assert other.decide("track", {"order_id": "A1001"})["status"] == "granted"
    assert Request.objects.filter(status="granted").count() == 1


def test_no_observed_call_that_waits_in_a_batch_is_let_through_once_the_agent_enforces(queued, gate, desk):
    set_mode(agent=desk, actor="ada", observing=True)
    works = [lambda: "observed" in gate.decide("track", {"order_id": "A1001"})] * 3
    observed, _ = queued(*works, then=lambda: set_mode(agent=desk, actor="ada", observing=False))
    assert (observed, Request.objects.filter(observed=True).count()) == ([False] * 3, 0)


def test_each_member_has_its_own_condition(queued):
    def prevented():
        with sql.together(sql.Condition("(1 = %s)", (1,))):
            sql.insert(Selection(title="prevented"))

    if connection.vendor == "postgresql":
        with pytest.raises(sql.Prevented):
            prevented()
        assert titles() == []
        return
    assert queued(adding("a"), prevented, adding("b")) == ([True, sql.Prevented, True], [1, 2])
    assert titles() == ["a", "b"]


def test_a_locked_row_holds_up_only_those_who_need_it(queued):
    agent = Agent.objects.create(slug="a")
    turn(agent, "k")()
    with closing(connection.copy()) as other:
        other.inc_thread_sharing()
        other.set_autocommit(False)
        if other.vendor == "postgresql":  # SQLite locks no rows.
            other.cursor().execute("SELECT FROM rules_app_conversation FOR UPDATE")
        results, _ = queued(adding("a"), turn(agent, "k"), lambda: (adding("b")(), other.rollback()))
    assert (results, Conversation.objects.get().turns) == ([True, None, (True, None)], 2)
