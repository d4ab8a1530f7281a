"""Totals of a replay's verdicts, and what differs between two versions' verdicts."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from django.db.models import Count, F, OuterRef, QuerySet, Subquery

from rules_app import engine
from rules_app.gate.transcripts.replay import VERDICTS
from rules_app.models import CallVerdict, TranscriptReplay, TranscriptSet, Version
from rules_app.store.versions import behaviour_of, rulebook_of

from .replays import replays_for

Calls = QuerySet[Any]

MAX_CHANGES = 100
# In an address, this stands for no rule, and for a tool that is not known.
NONE = "-"
_FREEDOM = {"refused": 0, "unknown": 0, "unconfirmed": 1, "allowed": 2}


def tool_label(rulebook: engine.Rulebook, tool: str) -> str:
    """The name of the one action that uses the tool or, failing that, the tool's own name."""
    labels = {action.label for action in rulebook.catalog.actions.values() if action.spec.tool == tool}
    return labels.pop() if tool and len(labels) == 1 else tool or "A tool that this version does not know"


def rule_label(rulebook: engine.Rulebook, rule_id: str) -> str:
    rule = rulebook.rules_by_id.get(rule_id)
    return f"{rule_id} {rule.spec.name if rule else ''}".strip() or "No rule"


@dataclass
class Totals:
    """Counts of calls. `rules` has each rule's filter, label and counts by verdict, most refused first."""

    verdicts: list[tuple[str, int]]
    rules: list[tuple[str, str, list[tuple[str, int]]]]
    unread: list[dict[str, Any]]

    @classmethod
    def of(cls, calls: Calls, rulebook: engine.Rulebook) -> "Totals":
        by_rule: dict[str, Counter[str]] = defaultdict(Counter)
        for rule, verdict, count in calls.values_list("rule", "verdict").annotate(Count("pk")):
            by_rule[rule][verdict] = count
        worst = ("refused", "unconfirmed", "unknown", "allowed")
        order = sorted(by_rule, key=lambda rule: ([-by_rule[rule][verdict] for verdict in worst], rule))
        unread = calls.exclude(unread="").values("tool", "unread").annotate(count=Count("pk"))
        return cls(
            [(verdict, sum(counts[verdict] for counts in by_rule.values())) for verdict in VERDICTS],
            [
                (
                    urlencode({"rule": rule or NONE}),
                    rule_label(rulebook, rule),
                    [(one, by_rule[rule][one]) for one in VERDICTS],
                )
                for rule in order
            ],
            [
                found | {"label": tool_label(rulebook, found["tool"])}
                for found in unread.order_by("-count", "tool", "unread")
            ],
        )

    @property
    def count(self) -> int:
        return sum(count for _, count in self.verdicts)


@dataclass
class Standing:
    """How far a set has been replayed through a version (`now`), and the one it is compared with (`was`)."""

    set: TranscriptSet
    now: TranscriptReplay | None
    was: TranscriptReplay | None
    changes: list[dict[str, Any]] = field(default_factory=list)

    @property
    def has_results(self) -> bool:
        return self.now is not None and self.now.status == TranscriptReplay.Status.DONE

    @property
    def is_compared(self) -> bool:
        return self.has_results and self.was is not None and self.was.status == TranscriptReplay.Status.DONE

    @property
    def unfinished(self) -> list[TranscriptReplay]:
        """The replays that are running, or else those that were stopped."""
        both = [one for one in dict.fromkeys([self.now, self.was]) if one]
        return [one for one in both if one.is_open] or [one for one in both if one.note][:1]

    @property
    def is_running(self) -> bool:
        return any(one.is_open for one in self.unfinished)

    @property
    def changed(self) -> int:
        return sum(change["count"] for change in self.changes)

    @property
    def left_out(self) -> int:
        """How many conversations are not compared, because either version does not accept their context."""
        return len({line for one in (self.now, self.was) if one for line in one.skipped})

    @property
    def changes_shown(self) -> list[dict[str, Any]]:
        return self.changes[:MAX_CHANGES]


def standings(sets: Collection[TranscriptSet], version: Version, against: Version | None) -> list[Standing]:
    replays = replays_for(filter(None, [version, against])).filter(set__in=sets)
    found = {(one.set_id, one.behaviour): one for one in replays}
    now, was = behaviour_of(version), behaviour_of(against) if against else ""
    return [Standing(one, found.get((one.pk, now)), found.get((one.pk, was))) for one in sets]


def changed_calls(compared: Collection[Standing]) -> Calls:
    """The calls whose verdict or rule differs, each with the other version's as `was` and `was_rule`."""
    before = CallVerdict.objects.filter(
        replay__in=[one.was for one in compared], transcript=OuterRef("transcript"), number=OuterRef("number")
    )
    calls = CallVerdict.objects.filter(replay__in=[one.now for one in compared if one.now != one.was])
    paired: Calls = calls.annotate(
        was=Subquery(before.values("verdict")), was_rule=Subquery(before.values("rule"))
    )
    return paired.filter(was__isnull=False).exclude(was=F("verdict"), was_rule=F("rule"))


def add_changes(all_standings: Collection[Standing], version: Version, against: Version) -> None:
    """Gives each standing its groups of calls that change in the same way, with the looser ones first."""
    compared = {one.set.pk: one for one in all_standings if one.is_compared}
    new, old = rulebook_of(version), rulebook_of(against)
    key = ("replay__set", "tool", "was", "was_rule", "verdict", "rule")
    counts = Counter(changed_calls(compared.values()).order_by(*key).values_list(*key).iterator())
    changes: list[dict[str, Any]] = [
        dict(zip(key, values, strict=True), count=count) for values, count in counts.most_common()
    ]
    for change in changes:
        change["query"] = urlencode({name: change[name] or NONE for name in key[1:]})
        change["loosens"] = _FREEDOM[change["verdict"]] > _FREEDOM[change["was"]]
        change["label"] = tool_label(new, change["tool"])
        change["was_label"] = rule_label(old, change["was_rule"])
        change["rule_label"] = rule_label(new, change["rule"])
    for change in sorted(changes, key=lambda one: (not one["loosens"], one["verdict"] == one["was"])):
        compared[change["replay__set"]].changes.append(change)
