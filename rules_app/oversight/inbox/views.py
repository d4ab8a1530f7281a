"""The inbox, and the page on which a request is decided."""

from hashlib import sha256
from typing import Any
from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST

from rules_app import engine
from rules_app.errors import Refused, flashed
from rules_app.gate.case import Case
from rules_app.gate.holds import decide_again
from rules_app.gate.instructions import UNREAD
from rules_app.gate.states import LockedRequest, Status, expire
from rules_app.gate.tool_lookups import tools_called
from rules_app.labels import labelled
from rules_app.models import Agent, Request, Version
from rules_app.models.approvals import Referral, Verdict
from rules_app.store.access import PageRequest, agent_page, paginate
from rules_app.store.labels import amount_fields
from rules_app.store.versions import rulebook_of

from .contents import Contents
from .display import RequestDisplay
from .items import APPROVALS
from .mail import set_mail, wants_mail
from .people import approvers_of, is_requester, valid_approvals
from .queue import VIEWS, Filters, Referrals, referrals_for, waiting
from .verdicts import MAX_EXPLANATION, give_verdict, set_ignored, why_not_allowed

# With more, the page leads with those that changed, that the rule tests or that are amounts.
MOST_UNFOLDED_FACTS = 12
PAGE_SIZE = 25

# The message for each status that a verdict can lead to. A warning keeps the approver on the request's page.
_OUTCOMES: dict[str, tuple[int, str]] = {
    Status.REJECTED: (messages.SUCCESS, "You rejected {}."),
    Status.AWAITING_APPROVAL: (messages.SUCCESS, "You approved {}. It now waits for a second approver."),
    Status.SUCCEEDED: (messages.SUCCESS, "You approved {}, and it is done."),
    Status.STALE: (messages.WARNING, "You approved {}, but it failed its final check, so it did not run."),
    Status.FAILED: (messages.WARNING, "You approved {}, but it failed."),
    Status.UNKNOWN: (messages.WARNING, "You approved {}, but its outcome is unknown. Someone must check it."),
}
_STOPPED = "You approved {}, but it stopped part of the way. What was done has not been undone."
_APPROVED = (messages.SUCCESS, "You approved {}. It will be checked again, and then run.")


def inbox(request: PageRequest) -> HttpResponse:
    return _queue(request, referrals_for(request.user), "oversight/inbox/inbox.html")


@agent_page("agent.approve")
def agent_inbox(request: PageRequest, agent: Agent) -> HttpResponse:
    return _queue(request, Referral.objects.filter(agent=agent), "oversight/inbox/agent_inbox.html")


@require_POST
def mail_setting(request: PageRequest) -> HttpResponse:
    wanted = request.POST.get("wanted") == "yes"
    set_mail(user=request.user, wanted=wanted)
    messages.success(request, f"You will {'' if wanted else 'no longer '}get an email when a request waits.")
    return redirect("inbox")


@require_POST
def dismiss(request: PageRequest) -> HttpResponse:
    kind, _, row_id = request.POST.get("item", "").partition(" ")
    with flashed(request):
        Contents(request.user).dismiss(kind, row_id)
    return redirect("home" if request.POST.get("from") == reverse("home") else "inbox")


