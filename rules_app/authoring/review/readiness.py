"""x"""

from collections.abc import Iterator
from dataclasses import replace
from typing import TypedDict

from django.db.models import F
from more_itertools import chunked

from audit_app.display.plurals import counted
from rules_app import engine
from rules_app.authoring.replay.hidden import is_hidden
from rules_app.authoring.replay.recorded import Recorded, decisions_of
from rules_app.authoring.replay.replays import replay
from rules_app.errors import Refused
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Comparison, ReviewedDay, Trial, Version
from rules_app.store.checks import behaviour_of
from rules_app.store.versions import rulebook_of

_BATCH = 200


class Standing(TypedDict):
    """A version's reviewed days in shadow, its marks of wrong, and the newest shadow that has one.

    `in_doubt` are marks from before an edit, whose requests cannot be replayed to see if they are mended.
    """

    days: int
    needed: int
    lacking: int
    wrong: int
    in_doubt: int
    wrong_in: int | None
    possible: bool


def shadows_of(version: Version) -> list[Trial]:
    """Those in which it did just what it does now."""
    return list(version.trials.filter(kind=Trial.Kind.SHADOW, behaviour=behaviour_of(version)))


def may_go_live(version: Version) -> bool:
    """It is a draft, or a canary of the live version that is running or was rolled back."""
    was_canary = version.status == Version.Status.PUBLISHED and not version.was_live
    return version.is_open or (was_canary and version.base_id == version.agent.live_id)


def shadow_standing(version: Version) -> Standing:
    """A mark of wrong holds for every version that decides that request in the same way."""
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
        "possible": bool(agent.live_id) and may_go_live(version),
    }


def refuse_if_unproven(version: Version) -> None:
    """Every step that gives a version more real requests asks this, with its agent locked."""
    version.agent.refresh_from_db()
    standing = shadow_standing(version)
    if wrong := standing["wrong"]:
        raise Refused(
            f"In shadow, people marked {counted(wrong, 'decision')} of these rules wrong. "
            "Mend the rules, or have a reviewer correct the marks."
        )
    if lacking := standing["lacking"]:
        why = " The record cannot tell whether its edits mend what was marked wrong." * bool(
            standing["in_doubt"]
        )
        raise Refused(f"This version needs {counted(lacking, 'more reviewed day')} in shadow first.{why}")


def marks_against(version: Version) -> tuple[list[Comparison], list[Comparison]]:
    """Those that it would earn again, and those of its own for which the record cannot tell."""
    agent, behaviour = version.agent, behaviour_of(version)
    if agent.live is None or version.was_live or behaviour_of(agent.live) == behaviour:
        return [], []
    marks = Comparison.objects.filter(trial__agent=agent, result="different", right=False)
    repeated, in_doubt = list(marks.filter(trial__behaviour=behaviour)), list[Comparison]()
    earlier = marks.filter(trial__against=agent.live) | marks.filter(trial__version=version)
    earlier = earlier.exclude(trial__behaviour=behaviour).annotate(version_id=F("trial__version"))
    for some in chunked(earlier, _BATCH):
        records = {one.event.request_id: one for one in decisions_of(agent, [one.request_id for one in some])}
        for mark in some:
            repeats = _repeats(rulebook_of(version), mark, records.get(mark.request_id))
            if repeats:
                repeated.append(mark)
            elif repeats is None and mark.version_id == version.pk:
                in_doubt.append(mark)
    return repeated, in_doubt


def _repeats(rulebook: engine.Rulebook, mark: Comparison, recorded: Recorded | None) -> bool | None:
    """None if the record cannot tell. It keeps the shadow's decision as words, with its parameters."""
    if recorded is None or recorded.fault or "shadow" not in recorded.data:
        return None
    contrast = replay(recorded, rulebook).contrast
    if contrast.after is None:
        return None
    after, across = contrast.after, bridge(recorded.rulebook, rulebook)

    def wordings() -> Iterator[str]:
        yield str(contrast)
        for name, action in across.then.actions.items():
            if across.actions.get(name, name) == after.action:
                yield str(replace(contrast, after=replace(after, label=action.title)))

    then = across.of_fields(recorded.data.get("shadow_params", {}))
    shared = (name for name in then.keys() & after.params.keys() if not is_hidden(then[name]))
    return mark.change in wordings() and all(then[name] == after.params[name] for name in shared)
