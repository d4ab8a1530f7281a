"""Generating example texts that fit a field's pattern.

The parser here knows only the structure of an RE2 pattern. RE2 itself says which characters each part
accepts, and callers check each text against the whole pattern, so anchors and flags can be ignored.
"""

import re
import string
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import chain, count, islice

from ..parse.values import compile_pattern

_TOKEN = re.compile(
    r"""(?P<nothing> \(\?[a-zA-Z-]*\) | [\^$] | \\[AbBz] )
      | \\Q (?P<quoted> .*? ) (?: \\E | \Z )
      | (?P<open> \( (?: \?P?<\w+> | \?[a-zA-Z-]*: )? )
      | (?P<repeat> [*+?] | \{[0-9]+(?:,[0-9]*)?\} ) \??
      | \[ \^? \]? (?: \[:\^?[a-z]+:\] | \\. | [^\]] )* \]
      | \\[pPx]\{[^}]*\} | \\[pP]. | \\x.. | \\[0-7]{1,3} | \\. | .""",
    re.VERBOSE | re.DOTALL,
)
_FAMILIAR = "1234567890" + string.ascii_letters + string.punctuation + " "
_USUAL_REPEATS = 4
MAX_TRIES = 20_000


@dataclass(frozen=True)
class _Repeat:
    part: "_Part"
    least: int
    most: int | None


# One character's expression, a repeat, or a group: alternatives, each a sequence of parts.
_Part = str | _Repeat | list[list["_Part"]]


def candidates(pattern: str) -> Iterator[str]:
    """Yield every text that fits the pattern, and perhaps some that do not. Familiar characters come first.

    There may be no end to them. If there are fewer than `MAX_TRIES`, no other text fits.
    """
    groups: list[list[list[_Part]]] = [[[]]]
    for token in _TOKEN.finditer(pattern):
        sequence = groups[-1][-1]
        if token["nothing"]:
            sequence.append([[]])
        elif token["quoted"] is not None:
            sequence += [rf"\x{{{ord(character):x}}}" for character in token["quoted"]]
        elif token["repeat"]:
            sequence.append(_Repeat(sequence.pop(), *_counts(token["repeat"])))
        elif token["open"]:
            groups.append([[]])
            sequence.append(groups[-1])
        elif token[0] == ")":
            groups.pop()
        elif token[0] == "|":
            groups[-1].append([])
        else:
            flagged = re.search(r"\(\?[a-zA-Z]*[is]", pattern)
            sequence.append(f"{token[0]}|(?s:{token[0]})|(?i:{token[0]})" if flagged else token[0])
    return _texts(groups[0], 0)


def _counts(repeat: str) -> tuple[int, int | None]:
    if repeat in "*+?":
        return int(repeat == "+"), 1 if repeat == "?" else None
    least, comma, most = repeat[1:-1].partition(",")
    return int(least), int(most) if most else None if comma else int(least)


def _texts(part: _Part, turn: int) -> Iterator[str]:
    if isinstance(part, str):
        familiar = _familiar(part)
        start = turn % min(len(familiar), 10) if familiar else 0
        yield from familiar[start:] + familiar[:start]
        yield from _unfamiliar(part)
    elif isinstance(part, _Repeat):
        if next(_texts(part.part, 0), None) is None:
            yield from [""] * (part.least == 0)
            return
        usual = max(part.least, min(_USUAL_REPEATS, _USUAL_REPEATS if part.most is None else part.most))
        counts = count(part.least) if part.most is None else range(part.least, part.most + 1)
        for times in chain([usual], (times for times in counts if times != usual)):
            yield from _sequences([part.part] * times)
    else:
        for sequence in part:
            yield from _sequences(sequence)


def _sequences(parts: list[_Part]) -> Iterator[str]:
    """Every combination of the parts' texts, with the last part varying fastest."""
    iterators = [_texts(part, turn) for turn, part in enumerate(parts)]
    current = list(chain.from_iterable(islice(iterator, 1) for iterator in iterators))
    while len(current) == len(parts):
        yield "".join(current)
        for place in reversed(range(len(parts))):
            if (text := next(iterators[place], None)) is not None:
                current[place] = text
                break
            iterators[place] = _texts(parts[place], place)
            current[place] = next(iterators[place])
        else:
            return


@lru_cache(maxsize=1024)
def _familiar(character: str) -> str:
    return "".join(filter(compile_pattern(character).fullmatch, _FAMILIAR))


@lru_cache(maxsize=256)
def _unfamiliar(character: str) -> str:
    if len(character) == 1 and character != ".":
        return "" if character in _FAMILIAR else character
    found = islice(compile_pattern(character).finditer(_other_characters()), MAX_TRIES)
    return b"".join(match[0] for match in found).decode(errors="ignore")


@cache
def _other_characters() -> bytes:
    codes = chain(range(0xA1, 0xD800), range(0xE000, 0x110000), range(0x7F, 0xA1), range(1, 0x20))
    return "".join(map(chr, codes)).encode()
