"""The Proof page with its forms and downloads, and the line that shows whether a request is sealed."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django import forms
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Max, Sum
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST

from audit_app.models import RequestSummary
from audit_app.models.seals import Batch, Unsealed
from audit_app.search.exports import download
from audit_app.search.views import visible_request

from .batches import make_checkpoint
from .export import export_bundle
from .files import MAX_BYTES, Checkpoint, Unreadable, read_checkpoint, write_keys
from .keys import public_keys
from .verification import ask_for_verification, last_verification, under_way, verify_requests
from .walk import EventFilter

MAX_REQUESTS = 500


class _Moment(forms.DateTimeField):
    widget = forms.DateTimeInput({"type": "datetime-local"})

    def to_python(self, value: Any) -> datetime | None:
        try:
            return at.astimezone(UTC) if (at := super().to_python(value)) else None
        except OverflowError:
            raise forms.ValidationError(self.error_messages["invalid"]) from None


class BundleForm(forms.Form):
    agent = forms.ChoiceField(required=False)
    since = _Moment(label="From", required=False)
    until = _Moment(required=False)

    def __init__(self, data: Any, user: Any) -> None:
        super().__init__(data)
        self.agents = tuple(sorted(user.agents_with("agent.view")))
        self.sees_everything = user.has_perm("site.administer")
        everything = "The whole record" if self.sees_everything else "All my agents"
        field: Any = self.fields["agent"]
        field.choices = [("", everything), *((slug, slug) for slug in self.agents)]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and since >= until:
            self.add_error("until", "This must be after the start.")
        given = forms.MultipleHiddenInput().value_from_datadict(self.data, self.files, "request") or ()
        if len(given) > MAX_REQUESTS:
            raise forms.ValidationError(f"Ask for at most {MAX_REQUESTS} requests at a time.")
        try:
            self.cleaned_data["request"] = tuple(dict.fromkeys(map(UUID, given)))
        except ValueError:
            raise forms.ValidationError("The address has a request id that is not valid.") from None

    def scope(self) -> EventFilter:
        data = self.cleaned_data
        agents = (data["agent"],) if data["agent"] else None if self.sees_everything else self.agents
        return EventFilter(agents, data["request"] or None, data["since"], data["until"])


class VerifyForm(forms.Form):
    checkpoint = forms.FileField(
        label="Against a checkpoint (optional)",
        help_text="A checkpoint that you saved also shows whether the newest events were removed.",
        required=False,
    )

    def clean_checkpoint(self) -> Checkpoint | None:
        if not (file := self.cleaned_data["checkpoint"]):
            return None
        data = file.read(MAX_BYTES)
        try:
            return read_checkpoint(data.decode(json.detect_encoding(data), "replace"), public_keys())
        except Unreadable as error:
            raise forms.ValidationError(f"{file.name}: {error}.") from None


@require_GET
def proof(request: HttpRequest) -> HttpResponse:
    return _page(request)


@require_POST
def verify(request: HttpRequest) -> HttpResponse:
    if not request.user.has_perm("site.administer"):
        raise PermissionDenied
    form = VerifyForm(request.POST, request.FILES)
    if not form.is_valid():
        return _page(request, 400, verify_form=form)
    actor, given = request.user.get_username(), form.cleaned_data["checkpoint"]
    ask_for_verification(actor=actor, checkpoint=given, rebuild="rebuild" in request.POST)
    return redirect("proof")


@require_GET
def checkpoint(request: HttpRequest) -> HttpResponseBase:
    return _download([make_checkpoint().text.encode()], "checkpoint", "json", "application/json")


@require_GET
def public_key(request: HttpRequest) -> HttpResponseBase:
    return _download([write_keys(public_keys()).encode()], "public-key", "pem", "application/x-pem-file")


@require_GET
def bundle(request: HttpRequest) -> HttpResponseBase:
    form = BundleForm(request.GET, request.user)
    if not form.is_valid():
        return _page(request, 400, bundle_form=form)
    scope = form.scope()
    if scope.requests:
        visible = RequestSummary.objects.filter(pk__in=scope.requests, agent__in=scope.agents or form.agents)
        agents = list(visible.values_list("agent", flat=True))
        if len(agents) != len(scope.requests):
            raise Http404
        scope = replace(scope, agents=tuple(sorted(set(agents))))
    return _download(export_bundle(scope), "bundle", "jsonl", "application/jsonl")


@require_GET
def request_seal(request: HttpRequest, request_id: UUID) -> HttpResponse:
    visible_request(request, request_id)
    context = {"request_id": request_id, "verification": verify_requests([request_id])}
    return render(request, "audit/sealing/request_seal.html", context)


def _page(request: HttpRequest, status: int = 200, **bound: BundleForm | VerifyForm) -> HttpResponse:
    context = {
        "sealed": Batch.objects.aggregate(events=Sum("size"), batches=Count("pk"), at=Max("at")),
        "waiting": Unsealed.objects.count(),
        "last": last_verification(),
        "under_way": under_way().order_by("started_at").last(),
        "administers": request.user.has_perm("site.administer"),
        "public_key": write_keys(public_keys()),
        "bundle_form": BundleForm(None, request.user),
        "verify_form": VerifyForm(),
    }
    return render(request, "audit/sealing/proof.html", context | bound, status=status)


def _download(lines: Iterable[bytes], what: str, ending: str, content_type: str) -> StreamingHttpResponse:
    name = f"interlock-{what}-{timezone.localtime():%Y-%m-%d-%H%M}.{ending}"
    return download(name, content_type, lines)
