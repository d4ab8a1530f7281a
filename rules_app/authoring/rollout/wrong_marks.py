"""Which of the decisions that people marked wrong in shadow a version would still make."""

from collections.abc import Iterator
from dataclasses import replace

from django.db.models import F
from more_itertools import chunked

from rules_app import engine
from rules_app.authoring.replay.hidden import is_hidden
from rules_app.authoring.replay.recorded import Recorded, decisions_of
from rules_app.authoring.replay.replays import replay
from rules_app.gate.versions.bridge import bridge
from rules_app.models import Comparison, Version
from rules_app.store.checks import behaviour_of
from rules_app.store.versions import rulebook_of

_BATCH = 200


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
