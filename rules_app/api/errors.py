"""Turns exceptions into the API's error body, `{"error": message, "code": name}`."""

import logging
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db import InterfaceError, OperationalError
from rest_framework.exceptions import APIException, Throttled, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from rules_app import engine
from rules_app.authoring.rollout.canaries import count_turned_away
from rules_app.gate.idempotency import KeyReused
from rules_app.gate.states import Conflict
from rules_app.models import ApiKey

MAX_PROBLEMS = 20

logger = logging.getLogger(__name__)


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        return _response(400, "invalid", " ".join(islice(_sentences(error.detail, ()), MAX_PROBLEMS)))
    if isinstance(error, engine.InvalidInput):
        _count_for_canary(context["request"])
        return _response(400, "invalid", f"context.{error}")
    if isinstance(error, KeyReused):
        return _response(409, error.code, str(error), request_id=str(error.request_id))
    if isinstance(error, Conflict):
        return _response(409, error.code, str(error))
    if isinstance(error, OperationalError | InterfaceError):
        logger.error("The database failed", exc_info=error)
        return _response(503, "unavailable", "The database is unavailable. Run nothing, and try again later.")
    if isinstance(error, APIException):
        response = _response(error.status_code, error.default_code, str(error.detail))
        if error.status_code == 401:
            response["WWW-Authenticate"] = "Bearer"
        if isinstance(error, Throttled):
            response["Retry-After"] = str(vars(error)["wait"])
        return response
    return None


def _count_for_canary(request: Request) -> None:
    """Counts a call with invalid context. It is not recorded, so a canary's figures would miss it."""
    key, body = request.auth, request.data
    given = body.get("context") if isinstance(body, dict) and not body.get("dry_run") else None
    if isinstance(key, ApiKey) and isinstance(given, dict):
        count_turned_away(key.agent, given)


def _response(status: int, code: str, message: str, **more: str) -> Response:
    return Response({"error": message, "code": code} | more, status=status)


def _sentences(detail: Any, place: tuple[str, ...]) -> Iterator[str]:
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from _sentences(inner, place if key == "non_field_errors" else (*place, str(key)))
    elif isinstance(detail, list):
        for inner in detail:
            yield from _sentences(inner, place)
    else:
        yield f"{'.'.join(place) or 'body'}: {detail}"
