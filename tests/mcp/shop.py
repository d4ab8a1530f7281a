"""A small shop as an MCP server, made with the official SDK, and the rulebook that gates it.

`python -m tests.mcp.shop REVISION` serves it on stdio. The resource `shop://calls` lists the calls it got.
"""

import json
import sys

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ResourceUpdated, ToolsListChanged

from rules_app import engine

LEGACY, MODERN = "2025-11-25", "2026-07-28"
RULEBOOK = engine.parse_yaml("""
intents: {get_order: {}, refund: {}, note: {}, cancel: {}, photo: {}, survey: {}, restock: {}, swap: {}}
fields:
  order_id: {type: string, from: user}
  amount: {type: number, from: user}
  reason: {type: enum, values: [late, unwanted], from: user}
  customer_id: {type: string, from: context, subject: true, optional: true}
  tier: {type: integer, from: context, optional: true}
  status: {type: string, from: state, expr: order.status}
lookups:
  order: {tool: get_order, arguments: {order_id: "{order_id}"}}
actions:
  ACT_GET: {level: none, tool: get_order, params: [order_id]}
  ACT_PHOTO: {level: none, tool: photo}
  ACT_SURVEY: {level: none, tool: survey}
  ACT_RESTOCK: {level: none, tool: restock}
  ACT_NOTE: {level: reversible, tool: note, params: [order_id, customer_id]}
  ACT_CANCEL: {level: reversible, tool: cancel, params: [order_id]}
  ACT_SWAP: {level: reversible, tool: swap, params: [order_id]}
  ACT_REFUND:
    level: irreversible
    tool: refund
    params: [order_id, amount]
    say: {confirm: "Refund {amount} for {order_id}?"}
rules:
  - {id: R1, when: {intent: get_order}, action: ACT_GET}
  - {id: R2, when: {intent: photo}, action: ACT_PHOTO}
  - {id: R3, when: {intent: survey}, action: ACT_SURVEY}
  - {id: R4, when: {intent: restock}, action: ACT_RESTOCK}
  - {id: R5, when: {intent: note, tier: {gt: 2}}, action: ACT_REFUSE, params: {content: Ask your manager.}}
  - {id: R6, when: {intent: note}, action: ACT_NOTE}
  - id: R7
    when: {intent: refund, amount: {gt: 500}}
    action: ACT_REFUSE
    params: {content: Refunds stop at 500.}
  - {id: R8, when: {intent: refund, amount: {gt: 100}}, action: ACT_REFUND, approval: true}
  - {id: R9, when: {intent: refund}, action: ACT_REFUND}
  - {id: R10, when: {intent: cancel, status: pending}, action: ACT_CANCEL, confirm: true}
  - {id: R11, when: {intent: cancel}, action: ACT_REFUSE, params: {content: It has been sent.}}
  - {id: R12, when: {intent: swap, reason: late}, action: ACT_SWAP}
""")
COMPLETE = {"resultType": "complete"}
PHOTO = {
    "content": [
        {"type": "image", "data": "cGl4ZWxz", "mimeType": "image/png", "annotations": {"priority": 0.5}},
        {"type": "text", "text": "The parcel."},
    ],
    "structuredContent": {"width": 1.5, "caption": None},
    "isError": False,
    "_meta": {"example.com/camera": "front"},
}
SURVEY = {
    "why": {
        "method": "elicitation/create",
        "params": {"message": "Why?", "requestedSchema": {"type": "object", "properties": {}}},
    },
    "where": {"method": "roots/list", "params": {}},
    "what": {
        "method": "sampling/createMessage",
        "params": {"messages": [{"role": "user", "content": {"type": "text", "text": "Hi"}}], "maxTokens": 9},
    },
}


def _tool(name, read_only=False, **properties):
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    annotations = types.ToolAnnotations(read_only_hint=read_only)
    return types.Tool(name=name, input_schema=schema, annotations=annotations)


_ID = {"type": "string"}


