"""The words with which customers agree and refuse: one TOML file for each language.

Each entry is a regular expression over lower-case text. An accented letter also matches the plain one,
unless it is written as an escape. `<name>` stands for the entry of that name under `[parts]`. `en.toml`
explains each list. The lists of all languages apply at once, because people mix them.

This is in the engine because a rulebook's own phrases are checked against it.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from ..problems import quote

# Chinese and Japanese, which are written without spaces.
UNSPACED = "\u3005\u3040-\u30ff\u3400-\u9fff"
NEVER = "(?!)"

_TOKEN = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_LONGEST_PHRASE = 14


@cache
def _languages() -> list[dict[str, Any]]:
    found = sorted((one for one in files(__name__).iterdir() if one.name.endswith(".toml")), key=str)
    return [tomllib.loads(one.read_text(encoding="utf-8")) for one in found]


def entries(name: str) -> Iterator[str]:
    """Every language's entries in a list. A list in a table is named as `doubts.delay`."""
    table, _, key = name.rpartition(".")
    for language in _languages():
        for entry in (language.get(table, {}) if table else language).get(key, []):
            yield _expand(entry, language.get("parts", {}))


@cache
def lists_in(table: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(key for language in _languages() for key in language.get(table, {})))


@cache
def source(*names: str) -> str:
    """A regular expression for any entry of these lists."""
    return f"(?:{'|'.join(entry for name in names for entry in entries(name)) or NEVER})"


@cache
def pattern(*names: str) -> re.Pattern[str]:
    """Matches any entry of these lists, as whole words."""
    return whole_words(source(*names))


def whole_words(expression: str) -> re.Pattern[str]:
    letter = rf"[^\W{UNSPACED}]"
    edge = rf"(?:(?<!{letter})|(?!{letter}))"
    return re.compile(rf"{edge}(?:{expression}){edge}(?!(?<=n)'t)")


def leading(clause: str, core: re.Pattern[str], beside: re.Pattern[str]) -> tuple[bool, str]:
    """Reads as many phrases as possible from the start of a clause.

    Returns whether one of them is of `core`, and the text that is left.
    """
    tokens = [token.span() for token in _TOKEN.finditer(clause)]
    reached = {0: False}
    for first, (start, _) in enumerate(tokens):
        if first not in reached:
            continue
        for after, (_, end) in enumerate(tokens[first : first + _LONGEST_PHRASE], first + 1):
            if reached.get(after):
                continue
            if core.fullmatch(clause[start:end]):
                reached[after] = True
            elif beside.fullmatch(clause[start:end]):
                reached[after] = reached[first]
    last = max(reached)
    return reached[last], clause[tokens[last][0] :] if last < len(tokens) else ""


def plain(phrase: str) -> str:
    """A rulebook's phrase as it is compared: in lower case, and without punctuation."""
    text = unicodedata.normalize("NFKC", phrase).casefold().replace("’", "'")
    kept = (" " if unicodedata.category(one)[0] == "P" and one not in "'-" else one for one in text)
    return " ".join("".join(kept).split())


def phrase_faults(yeses: Sequence[str], noes: Sequence[str]) -> Iterator[tuple[str, str]]:
    """The key and the fault of each of a rulebook's own phrases that cannot be used."""
    for key, phrases in (("yes_phrases", yeses), ("no_phrases", noes)):
        for phrase in phrases:
            text = plain(phrase)
            if not text or len(_TOKEN.findall(text)) > _LONGEST_PHRASE:
                yield key, f"{quote(phrase)} must have from 1 to {_LONGEST_PHRASE} words"
            elif key == "yes_phrases" and (text in map(plain, noes) or _is_a_no(text)):
                yield key, f"{quote(phrase)} is already a no, so it cannot be a yes; remove it"
            elif key == "yes_phrases" and pattern("doubts.condition", "doubts.contrast").fullmatch(text):
                yield key, f"{quote(phrase)} opens a condition, so it cannot be a yes; remove it"


def _is_a_no(text: str) -> bool:
    """Whether the text is a no and nothing else. "No problem" is not."""
    refusals = pattern("no", "cancel", "beside_no", "withdrawal")
    return leading(text, refusals, pattern("courtesy")) == (True, "")


def _expand(entry: str, parts: dict[str, str]) -> str:
    entry = re.sub(
        r"<(\w+)>", lambda at: f"(?:{_expand(parts[at[1]], parts)})" if at[1] in parts else at[0], entry
    )
    return re.sub("[à-ÿ](?![^[]*])", lambda at: f"[{at[0]}{unicodedata.normalize('NFD', at[0])[0]}]", entry)
