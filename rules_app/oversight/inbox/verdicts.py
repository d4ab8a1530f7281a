"""Approving, rejecting and ignoring a request that waits for staff."""

from typing import Any
from uuid import UUID

from audit_app.models import Event
from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.errors import Refused
from rules_app.gate.controls import is_paused
from rules_app.gate.holds import release
from rules_app.gate.referrals import tell_caller
from rules_app.gate.replies import APPROVED
from rules_app.gate.states import LockedRequest, Status, holding
from rules_app.models import Request
from rules_app.models.adviser import Advice
from rules_app.models.approvals import Ignored, Referral, Verdict
from rules_app.models.encryption import encrypt
from rules_app.oversight.adviser.examples import learn_from

from .people import is_requester, valid_approvals

Answer = Verdict.Answer

MAX_EXPLANATION = 4000


def give_verdict(
    *,
    request_id: UUID,
    user: Any,
    answer: str,
    explanation: str,
    saw_advice: bool = False,
    advice_token: str = "",
) -> str:
    """Record a verdict, and return the request's new status.

    If Interlock runs the action itself, the final approval runs it. `saw_advice` says whether the adviser's
    recommendation was on the approver's page, and `advice_token` which one it was.
    """
    explanation = engine.scrub(explanation).replace("\r\n", "\n").strip()
    # Raise only after the transaction, so that it still commits if `holding` finds the request expired.
    with holding(request_id) as locked:
        advice = _advice_on(request_id) if saw_advice else None
        refusal = why_not_allowed(locked, user, answer)
        if not refusal and advice_token and advice_token != (advice and advice.token):
            refusal = "The advice has changed since you opened this page. Read it, and answer again."
        refusal = refusal or _problem_with(explanation, answer, advice, locked.request)
        if not refusal:
            _record(locked, user, Answer(answer), explanation, advice)
    if refusal:
        raise Refused(refusal)
    if locked.status == Status.READY and locked.case.instruction.by_console:
        return str(release(request_id, patience=0)["status"])
    return locked.status


def set_ignored(*, referral: Referral, user: Any, ignored: bool) -> None:
    """Hide or show a request in this user's inbox. That is not a verdict, so it is not recorded."""
    if not ignored:
        referral.ignored.filter(user=user).delete()
    elif referral.waiting:
        Ignored.objects.get_or_create(referral=referral, user=user)
    else:
        raise Refused(why_closed(referral.request))


def _advice_on(request_id: UUID) -> Advice | None:
    return Advice.objects.filter(pk=request_id, state=Advice.State.READY).exclude(answer="").first()


def why_not_allowed(locked: LockedRequest, user: Any, answer: str) -> str:
    """Why this user cannot give this answer now, or "" if they can."""
    request = locked.request
    if not user.has_perm("agent.approve", request.agent):
        return "Your roles on this agent do not let you decide its requests."
    if locked.status != Status.AWAITING_APPROVAL:
        return why_closed(request)
    if is_requester(user, request.referral):
        return "This request is your own, so someone else must decide it."
    if answer == Answer.REJECT:
        return ""
    if request.referral.verdicts.filter(user=user).exists():
        return "You have approved this already. It needs a second person."
    if is_paused(request.agent, locked.action):
        return f"“{locked.action.label}” is paused, so this cannot be approved now. It keeps waiting."
    return ""


def why_closed(request: Request) -> str:
    given = list(Verdict.objects.filter(referral=request.pk).select_related("user"))
    if request.status == Status.REJECTED and given:
        return f"{given[-1].user.username} has already rejected this request."
    if given and len(given) >= request.referral.needed:
        names = " and ".join(verdict.user.username for verdict in given)
        return f"{names} {'have' if given[1:] else 'has'} already approved this request."
    if request.status == Status.EXPIRED:
        return "This request has expired, so it will never run."
    if request.status == Status.DECLINED:
        return "The requester has called this request off."
    return "This request is not waiting for approval."


def _problem_with(explanation: str, answer: str, advice: Advice | None, request: Request) -> str:
    if answer not in Answer.values:
        return "Choose to approve or to reject."
    if len(explanation) > MAX_EXPLANATION:
        return f"Shorten the explanation to {MAX_EXPLANATION:,} characters."
    if advice and answer != advice.answer and _is_unedited(explanation, advice):
        return "Your answer differs from the adviser's. Say why in your own words, so that it can learn."
    is_tally = advice and not advice.model and _is_unedited(explanation, advice)
    if answer == Answer.REJECT and is_tally and hasattr(request, "submission"):
        return "The requester will read this, and the adviser's tally is no reason. Say why you reject it."
    return "Say why you reject it." if answer == Answer.REJECT and not explanation else ""


def _is_unedited(explanation: str, advice: Advice) -> bool:
    return explanation.split() in ([], advice.explanation.split())


def _correction(answer: str, explanation: str, advice: Advice | None) -> str:
    """Which part of the advice the approver changed: "answer", "explanation", or "" for neither."""
    if advice is None:
        return ""
    return "answer" if answer != advice.answer else "" if _is_unedited(explanation, advice) else "explanation"


def _record(
    locked: LockedRequest, user: Any, answer: Answer, explanation: str, advice: Advice | None
) -> None:
    request, referral = locked.request, locked.request.referral
    Verdict.objects.create(referral=referral, user=user, answer=answer, encrypted=encrypt(explanation))
    final = answer == Answer.REJECT or len(valid_approvals(referral)) >= referral.needed
    if answer == Answer.REJECT:
        locked.move(Status.REJECTED)
    elif final:
        locked.move(Status.READY, reply=APPROVED)
    unmasked = {"approver": user.username, "verdict": answer.label, "needed": referral.needed}
    unmasked["advised"] = advice.answer if advice else ""
    unmasked["corrected"] = _correction(answer, explanation, advice)
    locked.log(Event.Kind.APPROVAL, EventParts(unmasked, {"explanation": explanation}))
    if final:
        tell_caller(request, locked.case, "approval.decided", verdict=answer.label)
        learn_from(
            request=request, person=user, answer=answer, explanation=explanation, saw_advice=bool(advice)
        )
