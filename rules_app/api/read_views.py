"""The routes for a `read` key: versions and the audit trail. Events were masked when they were recorded."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.exceptions import APIException, NotFound, ValidationError
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from audit_app.models import Event, RequestSummary
from audit_app.search.changes import ChangesForm, changes_in
from audit_app.search.filters import RequestFilter
from audit_app.search.pages import page_of
from audit_app.search.time_limit import TooSlow, time_limit
from audit_app.search.views import REQUEST_EXPORT, request_line
from audit_app.timeline.steps import TimelineEntry
from rules_app import engine
from rules_app.models import ApiKey, Version
from rules_app.store.versions import rulebook_of

from .base_views import ERRORS, Handler, KeyView
from .fields import Anything, Values

FILTERS = tuple(RequestFilter.base_filters)


class VersionSerializer(serializers.Serializer[Any]):
    number = serializers.IntegerField()
    status = serializers.CharField(help_text=", ".join(Version.Status.values))
    live = serializers.BooleanField()
    base = serializers.IntegerField(allow_null=True, help_text="The version that this one was copied from.")
    note = serializers.CharField(allow_blank=True)
    digest = serializers.CharField(allow_null=True, help_text="SHA-256 of a published version.")
    created_by = serializers.CharField()
    created_at = serializers.DateTimeField()
    published_by = serializers.CharField(allow_null=True)
    published_at = serializers.DateTimeField(allow_null=True)


class VersionWithRulebookSerializer(VersionSerializer):
    rulebook = Values()


class TrailRequestSerializer(serializers.Serializer[Any]):
    request_id = serializers.UUIDField()
    at = serializers.DateTimeField()
    agent = serializers.CharField()
    version = serializers.IntegerField()
    conversation = serializers.CharField(allow_null=True)
    customer = serializers.CharField(allow_null=True)
    intent = serializers.CharField(allow_null=True)
    rule = serializers.CharField(allow_null=True)
    action = serializers.CharField(allow_null=True)
    level = serializers.CharField(allow_null=True)
    outcome = serializers.CharField(allow_null=True)
    reason = serializers.CharField(allow_null=True)
    status = serializers.CharField()
    milliseconds = serializers.IntegerField(allow_null=True)
    input_tokens = serializers.IntegerField()
    output_tokens = serializers.IntegerField()
    erased = serializers.BooleanField()
    amount = Anything(allow_null=True, help_text="The largest of `amounts`.")
    amounts = Values(help_text="Exact numbers by field. A masked one is null.")
    flags = serializers.ListField(child=serializers.CharField())
    observed = serializers.CharField(
        allow_null=True, help_text="If the call was only observed: what enforcing would have done."
    )


class EventSerializer(serializers.Serializer[Any]):
    event = serializers.IntegerField()
    at = serializers.DateTimeField()
    kind = serializers.CharField(help_text=", ".join(Event.Kind.values))
    version = serializers.IntegerField(allow_null=True)
    erased = serializers.BooleanField()
    edited = serializers.BooleanField(help_text="True if the content no longer matches its digest.")
    content = Values(help_text="Empty if the event was erased or edited.")


class StillIndexing(APIException):
    status_code = 503
    default_code = "indexing"
    default_detail = (
        "The search index is still being built, so some requests could be missing. Try again later."
    )


@dataclass(frozen=True)
class _Reader:
    """Takes the place of a user in the trail's filters, and can see only the key's agent."""

    agent: str

    def agents_with(self, permission: str) -> list[str]:
        return [self.agent]


def _listing(
    operation: str, shape: type[serializers.Serializer[Any]], *names: str
) -> Callable[[Handler], Handler]:
    page = inline_serializer(
        f"{operation.removeprefix('list_').title().replace('_', '')}Page",
        {"results": shape(many=True), "next_cursor": serializers.CharField(allow_null=True)},
    )
    parameters = [
        OpenApiParameter("cursor", description="The `next_cursor` of the previous page."),
        *(OpenApiParameter(name, many=name == "flag") for name in names),
    ]
    return extend_schema(operation, parameters, responses={200: page} | ERRORS, tags=["reading"])


class ReadView(KeyView):
    scope = ApiKey.Scope.READ

    def accept_only(self, names: Iterable[str] = ()) -> None:
        """Rejects unknown or repeated query parameters, since ignoring a filter would return a wrong list."""
        known = ["cursor", *names]
        for name, values in self.request.query_params.lists():
            if name not in known:
                raise ValidationError({"query": engine.unknown("parameter", name, known)})
            if len(values) > 1 and name != "flag":
                raise ValidationError({name: "Give this parameter only once."})

    def page(
        self, rows: QuerySet[Any], among: QuerySet[Any], by: str, to_json: Callable[[Any], Any]
    ) -> Response:
        page = page_of(rows, {"older": self.request.query_params.get("cursor")}, among=among, by=by)
        if page.lost:
            raise ValidationError(
                {"cursor": "This cursor does not belong to this list. Start again without it."}
            )
        cursor = str(page.older) if page.older and page.rows else None
        return Response({"results": [to_json(row) for row in page.rows], "next_cursor": cursor})

    def version_json(self, version: Version) -> dict[str, Any]:
        return {
            "number": version.number,
            "status": version.status,
            "live": version.pk == self.key.agent.live_id,
            "base": version.base.number if version.base else None,
            "note": version.note,
            "digest": version.digest or None,
            "created_by": version.created_by,
            "created_at": version.created_at.isoformat(),
            "published_by": version.published_by or None,
            "published_at": version.published_at.isoformat() if version.published_at else None,
        }


class Versions(ReadView):
    """The agent's versions, including drafts, newest first."""

    @_listing("list_versions", VersionSerializer)
    def get(self, request: ApiRequest, slug: str) -> Response:
        self.accept_only()
        versions = Version.objects.filter(agent=self.key.agent).select_related("base")
        return self.page(versions, versions, "number", self.version_json)


