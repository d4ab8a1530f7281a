"""An agent's own functions, and calling one with a decision's parameters."""

import asyncio
import inspect
import sys
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any, TypeVar, cast

from .answers import Data
from .errors import NotCalled
from .function_tools import is_function_tool, result_of, result_without_a_loop
from .lookups import hint_in
from .results import GUARD_CALL_ID, Output
from .values import with_floats

Functions = Mapping[str, Any] | Iterable[Any]
Work = Callable[[], Any]
T = TypeVar("T")


@dataclass(frozen=True)
class Delegate:
    """A framework's way to run a tool. Under a blocking guard, `run` must never suspend."""

    run: Callable[[Data], Awaitable[Any]]
    parameters: set[str]

    def __call__(self, arguments: Data) -> Any:
        return finish(self.run(arguments))


def finish(work: Awaitable[T]) -> T:
    """Runs a coroutine whose I/O blocks. It needs no event loop."""
    steps = work.__await__()
    try:
        next(steps)
    except StopIteration as end:
        return cast(T, end.value)
    steps.close()
    raise AssertionError("a blocking call waited for an event loop")


def by_name(functions: Functions) -> Data:
    """The functions by name. They may be callables, or a framework's tools."""
    pairs = functions.items() if isinstance(functions, Mapping) else [(_name(one), one) for one in functions]
    named: Data = {}
    for name, function in pairs:
        if not (callable(function) or _is_named_tool(function)):
            raise TypeError(f"`{name}` is not a function.")
        if named.setdefault(name, function) is not function:
            raise ValueError(f"Two functions are named `{name}`.")
    return named


def is_async(function: Any) -> bool:
    if _is_claude_tool(function):
        return True
    if _is_tool(function):
        return getattr(function, "coroutine", None) is not None and getattr(function, "func", None) is None
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def parameters_of(function: Any) -> set[str]:
    """The names that a function is known to take."""
    if isinstance(function, Delegate):
        return function.parameters
    if is_function_tool(function):
        return set(function.params_json_schema.get("properties", ()))
    if _is_claude_tool(function):
        return set(sys.modules["claude_agent_sdk"]._build_input_schema(function)["properties"])
    if _is_tool(function):
        return set(getattr(function, "args", ()))
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return set()


def read_only_hint(function: Any) -> bool | None:
    """What a framework's tool says about whether it only reads, if anything."""
    if is_function_tool(function):
        return False if function.needs_approval is True else None
    hints: Any = None
    if _is_claude_tool(function) and function.annotations:
        hints = function.annotations.model_dump(by_alias=True)
    elif _is_tool(function):
        hints = getattr(function, "metadata", None)
    return hint_in(hints or {})


def prepare(functions: Data, name: str, arguments: Data, *, awaited: bool, unseen: bool = False) -> Work:
    """Binds the gate's arguments to a function. Raises `NotCalled` if the function cannot be called.

    An `unseen` call stays out of the events that LangChain streams, which a program may show its customer.
    """
    if (function := functions.get(name)) is None:
        raise NotCalled(f"The guard was given no function named `{name}`.")
    if isinstance(function, Delegate):
        return partial(function.run if awaited else function, arguments)
    if is_function_tool(function):
        return partial(result_of if awaited else result_without_a_loop, function, arguments)
    if _is_claude_tool(function):
        return partial(_call_claude_tool, function, with_floats(arguments))
    if _is_tool(function):
        given = with_floats(arguments)
        # A tool that handles its own errors returns them as plain text, unless it is given a whole tool call.
        handles = any(getattr(function, f"handle_{kind}_error", None) for kind in ("tool", "validation"))
        # Arguments that look like a tool call would be taken for one.
        if handles or given.get("type") == "tool_call":
            given = {"type": "tool_call", "id": GUARD_CALL_ID, "name": name, "args": given}
        return partial(
            function.ainvoke if awaited else function.invoke, given, {"callbacks": []} if unseen else None
        )
    try:
        signature = inspect.signature(function)
    except ValueError:
        return partial(function, **with_floats(arguments))
    exact = {key for key, one in signature.parameters.items() if "Decimal" in str(one.annotation)}
    params = {
        key: _with_decimals(value) if key in exact else with_floats(value) for key, value in arguments.items()
    }
    try:
        signature.bind(**params)
    except TypeError as error:
        raise NotCalled(f"`{name}` does not take the decision's parameters: {error}.") from None
    return partial(function, **params)


async def _call_claude_tool(tool: Any, arguments: Data) -> Any:
    returned = await tool.handler(arguments)
    data = Output.of(returned.get("content")).data
    return {"isError": True, "content": data} if returned.get("is_error") else data


def _call_to_completion(work: Work) -> Any:
    """Calls the function and, if it is a generator, reads it to the end so that its work is done."""
    try:
        result = work()
    except StopIteration as error:  # An asyncio future cannot raise StopIteration.
        raise RuntimeError("The function raised StopIteration.") from error
    return list(result) if inspect.isgenerator(result) else result


async def call_blocking(work: Work) -> Any:
    result = _call_to_completion(work)
    if inspect.isawaitable(result) or inspect.isasyncgen(result):
        getattr(result, "close", lambda: None)()
        raise TypeError("The function is async, so it needs an AsyncGuard.")
    return result


async def call_async(work: Work) -> Any:
    """Awaits an async function, or runs an ordinary one in a thread."""
    result = (
        work() if inspect.iscoroutinefunction(work) else await asyncio.to_thread(_call_to_completion, work)
    )
    if inspect.isasyncgen(result):
        return [part async for part in result]
    return await result if inspect.isawaitable(result) else result


def is_langgraph(error: Exception, name: str) -> bool:
    """Whether it is an instance of LangGraph's exception of this name. LangGraph need not be installed."""
    return isinstance(error, getattr(sys.modules.get("langgraph.errors"), name, ()))


def _with_decimals(value: Any) -> Any:
    if isinstance(value, list):
        return [_with_decimals(inner) for inner in value]
    return Decimal(value) if type(value) is int else value


def _is_tool(function: object) -> bool:
    return hasattr(type(function), "invoke") and hasattr(type(function), "ainvoke")


def _is_claude_tool(function: object) -> bool:
    return isinstance(function, getattr(sys.modules.get("claude_agent_sdk"), "SdkMcpTool", ()))


def _is_named_tool(function: object) -> bool:
    return _is_tool(function) or is_function_tool(function) or _is_claude_tool(function)


def _name(function: Any) -> str:
    if is_function_tool(function):
        return str(function.qualified_name)
    name = getattr(function, "name" if _is_named_tool(function) else "__name__", None)
    if not isinstance(name, str):
        raise TypeError(f"A {type(function).__name__} has no name. Give a dict of names and functions.")
    return name
