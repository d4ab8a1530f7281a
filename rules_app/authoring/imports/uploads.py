"""Stores an upload while its uploader looks at the preview, and makes a draft from it."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from rules_app import engine, formats
from rules_app.authoring.versions.downloads import clear_downloads, remember
from rules_app.authoring.versions.drafts import store_draft
from rules_app.errors import Refused
from rules_app.models import Agent, Upload, Version

from .previews import Proposal

KEPT_FOR = timedelta(days=1)


def keep_file(*, agent: Agent, user: Any, base: Version | None, name: str, content: bytes) -> Upload:
    """Stores an uploaded file. Redirecting to the returned upload shows its preview."""
    name = engine.scrub(name)[-255:]
    return Upload.objects.create(
        agent=agent, user=user, base=base, name=name, ending=formats.ending_of(name), content=content
    )


def keep_document(
    *, agent: Agent, user: Any, base: Version | None, origin: str, document: Any, notes: Iterable[str] = ()
) -> Upload:
    """Stores a document that was made from `base`, as `keep_file` stores a file.

    `origin` completes the change log's "Started version 2 from …".
    """
    document = formats.with_mark(document, remember(base, user)[0] if base else None)
    return Upload.objects.create(
        agent=agent,
        user=user,
        base=base,
        name=engine.scrub(origin)[:255],
        ending="json",
        content=engine.dump_json(document).encode(errors="backslashreplace"),
        notes=engine.scrub("\n".join(notes)),
    )


def draft_from_upload(*, upload: Upload, proposal: Proposal, previewed: str, over: str = "") -> Version:
    """Makes the draft and deletes the upload, so that one upload makes only one draft.

    `previewed` is the digest of the rulebook that the preview showed, and `over` is the number of the version
    that it was compared with. Raises `Refused` if either has changed.
    """
    rulebook, target, origin = proposal.rulebook, proposal.target, proposal.origin
    if over not in ("", str(target.number if target else 0)):
        raise Refused("Another version went live after your preview. Check the updated preview below.")
    if rulebook is None or rulebook.digest != previewed:
        raise Refused("The base was edited after your preview. Check the updated preview below.")
    with transaction.atomic():
        if not Upload.objects.filter(pk=upload.pk).delete()[0]:
            raise Refused("A draft has already been made from this upload.")
        version = store_draft(
            agent=upload.agent,
            rulebook=rulebook,
            actor=upload.user.username,
            origin=upload.name,
            user=upload.user,
            source=target,
        )
        if origin and not origin.version.was_live:
            version.editors.add(*origin.version.editors.all())
    return version


def clear_uploads(_: str) -> None:
    Upload.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
    clear_downloads()