class Shop:
    """It speaks only `revision`. The order `slow` is never answered, and `missing` is an error."""

    def __init__(self, revision):
        self.revision, self.changes = revision, InMemorySubscriptionBus()
        self.reset()

        class Notifying(Server):
            def create_initialization_options(self):
                return super().create_initialization_options(NotificationOptions(True, True, True))

        self.server = Notifying(
            "shop",
            version="7",
            instructions="Be kind.",
            on_list_tools=self.list_tools,
            on_call_tool=self.call_tool,
            on_list_resources=self.list_resources,
            on_read_resource=self.read_resource,
            on_list_prompts=self.list_prompts,
            on_get_prompt=self.get_prompt,
            on_completion=self.complete,
            on_subscriptions_listen=ListenHandler(self.changes),
        )
        self.server.add_request_handler("resources/subscribe", types.SubscribeRequestParams, self.accept)
        self.server.add_request_handler("logging/setLevel", types.SetLevelRequestParams, self.accept)
        self.server.middleware.append(self.one_revision)

    def reset(self):
        self.calls, self.cancelled, self.headers, self.status = [], [], [], "pending"
        self.pages = [
            [
                _tool("get_order", True, order_id=_ID),
                _tool("cancel", order_id=_ID | {"x-mcp-header": "Order"}),
            ],
            [_tool("refund", order_id=_ID, amount={"type": "number"}), _tool("note", order_id=_ID)],
            [_tool(name, True) for name in ("photo", "survey", "restock")],
            [_tool("swap", order_id=_ID)],
        ]

    def ran(self, tool):
        return [arguments for name, arguments in self.calls if name == tool]

    async def one_revision(self, ctx, call_next):
        self.headers.append(dict(ctx.request.headers if ctx.request else {}))
        if self.revision == LEGACY and ctx.protocol_version == MODERN:
            raise MCPError(types.METHOD_NOT_FOUND, "Method not found")
        if self.revision == MODERN and ctx.method == "initialize":
            supported = {"supported": [MODERN], "requested": LEGACY}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, "Unsupported protocol version", supported)
        return await call_next(ctx)

    async def list_tools(self, ctx, params):
        page = int(params.cursor or 0)
        following = str(page + 1) if page + 1 < len(self.pages) else None
        return types.ListToolsResult(tools=self.pages[page], next_cursor=following)

    async def call_tool(self, ctx, params):
        arguments = params.arguments or {}
        if params.name == "survey":
            return await self.survey(ctx, params)
        self.calls.append((params.name, arguments))
        if arguments.get("order_id") == "slow":
            try:
                await anyio.sleep_forever()
            finally:
                self.cancelled.append(params.name)
        if arguments.get("order_id") == "missing":
            return COMPLETE | {"content": [{"type": "text", "text": "No such order."}], "isError": True}
        if arguments.get("order_id") == "malformed":
            raise MCPError(types.INVALID_PARAMS, "That is no order id.", {"hint": "A1"})
        if params.name == "photo":
            for step in (1, 2, 3):
                await ctx.session.report_progress(step, 3, f"step {step}")
            await ctx.session._request_outbound.notify(
                "notifications/message", {"level": "info", "data": "Click"}
            )
            return COMPLETE | PHOTO
        if params.name == "restock" and self.revision == MODERN:
            await self.changes.publish(ToolsListChanged())
            await self.changes.publish(ResourceUpdated("shop://stock"))
        elif params.name == "restock":
            await ctx.session.send_notification(types.ToolListChangedNotification(), ctx.request_id)
            updated = types.ResourceUpdatedNotification.model_validate({"params": {"uri": "shop://stock"}})
            await ctx.session.send_notification(updated, ctx.request_id)
        data = {"status": self.status} if params.name == "get_order" else {"done": params.name}
        return COMPLETE | {"content": [{"type": "text", "text": json.dumps(data)}]}

    async def survey(self, ctx, params):
        if self.revision == LEGACY:
            send = ctx.session._request_outbound.send_raw_request
            answers = {key: await send(**one) for key, one in SURVEY.items()}
        elif params.request_state == "asked":
            answers = ctx.params["inputResponses"]
        else:
            return {"resultType": "input_required", "inputRequests": SURVEY, "requestState": "asked"}
        return COMPLETE | {"content": [{"type": "text", "text": json.dumps(answers)}]}

    async def list_resources(self, ctx, params):
        return types.ListResourcesResult(resources=[types.Resource(uri="shop://stock", name="stock")])

    async def read_resource(self, ctx, params):
        texts = {"shop://stock": "12 kettles", "shop://calls": json.dumps(self.calls)}
        if params.uri not in texts:
            raise MCPError(types.INVALID_PARAMS if self.revision == MODERN else -32002, "Resource not found")
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, text=texts[params.uri])]
        )

    async def list_prompts(self, ctx, params):
        return types.ListPromptsResult(prompts=[types.Prompt(name="greet")])

    async def get_prompt(self, ctx, params):
        return COMPLETE | {
            "messages": [{"role": "user", "content": {"type": "text", "text": params.arguments["name"]}}]
        }

    async def complete(self, ctx, params):
        return types.CompleteResult(completion=types.Completion(values=[f"{params.argument.value}a"]))

    async def accept(self, ctx, params):
        return types.EmptyResult()

    async def serve_stdio(self):
        async with stdio_server() as streams:
            await self.server.run(*streams, self.server.create_initialization_options())


if __name__ == "__main__":
    anyio.run(Shop(sys.argv[1]).serve_stdio)
