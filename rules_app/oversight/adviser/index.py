"""Finding the examples that are most like a request.

Requests are compared part by part: their text, action, rule and each field. Each part has a weight, which is
fitted to past verdicts. An agent's examples are kept in memory as arrays, and refreshed for each search.

NumPy and SciPy are slow to import, so this module is loaded only when advice is first given.
"""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from decimal import Decimal
from functools import lru_cache
from threading import Lock
from typing import Any, NamedTuple
from uuid import UUID
from zlib import crc32

import numpy as np
from more_itertools import chunked
from numpy.typing import NDArray
from scipy import sparse

from rules_app import engine
from rules_app.models.adviser import Adviser, Answer, Embedding, Example

from .masked_requests import MaskedRequest

# How many of the newest examples are searched, and how many of those the weights are fitted to.
SEARCHED = 50_000
SAMPLE = 300
_BATCH = 500

Array = NDArray[Any]

BUCKETS = 2**18
_STEM = 6
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\[masked:\w+\]|(?=([{_UNSPACED}]{{2}}))|([^\W\d_{_UNSPACED}]{{2,}})")
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")

_ROUNDS = 60
_FIRST_WEIGHT = 2.0
_CAUTION = 0.02


class Match(NamedTuple):
    """A similar example. `distance` sets its weight in a vote. `similarity`, from 0 to 1, is for display."""

    example_id: int
    distance: float
    similarity: float


class Index:
    """One agent's examples. With a `space`, only those with a vector in it, which stands for their text."""

    def __init__(self, agent_id: int, space: str) -> None:
        self.in_use = Example.objects.filter(agent_id=agent_id, retired_by="")
        self.space, self.lock = space, Lock()
        self.ids: Array = np.empty(0, np.int64)
        self.columns: dict[str, Array] = {}
        self.words = words_of([])
        self.vectors: Array | None = None

    def search(self, masked: MaskedRequest, vector: bytes, count: int) -> list[Match]:
        with self.lock:
            self._refresh()
            if not len(self.ids):
                return []
            sample = np.argsort(self.ids)[-SAMPLE:]
            among, to_query = self._distances(masked, vector, sample)
            weights = weights_for(among, self._approved(sample))
            distances = weights @ to_query
            nearest = np.lexsort((-self.ids, distances))[:count]
            total = float(weights.sum())
            return [
                Match(int(self.ids[row]), float(distances[row]), 1 - float(distances[row]) / total)
                for row in nearest
            ]

    def _distances(self, masked: MaskedRequest, vector: bytes, sample: Array) -> tuple[Array, Array]:
        """For each part, the distances within the sample, and from the query to every example."""
        rows, query = np.arange(len(self.ids)), np.array([len(self.ids)])
        parts = [self._text_distances(masked, vector, sample)]
        for name, value in _parts(masked).items():
            if name in self.columns:
                column = ranked(np.vstack([self.columns[name], encoded(value)]))
                to_query = distances_between(column, query, rows)[0]
                if to_query.any():
                    parts.append((distances_between(column, sample, sample), to_query))
        return np.stack([among for among, _ in parts]), np.stack([to_query for _, to_query in parts])

    def _text_distances(self, masked: MaskedRequest, vector: bytes, sample: Array) -> tuple[Array, Array]:
        if self.vectors is not None:
            some = self.vectors[sample]
            among, to_query = some @ some.T, self.vectors @ np.frombuffer(vector, "<f4")
        else:
            words = weighted(sparse.vstack([self.words, words_of([masked.words])], "csr"))
            among = (words[sample] @ words[sample].T).toarray()
            to_query = words[:-1] @ words[-1].toarray().ravel()
            if not words[-1].nnz:
                to_query = (np.diff(words.indptr)[:-1] == 0).astype(np.float32)
        return np.clip(1 - among, 0, 1), np.clip(1 - to_query, 0, 1)

    def _approved(self, sample: Array) -> Array:
        ids = self.ids[sample]
        approved = self.in_use.filter(pk__gte=int(ids[0]), answer=Answer.APPROVE)
        return np.isin(ids, list(approved.values_list("pk", flat=True)))

    def _refresh(self) -> None:
        examples = self.in_use.filter(embedding__space=self.space) if self.space else self.in_use
        wanted = np.array(examples.order_by("-pk").values_list("pk", flat=True)[:SEARCHED], np.int64)
        kept = np.isin(self.ids, wanted)
        if not kept.all():
            self.ids, self.words = self.ids[kept], self.words[kept]
            self.columns = {name: column[kept] for name, column in self.columns.items()}
            self.vectors = None if self.vectors is None else self.vectors[kept]
        new = np.setdiff1d(wanted, self.ids, assume_unique=True).tolist()
        if new:
            self._add(list(chunked(new, _BATCH)))

    def _add(self, batches: Sequence[list[int]]) -> None:
        requests, vectors = {}, []
        for batch in batches:
            found = self.in_use.filter(pk__in=batch).values_list("pk", "rule", "action", "text", "facts")
            stored = Embedding.objects.filter(pk__in=batch, space=self.space).values_list("pk", "vector")
            embedded = dict(stored) if self.space else {}
            for pk, rule, action, text, facts in found:
                if pk in embedded or not self.space:
                    requests[pk] = MaskedRequest(rule, action, text, engine.parse_json(facts))
                    vectors += [np.frombuffer(embedded[pk], "<f4")] if self.space else []
        if not requests:
            return
        if vectors:
            self.vectors = np.vstack(vectors if self.vectors is None else [self.vectors, *vectors])
        parts = [_parts(masked) for masked in requests.values()]
        for name in {name for part in parts for name in part} | self.columns.keys():
            before = self.columns.get(name, np.tile(encoded(None), (len(self.ids), 1)))
            self.columns[name] = np.vstack([before, np.array([encoded(p.get(name)) for p in parts])])
        words = words_of([masked.words for masked in requests.values()])
        self.words = sparse.vstack([self.words, words], "csr")
        self.ids = np.append(self.ids, list(requests))


