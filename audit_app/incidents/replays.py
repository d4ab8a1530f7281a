"""What incidents ask of replay, which is in a layer above this one."""

from typing import Any, Protocol

from audit_app.models.incidents import Incident


class Replays(Protocol):
    def likely_cause(self, incident: Incident) -> int | None: ...

    def why_no_fix(self, incident: Incident, number: int, cause: str) -> str: ...

    def history_of(self, incident: Incident) -> dict[str, Any]: ...


# `rules_app/apps.py` puts the one implementation here.
replays: list[Replays] = []
