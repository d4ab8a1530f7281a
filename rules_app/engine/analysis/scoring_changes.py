"""Changes to a scan's scoring and limits. One loosens if it sends more to the model or checks less."""

from collections import Counter
from collections.abc import Iterator

from ..compile.scoring import ScoreRow
from ..parse.plain import dump_json
from ..rulebook import Rulebook
from .changes import Change
from .phrases import case_of, when

_LIMITS = {
    "threshold": "threshold",
    "max_items": "maximum count",
    "token_budget": "token budget",
    "last_messages": "number of messages read of each item",
}
_WRITERS = {"me": "me", "others": "someone else", "anyone": "anyone"}


def scoring_changes(old: Rulebook, new: Rulebook) -> Iterator[Change]:
    yield from _rows(old, new)
    for key, words in _LIMITS.items():
        was, now = (getattr(side.catalog.settings.workflow, key) for side in (old, new))
        if was != now:
            loosens = now < was if key == "threshold" else now > was
            yield _change("workflow", f"its {words} was {was:,}, now it is {now:,}", loosens, key, was, now)
    yield from _kinds(old, new)


def _rows(old: Rulebook, new: Rulebook) -> Iterator[Change]:
    before, after = _only_in(old, new), _only_in(new, old)
    for name in before | after:
        was, now = before.get(name), after.get(name)
        words = f"it gave {_gives(was, old)}; now it gives {_gives(now, new)}"
        sides = (row and row.to_data() for row in (was, now))
        yield _change(f"scoring row {name}", words, _may_raise(was, now), "row", *sides)


def _only_in(rulebook: Rulebook, other: Rulebook) -> dict[str, ScoreRow]:
    """The scoring rows of `rulebook` that `other` has no equal of. Ids and order do not affect a score."""
    same_id = {row.id: _effect(row) for row in other.scoring.enabled}
    twins, rows = Counter(same_id.values()), {}
    for row in sorted(rulebook.scoring.enabled, key=lambda row: same_id.get(row.id) != _effect(row)):
        twins[_effect(row)] -= 1
        if twins[_effect(row)] < 0 and row.spec.points:
            rows[row.id] = row
    return rows


def _effect(row: ScoreRow) -> str:
    return dump_json([row.to_data().get("when"), row.spec.points], sort_keys=True)


def _gives(row: ScoreRow | None, rulebook: Rulebook) -> str:
    if row is None:
        return "nothing"
    case = when(case_of(row.cells, rulebook.catalog)) if row.cells else "to every item"
    return f"{row.spec.points:+} {case}"


def _may_raise(was: ScoreRow | None, now: ScoreRow | None) -> bool:
    """Whether replacing one row with another may raise some item's score."""
    before, after = (row.spec.points if row else 0 for row in (was, now))
    if was is None or now is None or after > before:
        return after > before
    narrower, wider = was.cells.items() <= now.cells.items(), now.cells.items() <= was.cells.items()
    return (after > 0 and not narrower) or (before < 0 and not wider)


def _kinds(old: Rulebook, new: Rulebook) -> Iterator[Change]:
    for name in {**old.scoring.kinds, **new.scoring.kinds}:
        was, now, subject = old.scoring.kinds.get(name), new.scoring.kinds.get(name), f"finding kind {name}"
        if was is None or now is None:
            words = f"the model is {'now' if now else 'no longer'} asked for it"
            yield _change(subject, words, False, "asked", bool(was), bool(now))
            continue
        if was.written_by != now.written_by:
            words = f"its quote had to be by {_WRITERS[was.written_by]}, now by {_WRITERS[now.written_by]}"
            loosens = was.written_by != "anyone"
            yield _change(subject, words, loosens, "written_by", was.written_by, now.written_by)
        if was.instruction != now.instruction:
            words = "the model gets a different instruction"
            yield _change(subject, words, False, "instruction", was.instruction, now.instruction)


def _change(subject: str, words: str, loosens: bool, key: str, *sides: object) -> Change:
    before, after = ({key: side} for side in sides)
    return Change("catalog", f"The {subject}: {words}.", loosens, [], before, after, subject=subject)
