"""Decorators that find a page's agent and version, and check the user's roles on it."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.views.decorators.http import require_POST
from django_htmx.middleware import HtmxDetails

from rules_app.errors import flashed
from rules_app.models import Agent, Version

View = Callable[..., HttpResponse]
_NOT_ALLOWED = "Your roles on this agent do not allow this. Its administrator can change them."


class Permissions:
    """For templates: `request.may.edit`."""

    def __init__(self, user: Any, agent: Agent) -> None:
        self._user, self._agent = user, agent

    def __getitem__(self, action: str) -> bool:
        return bool(self._user.has_perm(f"agent.{action}", self._agent))


class PageRequest(HttpRequest):
    """A signed-in user's request, with the attributes that the middleware and these decorators add."""

    user: Any
    htmx: HtmxDetails
    agent: Agent
    version: Version
    may: Permissions


class ShownOnce(HttpResponse):
    """A page that shows a new secret. Reloading it redirects to `url`, and makes no second secret."""

    def __init__(self, request: HttpRequest, template: str, context: dict[str, Any], *, url: str) -> None:
        super().__init__(render_to_string(template, context, request))
        self.url = url


def paginate(request: HttpRequest, rows: QuerySet[Any], size: int) -> Page[Any]:
    """Returns the page of `rows` that `?page=` asks for."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def agents_for(user: Any, permission: str) -> QuerySet[Agent]:
    """The agents on which the user has a permission, as a subquery."""
    agents = Agent.objects.all()
    return agents if user.is_superuser else agents.filter(slug__in=user.agents_with(permission))


def require(request: PageRequest, permission: str) -> None:
    if not request.user.has_perm(permission, request.agent):
        raise PermissionDenied(_NOT_ALLOWED)


def _restricted(permission: str, refusal: str) -> Callable[[View], View]:
    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: PageRequest, **arguments: Any) -> HttpResponse:
            if not request.user.has_perm(permission):
                raise PermissionDenied(refusal)
            return view(request, **arguments)

        return checked

    return decorate


site_page = _restricted("site.administer", "Only a site administrator may do this.")
new_agent_page = _restricted(
    "site.create_agent", "You may not create agents. A site administrator can allow it."
)


def agent_page(permission: str = "agent.view") -> Callable[[View], View]:
    """Requires `permission` on the URL's agent. The view gets the URL's version, or else its agent."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(
            request: PageRequest, slug: str, number: int | None = None, **arguments: Any
        ) -> HttpResponse:
            if not request.user.has_perm("agent.view", slug):
                raise Http404
            request.agent = get_object_or_404(Agent.objects.select_related("live"), slug=slug)
            request.may = Permissions(request.user, request.agent)
            require(request, permission)
            if number is None:
                return view(request, request.agent, **arguments)
            request.version = get_object_or_404(request.agent.versions.select_related("base"), number=number)
            return view(request, request.version, **arguments)

        return checked

    return decorate


def button(permission: str, *, back: str) -> Callable[[Callable[..., HttpResponse | str | None]], View]:
    """Like `agent_page`, for a button that posts and returns to the agent's or version's page named `back`.

    The view may return a success message to show there, or a response to send instead. A `Refused` is shown
    there as an error.
    """

    def decorate(view: Callable[..., HttpResponse | str | None]) -> View:
        @wraps(view)
        def pressed(request: PageRequest, owner: Agent | Version, **arguments: Any) -> HttpResponse:
            with flashed(request):
                result = view(request, owner, **arguments)
                if isinstance(result, HttpResponse):
                    return result
                if result:
                    messages.success(request, result)
            return redirect(owner.url(back)) if isinstance(owner, Version) else redirect(back, owner.slug)

        return require_POST(agent_page(permission)(pressed))

    return decorate
