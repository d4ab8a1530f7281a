"""Fills a new PostgreSQL database with a refund desk's trail: real requests, and then copies of them.

    DATABASE_URL=postgresql:///postgres python benchmarks/filling.py --requests 100000 --keep

DATABASE_URL only names the server. A database that is kept must be opened with the same INTERLOCK_HOME,
whose key made its hashes.
"""

import argparse
import os
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit
from uuid import UUID, uuid4

import psycopg
from django.conf import settings
from django.db import connection, transaction
from django.test import override_settings
from django.utils import timezone
from psycopg import sql

from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import REFUND_DESK, start_shop

sys.path.append(str(Path(__file__).resolve().parents[1]))
from tests.language.model_server import ModelServer, broken_json, understood, words

AGENT = "desk"
REAL = 2500
DAYS = 89
GAP = timedelta(days=DAYS) / REAL
# The real requests are copy 0. The number of its copy stands in every id of an order, customer or chat.
ORDER, CUSTOMER, CHAT = "A{:03}{:05}", "customer-{:03}-{:05}", "chat-{:03}-{:05}"
_REAL = {
    "requests": "audit_app_requestsummary WHERE request_id",
    "events": "audit_app_event WHERE request_id",
    "terms": "audit_app_term WHERE request_id",
    "states": "rules_app_request WHERE id",
}


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--database", default="interlock_trail", help="the database to create")
    parser.add_argument("--keep", action="store_true", help="do not drop it afterwards")
    return parser


def size(text: str) -> int:
    if int(text) % REAL or not REAL <= int(text) <= 1000 * REAL:
        raise argparse.ArgumentTypeError(f"expected a multiple of {REAL}, up to {1000 * REAL}")
    return int(text)


@contextmanager
def database(server: str, name: str, *, keep: bool = False, template: str = "template0") -> Iterator[None]:
    """It fails if the database exists, so that it can only ever drop its own."""

    def run(statement: str) -> None:
        with psycopg.connect(server, autocommit=True) as admin:
            admin.execute(sql.SQL(statement).format(sql.Identifier(name), sql.Identifier(template)))

    run("CREATE DATABASE {0} TEMPLATE {1}")
    try:
        yield
    finally:
        if not keep:
            run("DROP DATABASE {0} WITH (FORCE)")


@contextmanager
def open_database(name: str, keep: bool = False) -> Iterator[str]:
    """Points DATABASE_URL at a new database. Gives the URL of its server."""
    server = os.environ.get("DATABASE_URL") or sys.exit("DATABASE_URL must name a PostgreSQL server.")
    with database(server, name, keep=keep):
        url = urlsplit(server)
        os.environ["DATABASE_URL"] = f"{url.scheme}://{url.netloc}/{name}?{url.query}"
        yield server


@contextmanager
def trail(name: str, keep: bool) -> Iterator[str]:
    """Django, on a new database with the real requests."""
    with open_database(name, keep) as server:
        prepare()
        connection.cursor().execute("SET synchronous_commit = off")
        record_real_requests()
        yield server


