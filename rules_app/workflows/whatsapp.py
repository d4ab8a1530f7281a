"""WhatsApp's text exports, from Android and iOS.

An export does not escape anything, so a line inside a message can look like a new one. Such a line stays
in its message if its stamp has another shape or its line ending differs, and is doubtful if it is out of
order.
"""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from rules_app.engine import InvalidValue, scrub

from .items import Item, Message
from .stamps import Stamp, read_stamps, stamp_of

_LEFT_TO_RIGHT = "\u200e"
_MARKS = "\u200e\u200f\u061c\ufeff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_NO_MARKS = dict.fromkeys(map(ord, _MARKS))
_PLAIN = _NO_MARKS | {0xA0: " ", 0x202F: " ", 0x2009: " "}
_AUTHOR = re.compile(r"([^:：]{1,80}?)(?::(?:[ \xa0\u202f]|$)|：)")
_QUOTATION_MARK = re.compile('["“”„«»「」]')
_NOTICE = re.compile(r"\b(changed|created|added|removed|pinned|hat|hast) ", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"<[^<>]{1,200}>|null|(?:image|video|audio|sticker|GIF|Contact card|.{0,200}document) omitted"
    r"|\S{1,40} weggelassen|.{1,8}已(?:忽略|省略|略去)"
    r"|.{1,200}\.\w{2,5} \((?:file attached|Datei angehängt|文件附件)\)"
    r"|This message was deleted\.?|You deleted this message\.?|Missed (?:voice|video) call.*"
    r"|(?:Se eliminó|Eliminaste) este mensaje\.?|Mensagem apagada|Ce message a été supprimé\.?"
    r"|\w{1,20} (?:omitid[ao]|ocultad[ao]|absente?|omise?|omess[ao]|weggelaten)"
    r"|.{1,200}\.\w{2,5} \((?:archivo adjunto|arquivo anexado|fichier joint|file allegato)\)"
    r"|Diese Nachricht wurde gelöscht\.?|Du hast diese Nachricht gelöscht\.?|(?:这条|此)消息已被?删除。?"
)
_EDITED = re.compile(
    r" ?<(?:This message was edited|Diese Nachricht wurde bearbeitet|(?:这条|此)消息已经?过?编辑"
    r"|Se editó este mensaje|Mensagem editada|Ce message a été modifié|Questo messaggio è stato modificato"
    r"|Dit bericht is bewerkt)[.。]?>$"
)
# After a caption, iOS marks off its own words, in whatever language.
_APPENDED = re.compile(r"(?<=\S) \u200e(?:<[^<>\n]{1,200}>|(?:image|video|GIF|document) omitted)\s*$")
_SHARED = re.compile(r"(?:Location|Standort|Ubicación|Localização): |(?:Voice|Video) call\b")
_TITLE = re.compile(
    r"(?:WhatsApp[ -]Chat|Chat (?:de )?WhatsApp|Conversa do WhatsApp|Discussion WhatsApp) "
    r"(?:with|mit|con|com|avec|met|-) (.+)|与(.+?)的 ?WhatsApp ?聊天.*"
)


class NotAnExport(InvalidValue):
    pass


@dataclass
class _Entry:
    stamp: Stamp
    first: str
    more: list[str] = field(default_factory=list)


def read_export(name: str, text: str, timezone: str, date_order: str = "") -> Item | None:
    """None if it holds only notices. `name` is the file's, with those of the archives around it."""
    entries = _entries(scrub(text))
    if not entries:
        raise NotAnExport("no line starts with a date and a time, as those of a WhatsApp export do")
    times = read_stamps([entry.stamp for entry in entries], date_order)
    spoken = [(at, *said) for at, entry in zip(times, entries, strict=True) if (said := _said(entry))]
    order = [min(times), *(at for at, _, _ in spoken), max(times)]
    messages = tuple(
        Message(
            author,
            words,
            at.replace(tzinfo=ZoneInfo(timezone)).isoformat(),
            doubtful=not order[place] <= at <= order[place + 2],
        )
        for place, (at, author, words) in enumerate(spoken)
    )
    return Item(name, _title(name), messages) if messages else None


def _entries(text: str) -> list[_Entry]:
    lines = re.split(r"(\r\n|\n|\r)", text)
    starts = [
        (stamp_of(line[:80].translate(_PLAIN), number), line, ending)
        for number, (line, ending) in enumerate(zip(lines[::2], ["", *lines[1::2]], strict=True), 1)
    ]
    # iOS ends a message with CRLF, and a line within one with LF alone.
    strict = any(stamp and stamp.shape[0] and ending == "\r\n" for stamp, _, ending in starts)
    entries: list[_Entry] = []
    for stamp, line, ending in starts:
        if stamp and (
            not entries or (stamp.shape == entries[0].stamp.shape and not (strict and ending == "\n"))
        ):
            entries.append(_Entry(stamp, _after(line, stamp.length)))
        elif entries:
            entries[-1].more.append(line)
    return entries


def _after(line: str, length: int) -> str:
    """What follows the first `length` characters that can be seen."""
    visible = [place for place, character in enumerate(line[:80]) if character not in _MARKS]
    return line[visible[length - 1] + 1 :]


def _said(entry: _Entry) -> tuple[str, str] | None:
    """The author and their words, which a picture alone has none of. A notice has no author."""
    found = _AUTHOR.match(entry.first)
    if not found or (not entry.stamp.shape[0] and _is_notice(found[1])):
        return None
    marked = entry.first[found.end() :]
    first = marked.translate(_NO_MARKS).strip()
    by_the_app = entry.stamp.shape[0] and marked.startswith(_LEFT_TO_RIGHT)
    if _PLACEHOLDER.fullmatch(first) or (by_the_app and _SHARED.match(first)):
        marked = ""
    elif by_the_app and not any(entry.more):
        return None
    words = _APPENDED.sub("", "\n".join([marked.strip(), *entry.more])).translate(_NO_MARKS).strip()
    return " ".join(found[1].translate(_PLAIN).split()), _EDITED.sub("", words)


def _is_notice(before_colon: str) -> bool:
    """On Android a notice has a colon only by chance, as in a group's new name."""
    unclosed = len(_QUOTATION_MARK.findall(before_colon)) % 2 == 1
    return unclosed or (len(before_colon.split()) > 3 and _NOTICE.search(before_colon) is not None)


def _title(name: str) -> str:
    stems = [PurePosixPath(part).stem for part in name.split("/")]
    stem = next((one for one in reversed(stems) if one != "_chat"), "_chat").translate(_PLAIN)
    found = _TITLE.fullmatch(stem)
    return found[1] or found[2] if found else stem
