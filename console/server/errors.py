"""Error pages. Under `/api/` they are JSON."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    message = "The request is malformed or too large, or its host does not match INTERLOCK_URL."
    return _error(request, 400, "bad_request", message)


def forbidden(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 403, "forbidden", str(exception) or "Your roles do not allow this.")


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    return _error(request, 403, "forbidden", "This page has expired. Go back, reload it and try again.")


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _error(request, 404, "not_found", "There is nothing at this address, or you have no access to it.")


def server_error(request: HttpRequest) -> HttpResponse:
    """Django calls this while it is handling the exception, which may have come from a middleware."""
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        message = "The database is unavailable. Before you try again, check whether this was already done."
        return _error(request, 503, "unavailable", message)
    return _error(request, 500, "server_error", "Something went wrong here. The server's log has the cause.")


def _error(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    if request.path.startswith("/api/") or request.headers.get("Accept") == "application/json":
        return JsonResponse({"error": message, "code": code}, status=status)
    if "HX-Request" in request.headers:
        return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
    page = render_to_string("console/error.html", {"status": status, "message": message})
    return HttpResponse(page, status=status)
