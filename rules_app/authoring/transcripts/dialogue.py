"""One transcript as its page shows it: masked, with a verdict and a lit row beside each call."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rules_app import engine
from rules_app.authoring.grid.traced import MAX_ROWS, TracedGrid, traced_grid
from rules_app.gate.transcripts.calls import RecordedCall, calls_in
from rules_app.gate.transcripts.files import Transcript
from rules_app.gate.transcripts.replay import ReplayedCall, replay
from rules_app.labels import labelled
from rules_app.store.labels import labels_in

from .masks import as_data, mask_of
from .replays import is_known, unread_by
from .results import rule_label, tool_label


@dataclass(frozen=True)
class ShownCall:
    """A conversation's `number`th call. `was` is the other version's verdict and rule, if they differ."""

    number: int
    label: str
    arguments: Any
    result: Any
    values_by_label: list[tuple[str, str]]
    verdict: str = ""
    reason: str = ""
    effect: bool = False
    unread: tuple[str, ...] = ()
    reached_the_table: bool = False
    row: TracedGrid | None = None
    was: tuple[str, str] | None = None

    @property
    def is_plain_read(self) -> bool:
        return self.verdict == "allowed" and not self.effect


@dataclass(frozen=True)
class ShownMessage:
    role: str
    text: Any
    calls: list[ShownCall] = field(default_factory=list)


class Dialogue:
    """A transcript under `rulebook`, compared with `against`. It masks what any of `guarding` would too.

    `problem` says why the transcript cannot be replayed, if it cannot. Its calls then have no verdicts.
    """

    def __init__(
        self,
        transcript: Transcript,
        rulebook: engine.Rulebook,
        against: engine.Rulebook | None = None,
        guarding: Collection[engine.Rulebook] = (),
    ) -> None:
        self._transcript, self._rulebook, self._against = transcript, rulebook, against
        rulebooks = {id(one): one for one in (rulebook, against, *guarding) if one}
        tried = {key: _replay(one, transcript) for key, one in rulebooks.items()}
        self.replayed, problem = tried[id(rulebook)]
        self._before = tried[id(against)][0] if against else []
        everything = [call for calls, _ in tried.values() for call in calls]
        self.mask = mask_of(transcript, rulebooks.values(), everything)
        self.id, self.problem = self.mask.apply([transcript.id, problem])
        self.labels = labels_in(rulebook)
        self.context, self.now = self.mask.by_name(transcript.context), transcript.now

    @cached_property
    def messages(self) -> list[ShownMessage]:
        """The messages in order. A call's result is with the call."""
        messages = self._transcript.messages
        calls = calls_in(messages, self._rulebook.catalog.aliases)
        results = {call.result_position for call in calls}
        shown = {
            position: ShownMessage(message["role"], self._masked(message["content"]))
            for position, message in enumerate(messages)
            if position not in results
        }
        for index, call in enumerate(calls):
            shown[call.position].calls.append(self._call(index, call))
        return list(shown.values())

    @property
    def notable(self) -> list[ShownCall]:
        """The calls that change something, are not allowed, or are decided differently."""
        calls = (call for message in self.messages for call in message.calls if call.verdict)
        return [call for call in calls if call.was or not call.is_plain_read]

    def grid(self, call: ReplayedCall, most: int = MAX_ROWS) -> TracedGrid | None:
        """The table as the call met it. Its cells are marked by the real values, and show masked ones."""
        if call.plan.ruling is None:
            return None
        facts = call.plan.ruling.evaluation.facts
        values = facts.field_values()
        masked = self.mask.by_name(values)
        reading = engine.Reading(
            masked, facts.gaps, engine.accepting(self._rulebook, values, masked), facts.rows
        )
        return traced_grid(self._rulebook, reading, call.rule, most)

    def _call(self, index: int, call: RecordedCall) -> ShownCall:
        known = is_known(self._rulebook.catalog, call.tool)
        label = tool_label(self._rulebook, call.tool) if known else self.mask.apply(call.tool)
        arguments = self._masked(call.arguments)
        recorded = (
            index + 1,
            label,
            arguments,
            self._masked(call.result),
            self._by_label(call.tool, arguments),
        )
        if not self.replayed:
            return ShownCall(*recorded)
        now, was = self.replayed[index], None
        if self._against and self._before:
            before = self._before[index]
            if (before.verdict, before.rule) != (now.verdict, now.rule):
                was = (before.verdict, rule_label(self._against, before.rule or ""))
        return ShownCall(
            *recorded,
            verdict=now.verdict,
            reason=self.mask.apply(now.reason),
            effect=now.is_write,
            unread=unread_by(now),
            reached_the_table=now.plan.ruling is not None,
            row=self.grid(now, most=1) if now.rule else None,
            was=was,
        )

    def _by_label(self, tool: str, arguments: Any) -> list[tuple[str, str]]:
        """A call's arguments under the labels of the fields that the tool's action sends as them."""
        catalog = self._rulebook.catalog
        sent = (name for one in catalog.actions.values() if one.spec.tool == tool for name in one.spec.params)
        fields = {catalog.fields[name].argument or name: name for name in sent}
        given: dict[str, Any] = arguments if isinstance(arguments, dict) else {}
        return [
            pair for key, value in given.items() for pair in labelled({fields.get(key, key): value}, catalog)
        ]

    def _masked(self, text: Any) -> Any:
        return self.mask.apply(as_data(text))


def masked_id(transcript: Transcript, rulebooks: Collection[engine.Rulebook]) -> str:
    """A conversation's id, for a list. It saves the replay that a whole `Dialogue` makes."""
    return str(mask_of(transcript, rulebooks).apply(transcript.id))


def _replay(rulebook: engine.Rulebook, transcript: Transcript) -> tuple[list[ReplayedCall], str]:
    try:
        return replay(rulebook, transcript), ""
    except engine.InvalidInput as error:
        return [], str(error)
