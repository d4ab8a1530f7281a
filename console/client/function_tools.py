"""Calling a `FunctionTool` of the OpenAI Agents SDK, which is imported only once there is such a tool."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import copy
from typing import Any

from .answers import Data
from .errors import NotCalled
from .results import GUARD_CALL_ID, Output
from .values import dumps


def is_function_tool(function: object) -> bool:
    return isinstance(function, getattr(sys.modules.get("agents.tool"), "FunctionTool", ()))


async def invoke(tool: Any, arguments: Data, run: Any = None) -> Any:
    """Calls the tool in the context `run`. Errors and timeouts raise: the SDK would make them text."""
    from agents import ModelBehaviorError, RunContextWrapper
    from agents.tool import invoke_function_tool, set_function_tool_failure_error_function
    from agents.tool_context import ToolContext

    raising, text = set_function_tool_failure_error_function(copy(tool), None), dumps(arguments)
    raising.timeout_behavior = "raise_exception"
    if run is None or run.qualified_tool_name != tool.qualified_name:
        run = ToolContext.from_agent_context(
            run or RunContextWrapper(None), GUARD_CALL_ID, tool_name=tool.name, tool_arguments=text
        )
    run.tool_arguments = text
    try:
        return await invoke_function_tool(function_tool=raising, context=run, arguments=text)
    except ModelBehaviorError as error:
        if str(error).split(":")[0] == f"Invalid JSON input for tool {tool.name}":
            raise NotCalled(f"`{tool.name}` does not take the decision's parameters.") from error
        raise


async def result_of(tool: Any, arguments: Data, run: Any = None) -> Any:
    return Output.of(await invoke(tool, arguments, run)).data


def result_without_a_loop(tool: Any, arguments: Data) -> Any:
    """These tools are always async. A thread is used because the caller's own may be running a loop."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(copy_context().run, lambda: asyncio.run(result_of(tool, arguments))).result()
