"""Verifying a finding: its quote must be in one message of its item, in the right person's own words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from rules_app import engine
from rules_app.language.text import HAN, LETTER_OR_DIGIT, content_words, fold, is_whole

from .items import Item, Message
from .timestamps import stamp_of

MIN_WORDS = 3

_UNSPACED = re.compile(f"[{HAN}]{{2}}|[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{{5}}")
_WITHIN_A_WORD = re.compile(f"{LETTER_OR_DIGIT}'{LETTER_OR_DIGIT}")
_IN_QUOTATION_MARKS = re.compile(
    r"""["„«「『][^"„«»「」『』]*["»」』]|(?<!\w)'(?:[^']|(?<=\w)'(?=\w)){1,2000}'(?!\w)"""
)
_INTRODUCES_A_QUOTE = re.compile(
    r"(?:\b(?:wrote|said|writes|schrieb[^:]{0,80}|a écrit|escribió)|写道|说) ?:$"
    r"|^[-\[ ]*(?:(?:begin )?forwarded(?: message)?|original message|weitergeleitet)[-\]: ]*$"
)
_SPEAKERS = {"me", "i", "you", "ich", "du", "我", "你"}


@dataclass(frozen=True)
class Finding:
    """One finding. `item` is an item's id, and `message` the index of the message that holds the quote.

    `doubt` says why it is not verified, and is empty if it is.
    """

    item: str | None
    kind: str
    quote: str
    summary: str = ""
    doubt: str = "It has not been checked."
    message: int | None = None

    @property
    def verified(self) -> bool:
        return not self.doubt


def verify(finding: Finding, item: Item | None, kinds: Mapping[str, engine.FindingKindSpec]) -> Finding:
    """Returns the finding with its `doubt` set. `item` is as the model saw it, or None if it was not sent."""
    if item is None:
        return replace(finding, item=None, doubt="It names an item that the model was not given.")
    places = locate(finding.quote, item.messages)
    if not places:
        return replace(finding, doubt=_why_absent(finding.quote, item))
    if finding.kind not in kinds:
        return replace(finding, doubt="No such kind of finding was asked for.", message=places[-1])
    writer = kinds[finding.kind].written_by
    doubts = {place: _doubt(_wanted(finding.quote), item, item.messages[place], writer) for place in places}
    best = min(reversed(places), key=lambda place: bool(doubts[place]))
    return replace(finding, doubt=doubts[best], message=best)


def locate(quote: str, messages: Sequence[Message]) -> list[int]:
    """The indexes of the messages that hold the quote as whole words, in any case and spacing."""
    wanted = _wanted(quote)
    return [place for place, message in enumerate(messages) if any(_spans(wanted, fold(message.text)))]


def _wanted(quote: str) -> str:
    return fold(quote).strip(" \"'.。")


def _spans(wanted: str, text: str) -> Iterator[tuple[int, int]]:
    start = text.find(wanted) if wanted else -1
    while start >= 0:
        end = start + len(wanted)
        edges = (text[max(0, start - 2) : start + 1], text[end - 1 : end + 2])
        if is_whole(text, start, end) and not any(map(_WITHIN_A_WORD.fullmatch, edges)):
            yield start, end
        start = text.find(wanted, start + 1)


def _why_absent(quote: str, item: Item) -> str:
    wanted = _wanted(quote)
    if any(any(_spans(wanted, fold(message.quoted))) for message in item.messages):
        return "These words are only quoted in a reply."
    if any(_spans(wanted, fold(" ".join(message.text for message in item.messages)))):
        return "The quote runs over more than one message."
    return "The quote is not in this item."


def _doubt(wanted: str, item: Item, message: Message, writer: str) -> str:
    if writer == "me" and not message.mine:
        return "Someone else wrote this, and it must be mine."
    if writer == "others" and message.mine:
        return "I wrote this, and it must be someone else's."
    if writer != "anyone" and message.doubtful:
        return "Its time is out of order in the export, so it may be part of another's message."
    if not any(_is_said(wanted, passage) for passage in _own_passages(message, item)):
        return "The message only quotes or pastes these words."
    words = sum(
        max(1, len(_UNSPACED.findall(word))) for word in wanted.split() if any(map(str.isalnum, word))
    )
    is_all = wanted.rstrip("!?") == _wanted(message.text).rstrip("!?")
    if not (words > 1 and is_all) and (words < MIN_WORDS or not content_words(wanted)):
        return "The quote is too short to show anything."
    return ""


def _is_said(wanted: str, passage: str) -> bool:
    """Whether the passage holds the quote with most of it outside quotation marks."""
    quoted = [found.span() for found in _IN_QUOTATION_MARKS.finditer(passage)]
    return any(
        2 * sum(max(0, min(end, right) - max(start, left)) for left, right in quoted) < end - start
        for start, end in _spans(wanted, passage)
    )


def _own_passages(message: Message, item: Item) -> list[str]:
    """The author's own words: the message without `>` lines, up to any other speaker's name."""
    speakers = _SPEAKERS | {fold(other.author) for other in item.messages}
    passages = [""]
    for line in map(fold, message.text.splitlines()):
        name, colon, _ = line.partition(":")
        if (
            stamp_of(line, 0)
            or re.match(r"\[[\d/.:, apm-]{4,}\]", line)
            or (colon and name.strip("*_ ") in speakers)
        ):
            break
        if line.startswith(">"):
            passages.append("")
        else:
            passages[-1] += f" {line}" if line else ""
        if _INTRODUCES_A_QUOTE.search(line) and "\n>" not in message.text:
            break
    return passages
