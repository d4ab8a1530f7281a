"""The "My requests" pages: sending a free-standing request by form, and following its result."""

from uuid import UUID, uuid4

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from rules_app import engine
from rules_app.errors import shown_on
from rules_app.gate import holds
from rules_app.gate.states import TRANSITIONS, Conflict, Status, expire
from rules_app.integrations.providers.services import endpoints
from rules_app.models import Request
from rules_app.models.approvals import Verdict
from rules_app.store.access import PageRequest, paginate
from rules_app.store.versions import rulebook_of

from .display import RequestDisplay
from .staff_requests import FIELD, RequestForm, agents_taking_requests, caller_for, submit_form

PAGE_SIZE = 25


def my_requests(request: PageRequest) -> HttpResponse:
    mine = Request.objects.filter(submission__user=request.user).exclude(status=Status.ASKED)
    expire(mine)
    newest = mine.select_related("agent", "version").order_by("-created_at")
    page = paginate(request, newest, PAGE_SIZE)
    agents = agents_taking_requests(request.user)
    context = {"page": page, "rows": map(RequestDisplay, page), "agents": agents}
    return render(request, "oversight/inbox/my_requests.html", context)


def new_request(request: PageRequest, slug: str) -> HttpResponse:
    agent = get_object_or_404(agents_taking_requests(request.user), slug=slug)
    assert agent.live
    catalog = rulebook_of(agent.live).catalog
    form = RequestForm(request.POST.copy() or None, catalog)
    if form.is_valid():
        with shown_on(form):
            answer = submit_form(agent=agent, user=request.user, form=form)
            if answer["status"] != Status.ASKED:
                return redirect("my-request", answer["request_id"])
            missing = [name for name in answer["decision"]["missing"] if FIELD + name in form.fields]
            incomplete = "Your request has not been sent yet. Fill in the marked inputs below."
            form.add_error(None, incomplete if missing else answer["reply"])
            for name in missing:
                form.add_error(
                    FIELD + name, engine.in_language(catalog.fields[name].ask, "en")[1] or "Fill this in."
                )
        form.data = {**request.POST.dict(), "token": uuid4()}
    context = {"agent": agent, "form": form, "has_model": bool(endpoints())}
    return render(request, "oversight/inbox/new_request.html", context)


def my_request(request: PageRequest, request_id: UUID) -> HttpResponse:
    mine = Request.objects.filter(pk=request_id, submission__user=request.user)
    expire(mine)
    shown = RequestDisplay(get_object_or_404(mine.select_related("agent", "version")))
    if request.method == "POST":
        _answer(request, request_id, "yes" if request.POST.get("answer") == "yes" else "no")
        return redirect("my-request", request_id)
    verdicts = list(Verdict.objects.filter(referral=request_id).select_related("user"))
    seen, next_statuses = f"{shown.status}-{len(verdicts)}", TRANSITIONS.get(shown.request.status, set())
    if request.htmx and request.GET.get("seen") == seen:
        return HttpResponse(status=204)
    context = {"shown": shown, "verdicts": verdicts, "seen": seen, "open": bool(next_statuses)}
    context["may_withdraw"] = Status.DECLINED in next_statuses
    template = "oversight/inbox/outcome.html" if request.htmx else "oversight/inbox/my_request.html"
    return render(request, template, context)


def _answer(request: PageRequest, request_id: UUID, verdict: str) -> None:
    try:
        caller = caller_for(request.user)
        answer = holds.confirm(request_id=request_id, caller=caller, reply=holds.Reply(verdict))
    except Conflict as conflict:
        messages.error(request, str(conflict))
    else:
        if verdict == "no" and answer["status"] != Status.DECLINED:
            messages.error(request, "It is too late to call this request off.")
