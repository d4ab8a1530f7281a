"""What an agent paid in a day, and which of its amounts can be added up."""

from datetime import date, timedelta
from decimal import Decimal

from django.db.models import Exists, OuterRef, Q

from audit_app.models import Event, RequestSummary
from audit_app.search.periods import midnight
from audit_app.search.terms import Requests
from audit_app.search.totals import MAY_HAVE_RUN, totals_of
from rules_app.models import Agent, Watch
from rules_app.store.versions import rulebook_of


def summable(agent: Agent) -> dict[tuple[str, str], str]:
    """The words for each pair of an action and an amount in the live version. The action "" is any.

    The record masks a sensitive amount, so that cannot be added up.
    """
    catalog, found = rulebook_of(agent.live).catalog, dict[tuple[str, str], str]()
    for action in (one for one in catalog.actions.values() if one.effect):
        for name in (*action.spec.params, *action.shows):
            if (spec := catalog.fields.get(name)) and spec.type == "number" and not spec.sensitive:
                found["", name] = f"“{catalog.label_of(name)}” of all actions"
                found[action.name, name] = (
                    f"“{catalog.label_of(name)}” of “{catalog.action_label(action.name)}”"
                )
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def names_of(watch: Watch) -> tuple[list[str], list[str]]:
    """The watch's action and its amount, each followed by any name that the live version has given it."""
    catalog = rulebook_of(watch.agent.live).catalog
    actions = [name for name, action in catalog.actions.items() if watch.action in action.spec.formerly]
    fields = [name for name, spec in catalog.fields.items() if watch.amount in spec.formerly]
    return [watch.action, *actions], [watch.amount, *fields]


def subject_of(watch: Watch) -> str | None:
    """What the watch adds up, in words, or None if the live version no longer has it."""
    actions, amounts = names_of(watch)
    return summable(watch.agent).get((actions[-1], amounts[-1]))


def paid_on(day: date, watch: Watch) -> Requests:
    """The requests that paid that day, or may have. A hold counts when it runs, which may be days later."""
    actions, amounts = names_of(watch)
    start, end, slug = midnight(day), midnight(day + timedelta(days=1)), watch.agent.slug
    steps = Event.objects.filter(agent=slug, kind__in=(Event.Kind.DECISION, Event.Kind.RELEASE))
    later = steps.filter(request_id=OuterRef("pk"), at__gte=end)
    rows = RequestSummary.objects.filter(pk__in=steps.filter(at__gte=start, at__lt=end).values("request_id"))
    has_amount = Q(*(Q(amounts__contains=f'"{name}":') for name in amounts), _connector=Q.OR)
    rows = rows.filter(~Exists(later), has_amount, MAY_HAVE_RUN)
    return rows.filter(action__in=actions) if watch.action else rows


def largest_sum(rows: Requests, watch: Watch) -> Decimal:
    """Currencies are never added together, so this is the largest of their sums."""
    amounts, shares, sums = names_of(watch)[1], totals_of(rows).shares, dict[str, Decimal]()
    for name, currency, total in (*shares["succeeded"].named_sums, *shares["unknown"].named_sums):
        if name in amounts:
            sums[currency] = sums.get(currency, 0) + total
    return max(sums.values(), default=Decimal(0))
