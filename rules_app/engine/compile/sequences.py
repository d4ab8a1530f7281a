"""Sequences: actions that run other actions in order, and take on all the requirements of those steps."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from ..problems import InvalidValue, Problems, quote, unknown
from .actions import BUILT_IN_ACTIONS, Action

MAX_STEPS = 10

_LEFT_TO_STEPS = ("params", "run", "tool", "idempotent", "success", "changes")

Inputs = Callable[[Iterable[str]], Iterable[str]]


def with_steps(
    actions: Mapping[str, Action], names: Iterable[str], inputs_of: Inputs, problems: Problems
) -> dict[str, Action]:
    """The actions, with each sequence joined to its steps.

    `names` includes malformed actions. `inputs_of` returns the input fields that some names are computed
    from.
    """
    joined = dict(actions)
    for name, action in actions.items():
        if action.spec.steps:
            with problems.at("actions", name, "steps"):
                _check(action, actions, list(names))
                steps = tuple(actions[step] for step in action.spec.steps if step in actions)
                joined[name] = _joined(action, steps, inputs_of) if steps else action
    return joined


def _check(sequence: Action, actions: Mapping[str, Action], names: list[str]) -> None:
    steps = sequence.spec.steps
    for step in steps:
        if step in BUILT_IN_ACTIONS:
            raise InvalidValue(f"{quote(step)} is built in and only replies, so it cannot be a step")
        if step not in names:
            raise InvalidValue(unknown("action", step, names))
        if step in actions and actions[step].spec.steps:
            raise InvalidValue(f"{quote(step)} is a sequence itself; list its steps instead")
        if steps.count(step) > 1:
            raise InvalidValue(f"{quote(step)} would run twice with the same values; list it once")
    if not 2 <= len(steps) <= MAX_STEPS:
        raise InvalidValue(f"a sequence has 2 to {MAX_STEPS} steps, not {len(steps)}")
    if any(part.spec.hands_off for part in (sequence, *(actions[step] for step in steps if step in actions))):
        raise InvalidValue("nothing runs after a hand-off, so neither a sequence nor its steps can hand off")
    if any(part.identifies for part in (sequence, *(actions[step] for step in steps if step in actions))):
        raise InvalidValue("a sequence is decided before its steps run, so none can identify the customer")
    for key in _LEFT_TO_STEPS:
        if getattr(sequence.spec, key):
            raise InvalidValue(f"each step has its own {quote(key)}; remove it from the sequence")


def _joined(sequence: Action, steps: tuple[Action, ...], inputs_of: Inputs) -> Action:
    """A sequence with its steps' parameters and requirements.

    A later step's prechecks run only after the earlier steps, but the inputs that they read are needed from
    the start.
    """
    parts = (sequence, *steps)

    def union(of: Callable[[Action], Iterable[str]]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in parts for name in of(part)))

    checked = union(lambda part: (name for check in part.prechecks for name in check.expression.reads))
    strictest = max(
        parts, key=lambda part: (part.effect, len(part.requires), "irreversible" in part.spec.level.lower())
    )
    from_steps = {
        "level": strictest.spec.level,
        "params": list(union(lambda part: part.spec.params)),
        "exclusive": list(union(lambda part: part.spec.exclusive)),
    }
    return replace(
        sequence,
        spec=sequence.spec.model_copy(update=from_steps),
        written=sequence.spec,
        steps=steps,
        effect=strictest.effect,
        requires=union(lambda part: part.requires),
        approvers=max(part.approvers for part in parts),
        shows=union(lambda part: part.shows),
        needs=tuple(dict.fromkeys((*union(lambda part: part.needs), *inputs_of(checked)))),
        not_null=union(lambda part: part.not_null),
        prechecks=(*sequence.prechecks, *steps[0].prechecks),
    )
