from rules_app.models import Request
from tests.agents import Gate, publish
from tests.gate.test_another_tools_argument import AIRLINE


def test_a_field_that_only_another_intent_reads_is_refused_and_not_dropped(db):
    gate = Gate(publish(AIRLINE))
    body = {"text": "Only the first flight", "fields": {"reservation_id": "ZF1", "flight_number": "HAT1"}}
    refused = gate.send("requests", body | {"intent": "cancel"})
    assert (refused.status_code, Request.objects.count()) == (400, 0)
    assert "flight_number: a `cancel` request does not use it" in refused.json()["error"]
    assert gate.ok("requests", body | {"intent": "change"})["status"] == "awaiting_confirmation"
    assert gate.ok("requests", body | {"intent": "complain"})["status"] == "replied"
