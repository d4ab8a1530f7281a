"""Whether a version's time in shadow allows it to decide real requests.

It needs as many reviewed days as the agent requires, and must not repeat a decision that people marked wrong.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from django.db.models import F
from more_itertools import chunked

from audit_app.display.plurals import counted
from rules_app import engine
from rules_app.authoring.replay.masked_values import is_hidden
from rules_app.authoring.replay.recorded import Recorded, decisions_of
from rules_app.authoring.replay.replayer import replay
from rules_app.errors import Refused
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Comparison, ReviewedDay, Trial, Version
from rules_app.store.versions import behaviour_of, rulebook_of

_BATCH = 200


class ShadowStanding(TypedDict):
    """A version's results in shadow.

    `days` counts its reviewed days. `wrong` counts the decisions marked wrong that it would make again, and
    `wrong_in` is the id of the newest shadow with such a mark. `in_doubt` counts marks from before an edit
    whose requests cannot be replayed to see whether the edit fixed them. `possible` says whether it can run
    in shadow.
    """

    days: int
    needed: int
    lacking: int
    wrong: int
    in_doubt: int
    wrong_in: int | None
    possible: bool


def shadows_of(version: Version) -> list[Trial]:
    """The version's shadows that ran with the same behaviour as it has now."""
    return list(version.trials.filter(kind=Trial.Kind.SHADOW, behaviour=behaviour_of(version)))


def may_go_live(version: Version) -> bool:
    """Whether the version is open, or is a running or rolled-back canary based on the live version."""
    was_canary = version.status == Version.Status.PUBLISHED and not version.was_live
    return version.is_open or (was_canary and version.base_id == version.agent.live_id)


def shadow_standing(version: Version) -> ShadowStanding:
    """Sum up a version's results in shadow. A wrong mark counts against any version that decides alike."""
    agent = version.agent
    days = ReviewedDay.objects.filter(trial__in=shadows_of(version)).values("day").distinct().count()
    needed = agent.shadow_days if agent.live_id else 0
    wrong, in_doubt = marks_against(version)
    needed = max(needed, 1) if in_doubt else needed
    return {
        "days": days,
        "needed": needed,
        "lacking": max(0, needed - days),
        "wrong": len(wrong),
        "in_doubt": len(in_doubt),
        "wrong_in": max((mark.trial_id for mark in wrong), default=None),
        "possible": bool(agent.live_id or agent.observing) and may_go_live(version),
    }


def refuse_if_not_ready(version: Version) -> None:
    """Refuse a version that lacks reviewed days in shadow, or repeats a decision marked wrong.

    Every step that gives a version more real requests calls this, with the agent locked.
    """
    version.agent.refresh_from_db()
    standing = shadow_standing(version)
    if wrong := standing["wrong"]:
        raise Refused(
            f"In shadow, people marked {counted(wrong, 'decision')} of these rules wrong. "
            "Fix the rules, or have a reviewer correct the marks."
        )
    if lacking := standing["lacking"]:
        doubt = " The record cannot tell whether its edits fix the decisions that were marked wrong."
        why = doubt if standing["in_doubt"] else ""
        raise Refused(f"This version needs {counted(lacking, 'more reviewed day')} in shadow first.{why}")


def marks_against(version: Version) -> tuple[list[Comparison], list[Comparison]]:
    """Find the decisions marked wrong in shadow that matter for a version.

    Returns those that it would make again, and those from its own shadows that cannot be replayed.
    """
    agent, behaviour = version.agent, behaviour_of(version)
    if version.was_live or (agent.live and behaviour_of(agent.live) == behaviour):
        return [], []
    marks = Comparison.objects.filter(trial__agent=agent, result="different", right=False)
    repeated, in_doubt = list(marks.filter(trial__behaviour=behaviour)), list[Comparison]()
    earlier = marks.filter(trial__against=agent.live) | marks.filter(trial__version=version)
    earlier = earlier.exclude(trial__behaviour=behaviour).annotate(version_id=F("trial__version"))
    for batch in chunked(earlier, _BATCH):
        decisions = decisions_of(agent, [mark.request_id for mark in batch])
        records = {recorded.event.request_id: recorded for recorded in decisions}
        for mark in batch:
            repeats = _repeats(rulebook_of(version), mark, records.get(mark.request_id))
            if repeats:
                repeated.append(mark)
            elif repeats is None and mark.version_id == version.pk:
                in_doubt.append(mark)
    return repeated, in_doubt


def _repeats(rulebook: engine.Rulebook, mark: Comparison, recorded: Recorded | None) -> bool | None:
    """Whether `rulebook` would repeat the marked decision, or None if the record cannot tell.

    The record keeps the shadow's decision only as a description and parameters, so those are compared.
    """
    if recorded is None or recorded.fault or "shadow" not in recorded.data:
        return None
    contrast = replay(recorded, rulebook).contrast
    if contrast.after is None:
        return None
    after, renames = contrast.after, bridge(recorded.rulebook, rulebook)

    def wordings() -> Iterator[str]:
        yield str(contrast)
        for name, action in renames.then.actions.items():
            if renames.actions.get(name, name) == after.action:
                yield str(replace(contrast, after=replace(after, label=action.title)))

    shadow_params = renames.of_fields(recorded.data.get("shadow_params", {}))
    shared = (
        name for name in shadow_params.keys() & after.params.keys() if not is_hidden(shadow_params[name])
    )
    return mark.change in wordings() and all(shadow_params[name] == after.params[name] for name in shared)
