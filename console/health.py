"""`/healthz`: ready means that the database answers."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse

from rules_app.models import Agent


@login_not_required
def healthz(request: HttpRequest) -> JsonResponse:
    try:
        Agent.objects.exists()
    except Error:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})
