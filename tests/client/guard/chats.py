import json
from itertools import count

import pytest

IDS = count()
WHO = {"conversation_id": "chat", "context": {"customer_id": "c1"}}
both = pytest.mark.parametrize("flavour", ["blocking", "async"])


def call(name, call_id=None, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"id": call_id or f"call_{next(IDS)}", "type": "function", "function": function}


class Chat:
    """A loop that keeps nothing but its messages, as JSON, and makes a new guard for each step."""

    def __init__(self, connect, url, key):
        self.messages, self.ran = [], []
        self.functions = {
            name: self.recorder(name) for name in ("track_order", "refund_order", "stop_parcel")
        }
        self.guard = lambda: connect(url, key, self.functions, retries=1)

    def recorder(self, name):
        return lambda **params: self.ran.append((name, params)) or {"did": name}

    def say(self, *texts, asked=None):
        """The assistant first passes on the last `reply`, unless it has `asked` otherwise."""
        last = self.messages[-1] if self.messages else {"role": "user"}
        told = json.loads(last["content"]).get("reply") if last["role"] == "tool" else None
        self.messages += [{"role": "assistant", "content": asked or told or "…"}]
        self.messages += [{"role": "user", "content": text} for text in texts]
        return self

    def next_turn(self, assistant, *texts):
        """For a loop that keeps only the text of each turn."""
        self.messages = [one for one in self.messages if one["role"] != "tool" and one["content"] is not None]
        return self.say(*texts, asked=assistant)

    def propose(self, *calls, **more):
        self.messages.append({"role": "assistant", "content": None, "tool_calls": list(calls)})
        results = self.guard().run(calls, self.messages, **WHO | more)
        assert [one["tool_call_id"] for one in results] == [one["id"] for one in calls]
        self.messages = json.loads(json.dumps(self.messages + results))
        return [json.loads(one["content"].encode()) for one in results]

    def call(self, name, order="A1001", **more):
        return self.propose(call(name, order_id=order), **more)[0]

    def refund(self, order="A1001"):
        return self.call("refund_order", order)
