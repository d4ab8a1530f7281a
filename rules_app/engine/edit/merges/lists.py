"""Merging lists: matching a side's items with the base's, and ordering the result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from operator import or_
from typing import Any

from ...parse.plain import dump_json

# The prefix of the key of an item that the base does not have.
NEW = "+"

# Returns a key that is equal for two items that are probably the same item, or a false value for no opinion.
Likeness = Callable[[Any], object]


def content(item: Any, without: str = "") -> str:
    if without:
        item = {key: value for key, value in item.items() if key != without}
    return dump_json(item, sort_keys=True)


def pair(base: Sequence[Any], side: Sequence[Any], likenesses: Sequence[Likeness]) -> dict[int, int]:
    """Match items, as a map from an index in `side` to an index in `base`.

    `likenesses` are tried in turn, the most reliable first. Items that are still unmatched are paired if they
    have the same key, and both lists have equally many with that key.
    """
    pairs: dict[int, int] = {}
    for likeness in likenesses:
        groups: dict[object, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for which, (items, taken) in enumerate(((side, set(pairs)), (base, set(pairs.values())))):
            for index, item in enumerate(items):
                if index not in taken and (key := likeness(item)):
                    groups[key][which].append(index)
        for new, old in groups.values():
            if len(new) == len(old) or likeness is content:
                pairs.update(zip(new, old, strict=False))
    return pairs


def pair_by_content(base: Sequence[Any], side: Sequence[Any]) -> dict[int, int]:
    """Match items that have no id: values, prechecks, invariants, scenarios and their turns."""
    if not all(isinstance(item, dict) for item in (*base, *side)):
        return pair(base, side, [content])
    likenesses: list[Likeness] = [
        content,
        lambda item: item.get("name") or item.get("rule") or item.get("expr"),
        lambda item: content(item, without="name"),
        lambda item: item.get("message"),
        lambda item: "given" in item and content(item["given"]),
        lambda item: "when" in item and content(item["when"]),
        lambda item: not item.get("name") and not item.get("rule"),
    ]
    return pair(base, side, likenesses)


def keyed(
    items: Sequence[Any], pairs: dict[int, int], base_keys: list[str], name: Callable[[Any], str]
) -> dict[str, Any]:
    """The items by key. A matched item has its key in the base, and any other has `NEW` and its name."""
    result, seen = {}, Counter[str]()
    for index, item in enumerate(items):
        key = base_keys[pairs[index]] if index in pairs else NEW + name(item)
        seen[key] += 1
        result[key if seen[key] == 1 else f"{key}\n{seen[key]}"] = item
    return result


def numbered(items: Sequence[Any]) -> dict[str, Any]:
    return {str(number): item for number, item in enumerate(items, 1)}


def moved(before: Sequence[str], after: Sequence[str]) -> set[str]:
    """The keys in both lists that have moved relative to the rest."""
    common = set(before) & set(after)
    before, after = within(before, common), within(after, common)
    if before == after:
        return set()
    blocks = SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    return common - {key for block in blocks for key in before[block.a : block.a + block.size]}


def within(order: Collection[str], keys: Collection[str]) -> list[str]:
    return [key for key in order if key in keys]


def both_orders(base: list[str], mine: list[str], theirs: list[str]) -> list[str] | None:
    """An order of the same keys with the moves of both sides, or None if their moves conflict."""
    if base == mine or mine == theirs:
        return theirs
    if base == theirs:
        return mine
    bits = {key: 1 << index for index, key in enumerate(base)}
    in_base, in_mine, in_theirs = (
        dict(zip(side, _before(side, bits), strict=False)) for side in (base, mine, theirs)
    )
    if any(in_mine[key] != in_theirs[key] for key in moved(base, mine) & moved(base, theirs)):
        return None
    places = {
        (in_base[k] ^ ((in_base[k] ^ in_mine[k]) | (in_base[k] ^ in_theirs[k]))).bit_count(): k for k in base
    }
    return [places[place] for place in range(len(base))] if len(places) == len(base) else None


def with_additions(order: list[str], side: list[str], settled: Collection[str]) -> list[str]:
    """`order`, with each key that only `side` has inserted between its neighbours in `side`.

    If those neighbours are no longer adjacent, the key goes beside the one that best keeps its position
    relative to the other keys. It goes after anything that the other side added in the same place: the keys
    that are not `settled`.
    """
    places = {key: index for index, key in enumerate(order)}
    shared = within(side, places)
    if len(shared) == len(side):
        return order
    bits = {key: 1 << index for index, key in enumerate(shared)}
    before = _before(order, bits)
    added: dict[int, list[str]] = defaultdict(list)
    passed = 0
    for key in side:
        if key in places:
            passed += 1
            continue
        after_last = places[shared[passed - 1]] + 1 if passed else 0
        while after_last < len(order) and order[after_last] not in settled:
            after_last += 1
        before_next = places[shared[passed]] if passed < len(shared) else len(order)
        wanted = (1 << passed) - 1
        misses = [(before[place] ^ wanted).bit_count() for place in (after_last, before_next)]
        added[after_last if misses[0] <= misses[1] else before_next].append(key)
    return [key for index in range(len(order) + 1) for key in (*added[index], *order[index : index + 1])]


def _before(order: list[str], bits: dict[str, int]) -> list[int]:
    """For each position in the order, including its end, the keys before that position as a bitset."""
    return list(accumulate((bits.get(key, 0) for key in order), or_, initial=0))