@agent_page("agent.approve")
def inbox_request(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    refusal = ""
    if request.method == "POST":
        try:
            return _act(request, _find(agent, request_id))
        except Refused as error:
            refusal = str(error)
    referral = _find(agent, request_id)
    context = _standing(request, referral)
    context |= {
        "refusal": refusal,
        "explanation": engine.scrub(request.POST.get("explanation", "")),
        "max_explanation": MAX_EXPLANATION,
        "ignored": referral.ignored.filter(user=request.user).exists(),
        "back": _back(request),
        **_neighbours(request, referral),
    }
    return render(request, "oversight/inbox/request.html", context)


@agent_page("agent.approve")
def standing(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    """A polled fragment, which shows an open page what other people have done since."""
    context = _standing(request, _find(agent, request_id))
    if context["digest"] == request.GET.get("seen"):
        return HttpResponse(status=204)
    return render(request, "oversight/inbox/standing.html", context)


@agent_page("agent.approve")
def live_facts(request: PageRequest, agent: Agent, request_id: UUID) -> HttpResponse:
    """A fragment that reads live state again, and says whether the request would still be allowed to run."""
    shown = RequestDisplay(_find(agent, request_id).request)
    is_open = shown.request.status == Status.AWAITING_APPROVAL
    ruling, objection = decide_again(shown.request, shown.case) if is_open else (None, "")
    # Only the agent can run its own tools, so that this page cannot read them is no objection.
    by_agent = (
        tools_called(ruling.evaluation) if ruling and shown.case.progress.tool_calls is not None else []
    )
    if by_agent:
        ruling, objection = None, "" if objection == UNREAD else objection
    then = _texts(shown.case.progress.facts, shown.catalog)
    now = _texts(ruling.evaluation.facts.field_values(), shown.catalog) if ruling else then
    facts = {key: (key[1], then.get(key), now.get(key)) for key in then | now}
    leading = {*(shown.rule.cells if shown.rule else ()), *amount_fields(shown.catalog)}
    folded = [key for key in facts if key[0] not in leading and then.get(key) == now.get(key)]
    more = [facts.pop(key)[:2] for key in folded] if len(folded) > MOST_UNFOLDED_FACTS else []
    context = {
        "shown": shown,
        "facts": facts.values(),
        "more_facts": more,
        "objection": objection,
        "is_read_by_agent": bool(by_agent),
        "failed_check": ruling.evaluation.reply if ruling and objection == "a precheck failed" else "",
        "read_at": timezone.now() if ruling else None,
    }
    return render(request, "oversight/inbox/facts.html", context)


def _texts(facts: dict[str, Any], catalog: engine.Catalog) -> dict[tuple[str, str], str]:
    """Each text by its field and label, since two fields may share a label."""
    known = {name: value for name, value in facts.items() if value is not None}
    return {(name, label): text for name in known for label, text in labelled({name: known[name]}, catalog)}


def _queue(request: PageRequest, referrals: Referrals, template: str) -> HttpResponse:
    user, filters = request.user, Filters(request.GET, label_suffix="")
    contents, agent = Contents.of(request), getattr(request, "agent", None)
    if only := contents.kind_named(request.GET.get("kind"), but=APPROVALS):
        referrals = referrals.none()
        sections = [contents.section(only, agent, PAGE_SIZE, request.GET.get("page"))]
    else:
        sections = contents.sections(agent, but=APPROVALS)
    found = filters.apply(referrals, user).select_related("agent", "request__version")
    page = paginate(request, found.prefetch_related("verdicts__user"), PAGE_SIZE)
    query = request.GET.copy()
    for key in ("seen", "page"):
        query.pop(key, None)
    if agent is None:
        query["all"] = "1"
    context: dict[str, Any] = {
        "page": page,
        "rows": [
            (referral, RequestDisplay(referral.request), is_requester(user, referral)) for referral in page
        ],
        "show": filters.value("show"),
        "narrowed": bool(filters.value("action") or filters.value("rule")),
        "query": query.urlencode(),
        "count": contents.count(agent),
        "approves": APPROVALS in contents.kinds and not only,
        "sections": sections,
        "only": only,
        "all_of_kind": request.path,
    }
    rows = render_to_string("oversight/inbox/rows.html", context, request)
    others = [(section.count, section.listed) for section in sections]
    context |= {"list": rows, "digest": _digest(rows, others, context["count"])}
    if request.htmx:
        if context["digest"] == request.GET.get("seen"):
            return HttpResponse(status=204)
        return render(request, "oversight/inbox/polled.html", context)
    _offer_choices(filters, referrals)
    context |= {"filters": filters, "views": VIEWS.items(), "has_roles": bool(contents.kinds)}
    context |= {"sends_mail": bool(settings.EMAIL_HOST), "wants_mail": wants_mail(user)}
    return render(request, template, context)


def _offer_choices(filters: Filters, referrals: Referrals) -> None:
    kinds = list(waiting(referrals).values_list("action", "rule", "request__version").distinct())
    versions = Version.objects.in_bulk({version for *_, version in kinds})
    books = {pk: rulebook_of(version) for pk, version in versions.items()}
    actions = {name: books[version].catalog.action_label(name) for name, _, version in kinds}
    filters.offer("action", actions)
    filters.offer("rule", {rule: _rule_label(books[version], rule) for _, rule, version in kinds})


def _rule_label(rulebook: engine.Rulebook, rule_id: str) -> str:
    rule = rulebook.rules_by_id.get(rule_id)
    return f"{rule_id}: {rule.spec.name}" if rule and rule.spec.name else rule_id


def _digest(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _find(agent: Agent, request_id: UUID) -> Referral:
    expire(Request.objects.filter(pk=request_id, agent=agent))
    referrals = Referral.objects.select_related("agent", "request__version", "request__agent")
    return get_object_or_404(referrals, pk=request_id, agent=agent)


def _standing(request: PageRequest, referral: Referral) -> dict[str, Any]:
    shown = RequestDisplay(referral.request)
    locked = LockedRequest(shown.request, shown.case)
    verdicts = list(referral.verdicts.select_related("user"))
    no_approval = why_not_allowed(locked, request.user, Verdict.Answer.APPROVE)
    no_rejection = why_not_allowed(locked, request.user, Verdict.Answer.REJECT)
    lacking = referral.needed - len(valid_approvals(referral)) if referral.waiting else 0
    return {
        "referral": referral,
        "shown": shown,
        "verdicts": verdicts,
        "lacking": lacking,
        "short_of_people": referral.waiting and len(approvers_of(referral)) < referral.needed,
        "no_approval": no_approval,
        "no_rejection": no_rejection,
        "digest": _digest(shown.status, len(verdicts), lacking, no_approval),
    }


def _act(request: PageRequest, referral: Referral) -> HttpResponse:
    answer, title = request.POST.get("answer", ""), f"“{RequestDisplay(referral.request).title}”"
    following = _neighbours(request, referral)
    if answer == "unignore":
        set_ignored(referral=referral, user=request.user, ignored=False)
        return redirect(request.get_full_path())
    if answer == "ignore":
        set_ignored(referral=referral, user=request.user, ignored=True)
        level, words = messages.SUCCESS, "You ignored {}. It still waits for the others."
    else:
        status = give_verdict(
            request_id=referral.pk,
            user=request.user,
            answer=answer,
            explanation=request.POST.get("explanation", ""),
            saw_advice=bool(request.POST.get("saw_advice")),
            advice_token=request.POST.get("advice_token", ""),
        )
        level, words = _OUTCOMES.get(status, _APPROVED)
        if status == Status.FAILED and Case.of(Request.objects.get(pk=referral.pk)).progress.done:
            words = _STOPPED
    if level == messages.WARNING:
        messages.warning(request, words.format(title))
        return redirect(request.get_full_path())
    another = following["next"] or following["previous"]
    messages.success(request, words.format(title) + (" Here is the next request." if another else ""))
    return redirect(another or _back(request))


def _back(request: PageRequest) -> str:
    """The URL of the list that the request was opened from. `all` means the inbox of every agent."""
    query = request.GET.copy()
    if query.pop("all", None):
        return reverse("inbox", query=query)
    return reverse("agent-inbox", args=[request.agent.slug], query=query)


def _neighbours(request: PageRequest, referral: Referral) -> dict[str, str]:
    """The URLs of the previous and next waiting requests in the list that this one was opened from."""
    filters, user = Filters(request.GET), request.user
    scope = referrals_for(user) if request.GET.get("all") else Referral.objects.filter(agent=request.agent)
    query = f"?{request.GET.urlencode()}" if request.GET else ""
    found = (side.select_related("agent").first() for side in filters.around(referral, scope, user))
    return {
        name: one.get_absolute_url() + query if one else ""
        for name, one in zip(("previous", "next"), found, strict=True)
    }
