"""What replay says of an incident: which release caused it, and whether a version fixes it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from audit_app.display.plurals import counted
from audit_app.models.incidents import Incident
from rules_app.authoring.versions.differences import entry_edits
from rules_app.models import Agent, Version
from rules_app.store.labels import labels_of
from rules_app.store.versions import behaviour_of, rulebook_of

from .backtest_views import results_of
from .origins import Release, descendants, turning_points
from .recorded import Recorded, decisions_of
from .replayer import replay

MAX_REQUESTS = 1000
# Finding a request's cause replays it on many versions, so fewer requests are traced.
MAX_TRACED = 200

# Each way in which requests go under a version: the result, its words, and how many.
Tally = list[tuple[str, str, int]]


@dataclass(frozen=True)
class Cause:
    """A release, and how many of the incident's requests it decided differently from the version before."""

    release: Release
    requests: int


def likely_cause(incident: Incident) -> int | None:
    """The number of the release that changed the decision of the most requests, if any did."""
    agent = Agent.objects.filter(slug=incident.agent).first()
    causes = _causes(_records(agent, incident, MAX_TRACED)) if agent else []
    return causes[0].release.version.number if causes else None


def why_no_fix(incident: Incident, number: int, cause: str) -> str:
    """Why that version cannot be the incident's fix, or an empty string if it may be."""
    fix = Version.objects.filter(agent__slug=incident.agent, number=number).first()
    records = _records(fix.agent, incident, MAX_REQUESTS) if fix else []
    if not (fix and records):
        return ""
    deciders = set(filter(None, (recorded.version for recorded in records)))
    readable = [recorded for recorded in records if not recorded.fault]
    if not readable:
        is_a_copy = {behaviour_of(version) for version in deciders} == {behaviour_of(fix)}
        return (
            f"Version {number} has the rules that decided these requests, so it cannot be the fix."
            * is_a_copy
        )
    if any(replay(recorded, rulebook_of(fix)).contrast.result != "same" for recorded in readable):
        return ""
    # A replay reuses what was understood and read, and runs nothing, so it cannot see a fix of those.
    if cause not in ("", Incident.Cause.RULE) and all(_redefines(version, fix) for version in deciders):
        return ""
    which = f"all {counted(len(readable), 'request')}" if len(readable) > 1 else "the request"
    return f"Version {number} decides {which} of this incident just as before, so it cannot be the fix."


def history_of(incident: Incident) -> dict[str, Any]:
    """The context of `authoring/replay/incident.html`, for the incident's page and its report."""
    agent = Agent.objects.select_related("live").filter(slug=incident.agent).first()
    if agent is None:
        return {}
    records, published = _records(agent, incident, MAX_REQUESTS), agent.versions.exclude(published_at=None)
    named, fix = (
        published.filter(number=number).first() if number else None
        for number in (incident.caused_in, incident.mended_in)
    )
    causes = _causes(records[:MAX_TRACED])
    if named and all(cause.release.version != named for cause in causes):
        causes.append(Cause(Release(named), 0))
    causes.sort(key=lambda cause: cause.release.version != named)
    context: dict[str, Any] = {
        "causes": causes,
        "traced": min(len(records), MAX_TRACED),
        "replayed": len(records),
    }
    if agent.live and agent.live != fix:
        context |= {"live": agent.live, "under_live": _tally(records, agent.live)}
    if fix:
        faulty = causes[0].release.version if causes else None
        # Going back to an earlier version is an edit of the faulty one, not of that version's own base.
        undone = faulty if faulty and fix.number not in descendants(faulty) else None
        backtest = fix.backtests.filter(only=None, status="done").last()
        under_fix = _tally(records, fix)
        context |= {
            "is_unfixed": _changes_any(under_fix) and not _changes_any(context.get("under_live", under_fix)),
            "fix": Release(fix, since=undone),
            "under_fix": under_fix,
            "backtest": backtest,
            "results": backtest and results_of(backtest),
        }
    return context


def _records(agent: Agent, incident: Incident, most: int) -> list[Recorded]:
    ids = list(incident.requests.order_by("-at").values_list("pk", flat=True)[:most])
    return sorted(decisions_of(agent, ids), key=lambda recorded: -recorded.event.pk)


def _causes(records: list[Recorded]) -> list[Cause]:
    turns = list(filter(None, turning_points(records)))
    examples = {turn.version: turn for turn in turns}
    counts = Counter(turn.version for turn in turns)
    return [Cause(examples[version], count) for version, count in counts.most_common()]


def _redefines(old: Version, new: Version) -> bool:
    """Whether the versions differ in more than their rules and tests."""
    edits = entry_edits(rulebook_of(old).document, rulebook_of(new).document)
    return any(edit.key[0] not in ("rules", "scenarios", "invariants") for edit in edits)


def _tally(records: list[Recorded], version: Version) -> Tally:
    rulebook, labels = rulebook_of(version), labels_of(version.agent, version)
    contrasts = (replay(recorded, rulebook).contrast for recorded in records)
    kinds = Counter(
        (one.result, "Goes just as it did" if one.result == "same" else str(one)) for one in contrasts
    )
    return [(result, labels.in_text(words), count) for (result, words), count in kinds.most_common()]


def _changes_any(tally: Tally) -> bool:
    return any(result != "same" for result, _, _ in tally)
