"""Learning that a value is sensitive, and masking it in its conversation's later and earlier steps."""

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
from rules_app.language.sensitive import streets_in, unread_parts
from rules_app.models import Conversation, Job, Request
from rules_app.models.adviser import Advice, Adviser, Embedding, Example, Lesson
from rules_app.models.encryption import decrypt
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .case import Case
from .originals import add_to_original
from .sensitive import mask_of

# How many of a conversation's last requests pass their sensitive values on, and how many values at most.
PASSING_ON, MOST_PASSED_ON = 3, 200
SHORTEST_PHRASE = 7

_public: WeakKeyDictionary[engine.Rulebook, frozenset[str]] = WeakKeyDictionary()
# So many of a conversation's last requests are masked with the step that brings a value. A job does the rest.
AT_ONCE = 20


def learnt_from(rulebook: engine.Rulebook, theirs: Mapping[str, Any]) -> list[str]:
    """What is personal anywhere in a step, and what fits a sensitive field's pattern in its words."""
    written = [*map(theirs.get, ("message", "note", "explanation")), *theirs.get("entities", {}).values()]
    texts = (text for text in written if isinstance(text, str))
    matches = [value for text in texts for value in language.sensitive_matches(rulebook.catalog, text)]
    matches += streets_in(rulebook.catalog, theirs.get("entities", {}))
    found = personal_values([part for key, part in theirs.items() if key != "now"])
    return matches + [value for value in found if value not in _public_values(rulebook)]


def unread_in(rulebook: engine.Rulebook, case: Case, theirs: Mapping[str, Any]) -> list[str]:
    """The step's message, if it may hold a sensitive field's value that nobody has read out of it.

    Its doubtful phrases come with it, since a model's answer or a later reply may repeat them.
    """
    message, quotes = theirs.get("message"), theirs.get("quotes", {})
    if not isinstance(message, str) or message == case.confirmation:
        return []
    if not any(spec.sensitive for spec in rulebook.catalog.user_fields.values()):
        return []
    given = [*quotes, *(name for name, value in case.entities.items() if Mask(values=[value]).is_in(message))]
    read = Mask(values=[case.entities, quotes, case.sensitive_values]).values
    parts = unread_parts(rulebook, message, case.intent, given, map(spell, read))
    phrases = [part for part in parts if " " in part and len(part) >= SHORTEST_PHRASE]
    return [message, *phrases] if parts else []


def _public_values(rulebook: engine.Rulebook) -> frozenset[str]:
    """Those that the rulebook itself tells every customer, such as the address of the help desk."""
    if rulebook not in _public:
        said = [rulebook.document.get(part) for part in ("actions", "fallback")]
        said += [rule.to_data().get("params") for rule in rulebook.rules]
        _public[rulebook] = frozenset(personal_values(said))
    return _public[rulebook]


def passed_on_to(request: Request) -> list[Any]:
    """The sensitive values of the request before this one, which no earlier event holds any more."""
    earlier = Request.objects.filter(conversation=request.conversation_id).order_by("-created_at")
    encrypted = earlier.values_list("encrypted", flat=True).first()
    return list(decrypt(encrypted)["sensitive_values"]) if encrypted else []


def given_earlier(catalog: engine.Catalog, conversation: Conversation, context: Mapping[str, Any]) -> Mask:
    """The sensitive values of the requests before this one, unless those were another customer's."""
    if conversation._state.adding or not any(spec.sensitive for spec in catalog.fields.values()):
        return Mask()
    subject, values = catalog.subject or "", list[Any]()
    for encrypted in conversation.requests.order_by("-created_at").values_list("encrypted", flat=True)[
        :PASSING_ON
    ]:
        case = decrypt(encrypted)
        whose = case["context"].get(subject)
        if None not in (whose, context.get(subject)) and whose != context[subject]:
            break
        values = [*case["sensitive_values"], *values]
    return Mask(values=Mask(values=values).values[-MOST_PASSED_ON:])


