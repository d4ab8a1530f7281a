"""Works out the rulebook that an upload would become, merged with any changes made since its download."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from uuid import UUID

from rules_app import engine, formats
from rules_app.authoring.versions.downloads import Origin, find_origin
from rules_app.authoring.versions.merges import Merge, document_of, merge_documents
from rules_app.errors import Refused
from rules_app.models import Agent, Upload, Version
from rules_app.store.versions import Data, documents_beside, rulebook_of

# The answer that ignores a file's download mark, so that the file is not merged.
AS_IT_IS = "as_it_is"
VERSIONS_SEARCHED = 20


@dataclass
class Proposal:
    """The draft that an upload would make.

    `target` is the version that it builds on. `rulebook` is None while a merge has unresolved conflicts.

    A file with no `origin` replaces the target. `replacing` then holds its changes, and `undone` those that
    would undo an earlier edit.
    """

    target: Version | None
    rulebook: engine.Rulebook | None
    notes: list[str]
    origin: Origin | None = None
    is_marked: bool = False
    merges: list[Merge] = field(default_factory=list)
    replacing: Merge | None = None
    undone: list[engine.Difference] = field(default_factory=list)


def propose(upload: Upload, answers: Mapping[str, str]) -> Proposal:
    """Reads an upload and merges it. Raises the same errors as `formats.read`.

    `answers` holds the user's answers to the file's questions, and their choices in the merge.
    """
    target = upload.base or upload.agent.live
    origin_of = cache(partial(find_origin, upload.agent, upload.user))

    def rulebook_at(mark: UUID) -> engine.Rulebook | None:
        return origin.rulebook if (origin := origin_of(mark)) else None

    def base_of(mark: UUID) -> engine.Rulebook | None:
        origin = None if AS_IT_IS in answers else origin_of(mark)
        return _with_later_names(origin, target) if origin else None

    base = rulebook_of(upload.base) if upload.base else None
    source = formats.Source(upload.name, bytes(upload.content), base, answers, base_of, rulebook_at)
    loaded = formats.read(source, upload.ending)
    proposal = Proposal(target, loaded.rulebook, loaded.notes, is_marked=loaded.mark is not None)
    if loaded.mark and AS_IT_IS not in answers and (origin := origin_of(loaded.mark)):
        proposal.origin = origin
        _merge(proposal, origin, _as_edited(loaded, origin), answers)
    elif target:
        _replace(proposal, target, loaded.rulebook.document, answers)
    return proposal


def with_later_edits(slug: str, loaded: formats.Loaded) -> Merge | None:
    """For `interlock load`, merges a download with the console edits published since it was made.

    Returns None if there are none. Versions that were only loaded do not count, since they may have come from
    this same file.
    """
    agent = Agent.objects.filter(slug=slug, live__isnull=False).first()
    if not (agent and loaded.mark and (origin := find_origin(agent, None, loaded.mark))):
        return None
    start = origin.version if origin.version.was_live else origin.base
    edited = agent.versions.filter(status=Version.Status.PUBLISHED, editors__isnull=False)
    if not start or start.is_live or not edited.filter(published_at__gt=start.published_at).exists():
        return None
    base = origin.document if origin.version.was_live else document_of(start)
    merge = merge_documents(base, loaded.rulebook.document, agent.live, {})
    if merge.rulebook is None:
        raise Refused(
            f"The file was downloaded before {agent.live} went live, and clashes with it. Upload it in the "
            "console to choose, or `interlock convert` it to a file that replaces that version whole.",
            (*(clash.label for clash in merge.merged.clashes), *map(str, merge.problems)),
        )
    return merge


def undone_by(document: Data, target: Version, but_for: Version | None = None) -> list[engine.Difference]:
    """Returns the document's differences from `target` that may undo an earlier change.

    Those are in places where some other published version differs from `target` too. `but_for` is a version
    to leave out, because it was made from this document.
    """
    current = document_of(target)
    differences = engine.merge_rulebooks(current, document, current).differences
    published = target.agent.versions.filter(status=Version.Status.PUBLISHED).order_by("-number")
    others = [version for version in published if version not in (target, but_for)]
    changed: set[tuple[str, ...]] = set()
    for other in documents_beside(current, others[:VERSIONS_SEARCHED] + others[VERSIONS_SEARCHED:][-1:]):
        if all(difference.path in changed for difference in differences):
            break
        for difference in engine.merge_rulebooks(current, other, current).differences:
            changed |= {difference.path[:length] for length in range(1, len(difference.path) + 1)}
    return [difference for difference in differences if difference.path in changed]


def _merge(proposal: Proposal, origin: Origin, uploaded: Data, choices: Mapping[str, str]) -> None:
    """Merges a download into the target. One made from a draft is merged with that draft first."""
    version, target = origin.version, proposal.target
    if version.was_live or version == target or target is None:
        steps = [(origin.document, target or version)]
    elif version.status == Version.Status.DISCARDED:
        steps = [(document_of(origin.base), target)]
    else:
        steps = [(origin.document, version), (document_of(version.base), target)]
    for base, other in steps:
        merge = merge_documents(base, uploaded, other, choices)
        proposal.merges.append(merge)
        proposal.notes += merge.merged.notes
        proposal.rulebook = merge.rulebook
        if merge.rulebook is None:
            return
        uploaded = merge.rulebook.document


def _replace(proposal: Proposal, target: Version, uploaded: Data, choices: Mapping[str, str]) -> None:
    proposal.undone = undone_by(uploaded, target)
    if proposal.undone:
        proposal.replacing = merge_documents(document_of(target), uploaded, target, choices)
        if any(difference.id in choices for difference in proposal.replacing.merged.differences):
            proposal.rulebook = proposal.replacing.rulebook


def _with_later_names(origin: Origin, target: Version | None) -> engine.Rulebook:
    """Returns the base for reading a download: its origin, plus names and values added since.

    The person who edited the file may have used them.
    """
    document = dict(origin.document)
    for later in (origin.version, target) if origin.version.is_open else (target,):
        newer = document_of(later)
        for section in engine.NAMED_SECTIONS:
            own = document.get(section, {})
            added = {n: e for n, e in newer.get(section, {}).items() if n not in own}
            document[section] = own | {name: _without_former_names(entry) for name, entry in added.items()}
        for name, spec in document["fields"].items():
            if "values" in spec:
                values = [*spec["values"], *newer["fields"].get(name, {}).get("values", ())]
                document["fields"][name] = spec | {"values": list(dict.fromkeys(values))}
    with suppress(engine.InvalidRulebook):
        return engine.build(document)
    return origin.rulebook


def _without_former_names(entry: Data) -> Data:
    return {key: value for key, value in entry.items() if key != "formerly"}


def _as_edited(loaded: formats.Loaded, origin: Origin) -> Data:
    """Returns the file's document, with each section that the file lacks as it was at the download."""
    missing = set(engine.NAMED_SECTIONS).intersection(loaded.from_base)
    return loaded.rulebook.document | {section: origin.document.get(section, {}) for section in missing}
