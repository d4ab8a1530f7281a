"""What the rules and the model are told about a page. Its secrets must already be redacted."""

from urllib.parse import unquote, urlsplit

from .allowlist import Allowlist, origin_of
from .traffic import Data

MAX_ELEMENTS = 80
MAX_LABEL = 120
MAX_URL = 2000
MAX_TEXT = 4000
MAX_FORM_TEXT = 1000
PART_LENGTH = 8000


def clip(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def address(url: str, allowlist: Allowlist) -> Data:
    origin = origin_of(url)
    parts = urlsplit(url if origin else "")
    return {
        "url": clip(url, MAX_URL),
        "origin": origin,
        "host": parts.hostname or "",
        "path": clip(unquote(parts.path), MAX_URL),
        "query": clip(unquote(parts.query), MAX_URL),
        "allowed": origin in allowlist.origins,
    }


def element(seen: Data, allowlist: Allowlist) -> Data:
    plain = ("role", "submits", "password", "method", "download", "disabled", "covered")
    fields = "; ".join(f"{label}: {value or '(empty)'}" for label, value in seen["fields"])
    return {key: seen[key] for key in plain} | {
        "label": clip(seen["label"], MAX_LABEL),
        "name": clip(seen["name"], MAX_LABEL),
        "value": seen["value"] and clip(seen["value"], MAX_FORM_TEXT),
        "text": clip(seen["text"], MAX_FORM_TEXT),
        "fields": clip(fields, MAX_FORM_TEXT),
        "page": address(seen["url"], allowlist),
        "target": address(seen["target"], allowlist) if seen["target"] else None,
    }


def view(seen: Data) -> Data:
    return {
        "url": clip(seen["url"], MAX_URL),
        "title": clip(seen["title"], MAX_LABEL),
        "screen": f"{seen['screen']} of {seen['screens']}",
        "text": clip(seen["text"], MAX_TEXT),
        "elements": [_listed(one) for one in seen["elements"]],
    } | ({"elements_further_down": seen["unlisted"]} if seen["unlisted"] else {})


def _listed(one: Data) -> Data:
    listed = {key: clip(v, MAX_LABEL) if isinstance(v, str) else v for key, v in one.items() if v is not None}
    if one["options"]:
        listed["options"] = [clip(text, MAX_LABEL) for text in one["options"]]
    return listed
