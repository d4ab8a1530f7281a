from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_POST

from rules_app.integrations.mail_server import check_mail, describe_server
from rules_app.models import Agent
from rules_app.store.access import PageRequest, site_page

from .status import read_status


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    """Report whether the database answers."""
    try:
        Agent.objects.exists()
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


@site_page
def status(request: PageRequest) -> HttpResponse:
    context = {
        "status": read_status(),
        "has_broker": bool(settings.CELERY_BROKER_URL),
        "mail_server": describe_server(),
    }
    template = "console/operations/status_now.html" if request.htmx else "console/operations/status.html"
    return render(request, template, context)


@require_POST
@site_page
def check_email(request: PageRequest) -> HttpResponse:
    check_mail(actor=request.user.username, to=request.POST.get("to", "").strip()).show(request)
    return redirect("status")


@login_not_required
def metrics(request: HttpRequest) -> HttpResponse:
    from prometheus_client import generate_latest

    from .metrics import Installation

    token = settings.INTERLOCK_METRICS_TOKEN
    has_token = token and constant_time_compare(request.headers.get("Authorization", ""), f"Bearer {token}")
    if not (has_token or request.user.has_perm("site.administer")):
        words = "Send INTERLOCK_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        return HttpResponse(words, "text/plain", status=401, headers={"WWW-Authenticate": "Bearer"})
    try:
        samples = generate_latest(Installation())
    except Error:
        return HttpResponse("The database does not answer.", "text/plain", status=503)
    return HttpResponse(samples, "text/plain; version=0.0.4; charset=utf-8")
