"""What an upload would become: its file merged with all that has changed since the file was downloaded."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import groupby
from operator import attrgetter
from uuid import UUID

from rules_app import engine, formats
from rules_app.authoring.versions.downloads import Origin, find_origin
from rules_app.authoring.versions.merges import Merge, document_of, merge_documents
from rules_app.errors import Refused
from rules_app.models import Agent, Entry, Upload, Version
from rules_app.store.versions import Data, assemble, rulebook_of

# The answer that takes a file as it is, though it says where it came from.
AS_IT_IS = "as_it_is"
VERSIONS_SEARCHED = 20


@dataclass
class Proposal:
    """`target` is the version that it builds on. There is no `rulebook` while the last merge is unsettled.

    A file with no `origin` replaces the target. Then `replacing` has its changes, some of which are `undone`.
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
    """`answers` are to the file's questions and the merge's. Raises as `formats.read` does."""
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
    """For `interlock load`: a download, merged with what has been edited in the console and published since.

    None if there is no such edit. Versions that were only loaded may have come from this very file.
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
    """Where the document differs from the version in a place where some published version does too.

    `but_for` is the version that the document itself has become.
    """
    current = document_of(target)
    differences = engine.merge_rulebooks(current, document, current).differences
    published = target.agent.versions.filter(status=Version.Status.PUBLISHED).order_by("-number")
    others = [version for version in published if version not in (target, but_for)]
    changed: set[tuple[str, ...]] = set()
    entries = Entry.objects.filter(version__in=others[:VERSIONS_SEARCHED] + others[VERSIONS_SEARCHED:][-1:])
    newest_first = entries.order_by("-version_id", "section", "position").iterator()
    for _, other in groupby(newest_first, attrgetter("version_id")):
        if all(one.path in changed for one in differences):
            break
        for one in engine.merge_rulebooks(current, assemble(other), current).differences:
            changed |= {one.path[:length] for length in range(1, len(one.path) + 1)}
    return [one for one in differences if one.path in changed]


def _merge(proposal: Proposal, origin: Origin, mine: Data, choices: Mapping[str, str]) -> None:
    """A file from an unpublished draft holds that draft's edits too, so it goes by way of the draft."""
    version, target = origin.version, proposal.target
    if version.was_live or version == target or target is None:
        steps = [(origin.document, target or version)]
    elif version.status == Version.Status.DISCARDED:
        steps = [(document_of(origin.base), target)]
    else:
        steps = [(origin.document, version), (document_of(version.base), target)]
    for base, theirs in steps:
        merge = merge_documents(base, mine, theirs, choices)
        proposal.merges.append(merge)
        proposal.notes += merge.merged.notes
        proposal.rulebook = merge.rulebook
        if merge.rulebook is None:
            return
        mine = merge.rulebook.document


def _replace(proposal: Proposal, target: Version, mine: Data, choices: Mapping[str, str]) -> None:
    proposal.undone = undone_by(mine, target)
    if proposal.undone:
        proposal.replacing = merge_documents(document_of(target), mine, target, choices)
        if any(one.id in choices for one in proposal.replacing.merged.differences):
            proposal.rulebook = proposal.replacing.rulebook


def _with_later_names(origin: Origin, target: Version | None) -> engine.Rulebook:
    """What a sheet of rules is read with. Its editor may have used a field or a value that is newer."""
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
    """The file's document, in which a section that the file lacks is as it was downloaded."""
    lacking = set(engine.NAMED_SECTIONS).intersection(loaded.from_base)
    return loaded.rulebook.document | {section: origin.document.get(section, {}) for section in lacking}
