"""Reading plain text or Markdown as a series of headings, paragraphs and list items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

_HASHES = re.compile(r" {0,3}(#{1,6}) +(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(={3,}|-{3,})")
_RULER = re.compile(r" *([-*_=])( *\1){2,}")
_FENCE = re.compile(r" *(```|~~~)")
_TABLE_RULER = re.compile(r"[ |:-]+")
_BOLD_LINE = re.compile(r" *(\*\*|__)([^*_]{1,100})\1")
_EMPHASIS = re.compile(r"(?<![\w*])(\*{1,3}|__|`)(?=[^\s*])([^*`\n]{1,500}?)(?<=\S)\1(?![\w*])")
_LINK = re.compile(r"!?\[([^\[\]\n]{1,300})\]\(([^()\s]{1,500})\)")
_COUNTER = r"(?:[0-9]{1,3}|[a-zA-Z]|[ivx]{2,5}|[IVX]{2,5})"
_HAN_COUNTER = "[一二三四五六七八九十百0-9]{1,5}"
MARKER = re.compile(
    rf"""(?P<bullet>[-*+–]\s+|[•◦▪●‣]\s*)
    |(?P<dotted>[0-9]{{1,3}}(?:\.[0-9]{{1,3}}){{1,5}})\.?\s+(?=[^\sa-z%])
    |(?P<counted>\(?{_COUNTER}\)\s+|{_COUNTER}\.\s+|§\s*[0-9]{{1,4}}\.?\s+
        |第{_HAN_COUNTER}[条章节]\s*|{_HAN_COUNTER}、\s*|（{_HAN_COUNTER}）\s*)""",
    re.VERBOSE,
)
_ENDS_SENTENCE = re.compile(r"[.!?。！？][\"'”’)）]{0,3}\Z")
_UNSPACED = re.compile(r"[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]")
_LONGEST_HEADING = 150
# Headings that no Markdown sign marks rank below those that one does.
_BOLD, _CAPITALS, _PLAIN = 7, 8, 9


@dataclass
class Block:
    """`depth` is a heading's level or an item's indent. Items of one `style` are numbered alike."""

    kind: Literal["heading", "paragraph", "item", "verbatim"]
    text: str
    depth: int = 0
    marker: str = ""
    style: str = ""


def is_sentence(text: str) -> bool:
    return bool(_ENDS_SENTENCE.search(text[-4:]))


def is_lead_in(text: str) -> bool:
    return text.endswith((":", "："))


def is_short(text: str, words: int) -> bool:
    return len(text.split()) + len(_UNSPACED.findall(text)) / 2 <= words and len(text) <= 12 * words


def is_title(text: str) -> bool:
    is_broken_off = is_sentence(text) or is_lead_in(text) or text.endswith((",", ";", "，", "；"))
    return is_short(text, 6) and not is_broken_off and not text[:1].islower()


def blocks_of(text: str) -> list[Block]:
    lines = [re.sub(r"^(> ?)+", "", line).expandtabs(4).rstrip() for line in text.splitlines()]
    blocks = list(_blocks(lines))
    for block in blocks:
        if block.kind == "heading" and len(block.text) > _LONGEST_HEADING:
            block.kind = "paragraph"
        if block.kind != "verbatim":
            block.text = _EMPHASIS.sub(r"\2", _LINK.sub(r"\1 (\2)", " ".join(block.text.split())))
    _tell_romans(blocks)
    for block, following in pairwise(blocks):
        # Above a list of fragments, a title is the list's lead-in.
        is_lead = following.kind == "item" and not (is_sentence(following.text) or is_title(following.text))
        if block.kind == "paragraph" and is_title(block.text) and not is_lead:
            block.kind, block.depth = "heading", _CAPITALS if block.text.isupper() else _PLAIN
    return blocks


def _tell_romans(blocks: list[Block]) -> None:
    """Give Roman numerals a style of their own. "(i)" is a letter only after "(h)"."""
    letter = ""
    for block in blocks:
        if "a" in block.style.lower():
            counter = block.marker.strip("().").lower()
            if counter.strip("ivx") or (len(counter) == 1 and letter == chr(ord(counter) - 1)):
                letter = counter
            else:
                block.style += " roman"


def _blocks(lines: list[str]) -> Iterator[Block]:
    """Yields each block at its first line. Its later lines are added to it afterwards."""
    width, is_fenced = _wrap_width(lines), False
    last: Block | None = None
    for before, line in pairwise(["", *lines]):
        words, indent = line.lstrip(), len(line) - len(line.lstrip())
        if _FENCE.match(line):
            is_fenced, last = not is_fenced, None
        elif words and (is_fenced or words.startswith("|")):
            if not (last and last.kind == "verbatim"):
                yield (last := Block("verbatim", line))
            elif not _TABLE_RULER.fullmatch(line):
                last.text += f"\n{line}"
        elif last and last.text == before.strip() and is_title(last.text) and _UNDERLINE.fullmatch(line):
            last.kind, last.depth, last = "heading", 1 if "=" in line else 2, None
        elif not words or _RULER.fullmatch(line):
            last = None
        elif found := _HASHES.fullmatch(line):
            last = None
            yield Block("heading", re.sub(r" #{1,6}\Z", "", found[2]), len(found[1]))
        elif (found := _BOLD_LINE.fullmatch(line)) and is_title(found[2]) and not last:
            yield Block("heading", found[2], _BOLD)
        else:
            goes_on = last is not None and last.kind != "verbatim" and _goes_on(before, words, width)
            found = MARKER.match(words)
            # A wrapped sentence may happen to break before a number.
            is_chance = goes_on and last and last.kind == "paragraph" and not is_lead_in(before)
            if found and not (is_chance and not found["bullet"] and not is_sentence(before)):
                marker = "-" if found["bullet"] else found[0].strip()
                yield (last := Block("item", words[found.end() :], indent, marker, _style(found)))
            elif last and (
                goes_on or (last.kind == "item" and indent > last.depth and not is_title(last.text))
            ):
                last.text += words if _UNSPACED.match(words) and _UNSPACED.match(before[-1]) else f" {words}"
            else:
                yield (last := Block("paragraph", words))


def _wrap_width(lines: list[str]) -> int | None:
    """The width at which lines were wrapped, or None if no sentence is broken across lines."""
    broken = [
        len(line)
        for line, following in pairwise(lines)
        if len(line) > 30 and following.lstrip()[:1].islower() and not MARKER.match(following.lstrip())
    ]
    return max(broken, default=None)


def _goes_on(before: str, words: str, width: int | None) -> bool:
    """Whether a line continues the one before it. In text from a word processor, each is a paragraph."""
    if width and width >= len(before) - 10 and len(before) + 1 + len(words.split()[0]) > width:
        return True
    if is_sentence(before) or is_lead_in(before):
        return False
    return words[:1].islower() or not is_title(MARKER.sub("", before.strip(), count=1))


def _style(found: re.Match[str]) -> str:
    if found["bullet"]:
        return "-"
    if found["dotted"]:
        return "1" + ".1" * found["dotted"].count(".")
    shape = re.sub("[0-9一二三四五六七八九十百]+", "1", found[0].strip())
    return re.sub("[A-Z]+", "A", re.sub("[a-z]+", "a", shape))
