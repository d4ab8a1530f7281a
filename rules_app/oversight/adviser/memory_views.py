"""The pages that list, edit and retire lessons and examples."""

from typing import Any

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from rules_app.errors import flashed, shown_on
from rules_app.models import Agent
from rules_app.models.adviser import Advice, Adviser, Example, Lesson
from rules_app.shared_forms import shared_form
from rules_app.store.access import PageRequest, agent_page, paginate, require
from rules_app.store.versions import rulebook_of

from . import services
from .forms import ExampleForm, FilterForm, LessonForm
from .lessons import SCOPES, scope_of, tokens_in_use

PAGE_SIZE = 50

_IN_USE = Q(retired_by="")
_LESSONS = {"in use": _IN_USE & Q(merged_into=None), "merged": ~Q(merged_into=None), "retired": ~_IN_USE}
_EXAMPLES = {
    "in use": _IN_USE,
    "approved": _IN_USE & Q(answer="approve"),
    "rejected": _IN_USE & Q(answer="reject"),
    "corrections": _IN_USE & Q(path__in=list(SCOPES)),
    "retired": ~_IN_USE,
}


@agent_page()
def lessons(request: PageRequest, agent: Agent) -> HttpResponse:
    context = _listing(
        request, Lesson.objects.filter(agent=agent).select_related("example"), _LESSONS, "text"
    )
    adviser = Adviser.objects.filter(pk=agent.pk).first() or Adviser()
    context |= {"adviser": adviser, "used": tokens_in_use(agent.pk)}
    return render(request, "oversight/adviser/lessons.html", context)


@agent_page()
def examples(request: PageRequest, agent: Agent) -> HttpResponse:
    rows = Example.objects.filter(agent=agent)
    context = _listing(request, rows, _EXAMPLES, "text", "facts", "explanation")
    context["catalog"] = rulebook_of(agent.live).catalog
    return render(request, "oversight/adviser/examples.html", context)


@agent_page()
def lesson(request: PageRequest, agent: Agent, lesson_id: int) -> HttpResponse:
    row = get_object_or_404(Lesson.objects.select_related("example"), pk=lesson_id, agent=agent)
    initial = {"text": row.text, "token": services.token_of(row)}
    form = shared_form(request, _posted(request), lambda data: LessonForm(data, initial=initial))
    if form.is_valid():
        with shown_on(form):
            services.edit_lesson(lesson=row, actor=request.user.username, **form.cleaned_data)
            messages.success(request, "Saved the lesson.")
            return redirect("lesson", agent.slug, row.pk)
        form.data = {**form.cleaned_data, "token": services.token_of(row)}
    parts = row.parts.select_related("example").order_by("pk")
    return render(request, "oversight/adviser/lesson.html", {"lesson": row, "form": form, "parts": parts})


@agent_page()
def example(request: PageRequest, agent: Agent, example_id: int) -> HttpResponse:
    row = get_object_or_404(Example, pk=example_id, agent=agent)
    initial = vars(row) | {"token": services.token_of(row)}
    form = shared_form(request, _posted(request), lambda data: ExampleForm(data, initial=initial))
    if form.is_valid():
        with shown_on(form):
            services.edit_example(example=row, actor=request.user.username, **form.cleaned_data)
            messages.success(request, "Saved the example. The verdict in the audit trail is unchanged.")
            return redirect("example", agent.slug, row.pk)
        form.data = {**form.cleaned_data, "token": services.token_of(row)}
    catalog = rulebook_of(agent.live).catalog
    context = {
        "example": row,
        "catalog": catalog,
        "action": catalog.action_label(row.action),
        "form": form,
        "advice": Advice.objects.filter(pk=row.request_id).first(),
        "lessons": row.lessons.order_by("pk"),
        "unreflected": scope_of(row) and not row.reflected and not row.retired_by,
    }
    return render(request, "oversight/adviser/example.html", context)


@require_POST
@agent_page("agent.approve")
def retire_lesson(request: PageRequest, agent: Agent, lesson_id: int) -> HttpResponse:
    _retire(request, get_object_or_404(Lesson, pk=lesson_id, agent=agent))
    return redirect("lesson", agent.slug, lesson_id)


@require_POST
@agent_page("agent.approve")
def retire_example(request: PageRequest, agent: Agent, example_id: int) -> HttpResponse:
    _retire(request, get_object_or_404(Example, pk=example_id, agent=agent))
    return redirect("example", agent.slug, example_id)


@require_POST
@agent_page("agent.approve")
def reflect(request: PageRequest, agent: Agent, example_id: int) -> HttpResponse:
    with flashed(request):
        services.reflect_again(example=get_object_or_404(Example, pk=example_id, agent=agent))
        messages.success(request, "The adviser will draw lessons from this example shortly.")
    return redirect("example", agent.slug, example_id)


def _retire(request: PageRequest, row: Example | Lesson) -> None:
    retired = "undo" not in request.POST
    with flashed(request):
        services.set_retired(row=row, actor=request.user.username, retired=retired)
        messages.success(request, f"{'Retired' if retired else 'Restored'} {row}.")


def _posted(request: PageRequest) -> Any:
    if request.method != "POST":
        return None
    require(request, "agent.approve")
    return request.POST


def _listing(request: PageRequest, rows: QuerySet[Any], views: dict[str, Q], *columns: str) -> dict[str, Any]:
    form = FilterForm(request.GET, list(views))
    asked = form.cleaned_data if form.is_valid() else {}
    rows = rows.filter(views[asked.get("show") or "in use"])
    if words := asked.get("q"):
        rows = rows.filter(Q(*[(f"{column}__icontains", words) for column in columns], _connector=Q.OR))
    page = paginate(request, rows.order_by("-pk"), PAGE_SIZE)
    is_filtered = bool(words) or asked.get("show") not in ("", "in use", None)
    return {"form": form, "page": page, "filtered": is_filtered}
