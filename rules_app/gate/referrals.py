"""Referring a request to staff, and telling its caller how it ends. Both commit with the change of status."""

import unicodedata
from collections.abc import Iterable
from typing import Any

from audit_app.recording.masks import keyed_hash
from rules_app.integrations.webhooks.notices import notify
from rules_app.models import Request
from rules_app.models.approvals import Referral
from rules_app.store.jobs.queue import enqueue
from rules_app.store.versions import rulebook_of

from .case import Case


def name_keys(names: Iterable[object]) -> list[str]:
    """Keyed hashes of people's names or addresses, ignoring case and character width."""
    plain = (
        unicodedata.normalize("NFKC", str(name)).strip().casefold() for name in names if name is not None
    )
    return sorted({keyed_hash(f"requester:{name}") for name in plain if name})


def subject_of(request: Request, case: Case) -> Any:
    return case.call.subject(rulebook_of(request.version).catalog, case.progress.facts)


def refer(request: Request, case: Case) -> None:
    referral = Referral.objects.create(
        request=request,
        agent=request.agent,
        action=case.decision["action"],
        rule=case.decision["rule"],
        needed=case.decision.get("approvers", 1),
        requesters=" ".join(name_keys([*case.call.requesters, subject_of(request, case)])),
    )
    enqueue("tell-approvers", request.pk)
    enqueue("advise", request.pk)
    expires_at = request.expires_at.isoformat() if request.expires_at else None
    tell_caller(request, case, "approval.needed", approvers=referral.needed, expires_at=expires_at)


def follow(request: Request, case: Case, *, finished: bool) -> None:
    """Update the referral after its request has changed status."""
    Referral.objects.filter(pk=request.pk, waiting=True).update(waiting=False)
    if finished:
        tell_caller(request, case, "approval.finished")


def tell_caller(request: Request, case: Case, event: str, **more: object) -> None:
    about = {"request_id": request.pk, "status": request.status, "action": case.decision["action"]}
    notify(request.agent, event, about | {"rule": case.decision["rule"]} | more)
