"""Stored versions: a rulebook as rows and back, what is computed from it, and recording changes to it."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import groupby
from operator import itemgetter
from threading import Lock
from typing import Any, Generic, TypeVar
from uuid import UUID

from django.db.models import QuerySet

from audit_app.recording.events import Change, record_change
from rules_app import engine
from rules_app.errors import Refused
from rules_app.models import Agent, Entry, Version

SECTIONS = (*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS)
CATALOG_SECTIONS = ("settings", "policy", *engine.NAMED_SECTIONS)
_UNORDERED = set(engine.NAMED_SECTIONS) - set(engine.COLUMN_SECTIONS)
_DRAFTS_KEPT = 8
_ONLY_SHOWN = {"intents": "label", "fields": "label", "tables": "label", "lookups": "sample"}

Data = dict[str, Any]
_Stored = tuple[str, str, str]  # An entry's section, name and body.
T = TypeVar("T")


class PerRevision(Generic[T]):
    """Caches a function of a version until the version is edited, which changes its revision.

    It keeps `size` results, and `per_agent` more for each agent.
    """

    def __init__(self, compute: Callable[[Version], T], size: int, per_agent: int = 0) -> None:
        self._compute, self._size, self._per_agent = compute, size, per_agent
        self._cache: OrderedDict[UUID, T] = OrderedDict()
        self._lock = Lock()

    def __call__(self, version: Version) -> T:
        with self._lock:
            if version.revision in self._cache:
                self._cache.move_to_end(version.revision)
                return self._cache[version.revision]
        result = self._compute(version)
        # If an edit landed meanwhile, the result belongs to another revision.
        if Version.objects.filter(pk=version.pk, revision=version.revision).exists():
            self.keep(version, result)
        return result

    def keep(self, version: Version, result: T) -> None:
        needs_more = self._per_agent and len(self._cache) >= self._size
        most = self._size + (self._per_agent * Agent.objects.count() if needs_more else 0)
        with self._lock:
            self._cache[version.revision] = result
            if len(self._cache) > most:
                self._cache.popitem(last=False)


def assemble(entries: Iterable[Entry]) -> Data:
    """Builds a document from entries. Every section is present, so the engine infers none."""
    return _joined((entry.section, entry.name, entry.data) for entry in entries)


def _joined(parts: Iterable[tuple[str, str, Data]]) -> Data:
    document: Data = {key: {} if key in engine.NAMED_SECTIONS else [] for key in SECTIONS}
    for section, name, part in parts:
        if section == "settings":
            document |= part
        elif section in engine.NAMED_SECTIONS:
            document[section][name] = part
        else:
            document[section].append(part)
    return document


def take_apart(document: Data) -> Iterator[Entry]:
    """Splits a validated document into unsaved entries."""
    for section, name, position, part in _parts(document):
        yield Entry(section=section, name=name, position=position, body=engine.dump_json(part))


def _parts(document: Data) -> Iterator[tuple[str, str, int, Data]]:
    yield "settings", "", 0, {key: value for key, value in document.items() if key not in SECTIONS}
    for section in SECTIONS:
        parts = document.get(section, [])
        named = parts.items() if isinstance(parts, dict) else ((part.get("id", ""), part) for part in parts)
        yield from ((section, name, position, part) for position, (name, part) in enumerate(named))


def documents_beside(document: Data, versions: Iterable[Version]) -> Iterator[Data]:
    """The versions' documents, newest first and only to read. They share entries with `document` if equal.

    So an entry is parsed once, and a comparison sees at a glance that it is the same.
    """
    parsed = {engine.dump_json(part): part for _, _, _, part in _parts(document)}
    entries = Entry.objects.filter(version__in=versions).order_by("-version_id", "section", "position")
    rows = entries.values_list("version_id", "section", "name", "body").iterator()
    for _, of_one in groupby(rows, itemgetter(0)):
        stored = [row[1:] for row in of_one]
        parsed |= {body: Entry(body=body).data for _, _, body in stored if body not in parsed}
        yield _joined((section, name, parsed[body]) for section, name, body in stored)


def excerpt(version: Version, entries: Iterable[Entry] = ()) -> engine.Rulebook:
    """Compiles the version's catalog with only these entries, so the cost does not grow with the table."""
    listed = list(entries)
    others = [(entry.section, entry.name, entry.body) for entry in listed if entry.section != "rules"]
    catalog = _stored(version.entries.filter(section__in=CATALOG_SECTIONS))
    rules = (entry.data for entry in listed if entry.section == "rules")
    return engine.with_rules(_without_rules((*catalog, *others)), rules, whole=False)


def _stored(entries: QuerySet[Entry]) -> list[_Stored]:
    return list(entries.values_list("section", "name", "body"))


