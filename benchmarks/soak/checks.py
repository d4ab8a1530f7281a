"""The checks that run after the load. Each returns a sentence for every problem that it finds."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from django.db.models import Q
from django.test import Client

from audit_app.models import Event
from audit_app.search.indexer import is_behind
from rules_app.gate.states import TRANSITIONS
from rules_app.integrations.keys.services import create_key
from rules_app.models import Agent, Job, Lock, Request
from tests.processes import Install

from .calls import AGENT, API, Exchange, Journal
from .shop import Effect, is_large

Trail = dict[str, list[Event]]

# An answer says `running` of a request that is being checked, or that another answer granted.
_RECORDED_AS = {"running": {"running", "granted", "ready"}}
_CONFLICTS = ("in_progress", "busy", "already_settled")
_ACTIONS = {"voucher": "ACT_VOUCHER", "label": "ACT_LABEL", "refund": "ACT_REFUND"}


def read_trail() -> Trail:
    trail = defaultdict(list)
    for event in Event.objects.exclude(request_id=None).order_by("pk"):
        trail[str(event.request_id)].append(event)
    return dict(trail)


def missing(journal: Journal, trail: Trail) -> Iterator[str]:
    """Check that each answer has its decision in the trail, and an event with the answered status."""
    for request_id, status in {(answer["request_id"], answer["status"]) for answer in journal.answers()}:
        events = trail.get(request_id, [])
        if (decisions := sum(event.kind == "decision" for event in events)) != 1:
            yield f"{request_id} was answered, and has {decisions} decisions"
        elif not _RECORDED_AS.get(status, {status}) & {event.data["status"] for event in events}:
            yield f"{request_id} was answered as {status}, and no event says so"


def wrong_effects(effects: list[Effect], journal: Journal, trail: Trail) -> Iterator[str]:
    for (name, order), times in Counter(
        (effect.name, effect.params["order_id"]) for effect in effects
    ).items():
        if times > 1:
            yield f"{order} got its {name} {times} times"
    for effect in effects:
        for lack in _lacking(effect, journal, trail.get(effect.request_id, [])):
            yield f"{effect.request_id} had its {effect.name} without {lack}"
    yield from _misreported(effects, trail)


def _lacking(effect: Effect, journal: Journal, events: list[Event]) -> Iterator[str]:
    """Yield the requirements that were not met before an effect.

    They are worked out here, not read from the decision.
    """
    before = [event for event in events if event.at.timestamp() <= effect.at]

    def recorded(kind: str, **content: object) -> bool:
        return any(event.kind == kind and content.items() <= event.data.items() for event in before)

    action = "ACT_RECALL" if effect.step else _ACTIONS[effect.name]
    decided = [event.data["params"] for event in before if event.kind == "decision"]
    if not (recorded("decision", action=action) and effect.params.items() <= decided[0].items()):
        yield "a decision for it"
    if sum(event.data["status"] in ("granted", "running") for event in before) < max(1, effect.step):
        yield "a grant"
    if effect.step or effect.name == "refund":
        said = journal.yeses.get(effect.request_id, effect.at + 1) <= effect.at
        if not (said and recorded("confirmation", answer="yes")):
            yield "the customer's yes"
    if is_large(effect.params["order_id"]):
        said = journal.approvals.get(effect.request_id, effect.at + 1) <= effect.at
        if not (said and recorded("approval", status="ready")):
            yield "an approval"


def _misreported(effects: list[Effect], trail: Trail) -> Iterator[str]:
    """Check that a finished request is `succeeded` exactly when the shop did all of its effects."""
    done = Counter(request_id for request_id, _ in {(effect.request_id, effect.step) for effect in effects})
    needed = dict.fromkeys(_ACTIONS.values(), 1) | {"ACT_RECALL": 2}
    for request_id, events in trail.items():
        status, steps = events[-1].data["status"], needed.get(events[0].data.get("action"))
        ended = status not in (*TRANSITIONS, "running")
        if steps and ended and (status == "succeeded") != (done[request_id] == steps):
            yield f"{request_id} is {status}, with {done[request_id]} of its {steps} effects"


def stuck() -> list[str]:
    """List unfinished requests, held locks, abandoned jobs, and pending release or retry jobs."""
    requests = Request.objects.filter(status__in=TRANSITIONS).values_list("pk", "status")
    jobs = Job.objects.filter(Q(due_at=None) | Q(kind__in=("release", "retry")))
    return [
        *(f"{request_id} is still {status}" for request_id, status in requests),
        *(f"{lock.request_id} still holds an exclusive value" for lock in Lock.objects.all()),
        *(f"the job {job} {'is not done' if job.due_at else 'was given up'}" for job in jobs),
    ]


def unverified(install: Install) -> Iterator[str]:
    for command in ("seal", "verify"):
        if (result := install.run("audit", command)).returncode:
            yield f"audit {command} exited with {result.returncode}: {result.stdout}{result.stderr}"


def unfindable(journal: Journal, trail: Trail) -> Iterator[str]:
    """Check that a search for its customer lists each answered request, with its last status."""
    if is_behind():
        yield "the index has not caught up"
        return
    key = create_key(actor="soak", agent=Agent.objects.get(slug=AGENT), name="search", scope="read")
    client, found = Client(headers={"Authorization": f"Bearer {key}", "Host": "localhost"}), {}
    for customer in set(journal.customers.values()):
        query = {"q": customer}
        while query.get("cursor", True):
            page = client.get(f"{API}trail/requests", query).json()
            found |= {(row["request_id"], customer): row["status"] for row in page["results"]}
            query["cursor"] = page["next_cursor"]
    for request_id, customer in journal.customers.items():
        status = found.get((request_id, customer))
        if request_id in trail and status != trail[request_id][-1].data["status"]:
            yield f"a search for {customer} lists {request_id} as {status or 'nothing'}"


def bad_answers(journal: Journal) -> Iterator[str]:
    yield from journal.contradictions
    for exchange in journal.exchanges:
        if exchange.status >= 400 and not _is_sensible(exchange, journal.outages):
            yield f"{exchange.path} answered {exchange.status}: {' '.join(str(exchange.body).split())[:150]}"


def _is_sensible(exchange: Exchange, outages: list[tuple[float, float]]) -> bool:
    """Whether an error is expected: a conflict, or a 503 during a database outage.

    The soak sends no bad call.
    """
    in_outage = any(exchange.sent <= ended and exchange.ended >= began for began, ended in outages)
    if not exchange.path.startswith(API):
        return exchange.status == 503 and in_outage
    if not (isinstance(exchange.body, dict) and exchange.body.get("error")):
        return False
    code = exchange.body.get("code")
    return (
        in_outage and code == "unavailable"
        if exchange.status == 503
        else (exchange.status == 409 and code in _CONFLICTS)
    )
