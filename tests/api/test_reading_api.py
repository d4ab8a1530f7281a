from decimal import Decimal

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from jsonschema import Draft4Validator

from audit_app.models import Event
from audit_app.search import pages
from rules_app import engine
from rules_app.integrations.keys.services import create_key
from tests.agents import Gate, publish, refund_desk

NOTE = "my card is 4111 1111"


@pytest.fixture
def reader(desk):
    made = Gate(desk)
    made.key = create_key(actor="operator", agent=desk, name="warehouse", scope="read")
    return made


def ids(page):
    return [row["request_id"] for row in page["results"]]


def test_versions_are_listed_and_one_gives_back_its_rulebook(desk, draft, reader):
    publish(refund_desk(), "other")
    listed = reader.ok("versions")["results"]
    assert [(one["number"], one["status"], one["live"], one["base"]) for one in listed] == [
        (2, "draft", False, 1),
        (1, "published", True, None),
    ]
    live = reader.ok("versions/1")
    assert live["digest"] == desk.live.digest
    assert engine.build(live["rulebook"]).document == refund_desk()
    assert [reader.send(f"versions/{number}").status_code for number in (3, 10**30)] == [404, 404]


def test_requests_take_the_filters_of_the_page(gate, reader):
    small, large = gate.refund()["request_id"], gate.refund("A1002")["request_id"]
    assert ids(reader.ok("trail/requests")) == [large, small]
    assert ids(reader.ok("trail/requests?least=500&flag=real&status=awaiting_confirmation")) == [large]
    (row,) = reader.ok("trail/requests?q=a1001")["results"]
    assert (row["rule"], row["customer"], row["amounts"]) == ("R5", "c1", {"total": Decimal("20.5")})


def test_a_cursor_gives_each_row_once_while_more_arrive(gate, reader, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SIZE", 2)
    made, seen, cursor = [gate.refund()["request_id"] for _ in range(5)], [], ""
    while cursor is not None:
        page = reader.ok(f"trail/requests?cursor={cursor}")
        seen, cursor = seen + ids(page), page["next_cursor"]
        gate.refund()
    assert seen == made[::-1]


def test_events_are_masked(gate, reader):
    held = gate.decide("refund", {"order_id": "A1001", "note": NOTE})
    gate.report(gate.confirm(held), result={"echo": NOTE})
    response = reader.send(f"trail/requests/{held['request_id']}/events")
    kinds = [one["kind"] for one in response.json()["results"]]
    assert kinds == ["execution", "release", "confirmation", "decision"]
    assert b"A1001" in response.content
    assert b"4111 1111" not in response.content + reader.send("trail/requests").content


def test_nothing_of_another_agent_or_of_the_site_can_be_read(reader):
    theirs = Gate(publish(refund_desk(), "other")).refund()["request_id"]
    assert ids(reader.ok("trail/requests")) == ids(reader.ok(f"trail/requests?q={theirs}")) == []
    assert reader.send(f"trail/requests/{theirs}/events").status_code == 404
    assert reader.send(f"trail/requests?cursor={theirs}").status_code == 400
    changes = reader.ok("trail/changes")["results"]
    assert {one.agent for one in Event.objects.filter(pk__in=[one["event"] for one in changes])} == {"desk"}
    assert changes[0]["content"]["summary"].startswith("Created the key warehouse")
    assert {one["version"] for one in reader.ok("trail/changes?version=1")["results"]} == {1}


def test_a_query_that_cannot_be_read_is_an_error_that_names_its_cause(reader):
    causes = {
        "trail/requests?staus=failed": "did you mean `status`",
        "trail/requests?status=fine": "status:",
        "trail/requests?since=soon": "since:",
        "trail/requests?agent=other": "agent:",
        "trail/requests?q=%00": "q:",
        "trail/requests?rule=R1&rule=R2": "rule: Give this parameter only once",
        "trail/requests?cursor=%00": "cursor:",
        "trail/changes?version=x": "version:",
        f"trail/changes?cursor={10**30}": "cursor:",
        "versions?cursor=x": "cursor:",
    }
    for route, cause in causes.items():
        response = reader.send(route)
        assert (response.status_code, cause in response.json()["error"]) == (400, True), route


def test_a_key_of_the_wrong_scope_is_told_which_it_needs(gate, reader):
    assert "takes a `read` key" in gate.send("versions").json()["error"]
    assert "takes a `gate` key" in reader.send("decisions", {}).json()["error"]


def test_a_list_takes_as_many_queries_however_long(desk, gate, reader):
    def queries():
        reader.ok("trail/requests")
        with CaptureQueriesContext(connection) as captured:
            for route in ("versions", "trail/requests", "trail/changes"):
                reader.ok(route)
        return len(captured)

    gate.refund()
    few = queries()
    for number in range(3):
        gate.refund()
        publish(refund_desk() | {"name": f"Desk {number}"})
    assert queries() == few


def test_the_schema_names_exactly_what_each_route_gives(gate, reader, client):
    held, components = gate.refund(), client.get("/api/v1/schema").json()["components"]
    rows = {
        "Version": reader.send("versions").json()["results"][0],
        "VersionWithRulebook": reader.send("versions/1").json(),
        "TrailRequest": reader.send("trail/requests").json()["results"][0],
        "Event": reader.send(f"trail/requests/{held['request_id']}/events").json()["results"][0],
    }
    for name, row in rows.items():
        shapes = components["schemas"][name]["properties"]
        assert row.keys() == shapes.keys()
        for key, value in row.items():
            assert (
                shapes[key].get("nullable") if value is None else Draft4Validator(shapes[key]).is_valid(value)
            )
