"""Reading through every place, a batch at a time and outside any transaction."""

from typing import Any, NamedTuple

from .ownership import BATCH
from .places import PLACES, Place
from .plans import Work


class Batch(NamedTuple):
    """`hits` are the rows that mention the customer, each with the values that it holds."""

    place: Place
    hits: list[tuple[Any, set[str]]]


def start_scan(work: Work) -> None:
    work.plan.place, work.plan.cursor, work.plan.others = PLACES[0].name, None, {}
    work.erasure.done, work.erasure.total = 0, sum(place.rows(work.agent.slug).count() for place in PLACES)


def next_batch(work: Work) -> Batch:
    """Moves the plan on. After the last batch its `place` is empty."""
    plan, names = work.plan, [place.name for place in PLACES]
    at = names.index(plan.place) if plan.place in names else 0
    place, traces = PLACES[at], plan.traces
    rows = place.rows_of(work.agent.slug)
    if plan.cursor is not None and plan.place == place.name:
        rows = rows.filter(pk__gt=plan.cursor)
    read = list(rows[:BATCH])
    if len(read) == BATCH:
        plan.place, plan.cursor = place.name, str(read[-1].pk)
    else:
        plan.place, plan.cursor = [*names, ""][at + 1], None
    work.erasure.done += len(read)
    return Batch(place, [(row, found) for row in read if (found := traces.found_in(place.read(row)))])