def _assembled(stored: Iterable[_Stored]) -> Data:
    return assemble(Entry(section=section, name=name, body=body) for section, name, body in stored)


@lru_cache(maxsize=_DRAFTS_KEPT)
def _without_rules(stored: tuple[_Stored, ...]) -> engine.Rulebook:
    return engine.build(_assembled(stored))


def holding(rulebook: engine.Rulebook, versions: Iterable[Version]) -> Version | None:
    """The first of these versions that has this very rulebook. Only one that looks the same is compiled."""
    wanted = _by_place((one.section, one.name, one.body) for one in take_apart(rulebook.document))

    def may_hold(version: Version) -> bool:
        bodies = _by_place(_stored(version.entries.all()))
        return bodies.keys() == wanted.keys() and all(
            body == wanted[place] or Entry(body=body).data == Entry(body=wanted[place]).data
            for place, body in bodies.items()
        )

    return next(
        (one for one in filter(may_hold, versions) if rulebook_of(one).digest == rulebook.digest), None
    )


def _by_place(stored: Iterable[_Stored]) -> dict[tuple[str, str, int], str]:
    """Each body by its section, its name and, where order counts, its number.

    The order of the fields says which is asked for first, though the digest ignores it.
    """
    return {
        (section, name if section in engine.NAMED_SECTIONS else "", 0 if section in _UNORDERED else at): body
        for section, entries in groupby(stored, itemgetter(0))
        for at, (_, name, body) in enumerate(entries)
    }


def _compile(version: Version) -> engine.Rulebook:
    return engine.build(assemble(Entry.objects.filter(version=version)))


@dataclass(frozen=True)
class _Compiled:
    """A compiled draft. `rules` are keyed by their stored text, and `others` are all the other entries."""

    rulebook: engine.Rulebook
    rules: dict[str, engine.Rule]
    others: list[_Stored]


class _DraftCompiler:
    """Compiles one draft again and again, keeping what still holds from the last time."""

    _last: _Compiled | None = None

    def compile(self, stored: list[_Stored]) -> engine.Rulebook:
        bodies = [body for section, _, body in stored if section == "rules"]
        others, last = [entry for entry in stored if entry[0] != "rules"], self._last
        rules = [(last and last.rules.get(body)) or Entry(body=body).data for body in bodies]
        if last and last.others == others:
            rulebook = engine.with_rules(last.rulebook, rules)
        else:
            earlier = last.rulebook.catalog if last else None
            rulebook = engine.build(_assembled(others) | {"rules": rules}, earlier)
        self._last = _Compiled(rulebook, dict(zip(bodies, rulebook.rules, strict=True)), others)
        return rulebook


@lru_cache(maxsize=_DRAFTS_KEPT)
def _compiler_of(version_id: int) -> _DraftCompiler:
    return _DraftCompiler()


def compile_draft(version: Version) -> engine.Rulebook:
    """Compiles the entries as they are now, which may be in the middle of an edit."""
    return _compiler_of(version.pk).compile(_stored(Entry.objects.filter(version=version)))


# Drafts change often, so they have their own cache and cannot evict a live version.
_published = PerRevision(_compile, size=128, per_agent=1)
_drafts = PerRevision(compile_draft, size=_DRAFTS_KEPT)


@cache
def _no_rules() -> engine.Rulebook:
    return engine.build({"fields": {}, "rules": []})


def rulebook_of(version: Version | None) -> engine.Rulebook:
    """A call that was observed with no version has an empty rulebook."""
    if version is None:
        return _no_rules()
    return (_published if version.status == Version.Status.PUBLISHED else _drafts)(version)


analysis_of = PerRevision(lambda version: engine.analyze(rulebook_of(version)), size=16)


def refuse_if_blocked(analysis: engine.Analysis) -> None:
    if analysis.blocking:
        raise Refused(
            "It cannot be published until these are fixed:", tuple(f.message for f in analysis.blocking)
        )


def _behaviour(version: Version) -> str:
    document: Data = engine.without_policy(rulebook_of(version).document) | {
        "scenarios": [],
        "invariants": [],
    }
    for section in document.keys() & _ONLY_SHOWN:
        document[section] = {
            name: {key: value for key, value in entry.items() if key != _ONLY_SHOWN[section]}
            for name, entry in document[section].items()
        }
    return engine.digest_of(document)


# A digest of how a version decides. Checks, labels, samples and the written policy change no decision.
behaviour_of = PerRevision(_behaviour, size=128)


def record_on(version: Version, actor: str, summary: str, changes: Sequence[Change] = ()) -> None:
    """Adds an entry about this version to the change log."""
    record_change(
        actor=actor, agent=version.agent.slug, version=version.number, summary=summary, changes=changes
    )
