from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.views import LoginView
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from console.models import User
from rules_app import engine
from rules_app.errors import flashed, shown_on
from rules_app.models import Agent
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, ShownOnce, agent_page, site_page

from . import services
from .forms import ExistingUserForm, NewUserForm, RolesForm
from .lockouts import remember_browser
from .permissions import DESCRIPTIONS
from .services import limit_session


class SignIn(LoginView):
    template_name = "console/accounts/sign_in.html"

    def get_context_data(self, **given: Any) -> dict[str, Any]:
        return super().get_context_data(**given, single_sign_on=bool(settings.INTERLOCK_OIDC))

    def form_valid(self, form: Any) -> HttpResponse:
        response = super().form_valid(form)
        limit_session(self.request.session)
        return remember_browser(response, form.get_user())


@site_page
def users(request: PageRequest) -> HttpResponse:
    form = NewUserForm(request.POST or None)
    if form.is_valid():
        password = services.create_user(actor=request.user.username, **form.cleaned_data)
        return _show_password(request, form.cleaned_data["username"], password)
    people = User.objects.order_by("username").prefetch_related("memberships__agent")
    return render(request, "console/accounts/users.html", {"people": people, "form": form})


@site_page
def user(request: PageRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    form = shared_form(
        request, request.POST or None, lambda data: ExistingUserForm(data, initial=vars(person))
    )
    if form.is_valid():
        with shown_on(form):
            services.update_user(actor=request.user.username, user_id=user_id, **form.cleaned_data)
            messages.success(request, f"Saved {person.username}.")
            return redirect("users")
    return render(request, "console/accounts/user.html", {"person": person, "form": form})


@require_POST
@site_page
def reset_password(request: PageRequest, user_id: int) -> HttpResponse:
    person = get_object_or_404(User, pk=user_id)
    with flashed(request):
        password = services.set_password(actor=request.user.username, user=person)
        if person == request.user:
            update_session_auth_hash(request, person)
        return _show_password(request, person.username, password)
    return redirect("user", user_id)


def change_password(request: PageRequest) -> HttpResponse:
    form = PasswordChangeForm(request.user, request.POST or None)
    form.fields["new_password1"].help_text = "At least 10 characters, and not a common password."
    if form.is_valid():
        password = form.cleaned_data["new_password1"]
        services.set_password(actor=request.user.username, user=request.user, password=password)
        update_session_auth_hash(request, request.user)
        messages.success(request, "Your password is changed.")
        return remember_browser(redirect("home"), request.user)
    return render(request, "console/accounts/password.html", {"form": form})


@agent_page("agent.administer")
def people(request: PageRequest, agent: Agent) -> HttpResponse:
    if request.method == "POST":
        form = RolesForm(request.POST)
        if form.is_valid():
            person, roles = form.cleaned_data["user"], form.cleaned_data["roles"]
            if "had" in request.POST:
                # Keep any roles that another administrator has added or removed since the page was loaded.
                current = list(person.memberships.filter(agent=agent).values_list("role", flat=True))
                roles = engine.merge(request.POST["had"].split(), roles, current, listed=lambda _: True).value
            services.set_roles(actor=request.user.username, agent=agent, user=person, roles=roles)
            messages.success(request, f"Saved the roles of {person}.")
        else:
            messages.error(request, "Choose a person and their roles.")
        return redirect("people", agent.slug)
    members: dict[User, set[str]] = {}
    for membership in agent.memberships.select_related("user").order_by("user__username"):
        members.setdefault(membership.user, set()).add(membership.role)
    others = User.objects.filter(is_active=True, is_superuser=False).exclude(memberships__agent=agent)
    context = {
        "members": members.items(),
        "others": others.order_by("username"),
        "roles": DESCRIPTIONS.items(),
    }
    return render(request, "console/accounts/people.html", context)


def _show_password(request: PageRequest, username: str, password: str) -> HttpResponse:
    context = {"username": username, "password": password}
    return ShownOnce(request, "console/accounts/new_password.html", context, url=reverse("users"))
