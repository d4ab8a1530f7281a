"""`history`: the actions that were granted for one subject, whatever came of them."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit_app.masking import Mask
from rules_app import engine
from rules_app.models import Agent, Conversation, Request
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
        names = {version: _Names(rulebook_of(version).catalog, self._catalog) for version in versions}
        return [_entry(request, case, names[request.version]) for request, case in cases]


class _Names:
    """What one version's fields and actions are called in another, whichever of the two is older."""

    def __init__(self, then: engine.Catalog, now: engine.Catalog) -> None:
        self.fields = _renames(
            *({name: spec.formerly for name, spec in one.fields.items()} for one in (then, now))
        )
        self.actions = _renames(
            *({name: act.spec.formerly for name, act in one.actions.items()} for one in (then, now))
        )

    def of_fields(self, values: dict[str, Any]) -> dict[str, Any]:
        return {self.fields.get(name, name): value for name, value in values.items()}


def _renames(then: dict[str, list[str]], now: dict[str, list[str]]) -> dict[str, str]:
    gone, come = then.keys() - now.keys(), now.keys() - then.keys()
    return {old: new for old in sorted(gone) for new in sorted(come) if {old, *then[old]} & {new, *now[new]}}


def _entry(request: Request, case: Case, names: _Names) -> dict[str, Any]:
    return {
        "action": names.actions.get(case.decision["action"], case.decision["action"]),
        "params": names.of_fields(case.decision["params"]),
        "facts": names.of_fields(case.facts),
        "status": "running" if request.status == Request.Status.GRANTED else request.status,
        "result": case.executions[-1]["result"] if case.executions else None,
        "at": (request.granted_at or request.created_at).isoformat(),
        "conversation_id": case.conversation["id"],
    }