def record_real_requests() -> None:
    """Through the gate, under a clock that runs through the last days, with three releases on the way."""
    from audit_app.search.indexer import index_some
    from rules_app.gate.states import expire
    from rules_app.integrations.connections.services import point_connection
    from rules_app.models import Request

    now, start, shop = timezone.now, timezone.now() - timedelta(days=DAYS) - GAP, REFUND_DESK.make_shop()
    shift, chance = start - now(), random.Random(1)
    with (
        start_shop(shop) as server,
        ModelServer() as model,
        patch.object(timezone, "now", lambda: now() + shift),
    ):
        point_connection(actor="benchmark", name=REFUND_DESK.connection, base_url=server.url)
        with override_settings(
            INTERLOCK_MODEL={"base_url": model.url, "api_key": "none", "model": "scripted"}
        ):
            for number in range(REAL):
                shift = start + number * GAP - now()
                if limit := {0: 500, REAL // 2: 400, REAL * 19 // 20: 300}.get(number):
                    agent = _release(limit)
                expire(Request.objects.all())
                _one_request(agent, number, chance, shop.data["orders"], model)
        shift += timedelta(minutes=1)
        expire(Request.objects.all())
    while index_some() is not None:
        pass


def _release(limit: int) -> Any:
    from rules_app.authoring.review.publication import load_rulebook

    document = deepcopy(engine.load(REFUND_DESK.rulebook).document)
    document["fields"]["order_id"]["pattern"] = "A[0-9]{8}"
    document["scenarios"][0]["given"]["entities"]["order_id"] = ORDER.format(0, 0)
    document["rules"][3]["when"]["total"] = {"gt": limit}
    rulebook = engine.build(document)
    return load_rulebook(
        slug=AGENT, rulebook=rulebook, actor="benchmark", origin="example", publish=True
    ).agent


def _one_request(agent: Any, number: int, chance: random.Random, orders: Any, model: ModelServer) -> None:
    from rules_app.assistants.conversations.turns import take_turn
    from rules_app.gate import decisions, holds, reports
    from rules_app.gate.screen import Proposal
    from rules_app.gate.states import Conflict

    def pick(**weights: float) -> str:
        return chance.choices(list(weights), list(weights.values()))[0]

    order, customer = ORDER.format(0, number), CUSTOMER.format(0, chance.randrange(REAL // 4))
    if chance.random() < 0.97:
        orders[order] = {
            "order_id": order,
            "customer_id": customer if chance.random() < 0.96 else CUSTOMER.format(0, REAL - 1),
            "status": pick(paid=3, delivered=5, shipped=2, cancelled=0.5),
            "total": round(chance.lognormvariate(4.3, 1.1), 2),
            "refunded": chance.random() < 0.04,
        }
    intent = pick(refund=5, track=4, chitchat=1)
    entities = {"order_id": order} if intent != "chitchat" and chance.random() < 0.92 else {}
    call = decisions.Call(agent, "benchmark", uuid4(), CHAT.format(0, number), {"customer_id": customer})
    if chance.random() < 0.3:
        suggestion = chance.choice([None, "ACT_TRACK", "ACT_REFUND" if intent == "refund" else "ACT_TRACK"])
        script = [broken_json()] * (chance.random() < 0.05) + [
            understood(intent, suggestion=suggestion, **entities)
        ]
        model.script(*script, phrasing=[words("")])
        call = replace(call, runner="either")
        answer = take_turn(call, f"Please {intent} {order if chance.random() < 0.95 else 'my order'}")
    else:
        note = {"note": f"ring 555-{number:04}"} if chance.random() < 0.1 else {}
        call = replace(call, dry_run=chance.random() < 0.03)
        answer = decisions.decide_call(call, Proposal(intent, entities | note))
    request_id = UUID(answer["request_id"])
    if answer["status"] == "awaiting_confirmation" and (verdict := pick(yes=8, no=1, none=1)) != "none":
        answer = holds.confirm(request_id=request_id, caller="benchmark", reply=holds.Reply(verdict))
    reports_back = answer["status"] == "granted" or chance.random() < 0.005
    if reports_back and (status := pick(succeeded=96, failed=3, none=1)) != "none":
        with suppress(Conflict):
            reports.report_execution(
                request_id=request_id, caller="benchmark", status=status, result={"ok": 1}
            )


def multiply(requests: int) -> None:
    """Adds copies of the real requests until there are this many."""
    from audit_app.models import RequestSummary
    from audit_app.search.tallies import Recount

    recount = Recount()
    real = {row.pk: row for row in RequestSummary.objects.filter(conversation__startswith="chat-000-")}
    assert len(real) == REAL
    with connection.cursor() as cursor:
        cursor.execute("SET synchronous_commit = off")
        cursor.execute("CREATE EXTENSION IF NOT EXISTS pgcrypto")
        for name, rows in _REAL.items():
            cursor.execute(f"CREATE TEMP TABLE real_{name} AS SELECT * FROM {rows} = ANY(%s)", [list(real)])
        cursor.execute("ANALYZE")
        times = {pk: row.at for pk, row in real.items()}
        for copy in range(RequestSummary.objects.count() // REAL, requests // REAL):
            chance = random.Random(copy)
            shifts = {pk: GAP * chance.random() for pk in real}
            _copy(cursor, copy, shifts)
            for pk, row in real.items():
                row.at = times[pk] + shifts[pk]
                recount.add(row)
            print(f"\r{(copy + 1) * REAL:,} requests", end="", file=sys.stderr)
        with transaction.atomic():
            recount.save()
        cursor.execute(f"DROP TABLE {', '.join(f'real_{name}' for name in _REAL)}")
        cursor.execute("VACUUM ANALYZE")
    print(file=sys.stderr)
    _check_against_the_indexer()


@transaction.atomic
def _copy(cursor: Any, copy: int, shifts: dict[UUID, timedelta]) -> None:
    """The copied events verify. The gate's state is copied too, but what it has encrypted stays as it was."""
    from audit_app.models import RequestSummary
    from audit_app.sealing.keys import _derived
    from audit_app.search.terms import term_of
    from rules_app.models import Conversation, Request

    def renamed(column: str) -> str:
        return f"replace(replace({column}, 'A000', 'A{copy:03}'), '-000-', '-{copy:03}-')"

    def rehashed(*columns: str) -> dict[str, str]:
        return {name: f"left(md5({name} || {copy}) || {name}, length({name}))" for name in columns}

    def keys(number: int) -> list[int]:
        return [term_of(shape.format(number, n))[0] for shape in (ORDER, CUSTOMER, CHAT) for n in range(REAL)]

    def insert(model: Any, **changed: str) -> str:
        columns = [field.column for field in model._meta.concrete_fields]
        values = (changed.get(column, column) for column in columns)
        return f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) SELECT {', '.join(values)}"

    names = {column: renamed(column) for column in ("customer", "conversation")}
    hashes = rehashed("conversation_id", "subject", "history_key")
    moment = """to_char((at + shift) AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US')"""
    now = f"""'"now":"' || {moment} || '+00:00"'"""
    cursor.execute(
        f"""
        WITH copies AS MATERIALIZED (
            SELECT request_id, shift, gen_random_uuid() AS fresh
            FROM unnest(%s::uuid[], %s::interval[]) AS given (request_id, shift)
        ), requests AS (
            {insert(RequestSummary, request_id="fresh", at="at + shift", **names)}
            FROM real_requests JOIN copies USING (request_id)
        ), conversations AS (
            {insert(Conversation, **rehashed("key"))}
            FROM rules_app_conversation WHERE key IN (SELECT conversation_id FROM real_states)
        ), states AS (
            {insert(Request, id="fresh", **hashes)} FROM real_states JOIN copies ON id = request_id
        ), terms AS (
            INSERT INTO audit_app_term (key, kind, request_id)
            SELECT coalesce(new_key, key), kind, fresh FROM real_terms JOIN copies USING (request_id)
            LEFT JOIN unnest(%s::bigint[], %s::bigint[]) AS keys (key, new_key) USING (key)
        ), events AS MATERIALIZED (
            SELECT id, at + shift AS at, {moment} || 'Z' AS moment, kind, agent, version, fresh,
                md5(fresh::text || id) AS salt,
                regexp_replace({renamed("content")}, '"now":"[^"]*"', {now}) AS content
            FROM real_events JOIN copies USING (request_id)
        ), digested AS MATERIALIZED (
            SELECT *, encode(digest(salt || content, 'sha256'), 'hex') AS digest FROM events ORDER BY id
        )
        INSERT INTO audit_app_event (at, kind, agent, version, request_id, content, salt, digest, mac)
        SELECT at, kind, agent, version, fresh, content, salt, digest, left(encode(hmac(replace(
            json_build_array('interlock.mac.1', moment, kind, agent, version, fresh, digest)::text, ' ', ''
        )::bytea, %s, 'sha256'), 'hex'), 32)
        FROM digested
        """,
        [list(shifts), list(shifts.values()), keys(0), keys(copy), _derived("mac", settings.SECRET_KEY)],
    )


def _check_against_the_indexer() -> None:
    """From the copied events, the indexer must derive the very terms that were copied."""
    from django.db.models import Sum

    from audit_app.models.index import RequestSummary, Tally, Term
    from audit_app.search.indexer import BATCH, read_stale

    with transaction.atomic():
        sample = list(RequestSummary.objects.order_by("pk").values_list("pk", flat=True)[:BATCH])
        RequestSummary.objects.filter(pk__in=sample).update(stale=True)
        readings = read_stale(RequestSummary.objects.all())
        transaction.set_rollback(True)
    derived = {(pk, *term) for pk, reading in readings.items() for term in reading.terms}
    assert derived == set(Term.objects.filter(request__in=sample).values_list("request", "key", "kind"))
    tallied = Tally.objects.filter(span=86400, facet__in=["outcome", "dry run"]).aggregate(
        all=Sum("requests")
    )
    assert tallied["all"] == RequestSummary.objects.count()


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--requests", type=size, default=100_000)
    given = parser.parse_args()
    with trail(given.database, given.keep):
        multiply(given.requests)


if __name__ == "__main__":
    main()
