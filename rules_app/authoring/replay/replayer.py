"""Replays one recorded decision under any version.

If the record lacks something that the version needs, the result is unknown, never "the same".
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from rules_app import engine
from rules_app.gate.originals import is_masked
from rules_app.gate.screen import Proposal, under_field_names
from rules_app.gate.versions.behaviour import UNCHECKED, Behaviour, Contrast
from rules_app.gate.versions.bridge import Bridge, bridge
from rules_app.gate.versions.other_version import decisive, try_as_proposed, try_under

from .masked_values import Hidden, is_hidden
from .recorded import Recorded


@dataclass(frozen=True)
class Replay:
    """A replay's result. `evaluation` is None if the table was not reached.

    `stood_in` names the fields whose masked values were replaced by stand-ins.
    """

    contrast: Contrast
    evaluation: engine.Evaluation | None = None
    stood_in: tuple[str, ...] = ()


def replay(recorded: Recorded, rulebook: engine.Rulebook) -> Replay:
    if recorded.fault:
        return Replay(Contrast(None, doubt=recorded.fault))
    across = bridge(recorded.rulebook, rulebook)
    before = Behaviour.of(recorded.decision, across.then).across(across)
    if not recorded.reached_the_table:
        if recorded.version is None:
            return (
                _replay_as_proposed(recorded, rulebook, UNCHECKED)
                if recorded.was_observed
                else Replay(Contrast(before, before))
            )
        contrast = _before_the_table(recorded, across, before)
        if recorded.was_observed and contrast.result == "unknown":
            return _replay_as_proposed(recorded, rulebook, before)
        return Replay(contrast)
    situation, record = across.of_situation(recorded.situation), _RecordedWorld(recorded, across)
    hidden = Hidden(across.now, situation) if is_masked(recorded.event) and not recorded.original else None
    stood_in: tuple[str, ...] = ()
    if hidden:
        situation, stood_in = with_stand_ins(recorded.data, across, situation, hidden)
    situation = replace(situation, facts=record.facts_from_history() | dict(situation.facts))
    world = engine.World(record.fetch, record.history)
    contrast, evaluation = try_under(rulebook, across, before, situation, world, recorded.confidence)
    if evaluation and (after := contrast.after):
        if doubt := record.lacks(evaluation) or (
            hidden and _doubt_from_masking(rulebook, evaluation, hidden, stood_in)
        ):
            contrast = Contrast(before, doubt=doubt)
        elif stood_in:
            contrast = _contrast_ignoring_stand_ins(before, after, across, stood_in)
    return Replay(contrast, evaluation, stood_in)


def with_stand_ins(
    read: Mapping[str, Any], across: Bridge, situation: engine.Situation, hidden: Hidden
) -> tuple[engine.Situation, tuple[str, ...]]:
    """Gives a value to each field that depends on masked data, and lists those that got stand-ins.

    `read` has the decision's masked `facts`, and the fields `without_value`. A field whose definition is
    unchanged keeps its recorded value. Any other gets a sample value.
    """
    facts, stood_in = {}, []
    for name in sorted(hidden.names - situation.dropped.keys()):
        spec, old = across.now.fields[name], across.twins.get(name)
        if old in read["without_value"] or (old and old not in read["facts"]):
            continue
        value = read["facts"].get(old)
        if not old or is_hidden(value):
            stood_in.append(name)
        is_usable = old and (value is None or engine.fits(spec, value))
        facts[name] = value if is_usable else engine.sample(name, [spec])
    return replace(situation, facts=facts), tuple(stood_in)


def _doubt_from_masking(
    rulebook: engine.Rulebook, evaluation: engine.Evaluation, hidden: Hidden, stood_in: Sequence[str]
) -> str:
    """Why masking leaves the result unknown, or an empty string if it does not."""
    known = frozenset(evaluation.facts.situation.facts.keys() - set(stood_in))
    if names := decisive(rulebook, evaluation, hidden.names - known):
        return f"It depends on {', '.join(sorted(names))}, which the record masks."
    checks = [check.expression for check in evaluation.action.prechecks] if evaluation.action else []
    if any(hidden.read_by(check.source, check.reads, known) for check in checks):
        return "A precheck reads a value that the record masks."
    return ""


def _contrast_ignoring_stand_ins(
    before: Behaviour, after: Behaviour, across: Bridge, stood_in: Sequence[str]
) -> Contrast:
    """Compares two decisions. A masked value that is only passed on does not count as a change."""
    kept = {
        name: value
        for name, value in before.params.items()
        if name in stood_in and name in across.twins and name in after.params
    }
    if is_hidden(before.params.get("content")) and before.rule == after.rule and "content" in after.params:
        kept["content"] = before.params["content"]
    return Contrast(before, replace(after, params=after.params | kept))


def _replay_as_proposed(recorded: Recorded, rulebook: engine.Rulebook, before: Behaviour) -> Replay:
    """Replays an observed call that no table saw. The record has its arguments and context, but no state."""
    data, catalog = recorded.data, rulebook.catalog
    proposal = Proposal(data["proposed"]["tool"], data["proposed"]["arguments"])
    declared = {name.partition(".")[0] for name in catalog.fields} | catalog.fields.keys()
    context = {name: value for name, value in data["context"].items() if name in declared}
    if is_hidden([proposal.intent, under_field_names(proposal, catalog).entities, context]):
        return Replay(Contrast(before, doubt="It has values that the record masks."))
    situation = engine.Situation(
        context=context,
        conversation=data["conversation_state"],
        now=recorded.event.at,
    )
    contrast, evaluation = try_as_proposed(
        rulebook, before, proposal, situation, engine.World(_unread, _unread)
    )
    if evaluation and evaluation.decision.lacks_value:
        gaps = evaluation.facts.gaps
        unread = {name for name, gap in gaps.items() if gap.unavailable and name not in catalog.fields}
        if recorded.version:  # It kept only the context that it declared.
            unread |= {
                name for name in evaluation.decision.missing if catalog.fields[name].source == "context"
            }
        if unread:
            contrast = Contrast(
                before, doubt=f"It needs {', '.join(sorted(unread))}, which was not read then."
            )
    return Replay(contrast, evaluation)


def _unread(*_: object) -> Any:
    raise engine.Unavailable("the record does not have it")


def _before_the_table(recorded: Recorded, across: Bridge, before: Behaviour) -> Contrast:
    """The result for a request that never reached the table.

    It is the same, unless this version might have understood or accepted the request.
    """
    then, now, confidence = across.then, across.now, recorded.confidence
    more_intents = not now.aliases.keys() <= then.aliases.keys() or (bool(then.intents) and not now.intents)
    more_fields = now.fields.keys() - then.fields.keys()
    if before.stopped_by in ("low_confidence", "no_match"):
        sure_now = now.settings.confidence_threshold <= confidence < then.settings.confidence_threshold
        if more_intents or sure_now:
            return Contrast(before, doubt="It was not understood then, but this version might understand it.")
    elif before.stopped_by == "refused" and confidence is None and (more_intents or more_fields):
        return Contrast(before, doubt="It was refused for a tool or argument that this version might know.")
    return Contrast(before, before)


class _RecordedWorld:
    """Answers the engine's reads from the record. A read that failed or was never made is unavailable."""

    def __init__(self, recorded: Recorded, across: Bridge) -> None:
        self._data, self._history, self._across = recorded.data, recorded.history, across

    def fetch(self, calls: Sequence[engine.Call]) -> list[Any]:
        raise engine.Unavailable("the record has no result for it")

    def history(self, subject: Any) -> list[dict[str, Any]]:
        then, now = (one.history_days for one in (self._across.then, self._across.now))
        if self._history is None or not self._has_what_is_read:
            raise engine.Unavailable("the record does not have it")
        since = datetime.fromisoformat(self._data["now"]) - timedelta(days=now)
        entries = [self._across.of_past_action(entry) for entry in self._history]
        if now == then:
            return entries
        return [one for one in entries if is_hidden(one["at"]) or datetime.fromisoformat(one["at"]) >= since]

    @property
    def _has_what_is_read(self) -> bool:
        """Whether the decision read as much of the history as the other version does."""
        then, now = self._across.then, self._across.now
        if "history" not in self._across.twins or now.history_days > then.history_days:
            return False
        if not self._data.get("history_narrowed"):
            return True
        was_called: dict[str | None, str] = {new: old for old, new in self._across.actions.items()}
        return all(
            days <= then.history_days_of(was_called.get(action, action))
            for action, days in now.history_days_by_action.items()
        )

    def facts_from_history(self) -> dict[str, Any]:
        """If earlier actions are no longer kept: the recorded fields that read them, and read them alike."""
        then, now = self._across.then, self._across.now
        is_lost = self._history is None and "history" in self._data
        if (
            not is_lost
            or now.history_days != then.history_days
            or self._across.actions
            or self._across.fields
        ):
            return {}
        facts, twins = self._data["facts"], self._across.twins
        readers = (name for name, expression in now.expressions.items() if "history" in expression.reads)
        return {
            name: facts[twins[name]]
            for name in readers
            if twins.get(name) in facts and not is_hidden(facts[twins[name]])
        }

    def lacks(self, evaluation: engine.Evaluation) -> str:
        if evaluation.decision.reason != "state_unavailable":
            return ""
        facts = evaluation.facts
        failed = [
            name for name, gap in facts.gaps.items() if gap.unavailable and name not in facts.catalog.fields
        ]
        unread = [name for name in failed if self._across.twins.get(name) not in self._data["without_value"]]
        return f"It needs {', '.join(sorted(unread))}, which was not read in this way then." if unread else ""
