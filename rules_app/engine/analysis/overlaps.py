"""Overlaps: inputs that one rule wins, and that a later rule also matches but would treat differently.

An input that a still earlier rule wins does not count, as the order of the two makes no difference there.
"""

from collections.abc import Iterator
from hashlib import sha256
from itertools import islice

from ..compile.rules import Rule
from ..parse.cells import Range
from ..parse.plain import dump_json
from .behaviour import does, only_replies, stops
from .bits import below, members
from .budget import Budget
from .findings import SIMPLIFY, Finding, Shape
from .layout import Layout
from .phrases import Condition, listing, title, with_case
from .space import Box, meet

MAX_OVERLAPS = 300

# The most serious first: conflicts with an effect, then those without.
_RANKS: tuple[Shape, ...] = ("conflict", "conflict", "guard", "exception", "wording")

_Pair = tuple[int, int, int]  # rank, earlier rule, later rule


def overlap_findings(layout: Layout, live: int, budget: Budget) -> tuple[list[Finding], int]:
    """The most serious overlaps, and how many other pairs of rules were not looked at."""
    rivals = _rivals(layout, live)
    marked = _take_marked(layout, rivals)
    waiting = sum(later.bit_count() for ranks in rivals.values() for later in ranks)
    pairs = _in_order(rivals)
    contained: set[_Pair] = set()

    def judge(pair: _Pair, allowance: Budget) -> Box | None:
        _, first, second = pair
        search, earlier = layout.search(allowance), layout.before(first, live)
        for box in dict.fromkeys([layout.firing(first), layout.boxes[first]]):
            if (shared := search.first(meet(box, layout.boxes[second]), earlier)) is not None:
                # Through a value table, one rule can match all that another does with quite different cells.
                if layout.space.derived and search.first(layout.boxes[first], 1 << second) is None:
                    contained.add(pair)
                return shared
        return None

    found: dict[_Pair, Box] = {}
    undecided: list[_Pair] = []
    batch = marked
    while True:
        with budget.part(2 if waiting else 1) as allowance:
            answers, left_open = allowance.share(batch, judge)
        found |= {pair: box for pair, box in answers.items() if box is not None}
        undecided += left_open
        room = MAX_OVERLAPS + len(marked) - len(found) - len(undecided)
        if room <= 0 or not (batch := list(islice(pairs, room))):
            break
        waiting -= len(batch)
    findings = [_finding(layout, pair, found[pair], pair in contained) for pair in sorted(found)]
    findings.sort(key=lambda finding: finding.intended is not None)
    if undecided:
        ids = layout.ids(sum({1 << number for _, *numbers in undecided for number in numbers}))
        message = f"The analysis ran out of budget before it could settle every overlap of {listing(ids)}."
        findings.append(Finding("undecided", "warning", message, SIMPLIFY, ids))
    return findings, waiting


def stamp(earlier: Rule, later: Rule) -> str:
    """A hash of two rules, which changes only when their cells or what they do changes."""
    text = dump_json([_substance(earlier), _substance(later)], sort_keys=True)
    return sha256(text.encode()).hexdigest()[:12]


def _substance(rule: Rule) -> list[object]:
    cells = {name: [cell.negated, *sorted(map(_term_text, cell.terms))] for name, cell in rule.cells.items()}
    own = rule.instruction
    return [cells, own.action.name, dict(own.constants), own.demands, own.stage, rule.spec.fallback]


def _term_text(term: object) -> str:
    return dump_json(term.to_data() if isinstance(term, Range) else term, sort_keys=True)


