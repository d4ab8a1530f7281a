"""The numbers and amounts of money in a text, in digits or spelt out in English or Chinese."""

import re
from collections.abc import Iterator
from decimal import Decimal

from .text import HAN, LETTER_OR_DIGIT, fold

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
_TEENS = "sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: value for value, word in enumerate(f"{_SMALL} {_TEENS}".split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_CHINESE = {
    character: value
    for value, forms in enumerate(
        ["零〇", "一壹", "二两贰", "三叁", "四肆", "五伍", "六陆", "七柒", "八捌", "九玖"]
    )
    for character in forms
}
_CHINESE_SCALES = {"十": 10, "拾": 10, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "万": 10**4, "亿": 10**8}
_MULTIPLIERS = _SCALES | _CHINESE_SCALES
_MAX_LENGTH = 60

_CURRENCIES = "usd|eur|gbp|cny|rmb"
_UNITS = f"{_CURRENCIES}|yuan|dollars?|euros?|pounds?|kg|g|lbs?|cm|mm|km|ml|pcs|x|st|nd|rd|th|days?|am|pm"
_RUN = re.compile(
    rf"(?:(?<![\w.)])-[$€£¥]?|(?<=[{HAN}])-|(?<![\w.])\.(?=\d))?{LETTER_OR_DIGIT}"
    rf"(?:{LETTER_OR_DIGIT}|[-_](?={LETTER_OR_DIGIT})|(?<=\d)[.,/:](?=\d))*"
)
_FIGURE = re.compile(
    rf"(?P<minus>-)?(?:[$€£¥x]|{_CURRENCIES})?"
    rf"(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+|,\d\d?)?|\.\d+)(?:(?P<k>k)|{_UNITS})?"
)
_SEVERAL = re.compile(r"[\d.]+-[\d.]+|\d+(?:,\d+)+")
_SCALE_AFTER = re.compile(rf" ?(?:(?:{'|'.join(_SCALES)})\b|[百千万亿]+(?![克米]))")
_ENGLISH_WORD = rf"(?:{'|'.join([*_ENGLISH, *_SCALES])})(?![a-z])"
_ENGLISH_RUN = re.compile(rf"(?<![a-z\d])(?<!\d ){_ENGLISH_WORD}(?:(?:[ -]| and | point ){_ENGLISH_WORD})*")
_NUMERALS = "".join([*_CHINESE, *_CHINESE_SCALES])
_CHINESE_RUN = re.compile(rf"(?<![\d{_NUMERALS}])(?<!\d )([{_NUMERALS}]+)(?:点([{''.join(_CHINESE)}]+))?")
_MEASURE = re.compile("[元块角毛个件份张台双盒箱瓶本次天周年月日号岁位人折倍]|美元|小时|分钟|工作日|公斤")
_IDIOMS = re.compile("千万(?=[别不要记])|万一|万分|十分(?!钟)|百分之|一一|大陆|[登着]陆|收拾|队伍")

CURRENCY_SIGN = re.compile("[$€£¥]")
MONEY = re.compile(r"[$€£¥] ?\d[\d,.]*|\d[\d,.]* ?(?:dollars?|euros?|pounds?|yuan|usd|eur|gbp|元)")
_PAID = re.compile(
    r"(?:\b(?:refund\w*|reimburs\w+|charged?|credit(?:ed)?)\b|退款|退还"
    r"|\b(?:pay|get|receive)\b(?=\D*(?:[$€£¥]|\d[\d,.]* (?:back|dollar|euro|pound))))"
    r"(?:[ :]|\b(?:you|your|of|only|just|is|will|be|comes|to|a|the|total|full|amount|back)\b)*"
    r"[$€£¥]?(\d[\d,]*+(?:\.\d+)?+)(?![a-z_%-]| ?(?:[–-]|to \d|business|working|days?|hours?|items?))"
)


def numbers_in(text: str) -> list[Decimal]:
    """Every number in a text. Digits that are part of an id, a date or a time are left out."""
    return [*figures_in(text), *spelt_in(text)]


