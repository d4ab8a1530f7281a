"""Finding sensitive values in an event, and masking them in its conversation's later and earlier events."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any
from uuid import UUID, uuid4
from weakref import WeakKeyDictionary

from django.db import transaction
from django.db.models import Q, QuerySet
from more_itertools import chunked

from audit_app import sql
from audit_app.models import Event
from audit_app.recording.erasure import redact_events
from audit_app.recording.events import maskable_parts, masked_parts
from audit_app.recording.masks import Mask, spell
from audit_app.recording.personal import personal_values
from rules_app import engine, language
from rules_app.language.personal_details import personal_details
from rules_app.language.sensitive import streets_in, unread_parts
from rules_app.models import Conversation, Job, Request
from rules_app.models.adviser import Advice, Adviser, Embedding, Example, Lesson
from rules_app.models.encryption import decrypt
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .case import Case, mask_of
from .observation import customer_key
from .originals import add_to_original

# How many of a conversation's last requests pass their sensitive values on, and how many values at most.
PASSING_ON, MOST_PASSED_ON = 3, 200
SHORTEST_PHRASE = 7

_public: WeakKeyDictionary[engine.Rulebook, frozenset[str]] = WeakKeyDictionary()
# How many of a conversation's latest requests are masked as soon as a value is found. A job does the rest.
AT_ONCE = 20


def learnt_from(rulebook: engine.Rulebook, to_mask: Mapping[str, Any]) -> list[str]:
    """The personal values anywhere in an event, and any text in it that fits a sensitive field's pattern."""
    written = [
        *map(to_mask.get, ("message", "question", "note", "explanation")),
        *to_mask.get("entities", {}).values(),
    ]
    texts = (text for text in written if isinstance(text, str))
    matches = [value for text in texts for value in language.sensitive_matches(rulebook.catalog, text)]
    matches += streets_in(rulebook.catalog, to_mask.get("entities", {}))
    found = personal_values([part for key, part in to_mask.items() if key != "now"])
    return matches + [value for value in found if value not in _public_values(rulebook)]


def undeclared_in(catalog: engine.Catalog, case: Case, to_mask: Mapping[str, Any]) -> list[Any]:
    """The personal details in those parts of an observed call that no field describes.

    Enforcing never records an unknown argument or undeclared context, so no author has had to mark them.
    """
    if case.instruction.arguments is None:
        return []
    declared = {name for field, spec in catalog.fields.items() for name in (field, spec.argument)}
    sent = (to_mask.get("proposed", {}).get("arguments", {}), to_mask.get("context", {}))
    parts = [{key: value for key, value in part.items() if key not in declared} for part in sent]
    found = personal_details([*parts, to_mask.get("result")], case.instruction.tool or "")
    # An id that is made of the customer's name is masked whole, so that a search for it still finds it.
    customer = case.call.context.get(catalog.subject or customer_key(case.call.context) or "")
    is_named = isinstance(customer, str) and Mask(values=[*found, *case.mask.values]).is_in(customer)
    return found + [customer] * is_named


def unread_in(rulebook: engine.Rulebook, case: Case, to_mask: Mapping[str, Any]) -> list[str]:
    """The event's whole message, if it may contain a sensitive value that was not recognised.

    The suspect phrases are returned too, since a model's answer or a later reply may repeat them.
    """
    message, quotes = to_mask.get("message"), to_mask.get("quotes", {})
    if not isinstance(message, str) or message == case.consent.confirmation:
        return []
    if not any(spec.sensitive for spec in rulebook.catalog.user_fields.values()):
        return []
    given = [
        *quotes,
        *(name for name, value in case.call.entities.items() if Mask(values=[value]).is_in(message)),
    ]
    read = Mask(values=[case.call.entities, quotes, case.mask.values]).values
    parts = unread_parts(rulebook, message, case.call.intent, given, map(spell, read))
    phrases = [part for part in parts if " " in part and len(part) >= SHORTEST_PHRASE]
    return [message, *phrases] if parts else []


def _public_values(rulebook: engine.Rulebook) -> frozenset[str]:
    """Personal-looking values that the rulebook tells every customer, such as the help desk's address."""
    if rulebook not in _public:
        said = [rulebook.document.get(part) for part in ("actions", "fallback")]
        said += [rule.to_data().get("params") for rule in rulebook.rules]
        _public[rulebook] = frozenset(personal_values(said))
    return _public[rulebook]


