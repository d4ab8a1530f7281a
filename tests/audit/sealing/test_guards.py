import pytest
from django.db import DatabaseError, connection, transaction

from audit_app.models import Event
from audit_app.recording.events import append
from tests.audit.sealing.trails import COLUMNS, TABLES, erase, findings, sql, step

KEYS = dict(zip(TABLES, ["id", "number", "event_id", "event_id", "id"], strict=True))


@pytest.fixture
def every_table_filled(sealed):
    step()
    findings()


def refused(statement, match="append-only"):
    with pytest.raises(DatabaseError, match=match), transaction.atomic():
        sql(statement)


@pytest.mark.parametrize(("table", "key"), KEYS.items())
def test_the_database_refuses_to_change_the_record_or_its_seals(every_table_filled, table, key):
    refused(f"UPDATE {table} SET {key} = {key} + 1000")
    refused(f"DELETE FROM {table}")
    if connection.vendor == "postgresql":
        sql("SET CONSTRAINTS ALL IMMEDIATE")
        refused(f"TRUNCATE {table} CASCADE")
        refused(f"INSERT INTO {table} SELECT * FROM {table} ON CONFLICT ({key}) DO UPDATE SET {key} = 5000")
    elif not table.endswith("unsealed"):
        refused(f"INSERT OR REPLACE INTO {table} SELECT * FROM {table}")
    assert findings() == []


def test_an_erasure_lets_through_only_the_blanking_of_the_events_that_it_lists(sealed):
    def blanking(event, erasure, more=""):
        blank = f"""salt = '', content = '{{"erased":{erasure.pk}}}'"""
        return f"UPDATE audit_app_event SET {blank}{more} WHERE id = {event.pk}"

    erasure = append(Event(kind="erasure"), {"events": [sealed[0].pk]})
    refused(blanking(sealed[1], erasure))
    refused(blanking(sealed[0], sealed[1]))
    refused(blanking(erasure, erasure))
    for column in set(COLUMNS.split(", ")) - {"content", "salt"}:
        other = {"at": "'2020-01-01'", "version": "NULL", "request_id": "NULL"}.get(column, "'x'")
        refused(blanking(sealed[0], erasure, f", {column} = {other}"))
    sql(blanking(sealed[0], erasure))
    refused(blanking(sealed[0], erase(sealed[1])))
    assert findings() == []