def figures_in(text: str) -> Iterator[Decimal]:
    """The numbers that are written in digits."""
    text = fold(text)
    for run in _RUN.finditer(text):
        if figure := _FIGURE.fullmatch(run[0]):
            number, scale = _figure(figure), _scale_after(text, run.end())
            yield number if scale == 1 else number * scale
        elif _SEVERAL.fullmatch(run[0]):
            yield from figures_in(re.sub("[-,]", " ", run[0]))


def spelt_in(text: str) -> Iterator[Decimal]:
    """The numbers that are written in words."""
    text = _IDIOMS.sub(" ", fold(text))
    for run in _ENGLISH_RUN.finditer(text):
        yield from _english(re.split("[ -]", run[0])[:_MAX_LENGTH])
    for run in _CHINESE_RUN.finditer(text):
        # A lone numeral is usually part of a word, such as 一下 or 一起.
        if len(run[0]) > 1 or run[0] == text.strip(" .!。") or _MEASURE.match(text, run.end()):
            fraction = "".join(str(_CHINESE[digit]) for digit in run[2] or "")
            yield Decimal(f"{_chinese(run[1][:_MAX_LENGTH])}.{fraction}")


def in_digits(text: str) -> str:
    """A folded text with its English numbers rewritten in digits."""
    return _ENGLISH_RUN.sub(lambda run: " ".join(f"{number:f}" for number in spelt_in(run[0])), text)


def amounts_in(text: str) -> Iterator[Decimal]:
    """The numbers that have a currency, in a folded text."""
    return (abs(number) for found in MONEY.findall(text) for number in figures_in(found))


def amounts_paid(text: str) -> Iterator[Decimal]:
    """The amounts that a folded text says are paid, to the customer or by them."""
    return (number for found in _PAID.findall(text) for number in figures_in(found))


def without_numbers(text: str) -> str:
    text = _RUN.sub(lambda run: " " if is_figure(run[0]) else run[0], fold(text))
    return re.sub(rf"\b{_ENGLISH_WORD}|\bpoint\b|[{_NUMERALS}]+(?:点[{_NUMERALS}]+)?", " ", text)


def is_figure(token: str) -> bool:
    return bool(_FIGURE.fullmatch(token) or _SEVERAL.fullmatch(token))


def _figure(figure: re.Match[str]) -> Decimal:
    digits = re.sub(r",(?=\d\d?$)", ".", figure["digits"]).replace(",", "")
    number = Decimal((figure["minus"] or "") + digits)
    return number * 1000 if figure["k"] else number


def _scale_after(text: str, end: int) -> int:
    after = _SCALE_AFTER.match(text, end)
    scale = 1
    for word in re.findall(r"[a-z]+|\S", after[0])[:2] if after else ():
        scale *= _MULTIPLIERS[word]
    return scale


def _english(parts: list[str]) -> Iterator[Decimal]:
    """`twenty five` is one number, and `two three` are two."""
    total = group = 0
    room: int | None = None
    for at, word in enumerate(parts):
        if word == "point":
            fraction = "".join(str(_ENGLISH.get(digit, "")) for digit in parts[at + 1 :])
            yield Decimal(f"{total + group}.{fraction}")
            return
        if word in _SCALES:
            room = _SCALES[word]
            group = (group or 1) * room
            if room > 100:
                total, group = total + group, 0
        elif word in _ENGLISH:
            value = _ENGLISH[word]
            if room is not None and value >= room:
                yield Decimal(total + group)
                total = group = 0
            group, room = group + value, 10 if value >= 20 else 0
        elif room is not None and room < 100:
            room = 0
    yield Decimal(total + group)


def _chinese(run: str) -> int:
    if not any(character in _CHINESE_SCALES for character in run):
        return int("".join(str(_CHINESE[character]) for character in run))
    total = group = digit = 0
    for character in run:
        if character in _CHINESE:
            digit = _CHINESE[character]
        elif (scale := _CHINESE_SCALES[character]) < 10**4:
            group, digit = group + (digit or 1) * scale, 0
        else:
            total, group, digit = total + (group + digit or 1) * scale, 0, 0
    if digit and run[-2] in _CHINESE_SCALES:
        digit *= _CHINESE_SCALES[run[-2]] // 10  # 一百五 is 150.
    return total + group + digit
