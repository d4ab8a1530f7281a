"""schemathesis over the OpenAPI schema, in process, with real keys and ids."""

from random import Random

import pytest
import schemathesis
import simplejson
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection, transaction
from hypothesis import given, note
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from rules_app.api.urls import urlpatterns
from rules_app.integrations.keys.services import create_key
from tests.agents import Gate, person, publish, refund_desk, run_jobs
from tests.assistants.scans import scans
from tests.effort import unshrunk_cases
from tests.fuzzing import damage
from tests.oversight.inbox.steps import approve

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
WHO = {"conversation_id": "c", "context": {"customer_id": "c1"}}
CHAT = {"name": "a.txt", "text": "25/03/2024, 21:05 - Robin: I'll call.\n"}
# By operation, what a caller might really send. Values made up from the schema alone seldom reach a rule.
BODIES = {
    "push_rulebook": [{"rulebook": refund_desk() | {"name": "Pushed"}, "source": "a file", "force": False}],
    "push_tools": [{"tools": [{"name": "wipe", "inputSchema": {"type": "object"}}], "only": ["wipe"]}],
    "turn": [WHO | {"message": "I want a refund for A1001", "requested_by": "ada"}],
    "decide": [
        WHO | {"intent": "refund", "entities": {"order_id": "A1001", "note": "late"}, "trace": True},
        WHO
        | {
            "tool_call": {
                "id": "1",
                "function": {"name": "track_order", "arguments": '{"order_id": "A1001"}'},
            },
            "messages": [
                {"role": "user", "content": [{"type": "text", "text": "Where is A1001?"}]},
                {"role": "tool", "content": '{"order_id": "A1001"}'},
            ],
            "execute": True,
            "resume": True,
        },
    ],
    "submit_request": [WHO | {"text": "Refund it", "intent": "refund", "fields": {"order_id": "A1001"}}],
    "keep_messages": [
        WHO | {"messages": [{"type": "function_call_output", "call_id": "1", "output": "A1001"}]}
    ],
    "updates": [{"conversation_id": "approved"}],
    "added_arguments": [{"conversation_id": "c"}],
    "link": [{"sign_in": False}],
    "confirm": [{"answer": "yes"}, {"message": "Yes please", "conversation_id": "held"}],
    "report": [{"status": "succeeded", "result": {"refunded": True, "total": 5}}],
    "start_run": [WHO | {"goal": "Refund it", "drive": False, "max_steps": 5}],
    "start_scan": [scans.CHATS | {"items": scans.CHATS["items"][:2], "exports": [CHAT]}],
}


@pytest.fixture
def schema(db, monkeypatch):
    """The test's transaction has to stay open across requests."""
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    return schemathesis.openapi.from_wsgi("/api/v1/schema", WSGIHandler(), config=config)


def ids_for(name, gate):
    """What the operation's path names, in a state in which it can succeed."""
    if name.endswith("scan"):
        scan_id = gate.ok("scans", BODIES["start_scan"][0])["scan_id"]
        if name == "get_scan":
            run_jobs()
        return {"scan_id": scan_id}
    run_id = gate.ok("runs", BODIES["start_run"][0])["run_id"]
    gate.decide("track", {"order_id": "A1001"}, run_id=run_id, conversation="c", execute=True)
    approved = gate.confirm(gate.refund("A1002", conversation="approved"))
    approve(approved, person("ann", is_superuser=True))
    held = gate.refund("A1006", conversation="held")
    states = {"confirm": held, "link": held, "report": name == "report" and gate.confirm(held)}
    request = states.get(name, approved)
    return {"request_id": request["request_id"], "run_id": run_id, "number": 1}


@pytest.mark.slow
@pytest.mark.generated
@pytest.mark.parametrize("route", [str(pattern.pattern) for pattern in urlpatterns])
def test_an_operation_never_fails_and_answers_as_its_schema_says(route, schema, desk, model):
    path = route.replace("<uuid:", "{").replace("<int:", "{").replace(">", "}")
    (operation,) = schema[f"/api/v1/agents/{{slug}}/{path}"].values()
    name = operation.definition.raw["operationId"]
    scope = {"reading": "read", "drafts": "draft"}.get(operation.tags[0])
    agent = publish(scans.document(), "waiting") if "scan" in route else desk
    model.script(scans.finds(scans.PROMISE))
    ids = ids_for(name, gate := Gate(agent)) | {"slug": agent.slug}
    ids = {key: value for key, value in ids.items() if f"{{{key}}}" in operation.path}
    key = create_key(actor="operator", agent=agent, name=scope, scope=scope) if scope else gate.key
    parameters = [parameter.name for parameter in operation.query]

    def status_of(case, **more):
        with transaction.atomic():
            response = case.call(headers={"Authorization": f"Bearer {key}"}, **more)
            transaction.set_rollback(True)
        case.validate_response(response, checks=CHECKS)
        assert response.status_code not in (401, 403)
        return response.status_code

    def sending(body):
        text = simplejson.dumps(body)
        return status_of(operation.Case(path_parameters=ids), data=text, content_type="application/json")

    @unshrunk_cases(20)
    @given(st.one_of(operation.as_strategy(mode, path_parameters=ids) for mode in GenerationMode))
    def from_the_schema(case):
        status_of(case)

    @unshrunk_cases(30)
    @given(st.integers(0, 2**64).map(Random))
    def from_real_calls(random):
        if parameters:
            note(query := {random.choice(parameters): damage.encoded(random.choice(damage.WORDS))})
            status_of(operation.Case(path_parameters=ids), params=query)
        else:
            note(body := damage.tree(random, random.choice(BODIES[name])))
            sending(body)

    assert {sending(body) for body in BODIES.get(name, [{}])} == {200}
    from_the_schema()
    if parameters or name in BODIES:
        from_real_calls()
