"""A version's rulebook as rows, and back."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from threading import Lock
from typing import Any, Generic, TypeVar
from uuid import UUID

from rules_app import engine
from rules_app.models import Entry, Version

SECTIONS = (*engine.NAMED_SECTIONS, *engine.LISTED_SECTIONS)
CATALOG_SECTIONS = ("settings", *engine.NAMED_SECTIONS)
_DRAFTS_KEPT = 8

Data = dict[str, Any]
T = TypeVar("T")


class PerRevision(Generic[T]):
    """Keeps what was worked out from a version until it is edited. An edit changes its revision."""

    def __init__(self, work: Callable[[Version], T], size: int) -> None:
        self._work, self._size = work, size
        self._kept: OrderedDict[UUID, T] = OrderedDict()
        self._lock = Lock()

    def __call__(self, version: Version) -> T:
        with self._lock:
            if version.revision in self._kept:
                self._kept.move_to_end(version.revision)
                return self._kept[version.revision]
        result = self._work(version)
        # If an edit landed meanwhile, the result belongs to another revision.
        if Version.objects.filter(pk=version.pk, revision=version.revision).exists():
            with self._lock:
                self._kept[version.revision] = result
                if len(self._kept) > self._size:
                    self._kept.popitem(last=False)
        return result


def assemble(entries: Iterable[Entry]) -> Data:
    """The document that `entries` make up. Every section is present, so nothing is inferred."""
    document: Data = {key: {} if key in engine.NAMED_SECTIONS else [] for key in SECTIONS}
    for entry in entries:
        if entry.section == "settings":
            document |= entry.data
        elif entry.section in engine.NAMED_SECTIONS:
            document[entry.section][entry.name] = entry.data
        else:
            document[entry.section].append(entry.data)
    return document


def take_apart(document: Data) -> Iterator[Entry]:
    """Unsaved entries for a checked document."""
    settings = {key: value for key, value in document.items() if key not in SECTIONS}
    yield Entry(section="settings", position=0, body=engine.dump_json(settings))
    for section in SECTIONS:
        parts = document.get(section, [])
        named = parts.items() if isinstance(parts, dict) else ((part.get("id", ""), part) for part in parts)
        for position, (name, part) in enumerate(named):
            yield Entry(section=section, name=name, position=position, body=engine.dump_json(part))


def excerpt(version: Version, rules: Iterable[Entry] = ()) -> engine.Rulebook:
    """The version's catalog with only some rules, at a cost that does not grow with the table."""
    return engine.build(assemble([*version.entries.filter(section__in=CATALOG_SECTIONS), *rules]))


def _compile(version: Version) -> engine.Rulebook:
    return engine.build(assemble(Entry.objects.filter(version=version)))


@dataclass(frozen=True)
class _Compiled:
    """`rules` are by their stored text, and `others` is the stored text of all else."""

    version: int
    rulebook: engine.Rulebook
    rules: dict[str, engine.Rule]
    others: list[tuple[str, str, str]]


class _DraftCompiler:
    """Where only rules have changed since it last compiled a draft, it compiles only those."""

    def __init__(self) -> None:
        self._recent: deque[_Compiled] = deque(maxlen=_DRAFTS_KEPT)

    def __call__(self, version: Version) -> engine.Rulebook:
        rows = list(Entry.objects.filter(version=version).values_list("section", "name", "body"))
        bodies = [body for section, _, body in rows if section == "rules"]
        others = [row for row in rows if row[0] != "rules"]
        alike = (one for one in self._recent.copy() if (one.version, one.others) == (version.pk, others))
        if last := next(alike, None):
            rules = (last.rules.get(body) or Entry(body=body).data for body in bodies)
            rulebook = engine.with_rules(last.rulebook, rules)
        else:
            entries = (Entry(section=section, name=name, body=body) for section, name, body in rows)
            rulebook = engine.build(assemble(entries))
        by_body = dict(zip(bodies, rulebook.rules, strict=True))
        self._recent.appendleft(_Compiled(version.pk, rulebook, by_body, others))
        return rulebook


# Drafts change often, and must not push a live version out.
_published = PerRevision(_compile, size=128)
_drafts = PerRevision(_DraftCompiler(), size=_DRAFTS_KEPT)


def rulebook_of(version: Version) -> engine.Rulebook:
    return (_published if version.status == Version.Status.PUBLISHED else _drafts)(version)
