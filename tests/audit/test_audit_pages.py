import re
from datetime import timedelta
from hashlib import sha256

import pytest
from django.db import IntegrityError, transaction
from django.utils import timezone

from audit_app.models import Event
from tests.agents import Gate, events, publish, refund_desk, words
from tests.audit.lists import listed


def lit_grid(client, answer):
    page = client.get(f"/audit/requests/{answer['request_id']}/").content.decode()
    return client.get(re.search(r'hx-get="([^"]+/grid/)"', page)[1])


def marks(response, rule):
    row = next(row for row in response.context["grid"].rows if row.rule.id == rule)
    return row.state, {cell.column.title.lower(): cell.mark for cell in row.cells if cell.mark}


def test_the_list_filters_by_agent_time_rule_action_outcome_and_status(gate, viewer):
    held, refused = gate.refund()["request_id"], gate.refund("A1004")["request_id"]
    Gate(publish(refund_desk(), "other")).refund()
    soon = (timezone.now() + timedelta(minutes=2)).strftime("%Y-%m-%dT%H:%M")
    assert listed(viewer) == listed(viewer, agent="desk") == listed(viewer, until=soon) == [refused, held]
    assert listed(viewer, rule="r5") == listed(viewer, action="ACT_REFUND") == [held]
    assert listed(viewer, outcome="reply") == listed(viewer, status="replied") == [refused]
    assert listed(viewer, since=soon) == listed(viewer, agent="other") == []


@pytest.mark.parametrize("filters", [{"since": "yesterday"}, {"rule": "\0"}, {"status": "done"}])
def test_a_filter_that_cannot_be_read_lists_nothing_and_says_so(gate, viewer, filters):
    gate.refund()
    response = viewer.get("/audit/", filters)
    assert response.context["form"].errors.keys() == filters.keys()
    assert response.context["page"].rows == []


def test_the_list_is_paged_at_a_constant_number_of_queries(gate, viewer, django_assert_max_num_queries):
    made = [gate.decide("chitchat")["request_id"] for _ in range(55)]
    # On PostgreSQL, catching the index up takes a lock, and the time limit takes three statements.
    with django_assert_max_num_queries(24):
        first = listed(viewer)
    with django_assert_max_num_queries(17):
        second = listed(viewer, older=first[-1])
    assert first + second == made[::-1]
    assert listed(viewer, newer=second[0]) == first


def test_a_request_shows_its_decision_beside_its_execution(gate, viewer):
    held = gate.confirm(gate.refund())
    gate.report(held, result={"receipt": "<b>r-77</b>"})
    page = words(viewer.get(f"/audit/requests/{held['request_id']}/"))
    for text in (
        "Rule R5, “Ordinary refund”, matches",
        "The customer said yes",
        "reported: succeeded",
        "<b>r-77</b>",
    ):
        assert text in page


def test_the_grid_is_that_of_the_version_which_ran_with_the_real_values(gate, viewer):
    held, document = gate.refund(), refund_desk()
    del document["rules"][4]
    publish(document)
    grid = lit_grid(viewer, held)
    assert marks(grid, "R4") == ("missed", {"intent": "hit", "status": "hit", "total": "miss"})
    assert marks(grid, "R3") == ("missed", {"intent": "miss", "own order": "not_reached"})
    assert marks(grid, "R5")[0] == "matched"
    assert "total 20.5" in words(grid).lower()


def test_a_masked_column_is_still_lit_truly(desk, viewer):
    document = refund_desk()
    document["fields"]["total"]["sensitive"] = True
    grid = lit_grid(viewer, Gate(publish(document)).refund("A1002"))
    assert marks(grid, "R4") == ("matched", {"intent": "hit", "status": "hit", "total": "hit"})
    assert "800" not in words(grid).split()


def test_another_agents_requests_and_changes_are_out_of_sight(desk, viewer):
    answer = Gate(publish(refund_desk(), "other")).refund()
    assert viewer.get(f"/audit/requests/{answer['request_id']}/").status_code == 404
    assert viewer.get(f"/agents/desk/events/{events(answer['request_id'])[0].pk}/grid/").status_code == 404
    assert {event.agent for event in viewer.get("/audit/changes/").context["page"].rows} == {"desk"}


def test_an_event_carries_its_salted_hash_and_cannot_be_changed(gate):
    (event,) = events(gate.refund()["request_id"])
    assert event.digest == sha256((event.salt + event.content).encode()).hexdigest()
    for change in (lambda rows: rows.update(content="{}"), lambda rows: rows.delete()):
        with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
            change(Event.objects.all())
