"""The list of an agent's scans with the form that starts one, and a scan's page."""

from datetime import datetime
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from django import forms
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed, refuse_if_invalid, shown_on
from rules_app.examples import waiting
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Agent, Provider, Request, Scan
from rules_app.store.access import PageRequest, agent_page, paginate, require
from rules_app.store.versions import rulebook_of

from . import reports, services
from .items import Batch
from .json_items import read_time
from .selection import VERDICTS
from .uploads import Reader

PAGE_SIZE = 100
DATE_ORDERS = {
    "": "Ask me if it is unclear",
    "day_first": "Day first: 31/12/26",
    "month_first": "Month first: 12/31/26",
    "year_first": "Year first: 26/12/31",
}


class ManyFiles(forms.FileInput):
    allow_multiple_selected = True


class Files(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[Any]:
        clean_one = super().clean
        return [clean_one(file, initial) for file in data or [None] * self.required]


class ScanForm(forms.Form):
    chats = Files(
        widget=ManyFiles({"accept": ".txt,.json,.zip"}),
        help_text="WhatsApp exports or JSON items: up to 100 files, or more in a zip.",
    )
    me = forms.CharField(
        label="I am",
        required=False,
        widget=forms.Textarea({"rows": 1}),
        help_text="Your name as the chats spell it. If you have several, put one on each line.",
    )
    not_written_yet = forms.BooleanField(label="I have not written in these chats yet", required=False)
    date_order = forms.ChoiceField(label="Dates in the exports", required=False, choices=DATE_ORDERS.items())
    now = forms.CharField(
        label="As of",
        required=False,
        widget=forms.TextInput({"type": "datetime-local"}),
        help_text="Optional. What counts as today, in the rulebook's time zone.",
    )
    provider = forms.ChoiceField(label="Read by", required=False)

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.label_suffix = ""
        provider: Any = self.fields["provider"]
        offered = [(endpoint.name, f"{endpoint.name} ({endpoint.model})") for endpoint in endpoints()]
        provider.choices = offered or [("", "No model: score and select only")]

    def batch(self, timezone: str) -> Batch:
        """Reads the uploaded files. Raises `engine.InvalidValue`."""
        data = self.cleaned_data
        batch = Reader(timezone, data["date_order"]).add_files((file.name, file) for file in data["chats"])
        batch.me = [engine.scrub(name) for name in data["me"].splitlines() if name.strip()] or batch.me
        batch.now = read_time(data["now"], timezone) or batch.now
        batch.not_written_yet = data["not_written_yet"]
        return batch


class MarkForm(forms.Form):
    finding_id = forms.IntegerField(min_value=1, max_value=2**62)
    right = forms.NullBooleanField()


@agent_page()
def scans(request: PageRequest, agent: Agent) -> HttpResponse:
    form = ScanForm()
    if request.method == "POST":
        require(request, "agent.read_live_state")
        form = ScanForm(request.POST, request.FILES)
        form.fields["chats"].required = "example" not in request.POST
    if form.is_valid():
        with shown_on(form):
            url = _start(request, form).get_absolute_url()
            return HttpResponse(headers={"HX-Redirect": url}) if request.htmx else redirect(url)
    if form.is_bound and request.htmx:
        # Only the refusal is drawn, since a browser would empty a new file input.
        return render(request, "assistants/scans/refusal.html", {"form": form})
    counted = agent.scans.select_related("version").annotate(
        verified=Count("findings", filter=Q(findings__verified=True)),
        doubted=Count("findings", filter=Q(findings__verified=False)),
    )
    scoring = rulebook_of(agent.live).scoring if agent.live else engine.Scoring()
    context = {
        "form": form,
        "page": paginate(request, counted.order_by("-started_at"), PAGE_SIZE),
        "scoring": scoring,
        "suits_example": {"promise", "awaits_reply"} <= scoring.kinds.keys(),
    }
    return render(request, "assistants/scans/list.html", context)


def _start(request: PageRequest, form: ScanForm) -> Scan:
    timezone = services.timezone_of(request.agent)
    try:
        batch = _example(timezone) if "example" in request.POST else form.batch(timezone)
        provider = form.cleaned_data["provider"]
        return services.start_scan(
            agent=request.agent, actor=request.user.username, batch=batch, provider=provider, on_page=True
        )
    except engine.InvalidValue as error:
        cause = str(error) if str(error).endswith("?") else f"{error}."
        raise Refused(
            f"Nothing was scanned: {cause}{' Then choose the files again.' * (not request.htmx)}"
        ) from None


def _example(timezone: str) -> Batch:
    with waiting.CHATS.open("rb") as file:
        return Reader(timezone).add_files([(waiting.CHATS.name, file)])


@agent_page("agent.investigate")
def scan(request: PageRequest, agent: Agent, scan_id: UUID) -> HttpResponse:
    found = _scan(agent, scan_id)
    at_gate = Request.objects.filter(pk=found.pk).values_list("status", flat=True).first()
    state = f"{found.stage}-{at_gate}"
    context: dict[str, Any] = {"scan": found, "state": state, "at_gate": at_gate}
    if request.htmx:
        # Only the progress is polled, so that what someone is reading below does not move.
        response = render(request, "assistants/scans/progress.html", context)
        response["HX-Refresh"] = str(request.GET.get("state") != state).lower()
        return response
    zone = ZoneInfo(rulebook_of(found.version).catalog.settings.timezone)
    findings = reports.finding_reports(found)
    for message in filter(None, (finding["message"] for finding in findings)):
        if message["at"]:
            message["at"] = f"{datetime.fromisoformat(message['at']).astimezone(zone):%a %d %b, %H:%M}"
    rows = found.items.exclude(verdict="").select_related("comparison__trial__version")
    differing = rows.filter(comparison__result="different")
    shown = differing if "differing" in request.GET else rows
    page = paginate(request, shown.order_by("-points", "number"), PAGE_SIZE)
    context |= {
        "as_of": f"{found.now.astimezone(zone):%a %d %b %Y, %H:%M} ({zone.key})",
        "warnings": reports.summary_of(found)["warnings"],
        "groups": [
            [finding for finding in findings if finding["verified"] == verified] for verified in (True, False)
        ],
        "labels": reports.label_report(found),
        "would_leave": reports.text_to_send(found),
        "left": reports.sent_report(found),
        "retention": Provider.objects.filter(name=found.provider).values_list("retention", flat=True).first(),
        "selected": rows.filter(verdict="selected").count(),
        "erased": (found.total or 0) - found.items.count(),
        "differing": differing.count(),
        "page": page,
        "items": [
            report | {"comparison": row.comparison, "verdict_words": VERDICTS[row.verdict]}
            for row, report in zip(page, reports.item_reports(found, page), strict=True)
        ],
    }
    return render(request, "assistants/scans/scan.html", context)


@require_POST
@agent_page("agent.read_live_state")
def steer(request: PageRequest, agent: Agent, scan_id: UUID) -> HttpResponse:
    found = _scan(agent, scan_id)
    with flashed(request):
        step = services.confirm_scan if "confirm" in request.POST else services.cancel_scan
        step(scan=found, actor=request.user.username)
    return redirect(found)


@require_POST
@agent_page("agent.investigate")
def mark(request: PageRequest, agent: Agent, scan_id: UUID) -> HttpResponse:
    found, form = _scan(agent, scan_id), MarkForm(request.POST)
    with flashed(request):
        refuse_if_invalid(form)
        services.mark_finding(scan=found, actor=request.user.username, **form.cleaned_data)
        return redirect(f"{found.get_absolute_url()}#finding-{form.cleaned_data['finding_id']}")
    return redirect(found)


def _scan(agent: Agent, scan_id: UUID) -> Scan:
    return get_object_or_404(agent.scans.select_related("version"), pk=scan_id)
