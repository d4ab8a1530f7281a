"""The list of changes: who edited, reviewed, released or erased what. It can be searched and exported."""

from collections.abc import Callable, Iterator
from typing import Any

from django import forms
from django.db.models import QuerySet, Value
from django.db.models.functions import Greatest, StrIndex, Substr
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from audit_app.display.filters import differences
from audit_app.display.labels import LIVE, Labels, labels_for, names_of
from audit_app.models import Event
from audit_app.recording.events import canonical

from .exports import export
from .menus import FilterBar
from .pages import page_of
from .periods import QUICK, MomentField, limits_of
from .views import error_page

COLUMNS = ("event", "at", "kind", "agent", "version", "actor", "summary", "changes", "erased")
TYPED = ("since", "until", "version")

# An event's keys are sorted, so the content of each change and erasure starts like this.
_START = '{"actor":"'


class ChangesForm(forms.Form):
    q = forms.CharField(label="Search", max_length=200, required=False)
    agent = forms.SlugField(required=False)
    person = forms.CharField(max_length=300, required=False)
    period = forms.ChoiceField(label="Time", choices=QUICK, required=False)
    since = MomentField(label="From")
    until = MomentField(label="Until", is_end=True)
    version = forms.IntegerField(min_value=1, max_value=10**9, required=False)

    @property
    def problem(self) -> str:
        return " ".join(f"{field.label}: {error}" for field in self for error in field.errors)

    def narrow(self, events: QuerySet[Event]) -> QuerySet[Event]:
        """Apply every filter but the search. If one is invalid, nothing matches."""
        if not self.is_valid():
            return events.none()
        given = self.cleaned_data
        lookups = {
            "agent": given["agent"],
            "version": given["version"],
            "at__gte": given["since"],
            "at__lt": given["until"],
            "content__startswith": given["person"] and canonical({"actor": given["person"]})[:-1],
        }
        events = events.filter(**limits_of(given["period"])) if given["period"] else events
        return events.filter(**{lookup: value for lookup, value in lookups.items() if value})

    def search(self) -> Callable[[Event], bool] | None:
        """Return a test for whether an entry has every word searched for, as an id or in a label."""
        words = self.cleaned_data["q"].casefold().split() if self.is_valid() else ()
        known: dict[tuple[str, int], Labels] = {}

        def has_words(event: Event) -> bool:
            if (key := _key(event)) not in known:
                known.update(labels_for([key]))
            text = " ".join(_texts(event, known[key])).casefold()
            return all(word in text for word in words)

        return has_words if words else None


def changes_in(slugs: list[str]) -> QuerySet[Event]:
    """Return the change and erasure events of these agents. The slug "" stands for the site."""
    kinds = [Event.Kind.CHANGE, Event.Kind.ERASURE]
    # `request_id=None` lets the database use an index to find these few events.
    events = Event.objects.filter(request_id=None, agent__in=slugs, kind__in=kinds)
    # Leave out the automatic redactions that mask a value in earlier events. They do not change the agent.
    return events.exclude(kind=Event.Kind.ERASURE, content__startswith='{"actor":"","digests":')


def page(request: HttpRequest) -> HttpResponse:
    form, (agents, visible) = ChangesForm(request.GET), _changes_for(request.user)
    shown = page_of(form.narrow(visible), request.GET, among=visible, by="pk", keep=form.search())
    chosen = {name: [request.GET[name]] for name in form.fields if request.GET.get(name)}
    bar = FilterBar(request.path, form, chosen)
    bar.offer("agent", names_of(agents).items())
    bar.offer("person", ((name, name) for name in _actors(visible)))
    bar.offer("period", hint="For other times, open More filters.")
    labels = labels_for([_key(event) for event in shown.rows])
    context = {
        "page": shown,
        "lines": [(event, labels[_key(event)]) for event in shown.rows],
        "form": form,
        "bar": bar,
        "problem": form.problem,
        "filtered": bool(chosen),
        **bar.inputs(TYPED),
    }
    return render(request, "audit/search/changes.html", context)


def export_changes(request: HttpRequest, ending: str) -> HttpResponseBase:
    form = ChangesForm(request.GET)
    if not form.is_valid():
        return error_page(request, 400, form.problem)
    events = form.narrow(_changes_for(request.user)[1]).order_by("-pk")
    return export("changes", ending, COLUMNS, map(_line, filter(form.search(), events.iterator(100))))


def _changes_for(user: Any) -> tuple[list[str], QuerySet[Event]]:
    agents = list(user.agents_with("agent.view"))
    slugs = [*agents, ""] if user.has_perm("site.administer") else agents
    return agents, changes_in(slugs)


def _actors(events: QuerySet[Event]) -> list[str]:
    length = Greatest(StrIndex("content", Value('","')) - len(_START) - 1, 0)
    named = events.filter(content__startswith=_START).annotate(
        actor=Substr("content", len(_START) + 1, length)
    )
    return sorted(named.values_list("actor", flat=True).distinct(), key=str.casefold)


def _key(event: Event) -> tuple[str, int]:
    return event.agent, event.version or LIVE


def _texts(event: Event, labels: Labels) -> Iterator[str]:
    """What the list shows of an entry. A value that an edit left as it was is not part of that."""
    data = {} if event.was_edited else event.data
    changes = data.get("changes", ()) if event.kind == Event.Kind.CHANGE else ()
    for text in (data.get("actor", ""), data.get("summary", ""), *(change["place"] for change in changes)):
        yield from (text, labels.in_text(text))
    for change in changes:
        for words in (None, labels):
            for line in differences(change["before"], change["after"], words):
                yield from filter(None, line)


def _line(event: Event) -> list[Any]:
    data = {"summary": "This does not match what was recorded."} if event.was_edited else event.data
    details = [data.get(key) for key in ("actor", "summary", "changes")]
    return [event.pk, event.at, event.kind, event.agent, event.version, *details, "erased" in data]
