"""The page of a signed link, on which a person confirms or declines one held request."""

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_http_methods

from rules_app.errors import flashed
from rules_app.gate.case import Case
from rules_app.gate.links import answer_link, read_link
from rules_app.gate.states import Status
from rules_app.models import Request
from rules_app.store.access import PageRequest

_TEMPLATE = "oversight/inbox/confirmation.html"


@login_not_required
@require_http_methods(["GET", "HEAD", "POST"])
def confirmation(request: PageRequest, token: str) -> HttpResponse:
    if (link := read_link(token)) is None:
        return render(request, _TEMPLATE, {"standing": "invalid"}, status=404)
    held = link.request
    if link.needs_sign_in and not request.user.is_authenticated:
        return redirect_to_login(request.path)
    if link.needs_sign_in and not request.user.has_perm("agent.confirm", held.agent):
        raise PermissionDenied("To answer this, you need a role other than viewer on the agent that asked.")
    if request.method == "POST":
        if (answer := request.POST.get("answer")) in ("yes", "no"):
            with flashed(request):
                answer_link(link=link, verdict="yes" if answer == "yes" else "no", user=request.user)
        return redirect("confirmation", token)
    context = {"standing": _standing(held), "agent": held.agent.name, "expires_at": held.expires_at}
    if context["standing"] == "open":
        context["question"] = Case.of(held).progress.reply
    return render(request, _TEMPLATE, context)


def _standing(held: Request) -> str:
    """Only how the question ended. What came of the action is for the conversation to tell."""
    is_overdue = held.expires_at is not None and held.expires_at <= timezone.now()
    if held.status == Status.DECLINED:
        return "declined"
    if held.status == Status.EXPIRED or (is_overdue and held.granted_at is None):
        return "expired"
    return {
        Status.AWAITING_CONFIRMATION.value: "open",
        Status.AWAITING_APPROVAL.value: "with_staff",
        Status.READY.value: "ready",
    }.get(held.status, "answered")
