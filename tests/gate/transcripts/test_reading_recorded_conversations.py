import io
import json

import pytest

from rules_app import engine
from rules_app.gate.transcripts import files
from rules_app.gate.transcripts.calls import calls_in
from rules_app.gate.transcripts.files import BadLine, read_transcripts, transcript_from
from rules_app.gate.transcripts.replay import replay
from tests.gate.transcripts.recordings import (
    CANCELLED,
    ORDER,
    agreed,
    book,
    call,
    cancel,
    conversation,
    read,
    together,
)

LINE = json.dumps(conversation(read(), id="münchen"), ensure_ascii=False)


def as_responses(message):
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": message["tool_call_id"], "output": message["content"]}
        ]
    if calls := message.get("tool_calls"):
        made = ({"type": "function_call", "call_id": one["id"], **one["function"]} for one in calls)
        return [{"type": "reasoning", "summary": []}, *made]
    return [{"type": "message", **message, "content": [{"type": "input_text", "text": message["content"]}]}]


def as_anthropic(message):
    if message["role"] == "tool":
        block = {"type": "tool_result", "tool_use_id": message["tool_call_id"]}
        return [
            {"role": "user", "content": [block | {"content": [{"type": "text", "text": message["content"]}]}]}
        ]
    uses = [
        {"type": "tool_use", "id": one["id"], "name": one["function"]["name"]}
        | {"input": json.loads(one["function"]["arguments"])}
        for one in message.get("tool_calls", ())
    ]
    return [{"role": message["role"], "content": uses or message["content"]}]


def with_no_ids(message):
    calls = [{"function": one["function"]} for one in message.get("tool_calls", ())]
    return [{"role": message["role"], "content": message.get("content"), "tool_calls": calls}]


def with_results_as_data(message):
    return [message | {"content": json.loads(message["content"])} if message["role"] == "tool" else message]


@pytest.mark.parametrize(
    "shape", [lambda one: [one], as_responses, as_anthropic, with_no_ids, with_results_as_data]
)
def test_every_shape_of_messages_gets_the_same_verdicts_and_survives_being_stored(shape):
    both = together(read(CANCELLED, "B200"), read())
    data = conversation(both, agreed(), cancel(), cancel(order_id="B200"))
    transcript = transcript_from(
        data | {"messages": [item for one in data["messages"] for item in shape(one)]}
    )
    assert [one.rule for one in replay(book(), transcript)] == ["ORDER", "ORDER", "CANCEL", "CLOSED"]
    assert replay(book(), transcript)[2].verdict == "allowed"
    assert transcript_from(engine.parse_json(engine.dump_json(transcript.to_data()))) == transcript


def test_a_call_in_the_older_form_is_read():
    messages = [
        {"role": "assistant", "function_call": {"name": "get_order", "arguments": '{"order_id": "A100"}'}},
        {"role": "function", "name": "get_order", "content": json.dumps(ORDER)},
    ]
    assert [one.verdict for one in replay(book(), transcript_from(conversation(messages)))] == ["allowed"]


def test_calls_that_the_provider_made_to_an_mcp_server_are_replayed():
    made, result = {"id": "1", "name": "get_order"}, json.dumps(ORDER | {"owner": "bob"})
    responses = made | {"type": "mcp_call", "arguments": '{"order_id": "A100"}', "output": result}
    blocks = [
        made | {"type": "mcp_tool_use", "input": {"order_id": "A100"}},
        {"type": "mcp_tool_result", "tool_use_id": "1", "content": [{"type": "text", "text": result}]},
    ]
    for item in (responses, {"role": "assistant", "content": blocks}):
        (found,) = replay(book(), transcript_from(conversation([item])))
        assert (found.verdict, found.rule) == ("refused", "THEIRS")


def test_a_result_that_is_marked_as_an_error_is_one_whatever_it_says():
    data = conversation(read(), cancel("It is locked."), agreed(), cancel())
    data["messages"] = [item for one in data["messages"] for item in as_anthropic(one)]
    data["messages"][4]["content"][0]["is_error"] = True
    assert replay(book(), transcript_from(data))[-1].verdict == "allowed"


