"""The limits of a run, whether Interlock or an outside agent takes its steps."""

from typing import NamedTuple

from rules_app.models import Run

from .journal import Action


class Limit(NamedTuple):
    label: str
    default: int
    most: int
    about: str


LIMITS = {
    "max_steps": Limit("Steps", 20, 200, "A step is one turn of the model, with one or more actions."),
    "max_tokens": Limit("Tokens", 200_000, 100_000_000, "Input, output and reasoning together."),
    "max_seconds": Limit("Seconds", 600, 86_400, "Time spent waiting for people does not count."),
    "max_repeats": Limit("Repeats", 3, 100, "How often one action may be repeated without progress."),
}


def exhausted(run: Run) -> Run.Ending | None:
    """The ending for a limit that the run has reached, if any."""
    used = {
        Run.Ending.STEPS: run.steps_taken >= run.max_steps,
        Run.Ending.TOKENS: run.tokens >= run.max_tokens,
        Run.Ending.TIME: run.seconds >= run.max_seconds,
    }
    return next((ending for ending, is_used in used.items() if is_used), None)


def repeats(action: Action, earlier: list[Action]) -> int:
    """How many times this action has been decided since the run last did something new."""
    done: set[str] = set()
    count = 0
    for other in earlier:
        if other.worked and other.key not in done:
            done.add(other.key)
            count = 0
        count += bool(other.decision) and other.key == action.key
    return count
