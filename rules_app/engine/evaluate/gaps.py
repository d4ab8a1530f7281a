"""Why a name has no value in a decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache


@dataclass(frozen=True)
class Gap:
    """Why a name has no value. `roots` are the fields whose lack caused it.

    `unavailable` means that live state could not be read or an expression failed, so asking the user will not
    help.
    """

    why: str
    roots: tuple[str, ...] = ()
    unavailable: bool = False


@lru_cache(maxsize=4096)
def no_value(name: str) -> Gap:
    return Gap(f"{name} has no value", (name,))


def joined(gaps: Sequence[Gap], reader: str | None) -> Gap:
    """Some gaps as one. A gap with no root field has the field that read it, if any, as its root."""
    cause, own = gaps[0], (reader,) if reader else ()
    if len(gaps) == 1 and len(cause.roots) == 1:
        return cause
    roots: dict[str, None] = {}
    for gap in gaps:
        if gap.unavailable and not cause.unavailable:
            cause = gap
        for root in gap.roots or own:
            roots[root] = None
    return Gap(cause.why, tuple(roots), cause.unavailable)
