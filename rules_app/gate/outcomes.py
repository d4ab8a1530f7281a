"""Whether an action's result is a success. It is pure, so live calls, simulations and replays agree."""

from typing import Any

from rules_app import engine
from rules_app.integrations.connections.results import Sign, error_in_effect, error_in_read, is_page
from rules_app.statuses import Status

from .outlines import reads_a_gap


def judge(
    action: engine.Action | None, params: dict[str, Any], result: Any, *, by_http: bool
) -> tuple[str, str]:
    """The true status of a reported success and, if its result shows an error, the reason.

    An HTML page is an error only over HTTP, since a function that reads may well return one. An observed
    call may have no `action`, and then counts as an effect.
    """
    is_cut = action is not None and reads_a_gap(action.success, result)
    if action and not is_cut and action.succeeded(result):
        return Status.SUCCEEDED, ""
    effect = action is None or action.effect
    if effect:
        values = (value for value in params.values() if isinstance(value, str) and value.isalpha())
        if isinstance(result, dict):
            # A shop may echo what it was sent, such as a return's `fault`.
            result = {key: None if (key, value) in params.items() else value for key, value in result.items()}
        sign = error_in_effect(result, [*((action.name, action.spec.tool) if action else ()), *values])
    else:
        sign = Sign("it is an HTML page") if by_http and is_page(result) else error_in_read(result)
    if sign is None and (action is None or action.success is None):
        return Status.SUCCEEDED, ""
    unmet = "it was too large to check against" if is_cut else "it does not meet"
    sign = sign or Sign(f"{unmet} the action's `success`")
    return (
        Status.FAILED if sign.plain or not effect else Status.UNKNOWN,
        f"The result is no success: {sign.why}",
    )
