"""Integers used as bitsets."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import TypeVar

K = TypeVar("K", bound=Hashable)

_LONG = 1 << 256


def lowest(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def members(bits: int) -> Iterator[int]:
    while bits:
        rest = bits & (bits - 1)
        yield (bits ^ rest).bit_length() - 1
        bits = rest


def below(position: int) -> int:
    """The set of all positions below this one."""
    return (1 << position) - 1


def runs(bits: int) -> Iterator[tuple[int, int]]:
    """Each unbroken stretch of members, as a half-open range."""
    edges = members(bits ^ (bits << 1))
    return zip(edges, edges, strict=True)


def as_key(bits: int) -> int | bytes:
    """A bitset as a dict key. Long, sparse integers collide, as Python hashes them modulo 2**61 - 1."""
    return bits if bits < _LONG else bits.to_bytes(bits.bit_length() // 8 + 1)


def grouped(keys: Iterable[K]) -> dict[K, int]:
    """For each key, the set of positions that have it."""
    groups: dict[K, int] = defaultdict(int)
    for number, key in enumerate(keys):
        groups[key] |= 1 << number
    return groups


def alike(keys: Sequence[Hashable]) -> list[int]:
    """For each position, the set of positions that have the same key."""
    groups = grouped(keys)
    return [groups[key] for key in keys]
