"""Preparing a request for the inbox's pages and its requester's pages."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.utils import timezone

from rules_app import engine
from rules_app.gate.answers import answer
from rules_app.gate.case import Case, mask_of
from rules_app.gate.instructions import SequenceStep
from rules_app.gate.referrals import subject_of
from rules_app.gate.sender import describe
from rules_app.integrations.connections.built_in import BROWSER
from rules_app.labels import labelled
from rules_app.models import Request
from rules_app.models.approvals import Verdict
from rules_app.names import names_an_id
from rules_app.store.labels import amount_fields, identifying_fields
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
    def catalog(self) -> engine.Catalog:
        return self.rulebook.catalog

    @property
    def action(self) -> engine.Action | None:
        return self.rulebook.catalog.actions.get(self.case.decision["action"])

    @property
    def title(self) -> str:
        if self.action and not self.action.built_in:
            return self.catalog.action_label(self.action.name)
        return self.catalog.intent_label(intent) if (intent := self.case.call.intent) else "A request"

    @property
    def level(self) -> engine.Level | None:
        return engine.level_of(self.action) if self.action else None

    @property
    def rule(self) -> engine.Rule | None:
        return self.rulebook.rules_by_id.get(self.case.decision["rule"])

    @property
    def conditions(self) -> list[str]:
        cells = self.rule.cells if self.rule else {}
        return [engine.condition_words(self.catalog, name, cell) for name, cell in cells.items()]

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
                "label": step.label and self.catalog.action_label(step.action),
                "tool": step.tool,
                "level": engine.level_of(self.rulebook.catalog.actions[step.action]),
                "values": _values_of(step, self.catalog),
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

    @cached_property
    def gist(self) -> dict[str, Any]:
        """The request's main values, for lists. Sensitive values are left out."""
        case, sent = self.case, self.action and not self.action.built_in
        values = case.decision["params"] | case.instruction.shown if sent else case.call.entities
        given = (name for name in values if values[name] is not None and name not in _locators_of(case.step))
        return self._insensitive({name: values[name] for name in given})

    @property
    def about(self) -> list[tuple[str, str]]:
        """Who and what the request is about, labelled: the customer, then such values as the order."""
        return [*self._customer, *labelled(self._named, self.catalog)]

    @property
    def summary(self) -> list[tuple[str, str]]:
        return [*self._customer, *self.details]

    @property
    def details(self) -> list[tuple[str, str]]:
        """What it is about, its amounts, and then the other main values. A card shows only the first few."""
        return labelled(self._named | self.amounts | self._distinct, self.catalog)

    @property
    def amounts(self) -> dict[str, Any]:
        money = amount_fields(self.catalog)
        return {name: value for name, value in self.gist.items() if name in money}

    @cached_property
    def _distinct(self) -> dict[str, Any]:
        """`gist`, without the ids that only name the customer again."""
        customer = self.subject
        return {
            name: value
            for name, value in self.gist.items()
            if name != self.catalog.subject and not (isinstance(value, str) and value == customer)
        }

    @property
    def _customer(self) -> list[tuple[str, str]]:
        customer = self._insensitive({self.catalog.subject or "": self.subject}).values()
        return [("Customer", str(one)) for one in customer if one is not None]

    @cached_property
    def _named(self) -> dict[str, Any]:
        """The values that the audit trail lists a request by, or else its first id."""
        usual, given = identifying_fields(self.catalog), self._distinct
        names = [name for name in usual if name in given] or [*filter(names_an_id, given)][:1]
        return {name: given[name] for name in names}

    def _insensitive(self, values: dict[str, Any]) -> dict[str, Any]:
        masked = mask_of(self.request, self.case).by_name(values)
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


def _values_of(step: SequenceStep, catalog: engine.Catalog) -> list[tuple[str, str, str]]:
    """Each value's label and text, with a note if it is sent under another name or not at all."""
    nulls = {name: None for name, how in step.naming.items() if how["if_null"] and name not in step.params}
    renamed = {name: f"sent as {how['as']}" for name, how in step.naming.items() if how["as"] != name}
    sent = step.params | nulls
    return [
        (label, text, renamed.get(name, "") if name in sent else "shown for checking only")
        for name in dict.fromkeys([*sent, *step.shown])
        if name not in _locators_of(step)
        for label, text in labelled({name: (step.shown | sent)[name]}, catalog)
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
