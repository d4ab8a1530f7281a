"""The rulebook's `history` and `run` variables: the actions that were granted, whatever their outcome."""

from dataclasses import replace
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.recording.masks import Mask
from rules_app import engine
from rules_app.models import Agent, Conversation, HistoryGap, Request
from rules_app.statuses import Status
from rules_app.store.versions import rulebook_of

from .case import Case
from .keys import history_key, subject_key
from .observation import only_action, params_of
from .run_state import run_variable
from .screen import Proposal, under_field_names
from .versions.bridge import Bridge

MAX_ENTRIES = 1000


class History:
    """Reads a subject's history when the engine calls it. Afterwards, `mask` has its sensitive values."""

    def __init__(self, agent: Agent, conversation: Conversation | None, catalog: engine.Catalog) -> None:
        self._agent, self._conversation, self._catalog = agent, conversation, catalog
        self.mask = Mask()

    def __call__(self, subject: Any) -> list[dict[str, Any]]:
        since = timezone.now() - timedelta(days=self._catalog.history_days)
        requests = (
            Request.objects.filter(agent=self._agent, granted_at__gte=since)
            .select_related("version")
            .order_by("granted_at")
        )
        if subject is None:
            requests = requests.filter(conversation=self._conversation)
            keys = [self._conversation.key if self._conversation else ""]
        else:
            # An erasure may have left its gap under either key, and one cannot be derived from the other.
            keys = [history_key(self._agent.pk, subject), subject_key(self._agent.pk, subject)]
            requests = requests.filter(history_key=keys[0])
        if HistoryGap.objects.filter(key__in=keys, at__gte=since).exists():
            raise engine.Unavailable("some of this customer's recent actions have been erased")
        recent = list(requests[: MAX_ENTRIES + 1])
        if len(recent) > MAX_ENTRIES:
            # A limit worked out from part of the history would be wrong.
            raise engine.Unavailable(f"there are more than {MAX_ENTRIES:,} past actions")
        past, self.mask = _past_actions(recent, self._catalog)
        return [entry for _, _, entry in past]


def run_so_far(run_id: UUID, step: int, catalog: engine.Catalog) -> tuple[dict[str, Any], Mask]:
    """The `run` variable, and the mask for its sensitive values."""
    granted = Request.objects.filter(run=run_id, granted_at__isnull=False)
    past, mask = _past_actions(list(granted.select_related("version").order_by("granted_at")), catalog)
    return run_variable(run_id, step, past), mask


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


def _never_began(request: Request, case: Case, catalog: engine.Catalog) -> bool:
    """Whether it is an observed call that failed for lack of a value. Enforcing grants no such call.

    Its entry would leave every sum of that value unknown, and so stop the customer's later calls.
    """
    if not request.observed or request.status != Status.FAILED:
        return False
    own = rulebook_of(request.version).catalog
    known_to = own if case.decision["action"] in own.actions else catalog
    lacking = set(known_to.actions[case.decision["action"]].spec.params) - case.decision["params"].keys()
    return any(not spec.optional for name, spec in known_to.user_fields.items() if name in lacking)


def _past_actions(
    requests: list[Request], catalog: engine.Catalog
) -> tuple[list[tuple[int, bool, dict[str, Any]]], Mask]:
    """For each action: its step in a run, whether it has an effect, and its entry in `catalog`'s names."""
    cases = [(request, Case.of(request)) for request in requests]
    cases = [
        (request, case)
        for request, case in cases
        if (case.decision["action"] or _name_action(case, catalog))
        and not _never_began(request, case, catalog)
    ]
    mask = Mask.joined(*(case.mask for _, case in cases))
    versions = {request.version for request in requests}
    bridges = {version: Bridge(rulebook_of(version).catalog, catalog) for version in versions}
    return [
        (case.call.run_step, effect, bridges[request.version].of_past_action(entry))
        for request, case in cases
        for effect, entry in case.history_entries(request.status, request.granted_at or request.created_at)
    ], mask
