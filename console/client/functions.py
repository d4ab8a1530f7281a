"""An agent's own functions, and calling one with a decision's parameters."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any

from .answers import Data
from .errors import NotDone
from .results import GUARD_CALL_ID
from .values import with_floats

Functions = Mapping[str, Any] | Iterable[Any]
Work = Callable[[], Any]


def by_name(functions: Functions) -> Data:
    """The functions by name. They may be callables or LangChain tools."""
    pairs = functions.items() if isinstance(functions, Mapping) else [(_name(one), one) for one in functions]
    named: Data = {}
    for name, function in pairs:
        if not (callable(function) or _is_tool(function)):
            raise TypeError(f"`{name}` is not a function.")
        if named.setdefault(name, function) is not function:
            raise ValueError(f"Two functions are named `{name}`.")
    return named


def is_async(function: Any) -> bool:
    if _is_tool(function):
        return getattr(function, "coroutine", None) is not None and getattr(function, "func", None) is None
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def parameters_of(function: Any) -> set[str]:
    """The names that a function is known to take."""
    if _is_tool(function):
        return set(getattr(function, "args", ()))
    try:
        return set(inspect.signature(function).parameters)
    except (TypeError, ValueError):
        return set()


def prepare(functions: Data, name: str, arguments: Data, *, awaited: bool) -> Work:
    """Binds the gate's arguments to a function. Raises `NotDone` if the function cannot be called."""
    if (function := functions.get(name)) is None:
        raise NotDone(f"The guard was given no function named `{name}`.")
    if _is_tool(function):
        given = with_floats(arguments)
        # A tool that handles its own errors returns them as plain text, unless it is given a whole tool call.
        if getattr(function, "handle_tool_error", None) or getattr(function, "handle_validation_error", None):
            given = {"type": "tool_call", "id": GUARD_CALL_ID, "name": name, "args": given}
        return partial(function.ainvoke if awaited else function.invoke, given)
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
        raise NotDone(f"`{name}` does not take the decision's parameters: {error}.") from None
    return partial(function, **params)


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


def _name(function: Any) -> str:
    if not isinstance(name := getattr(function, "name" if _is_tool(function) else "__name__", None), str):
        raise TypeError(f"A {type(function).__name__} has no name. Give a dict of names and functions.")
    return name
