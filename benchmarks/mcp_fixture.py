"""The server that MCP's conformance suite expects: its scenarios name these tools, prompts and resources.

python benchmarks/mcp_fixture.py [--port N] [--only legacy|modern]
"""

import argparse
import base64
import json

import anyio
import mcp_types as types
import uvicorn
from mcp import MCPError
from mcp.server import NotificationOptions, Server
from mcp.server.connection import allowed_log_levels
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import (
    InMemorySubscriptionBus,
    ListenHandler,
    PromptsListChanged,
    ToolsListChanged,
)

MODERN = "2026-07-28"
BYTES = base64.b64encode(b"not really a picture").decode()
IMAGE = {"type": "image", "data": BYTES, "mimeType": "image/png"}
ROOTS = {"method": "roots/list", "params": {}}
ARGUMENTS = {"test_sampling": "prompt", "test_elicitation": "message"}
PROMPTS = {
    "test_simple_prompt": [],
    "test_prompt_with_arguments": ["arg1", "arg2"],
    "test_prompt_with_embedded_resource": ["resourceUri"],
    "test_prompt_with_image": [],
    "test_input_required_result_prompt": [],
}
changes = InMemorySubscriptionBus()


def text(words):
    return {"type": "text", "text": words}


def embedded(uri):
    return {"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": "Embedded."}}


def form(message, **properties):
    schema = {"type": "object", "properties": properties}
    return {"method": "elicitation/create", "params": {"message": message, "requestedSchema": schema}}


def sample(prompt):
    params = {"messages": [{"role": "user", "content": text(prompt)}], "maxTokens": 100}
    return {"method": "sampling/createMessage", "params": params}


def choices(*titles):
    return [{"const": f"value{number}", "title": title} for number, title in enumerate(titles, 1)]


