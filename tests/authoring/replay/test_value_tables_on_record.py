import pytest

from tests.agents import database_dump, publish, run_jobs, signed_in, words
from tests.authoring.replay.cases import address, draft_of, recorded, replayed
from tests.authoring.versions.steps import step

INCOME = 73_519


def fees(low=10, limit=50_000):
    return {
        "fields": {
            "customer_id": {"type": "string", "from": "context"},
            "income": {"type": "integer", "from": "user", "sensitive": True, "evidence": "none"},
            "urgent": {"type": "boolean", "from": "user", "evidence": "none"},
        },
        "tables": {
            "base": {"type": "integer", "value": 5},
            "rush": {"type": "integer", "rows": [{"when": {"urgent": True}, "value": low}, {"value": 0}]},
            "band": {
                "type": "string",
                "rows": [
                    {"when": {"income": {"lt": limit}}, "value": "low"},
                    {"when": {"income": {"gte": limit}}, "value": "high"},
                ],
            },
        },
        "actions": {"ACT_CHARGE": {"level": "reversible", "params": ["base", "rush"], "tool": "charge"}},
        "rules": [
            {"id": "R1", "when": {"band": "high"}, "action": "ACT_CHARGE"},
            {"id": "R2", "action": "ACT_REFUSE"},
        ],
    }


@pytest.fixture
def desk(db):
    return publish(fees())


@pytest.fixture
def answer(gate):
    return gate.decide("charge", {"income": INCOME, "urgent": True})


def lit(grid):
    return {
        table.title: [(row.state, *(cell.mark for cell in row.cells if cell.mark)) for row in table.rows]
        for table in grid.tables
    }


def test_a_requests_page_lights_the_rows_of_the_version_that_ran_and_keeps_a_sensitive_column_masked(
    answer, author
):
    publish(fees(low=99, limit=90_000))
    page = signed_in(author).get(f"/agents/desk/events/{recorded(answer).event.pk}/grid/")
    assert page.context["grid"].constants == [("Base", "5")]
    assert lit(page.context["grid"]) == {
        "Rush: 10": [("matched", "hit"), ("not_reached",)],
        "Band: high": [("missed",), ("matched", "hit")],
    }
    assert "90000" not in words(page)
    assert str(INCOME) not in page.text + database_dump()


def test_a_replay_goes_through_the_changed_table(answer, author):
    assert replayed(answer).result == "same"
    assert replayed(answer, fees(low=20)).after.params == {"base": 5, "rush": 20}
    assert replayed(answer, fees(limit=90_000)).after.rule == "R2"
    page = signed_in(author).get(address(answer), {"version": draft_of(fees(low=20)).number})
    assert "Rush: 20" in words(page)
    assert str(INCOME) not in page.text


def test_a_backtest_counts_only_the_requests_that_met_the_changed_row(answer, gate, author):
    gate.decide("charge", {"income": INCOME, "urgent": False}, conversation="other")
    draft = draft_of(fees(low=20))
    step("start-backtest", draft, author)
    run_jobs()
    page = signed_in(author).get(draft.url("backtest"), headers={"HX-Request": "true"})
    assert "1 of 2 decisions changes, 1 stays the same, and 0 are unknown" in words(page)
