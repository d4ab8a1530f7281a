from contextlib import closing
from uuid import uuid4

import pytest
from django.db import IntegrityError, close_old_connections, connection, transaction
from django.forms.models import model_to_dict
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from audit_app import sql
from audit_app.models import Selection
from rules_app.models import Agent, ApiKey, Conversation, Request, StoredReply

AWKWARD = "it's 100% \\ ? $1 %s 退款"


def test_rows_are_read_as_the_orm_reads_them(gate):
    run_id = gate.ok("runs", {"goal": "Refund it", "drive": False})["run_id"]
    request_id = gate.refund()["request_id"]
    Request.objects.update(run=run_id)
    (ours,) = sql.select(Request, "agent", "agent__live", "agent__canary", "version", id=request_id)
    theirs = Request.objects.get()
    for one, other in ((ours, theirs), (ours.agent, theirs.agent), (ours.agent.live, theirs.version)):
        for field in one._meta.concrete_fields:
            mine, expected = (getattr(row, field.attname) for row in (one, other))
            assert (type(mine), mine) == (type(expected), expected), field
    assert (ours.agent.canary, ours.version, ours._state.adding) == (None, theirs.version, False)
    assert sql.select(Request, id=uuid4()) == sql.select(ApiKey, digest=AWKWARD) == []


def test_the_newest_rows_are_found_by_any_of_several_values_and_by_null(gate):
    ids = [gate.decide("track", {"order_id": "A1001"})["request_id"] for _ in range(4)]
    for request_id, status in zip(ids, ["ready", "ready", "declined", "failed"], strict=True):
        Request.objects.filter(pk=request_id).update(status=status)
    found = sql.select(Request, status=("ready", "declined"), run=None, newest=2)
    assert [str(request.pk) for request in found] == [ids[2], ids[1]]
    assert (sql.select(Request, version=None), len(sql.select(Request))) == ([], 4)


@pytest.mark.parametrize("slug", ["a", "absent"])
def test_a_condition_prevents_a_read_whether_or_not_a_row_matches(db, slug):
    Agent.objects.create(slug="a")
    found = sql.select(Agent, "live", unless=sql.Condition("(1 = %s)", (2,)), slug=slug)
    assert found == list(Agent.objects.filter(slug=slug))
    with pytest.raises(sql.Prevented):
        sql.select(Agent, unless=sql.Condition("(1 = %s)", (1,)), slug=slug)


def test_rows_are_written_as_the_orm_reads_them(db):
    reply, selection = StoredReply("k", AWKWARD, lease_ends=timezone.now()), Selection(title=AWKWARD)
    sql.insert(reply)
    sql.insert(selection)
    assert model_to_dict(StoredReply.objects.get(lease_ends=reply.lease_ends)) == model_to_dict(reply)
    assert Selection.objects.get(pk=selection.pk).title == AWKWARD


def test_an_update_is_made_only_if_the_row_is_still_as_expected(db):
    sql.insert(reply := StoredReply("k", "first", lease_ends=timezone.now()))
    for expected, stored in (("other", ""), ("first", "answer")):
        reply.encrypted = "answer"
        sql.update(reply, "encrypted", fingerprint=expected)
        assert StoredReply.objects.get().encrypted == stored


def test_an_upsert_changes_only_what_it_names(db):
    agent = Agent.objects.create(slug="a")
    assert sql.upsert(Conversation("k", agent.pk, 2, "first", "first"))
    assert not sql.upsert(Conversation("k", agent.pk, 9, "ignored", "ignored"))
    sql.upsert(Conversation("k", agent.pk, 1, "second", "second"), setting=("stage",), adding=("turns",))
    assert Conversation.objects.values_list("turns", "last_intent", "stage").get() == (3, "first", "second")


def add_two(key):
    sql.insert(Selection(title="one"))
    sql.insert(StoredReply(key, lease_ends=timezone.now()))


def test_rows_written_together_commit_together_or_not_at_all(transactional_db):
    with sql.together():
        add_two("k")
        assert not Selection.objects.exists()
    with pytest.raises(IntegrityError), sql.together():
        add_two("k")
    with pytest.raises(sql.Prevented), sql.together(sql.Condition("(1 = %s)", (1,))):
        add_two("prevented")
    with pytest.raises(KeyError), sql.together():
        add_two("abandoned")
        raise KeyError
    with pytest.raises(KeyError), transaction.atomic():
        with sql.together():
            add_two("rolled back")
        raise KeyError
    assert (Selection.objects.count(), StoredReply.objects.get().key) == (1, "k")


def test_a_write_that_would_commit_apart_from_the_rest_is_refused(transactional_db):
    with pytest.raises(AssertionError, match="would not commit with the rest"), sql.together():
        Selection.objects.create(title="apart")
    assert not Selection.objects.exists()


def test_statements_show_where_queries_are_logged(gate):
    with CaptureQueriesContext(connection) as seen:
        assert gate.decide("track", {"order_id": "A1001"})["status"] == "granted"
    assert sum("INSERT INTO audit_app_event" in query["sql"] for query in seen) == 1


def test_a_read_goes_on_after_the_database_has_dropped_the_kept_connection(transactional_db):
    Agent.objects.create(slug="a")
    for _ in range(2):
        connection.close_at = None  # Kept between requests, as a server's is.
        if connection.vendor == "postgresql":
            with closing(connection.copy()) as other, other.cursor() as cursor:
                cursor.execute(
                    "SELECT pg_terminate_backend(%s, 5000)", [connection.connection.info.backend_pid]
                )
        close_old_connections()  # As a request begins.
        assert [agent.slug for agent in sql.select(Agent, slug="a")] == ["a"]
