"""A plain `openai` tool loop behind the refund desk's gate. See ../integrating.md for how to run it."""

import os
import sys
from uuid import uuid4

from openai import OpenAI

from console.client import Client, Guard

ORDER = {"type": "object", "properties": {"order_id": {"type": "string"}}, "required": ["order_id"]}
TOOLS = [
    {"type": "function", "function": {"name": name, "description": description, "parameters": ORDER}}
    for name, description in [
        ("track_order", "Find where an order is."),
        ("refund_order", "Refund an order."),
    ]
]


def track_order(order_id: str) -> dict:
    return {"order_id": order_id, "status": "on its way"}


def refund_order(order_id: str, total: float, note: str = "") -> dict:
    """The model never names the total: the rulebook reads it from the order."""
    print(f"[refunded {total} for {order_id}]")
    return {"refunded": total}


def answer(model: OpenAI, guard: Guard, messages: list, chat_id: str) -> str:
    while True:
        completion = model.chat.completions.create(
            model=os.environ["INTERLOCK_MODEL"], messages=messages, tools=TOOLS
        )
        reply = completion.choices[0].message
        messages.append(reply)
        if not reply.tool_calls:
            return reply.content or ""
        messages += guard.run(
            reply.tool_calls, messages, conversation_id=chat_id, context={"customer_id": "c1"}
        )


def main() -> None:
    url = os.environ.get("INTERLOCK_URL", "http://127.0.0.1:8000")
    with Client(url, "refund-desk", os.environ["INTERLOCK_KEY"]) as client, OpenAI() as model:
        guard, messages, chat_id = Guard(client, [track_order, refund_order]), [], str(uuid4())
        for line in sys.stdin:
            messages.append({"role": "user", "content": line.strip()})
            print(answer(model, guard, messages, chat_id))


if __name__ == "__main__":
    main()
