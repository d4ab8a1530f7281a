"""Drafts that a program makes: from a pushed rulebook, or from the tools that the live version lacks."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db import transaction

from rules_app import engine
from rules_app.authoring.versions.downloads import find_origin
from rules_app.authoring.versions.drafts import blank_rulebook, store_draft
from rules_app.authoring.versions.merges import document_of, merge_documents
from rules_app.errors import Refused
from rules_app.formats import tools
from rules_app.integrations.connections.services import posts_refused
from rules_app.models import Agent, ApiKey, Download, Push, Version
from rules_app.store.agents import lock_agent
from rules_app.store.versions import Data, holding, rulebook_of

from .previews import VERSIONS_SEARCHED, undone_by

MAX_PLACES_NOTED = 20


class Stale(Refused):
    """The draft would undo changes that its source has not seen."""


@dataclass(frozen=True)
class Drafted:
    """`version` holds the rules: a new draft if `created`, else the live version or an open draft.

    It is None only if there was no tool to add, and nothing is live. `added` names the tools that were added.
    """

    version: Version | None
    created: bool
    notes: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)


def draft_tools(
    *,
    agent: Agent,
    offered: Sequence[tools.Tool],
    actor: str,
    origin: str,
    editors: Iterable[Any] = (),
    add: Callable[[engine.Rulebook, Sequence[tools.Tool]], tools.Merged] = tools.add_missing,
) -> Drafted:
    """Makes a draft of the live version plus the tools that it lacks, with the import's safe defaults.

    `origin` completes the change log's "Started version 2 from …". `editors` cannot approve the draft.
    """
    base = rulebook_of(agent.live) if agent.live else blank_rulebook(agent.name)
    try:
        merged = add(base, offered)
    except engine.InvalidValue as error:
        raise Refused(f"Nothing was imported: {error}.") from None
    except engine.InvalidRulebook as error:
        raise Refused("These tools do not fit the rulebook:", tuple(map(str, error.problems))) from None
    if not merged.added:
        return Drafted(agent.live, False, merged.notes)
    drafted = _draft_once(agent, merged.rulebook, actor, origin, editors)
    return replace(drafted, notes=merged.notes, added=merged.added)


def is_known(agent: Agent, digest: str) -> bool:
    """Whether such a file was published, pushed or downloaded, so overwriting it loses nothing."""
    if agent.versions.filter(digest=digest).exists():
        return True
    copies = (model.objects.filter(version__agent=agent).order_by("-pk") for model in (Push, Download))
    documents = (copy.data for rows in copies for copy in rows[:VERSIONS_SEARCHED])
    return any(engine.digest_of(document) == digest for document in documents)


def actor_of(key: ApiKey) -> str:
    return f"the key {key}"


def push_rulebook(
    *, key: ApiKey, rulebook: engine.Rulebook, mark: UUID | None, origin: str, force: bool = False
) -> Drafted:
    """Makes a draft of a pushed rulebook, keeping what has changed in the console since the file's base.

    `mark` says which version the file was pulled from. With `force` the draft is the file as it is.
    """
    agent, editors, notes = key.agent, list(key.authors.all()), list[str]()
    pulled = find_origin(agent, None, mark) if mark else None
    start, started = None, None
    if pulled and pulled.version.was_live:
        start, started = pulled.version, pulled.document
    elif pulled:
        # Pushing a copy of a draft must not let that draft's editors approve their own work.
        editors += pulled.version.editors.all()
        start, started = pulled.base, document_of(pulled.base)
    result = rulebook
    if agent.live and not force and start != agent.live and not _holds(agent.live, rulebook):
        result = _with_later_changes(key, agent.live, rulebook, start, started, notes)
    notes += posts_refused(agent, result.catalog)
    with transaction.atomic():
        drafted = _draft_once(agent, result, actor_of(key), origin + ", by force" * force, editors)
        pushed = {"key": key, "document": engine.dump_json(rulebook.document)}
        Push.objects.update_or_create(version=drafted.version, defaults=pushed)
    return replace(drafted, notes=notes)


def _holds(live: Version, rulebook: engine.Rulebook) -> bool:
    return live.digest == rulebook.digest and holding(rulebook, [live]) is not None


def _with_later_changes(
    key: ApiKey,
    live: Version,
    rulebook: engine.Rulebook,
    start: Version | None,
    started: Data | None,
    notes: list[str],
) -> engine.Rulebook:
    """Merges the file with the live version. Raises `Stale` if that cannot be done without a guess.

    `started` is the document that the file was pulled as, if that is known. A file in git keeps its mark
    through many pushes, so the last push that has gone live since is the better base.
    """
    document = rulebook.document
    if last := _last_push(live.agent, after=start):
        _check_against_push(key, document, last, started, notes)
        started = last.data
    elif started is None:
        _refuse(
            f"The file was not pulled from this agent, and may undo changes that {live} has:",
            undone_by(document, live),
        )
        return rulebook
    merge = merge_documents(started, document, live, {})
    if merge.rulebook is None:
        places = (*(clash.label for clash in merge.merged.clashes), *map(str, merge.problems))
        raise Stale(f"The file clashes with later changes, which are live in {live}:", places)
    notes += _note(f"It is merged with {live}, and keeps its later changes to", merge.their_changes)
    notes += merge.merged.notes
    return merge.rulebook


def _last_push(agent: Agent, after: Version | None) -> Push | None:
    pushes = Push.objects.filter(version__agent=agent, version__status=Version.Status.PUBLISHED)
    if after:
        pushes = pushes.filter(version__published_at__gt=after.published_at)
    newest_first = pushes.select_related("version").defer("document").order_by("-version__published_at")
    return next((push for push in newest_first if push.version.was_live), None)


def _check_against_push(
    key: ApiKey, document: Data, last: Push, started: Data | None, notes: list[str]
) -> None:
    """Refuses a file that goes back on the last push: it may be a revert, or an old copy."""
    earlier: Iterable[Data] = [started] if started else _published_before(last.version)
    pushed, undone, changed = last.data, {}, {}
    for base in earlier:
        for difference in engine.merge_rulebooks(base, document, pushed).differences:
            side = difference.changed_by
            if side == "theirs" or (side == "both" and last.key_id != key.pk):
                undone[difference.path] = difference
            elif side == "both":
                changed[difference.path] = difference
    _refuse(f"The file would undo changes that were pushed as {last.version} or before:", undone.values())
    notes += _note("It overwrites what this key pushed earlier for", changed.values())


def _published_before(version: Version) -> Iterable[Data]:
    older = list(
        version.agent.versions.filter(published_at__lt=version.published_at).order_by("-published_at")
    )
    return map(document_of, older[:VERSIONS_SEARCHED] + older[VERSIONS_SEARCHED:][-1:])


def _refuse(message: str, differences: Iterable[engine.Difference]) -> None:
    if places := tuple(difference.label for difference in differences):
        raise Stale(message, places)


def _note(heading: str, differences: Iterable[engine.Difference]) -> list[str]:
    places = [difference.label for difference in differences]
    more = [f"and {len(places) - MAX_PLACES_NOTED:,} more"] * (len(places) > MAX_PLACES_NOTED)
    return [f"{heading}: {'; '.join(places[:MAX_PLACES_NOTED] + more)}."] if places else []


@transaction.atomic
def _draft_once(
    agent: Agent, rulebook: engine.Rulebook, actor: str, origin: str, editors: Iterable[Any]
) -> Drafted:
    """Stores a draft, unless the live version or an open draft of it has these very rules."""
    if lock_agent(agent.pk).live_id != agent.live_id:
        raise Refused("Another version went live just now. Try again.")
    if agent.live and _holds(agent.live, rulebook):
        return Drafted(agent.live, False)
    drafts = agent.versions.filter(status__in=Version.OPEN, base=agent.live).order_by("-number")
    if version := holding(rulebook, drafts):
        return Drafted(version, False)
    version = store_draft(agent=agent, rulebook=rulebook, actor=actor, origin=origin)
    version.editors.add(*editors)
    return Drafted(version, True)
