"""A guarded refund, by a Python that has only the client. It takes the console's address and a key."""

import json
import sys
from importlib.util import find_spec

from console.client import Client, Guard

for name in ("django", "celery", "sklearn", "opentelemetry", "rules_app", "console.settings"):
    assert find_spec(name) is None, f"{name} came with the client"

ran, messages = [], []
client = Client(sys.argv[1], "refund-desk", sys.argv[2])
guard = Guard(client, {"refund_order": lambda **given: ran.append(given["order_id"]) or {"ok": True}})
for text, status in (("Refund A1001", "awaiting_confirmation"), ("yes", "succeeded")):
    assert not ran
    calls = [{"id": status, "name": "refund_order", "args": {"order_id": "A1001"}}]
    messages += [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": calls}]
    messages += guard.run(calls, messages, conversation_id="alone", context={"customer_id": "c1"})
    note = json.loads(messages[-1]["content"])
    assert note["status"] == status, note
    messages.append({"role": "assistant", "content": note["reply"]})
assert ran == ["A1001"]
print("The client alone guarded a refund.")
