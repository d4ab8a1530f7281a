"""Small transcripts of the refund desk, and keeping them as the page does."""

import json
from io import BytesIO

from rules_app.authoring.transcripts.sets import upload_set


def customer(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def call(tool, arguments, result):
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return [
        {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": "c", "type": "function", "function": function}],
        },
        {
            "role": "tool",
            "tool_call_id": "c",
            "content": result if isinstance(result, str) else json.dumps(result),
        },
    ]


def refund(name, total=20, who="c1", says="Please refund order A1001.", status="delivered"):
    order = {"order_id": "A1001", "customer_id": who, "status": status, "total": total, "refunded": False}
    messages = [
        customer(says),
        *call("track_order", {"order_id": "A1001"}, order),
        *call("refund_order", {"order_id": "A1001"}, {"refunded": True}),
        agent("It is refunded."),
    ]
    return {"id": name, "messages": messages, "context": {"customer_id": who}}


def lines(*conversations):
    return "".join(f"{json.dumps(one)}\n" for one in conversations).encode()


def keep(desk, *conversations, name="March"):
    return upload_set(agent=desk, actor="ada", name=name, file=BytesIO(lines(*conversations)))[0]
