"""A scripted model in each provider's wire format, and what it was sent."""

import json
from uuid import uuid4

from tests.language.model_server import Reply, words


def new_id(prefix):
    return f"{prefix}_{uuid4().hex}"


def text_in(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


class Chat:
    def reply(self, text, calls):
        made = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
            for id, name, given in calls
        ]
        return words(text, finish="tool_calls", tool_calls=made) if made else words(text)

    def results(self, body):
        return {one["tool_call_id"]: one["content"] for one in body["messages"] if one["role"] == "tool"}

    def schemas(self, body):
        return {one["function"]["name"]: one["function"]["parameters"] for one in body["tools"]}


class Responses:
    def reply(self, text, calls):
        output = [
            {"type": "function_call", "call_id": id, "name": name, "arguments": json.dumps(given)}
            for id, name, given in calls
        ]
        said = [{"type": "output_text", "text": text, "annotations": []}]
        message = {"type": "message", "id": new_id("msg"), "role": "assistant", "status": "completed"}
        output = output or [message | {"content": said}]
        return Reply(json.dumps({"id": new_id("resp"), "status": "completed", "output": output}))

    def results(self, body):
        return {one["call_id"]: one["output"] for one in body["input"] if "output" in one}

    def schemas(self, body):
        return {one["name"]: one["parameters"] for one in body["tools"]}


class Messages:
    """Anthropic's, streamed. The tools are those of the MCP server `shop`."""

    PREFIX = "mcp__shop__"

    def reply(self, text, calls):
        blocks = [
            (
                {"type": "tool_use", "id": id, "name": name if name[0].isupper() else self.PREFIX + name},
                {"type": "input_json_delta", "partial_json": json.dumps(given)},
            )
            for id, name, given in calls
        ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": text})]
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": new_id("msg"), "role": "assistant", "model": "m", "content": [], "usage": usage}
        events = [("message_start", {"message": message})]
        for index, (block, delta) in enumerate(blocks):
            events += [
                ("content_block_start", {"index": index, "content_block": block}),
                ("content_block_delta", {"index": index, "delta": delta}),
                ("content_block_stop", {"index": index}),
            ]
        ending = {"delta": {"stop_reason": "tool_use" if calls else "end_turn"}, "usage": usage}
        events += [("message_delta", ending), ("message_stop", {})]
        lines = (f"event: {kind}\ndata: {json.dumps({'type': kind} | data)}\n\n" for kind, data in events)
        return Reply("".join(lines), headers={"Content-Type": "text/event-stream"})

    def results(self, body):
        blocks = (one for m in body["messages"] if isinstance(m["content"], list) for one in m["content"])
        return {one["tool_use_id"]: one["content"] for one in blocks if one["type"] == "tool_result"}

    def schemas(self, body):
        return {one["name"].removeprefix(self.PREFIX): one["input_schema"] for one in body["tools"]}
