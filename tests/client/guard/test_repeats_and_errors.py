import json
from copy import deepcopy
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from rules_app.models import Request
from tests.agents import Gate, at_once, publish
from tests.client.guard.chats import both, call

VOUCHERS = {
    "intents": {"give_voucher": {}, "balance": {}},
    "fields": {
        "customer_id": {"type": "string", "from": "context", "subject": True},
        "amount": {"type": "number", "from": "user"},
    },
    "actions": {
        "ACT_VOUCHER": {"level": "reversible", "params": ["amount"], "tool": "give_voucher"},
        "ACT_BALANCE": {"level": "none", "tool": "balance"},
    },
    "rules": [
        {"id": "V1", "when": {"intent": "give_voucher"}, "action": "ACT_VOUCHER"},
        {"id": "V2", "when": {"intent": "balance"}, "action": "ACT_BALANCE"},
    ],
}


@pytest.fixture
def give(chat):
    publish(VOUCHERS)
    chat.functions = {name: chat.recorder(name) for name in VOUCHERS["intents"]}
    chat.say("a voucher of 10, and one of 20")
    return lambda amount=10, **more: chat.propose(call("give_voucher", amount=amount), **more)[0]


def test_an_unconfirmed_effect_that_is_retried_or_repeated_gets_the_first_result(chat, give):
    before, first = deepcopy(chat.messages), give()
    again = [give(), give(10.0), *chat.propose(*(call("give_voucher", amount=10) for _ in "12"))]
    chat.messages = before
    for told in [*again, give()]:
        assert (told["interlock"], told["result"]) == (first["interlock"], first["result"])
        assert "Nothing was run again" in told["detail"]
    assert len(chat.ran) == 1


def test_reads_other_arguments_other_customers_and_new_messages_are_new_calls(chat, give):
    give()
    give(20)
    give(context={"customer_id": "c2"})
    give(conversation_id="another")
    chat.propose(call("balance"), call("balance"))
    chat.say("a voucher of 10, and one of 20")
    give()
    assert len(chat.ran) == 7


def test_a_retry_while_the_first_call_is_running_does_not_run(chat, give):
    before, inner = deepcopy(chat.messages), []

    def give_voucher(amount):
        chat.messages = before
        inner.append(give()["status"])

    chat.functions["give_voucher"] = give_voucher
    assert (give()["status"], inner) == ("succeeded", ["running"])


@pytest.mark.django_db(transaction=True)
def test_of_the_same_calls_at_one_moment_one_is_granted():
    gate, messages = Gate(publish(VOUCHERS)), [{"role": "user", "content": "a voucher of 10"}]
    answers = at_once(
        6, lambda _: gate.decide("give_voucher", {"amount": 10}, messages=messages, resume=True)
    )
    assert sorted(one["status"] for one in answers) == ["granted", *["running"] * 5]
    assert Request.objects.count() == 1


class CallToolResult(BaseModel):
    content: list[dict] = [{"type": "text", "text": "The till is shut."}]
    isError: bool


@pytest.mark.parametrize(
    "result",
    [
        CallToolResult(isError=True),
        CallToolResult(isError=True).model_dump(),
        {"ok": False, "message": "The till is shut."},
        {"ok": False, "message": "The till is shut.", "log": "x" * 1_100_000},
        SimpleNamespace(isError=True, content="The till is shut."),
        {
            "update": {
                "messages": [
                    {"type": "tool", "tool_call_id": "1", "status": "error", "content": "The till is shut."}
                ]
            }
        },
        "Error: The till is shut.",
    ],
    ids=[
        "MCP object",
        "MCP dict",
        "ok false",
        "too large to send",
        "own object",
        "LangGraph command",
        "text",
    ],
)
def test_an_error_that_is_returned_is_no_success(chat, give, relay, result):
    chat.functions = dict.fromkeys(chat.functions, lambda **_: result)
    for told in (give(), chat.propose(call("balance"))[0]):
        assert told["status"] == Request.objects.get(pk=told["interlock"]).status != "succeeded"
        assert ("The till is shut." in told["detail"], "result" in told) == (True, False)
    relay.faults["executions"] = ["never arrives"] * 2
    assert give(20)["status"] == "unknown"


@pytest.mark.parametrize("number", [1e308, 5e-324, 10**250, 10**5000], ids=["huge", "tiny", "long", "vast"])
def test_a_result_with_a_number_that_the_gate_cannot_read_is_reported_whole(chat, give, number, caplog):
    for amount, is_ok, status in ((10, True, "succeeded"), (20, False, "unknown")):
        result = {"limit": number, "data": {"ok": is_ok, "limits": [number]}}
        chat.functions = dict.fromkeys(chat.functions, lambda result=result, **_: result)
        told = give(amount)
        assert told["status"] == Request.objects.get(pk=told["interlock"]).status == status
    assert "not reported" not in caplog.text


@pytest.mark.parametrize(
    "wrap",
    [
        lambda data: {"data": data},
        lambda data: [data],
        lambda data: json.dumps({"data": data}, indent=2),
        lambda data: {"content": [{"type": "text", "text": json.dumps(data)}]},
    ],
    ids=["nested", "listed", "text", "MCP"],
)
@pytest.mark.parametrize("odd", ["x" * 1_100_000, 1e308, float("nan")], ids=["large", "huge", "nan"])
def test_an_odd_value_neither_hides_an_error_nor_spoils_a_success(chat, give, wrap, odd):
    for amount, is_ok, status in ((10, True, "succeeded"), (20, False, "unknown")):
        result = wrap({"odd": odd, "ok": is_ok})
        chat.functions = dict.fromkeys(chat.functions, lambda result=result, **_: result)
        told = give(amount)
        assert told["status"] == Request.objects.get(pk=told["interlock"]).status == status


def test_an_exception_that_is_returned_counts_as_raised(chat, give):
    chat.functions["give_voucher"] = lambda amount: TimeoutError("key=secret")
    told = give()
    assert (told["status"], "secret" in str(told)) == ("unknown", False)


def test_an_mcp_result_with_no_error_is_a_success(chat, give):
    chat.functions["give_voucher"] = lambda amount: CallToolResult(isError=False, content=[])
    assert give()["status"] == "succeeded"


@both
def test_a_langchain_tools_error_is_no_success_and_its_results_keep_their_shape(chat, give):
    from langchain_core.messages import ToolMessage
    from langchain_core.tools import StructuredTool, ToolException

    def give_voucher(amount: float):
        """Gives a voucher."""
        if amount == 20:
            raise ToolException("The till is shut.")
        return {"code": "V-1"}

    refusal = ToolMessage("The till is shut.", tool_call_id="1", status="error")
    chat.functions = {
        "give_voucher": StructuredTool.from_function(give_voucher, handle_tool_error=True),
        "balance": lambda: refusal,
    }
    assert give()["result"] == {"code": "V-1"}
    for told in (give(20), chat.propose(call("balance"))[0]):
        assert told["status"] in ("failed", "unknown")
        assert "The till is shut." in told["detail"]