def passed_on_to(request: Request) -> Mask:
    """The previous request's mask, whose values are already masked in all earlier events."""
    earlier = sql.select(Request, conversation=request.conversation_id, newest=1)
    return Case.of(earlier[0]).mask if earlier else Mask()


def said_earlier(request: Request) -> list[str]:
    """All that the conversation's earlier events hold, and its messages, which the adviser may have read."""
    earlier = _same_conversation(request)
    events = Event.objects.filter(request_id__in=earlier.values("pk")).values_list("content", flat=True)
    return [*events, *(decrypt(text).get("message") for text in earlier.values_list("encrypted", flat=True))]


def given_earlier(
    catalog: engine.Catalog, conversation: Conversation, context: Mapping[str, Any], *, observed: bool
) -> Mask:
    """The sensitive values of the requests before this one, unless those were another customer's."""
    if conversation._state.adding or not (observed or catalog.sensitive):
        return Mask()
    subject, values, elsewhere = catalog.subject or "", list[Any](), list[str]()
    for request in sql.select(Request, conversation=conversation.pk, newest=PASSING_ON):
        case = decrypt(request.encrypted)
        customer = case["context"].get(subject)
        if None not in (customer, context.get(subject)) and customer != context[subject]:
            break
        values = [*case["sensitive_values"], *values]
        elsewhere += case.get("sensitive_elsewhere", ())
    return Mask.restored((), Mask(values=values).values[-MOST_PASSED_ON:], elsewhere)


def mask_earlier_steps(request: Request, values: Collection[Any]) -> None:
    """Mask `values` in the conversation's earlier events. Call it before recording the new event."""
    # Every event masks email addresses anyway.
    values = [value for value in values if "@" not in str(value) or personal_values(value) != [value]]
    if not values:
        return
    latest = dict(
        _same_conversation(request).order_by("-created_at").values_list("pk", "expires_at")[:AT_ONCE]
    )
    # A request that is still open has events to come, and the newest passes its values on to the next.
    to_update = {pk for pk, deadline in latest.items() if deadline}
    to_update |= set(list(latest)[:1]) if request.pk in latest else set()
    affected = _requests_containing(latest, values) | (to_update - {request.pk})
    if affected or len(latest) == AT_ONCE:
        sql.afterwards(partial(_mask_now_or_in_a_job, request, affected, values, more=len(latest) == AT_ONCE))


def mask_whole_conversation(request_id: str) -> float | None:
    """The job that masks a whole conversation. It runs again if any request was locked."""
    request = Request.objects.filter(pk=request_id).first()
    if request is None:
        return None
    values = Case.of(request).mask.values
    requests = _same_conversation(request)
    ids = list(requests.values_list("pk", flat=True))
    done = [_mask(request, _requests_containing(some, values), values) for some in chunked(ids, AT_ONCE)]
    done.append(_mask(request, set(requests.exclude(expires_at=None).values_list("pk", flat=True)), values))
    return None if all(done) else 1


def _same_conversation(request: Request) -> QuerySet[Request]:
    """The requests of the same conversation, except any of another customer."""
    requests = Request.objects.filter(conversation=request.conversation_id)
    return requests.filter(subject__in=["", request.subject]) if request.subject else requests


def _events_containing(requests: Collection[UUID], values: Collection[Any]) -> dict[int, UUID]:
    """The ids of these requests' events that may contain one of the values, each with its request's id."""
    mask, events = Mask(values=values), Event.objects.filter(request_id__in=list(requests)).exclude(salt="")
    contents = events.values_list("pk", "request_id", "content")
    return {pk: request for pk, request, content in contents if request and mask.is_in(content)}


def _known_to_the_adviser(requests: Collection[UUID], values: Collection[Any]) -> set[UUID]:
    """The requests whose example or advice contains a value. The adviser reads messages that events lack."""
    mask, ids = Mask(values=values), list(requests)
    examples = Example.objects.filter(request_id__in=ids).values_list(
        "request_id", "text", "explanation", "facts"
    )
    advice = Advice.objects.filter(pk__in=ids).values_list("pk", "explanation", "report")
    rows: list[tuple[Any, ...]] = [*examples, *advice]
    return {row[0] for row in rows if any(map(mask.is_in, row[1:]))}


def _requests_containing(requests: Collection[UUID], values: Collection[Any]) -> set[UUID]:
    return {*_events_containing(requests, values).values(), *_known_to_the_adviser(requests, values)}


