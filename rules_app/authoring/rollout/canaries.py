"""Canaries: a published version decides a share of conversations, and is rolled back if too many fail."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypedDict

from django.db import transaction
from django.db.models import F

from audit_app.models import RequestSummary
from rules_app import engine
from rules_app.authoring.review.publication import (
    announce_rollback,
    make_live,
    publishing,
    refuse_if_unreviewed,
)
from rules_app.authoring.review.readiness import may_go_live, refuse_if_not_ready
from rules_app.errors import Refused
from rules_app.models import Agent, Trial, Version
from rules_app.store.agents import lock_agent
from rules_app.store.trials import begin_trial, end_its_shadow, end_trial, lock_running, record_trial
from rules_app.store.versions import analysis_of, refuse_if_blocked, rulebook_of

# Rates cover only this many of a version's newest requests, so that good days cannot hide a new fault.
WINDOW = 1000
WATCHER = "Interlock"
# How the `ending` of every canary that was rolled back starts.
ROLLED_BACK = "it was rolled back"
FAILED = ("failed", "unknown")


class Limits(TypedDict):
    """A canary's settings. All but `least_requests` are percentages."""

    share: int
    most_failures: int
    most_fallbacks: int
    least_requests: int


@dataclass(frozen=True)
class Figures:
    version: Version
    requests: int
    outcomes: Counter[str]
    rules: Counter[str]
    failures: int
    fallbacks: int


def start_canary(*, version: Version, actor: str, revision: str, limits: Limits) -> Trial:
    """Start a canary. It runs real actions, so it needs the same checks and approvals as publishing.

    A version whose canary was rolled back may be tried again.
    """
    summary = f"Started {version} as a canary on {limits['share']}% of conversations"
    if version.is_open:
        with publishing(version, actor, revision) as (agent, how):
            return begin_trial(agent, version, Trial.Kind.CANARY, actor, f"{summary}, {how}", **limits)
    analysis = analysis_of(version)
    with transaction.atomic():
        agent = lock_agent(version.agent_id)
        version.agent.refresh_from_db()
        if not may_go_live(version):
            raise Refused(f"{str(version).capitalize()} cannot be a canary. Start a new draft from it.")
        refuse_if_blocked(analysis)
        refuse_if_unreviewed(version)
        refuse_if_not_ready(version)
        end_its_shadow(agent, version, actor)
        return begin_trial(agent, version, Trial.Kind.CANARY, actor, f"{summary}, again", **limits)


@transaction.atomic
def adjust_canary(*, trial: Trial, actor: str, limits: Limits) -> None:
    lock_running(trial)
    if limits["share"] > trial.share:
        refuse_if_not_ready(trial.version)
    before = {name: getattr(trial, name) for name in limits}
    if before != limits:
        Trial.objects.filter(pk=trial.pk).update(**limits)
        same = {"number": trial.version.number, "digest": trial.version.digest}
        summary = f"Adjusted {trial}, now on {limits['share']}% of conversations"
        record_trial(trial, actor, summary, same | before, same | limits)


@transaction.atomic
def promote_canary(*, trial: Trial, actor: str) -> None:
    agent = lock_running(trial)
    refuse_if_not_ready(trial.version)
    end_its_shadow(agent, trial.version, actor)
    make_live(agent, trial.version, actor, f"Promoted {trial.version} from its canary")


@transaction.atomic
def roll_back_canary(*, trial: Trial, actor: str, why: str = f"{ROLLED_BACK} by hand") -> None:
    agent = lock_running(trial)
    end_trial(agent, trial, actor, why)
    assert trial.against is not None
    announce_rollback(agent, trial.version, trial.against, why)


def figures_of(trial: Trial, version: Version) -> Figures:
    newest = RequestSummary.objects.filter(trial=trial.pk, version=version.number).order_by("-at")
    rows = list(newest.values_list("outcome", "rule", "reason", "status", named=True)[:WINDOW])
    return Figures(
        version,
        len(rows),
        Counter(row.outcome for row in rows),
        Counter(row.rule for row in rows if row.rule),
        sum(row.status in FAILED or row.reason in ("state_unavailable", "model_unavailable") for row in rows),
        sum(row.reason in ("no_match", "low_confidence") for row in rows),
    )


def watch_canaries(_: str) -> None:
    """The job that rolls back each canary with a rate above its limit."""
    for agent in Agent.objects.filter(canary__isnull=False).select_related("canary__version"):
        if agent.canary and (why := _rollback_reason(agent.canary)):
            with suppress(Refused):  # Someone has just ended it.
                roll_back_canary(trial=agent.canary, actor=WATCHER, why=why)


def count_turned_away(agent: Agent, context: Mapping[str, Any]) -> None:
    """Count an invalid call against the canary, if only the canary rejects its context."""
    trial = agent.canary
    if trial and _accepts(trial.against, context) and not _accepts(trial.version, context):
        Trial.objects.filter(pk=trial.pk).update(turned_away=F("turned_away") + 1)


def _accepts(version: Version | None, context: Mapping[str, Any]) -> bool:
    rulebook = rulebook_of(version)
    try:
        rulebook.facts(engine.Situation(context=rulebook.catalog.structures.flatten(context)))
    except engine.InvalidInput:
        return False
    return True


def _rollback_reason(trial: Trial) -> str:
    """The reason to roll the canary back, or "" if every rate is within its limit."""
    for count, total, what, limit in _rates(trial):
        if total >= trial.least_requests and 100 * count > limit * total:
            return f"{ROLLED_BACK}, as {count} of {total} {what}, and the limit is {limit}%"
    return ""


def _rates(trial: Trial) -> Iterator[tuple[int, int, str, int]]:
    """Yield each rate to check, as (count, total, description, limit in percent).

    Each action is also checked separately. Otherwise a rarely used action could fail every time unnoticed.
    """
    figures = figures_of(trial, trial.version)
    yield figures.failures, figures.requests, "requests failed", trial.most_failures
    yield figures.fallbacks, figures.requests, "requests got the fallback", trial.most_fallbacks
    requests = RequestSummary.objects.filter(trial=trial.pk, version=trial.version.number)
    if trial.turned_away:
        calls = trial.turned_away + requests.count()
        yield trial.turned_away, calls, "calls were refused as invalid", trial.most_failures
    ended = requests.filter(status__in=("succeeded", *FAILED)).order_by("-at")
    runs = list(ended.values_list("action", "status")[:WINDOW])
    failures = Counter(action for action, status in runs if status in FAILED)
    for action, count in Counter(action for action, _ in runs).items():
        yield failures[action], count, f"runs of {action} failed", trial.most_failures
