"""Merkle trees and inclusion proofs, as RFC 6962 defines them."""

from collections.abc import Sequence
from hashlib import sha256


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


class Tree:
    def __init__(self, leaves: Sequence[bytes]) -> None:
        self._levels = [list(leaves)]
        while len(level := self._levels[-1]) > 1:
            pairs = [_node(left, right) for left, right in zip(level[::2], level[1::2], strict=False)]
            self._levels.append(pairs + level[2 * len(pairs) :])

    @property
    def root(self) -> bytes:
        return self._levels[-1][0] if self._levels[0] else sha256().digest()

    def proof(self, index: int) -> list[bytes]:
        siblings = ((level, (index >> height) ^ 1) for height, level in enumerate(self._levels))
        return [level[sibling] for level, sibling in siblings if sibling < len(level)]


def root_from(leaf: bytes, index: int, size: int, proof: Sequence[bytes]) -> bytes | None:
    """Return the root that a proof leads to, or None if the proof has the wrong length for this leaf."""
    if not 0 <= index < size:
        return None
    node, unused = leaf, list(reversed(proof))
    while size > 1:
        if index ^ 1 < size:
            if not unused:
                return None
            node = _node(unused.pop(), node) if index & 1 else _node(node, unused.pop())
        index, size = index // 2, (size + 1) // 2
    return None if unused else node


def _node(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()
