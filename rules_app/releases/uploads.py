"""Keeping a file, or a document made from one, while its uploader looks at the preview."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from rules_app import engine, formats
from rules_app.errors import Refused
from rules_app.models import Agent, Upload, Version
from rules_app.storage import rulebook_of

from .drafts import store_draft

KEPT_FOR = timedelta(days=1)


def keep_file(*, agent: Agent, user: Any, base: Version | None, name: str, content: bytes) -> Upload:
    """Redirect to the result to show its preview."""
    name = engine.scrub(name)[-255:]
    return Upload.objects.create(
        agent=agent, user=user, base=base, name=name, ending=formats.ending_of(name), content=content
    )


def keep_document(
    *, agent: Agent, user: Any, base: Version | None, origin: str, document: Any, notes: Iterable[str] = ()
) -> Upload:
    """As `keep_file`, for a whole document. `origin` ends the sentence "Started version 2 from"."""
    return Upload.objects.create(
        agent=agent,
        user=user,
        base=base,
        name=engine.scrub(origin)[:255],
        ending="json",
        content=engine.dump_json(document).encode(errors="backslashreplace"),
        notes=engine.scrub("\n".join(notes)),
    )


def read_upload(upload: Upload, answers: Mapping[str, str]) -> formats.Loaded:
    """Raises `engine.InvalidRulebook`, or `formats.Unclear`."""
    base = rulebook_of(upload.base) if upload.base else None
    return formats.read(formats.Source(upload.name, bytes(upload.content), base, answers), upload.ending)


def draft_from_upload(*, upload: Upload, rulebook: engine.Rulebook, previewed: str) -> Version:
    """`previewed` is the digest that was shown. An upload makes one draft, however often it is asked to."""
    if rulebook.digest != previewed:
        raise Refused("The base was edited after your preview. This is the preview as it is now.")
    with transaction.atomic():
        if not Upload.objects.filter(pk=upload.pk).delete()[0]:
            raise Refused("A draft has already been made from this upload.")
        return store_draft(
            agent=upload.agent,
            rulebook=rulebook,
            actor=upload.user.username,
            origin=upload.name,
            user=upload.user,
            source=upload.base,
        )


def clear_uploads(_: str) -> None:
    Upload.objects.filter(at__lt=timezone.now() - KEPT_FOR).delete()
