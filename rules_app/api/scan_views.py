"""The routes that start, read and cancel a scan."""

from contextlib import suppress
from io import BytesIO
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound, ValidationError
from rest_framework.request import Request as ApiRequest
from rest_framework.response import Response

from rules_app import engine
from rules_app.assistants.scans import reports, services
from rules_app.assistants.scans.items import MAX_ITEMS, Batch
from rules_app.assistants.scans.json_items import read_batch
from rules_app.assistants.scans.uploads import Reader
from rules_app.dates import DATE_ORDERS
from rules_app.errors import Refused
from rules_app.gate.states import Conflict
from rules_app.models import Scan

from .base_views import ERRORS, IDEMPOTENCY_KEY, GateView
from .fields import Anything, ModelText, Strict, Values


class ExportSerializer(Strict):
    name = serializers.CharField(max_length=200)
    text = ModelText()


class ScanStartSerializer(Strict):
    items = serializers.ListField(child=Values(), default=list)
    exports = serializers.ListSerializer[Any](
        child=ExportSerializer(), max_length=MAX_ITEMS, default=list, help_text="WhatsApp's text exports."
    )
    me = Anything(default=None, help_text="Your name as it appears in the messages, or a list of names.")
    not_written_yet = serializers.BooleanField(
        default=False, help_text="Allows chats with no message of yours."
    )
    now = serializers.CharField(default=None)
    description = serializers.CharField(required=False, help_text="Ignored.")
    date_order = serializers.ChoiceField(list(DATE_ORDERS), default="")
    provider = serializers.CharField(default="")


class ScanSerializer(serializers.Serializer[Any]):
    scan_id = serializers.UUIDField(help_text="Also the id of its request.")
    status = serializers.CharField(help_text=", ".join(Scan.STAGES))
    note = serializers.CharField(help_text="Why there are no findings.")
    version = serializers.IntegerField()
    now = serializers.DateTimeField()
    total = serializers.IntegerField()
    scored = serializers.IntegerField()
    warnings = serializers.ListField(child=serializers.CharField())


class ScanReportSerializer(ScanSerializer):
    items = serializers.ListField(child=Values())
    findings = serializers.ListField(child=Values())
    sent = Values(allow_null=True)
    labels = Values(allow_null=True)


_ANSWERS: dict[str, Any] = {"responses": {200: ScanSerializer} | ERRORS, "tags": ["scans"]}


def _find(view: GateView, scan_id: UUID) -> Scan:
    try:
        return view.key.agent.scans.get(pk=scan_id)
    except Scan.DoesNotExist:
        raise NotFound("This agent has no scan with this id.") from None


class Scans(GateView):
    """Start a scan, which continues in the background."""

    @extend_schema("start_scan", [IDEMPOTENCY_KEY], request=ScanStartSerializer, **_ANSWERS)
    def post(self, request: ApiRequest, slug: str) -> Response:
        body = self.body(ScanStartSerializer)
        try:
            return self.respond_once(lambda scan_id: reports.summary_of(self._start(scan_id, body)))
        except engine.InvalidInput as error:
            raise ValidationError(error.message) from None

    def _start(self, scan_id: UUID, body: dict[str, Any]) -> Scan:
        """Starts the scan, unless a retry finds it started. Neither error uses up the idempotency key."""
        agent = self.key.agent
        if made := agent.scans.filter(pk=scan_id).first():
            return made
        try:
            batch = _batch(body, services.timezone_of(agent))
            return services.start_scan(
                agent=agent, actor=str(self.key), batch=batch, provider=body["provider"], scan_id=scan_id
            )
        except engine.InvalidValue as error:
            raise engine.InvalidInput("body", str(error)) from None
        except Refused as refusal:
            raise Conflict("no_workflow", str(refusal)) from None


def _batch(body: dict[str, Any], timezone: str) -> Batch:
    batch = read_batch({key: body[key] for key in ("items", "me", "now")}, timezone)
    batch.not_written_yet = body["not_written_yet"]
    files = ((one["name"], BytesIO(engine.scrub(one["text"]).encode())) for one in body["exports"])
    return Reader(timezone, body["date_order"], batch).add_files(files)


class ScanRecord(GateView):
    """A scan's progress, each item's score, what was sent to which model provider, and the findings."""

    @extend_schema("get_scan", responses={200: ScanReportSerializer} | ERRORS, tags=["scans"])
    def get(self, request: ApiRequest, slug: str, scan_id: UUID) -> Response:
        scan = _find(self, scan_id)
        report = {
            "items": reports.item_reports(scan, scan.items.exclude(verdict="")),
            "findings": reports.finding_reports(scan),
            "sent": reports.sent_report(scan),
            "labels": reports.label_report(scan),
        }
        return Response(reports.summary_of(scan) | report)


class CancelScan(GateView):
    """Cancel a scan. If it has already ended, it is returned unchanged."""

    @extend_schema("cancel_scan", [IDEMPOTENCY_KEY], request=None, **_ANSWERS)
    def post(self, request: ApiRequest, slug: str, scan_id: UUID) -> Response:
        with suppress(Refused):
            services.cancel_scan(scan=_find(self, scan_id), actor=str(self.key))
        return Response(reports.summary_of(_find(self, scan_id)))
