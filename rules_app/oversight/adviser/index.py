"""An agent's examples as arrays, kept in memory and brought up to date for each search."""

from collections.abc import Sequence
from functools import lru_cache
from threading import Lock
from typing import NamedTuple
from uuid import UUID

import numpy as np
from more_itertools import chunked
from scipy import sparse

from rules_app import engine
from rules_app.models.adviser import Adviser, Answer, Embedding, Example

from . import similarity as likeness
from .known_facts import Matter
from .similarity import Array

# The newest so many examples are searched, and the newest so many of those set the weights.
SEARCHED = 50_000
SAMPLE = 300
_BATCH = 500
_ABSENT = likeness.coded(None)


class Match(NamedTuple):
    """`distance` sets its weight in a vote. `similarity`, from 0 to 1, is for people."""

    example_id: int
    distance: float
    similarity: float


class Index:
    """With a `space`, it holds the examples that have a vector in it, and those stand for their words."""

    def __init__(self, agent_id: int, space: str) -> None:
        self.in_use = Example.objects.filter(agent_id=agent_id, retired_by="")
        self.space, self.lock = space, Lock()
        self.ids: Array = np.empty(0, np.int64)
        self.columns: dict[str, Array] = {}
        self.words = likeness.words_of([])
        self.vectors: Array | None = None

    def search(self, matter: Matter, vector: bytes, count: int) -> list[Match]:
        with self.lock:
            self._refresh()
            if not len(self.ids):
                return []
            sample = np.argsort(self.ids)[-SAMPLE:]
            among, to_query = self._distances(matter, vector, sample)
            weights = likeness.weights_for(among, self._approved(sample))
            distances = weights @ to_query
            nearest = np.lexsort((-self.ids, distances))[:count]
            total = float(weights.sum())
            return [
                Match(int(self.ids[row]), float(distances[row]), 1 - float(distances[row]) / total)
                for row in nearest
            ]

    def _distances(self, matter: Matter, vector: bytes, sample: Array) -> tuple[Array, Array]:
        """For each part: within the sample, and from the query to every example."""
        rows, query = np.arange(len(self.ids)), np.array([len(self.ids)])
        parts = [self._apart_in_words(matter, vector, sample)]
        for name, value in _parts(matter).items():
            if name in self.columns:
                column = likeness.ranked(np.vstack([self.columns[name], likeness.coded(value)]))
                to_query = likeness.apart(column, query, rows)[0]
                if to_query.any():
                    parts.append((likeness.apart(column, sample, sample), to_query))
        return np.stack([among for among, _ in parts]), np.stack([to_query for _, to_query in parts])

    def _apart_in_words(self, matter: Matter, vector: bytes, sample: Array) -> tuple[Array, Array]:
        if self.vectors is not None:
            some = self.vectors[sample]
            among, to_query = some @ some.T, self.vectors @ np.frombuffer(vector, "<f4")
        else:
            words = likeness.weighted(sparse.vstack([self.words, likeness.words_of([matter.words])], "csr"))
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
        matters, vectors = {}, []
        for batch in batches:
            found = self.in_use.filter(pk__in=batch).values_list("pk", "rule", "action", "text", "facts")
            stored = Embedding.objects.filter(pk__in=batch, space=self.space).values_list("pk", "vector")
            embedded = dict(stored) if self.space else {}
            for pk, rule, action, text, facts in found:
                if pk in embedded or not self.space:
                    matters[pk] = Matter(rule, action, text, engine.parse_json(facts))
                    vectors += [np.frombuffer(embedded[pk], "<f4")] if self.space else []
        if not matters:
            return
        if vectors:
            self.vectors = np.vstack(vectors if self.vectors is None else [self.vectors, *vectors])
        parts = [_parts(matter) for matter in matters.values()]
        for name in {name for one in parts for name in one} | self.columns.keys():
            before = self.columns.get(name, np.tile(_ABSENT, (len(self.ids), 1)))
            self.columns[name] = np.vstack([before, np.array([likeness.coded(p.get(name)) for p in parts])])
        words = likeness.words_of([matter.words for matter in matters.values()])
        self.words = sparse.vstack([self.words, words], "csr")
        self.ids = np.append(self.ids, list(matters))


def _parts(matter: Matter) -> dict[str, object]:
    return {**matter.facts, "the action": matter.action, "the rule": matter.rule}


@lru_cache(maxsize=8)
def _index(key: UUID, agent_id: int, space: str) -> Index:
    return Index(agent_id, space)


def nearest(
    adviser: Adviser, matter: Matter, count: int, space: str = "", vector: bytes = b""
) -> list[Match]:
    return _index(adviser.key, adviser.pk, space).search(matter, vector, count)
