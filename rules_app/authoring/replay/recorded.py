"""A recorded decision, read back as the engine's input and output."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from typing import Any
from uuid import UUID

from audit_app.models import Event
from audit_app.recording.masks import Mask
from audit_app.sealing.rows import read_steps
from rules_app import engine
from rules_app.gate.history import older_entries
from rules_app.gate.originals import originals_of
from rules_app.models import Agent, Version
from rules_app.store.versions import Data, rulebook_of


@dataclass(frozen=True)
class Recorded:
    """One decision's event. `original` has the unmasked form of its masked parts, while that is kept.

    `version` is None if the call was observed with no version. With `hides_history`, the actions that the
    event only refers to are masked, as it would have had them.
    """

    event: Event
    version: Version | None
    original: Data
    hides_history: bool = False

    @property
    def as_masked(self) -> "Recorded":
        return replace(self, original={}, hides_history=True)

    @property
    def rulebook(self) -> engine.Rulebook:
        return rulebook_of(self.version)

    @cached_property
    def data(self) -> Data:
        return self.event.data | self.original

    @cached_property
    def fault(self) -> str:
        """Why the decision cannot be replayed, or an empty string if it can."""
        if self.event.was_edited:
            return "Its record has been edited, so it cannot be trusted."
        try:
            if self.event.erased_by:
                return "Its record has been erased."
            _ = self.decision, "facts" in self.data and self.situation
        except (ValueError, TypeError, LookupError):
            return "Its record cannot be read."
        return ""

    @property
    def reached_the_table(self) -> bool:
        return not self.fault and "facts" in self.data

    @property
    def was_observed(self) -> bool:
        return not self.fault and "observed" in self.data

    @property
    def confidence(self) -> Any:
        """The model's confidence in the intent, or None for a tool call."""
        return self.data.get("understood", {}).get("confidence")

    @cached_property
    def decision(self) -> engine.Decision:
        """What the table decided, even if a pause then stopped it."""
        data = self.data
        said = data | {"action": data["action"] if data.get("fired") else None} | data.get("halted", {})
        keys = ("rule", "outcome", "action", "params", "requires", "reason", "missing")
        return engine.Decision(**{key: said[key] for key in keys}, approvers=data.get("approvers", 1))

    @cached_property
    def _older(self) -> tuple[list[Data], Mask] | None:
        if "older_history" not in self.data or self.event.request_id is None:
            return [], Mask()
        return older_entries(self.event.request_id, self.data, self.rulebook.catalog)

    @cached_property
    def history(self) -> list[Data] | None:
        """All that the decision read of `history`. None if it read none, or if some is no longer kept."""
        if "history" not in self.data or self._older is None:
            return None
        older, mask = self._older
        return [*(mask.apply(older) if self.hides_history else older), *self.data["history"]]

    @property
    def history_mask(self) -> Mask:
        """The mask for the actions that the event only refers to."""
        return self._older[1] if self._older else Mask()

    @cached_property
    def situation(self) -> engine.Situation:
        data = self.data
        return engine.Situation(
            data["intent"],
            data["entities"],
            data["context"],
            data["state"],
            now=datetime.fromisoformat(data["now"]),
            history=self.history,
            conversation=data["conversation_state"],
            run=data.get("run") or engine.Situation().run,
            dropped=dict.fromkeys(data.get("unevidenced", ()), "it had no evidence"),
            confirm_effects=bool(data.get("worn") or data.get("understood", {}).get("carried")),
            inferred=bool(data.get("inferred")),
        )


def decisions_of(agent: Agent, request_ids: Collection[UUID]) -> Iterator[Recorded]:
    events = read_steps(
        Event.objects.filter(request_id__in=request_ids, kind=Event.Kind.DECISION, agent=agent.slug)
    )
    originals = originals_of(events)
    versions = {
        version.number: version
        for version in agent.versions.filter(number__in={event.version for event in events})
    }
    for event in events:
        if event.request_id and (event.version == 0 or event.version in versions):
            yield Recorded(event, versions.get(event.version or 0), originals.get(event.request_id, {}))