def _parts(masked: MaskedRequest) -> dict[str, object]:
    return {**masked.facts, "the action": masked.action, "the rule": masked.rule}


@lru_cache(maxsize=8)
def _index(key: UUID, agent_id: int, space: str) -> Index:
    return Index(agent_id, space)


def nearest(
    adviser: Adviser, masked: MaskedRequest, count: int, space: str = "", vector: bytes = b""
) -> list[Match]:
    return _index(adviser.key, adviser.pk, space).search(masked, vector, count)


def words_of(texts: Sequence[str]) -> Any:
    """A sparse row of hashed words for each text. Scripts without spaces use pairs of characters instead."""
    rows = [_buckets(text) for text in texts]
    columns = np.array([bucket for row in rows for bucket in row], np.int32)
    ends = np.cumsum([0, *map(len, rows)])
    return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, ends), (len(rows), BUCKETS))


def _buckets(text: str) -> list[int]:
    found = _WORD.findall(unicodedata.normalize("NFKC", text).casefold())
    return sorted({crc32((pair or word[:_STEM]).encode()) % BUCKETS for pair, word in found if pair or word})


def weighted(words: Any) -> Any:
    """Weight the rows by TF-IDF, so that rare words count more, and scale them to unit length."""
    counts = np.bincount(words.indices, minlength=BUCKETS)
    rows = words.copy()
    rows.data = np.log1p(words.shape[0] / counts[words.indices]).astype(np.float32)
    lengths = np.sqrt(np.asarray(rows.power(2).sum(axis=1)).ravel())
    rows.data /= np.repeat(lengths, np.diff(rows.indptr))
    return rows


def encoded(value: Any) -> tuple[float, float]:
    """Encode a value as (quantity, NaN) if it is a number or date, and otherwise as (NaN, hash)."""
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return float(value), np.nan
    if isinstance(value, str) and _DATE.fullmatch(value):
        with suppress(ValueError):
            return float(date.fromisoformat(value).toordinal()), np.nan
    return np.nan, float(crc32(repr(value).casefold().encode()))


def ranked(column: Array) -> Array:
    """Replace quantities with their ranks from 0 to 1, so that units and outliers do not matter."""
    quantities = column[:, 0]
    known = ~np.isnan(quantities)
    _, places, counts = np.unique(quantities[known], return_inverse=True, return_counts=True)
    ranks = np.full(len(column), np.nan)
    ranks[known] = (np.cumsum(counts) - counts / 2)[places] / max(1, known.sum())
    return np.column_stack([ranks, column[:, 1]])


def distances_between(column: Array, these: Array, those: Array) -> Array:
    """The distance, from 0 to 1, between each of `these` rows and each of `those`, in a ranked column."""
    first, second = column[these, None, :], column[None, those, :]
    gaps = np.minimum(1, 2 * np.abs(first[..., 0] - second[..., 0]))
    return np.asarray(np.where(np.isnan(gaps), first[..., 1] != second[..., 1], gaps), np.float32)


def weights_for(distances: Array, approved: Array) -> Array:
    """Fit a weight for each part, so that examples which are near each other tend to share an answer.

    This is neighbourhood component analysis. `distances` has the shape (parts, examples, examples).
    """
    parts, count = len(distances), len(approved)
    weights = np.full(parts, _FIRST_WEIGHT, np.float32)
    if approved.all() or not approved.any():
        return weights
    flat, same = distances.reshape(parts, -1), approved[:, None] == approved[None, :]
    momentum = np.zeros(parts, np.float32)
    for _ in range(_ROUNDS):
        far = (weights @ flat).reshape(count, count)
        np.fill_diagonal(far, np.inf)
        chances = np.exp(far.min(axis=1, keepdims=True) - far)
        chances /= chances.sum(axis=1, keepdims=True)
        right = (chances * same).sum(axis=1, keepdims=True)
        pull = (chances * (right - same) / (right + 0.1)).ravel()
        gradient = (flat @ pull - _CAUTION * (weights - _FIRST_WEIGHT)) / count
        momentum = 0.7 * momentum + 5 * gradient
        weights = np.maximum(0.05, weights + momentum)
    return weights
