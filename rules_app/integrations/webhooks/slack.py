"""A notice as a message for one of Slack's incoming webhooks, and what Slack's refusals mean."""

import html
import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit

from django.template.defaultfilters import capfirst
from django.utils import dateformat, timezone

from audit_app.display.hidden_characters import revealed
from rules_app.language.text import clip
from rules_app.models import Agent, Request
from rules_app.store.labels import labels_in
from rules_app.store.versions import rulebook_of

from .notices import label_of

# Slack takes 3,000 characters in a section, and escaping can make five of one.
_LONGEST_VALUE, _LONGEST_TEXT = 200, 590
_LABELS = {"approvers": "Approvals needed", "expires_at": "Expires"}
_REFUSALS = {
    b"invalid_token": "it does not accept the address. Copy it from Slack again",
    b"no_service": "the webhook was removed or turned off in Slack, or the address is wrong",
    b"no_team": "it knows no such workspace. Copy the address from Slack again",
    b"team_disabled": "the workspace is no longer active",
    b"channel_not_found": "the channel no longer exists",
    b"channel_is_archived": "the channel is archived",
    b"action_prohibited": "an administrator of the workspace does not allow posting there",
    b"posting_to_general_channel_denied": "the webhook's creator may not post in that channel",
}


def is_incoming_webhook(url: str) -> bool:
    parts = urlsplit(url)
    return parts.hostname in ("hooks.slack.com", "hooks.slack-gov.com") and parts.path.startswith(
        "/services/"
    )


def refusal_in(body: bytes) -> str:
    return _REFUSALS.get(body.strip(), "")


def message_for(notice: str) -> bytes:
    """People's words go only into plain text, where Slack makes no mention, link or formatting of them.

    `text` is what a phone's notification shows.
    """
    parsed = json.loads(notice)
    data = parsed["data"]
    lines = "\n".join([label_of(parsed["type"]), *_details(data)])
    text = _escaped(clip(lines, _LONGEST_TEXT))
    parts = [{"type": "plain_text", "text": text, "emoji": False}]
    if urlsplit(data["url"]).netloc:
        link = _escaped(data["url"]).replace("|", "%7C")
        parts.append({"type": "mrkdwn", "text": f"<{link}|Open in Interlock>", "verbatim": True})
    message = {"text": text, "blocks": [{"type": "section", "text": part} for part in parts]}
    as_written = {"mrkdwn": False, "parse": "none", "unfurl_links": False, "unfurl_media": False}
    return json.dumps(message | as_written).encode()


def _details(data: dict[str, Any]) -> Iterator[str]:
    for key, value in (data | _in_words(data)).items():
        if key != "url" and not key.endswith("_id") and isinstance(value, str | int | float) and value != "":
            label = _LABELS.get(key) or capfirst(key.replace("_", " "))
            yield f"{label}: {clip(revealed(' '.join(str(value).split())), _LONGEST_VALUE)}"


def _in_words(data: dict[str, Any]) -> dict[str, str]:
    """Names in place of the notice's slugs and ids, where they can still be found."""
    words = {key: str(data[key]).replace("_", " ") for key in ("status", "ending", "kind") if data.get(key)}
    if agent := Agent.objects.filter(slug=data["agent"]).first():
        words["agent"] = agent.name
    request = Request.objects.filter(pk__in=[data.get("request_id")]).select_related("version").first()
    if request:
        labels = labels_in(rulebook_of(request.version))
        words["action"] = labels.actions.get(data.get("action", ""), data.get("action", ""))
        words["rule"] = labels.of_rule(data.get("rule", ""))
    if data.get("alert"):
        words["kind"] = ""  # Its title says so.
    if data.get("expires_at"):
        expiry = timezone.localtime(datetime.fromisoformat(data["expires_at"]))
        words["expires_at"] = dateformat.format(expiry, "j M, H:i T")
    return words


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)
