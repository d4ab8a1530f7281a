"""The vectors of an agent's examples, and the job that makes those that are missing."""

import struct
from collections.abc import Sequence
from hashlib import sha256

from django.db import transaction
from django.db.models import QuerySet

from rules_app import engine
from rules_app.language.llm.embeddings import embed
from rules_app.language.understanding.prompt import clip
from rules_app.models.adviser import Adviser, Embedding, Example

from .jobs import soon, sparing
from .masked_requests import MaskedRequest
from .model import Unanswered, endpoints_named, seconds_to_answer

# As many long vectors as fit in one answer.
BATCH = 8
MAX_INPUT = 2000


class Space:
    """One model at one address. Vectors are compared only within a space, and at one length."""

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
        """Embed some of the missing examples, and give the vectors of `also`."""
        examples = list(self.missing[: BATCH - len(also)])
        matters = [*map(MaskedRequest.of_example, examples), *also]
        if not matters:
            return []
        try:
            vectors = embed(self._endpoint, [_input(one) for one in matters], seconds_to_answer())
        except engine.InvalidValue as error:
            raise Unanswered(f"{self._endpoint.name} {error}") from None
        packed = [struct.pack(f"<{len(vector)}f", *vector) for vector in vectors]
        self._store(
            f"{self._stem}-{len(vectors[0])}", dict(zip((one.pk for one in examples), packed, strict=False))
        )
        return packed[len(examples) :]

    @transaction.atomic
    def _store(self, name: str, vectors: dict[int, bytes]) -> None:
        if name != self.name:
            Embedding.objects.filter(example__agent=self._agent_id).exclude(space=name).delete()
            self.name = name
        there = Example.objects.filter(pk__in=vectors).select_for_update(no_key=True).order_by("pk")
        Embedding.objects.bulk_create(
            [
                Embedding(example_id=pk, space=name, vector=vectors[pk])
                for pk in there.values_list("pk", flat=True)
            ],
            update_conflicts=True,
            unique_fields=["example"],
            update_fields=["space", "vector"],
        )


def place(adviser: Adviser, matter: MaskedRequest) -> tuple[str, bytes]:
    """A request's space and vector. Raises `Unanswered` unless every example is in that space."""
    space = Space(adviser)
    (vector,) = space.catch_up([matter])
    if space.missing.exists():
        soon("embed", adviser.pk)
        raise Unanswered("the examples are still being indexed")
    return space.name, vector


@sparing
def embed_some(agent_id: str) -> float | None:
    adviser, problem, more = Adviser.of(int(agent_id)), "", False
    try:
        if adviser.embedding_model:
            space = Space(adviser)
            space.catch_up()
            more = space.missing.exists()
        else:
            Embedding.objects.filter(example__agent=adviser.pk).delete()
    except Unanswered as error:
        problem = str(error)
    Adviser.objects.filter(pk=adviser.pk).update(indexing_problem=problem)
    return 0 if more else None


def _input(matter: MaskedRequest) -> str:
    """Fields are compared one by one, so they stand here only for a request that has no words."""
    return clip(matter.words.strip() or f"{matter.action} {engine.dump_json(matter.facts)}", MAX_INPUT)
