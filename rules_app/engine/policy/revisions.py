"""Revising the policy: a clause keeps its id when its wording changes, and what cites it needs a new look."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from hashlib import sha256
from itertools import count

from ..parse.document import ClauseSpec
from .outline import MARKER
from .splitting import BETWEEN_HEADINGS, Passage

# The share of their words that two wordings of one clause have in common, under one heading and under two.
_ALIKE, _ALIKE_ELSEWHERE = 0.55, 0.75
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")


def wording(text: str) -> str:
    """A clause's words, without its number and its line breaks."""
    text = text.strip()
    return " ".join(text[found.end() if (found := MARKER.match(text)) else 0 :].split())


def wording_stamp(clause: ClauseSpec) -> str:
    return sha256(_in_full(clause).encode()).hexdigest()[:12]


def earlier_wording(old: ClauseSpec, new: ClauseSpec) -> str:
    """The old words, if they differ. The nearest heading counts, since it may say whom a clause is about."""
    if old.heading and _subject(old) != _subject(new):
        return _in_full(old)
    return old.text if wording(old.text) != wording(new.text) else ""


def _subject(clause: ClauseSpec) -> str:
    return wording(clause.heading.rpartition(BETWEEN_HEADINGS)[2])


def _in_full(clause: ClauseSpec) -> str:
    return ": ".join(filter(None, [_subject(clause), wording(clause.text)]))


def reworded(clause: ClauseSpec, heading: str, text: str, *, is_cited: bool) -> ClauseSpec:
    """The clause with new words. If anything rests on the old ones, `was` keeps them until confirmed."""
    new = clause.model_copy(update={"heading": heading, "text": text, "withdrawn": False})
    if not clause.was:
        return (
            new.model_copy(update={"was": earlier_wording(clause, new)})
            if is_cited or clause.set_aside
            else new
        )
    is_back = clause.was == _in_full(new) or (wording(clause.was), _subject(clause)) == (
        wording(text),
        _subject(new),
    )
    return new.model_copy(update={"was": ""}) if is_back else new


def confirmed(clause: ClauseSpec) -> ClauseSpec:
    return clause.model_copy(update={"was": "", "confirmed": wording_stamp(clause)})


def unused_clause_ids(taken: Iterable[str]) -> Iterator[str]:
    numbers = (int(found[1]) for name in taken if (found := re.fullmatch("C([0-9]{1,50})", name)))
    return (f"C{number}" for number in count(max(numbers, default=0) + 1))


def revise_policy(
    old: Sequence[ClauseSpec], passages: Sequence[Passage], cited: Collection[str], taken: Iterable[str] = ()
) -> list[ClauseSpec]:
    """The clauses of a revised policy. No new clause gets an id that is `taken`.

    A clause that is gone but still cited stays in its place as `withdrawn`, so that its rules are reviewed.
    """
    pairs, ids = _pairs(old, passages), unused_clause_ids([*taken, *(clause.id for clause in old)])
    kept, after = set(pairs.values()), -1
    withdrawn: dict[int, list[ClauseSpec]] = {}
    for index, clause in enumerate(old):
        if index in kept:
            after = index
        elif clause.id in cited:
            withdrawn.setdefault(after, []).append(clause.model_copy(update={"withdrawn": True}))
    clauses = withdrawn.get(-1, [])
    for index, new in enumerate(passages):
        if index in pairs:
            clause = old[pairs[index]]
            clauses.append(reworded(clause, new.heading, new.text, is_cited=clause.id in cited))
            clauses += withdrawn.get(pairs[index], [])
        else:
            clauses.append(ClauseSpec(id=next(ids), heading=new.heading, text=new.text))
    return clauses


def _pairs(old: Sequence[ClauseSpec], new: Sequence[Passage]) -> dict[int, int]:
    """For each passage that is a wording of an old clause, that clause's index. The closest go first."""
    before, after = list(_comparable(old)), _comparable(new)
    candidates = []
    for at, (heading, text, words) in enumerate(after):
        for index, (old_heading, old_text, old_words) in enumerate(before):
            in_place = heading == old_heading
            share = 2 * len(words & old_words) / (len(words) + len(old_words) or 1)
            if text == old_text or share >= (_ALIKE if in_place else _ALIKE_ELSEWHERE):
                closeness = share + 0.2 * (text == old_text) + 0.15 * in_place
                candidates.append((-closeness, at, index))
    pairs: dict[int, int] = {}
    used = set()
    for _, at, index in sorted(candidates):
        if at not in pairs and index not in used:
            pairs[at] = index
            used.add(index)
    return pairs


def _comparable(clauses: Iterable[ClauseSpec | Passage]) -> Iterator[tuple[str, str, set[str]]]:
    """Each one's heading, wording and words. One with no heading is under that of the one before."""
    heading = ""
    for clause in clauses:
        heading, text = wording(clause.heading) or heading, wording(clause.text)
        yield heading, text, set(_WORD.findall(text.casefold()))
