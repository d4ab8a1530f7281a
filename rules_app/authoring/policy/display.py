"""A version's clauses as the pages show them: with links to what cites them, and their recent requests."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from difflib import SequenceMatcher
from functools import cached_property
from urllib.parse import urlencode

from django.utils import timezone

from audit_app.models import Event, RequestSummary
from rules_app import engine
from rules_app.models import Entry, Version
from rules_app.store.versions import PerRevision, rulebook_of

RECENT_DAYS = 30
RECENT_REQUESTS = 2000
STANDINGS = {
    "covered": "Covered",
    "uncovered": "Uncovered",
    "set_aside": "Set aside",
    "withdrawn": "Withdrawn",
}
_TONES = {"covered": "passed", "uncovered": "warning", "set_aside": "", "withdrawn": "removed"}


def _coverage(version: Version) -> list[engine.CoveredClause]:
    rulebook = rulebook_of(version)
    dead = engine.dead_rule_ids(rulebook) if rulebook.policy else None
    return engine.Policy(rulebook).coverage(rulebook_of(version.base), dead or ())


def _to_review(version: Version) -> list[engine.CoveredClause]:
    if not version.entries.filter(section="policy").exists():
        return []
    return engine.Policy(rulebook_of(version)).to_review(rulebook_of(version.base))


coverage_of = PerRevision(_coverage, size=16)
to_review_in = PerRevision(_to_review, size=64)


@dataclass(frozen=True)
class ShownCiter:
    pages: "PolicyPages"
    citer: engine.Citer
    is_idle: bool = False

    @property
    def title(self) -> str:
        return engine.citer_title(self.pages.rulebook, self.citer)

    @property
    def words(self) -> str:
        return engine.citer_words(self.pages.rulebook, self.citer)

    @property
    def url(self) -> str:
        version, section, name = self.pages.version, self.citer.section, self.citer.name
        if section == "rules":
            return f"{version.url('rules')}?{urlencode({'rule': name})}"
        if section == "tables":
            return f"{version.url('values')}?{urlencode({'table': name})}"
        return version.url("entry", section, self.pages.entries[section, name].pk)

    @property
    def clauses(self) -> list[engine.ClauseSpec]:
        return self.pages.policy.clauses_of([self.citer])


@dataclass(frozen=True)
class ShownClause:
    pages: "PolicyPages"
    covered: engine.CoveredClause
    heading: str = ""

    @property
    def spec(self) -> engine.ClauseSpec:
        return self.covered.spec

    @property
    def entry(self) -> Entry:
        return self.pages.entries["policy", self.spec.id]

    @property
    def url(self) -> str:
        return self.pages.version.url("clause", self.entry.pk)

    @property
    def standing(self) -> str:
        return STANDINGS[self.covered.standing]

    @property
    def tone(self) -> str:
        return _TONES[self.covered.standing]

    @property
    def citers(self) -> list[ShownCiter]:
        return [ShownCiter(self.pages, one, one in self.covered.idle) for one in self.covered.citers]

    @property
    def failing(self) -> int:
        return sum(not result.passed for result in self.covered.scenarios.values())

    @property
    def hits(self) -> list[Event]:
        return self.pages.hits[self.spec.id]

    @property
    def rewording(self) -> list[tuple[str, str]]:
        """The earlier wording against the present one: runs of words that are `del`, `ins` or unmarked."""
        old, new, runs = self.covered.was.split(), self.spec.text.split(), []
        for change, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
            runs.append(("" if change == "equal" else "del", " ".join(old[start:end])))
            runs.append(("ins", "" if change == "equal" else " ".join(new[new_start:new_end])))
        return [(mark, words) for mark, words in runs if words]


class PolicyPages:
    """What the pages of one version's policy share. Each part is read only if a page shows it."""

    def __init__(self, version: Version) -> None:
        self.version = version

    @cached_property
    def rulebook(self) -> engine.Rulebook:
        return rulebook_of(self.version)

    @cached_property
    def policy(self) -> engine.Policy:
        return engine.Policy(self.rulebook)

    @cached_property
    def clauses(self) -> list[ShownClause]:
        """A clause with no heading is shown under that of the one before."""
        shown, heading = [], ""
        for clause in coverage_of(self.version):
            heading = clause.spec.heading or heading
            shown.append(ShownClause(self, clause, heading))
        return shown

    @cached_property
    def to_review(self) -> list[ShownClause]:
        return [ShownClause(self, clause) for clause in to_review_in(self.version)]

    @cached_property
    def entries(self) -> dict[tuple[str, str], Entry]:
        entries = self.version.entries.filter(section__in=("policy", "actions"))
        return {(entry.section, entry.name): entry for entry in entries}

    @cached_property
    def recent(self) -> list[Event]:
        """The agent's latest decisions, by any of its versions."""
        since = timezone.now() - timedelta(days=RECENT_DAYS)
        requests = RequestSummary.objects.filter(agent=self.version.agent.slug, at__gte=since).order_by("-at")
        ids = requests.values("pk")[:RECENT_REQUESTS]
        return list(Event.objects.filter(request_id__in=ids, kind=Event.Kind.DECISION).order_by("-pk"))

    @cached_property
    def hits(self) -> dict[str, list[Event]]:
        """For each clause, the recent decisions made by something that cites it in this version."""
        found = defaultdict(list)
        for event in self.recent if self.policy.cited_ids else ():
            for clause in () if event.was_edited else self.policy.clauses_of(self.policy.behind(event.data)):
                found[clause.id].append(event)
        return found

    @property
    def hits_note(self) -> str:
        scope = f"the last {RECENT_DAYS} days"
        return f"the latest {RECENT_REQUESTS:,} requests" if len(self.recent) >= RECENT_REQUESTS else scope
