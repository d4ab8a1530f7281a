"""The sensitive values that a request inherits from the customer's earlier actions.

All of them are masked in its events. It stores only the latest, and those that occur in it, so its size does
not depend on the customer's past. The rest stay with the earlier requests, which `Mask.elsewhere` names.
"""

from collections.abc import Iterator, Mapping
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from more_itertools import chunked, flatten

from audit_app.models import Event
from audit_app.recording.masks import Mask
from rules_app.models import Request
from rules_app.models.encryption import decrypt

from .case import Case

# How many inherited values a request stores regardless, and from how many actions it inherits.
LATEST_VALUES, LATEST_ACTIONS = 50, 1000


def owner_of(history_key: str, conversation_key: str) -> str:
    """Whose actions make up a history: a customer's or, if there is none, a conversation's."""
    return f"history_key:{history_key}" if history_key else f"conversation:{conversation_key}"


def granted_to(agent_id: int, owner: str) -> QuerySet[Request]:
    """The owner's granted requests, oldest first."""
    column, _, key = owner.partition(":")
    granted = Request.objects.filter(agent=agent_id, granted_at__isnull=False, **{column: key})
    return granted.order_by("granted_at", "created_at", "pk")


def inherited_mask(agent_id: int, owner: str, opened: Mapping[UUID, Case]) -> Mask:
    """The mask of a decision that has read the `opened` requests of the owner's history."""
    mask = Mask.joined(*(case.mask for case in opened.values()))
    mask.elsewhere = {}
    if len(mask.values) >= LATEST_VALUES:
        mask = Mask.joined(mask, Mask.restored((), _latest_values(agent_id, owner, opened)))
    if older := mask.values[:-LATEST_VALUES]:
        mask.elsewhere = {owner: older}
    return mask


def whole_mask(request: Request, case: Case) -> Mask:
    """The request's mask with all that it inherits, for text that none of its events has had."""
    return Mask.joined(case.mask, Mask.restored((), _inherited(request, case)))


def keep_what_occurs(request: Request, case: Case, stored: list[Any], data: object) -> None:
    """Leave in the case's mask only the inherited values that it has `stored`, or that are in it or `data`.

    A run's request keeps them all, since the run masks its pages and notes with them.
    """
    mask, inherited = case.mask, _inherited(request, case)
    spare = set() if request.run_id else {value for read in mask.elsewhere.values() for value in read}
    if spare:
        spare.difference_update(stored, _given_meanwhile(request, mask))
    found = Mask.restored((), inherited).occurring_in([data, case.to_data() | {"sensitive_values": None}])
    values = [*found, *(value for value in mask.values if value not in spare)]
    case.mask = Mask.restored(mask.names, list(dict.fromkeys(values)), mask.elsewhere)


def _given_meanwhile(request: Request, mask: Mask) -> Iterator[Any]:
    """The values of other conversations' actions that were granted or reported since this one's last request.

    Its events may have them.
    """
    last = Request.objects.filter(conversation=request.conversation_id).order_by("-created_at")
    later = Event.objects.filter(request_id=OuterRef("pk"), at__gte=last.values("created_at")[:1])
    for owner in mask.elsewhere:
        since = granted_to(request.agent_id, owner).filter(Exists(later))
        others = since.exclude(conversation=request.conversation_id)
        for encrypted in others.values_list("encrypted", flat=True)[:LATEST_ACTIONS]:
            yield from _values_in(encrypted)


def _values_in(encrypted: str) -> list[Any]:
    return list(decrypt(encrypted).get("sensitive_values", ()))


def _inherited(request: Request, case: Case) -> list[Any]:
    owners = case.mask.elsewhere.items()
    return [value for owner, read in owners for value in read or _latest_values(request.agent_id, owner, {})]


def _latest_values(agent_id: int, owner: str, opened: Mapping[UUID, Case]) -> list[Any]:
    """The sensitive values of the owner's latest actions, whatever their kind and age, oldest first."""
    ids = list(granted_to(agent_id, owner).reverse().values_list("pk", flat=True)[:LATEST_ACTIONS])
    values = {pk: case.mask.values for pk, case in opened.items()}
    for some in chunked((pk for pk in ids if pk not in opened), 500):
        rows = Request.objects.filter(pk__in=some).values_list("pk", "encrypted")
        values |= {pk: _values_in(encrypted) for pk, encrypted in rows}
    return list(dict.fromkeys(flatten(values.get(pk, ()) for pk in reversed(ids))))
