"""Middleware that requires sign-in for pages, shortens the API's path, and turns off caching."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import Resolver404, resolve, reverse
from django.utils.cache import patch_vary_headers

AGENT_API = "api/v1/agents/"

_resolve = lru_cache(maxsize=256)(resolve)


def straight_to_the_api(get_response: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Route API calls directly, skipping the later middleware for sessions, CSRF, static files and so on."""

    def respond(request: Any) -> Any:
        if not request.path_info.startswith(f"/{AGENT_API}"):
            return get_response(request)
        request.get_host()
        try:
            match = request.resolver_match = _resolve(request.path_info)
        except Resolver404:
            return get_response(request)
        response = match.func(request, *match.args, **match.kwargs).render()
        response["Cache-Control"], response["Content-Security-Policy"] = "no-store", "default-src 'none'"
        return response

    return respond


class SignInRequired(LoginRequiredMiddleware):
    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., HttpResponseBase]) -> Any:
        if "HX-Request" not in request.headers:
            return super().handle_no_permission(request, view_func)
        # A plain redirect would put the sign-in page inside the fragment.
        back = re.sub(r"^\w+://[^/]*|[?#].*", "", request.headers.get("HX-Current-URL", "/"))
        return HttpResponse(status=401, headers={"HX-Redirect": reverse("sign-in", query={"next": back})})

    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        patch_vary_headers(response, ["HX-Request"])
        response.setdefault("Cache-Control", "no-store")
        return response