def _rivals(layout: Layout, live: int) -> dict[int, list[int]]:
    """For each live rule, and each of `_RANKS`, the later live rules that meet it and do something else."""
    effects = layout.where(lambda rule: rule.instruction.action.effect)
    replying = layout.where(lambda rule: only_replies(rule.instruction) and not rule.instruction.stage)
    rivals = {}
    for number in members(live):
        box, instruction = layout.boxes[number], layout.rules[number].instruction
        later = layout.index.meeting(box) & live & ~below(number) & ~layout.alike[number]
        if not later:
            continue
        wording = later & replying if replying >> number & 1 else 0
        general = (later ^ wording) & layout.index.containing(box)
        partial = later ^ wording ^ general
        if stops(instruction):
            rivals[number] = [0, 0, partial, general, wording]
        else:
            with_effect = partial if instruction.action.effect else partial & effects
            rivals[number] = [with_effect, partial ^ with_effect, 0, general, wording]
    return rivals


def _take_marked(layout: Layout, rivals: dict[int, list[int]]) -> list[_Pair]:
    """Remove and return the pairs marked as intended. They are always reported, so a lapsed mark is seen."""
    numbers = {rule.id: number for number, rule in enumerate(layout.rules)}
    marked = []
    for earlier, ranks in rivals.items():
        for later in (numbers[m.rule] for m in layout.rules[earlier].spec.overrides if m.rule in numbers):
            for rank in range(len(ranks)):
                if ranks[rank] >> later & 1:
                    ranks[rank] ^= 1 << later
                    marked.append((rank, earlier, later))
    return marked


def _in_order(rivals: dict[int, list[int]]) -> Iterator[_Pair]:
    for rank in range(len(_RANKS)):
        for earlier, ranks in rivals.items():
            yield from ((rank, earlier, later) for later in members(ranks[rank]))


def _finding(layout: Layout, pair: _Pair, box: Box, contained: bool) -> Finding:
    rank, first, second = pair
    earlier, later, shape = layout.rules[first], layout.rules[second], _RANKS[rank]
    shared = meet(layout.boxes[first], layout.boxes[second])
    if contained and shape != "wording":
        shape = "exception"
    case = layout.space.case(shared)
    message, advice = _wording(shape, earlier, later, case)
    current = stamp(earlier, later)
    marks = [mark for mark in earlier.spec.overrides if mark.rule == later.id]
    intended = next((mark.reason for mark in marks if mark.stamp == current), None)
    lapsed = bool(marks) and intended is None
    if intended is not None:
        message, advice = f"{message}\nMarked as intended: “{intended}”.", "Nothing needs to change."
    elif lapsed:
        message += (
            f"\nIt was marked as intended (“{marks[-1].reason}”), but the mark lapsed when a rule changed."
        )
        advice = "Check that the reason still holds, then mark it as intended again."
    return Finding(
        "overlap",
        "warning" if lapsed or (shape == "conflict" and intended is None) else "note",
        message,
        advice,
        [earlier.id, later.id],
        layout.example(box, first, second),
        case=case,
        relation="exception" if contained or shared == layout.boxes[first] else "conflict",
        shape=shape,
        involves_effect=earlier.instruction.action.effect or later.instruction.action.effect,
        intended=intended,
        lapsed=lapsed,
        stamp=current,
    )


def _wording(shape: Shape, earlier: Rule, later: Rule, case: list[Condition]) -> tuple[str, str]:
    """The message and the advice. The message has lines for a headline, the case and each rule."""
    first, second = title(earlier), title(later)
    keep = f"This is normal in a table. Keep {earlier.id} above {later.id}."
    headline, advice = {
        "conflict": (
            f"{first} and {second} conflict.",
            f"If {earlier.id} should win, mark this as intended. "
            f"If not, narrow it or move {later.id} above it.",
        ),
        "guard": (f"{first} guards {second}.", keep),
        "exception": (f"{first} is an exception to {second}.", keep),
        "wording": (
            f"{first} and {second} give different replies.",
            f"Nothing runs either way. Move {later.id} up if its reply fits better.",
        ),
    }[shape]
    details = [
        f"{earlier.id} wins because it comes first, and {does(earlier.instruction)}.",
        f"{later.id} loses. It is the rule that {does(later.instruction)}.",
    ]
    return with_case(headline, case, *details, lead="Both match"), advice
