"""`history`: the actions that were granted for one subject, whatever came of them."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit_app.masking import Mask
from rules_app import engine
from rules_app.comparing.bridge import Bridge
from rules_app.models import Agent, Conversation, HistoryGap, Request
from rules_app.storage import rulebook_of

from .case import Case
from .locks import subject_key

MAX_ENTRIES = 1000


class History:
    """Called by the engine. `mask` then covers the sensitive values that the entries brought along."""

    def __init__(self, agent: Agent, conversation: Conversation | None, catalog: engine.Catalog) -> None:
        self._agent, self._conversation, self._catalog = agent, conversation, catalog
        self.mask = Mask()

    def __call__(self, subject: Any) -> list[dict[str, Any]]:
        since = timezone.now() - timedelta(days=self._catalog.settings.history_days)
        requests = (
            Request.objects.filter(agent=self._agent, granted_at__gte=since)
            .select_related("version")
            .order_by("granted_at")
        )
        if subject is None:
            requests = requests.filter(conversation=self._conversation)
        else:
            requests = requests.filter(subject=subject_key(self._agent, subject))
        key = subject_key(self._agent, subject) or (self._conversation.key if self._conversation else "")
        if HistoryGap.objects.filter(key=key, at__gte=since).exists():
            raise engine.Unavailable("some of this customer's recent actions have been erased")
        cases = [(request, Case.of(request)) for request in requests[: MAX_ENTRIES + 1]]
        if len(cases) > MAX_ENTRIES:
            # A limit worked out from part of the history would be wrong.
            raise engine.Unavailable(
                f"there are more than {MAX_ENTRIES:,} past actions; lower `history_days`"
            )
        self.mask = Mask(
            [name for _, case in cases for name in case.sensitive_names],
            [value for _, case in cases for value in case.sensitive_values],
        )
        versions = {request.version for request, _ in cases}
        bridges = {version: Bridge(rulebook_of(version).catalog, self._catalog) for version in versions}
        return [bridges[request.version].of_past_action(_entry(request, case)) for request, case in cases]


def _entry(request: Request, case: Case) -> dict[str, Any]:
    return {
        "action": case.decision["action"],
        "params": case.decision["params"],
        "facts": case.facts,
        "status": "running" if request.status == Request.Status.GRANTED else request.status,
        "result": case.executions[-1]["result"] if case.executions else None,
        "at": (request.granted_at or request.created_at).isoformat(),
        "conversation_id": case.conversation["id"],
    }
