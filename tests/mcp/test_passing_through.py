import json

import anyio
import mcp_types as types
import pytest
from mcp import MCPError

from tests.agents import database_dump
from tests.mcp.parts import User, text_of
from tests.mcp.shop import LEGACY, MODERN, PHOTO
from tests.processes import wait_for


def test_everything_passes_between_any_two_revisions(rig, either_shop, revision):
    logs, progress, changes = [], [], []

    async def log(params):
        logs.append(params.data)

    async def step(done, total, message):
        progress.append((done, total, message))

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri="file:///work")])

    async def sample(context, params):
        said = types.TextContent(text=f"{params.messages[0].content.text} there")
        return types.CreateMessageResult(role="assistant", content=said, model="scripted")

    async def hear(message):
        changes.append(getattr(message, "method", ""))

    callbacks = {"logging_callback": log, "list_roots_callback": roots, "sampling_callback": sample}
    client = rig.client(
        rig.proxy(), revision, User("decline"), log_level="info", message_handler=hear, **callbacks
    )

    assert (client.server_info.name, client.server_info.version, client.instructions) == (
        "shop",
        "7",
        "Be kind.",
    )
    assert client.server_capabilities.completions is not None
    first = client.list_tools()
    assert [tool.name for tool in first.tools] == ["get_order", "cancel"]
    assert client.list_tools(cursor=first.next_cursor).tools[0] == either_shop.pages[1][0]
    assert client.list_resources().resources[0].uri == "shop://stock"
    assert client.read_resource("shop://stock").contents[0].text == "12 kettles"
    with pytest.raises(MCPError) as missing:
        client.read_resource("shop://nothing")
    assert missing.value.code == {LEGACY: -32002, MODERN: -32602}[revision]
    assert client.get_prompt("greet", {"name": "Ann"}).messages[0].content.text == "Ann"
    prompt = types.PromptReference(name="greet")
    assert client.complete(prompt, {"name": "name", "value": "An"}).completion.values == ["Ana"]

    photo = client.call_tool("photo", progress_callback=step).model_dump(by_alias=True, exclude_unset=True)
    photo["_meta"].pop(types.SERVER_INFO_META_KEY, None)
    assert {key: photo[key] for key in PHOTO} == PHOTO
    wait_for(lambda: logs == ["Click"] and len(progress) == 3, 5)
    assert progress == [(number, 3, f"step {number}") for number in (1, 2, 3)]
    assert "cGl4ZWxz" not in database_dump()

    answers = json.loads(text_of(client.call_tool("survey")))
    assert answers["why"]["action"] == "decline"
    assert answers["where"]["roots"] == [{"uri": "file:///work"}]
    assert answers["what"]["content"]["text"] == "Hi there"

    if revision == LEGACY:
        client.send_ping()
        client.subscribe_resource("shop://stock")
        client.call_tool("restock")
        wait_for(
            lambda: {"notifications/tools/list_changed", "notifications/resources/updated"} <= {*changes}, 5
        )
        return

    async def listen():
        wanted = {"tools_list_changed": True, "resource_subscriptions": ["shop://stock"]}
        with anyio.fail_after(5):
            async with client.client.listen(**wanted) as stream:
                await client.client.call_tool("restock")
                return [type(await anext(stream)).__name__ for _ in wanted]

    assert rig.portal.call(listen) == ["ToolsListChanged", "ResourceUpdated"]


def test_a_cancelled_read_is_cancelled_at_the_server_and_can_be_made_again(rig, either_shop, revision):
    client = rig.connect(revision)
    for count in (1, 2):
        call = client.later("get_order", {"order_id": "slow"})
        wait_for(lambda count=count: len(either_shop.calls) == count, 5)
        call.cancel()
        wait_for(lambda count=count: len(either_shop.cancelled) == count, 5)


def test_the_servers_own_errors_come_back_as_they_are(rig):
    client = rig.connect()
    for _ in range(2):
        result = client.call_tool("note", {"order_id": "missing"})
        assert (result.is_error, text_of(result)) == (True, "No such order.")
    with pytest.raises(MCPError) as raised:
        client.call_tool("note", {"order_id": "malformed"})
    assert (raised.value.code, raised.value.message, raised.value.data) == (
        -32602,
        "That is no order id.",
        {"hint": "A1"},
    )
    assert len(rig.shop.ran("note")) == 3