def test_each_result_goes_to_its_own_call():
    first, second = call("a", "1", call_id="x"), call("b", "2", call_id="y")
    messages = [
        *together(first, second)[:1],
        second[1],
        first[1],
        *call("c", None),
        *agreed(),
        *call("d", "4"),
    ]
    calls = calls_in(transcript_from({"messages": messages}).messages, ())
    assert [(one.tool, one.result) for one in calls] == [("a", "1"), ("b", "2"), ("c", None), ("d", "4")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
def test_a_file_is_read_as_people_save_it(encoding):
    file = io.BytesIO(f"{LINE}\r\n\r\n  {LINE}".encode(encoding))
    assert [(one.id, one.line) for one in read_transcripts(file)] == [("münchen", 1), ("münchen", 3)]
    assert not file.closed


@pytest.mark.parametrize(
    ("line", "why"),
    [
        (b'{"id": 1, "messages": [', "not valid JSON"),
        (b"[", "one conversation on each line"),
        (b"[{}]", "not a JSON object"),
        (b'{"id": 1}', "no list of `messages`"),
        (b'{"messages": ["hello"]}', "message 1 is not an object"),
        (b'{"messages": [{"type": "human"}]}', "not those of Chat Completions"),
        (b'{"messages": [{"role": "model"}]}', "unknown role `model`"),
        (b'{"messages": [], "context": []}', "`context` must be an object"),
        (b'{"messages": [], "now": "yesterday"}', "`now` must be a time"),
        (b'{"messages": [], "id": {}}', "`id` must be"),
        (b'{"messages": [], "id": "\xfc"}', "not UTF-8"),
        (b"x" * 2500, "more than 1,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_line_is_named_and_the_rest_are_read(line, why, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_LENGTH", 1000)
    _, bad, after = read_transcripts(io.BytesIO(b"\n".join([LINE.encode(), line, b'{"messages": []}'])))
    assert isinstance(bad, BadLine) and str(bad).startswith("line 2: ") and why in bad.why
    assert after.id == "line 3"


def test_a_large_file_is_not_read_ahead():
    file = io.BytesIO(f"{LINE}\n".encode() * 2000)
    transcripts = read_transcripts(file)
    assert next(transcripts).line == 1 and file.tell() < 300_000


@pytest.mark.parametrize("key", ["arguments", "args"])
def test_a_flat_call_is_read(key):
    made = {"role": "assistant", "tool_calls": [{"id": "c", "name": "get_order", key: {"order_id": "A100"}}]}
    (found,) = replay(book(), transcript_from(conversation([made], read()[1:])))
    assert (found.verdict, found.rule) == ("allowed", "ORDER")


@pytest.mark.parametrize(
    ("printed", "verdict"),
    [
        (repr(ORDER | {"note": "it's here", "gift": False, "paid": None, "total": 1.1}), "allowed"),
        (repr(CANCELLED), "refused"),
        (repr(ORDER)[:-1], "unknown"),
        (repr(ORDER)[:-1] + ", 'at': open('x')}", "unknown"),
        (repr(ORDER | {"tags": {1, 2}}), "unknown"),
    ],
)
def test_a_result_may_be_a_dict_as_python_prints_it(printed, verdict):
    transcript = transcript_from(conversation(read(printed), agreed(), cancel()))
    assert replay(book(), transcript)[-1].verdict == verdict


@pytest.mark.parametrize("now", [1715785200, 1715785200000, "1715785200", "1715785200000"])
def test_a_unix_time_is_in_seconds_or_milliseconds(now):
    assert transcript_from({"messages": [], "now": now}).now == "2024-05-15T15:00:00+00:00"


@pytest.mark.parametrize(
    ("data", "command"), [([json.loads(LINE)], "jq -c '.[]'"), (json.loads(LINE), "jq -c '.'")]
)
def test_a_file_of_indented_json_gets_one_message(data, command):
    (bad,) = read_transcripts(io.BytesIO(json.dumps(data, indent=2).encode()))
    assert bad.line == 1 and command in bad.why
