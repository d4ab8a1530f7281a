"""The rulebook's `history` and `run` variables: the actions that were granted, whatever their outcome."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import Any, NamedTuple
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.masks import EventParts, Mask, keyed_hash
from rules_app import engine
from rules_app.models import Agent, Conversation, HistoryGap, Request, Version
from rules_app.models.encryption import WrongKey
from rules_app.statuses import Status
from rules_app.store.versions import rulebook_of

from .case import Case
from .inherited import granted_to, inherited_mask, owner_of
from .instructions import Data
from .keys import history_key, subject_key
from .observation import only_action, params_of
from .run_state import run_variable
from .screen import Proposal, under_field_names
from .versions.bridge import Bridge

MAX_ENTRIES = 1000
# A decision's event has a copy of this many of the latest actions, and refers to any before them.
COPIED = 20
# A decision's `now` is a little earlier than its reading of the history.
_MARGIN = timedelta(minutes=10)


class PastRequest(NamedTuple):
    """A granted request's entries, in the reader's names, each with whether its action has an effect."""

    request: Request
    case: Case
    entries: list[tuple[bool, Data]]


class History:
    """Reads a subject's history when the engine calls it. Afterwards, `mask` has its sensitive values.

    A history that is too long is narrowed to the actions and the days that the expressions read.
    """

    def __init__(self, agent: Agent, conversation: Conversation | None, catalog: engine.Catalog) -> None:
        self._agent, self._conversation, self._catalog = agent, conversation, catalog
        self._past: list[PastRequest] = []
        self._read_at, self._is_narrowed = timezone.now(), False
        self.mask = Mask()

    def __call__(self, subject: Any) -> list[Data]:
        agent_id, catalog, now = self._agent.pk, self._catalog, timezone.now()
        since = now - timedelta(days=catalog.history_days)
        if subject is None:
            keys = [self._conversation.key if self._conversation else ""]
            owner = owner_of("", keys[0])
        else:
            # An erasure may have left its gap under either key, and one cannot be derived from the other.
            keys = [history_key(agent_id, subject), subject_key(agent_id, subject)]
            owner = owner_of(keys[0], "")
        if HistoryGap.objects.filter(key__in=keys, at__gte=since).exists():
            raise engine.Unavailable("some of this customer's recent actions have been erased")
        requests = granted_to(agent_id, owner).filter(granted_at__gte=since)
        rows = list(requests.reverse()[: MAX_ENTRIES + 1])
        opened = {row.pk: Case.of(row) for row in reversed(rows)}
        self._read_at, self._is_narrowed = now, len(rows) > MAX_ENTRIES
        if self._is_narrowed:
            days = max(catalog.history_days_by_action.values(), default=0)
            within = requests.filter(granted_at__gte=now - timedelta(days=days) - _MARGIN)
            cases = (
                (row, opened.get(row.pk) or Case.of(row)) for row in _maybe_read(catalog, within).iterator()
            )
            past = list(islice(_read_by(catalog, _past_requests(cases, catalog), now), MAX_ENTRIES + 1))
        else:
            past = list(_past_requests(((row, opened[row.pk]) for row in reversed(rows)), catalog))
        if len(past) > MAX_ENTRIES:
            # A limit worked out from part of the history would be wrong.
            raise engine.Unavailable(f"the rules read more than {MAX_ENTRIES:,} past actions")
        self._past = past
        self.mask = inherited_mask(agent_id, owner, {one.request.pk: one.case for one in past} | opened)
        return _entries(past)

    def event_parts(self) -> EventParts:
        """What a decision's event has in place of a long history. `older_entries` reads it back."""
        narrowed = {"history_narrowed": True} if self._is_narrowed else {}
        if not (older := self._past[:-COPIED]):
            return EventParts(narrowed)
        entries = _entries(older)
        reference = {
            "count": len(entries),
            "since": entries[0]["at"],
            "read_at": self._read_at.isoformat(),
            "digest": _digest(entries),
        }
        return EventParts(
            narrowed | {"older_history": reference}, {"history": _entries(self._past[-COPIED:])}
        )


