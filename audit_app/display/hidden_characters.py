"""Spelling out characters that hide or reorder text, as `[U+202E]`, so that a reader sees what is there."""

import re
from collections.abc import Callable
from typing import Any

# Control characters except tabs and line ends, and Unicode's default ignorables except two emoji selectors.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180e\u200b-\u200f"
    "\u2028-\u202e\u2060-\u206f\u3164\ufe00-\ufe0d\ufeff\uffa0\ufff0-\ufffb"
    "\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
_JOINERS = "\u200c\u200d"
# A regular expression can find the tags, because templates escape `<`, `>` and `"` in inserted values.
_MARKUP = re.compile(r"(<textarea\b.*?</textarea>|<[^>]*>)", re.DOTALL)
_SHOWN_ATTRIBUTE = re.compile(r'\s(?:title|data-confirm)="[^"]*"')


def revealed(text: str) -> str:
    def spell(found: re.Match[str]) -> str:
        """Keep a joiner that follows a non-ASCII character, because some scripts and emoji need it."""
        before = text[found.start() - 1 : found.start()]
        is_needed = found[0] in _JOINERS and not before.isascii() and not _HIDDEN.match(before)
        return found[0] if is_needed else f"[U+{ord(found[0]):04X}]"

    return _HIDDEN.sub(spell, text)


def reveal_in_pages(get_response: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Middleware that reveals hidden characters in HTML, except in values that forms or scripts send back."""

    def revealing(request: Any) -> Any:
        response = get_response(request)
        is_page = not response.streaming and response.get("Content-Type", "").startswith("text/html")
        if is_page and _HIDDEN.search(page := response.content.decode()):
            response.content = "".join(map(_reveal_in_part, _MARKUP.split(page)))
        return response

    return revealing


def _reveal_in_part(part: str) -> str:
    if part.startswith("<"):
        return _SHOWN_ATTRIBUTE.sub(lambda found: revealed(found[0]), part)
    return revealed(part)
