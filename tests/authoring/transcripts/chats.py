"""Small transcripts of the refund desk, and keeping them as the page does."""

import json
from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile

from rules_app.authoring.transcripts.sets import upload_set
from rules_app.examples import RETAIL
from rules_app.models import CallVerdict
from tests.agents import refund_desk, signed_in

EXAMPLE = RETAIL.folder / "transcripts.jsonl"


def document():
    """The refund desk, whose lookup is answered by the agent's own read tool."""
    book = refund_desk()
    book["lookups"]["order"] |= {"tool": "track_order", "arguments": {"order_id": "{order_id}"}}
    return book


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


def upload(user, version, content, **fields):
    file = SimpleUploadedFile("March.jsonl", content)
    return signed_in(user).post(version.url("transcripts"), {"file": file} | fields, follow=True)


def verdicts(version):
    calls = CallVerdict.objects.filter(replay__version=version).order_by("transcript__line", "number")
    return list(calls.values_list("verdict", "rule"))
