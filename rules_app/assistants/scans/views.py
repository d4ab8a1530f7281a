"""The list of an agent's scans with the form that starts one, and a scan's page."""

from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed, refuse_if_invalid, shown_on
from rules_app.examples import waiting
from rules_app.models import Agent, Provider, Request, Scan
from rules_app.store.access import PageRequest, agent_page, require
from rules_app.store.versions import rulebook_of

from . import reports, services
from .forms import MarkForm, ScanForm
from .items import Batch
from .selection import VERDICTS
from .uploads import Reader

PAGE_SIZE = 100


@agent_page()
def scans(request: PageRequest, agent: Agent) -> HttpResponse:
    form = ScanForm()
    if request.method == "POST":
        require(request, "agent.read_live_state")
        form = ScanForm(request.POST, request.FILES)
        form.fields["chats"].required = "example" not in request.POST
    if form.is_valid():
        with shown_on(form):
            return redirect(_start(request, form))
    counted = agent.scans.select_related("version").annotate(
        verified=Count("findings", filter=Q(findings__verified=True)),
        doubted=Count("findings", filter=Q(findings__verified=False)),
    )
    scoring = rulebook_of(agent.live).scoring if agent.live else engine.Scoring()
    context = {
        "form": form,
        "page": Paginator(counted.order_by("-started_at"), PAGE_SIZE).get_page(request.GET.get("page")),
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
        raise Refused(f"Nothing was scanned: {cause} Then choose the files again.") from None


def _example(timezone: str) -> Batch:
    with waiting.CHATS.open("rb") as file:
        return Reader(timezone).add_files([(waiting.CHATS.name, file)])


@agent_page("agent.investigate")
def scan(request: PageRequest, agent: Agent, scan_id: UUID) -> HttpResponse:
    found = _scan(agent, scan_id)
    at_gate = Request.objects.filter(pk=found.pk).values_list("status", flat=True).first()
    state = f"{found.stage}-{at_gate}"
    if request.htmx:
        # Only the progress is polled, so that what someone is reading below does not move.
        response = render(
            request, "assistants/scans/progress.html", {"scan": found, "state": state, "at_gate": at_gate}
        )
        response["HX-Refresh"] = str(request.GET.get("state") != state).lower()
        return response
    zone = ZoneInfo(rulebook_of(found.version).catalog.settings.timezone)
    findings = reports.findings_told(found)
    for message in filter(None, (finding["message"] for finding in findings)):
        message["at"] = (
            message["at"] and f"{datetime.fromisoformat(message['at']).astimezone(zone):%a %d %b, %H:%M}"
        )
    rows = found.items.exclude(verdict="").select_related("comparison__trial__version")
    differing = rows.filter(comparison__result="different")
    shown = differing if "differing" in request.GET else rows
    page = Paginator(shown.order_by("-points", "number"), PAGE_SIZE).get_page(request.GET.get("page"))
    context = {
        "scan": found,
        "state": state,
        "at_gate": at_gate,
        "as_of": f"{found.now.astimezone(zone):%a %d %b %Y, %H:%M} ({zone.key})",
        "warnings": reports.summary_of(found)["warnings"],
        "groups": [
            [finding for finding in findings if finding["verified"] == verified] for verified in (True, False)
        ],
        "labels": reports.labels_told(found),
        "would_leave": reports.what_would_leave(found),
        "left": reports.what_left(found),
        "retention": Provider.objects.filter(name=found.provider).values_list("retention", flat=True).first(),
        "selected": rows.filter(verdict="selected").count(),
        "erased": (found.total or 0) - found.items.count(),
        "differing": differing.count(),
        "page": page,
        "items": [
            report | {"comparison": row.comparison, "verdict_words": VERDICTS[row.verdict]}
            for row, report in zip(page, reports.items_told(found, page), strict=True)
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
