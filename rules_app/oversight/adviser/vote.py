"""The built-in adviser: the precedents vote, and the nearer count for more."""

import math
from collections.abc import Sequence

from rules_app.models.adviser import Answer

# A side needs this share of the weight.
_MAJORITY = 0.52


def vote(ballots: Sequence[tuple[str, float]]) -> tuple[str, str]:
    """The answer and its explanation, from each precedent's answer and distance."""
    if not ballots:
        return "", "Nobody has decided a request of this agent yet, so there is no precedent to go by."
    least = min(distance for _, distance in ballots)
    weights = [(answer, math.exp(least - distance)) for answer, distance in ballots]
    total = sum(weight for _, weight in weights)
    for side, done in ((Answer.APPROVE, "approved"), (Answer.REJECT, "rejected")):
        if sum(weight for answer, weight in weights if answer == side) / total >= _MAJORITY:
            return side.value, _tally(sum(answer == side for answer, _ in ballots), len(ballots), done)
    return "", "The most similar requests were decided both ways, with no clear majority."


def _tally(count: int, among: int, done: str) -> str:
    if among == 1:
        return f"The only earlier request was {done}."
    closest = ", and they are the closest" if count > 1 else ", and it is the closest"
    words = f"{count} of the {among} most similar requests {'was' if count == 1 else 'were'} {done}"
    return f"{words}{closest if 2 * count <= among else ''}."
