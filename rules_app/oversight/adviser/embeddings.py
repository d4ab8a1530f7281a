"""Embedding vectors for an agent's examples, and the job that computes the missing ones."""

import struct
from collections.abc import Sequence
from hashlib import sha256

from django.db import transaction
from django.db.models import QuerySet

from rules_app import engine
from rules_app.language.llm.embeddings import embed
from rules_app.language.text import clip
from rules_app.models.adviser import Adviser, Embedding, Example

from .jobs import enqueue_once, throttled
from .masked_requests import MaskedRequest
from .model import Unanswered, endpoints_named, seconds_to_answer

# Texts per call. This many long vectors still fit in one response.
BATCH = 8
MAX_INPUT = 2000


class VectorSpace:
    """The vectors from one model at one address. Only vectors of the same space and length are compared."""

    def __init__(self, adviser: Adviser) -> None:
        found = endpoints_named(adviser.embedding_provider, adviser.embedding_model)
        if not found:
            raise Unanswered("no provider is in use")
        self._endpoint, self._agent_id = found[0], adviser.pk
        self._stem = sha256(f"{found[0].base_url} {found[0].model}".encode()).hexdigest()[:20]
        newest = Embedding.objects.filter(example__agent=adviser.pk, space__startswith=self._stem)
        self.name = newest.order_by("-pk").values_list("space", flat=True).first() or self._stem

    @property
    def missing(self) -> QuerySet[Example]:
        examples = Example.objects.filter(agent_id=self._agent_id, retired_by="")
        return examples.exclude(embedding__space=self.name).order_by("-pk")

    def catch_up(self, also: Sequence[MaskedRequest] = ()) -> list[bytes]:
        """Embed one batch of the missing examples together with `also`, and return the vectors of `also`."""
        examples = list(self.missing[: BATCH - len(also)])
        requests = [*map(MaskedRequest.of_example, examples), *also]
        if not requests:
            return []
        try:
            vectors = embed(self._endpoint, [_input(item) for item in requests], seconds_to_answer())
        except engine.InvalidValue as error:
            raise Unanswered(f"{self._endpoint.name} {error}") from None
        packed = [struct.pack(f"<{len(vector)}f", *vector) for vector in vectors]
        by_example = dict(zip((example.pk for example in examples), packed, strict=False))
        self._store(f"{self._stem}-{len(vectors[0])}", by_example)
        return packed[len(examples) :]

    @transaction.atomic
    def _store(self, name: str, vectors: dict[int, bytes]) -> None:
        if name != self.name:
            Embedding.objects.filter(example__agent=self._agent_id).exclude(space=name).delete()
            self.name = name
        existing = Example.objects.filter(pk__in=vectors).select_for_update(no_key=True).order_by("pk")
        ids = existing.values_list("pk", flat=True)
        rows = [Embedding(example_id=pk, space=name, vector=vectors[pk]) for pk in ids]
        Embedding.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["example"], update_fields=["space", "vector"]
        )


def embed_request(adviser: Adviser, masked: MaskedRequest) -> tuple[str, bytes]:
    """Return a request's space and vector. Raises `Unanswered` unless every example has a vector there."""
    space = VectorSpace(adviser)
    (vector,) = space.catch_up([masked])
    if space.missing.exists():
        enqueue_once("embed", adviser.pk)
        raise Unanswered("the examples are still being indexed")
    return space.name, vector


@throttled
def embed_some(agent_id: str) -> float | None:
    adviser, problem, more = Adviser.of(int(agent_id)), "", False
    try:
        if adviser.embedding_model:
            space = VectorSpace(adviser)
            space.catch_up()
            more = space.missing.exists()
        else:
            Embedding.objects.filter(example__agent=adviser.pk).delete()
    except Unanswered as error:
        problem = str(error)
    Adviser.objects.filter(pk=adviser.pk).update(indexing_problem=problem)
    return 0 if more else None


def _input(masked: MaskedRequest) -> str:
    """The text to embed. Fields are compared separately, so they are used only if the request has no text."""
    return clip(masked.words.strip() or f"{masked.action} {engine.dump_json(masked.facts)}", MAX_INPUT)
