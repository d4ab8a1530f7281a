"""With very many requests or agents, a page stays bounded, and says so."""

import pytest
from django.db import connection

from audit_app.display import labels
from audit_app.models import RequestSummary
from audit_app.search import time_limit
from rules_app.integrations.keys.services import create_key
from rules_app.store import labels as stored_labels
from tests.agents import Gate, person, publish, refund_desk, signed_in, words

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


@pytest.fixture
def endless_trail(monkeypatch):
    """Every read of the requests takes for ever, apart from the indexer's."""

    def slowly(execute, sql, *rest):
        is_slow = f'FROM "{RequestSummary._meta.db_table}"' in sql and '."stale")' not in sql
        return execute(ENDLESS, (), *rest[1:]) if is_slow else execute(sql, *rest)

    monkeypatch.setattr(time_limit, "SECONDS", 0.05)
    with connection.execute_wrapper(slowly):
        yield


@pytest.mark.parametrize(
    "path", ["/audit/?action=x", "/audit/totals/", "/audit/reconciliation/", "/agents/desk/observed/"]
)
def test_a_page_that_takes_too_long_says_so_and_not_that_nothing_was_found(viewer, endless_trail, path):
    page = viewer.get(path)
    assert "too many requests to read" in words(page)
    assert not any(nothing in words(page) for nothing in ("No request", "No call", "Nothing is overdue"))
    assert viewer.get("/audit/incidents/").status_code == 200


def test_the_observed_page_suggests_a_shorter_period_only_if_there_is_one(viewer, endless_trail):
    week, day = (viewer.get("/agents/desk/observed/", {"period": period}) for period in ("7d", "24h"))
    assert "Choose a shorter period" in words(week) and "shorter" not in words(day)
    assert 'href="/audit/?agent=desk&amp;flag=observed"' in day.text


def test_the_api_refuses_a_list_that_takes_too_long(desk, endless_trail):
    reader = Gate(desk)
    reader.key = create_key(actor="operator", agent=desk, name="warehouse", scope="read")
    response = reader.send("trail/requests?least=1")
    assert (response.status_code, "Choose a shorter time" in response.json()["error"]) == (400, True)


@pytest.mark.parametrize("path", ["?action=ACT_REFUND", "totals/", "reconciliation/", "incidents/"])
def test_the_rulebooks_of_many_agents_are_not_compiled_to_name_them(desk, monkeypatch, path):
    other, compiled = publish(refund_desk(), "other"), []
    other.name = "The other desk"
    other.save()
    monkeypatch.setattr(labels, "MOST_MERGED", 1)
    monkeypatch.setattr(stored_labels, "rulebook_of", compiled.append)
    assert "The other desk" in signed_in(person("root", is_superuser=True)).get(f"/audit/{path}").text
    assert compiled == []
