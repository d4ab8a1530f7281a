"""Reads WhatsApp's text exports, from Android and iOS.

An export escapes nothing, so a line inside a message can look like the start of a new one. Such a line stays
in its message if its timestamp has another layout or its line ending differs. Otherwise it becomes a message,
which is marked doubtful if its time is out of order.

In every language, iOS puts an invisible direction mark before text that the app wrote, and another before the
timestamp of a message with an attachment.
"""

import re
from dataclasses import dataclass, field, replace
from itertools import takewhile
from pathlib import PurePosixPath
from zoneinfo import ZoneInfo

from rules_app.engine import InvalidValue, scrub

from .items import Item, Message
from .timestamps import Stamp, read_stamps, stamp_of

_LEFT_TO_RIGHT, _RIGHT_TO_LEFT = "\u200e", "\u200f"
_EITHER_WAY = _LEFT_TO_RIGHT + _RIGHT_TO_LEFT
_MARKS = "\u200e\u200f\u061c\ufeff\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_NO_MARKS = dict.fromkeys(map(ord, _MARKS))
_PLAIN = _NO_MARKS | {0xA0: " ", 0x202F: " ", 0x2009: " "}
_RIGHT_TO_LEFT_SCRIPT = re.compile("[\u0590-\u06ff]")
_AUTHOR = re.compile(r"([^:：]{1,80}?)(?::(?:[ \xa0\u202f]|$)|：)")
_QUOTATION_MARK = re.compile('["“”„«»「」]')
_NOTICE = re.compile(r"\b(changed|created|added|removed|pinned|hat|hast) ", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"<[^<>]{1,200}>|null|(?:image|video|audio|sticker|GIF|Contact card|.{0,200}document) omitted"
    r"|\S{1,40} weggelassen|.{1,8}已(?:忽略|省略|略去)"
    r"|.{1,200}\.\w{2,5} \((?:file attached|Datei angehängt|文件附件)\)"
    r"|[A-Z]{3}-[0-9]{8}-WA[0-9]+\.\w{2,5} \([^()]{1,40}\)"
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
# In every language, iOS puts a direction mark between a caption and the label that it appends.
_APPENDED = re.compile(
    rf"(?<=\S) [{_EITHER_WAY}]+(?:<[^<>\n]{{1,200}}>|(?:image|video|GIF|document) omitted)\s*$"
)
_ATTACHMENT = re.compile(rf"\s[{_EITHER_WAY}]+[^{_EITHER_WAY}\n]{{1,80}}[{_EITHER_WAY}]*$")
_DOCUMENT = re.compile(rf"[^\n]{{1,200}}\.[A-Za-z][A-Za-z0-9]{{1,4}}(?:\s+•?\s*[{_EITHER_WAY}][^\n]*)?")
# A shared location with its link, or a call with its outcome.
_SHARED = re.compile(
    r"(?:Location|Standort|Ubicación|Localización): |(?:Voice|Video) call\b"
    rf"|[^\n]{{1,200}}[:：][\s{_EITHER_WAY}]*https://"
    rf"|[^,،，、.\n]{{1,40}}(?:[,،，、] ?[{_EITHER_WAY}]|\. [{_EITHER_WAY}]\d)"
)
_LONGEST_LABEL = 80
# Words in the labels that iOS writes in place of a deleted message, a call or an attachment.
_MESSAGE = re.compile(
    "mess|mensa|mesaj|nachricht|bericht|meddelande|besked|melding|viesti|wiadomoś|zpráv|üzenet|pesan"
    "|tin nhắn|μήνυμα|сообщени|повідомлен|رسال|پیام|הודעה|मैसेज|संदेश|ข้อความ|消息|訊息|メッセージ|메시지",
    re.IGNORECASE,
)
_DELETED = re.compile(
    "delet|elimin|apag|supprim|lösch|verwijder|rader|slett|poist|usun|smaz|odstran|töröl|sil(?:in)?di"
    "|șters|hapus|xóa|διαγρ|διέγραψ|удал|видал|حذف|מחק|डिलीट|मिटा|ลบ|删除|刪除|削除|삭제",
    re.IGNORECASE,
)
_CALL_OR_OMITTED = re.compile(
    r"anruf|llamada|chamada|ligação|\bappel\b|chiamata|oproep|samtal|połączenie|\barama\b|panggilan|звонок"
    "|вызов|дзвінок|виклик|مكالمة|שיחה קולית|שיחת וידאו|कॉल|通话|通話|통화"
    "|отсутствует|відсутн|dahil edilmedi|pominięt|vynechán|utelämn|udeladt|utelatt|tidak disertakan"
    "|لم يتم إدراج|הושמט|含まれていません|생략",
    re.IGNORECASE,
)
_MAX_LABEL_WORDS = 5
# Words of notices in Arabic, Hebrew, Persian and Urdu: encryption, security codes, groups, joining, leaving.
_RIGHT_TO_LEFT_NOTICE = re.compile(
    "شف[ّي]?ر|رمز|مجموعة|أضاف|أضفت|إضاف|أزال|أزلت|إزال|غادر|انضم|أنشأ|غيّر|تغيّ?ي?ر|حظر|مشرف|ثبّت|تثبيت"
    "|الاختفاء|المؤقتة|جهة اتصال|جهات الاتصال|تجاري|واتساب"
    "|מוצפנ|אבטחה|קבוצה|צירפ|צירף|צורפ|הוסיף|הוספ|הסיר|הסרת|עזב|הצטרפ|הצטרף|השתנה|שינה|שינית|חסמת|חסימ|מנהל"
    "|הצמד|הצמיד|זמניות|איש קשר|אנשי הקשר|עסקי"
    "|امنیت|گروه|گروپ|اضافه|ترک کرد|پیوست|تغییر|مسدود|سیکیورٹی|شامل|تبدیل|چھوڑ|بلاک"
)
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
    has_attachment: bool
    more: list[str] = field(default_factory=list)


def read_export(name: str, text: str, timezone: str, date_order: str = "") -> Item | None:
    """Reads one chat, or returns None if it has only notices. `name` is its path, with any archives."""
    entries = _entries(scrub(text))
    if not entries:
        raise NotAnExport("no line starts with a date and a time, as those of a WhatsApp export do")
    times = read_stamps([entry.stamp for entry in entries], date_order)
    contents = map(_author_and_text, entries, _app_marks(entries))
    spoken = [(at, *said) for at, said in zip(times, contents, strict=True) if said]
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


def lines_before_export(text: str) -> int:
    """Counts the lines before the first timestamp, which belong to no message. It is 0 if all are blank."""
    lines = re.split(r"\r\n|\n|\r", text)
    before = list(takewhile(lambda line: not stamp_of(line[:80].translate(_PLAIN), 0), lines))
    return len(before) if "".join(before).translate(_PLAIN).strip() else 0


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
            entries.append(
                _Entry(stamp, _after(line, stamp.length), stamp.shape[0] and _starts_with_mark(line))
            )
        elif entries:
            entries[-1].more.append(line)
    # A mark before every stamp, even that of a plain message, only sets the direction of the line.
    if all(entry.has_attachment for entry in entries) and any(
        set(_EITHER_WAY).isdisjoint("".join([_split(entry)[1], *entry.more])) for entry in entries
    ):
        return [replace(entry, has_attachment=False) for entry in entries]
    return entries


def _after(line: str, length: int) -> str:
    """Returns the rest of a line after its first `length` visible characters."""
    visible = [place for place, character in enumerate(line[:80]) if character not in _MARKS]
    return line[visible[length - 1] + 1 :]


def _app_marks(entries: list[_Entry]) -> list[str]:
    """Returns, for each entry, the direction marks that would show that the app wrote its text.

    Some keyboards also put a right-to-left mark before what people type. That mark counts as the app's only
    if the export's first mark is right-to-left, the text could be a notice, and the author never starts a
    question with the mark.
    """
    if not entries[0].stamp.shape[0]:
        return [""] * len(entries)
    lines = [_split(entry) for entry in entries]
    # The label of an attachment may have either mark in a language that runs right to left.
    marked = (
        text
        for entry, (_, text) in zip(entries, lines, strict=True)
        if _starts_with_mark(
            text,
            _RIGHT_TO_LEFT if entry.has_attachment and _RIGHT_TO_LEFT_SCRIPT.search(text) else _EITHER_WAY,
        )
    )
    first = next(marked, "")
    if not _starts_with_mark(first, _RIGHT_TO_LEFT):
        return [_LEFT_TO_RIGHT] * len(entries)
    authors_who_type_it = {
        author for author, text in lines if _starts_with_mark(text, _RIGHT_TO_LEFT) and _is_question(text)
    }
    return [
        _EITHER_WAY
        if entry.has_attachment or (author not in authors_who_type_it and _may_be_app_text(text))
        else _LEFT_TO_RIGHT
        for entry, (author, text) in zip(entries, lines, strict=True)
    ]


def _may_be_app_text(marked: str) -> bool:
    words = marked.lstrip(_MARKS)
    return _is_label(words) or bool(_SHARED.match(words)) or _may_be_notice(words.translate(_NO_MARKS))


def _is_label(words: str) -> bool:
    """Whether the app's text stands for a deleted message, a call or an attachment, not a notice."""
    if any(map(str.isdigit, words)):
        return False
    if _MESSAGE.search(words):
        return _DELETED.search(words) is not None
    return len(words.split()) <= _MAX_LABEL_WORDS and _CALL_OR_OMITTED.search(words) is not None


def _may_be_notice(words: str) -> bool:
    """Whether a line that starts with a right-to-left mark is worded like one of the app's notices."""
    return words.rstrip().endswith((".", "۔")) or _RIGHT_TO_LEFT_NOTICE.search(words) is not None


def _is_question(text: str) -> bool:
    """Whether the text ends in a question mark, which the app's own text never does."""
    return text.rstrip(_MARKS + " ").endswith(("?", "؟", "？"))


def _starts_with_mark(text: str, marks: str = _EITHER_WAY) -> bool:
    return not set(marks).isdisjoint(text[: len(text) - len(text.lstrip(_MARKS))])


def _split(entry: _Entry) -> tuple[str, str]:
    """Returns the author, if there is one, and the rest of the first line."""
    found = _AUTHOR.match(entry.first)
    if not found or (not entry.stamp.shape[0] and _is_notice(found[1])):
        return "", ""
    return " ".join(found[1].translate(_PLAIN).split()), entry.first[found.end() :]


def _author_and_text(entry: _Entry, app_marks: str) -> tuple[str, str] | None:
    """Returns a message's author and text, or None for a notice. A bare picture has empty text."""
    author, marked = _split(entry)
    if not author:
        return None
    first = marked.translate(_NO_MARKS).strip()
    by_the_app = _starts_with_mark(marked, app_marks) and not _is_question(first)
    if _PLACEHOLDER.fullmatch(first) or (by_the_app and _stands_for_a_message(entry, author, marked)):
        marked = ""
    elif by_the_app and not any(entry.more) and not (entry.has_attachment and _ATTACHMENT.search(marked)):
        return None
    words = "\n".join([marked.strip(), *entry.more]).strip()
    caption = _APPENDED.sub("", words)
    if entry.has_attachment and (label := _ATTACHMENT.search(words)):
        caption = "" if _DOCUMENT.fullmatch(words[: label.start()]) else words[: label.start()]
    return author, _EDITED.sub("", caption.translate(_NO_MARKS).strip())


def _stands_for_a_message(entry: _Entry, author: str, marked: str) -> bool:
    """Whether the app's text replaces something that the author sent, and is not a notice."""
    words = marked.lstrip(_MARKS)
    if _SHARED.match(words):
        return True
    if len(words) > _LONGEST_LABEL or re.search(rf"(?<!\w){re.escape(author)}(?!\w)", words):
        return False
    return not _ATTACHMENT.search(words) if entry.has_attachment else _is_label(words)


def _is_notice(before_colon: str) -> bool:
    """Whether an Android line is a notice that happens to hold a colon, as in a group's new name."""
    unclosed = len(_QUOTATION_MARK.findall(before_colon)) % 2 == 1
    return unclosed or (len(before_colon.split()) > 3 and _NOTICE.search(before_colon) is not None)


def _title(name: str) -> str:
    stems = [PurePosixPath(part).stem for part in name.split("/")]
    stem = next((part for part in reversed(stems) if part != "_chat"), "_chat").translate(_PLAIN)
    found = _TITLE.fullmatch(stem)
    return found[1] or found[2] if found else stem