WORD, OPTIONS = {"type": "string"}, {"type": "string", "enum": ["option1", "option2", "option3"]}
NAME = {"user_name": form("What is your name?", name=WORD)}
OK = {"confirm": form("Please confirm", ok={"type": "boolean"})}
CONTENT = {
    "test_simple_text": [text("This is a simple text response for testing.")],
    "test_image_content": [IMAGE],
    "test_audio_content": [{"type": "audio", "data": BYTES, "mimeType": "audio/wav"}],
    "test_embedded_resource": [embedded("test://embedded-resource")],
    "test_multiple_content_types": [text("Several:"), IMAGE, embedded("test://mixed-content-resource")],
}
# The rounds of questions that each tool asks.
QUESTIONS = {
    "test_sampling": [{"reply": sample("Say something.")}],
    "test_elicitation": [{"who": form("Who are you?", username=WORD, email=WORD)}],
    "test_elicitation_sep1034_defaults": [
        {
            "defaults": form(
                "Check these.",
                name=WORD | {"default": "John Doe"},
                age={"type": "integer", "default": 30},
                score={"type": "number", "default": 95.5},
                status=WORD | {"enum": ["active", "inactive", "pending"], "default": "active"},
                verified={"type": "boolean", "default": True},
            )
        }
    ],
    "test_elicitation_sep1330_enums": [
        {
            "enums": form(
                "Choose.",
                untitledSingle=OPTIONS,
                titledSingle=WORD | {"oneOf": choices("First", "Second", "Third")},
                legacyEnum=WORD | {"enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
                untitledMulti={"type": "array", "items": OPTIONS},
                titledMulti={"type": "array", "items": {"anyOf": choices("First", "Second", "Third")}},
            )
        }
    ],
    "test_streaming_elicitation": [NAME],
    "test_input_required_result_elicitation": [NAME],
    "test_input_required_result_sampling": [{"capital_question": sample("What is the capital of France?")}],
    "test_input_required_result_list_roots": [{"client_roots": ROOTS}],
    "test_input_required_result_request_state": [OK],
    "test_input_required_result_tampered_state": [OK],
    "test_input_required_result_multiple_inputs": [
        NAME | {"greeting": sample("Greet."), "client_roots": ROOTS}
    ],
    "test_input_required_result_multi_round": [
        {"step1": form("What is your name?", name=WORD)},
        {"step2": form("What is your favorite color?", color=WORD)},
    ],
    "test_input_required_result_capabilities": [{"greeting": sample("Greet.")}],
    "test_missing_capability": [{"greeting": sample("Greet.")}],
}
CHANGES = {"test_trigger_tool_change": ToolsListChanged(), "test_trigger_prompt_change": PromptsListChanged()}
LOGGING = ("test_tool_with_logging", "test_logging_tool")
TOOLS = [*CONTENT, *QUESTIONS, *CHANGES, *LOGGING, "test_tool_with_progress", "test_error_handling"]


async def answers_to(ctx, rounds):
    """The client's answers, or the `input_required` result that asks for the next ones."""
    if ctx.protocol_version != MODERN:
        send = ctx.session._request_outbound.send_raw_request
        return {key: await send(**one) for asked in rounds for key, one in asked.items()}, None
    number, answers = int(ctx.params.get("requestState") or 0), ctx.params.get("inputResponses") or {}
    number += rounds[number].keys() <= answers.keys()
    if number == len(rounds):
        return answers, None
    return None, {
        "resultType": "input_required",
        "inputRequests": rounds[number],
        "requestState": str(number),
    }


async def list_tools(ctx, params):
    def schema(name):
        return {"type": "object", "properties": {ARGUMENTS[name]: WORD} if name in ARGUMENTS else {}}

    tools = [types.Tool(name=name, description=name, input_schema=schema(name)) for name in TOOLS]
    return types.ListToolsResult(tools=tools)


async def call_tool(ctx, params):
    name, content = params.name, CONTENT.get(params.name, [text("Done.")])
    if name not in TOOLS:
        raise MCPError(types.INVALID_PARAMS, f"Unknown tool: {name}")
    if name == "test_missing_capability" and ctx.session.client_capabilities.sampling is None:
        needed = {"requiredCapabilities": {"sampling": {}}}
        raise MCPError(types.MISSING_REQUIRED_CLIENT_CAPABILITY, "This needs sampling.", needed)
    if name in QUESTIONS:
        answers, question = await answers_to(ctx, QUESTIONS[name])
        if question:
            return question
        content = [text(f"state-ok: {json.dumps(answers)}")]
    if name in CHANGES and ctx.protocol_version == MODERN:
        await changes.publish(CHANGES[name])
    elif name in CHANGES:
        await (
            ctx.session.send_tool_list_changed if "tool" in name else ctx.session.send_prompt_list_changed
        )()
    for step in range(3):
        if name == "test_tool_with_progress":
            await ctx.session.report_progress(50 * step, 100)
        elif name in LOGGING and "info" in allowed_log_levels(ctx.protocol_version, ctx.meta):
            said = {"level": "info", "data": f"Step {step}"}
            await ctx.session._request_outbound.notify("notifications/message", said)
    return types.CallToolResult.model_validate({"content": content, "isError": name == "test_error_handling"})


async def list_prompts(ctx, params):
    prompts = [
        {"name": name, "description": name, "arguments": [{"name": one, "required": True} for one in names]}
        for name, names in PROMPTS.items()
    ]
    return types.ListPromptsResult.model_validate({"prompts": prompts})


async def get_prompt(ctx, params):
    given = params.arguments or {}
    content = [text(f"A prompt with {given}")]
    if params.name == "test_input_required_result_prompt":
        _, question = await answers_to(ctx, [{"user_context": form("What context?", context=WORD)}])
        if question:
            return question
    content += [IMAGE] if params.name == "test_prompt_with_image" else []
    content += [embedded(given["resourceUri"])] if "resourceUri" in given else []
    messages = [{"role": "user", "content": one} for one in content]
    return types.GetPromptResult.model_validate({"messages": messages})


async def list_resources(ctx, params):
    uris = ("test://static-text", "test://static-binary", "test://watched-resource")
    return types.ListResourcesResult(resources=[types.Resource(uri=u, name=u, description=u) for u in uris])


async def list_templates(ctx, params):
    template = types.ResourceTemplate(uri_template="test://template/{id}/data", name="template")
    return types.ListResourceTemplatesResult(resource_templates=[template])


async def read_resource(ctx, params):
    uri = params.uri
    if not uri.startswith(("test://static-", "test://template/", "test://watched-")):
        code = types.INVALID_PARAMS if ctx.protocol_version == MODERN else -32002
        raise MCPError(code, "Resource not found", {"uri": uri})
    body = (
        {"blob": BYTES, "mimeType": "image/png"}
        if "binary" in uri
        else {"text": uri, "mimeType": "text/plain"}
    )
    return types.ReadResourceResult.model_validate({"contents": [{"uri": uri, **body}]})


async def complete(ctx, params):
    return types.CompleteResult(completion=types.Completion(values=["paris", "park"]))


async def accept(ctx, params):
    return types.EmptyResult()


def make_server(only):
    async def one_style(ctx, call_next):
        if only == "legacy" and ctx.method == "server/discover":
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
        if only == "modern" and ctx.method == "initialize":
            supported = {"supported": [MODERN], "requested": ctx.params["protocolVersion"]}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", supported)
        return await call_next(ctx)

    class Fixture(Server):
        def create_initialization_options(self):
            return super().create_initialization_options(NotificationOptions(True, True, True))

    server = Fixture(
        "fixture",
        version="1",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
        on_completion=complete,
        on_subscriptions_listen=ListenHandler(changes),
    )
    server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, accept)
    server.add_request_handler("resources/unsubscribe", types.UnsubscribeRequestParams, accept)
    server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, accept)
    server.middleware += [
        one_style,
        RequestStateBoundary(RequestStateSecurity.ephemeral(), default_audience=None),
    ]
    return server


async def serve_stdio(server):
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--only", choices=["legacy", "modern"])
    options = parser.parse_args()
    if options.port:
        app = make_server(options.only).streamable_http_app()
        uvicorn.run(app, port=options.port, log_level="error", timeout_graceful_shutdown=1)
    else:
        anyio.run(serve_stdio, make_server(options.only))
