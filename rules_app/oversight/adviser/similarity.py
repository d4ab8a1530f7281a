"""How alike two requests are, part by part, and how much each part matters. No Django.

This module is slow to import, so it is loaded when advice is first given.
"""

import re
import unicodedata
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Array = NDArray[Any]

BUCKETS = 2**18
_STEM = 6
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\[masked:\w+\]|(?=([{_UNSPACED}]{{2}}))|([^\W\d_{_UNSPACED}]{{2,}})")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")

_ROUNDS = 60
_FIRST_WEIGHT = 2.0
_CAUTION = 0.02


def words_of(texts: Sequence[str]) -> Any:
    """A row of hashed words for each text. Scripts that have no spaces give pairs of characters."""
    rows = [_buckets(text) for text in texts]
    columns = np.array([bucket for row in rows for bucket in row], np.int32)
    ends = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(rows), BUCKETS))


def _buckets(text: str) -> list[int]:
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return sorted({crc32((pair or word[:_STEM]).encode()) % BUCKETS for pair, word in found if pair or word})


def weighted(words: Any) -> Any:
    """Unit rows in which rare words count for more."""
    counts = np.bincount(words.indices, minlength=BUCKETS)
    rows = words.copy()
    rows.data = np.log1p(words.shape[0] / counts[words.indices]).astype(np.float32)
    lengths = np.sqrt(np.asarray(rows.power(2).sum(axis=1)).ravel())
    rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows


def coded(value: Any) -> tuple[float, float]:
    """A value as a quantity, or else as the hash of its kind. The other of the two is NaN."""
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return float(value), np.nan
    if isinstance(value, str) and _DATE.fullmatch(value):
        try:
            return float(date.fromisoformat(value).toordinal()), np.nan
        except ValueError:
            pass
    return np.nan, float(crc32(repr(value).casefold().encode()))


def ranked(column: Array) -> Array:
    """Quantities become ranks from 0 to 1, so that neither their unit nor an outlier matters."""
    quantities = column[:, 0]
    known = ~np.isnan(quantities)
    _, places, counts = np.unique(quantities[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(column), np.nan)
    ranks[known] = (np.cumsum(counts) - counts / 2)[places] / max(1, known.sum())
    return np.column_stack([ranks, column[:, 1]])


def apart(column: Array, these: Array, those: Array) -> Array:
    """From 0 to 1, for each pair of rows of a ranked column."""
    first, second = column[these, None, :], column[None, those, :]
    gaps = np.minimum(1, 2 * np.abs(first[..., 0] - second[..., 0]))
    return np.asarray(np.where(np.isnan(gaps), first[..., 1] != second[..., 1], gaps), np.float32)


def weights_for(distances: Array, approved: Array) -> Array:
    """How much each part should count, so that near examples share an answer.

    Neighbourhood component analysis with one weight a part. `distances` is parts by examples by examples.
    """
    parts, count = len(distances), len(approved)
    weights = np.full(parts, _FIRST_WEIGHT, np.float32)
    if approved.all() or not approved.any():
        return weights
    flat, same = distances.reshape(parts, -1), approved[:, None] == approved[None, :]
    pace = np.zeros(parts, np.float32)
    for _ in range(_ROUNDS):
        far = (weights @ flat).reshape(count, count)
        np.fill_diagonal(far, np.inf)
        chances = np.exp(far.min(axis=1, keepdims=True) - far)
        chances /= chances.sum(axis=1, keepdims=True)
        right = (chances * same).sum(axis=1, keepdims=True)
        pull = (chances * (right - same) / (right + 0.1)).ravel()
        slope = (flat @ pull - _CAUTION * (weights - _FIRST_WEIGHT)) / count
        pace = 0.7 * pace + 5 * slope
        weights = np.maximum(0.05, weights + pace)
    return weights
