import json

import pytest

from console.client.transcripts import Transcript
from rules_app.language.messages import read_call, read_messages, tool_name
from rules_app.language.transcripts import joined, newest

ARGUMENTS = {"order_id": "A7"}
FUNCTION = {"name": "refund", "arguments": json.dumps(ARGUMENTS)}
SHAPES = {
    "chat": [
        {"role": "user", "content": "refund A7"},
        {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": FUNCTION}]},
        {"role": "tool", "tool_call_id": "c", "content": "yes"},
        {"role": "assistant", "content": "Done."},
    ],
    "responses": [
        {"role": "user", "content": [{"type": "input_text", "text": "refund A7"}, {"type": "input_image"}]},
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "Hm."}]},
        {"type": "function_call", "id": "item", "call_id": "c", **FUNCTION},
        {"type": "function_call_output", "call_id": "c", "output": [{"type": "input_text", "text": "yes"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]},
    ],
    "anthropic": [
        {"role": "user", "content": [{"type": "text", "text": "refund A7"}]},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "c", "name": "refund", "input": ARGUMENTS}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": "yes"}]},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, {"text": "Done."}]},
    ],
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_gate_and_the_guard_read_every_shape_alike(shape):
    read = read_messages(SHAPES[shape])
    expected = [("user", "refund A7"), ("assistant", ""), ("tool", "yes"), ("assistant", "Done.")]
    for messages in (read, Transcript.of(SHAPES[shape]).evidence()):
        assert [(one["role"], one["content"]) for one in messages] == expected
        assert messages[2]["tool_call_id"] == "c"
    assert [(call["id"], call["function"]["name"]) for call in read[1]["tool_calls"]] == [("c", "refund")]


@pytest.mark.parametrize(
    ("known", "expected"), [(["crm.get", "get"], "crm.get"), (["get"], "get"), ([], "crm.get")]
)
def test_a_namespace_is_part_of_the_name_unless_only_the_bare_name_is_known(known, expected):
    assert (
        tool_name(read_call({"type": "function_call", "name": "get", "namespace": "crm"})["function"], known)
        == expected
    )


def talk(text):
    roles = {"u": "user", "a": "assistant", "t": "tool"}
    return [{"role": roles[word[0]], "content": word[2:]} for word in text.split()]


@pytest.mark.parametrize(
    ("earlier", "sent", "whole"),
    [
        ("", "u:hi", "u:hi"),
        ("u:hi a:ok?", "u:yes", "u:hi a:ok? u:yes"),
        ("u:hi a:ok?", "a:ok? u:yes", "u:hi a:ok? u:yes"),
        ("u:hi t:1", "u:hi a:ok? u:yes", "u:hi a:ok? u:yes"),
        ("u:hi a:ok? u:yes", "t:1", "u:hi a:ok? u:yes t:1"),
        ("u:hi a:ok? u:yes t:1", "a:ok? u:yes t:1 t:2", "u:hi a:ok? u:yes t:1 t:2"),
        ("u:hi a:ok? u:yes t:1", "u:yes", "u:hi a:ok? u:yes t:1"),
        ("u:yes t:1 a:more?", "u:yes t:1 a:more?", "u:yes t:1 a:more?"),
        ("u:yes t:1 a:more?", "u:yes", "u:yes t:1 a:more? u:yes"),
        ("a:ok? u:yes t:1", "a:more? u:yes", "a:ok? u:yes t:1 a:more? u:yes"),
        ("u:a u:b a:x u:c", "u:b a:x u:c a:y u:d", "u:a u:b a:x u:c a:y u:d"),
    ],
)
def test_new_messages_join_the_earlier_ones(earlier, sent, whole):
    assert joined(talk(earlier), talk(sent)) == talk(whole)


def test_what_is_kept_never_skips_what_was_said():
    long = "x" * 500_001
    assert newest(talk(f"u:hi t:{long} a:ok? u:yes")) == talk("u:hi t: a:ok? u:yes")
    assert newest(talk(f"a:ok? u:{long} u:yes")) == talk("u:yes")
