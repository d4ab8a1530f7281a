"""A file's bytes as text. With no byte order mark, an encoding is taken only if no other is plausible."""

import codecs
import re
from collections.abc import Callable

from .problems import InvalidValue, quote

ENCODINGS = {
    "gb18030": "Simplified Chinese (GBK)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "cp950": "Traditional Chinese (Big5)",
    "mac-roman": "Western European (Mac)",
}

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_SAMPLE = 20_000
_RUN = re.compile("[^\x00-\x7f]+")
_WESTERN_SIGNS = "€£¥¢°§«»–—‘’“”„…•·½¼¾²³©®™¿¡ªº×±µ´\xa0"
_WESTERN_LETTERS = re.compile("[À-ÏÑ-ÖØ-Üß-ïñ-öø-üœŒ]+")


class UnclearEncoding(InvalidValue):
    """`choices` has the encodings that fit, each with what it makes of the first line that differs."""

    def __init__(self, line: int, choices: dict[str, str]) -> None:
        super().__init__(f"line {line} is not UTF-8, and its encoding is unclear; save the file as UTF-8")
        self.line, self.choices = line, choices


def encoding_of(start: bytes) -> str:
    """The encoding that a file's first bytes declare, or show by their NULs, else UTF-8."""
    if marked := next((name for mark, name in _MARKS if start.startswith(mark)), None):
        return marked
    nuls = "".join("x" if byte else "0" for byte in start[:4])
    return {"x0x0": "utf-16-le", "0x0x": "utf-16-be"}.get(nuls, "utf-8-sig")


def detect_encoding(content: bytes) -> str:
    """Raises `UnclearEncoding` where a person must choose."""
    encoding = encoding_of(content)
    if encoding != "utf-8-sig" or content.startswith(codecs.BOM_UTF8):
        return encoding
    try:
        content.decode()
    except UnicodeDecodeError as error:
        return _legacy_encoding(content, error.start)
    return encoding


def _legacy_encoding(content: bytes, first: int) -> str:
    start = max(content.rfind(b"\n", 0, first), content.rfind(b"\r", 0, first)) + 1
    line = content.count(b"\n", 0, first) + 1
    runs = re.findall(rb"[\x80-\xff]+", content[: first + _SAMPLE])
    sound = sum(len(run) for run in runs if _decoded(run, "utf-8"))
    if 3 * sound > sum(map(len, runs)) and sound > 2:
        raise InvalidValue(f"line {line} is not UTF-8 text, though other lines are; type it again")
    texts = {name: text[:_SAMPLE] for name in ENCODINGS if (text := _decoded(content[start:], name))}
    plausible = [name for name, test in _PLAUSIBLE.items() if name in texts and test(texts[name])]
    if len(plausible) == 1:
        return plausible[0]
    raise UnclearEncoding(line, {name: f"{ENCODINGS[name]}: {_excerpt(texts[name])}" for name in texts})


def _decoded(content: bytes, encoding: str) -> str:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return ""


def _excerpt(text: str) -> str:
    found = _RUN.search(text)
    at = found.start() if found else 0
    return quote(text[max(0, at - 20) : at + 30].splitlines()[0])


def _in_a_word(found: re.Match[str]) -> bool:
    around = found.string[max(0, found.start() - 1) : found.start()] + found.string[found.end() :][:1]
    return any(character.isalpha() for character in around)


def _is_western(text: str) -> bool:
    """Accented letters stand in words, a few at a time."""
    for run in _RUN.finditer(text):
        letters = "".join(character for character in run[0] if character not in _WESTERN_SIGNS)
        is_word = _WESTERN_LETTERS.fullmatch(letters) and (_in_a_word(run) or letters in "àáéèåóÀÉÈ")
        if len(run[0]) > 4 or len(letters) > 3 or (letters and not is_word):
            return False
    return True


def _is_chinese(text: str) -> bool:
    """Nearly all characters are everyday ones, and they do not just stand singly in Latin words."""
    runs = list(_RUN.finditer(text))
    characters = "".join(run[0] for run in runs)
    everyday = characters.encode("gb2312", "ignore")
    common = [lead for lead in everyday[::2] if lead <= 0xA3 or 0xB0 <= lead <= 0xD7]
    # Korean has the same shape, but keeps to the first half of the table.
    is_korean = sum(lead >= 0xB0 for lead in common) > 8 and max(common) <= 0xC8
    is_scattered = all(len(run[0]) == 1 and run[0].isalpha() and _in_a_word(run) for run in runs)
    return len(common) >= 0.85 * len(characters) and not is_korean and not is_scattered


_PLAUSIBLE: dict[str, Callable[[str], bool]] = {"gb18030": _is_chinese, "cp1252": _is_western}
