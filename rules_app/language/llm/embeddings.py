"""Embeddings from an OpenAI-compatible endpoint. No part of the response's shape is assumed."""

import json
import math
from collections.abc import Sequence

from rules_app.engine import InvalidValue

from .endpoints import EMBEDDINGS, Endpoint
from .faults import fault_in


def embed(endpoint: Endpoint, texts: Sequence[str], seconds: float) -> list[list[float]]:
    """Returns a unit vector for each text, all of the same dimension, or raises `InvalidValue`."""
    from . import transport

    request = {"model": endpoint.model, "input": list(texts)}
    response = transport.post(
        endpoint, request, min(seconds, endpoint.options.timeout or seconds), EMBEDDINGS
    )
    if fault := fault_in(response):
        raise InvalidValue(endpoint.redact(fault.problem))
    try:
        rows = sorted(json.loads(response.body)["data"], key=lambda row: row.get("index", 0))
        vectors = [_unit(row["embedding"]) for row in rows]
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        vectors = []
    if len(vectors) != len(texts) or len({len(vector) for vector in vectors}) != 1:
        raise InvalidValue("did not answer with one vector for each text")
    return vectors


def _unit(vector: list[float]) -> list[float]:
    length = math.hypot(*vector)
    if not 0 < length < math.inf:
        raise ValueError
    return [part / length for part in vector]
