"""What the soak did and found, as Markdown."""

from collections import Counter

from .calls import Journal
from .checks import Trail
from .load import Load
from .shop import Effect

MOST_SHOWN = 10


def print_figures(load: Load, journal: Journal, effects: list[Effect], trail: Trail) -> None:
    events = [event for request in trail.values() for event in request]
    errors = Counter(
        str(exchange.status or "cut off") for exchange in journal.exchanges if not 0 < exchange.status < 400
    )
    unknown = {event.request_id for event in events if event.data["status"] == "unknown"}
    figures = {
        "Faults": _listed(load.struck),
        "API calls answered with 200": f"{journal.answered:,}",
        "Other answers": _listed(errors),
        "Requests in the trail": f"{len(trail):,}",
        "Their last statuses": _listed(Counter(request[-1].data["status"] for request in trail.values())),
        "Events": f"{len(events):,}",
        "Effects at the shop": _listed(Counter(effect.name for effect in effects)),
        "Outcomes that were unknown for a time": f"{len(unknown):,}",
        "Of those, settled by staff": f"{sum('settled_by' in event.data for event in events):,}",
    }
    print("\n| Figure | |\n|---|---|")
    for name, figure in figures.items():
        print(f"| {name} | {figure} |")
    print("\n| Process | MB in the first quarter | Second | Third | Last |\n|---|--:|--:|--:|--:|")
    for role, sizes in load.memory.quarters():
        print(f"| {role} | {' | '.join(f'{size:.1f}' for size in sizes)} |")


def print_verdicts(problems: dict[str, list[str]]) -> None:
    print()
    for check, found in problems.items():
        print(f"{f'FAILED {len(found)} times' if found else 'Holds'}: {check}")
        for problem in found[:MOST_SHOWN]:
            print(f"  {problem}")


def _listed(counts: Counter[str]) -> str:
    return "; ".join(f"{name}: {count:,}" for name, count in counts.most_common())
