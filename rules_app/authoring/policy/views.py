"""The pages that read a version's policy and rules: by clause, as text, and as one document."""

from collections import Counter
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header

from rules_app import engine
from rules_app.authoring.grid.views import recorded_decision
from rules_app.models import Agent, Version
from rules_app.store.access import PageRequest, agent_page
from rules_app.store.versions import rulebook_of

from .display import STANDINGS, PolicyPages

# With more rules than this, the text shows one intent at a time, and only so many of its rules.
MAX_RULES_SHOWN = 500


@agent_page()
def open_version(request: PageRequest, version: Version) -> HttpResponse:
    """Authors get the table. People who only read or review get the rules as text."""
    return redirect(version.url("rules" if request.may["edit"] else "as-text"))


@agent_page()
def policy(request: PageRequest, version: Version) -> HttpResponse:
    pages, shown = PolicyPages(version), request.GET.get("show", "")
    clauses = [
        clause
        for clause in pages.clauses
        if shown in ("", clause.covered.standing) or (shown == "review" and clause.covered.needs_review)
    ]
    context = {"pages": pages, "clauses": clauses, "shown": shown, "counts": _counts(pages)}
    return render(request, "authoring/policy/policy.html", context)


@agent_page()
def as_text(request: PageRequest, version: Version) -> HttpResponse:
    pages = PolicyPages(version)
    intents, is_long = (
        list(engine.intents_to_read(pages.rulebook).items()),
        len(pages.rulebook.rules) > MAX_RULES_SHOWN,
    )
    chosen = [name for name, _ in intents if (name or "") == request.GET.get("intent")]
    names = chosen or [name for name, _ in intents[: 1 if is_long else None]]
    texts = engine.intent_texts(pages.rulebook, names, MAX_RULES_SHOWN)
    context = {"pages": pages, "intents": intents, "texts": texts, "is_long": is_long, "names": names}
    return render(request, "authoring/policy/text.html", context)


@agent_page()
def document(request: PageRequest, version: Version) -> HttpResponse:
    pages = PolicyPages(version)
    context: dict[str, Any] = {
        "pages": pages,
        "clauses": pages.clauses,
        "counts": _counts(pages),
        "texts": engine.intent_texts(pages.rulebook, engine.intents_to_read(pages.rulebook)),
        "printed": True,
        "written": timezone.now(),
    }
    response = render(request, "authoring/policy/document.html", context)
    name = f"{request.agent.slug}-v{version.number}-policy.html"
    response["Content-Disposition"] = str(content_disposition_header(True, name))
    return response


@agent_page()
def clauses_behind(request: PageRequest, agent: Agent, event_id: int) -> HttpResponse:
    """Quote the clauses behind a recorded decision, from the version that made it."""
    version, data = recorded_decision(agent, event_id)
    rulebook = rulebook_of(version)
    cited = engine.Policy(rulebook)
    deciding = cited.behind(data)
    others = cited.tables_in(data.get("facts", {})) if deciding else []
    quotes: dict[str, dict[str, Any]] = {}
    for citer in dict.fromkeys([*deciding, *others]):
        for clause in cited.clauses_of([citer]):
            quote = quotes.setdefault(clause.id, {"clause": clause, "by": [], "decided": citer in deciding})
            quote["by"].append(engine.citer_title(rulebook, citer))
    if not quotes:
        return HttpResponse()
    context = {
        "version": version,
        "deciding": [quote for quote in quotes.values() if quote["decided"]],
        "others": [quote for quote in quotes.values() if not quote["decided"]],
    }
    return render(request, "authoring/policy/behind.html", context)


def _counts(pages: PolicyPages) -> list[tuple[str, str, int]]:
    counts: Counter[str] = Counter(clause.covered.standing for clause in pages.clauses)
    counts["review"] = len(pages.to_review)
    labels = STANDINGS | {"review": "To review"}
    return [
        (key, label, counts[key]) for key, label in labels.items() if counts[key] or key.endswith("covered")
    ]
