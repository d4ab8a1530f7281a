from uuid import uuid4

import pytest
from django.core.management import call_command
from jsonschema import Draft4Validator

from rules_app.api.urls import urlpatterns
from rules_app.integrations.keys.services import revoke_key
from rules_app.models import ApiKey, Request
from rules_app.store.agents import create_agent
from tests.agents import Gate, publish, refund_desk

CALL = {"conversation_id": "c", "intent": "refund"}


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (CALL | {"dryrun": True}, 400, "did you mean `dry_run`"),
        (CALL | {"dry_run": "perhaps"}, 400, "dry_run"),
        (CALL | {"context": {"customer_id": 5}}, 400, "context.customer_id: expected text"),
        (CALL | {"entities": ["A1001"]}, 400, "entities: Expected an object"),
        (CALL | {"tool_call": {"function": {"name": "refund"}}}, 400, "either"),
        (CALL | {"conversation_id": "c" * 201}, 400, "conversation_id"),
        ({"conversation_id": "c", "tool_call": {"name": "refund"}}, 400, "tool_call: Expected"),
        ({"conversation_id": "c"}, 400, "either"),
        ({"intent": "refund"}, 400, "conversation_id"),
        (r'{"conversation_id": "\u0000", "intent": "refund"}', 400, "conversation_id"),
        (r'{"conversation_id": "\ud800", "intent": "refund"}', 400, "conversation_id"),
        ('{"conversation_id": "c", "intent": "refund", "entities": {"note": NaN}}', 400, "NaN"),
        ("[]", 400, "body"),
        ("null", 400, "body"),
        ("{", 400, "not valid JSON"),
        (b"\xff\xff", 400, "UTF-8"),
        pytest.param("[" * 5000 + "]" * 5000, 400, "nested", id="deep"),
        pytest.param('"' + "x" * 3_000_000 + '"', 413, "larger than", id="large"),
    ],
)
def test_a_bad_body_gets_a_json_error_that_names_its_cause(gate, body, status, cause):
    response = gate.send("decisions", body)
    assert response.status_code == status
    assert cause in response.json()["error"]
    assert not Request.objects.exists()


def test_a_key_reaches_one_agent(gate):
    held, other = gate.refund(), Gate(publish(refund_desk(), "other"))
    assert other.send(f"requests/{held['request_id']}").status_code == 404
    assert other.send(f"requests/{held['request_id']}/confirm", {"answer": "yes"}).status_code == 404
    other.base = gate.base
    assert other.send("decisions", CALL).status_code == 403


def test_a_key_is_stored_hashed_and_stops_working_when_revoked(gate):
    key = ApiKey.objects.get()
    assert gate.key not in str(vars(key))
    assert gate.send("decisions", CALL).status_code == 200
    revoke_key(actor="operator", key=key)
    assert gate.send("decisions", CALL).status_code == 401


def test_an_agent_with_no_live_version_says_so(db):
    gate = Gate(create_agent(actor="operator", slug="new", name="New"))
    assert gate.send("decisions", CALL).json()["code"] == "no_live_version"


def test_unknown_routes_and_methods_answer_in_json(gate):
    statuses = {"requests/nonsense": 404, f"requests/{uuid4()}": 404, "nothing": 404, "decisions": 405}
    for route, status in statuses.items():
        response = gate.send(route)
        assert (response.status_code, "error" in response.json()) == (status, True)


def test_the_openapi_schema_is_valid_and_describes_real_answers(gate, client, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    schema = client.get("/api/v1/schema").json()
    assert len(schema["paths"]) == len(urlpatterns)
    shape = schema["components"]["schemas"]["Answer"]
    held = gate.confirm(gate.refund())
    answer = gate.send(f"requests/{held['request_id']}").json()
    Draft4Validator(shape | {"components": schema["components"]}).validate(answer)
    assert set(answer) <= set(shape["properties"])
