"""A sample of what an action would answer, for a simulation that does not run it."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from rules_app import engine
from rules_app.gate.case import Case
from rules_app.gate.states import Status

_RESULT_PATH = re.compile(r"\bresult((?:\.\w+\b(?!\())*)")


def sample_result(
    catalog: engine.Catalog, case: Case, status: str, state: Mapping[str, Any], customer: Any = None
) -> Any:
    """A result for the step that `case` runs next. It is None if nothing is known of it or reads it.

    A read that a lookup also makes gets that lookup's value in `state`, or else its sample. Whatever else
    the replies insert is a parameter of that name, or a placeholder such as "[sample return id]". An action
    that identifies someone names `customer`, so that a placeholder never becomes a customer.
    """
    step, succeeded = case.step, status == Status.SUCCEEDED
    action, whole = catalog.actions[step.action], catalog.actions[case.decision["action"]]
    result = _as_looked_up(catalog, action, state) if succeeded else None
    replies = (one.say.get("done" if succeeded else str(status)) for one in (action, whole))
    values = {
        keys: step.params.get(keys[-1]) if keys else None
        for reply in filter(None, replies)
        for keys in reply.keys_of("result")
    }
    values = {keys: _placeholder(keys) if value is None else value for keys, value in values.items()}
    if succeeded:
        paths = _RESULT_PATH.findall(action.spec.identifies)
        values |= {tuple(path.split(".")[1:]): customer for path in paths}
    for keys in sorted(values, key=len, reverse=True):
        result = _filled(result, keys, values[keys])
    return result


def _as_looked_up(catalog: engine.Catalog, action: engine.Action, state: Mapping[str, Any]) -> Any:
    run, tool = action.spec.run, action.spec.tool
    for name, lookup in catalog.lookups.items():
        spec = lookup.spec
        same_path = run and run.get and (run.connection, run.get) == (spec.connection, spec.get)
        if not action.effect and not spec.each and (same_path or (tool and tool == spec.tool)):
            return spec.sample if state.get(name) is None else state[name]
    return None


def _placeholder(keys: Iterable[str]) -> str:
    return f"[sample {' '.join(keys).replace('_', ' ') or 'result'}]"


def _filled(data: Any, keys: tuple[str, ...], value: Any) -> Any:
    """`data` with `value` at a path of keys, unless it has something there or on the way there."""
    if not keys or not isinstance(data, dict | None):
        return value if data is None else data
    data = data or {}
    return data | {keys[0]: _filled(data.get(keys[0]), keys[1:], value)}
