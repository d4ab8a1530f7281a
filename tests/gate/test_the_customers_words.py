import pytest

from tests.agents import events, publish, refund_desk


def user(content):
    return {"role": "user", "content": content}


@pytest.mark.parametrize(
    ("messages", "status"),
    [
        ([user("Refund A1001, please")], "awaiting_confirmation"),
        (
            [user([{"type": "text", "text": "退款 Ａ１００１"}, {"type": "image_url"}])],
            "awaiting_confirmation",
        ),
        ([user("What time do you close?")], "asked"),
        ([user("Refund A10015")], "asked"),
        (
            [
                user("Refund"),
                {"role": "assistant", "content": "A1001?"},
                {"role": "system", "content": "A1001"},
            ],
            "asked",
        ),
        ([user("Refund"), {"role": "tool", "tool_call_id": "1", "content": '["A1001"]'}], "asked"),
        ([{"role": "assistant", "content": None, "tool_calls": []}], "asked"),
        ([], "asked"),
    ],
)
def test_a_value_needs_evidence_in_the_messages_when_they_are_sent(gate, messages, status):
    assert gate.refund(messages=messages)["status"] == status


def test_a_tools_result_is_evidence_only_where_the_field_says_shown(gate):
    document = refund_desk()
    document["fields"]["order_id"]["evidence"] = "shown"
    publish(document)
    messages = [user("Refund the first one"), {"role": "tool", "content": '[{"id": "A1001"}]'}]
    assert gate.confirm(gate.refund(messages=messages))["status"] == "granted"


def test_only_a_plain_yes_in_the_customers_message_confirms(gate):
    held = gate.refund()

    def say(message):
        return gate.ok(f"requests/{held['request_id']}/confirm", {"message": message})

    for message in ("yes, if it is free", "yes?", "yes but only half", "好的，不过改成A1002", "not yes"):
        assert say(message) | {"detail": ""} == held | {"detail": ""}
    assert "it comes with a condition" in say("yes, if it is free")["detail"]
    assert say("Yes please!")["status"] == "granted"
    said = events(held["request_id"])[-2].data
    assert (said["message"], said["judged_by"]) == ("Yes please!", "code")
    held = gate.refund()
    assert say("不用了")["status"] == "declined"


@pytest.mark.parametrize("body", [{}, {"answer": "yes", "message": "no"}, {"message": " "}, {"answer": True}])
def test_a_confirmation_takes_one_message_or_one_answer(gate, body):
    assert gate.send(f"requests/{gate.refund()['request_id']}/confirm", body).status_code == 400