class VersionRecord(ReadView):
    """One version, with its rulebook."""

    @extend_schema("get_version", responses={200: VersionWithRulebookSerializer} | ERRORS, tags=["reading"])
    def get(self, request: ApiRequest, slug: str, number: int) -> Response:
        if (version := Version.objects.filter(agent=self.key.agent, number=number).first()) is None:
            raise NotFound("This agent has no version with this number.")
        return Response(self.version_json(version) | {"rulebook": rulebook_of(version).document})


class TrailRequests(ReadView):
    """The agent's requests, newest first, with the filters of the audit trail's page."""

    @_listing("list_requests", TrailRequestSerializer, *FILTERS)
    def get(self, request: ApiRequest, slug: str) -> Response:
        self.accept_only(FILTERS)
        query = request.query_params.copy()
        query.pop("cursor", None)
        filters = RequestFilter(query, _Reader(slug))
        if not filters.is_valid():
            raise ValidationError(filters.errors)
        if not filters.complete:
            raise StillIndexing
        try:
            with time_limit():
                return self.page(filters.rows, filters.visible, "at", _request_json)
        except TooSlow as error:
            raise ValidationError({"query": str(error)}) from None


class TrailEvents(ReadView):
    """One request's events, newest first."""

    @_listing("list_events", EventSerializer)
    def get(self, request: ApiRequest, slug: str, request_id: UUID) -> Response:
        self.accept_only()
        events = Event.objects.filter(request_id=request_id, agent=slug)
        if not events.exists():
            raise NotFound("This agent has no request with this id.")
        return self.page(events, events, "pk", _event_json)


class TrailChanges(ReadView):
    """Changes to the agent's rules and settings, and its erasures, newest first."""

    @_listing("list_changes", EventSerializer, "version")
    def get(self, request: ApiRequest, slug: str) -> Response:
        self.accept_only(["version"])
        form, events = ChangesForm(request.query_params), changes_in([slug])
        if not form.is_valid():
            raise ValidationError(dict(form.errors))
        version = form.cleaned_data["version"]
        return self.page(events.filter(version=version) if version else events, events, "pk", _event_json)


def _request_json(row: RequestSummary) -> dict[str, Any]:
    line = (None if value == "" else value for value in request_line(row))
    data = dict(zip(REQUEST_EXPORT, line, strict=True))
    return data | {"request_id": str(row.pk), "at": row.at.isoformat()}


def _event_json(event: Event) -> dict[str, Any]:
    step = TimelineEntry.of(event)
    return {
        "event": event.pk,
        "at": event.at.isoformat(),
        "kind": event.kind,
        "version": event.version,
        "erased": step.erased_by is not None,
        "edited": event.was_edited,
        "content": step.data,
    }