def _mask_now_or_in_a_job(
    request: Request, affected: set[UUID], values: Collection[Any], *, more: bool
) -> None:
    if not _mask(request, affected, values) or more:
        enqueue("mask-earlier", request.pk, delay=1)


@transaction.atomic
def _mask(source: Request, affected: set[UUID], values: Collection[Any]) -> bool:
    """Mask the affected requests. Returns False if one was locked: waiting for it could deadlock."""
    free = Request.objects.select_for_update(skip_locked=True, of=["self"]).select_related("version")
    requests = {request.pk: request for request in free.filter(pk__in=affected)}
    masks = {}
    for request in requests.values():
        case = Case.of(request)
        case.also_mask(Mask(values=values))
        Request.objects.filter(pk=request.pk).update(encrypted=case.encrypt())
        masks[request.pk] = Mask(values=values, spared=mask_of(request, case).spared)

    def redact(step: Event) -> dict[str, Any]:
        assert step.request_id
        return _masked(step, requests[step.request_id], masks[step.request_id])

    redacted = redact_events(
        event_ids=list(_events_containing(requests, values)),
        redact=redact,
        actor="",
        summary=f"Masked what request {source.pk} showed to be sensitive",
        agent=source.agent.slug,
    )
    for step in redacted:
        if step.kind == Event.Kind.DECISION:
            add_to_original(step, redact(step))
    for request_id in _known_to_the_adviser(requests, values):
        _mask_what_the_adviser_kept(request_id, masks[request_id])
    if redacted and not Job.objects.filter(kind="empty-log").exists():
        enqueue("empty-log", "", delay=60)
    return len(requests) == len(affected)


def _masked(step: Event, request: Request, mask: Mask) -> dict[str, Any]:
    rulebook, to_mask = rulebook_of(request.version), maskable_parts(step)
    if rulebook.catalog.intents:
        to_mask.pop("intent", None)
    content = step.data | masked_parts(to_mask, mask)
    if "accepted" in content and step.data["version"] == request.version_number:
        facts = Case.of(request).progress.facts
        changed = {name for name, value in content["facts"].items() if value != step.data["facts"][name]}
        hidden = {name: facts[name] for name in changed & facts.keys()}
        content["accepted"] = engine.accepting(rulebook, hidden, {}) | content["accepted"]
    return content


def _mask_what_the_adviser_kept(request_id: UUID, mask: Mask) -> None:
    """Mask a request's example, and the lessons and advice written from it, which may repeat its values."""
    examples = Example.objects.filter(request_id=request_id)
    for row in examples.values("text", "explanation", "facts"):
        facts = engine.dump_json(mask.by_name(engine.parse_json(row["facts"])))
        examples.update(text=mask.apply(row["text"]), explanation=mask.apply(row["explanation"]), facts=facts)
        index_again(examples)
    lessons, layer = set[int](), set(Lesson.objects.filter(example__in=examples).values_list("pk", flat=True))
    while layer:
        lessons |= layer
        merged = Lesson.objects.filter(parts__in=layer).values_list("pk", flat=True)
        layer = set(merged) - lessons
    drew_on_it = Advice.objects.filter(Q(precedents__example__in=examples) | Q(lessons__in=lessons))
    advised = {request_id, *drew_on_it.values_list("pk", flat=True)}
    for some in chunked(advised, 500):
        _mask_columns(Advice.objects.filter(pk__in=some), mask, "explanation", "report")
        _mask_columns(Example.objects.filter(request_id__in=some), mask, "explanation")
        _mask_columns(Lesson.objects.filter(example__request_id__in=some), mask, "text")
    _mask_columns(Lesson.objects.filter(pk__in=lessons), mask, "text")


def _mask_columns(rows: QuerySet[Any], mask: Mask, *columns: str) -> None:
    for pk, *texts in rows.values_list("pk", *columns):
        if (masked := mask.apply(texts)) != texts:
            rows.filter(pk=pk).update(**dict(zip(columns, masked, strict=True)))


def index_again(examples: QuerySet[Example]) -> None:
    """Drop the embeddings and cached copies of examples whose text has changed, and embed them again."""
    for agent_id in set(examples.values_list("agent", flat=True)):
        Adviser.objects.filter(pk=agent_id).update(key=uuid4())
        if Embedding.objects.filter(example__in=examples).delete()[0]:
            enqueue("embed", agent_id)
