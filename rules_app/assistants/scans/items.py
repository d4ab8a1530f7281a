"""A scan's input: items, each a list of messages with optional labels that say what should be found."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from difflib import get_close_matches
from typing import Any

from rules_app import engine

MAX_ITEMS = 2000


@dataclass(frozen=True)
class Message:
    """One message of a chat. `at` has a UTC offset, and `quoted` is the text that it replies to.

    `doubtful` means that it may really be part of the previous message.
    """

    author: str
    text: str
    at: str | None = None
    mine: bool = False
    quoted: str = ""
    doubtful: bool = False


@dataclass(frozen=True)
class Label:
    kind: str
    quote: str = ""


@dataclass(frozen=True)
class Item:
    """One chat. `labels` is None if nobody labelled it, and empty if there is nothing to find."""

    id: str
    title: str
    messages: tuple[Message, ...]
    context: dict[str, Any] = field(default_factory=dict)
    labels: tuple[Label, ...] | None = None

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Item":
        labels = None if data["labels"] is None else tuple(Label(**fields) for fields in data["labels"])
        messages = tuple(Message(**fields) for fields in data["messages"])
        return cls(data["id"], data["title"], messages, data["context"], labels)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def last(self, count: int) -> "Item":
        return replace(self, messages=self.messages[-count:])


@dataclass
class Batch:
    """Items as they were read, with what their files say about who "me" is and what time it is now."""

    items: list[Item] = field(default_factory=list)
    me: list[str] = field(default_factory=list)
    now: datetime | None = None
    notes: list[str] = field(default_factory=list)
    not_written_yet: bool = False


def prepare_items(items: Sequence[Item], me: Sequence[str], not_written_yet: bool = False) -> list[Item]:
    """Checks the items, marks the messages of `me` and sets `group`. Raises `engine.InvalidValue`."""
    if not 0 < len(items) <= MAX_ITEMS:
        raise engine.InvalidValue(f"a scan takes 1 to {MAX_ITEMS:,} items, and there are {len(items):,}")
    seen: set[str] = set()
    for item in items:
        if item.id in seen:
            raise engine.InvalidValue(f"two items have the id {engine.quote(item.id)}; change or remove one")
        seen.add(item.id)
    names = {" ".join(name.split()) for name in me}
    if not not_written_yet and not _are_from_others(items, names):
        _check_that_i_appear(items, names)
    return [_prepared(item, names) for item in items]


def _check_that_i_appear(items: Sequence[Item], names: set[str]) -> None:
    messages = [message for item in items for message in item.messages]
    authors = dict.fromkeys(message.author for message in messages)
    if names & authors.keys() or any(message.mine for message in messages):
        return
    if names:
        why = f"no message is yours: {engine.unknown('author', min(names), authors)}"
    else:
        why = f"say who you are; the messages are by {', '.join(map(engine.quote, list(authors)[:12]))}"
    raise engine.InvalidValue(
        f"{why}{'.' * (why[-1] != '?')} If you have not written in these chats yet, say so"
    )


def _are_from_others(items: Sequence[Item], names: set[str]) -> bool:
    """Whether each chat has just one author, who is plainly not me under another spelling."""
    authors = [{message.author for message in item.messages} for item in items]
    return all(len(some) == 1 for some in authors) and all(
        author == item.title
        or (names and authors.count({author}) == 1 and not any(_are_alike(author, name) for name in names))
        for item, (author,) in zip(items, authors, strict=True)
    )


def _are_alike(one: str, other: str) -> bool:
    one, other = one.casefold(), other.casefold()
    return one in other or other in one or bool(get_close_matches(one[:200], [other[:200]]))


def _prepared(item: Item, names: set[str]) -> Item:
    messages = tuple(
        replace(message, mine=message.mine or message.author in names) for message in item.messages
    )
    group = len({message.author for message in messages if not message.mine}) > 1
    return replace(item, messages=messages, context={"group": group} | item.context)
