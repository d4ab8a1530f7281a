"""Signed links, by which a person answers a hold on a page of the console.

A model may see a link and open it. So unless its caller says otherwise, a link works only for someone who
is signed in.
"""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.core import signing

from rules_app.errors import Refused
from rules_app.models import Request

from .holds import Reply, apply_reply
from .states import Conflict, Status, holding

_SALT = "interlock.confirmation-link"


@dataclass(frozen=True)
class Link:
    """A link whose signature is good. It can be answered only while its `request` awaits confirmation."""

    request: Request
    needs_sign_in: bool


def issue_link(*, request_id: UUID, needs_sign_in: bool) -> tuple[str, datetime | None]:
    """Returns the link's token, and when it expires."""
    with holding(request_id) as locked:
        request = locked.request
        if is_waiting := locked.status == Status.AWAITING_CONFIRMATION:
            locked.case.consent.has_link = True
            locked.save()
    if not is_waiting:
        raise Conflict("not_held", "This request is not waiting for confirmation.")
    token = signing.Signer(salt=_SALT).sign_object([request.pk.hex, _made_at(request), needs_sign_in])
    return token, request.expires_at


def read_link(token: str) -> Link | None:
    """None if the token is not ours, or its request is gone."""
    try:
        request_id, made_at, needs_sign_in = signing.Signer(salt=_SALT).unsign_object(token)
    except signing.BadSignature:
        return None
    request = Request.objects.filter(pk=request_id).select_related("agent", "version").first()
    # An id can come back after its request was removed, for the same call made again.
    return Link(request, needs_sign_in) if request and _made_at(request) == made_at else None


def answer_link(*, link: Link, verdict: Literal["yes", "no"], user: Any) -> None:
    """Confirm or decline, once. Nothing is granted here: the caller claims the request afterwards.

    Whoever confirms speaks for the customer, and so cannot approve the request as well.
    """
    with holding(link.request.pk) as locked:
        if is_waiting := locked.status == Status.AWAITING_CONFIRMATION:
            case, person = locked.case, user.username if user.is_authenticated else ""
            case.consent.on_page_by = person
            if person:
                case.call = replace(
                    case.call, requesters=list(dict.fromkeys([*case.call.requesters, person]))
                )
            apply_reply(locked, Reply(verdict, question=case.progress.reply, is_on_page=True), person)
    if not is_waiting:
        raise Refused("This link has been used or has expired, so your answer changed nothing.")


def _made_at(request: Request) -> str:
    return f"{request.created_at.timestamp():.6f}"
