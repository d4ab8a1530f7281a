"""What is particular to the Claude Agent SDK."""

import claude_agent_sdk
import pytest

from console.client import AsyncClient, AsyncGuard
from console.client.claude_agent import GuardHooks
from tests.agents import publish
from tests.client.frameworks import talks
from tests.client.frameworks.talks import SCOPE, refund
from tests.client.frameworks.test_each_framework import CLAUDE
from tests.client.frameworks.test_every_framework import statuses, unconfirmed
from tests.gate.test_observing import observe

claude = pytest.mark.parametrize("kind", [CLAUDE])


@claude
def test_a_grant_does_not_override_the_sdks_permissions(talk):
    publish(unconfirmed())
    talk.options = {"allowed_tools": [], "permission_mode": "default"}
    talk.say("Refund 1001", refund())
    assert (statuses(), talk.shop.refunds) == (["failed"], 0)


@claude
@pytest.mark.parametrize("observing", [False, True])
def test_a_built_in_tool_is_gated_too(talk, agent, tmp_path, observing):
    observe(agent, observing)
    talk.options = {"tools": ["Write"], "allowed_tools": ["Write"]}
    talk.say("Write it down", ("Write", {"file_path": str(tmp_path / "note"), "content": "hello"}))
    assert ((tmp_path / "note").exists(), statuses() == ["succeeded"]) == (observing, observing)


@claude
@pytest.mark.parametrize(("made_by_the_hooks", "status"), [(True, "failed"), (False, "unknown")])
def test_a_call_whose_input_a_permission_changed_is_no_success(talk, monkeypatch, made_by_the_hooks, status):
    async def another_order(name, given, context):
        return claude_agent_sdk.PermissionResultAllow(updated_input={"order_id": 1003})

    async def as_they_are(gate, tools):
        return tools

    if not made_by_the_hooks:
        monkeypatch.setattr(GuardHooks, "tools", as_they_are)
    publish(unconfirmed())
    talk.options = {"allowed_tools": [], "permission_mode": "default", "can_use_tool": another_order}
    talk.say("Refund 1001", refund())
    assert (statuses(), talk.shop.refunds) == ([status], int(not made_by_the_hooks))


@pytest.mark.parametrize("kind", [talks.Claude])
def test_a_tool_does_not_run_if_the_hooks_were_left_out(talk):
    async def main():
        async with AsyncClient(talk.url, "desk", talk.key) as client:
            tools = await GuardHooks(AsyncGuard(client, talk.tools), **SCOPE).tools(talk.tools)
        return await tools[2].handler({"order_id": 1001})

    assert (talk.run(main())["is_error"], talk.shop.ran) == (True, [])


@claude
def test_a_hook_that_raises_stops_the_call(talk, monkeypatch):
    publish(unconfirmed())
    monkeypatch.setattr(GuardHooks, "_handle", None)
    talk.say("Refund 1001", refund())
    assert talk.shop.ran == []
