"""Comparing text regardless of case, character width and spacing, and only by whole tokens."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

HAN = "\u3040-\u30ff\u3400-\u9fff"
LETTER_OR_DIGIT = rf"[^\W_{HAN}]"

_ALNUM = re.compile(LETTER_OR_DIGIT)
_HAN_RUN = re.compile(f"[{HAN}]+")
_WORD = re.compile(rf"[{HAN}]+|{LETTER_OR_DIGIT}+(?:'{LETTER_OR_DIGIT}+)?")
_TOKEN = re.compile(rf"{LETTER_OR_DIGIT}+(?:(?:[-_]|(?<=\d)[.,](?=\d)){LETTER_OR_DIGIT}+)*")
_ADDRESS = re.compile(
    r"(?<![a-z0-9._%+-])(?:[a-z][a-z0-9+]{1,20}://[!-~]+|[a-z0-9._%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*"
    r"|(?:[a-z0-9-]+\.)+[a-z]{2,}(?![a-z0-9])(?:[/?#:][!-~]*)?)"
)
# A Chinese comma separates two numbers, unless they are full-width too: then it groups thousands.
_CHINESE_COMMA = re.compile("(?<![０-９])，|，(?![０-９]{3})")
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff"))
_PLAIN_MARKS = str.maketrans("‘’“”−‐", "''\"\"--") | _INVISIBLE
_LONG_NUMBER = 7

FUNCTION_WORDS = frozenset(
    re.findall(
        r"\S+",
        """a an the this that these those i i'm i'd i've i'll me my mine we us our you your it it's its
        that's is are am was were be been do does did have has had can could would will shall should may
        to of for on in at by with from about and or but so as if please want wanna need like just get
        give""",
    )
)
FUNCTION_CHARACTERS = "我你您的了吗呢啊吧呀是请想要把给帮这那个一下"


def normalise(text: str) -> str:
    """Standardises character width, quotation marks and spaces. The case is kept."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _CHINESE_COMMA.sub(", ", text)).translate(_PLAIN_MARKS)
    return " ".join(text.split())


def fold(text: str) -> str:
    """Normalises and lower-cases. Throughout this package, "folded" text is the result of this."""
    return normalise(text).casefold()


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def is_chinese(word: str) -> bool:
    return _HAN_RUN.match(word) is not None


def words(text: str) -> list[str]:
    """Folded words. A run of Chinese counts as one."""
    return _WORD.findall(fold(text))


def content_words(text: str) -> list[str]:
    """The words that carry meaning. Chinese has no spaces, so each pair of characters counts."""
    found = []
    for word in words(text):
        if is_chinese(word):
            pairs = [word[at : at + 2] for at in range(max(1, len(word) - 1))]
            found += [pair for pair in pairs if pair.strip(FUNCTION_CHARACTERS)]
        elif word not in FUNCTION_WORDS:
            found.append(word)
    return found


def codes(text: str) -> list[str]:
    """The tokens that contain a digit: ids, house numbers and amounts."""
    return [token for token in _TOKEN.findall(text) if any(map(str.isdigit, token))]


def web_addresses(text: str) -> list[str]:
    """Links, host names and email addresses."""
    return [found.rstrip(".,;:!?)]>'\"*") for found in _ADDRESS.findall(fold(text))]


def is_whole(text: str, start: int, end: int) -> bool:
    """Whether `text[start:end]` is a whole token, and not part of an id, a number or an email address."""
    joiners = "-_.+@" if "@" in text[start:end] else "-_@"
    before = text[max(0, start - 2) : start + 1][::-1]
    return not _token_continues(before, joiners) and not _token_continues(text[end - 1 : end + 2], joiners)


def _token_continues(edge: str, joiners: str) -> bool:
    last, following, beyond = tuple(edge.ljust(3))
    if not _ALNUM.match(last):
        return False
    if following in joiners:
        return _ALNUM.match(beyond) is not None
    return _ALNUM.match(following) is not None or (following == "." and (last + beyond).isdigit())


class Passage:
    """A message or result, prepared so that it can be searched for many phrases."""

    def __init__(self, text: str) -> None:
        self.text = fold(text)

    def has(self, phrase: str) -> bool:
        wanted = fold(phrase)
        return any(
            is_whole(self.text, start, end) and _same_numbers(self.text[start:end], wanted)
            for start, end in self._spans(wanted.replace(" ", ""))
        )

    def _spans(self, squeezed: str) -> Iterator[tuple[int, int]]:
        at = self._squeezed.find(squeezed) if squeezed else -1
        while at >= 0:
            yield self._places[at], self._places[at + len(squeezed) - 1] + 1
            at = self._squeezed.find(squeezed, at + 1)

    @cached_property
    def _squeezed(self) -> str:
        return self.text.replace(" ", "")

    @cached_property
    def _places(self) -> list[int]:
        return [place for place, character in enumerate(self.text) if character != " "]


def _same_numbers(found: str, wanted: str) -> bool:
    """Whether the digits are grouped alike: `1 50` is not `150`. Phone and card numbers may differ."""
    groups = re.findall(r"\d+", wanted)
    return groups == re.findall(r"\d+", found) or sum(map(len, groups)) >= _LONG_NUMBER
