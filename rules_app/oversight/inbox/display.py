"""Preparing a request for the inbox's pages and its requester's pages."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.utils import timezone

from audit_app.display.filters import flattened
from rules_app import engine
from rules_app.gate.answers import answer
from rules_app.gate.case import Case, mask_of
from rules_app.gate.instructions import SequenceStep
from rules_app.gate.referrals import subject_of
from rules_app.gate.sender import describe
from rules_app.integrations.connections.built_in import BROWSER
from rules_app.models import Request
from rules_app.models.approvals import Verdict
from rules_app.store.versions import rulebook_of

MAX_HISTORY = 8
SOON = timedelta(hours=4)

_STATUS_WORDS = {
    "awaiting_approval": "waiting for approval",
    "awaiting_confirmation": "waiting for confirmation",
    "asked": "incomplete",
    "replied": "not done",
    "ready": "approved",
    "succeeded": "done",
    "declined": "called off",
    "stale": "not run",
    "not_run": "not run",
}
_RUN_OR_RUNNABLE = ("awaiting_approval", "ready", "running", "succeeded", "unknown")


@dataclass
class RequestDisplay:
    request: Request

    @cached_property
    def case(self) -> Case:
        return Case.of(self.request)

    @cached_property
    def rulebook(self) -> engine.Rulebook:
        return rulebook_of(self.request.version)

    @property
    def action(self) -> engine.Action | None:
        return self.rulebook.catalog.actions.get(self.case.decision["action"])

    @property
    def title(self) -> str:
        if self.action and not self.action.built_in:
            return self.action.label
        return self.case.call.intent or "A request"

    @property
    def level(self) -> engine.Level | None:
        return engine.level_of(self.action) if self.action else None

    @property
    def rule(self) -> engine.Rule | None:
        return self.rulebook.rules_by_id.get(self.case.decision["rule"])

    @property
    def conditions(self) -> dict[str, str]:
        cells = self.rule.cells if self.rule else {}
        return {name: engine.format_cell(cell) for name, cell in cells.items()}

    @property
    def status(self) -> str:
        return str(answer(self.request, self.case)["status"])

    @property
    def status_words(self) -> str:
        return _STATUS_WORDS.get(self.status, self.status)

    @property
    def expires_soon(self) -> bool:
        return bool(self.request.expires_at and self.request.expires_at < timezone.now() + SOON)

    @property
    def steps(self) -> list[dict[str, Any]]:
        """The calls that will run: one, or a sequence's steps in order."""
        steps = self.case.instruction.steps or [self.case.step]
        statuses = self.case.statuses_of_steps(self.request.status) if self.case.progress.executions else []
        return [
            {
                "label": step.label,
                "tool": step.tool,
                "level": engine.level_of(self.rulebook.catalog.actions[step.action]),
                "values": _values_of(step),
                "call": describe(step.run, step.params),
                "status": status,
                "status_words": _STATUS_WORDS.get(status, status),
            }
            for step, status in zip(steps, statuses or [""] * len(steps), strict=True)
        ]

    @property
    def fault(self) -> str:
        """Why Interlock cannot send the call, if it is Interlock that must run it. Otherwise ""."""
        run = self.case.step.run or {"fault": f"{self.case.step.action} has no `run`"}
        return str(run.get("fault", "")) if self.case.instruction.by_console else ""

    @property
    def subject(self) -> Any:
        return subject_of(self.request, self.case)

    @property
    def gist(self) -> dict[str, Any]:
        """The request's main values, for lists. Sensitive values are left out."""
        case, sent = self.case, self.action and not self.action.built_in
        values = case.decision["params"] | case.instruction.shown if sent else case.call.entities
        values = {name: value for name, value in values.items() if name not in _locators_of(case.step)}
        masked = mask_of(self.request, case).by_name(values)
        return {name: value for name, value in values.items() if masked[name] == value}

    @cached_property
    def history(self) -> list["RequestDisplay"]:
        """The other requests that ran or were held for staff, of this customer or else this conversation."""
        request = self.request
        key = request.history_key
        same = Q(history_key=key) if key else Q(conversation=request.conversation_id)
        others = Request.objects.filter(same, agent=request.agent_id).exclude(pk=request.pk)
        others = others.select_related("version").order_by("-created_at")
        # Two queries, so that each can use its own index.
        found = {*others.filter(granted_at__isnull=False)[:MAX_HISTORY]}
        found |= {*others.filter(referral__agent=request.agent_id)[:MAX_HISTORY]}
        newest = sorted(found, key=lambda other: other.created_at, reverse=True)
        return [RequestDisplay(other) for other in newest[:MAX_HISTORY]]

    @property
    def twins(self) -> list["RequestDisplay"]:
        """Requests in `history` with the same action and parameters, that have run or still may."""
        decision = self.case.decision
        return [
            other
            for other in self.history
            if all(other.case.decision[key] == decision[key] for key in ("action", "params"))
            and other.status in _RUN_OR_RUNNABLE
        ]


def _locators_of(step: SequenceStep) -> tuple[str, ...]:
    """The parameters that only locate a browser element. They are hidden if the action describes it."""
    return ("element", "fingerprint") if step.shown and (step.run or {}).get("connection") == BROWSER else ()


def _values_of(step: SequenceStep) -> list[tuple[str, str, str]]:
    """Each value's name and text, with a note if it is sent under another name or not at all."""
    nulls = {name: None for name, how in step.naming.items() if how["if_null"] and name not in step.params}
    renamed = {name: f"sent as {how['as']}" for name, how in step.naming.items() if how["as"] != name}
    sent = step.params | nulls
    return [
        (path, text, renamed.get(name, "") if name in sent else "shown for checking only")
        for name in dict.fromkeys([*sent, *step.shown])
        if name not in _locators_of(step)
        for path, text in flattened({name: (step.shown | sent)[name]})
    ]


def masked_verdicts(request: Request, case: Case) -> list[dict[str, Any]]:
    return [
        {
            "approver": verdict.user.username,
            "verdict": verdict.get_answer_display(),
            "explanation": case.mask.apply(verdict.explanation),
            "at": verdict.at.isoformat(),
        }
        for verdict in Verdict.objects.filter(referral=request.pk).select_related("user")
    ]