def mask_earlier_steps(request: Request, values: Collection[Any]) -> None:
    """Call it in the transaction of the step that brought `values`, before that step is recorded."""
    # Every step masks an email address by itself.
    if not (values := [one for one in values if "@" not in str(one) or personal_values(one) != [one]]):
        return
    latest = dict(_beside(request).order_by("-created_at").values_list("pk", "expires_at")[:AT_ONCE])
    # A request that is still open has steps to come, and the newest passes its values on to the next.
    to_tell = {pk for pk, deadline in latest.items() if deadline}
    to_tell |= set(list(latest)[:1]) if request.pk in latest else set()
    holders = _holders(latest, values) | (to_tell - {request.pk})
    if holders or len(latest) == AT_ONCE:
        sql.afterwards(partial(_mask_or_leave, request, holders, values, more=len(latest) == AT_ONCE))


def mask_whole_conversation(request_id: str) -> float | None:
    """The job. It comes back for any request that was in use."""
    request = Request.objects.filter(pk=request_id).first()
    if request is None:
        return None
    values = Case.of(request).sensitive_values
    requests = _beside(request)
    ids = list(requests.values_list("pk", flat=True))
    done = [_mask(request, _holders(some, values), values) for some in chunked(ids, AT_ONCE)]
    done.append(_mask(request, set(requests.exclude(expires_at=None).values_list("pk", flat=True)), values))
    return None if all(done) else 1


def _beside(request: Request) -> QuerySet[Request]:
    """Those of its conversation that are not another customer's."""
    requests = Request.objects.filter(conversation=request.conversation_id)
    return requests.filter(subject__in=["", request.subject]) if request.subject else requests


def _holding(requests: Collection[UUID], values: Collection[Any]) -> dict[int, UUID]:
    """The events of these requests that may hold one of the values, each with its request."""
    mask, events = Mask(values=values), Event.objects.filter(request_id__in=list(requests)).exclude(salt="")
    contents = events.values_list("pk", "request_id", "content")
    return {pk: request for pk, request, content in contents if request and mask.is_in(content)}


def _known_to_the_adviser(requests: Collection[UUID], values: Collection[Any]) -> set[UUID]:
    """Those whose example or advice holds one of the values. It reads messages that no event keeps."""
    mask, ids = Mask(values=values), list(requests)
    examples = Example.objects.filter(request_id__in=ids).values_list(
        "request_id", "text", "explanation", "facts"
    )
    advice = Advice.objects.filter(pk__in=ids).values_list("pk", "explanation", "report")
    rows: list[tuple[Any, ...]] = [*examples, *advice]
    return {row[0] for row in rows if any(map(mask.is_in, row[1:]))}


def _holders(requests: Collection[UUID], values: Collection[Any]) -> set[UUID]:
    return {*_holding(requests, values).values(), *_known_to_the_adviser(requests, values)}


def _mask_or_leave(request: Request, holders: set[UUID], values: Collection[Any], *, more: bool) -> None:
    if not _mask(request, holders, values) or more:
        enqueue("mask-earlier", request.pk, delay=1)


@transaction.atomic
def _mask(source: Request, holders: set[UUID], values: Collection[Any]) -> bool:
    """False if one was passed over. To wait for its lock while holding that of `source` could deadlock."""
    free = Request.objects.select_for_update(skip_locked=True, of=["self"]).select_related("version")
    requests = {one.pk: one for one in free.filter(pk__in=holders)}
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
        event_ids=list(_holding(requests, values)),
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
    return len(requests) == len(holders)


def _masked(step: Event, request: Request, mask: Mask) -> dict[str, Any]:
    rulebook, theirs = rulebook_of(request.version), maskable_parts(step)
    if rulebook.catalog.intents:
        theirs.pop("intent", None)
    content = step.data | masked_parts(theirs, mask)
    if "accepted" in content and step.data["version"] == request.version.number:
        facts = Case.of(request).facts
        changed = {name for name, value in content["facts"].items() if value != step.data["facts"][name]}
        hidden = {name: facts[name] for name in changed & facts.keys()}
        content["accepted"] = engine.accepting(rulebook, hidden, {}) | content["accepted"]
    return content


def _mask_what_the_adviser_kept(request_id: UUID, mask: Mask) -> None:
    """Also the lessons and advice that a model wrote from it, since they may repeat it."""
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
    """Their words have changed, so their vectors and what each process remembers of them must go."""
    for agent_id in set(examples.values_list("agent", flat=True)):
        Adviser.objects.filter(pk=agent_id).update(key=uuid4())
        if Embedding.objects.filter(example__in=examples).delete()[0]:
            enqueue("embed", agent_id)