def older_entries(
    request_id: UUID, decision: Data, catalog: engine.Catalog
) -> tuple[list[Data], Mask] | None:
    """The entries that a decision refers to, as it read them, and their mask. None if they are not all kept.

    `catalog` is the one that decided. Later outcomes are undone, and the digest proves the result.
    """
    reference, request = decision["older_history"], Request.objects.filter(pk=request_id).first()
    if request is None:
        return None
    read_at = datetime.fromisoformat(reference["read_at"])
    owner = owner_of(request.history_key if catalog.subject else "", request.conversation_id)
    rows = granted_to(request.agent_id, owner).filter(granted_at__range=(reference["since"], read_at))
    rows = _maybe_read(catalog, rows) if decision.get("history_narrowed") else rows
    steps = Event.objects.filter(request_id__in=rows.values("pk"))
    changed = set(steps.filter(at__gt=read_at).values_list("request_id", flat=True))

    def as_it_was(row: Request) -> tuple[Request, Case]:
        case = Case.of(row)
        if row.pk in changed:
            last = Event.objects.filter(request_id=row.pk, at__lte=read_at).order_by("at", "pk").last()
            status = last.data.get("status", row.status) if last else row.status
            row.status = Status.GRANTED if status == "running" else status
            case.rewind(read_at)
        return row, case

    found = _past_requests(map(as_it_was, rows.iterator()), catalog)
    try:
        names = Mask(Case.of(request).mask.names)
        past = list(_read_by(catalog, found, read_at) if decision.get("history_narrowed") else found)
    except (WrongKey, ValueError, TypeError):  # One of their events may have been damaged.
        return None
    entries = _entries(past)[: reference["count"]]
    if _digest(entries) != reference["digest"]:
        return None
    return entries, Mask.joined(names, *(one.case.mask for one in past)).including(entries)


def run_so_far(run_id: UUID, step: int, catalog: engine.Catalog) -> tuple[dict[str, Any], Mask]:
    """The `run` variable, and the mask for its sensitive values."""
    granted = Request.objects.filter(run=run_id, granted_at__isnull=False)
    past = list(_past_requests(((row, Case.of(row)) for row in granted.order_by("granted_at")), catalog))
    done = [(one.case.call.run_step, effect, entry) for one in past for effect, entry in one.entries]
    return run_variable(run_id, step, done), Mask.joined(*(one.case.mask for one in past))


def _name_action(case: Case, catalog: engine.Catalog) -> bool:
    """Give an observed call of a then unknown tool its action in `catalog`. Returns whether there is one."""
    tool, arguments = case.instruction.tool or "", case.instruction.arguments or {}
    action = only_action([action for action in catalog.actions.values() if action.spec.tool == tool])
    if action:
        params = params_of(
            action, under_field_names(Proposal(tool, arguments), catalog).entities, {}, catalog
        )
        decision = case.decision | {"action": action.name, "params": params}
        case.instruction = replace(case.instruction, decision=decision, effect=action.effect)
        case.progress.facts = params
    return action is not None


def _never_began(request: Request, case: Case, across: Bridge) -> bool:
    """Whether it is an observed call that failed for lack of a value. Enforcing grants no such call.

    Its entry would leave every sum of that value unknown, and so stop the customer's later calls.
    """
    if not request.observed or request.status != Status.FAILED:
        return False
    known_to = across.then if case.decision["action"] in across.then.actions else across.now
    lacking = set(known_to.actions[case.decision["action"]].spec.params) - case.decision["params"].keys()
    return any(not spec.optional for name, spec in known_to.user_fields.items() if name in lacking)


def _past_requests(cases: Iterable[tuple[Request, Case]], catalog: engine.Catalog) -> Iterator[PastRequest]:
    """The requests that count as actions of `catalog`."""
    bridges: dict[int | None, Bridge] = {}
    for request, case in cases:
        if request.version_id not in bridges:
            bridges[request.version_id] = Bridge(rulebook_of(request.version).catalog, catalog)
        across = bridges[request.version_id]
        if (case.decision["action"] or _name_action(case, catalog)) and not _never_began(
            request, case, across
        ):
            entries = case.history_entries(request.status, request.granted_at or request.created_at)
            yield PastRequest(
                request, case, [(effect, across.of_past_action(one)) for effect, one in entries]
            )


def _maybe_read(catalog: engine.Catalog, requests: QuerySet[Request]) -> QuerySet[Request]:
    """The requests, without those whose row alone shows that no expression reads them."""
    read = Q(action=None) | Q(version=None)
    for version in Version.objects.filter(pk__in=requests.order_by().values("version")):
        then = rulebook_of(version).catalog
        renamed = Bridge(then, catalog).actions
        unread = [name for name in then.actions if not catalog.history_days_of(renamed.get(name, name))]
        read |= Q(version=version) & ~Q(action__in=unread)
    return requests.filter(read)


def _read_by(catalog: engine.Catalog, past: Iterable[PastRequest], now: datetime) -> Iterator[PastRequest]:
    """The requests with an entry that some expression may read, a sequence's step included."""
    for one in past:
        days = max(catalog.history_days_of(entry["action"]) for _, entry in one.entries)
        if days and now - (one.request.granted_at or now) <= timedelta(days=days) + _MARGIN:
            yield one


def _entries(past: Iterable[PastRequest]) -> list[Data]:
    return [entry for one in past for _, entry in one.entries]


def _digest(entries: list[Data]) -> str:
    return keyed_hash(engine.dump_json(entries, sort_keys=True))
