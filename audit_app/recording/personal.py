"""Recognising email addresses, phone, card and bank numbers and credentials without help from a rulebook.

Order ids, amounts, dates and tracking numbers are long numbers too. So a number is personal only if its
shape, its check digit or its label says so, and never if it is labelled as something else.
"""

import re
import unicodedata
from collections.abc import Iterator
from enum import Enum, auto
from functools import lru_cache

from .spellings import letters_and_digits, without_escapes

PHONE_DIGITS, CARD_DIGITS = range(7, 16), range(13, 20)

_NAME_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_FORM = r"(?: (?:value|header|string|hash|pem|json|jar|data|confirm|confirmation))?"
# Kinds of pin that are products, not PINs.
_METAL_PIN = r"\b(?:rolling|bowling|drawing|push|hair|bobby|lapel|enamel|tie|cotter|hinge|hitch)[ _-]pin"
_SECRET_NAME = re.compile(
    r"(?:pass ?(?:word|wd|code|phrase)s?|\bpwd?|\b(?:cvv|cvc|ssn|otp|totp|pin)(?: code| number)?"
    r"|\b(?:security|verification|recovery|mfa) codes?|social security number|(?:seed|recovery) phrase"
    rf"|(?:api|private|priv|secret|access|signing|encryption|ssh|auth|session|master) ?keys?){_FORM}$"
)
# These also have everyday meanings: a shop sells cookies, and a payment's authorization is `approved`.
_TOKEN_NAME = re.compile(
    r"(?:token|secrets?|cookies?|credentials?|\bcreds?|authori[sz]ation|\bauth|\bbearer|\bjwt"
    rf"|(?:access|auth|api|refresh) ?tokens){_FORM}$"
)
_HARMLESS_NAME = re.compile(
    r"\b(?:page|next|prev|previous|pagination|continuation|cursor|sync|idempotency|max) ?token$"
    r"|\b(?:return|merchandise) authori[sz]ation$|^(?:has|is|needs|requires?|use|include) "
    rf"|{_METAL_PIN}$"
)
# Smartphones, headphones and the like are products, so a number under such a name is a product's id.
_PHONE_WORD = r"(?<!smart)(?<!head)(?<!ear)(?<!micro)(?<!\bi)phone"
_PHONE_NAME = re.compile(
    rf"(?:{_PHONE_WORD}|\bmobile|\btel|\bcell|\bfax|msisdn|whats ?app)s?(?: ?(?:numbers?|no))?$"
)
_CARD_NAME = re.compile(r"(?:card|\bcc|\bpan)(?: ?(?:number|num|no))?$")
_REFERENCES = (
    "order|item|product|sku|tracking|parcel|shipment|waybill|invoice|receipt|reservation|booking|ticket"
    "|transaction|serial|barcode|ean|upc|isbn|imei|ref|reference|amount|total|price|balance"
)
_REFERENCE_NAME = re.compile(rf"\b(?:{_REFERENCES})s?(?: (?:ids?|numbers?|no|codes?))?$|^ids?$")

_LETTER = r"[^\W\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_EMAIL = re.compile(
    rf"{_LETTER}(?:{_LETTER}|[.%+'-]){{0,63}}@(?:(?:{_LETTER}|-){{1,63}}\.){{1,8}}"
    rf"(?!(?:png|jpe?g|gif|webp|svg)\b)(?:(?![\d_]){_LETTER}){{2,24}}"
)
_NUMBER = re.compile(r"\+?\(?\d(?:(?:[ .-]|\) ?-?| ?\(| - |  )?\d){6,}")
# The slash after an area code, as in 0171/2345678. One in a date or a path, or between two numbers, is not.
_AREA_CODE_SLASH = re.compile(
    r"(?<![\w/.+-])(?<!\d )(\+\d{1,3} ?(?:\(0\) ?)?\d{2,5}|\d{3,6}) ?/ ?(?=\d(?:[ .-]?\d){4})"
)
_EXPIRY_MONTH = re.compile(r" [01]?\d(?=/\d\d$)")
_DASHES = str.maketrans(dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2212", "-"))
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z0-9_#$€£¥]|[A-Za-z0-9]-|\d[:,])$")
_JOINED_AFTER = re.compile(r"(?![xX]\d|ext)[A-Za-z_]|-[A-Za-z]")
_LINK = r"(?:\W|\b(?:id|number|no|code|is|was|of|on|at|me|us|my|new)\b|[号码是为])*$"
_CALLED_A_REFERENCE = re.compile(rf"(?:\b(?:{_REFERENCES})s?|订单|单号|运单|快递)(?![,;.!?]){_LINK}", re.I)
_CALLED_A_CARD = re.compile(rf"(?:card|visa|amex|卡){_LINK}", re.I)
_CALLED_A_PHONE = re.compile(
    rf"(?:{_PHONE_WORD}|\b(?:tel|t[eé]l[eé]fono?|mobile|cell|fax|call|dial|text|sms|whatsapp|reach|contact"
    r"|(?:my|best) (?:new )?number)\b|电话|手机)"
    rf"(?:\W*(?:me|us|back|him|her|to|number|is|s|now|has|changed|es|est|ist)\b)*{_LINK}"
    r"|\b(?:call|ring|phone|text|reach|contact) (?:me|us|him|her|my)\b(?:(?!about)[^.;!?])*\b(?:on|at)\W*$"
    r"|\b(?:ring (?:me|us)|get (?:me|us) (?:on|at))\W*$",
    re.I,
)
_WHERE_THEY_ARE_REACHED = re.compile(
    r"\b(?:i['\u2019]?m|i am|we['\u2019]re|we are) (?:on|(?:available|reachable) (?:on|at)) $", re.I
)
_CALLED_A_PRODUCT = re.compile(r"\b(?:the|an?|this|that) (?:mobile |cell )?phone \(?$", re.I)
_THEN_CALLED_A_PHONE = re.compile(r" is my (?:new )?(?:phone|mobile|cell|number)", re.I)
_DATE_OR_AMOUNT = re.compile(
    r"(?:19|20)\d\d([.-])\d\d?\1\d\d?(?: |$)|\d\d?([.-])\d\d?\2(?:19|20)\d\d(?: |$)|\+?[\d ]+\.\d\d?$"
    r"|(?:\d{1,3}\.){3}\d{1,3}$"
)
_PHONE = re.compile(
    r"\+\(?[1-9][\d ().-]{7,}|00[1-9]\d{0,2} [\d ().-]{8,}"
    r"|(?:1[ .-]?)?(?:\(\d{3}\) ?-?|\d{3}[.-]|[2-9]\d\d )\d{3}[ .-]\d{4}"
    r"|(?:86[ -]?)?1[3-9]\d[ -]?\d{4}[ -]?\d{4}"
    r"|07\d{9}|(?=(?:\D*\d){10,11}$)\(?0[1-9]\d{0,3}\)?(?:[ .-]\d{2,8}){1,4}"
)
_ISSUED_CARD = re.compile(r"(?:4|5[0-8]|2[2-7]|35|6\d)\d{14,17}|3[47]\d{13}|3[0689]\d{12}")
_IBAN_COUNTRIES_BY_LENGTH = {
    15: "NO",
    16: "BE",
    18: "DK FI FO GL NL",
    19: "MK SI",
    20: "AT BA EE KZ LT LU XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "PT",
    26: "IS TR",
    27: "FR GR IT MC SM",
    28: "AL AZ BY CY DO GT HU LB PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU",
    31: "MT",
}
_IBAN = {
    country: re.compile(rf"[A-Za-z]{{2}}(?:[\s.-]{{0,2}}[A-Za-z0-9]){{{length - 2}}}(?![A-Za-z0-9])")
    for length, countries in _IBAN_COUNTRIES_BY_LENGTH.items()
    for country in countries.split()
}
_IBAN_START = re.compile(
    r"(?:(?P<label>\biban(?:\W|is|number|no\b){0,9})|\b)(?P<country>[a-z]{2})(?=\d\d| \d\d ?\d{4})",
    re.I | re.A,
)

_KEYS = re.compile(
    r"(?s:-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----.*?(?:-----END [A-Z ]{0,30}KEY-----|$))"
    r"|(?<![\w-])eyJ[\w-]{5,}\.[\w-]{5,}\.[\w-]*|\b(?:AKIA|ASIA)[0-9A-Z]{16}\b|\bAIza[\w-]{30,}"
    r"|\b(?:[sr]k[-_](?=[\w-]{0,99}\w{10})|gh[opsur]_|github_pat_|glpat-|xox[a-z]-|ilk_|whsec_|shpat_|hf_)"
    r"[\w+/=-]{16,}",
    re.ASCII,
)
_AFTER_A_SCHEME = re.compile(
    r"\b(?:[Bb]earer|Basic|(?<=: )Token) +((?![A-Za-z][a-z-]{0,14}\b(?![\w+/=]))[\w.~+/-]{6,}=*)|://[^\s/:@]{0,99}:([^\s/@]+)@",
    re.ASCII,
)
_NAMED_SECRET = re.compile(
    rf"(?P<name>{_METAL_PIN}\b"
    r"|pass(?:word|wd|code|phrase)|密码|验证码|security code|(?:api|private|secret|access)[ _-]?key"
    r"|\b(?:pwd?|pin|cvv2?|cvc|otp|ssn)\b(?: code| number)?|token|secret|credentials?|cookie|authorization)"
    r"""(?P<link>["']? *[:=] *| +(?:is|was|to)(?: now)?:? +| *[是为] *| *(?=\d)| +)"""
    r"""(?:(?P<quote>["'])(?!Bearer |Basic |Token )(?P<quoted>[^\n]{1,200}?)(?P=quote)"""
    r"""|(?!Bearer |Basic |Token )(?P<bare>[!#-%(-+\--:<-~][!#-&(-~]*))""",
    re.I | re.ASCII,
)
_SAID_OF_A_PASSWORD = re.compile(
    r"\w+(?:ed|ing)|wrong|(?:in)?(?:correct|valid)|right|fine|ok|okay|bad|weak|lost|gone|broken|stolen|reset"
    r"|forgotten|empty|blank|old|new|null|none|true|false|it|me|that|this|what|safe|secure|different",
    re.I,
)
_END_OF_CLAUSE = re.compile(r"""$|[^\w ]| +(?:and|but|so|please|thanks)\b""")
_PLAIN_WORDS = re.compile(r"(?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})(?:[ _](?:[A-Z]?[a-z]{1,15}|[A-Z]{1,15})){0,9}")
# A quick first test. Most text matches none of this, and skips the patterns above.
_QUICK_TEST = re.compile(
    r"[@%&\\]|\d(?:[\s./()-]{0,3}\d){6}|pass|pw|pin|cv[vc]|otp|ssn|sec[ur]|key|token|cred|cookie|author|bearer"
    r"|basic|://|eyj|a[ks]ia|aiza|[sr]k[-_]|gh._|github_|glpat|xox|ilk_|whsec|shpat|hf_"
)


class _KeyKind(Enum):
    """The kind of value that a key's name implies."""

    NOTHING = auto()
    SECRET = auto()
    TOKEN = auto()
    PHONE = auto()
    CARD = auto()
    REFERENCE = auto()


def names_a_secret(name: str) -> bool:
    """Whether an argument of this name, in any style of spelling, holds a credential or a card number."""
    kind = _kind_of_key(name)
    return kind in (_KeyKind.SECRET, _KeyKind.TOKEN) or (
        kind is _KeyKind.CARD and not name.lower().endswith("card")
    )


def personal_values(data: object) -> list[str]:
    """Return the personal values in text or nested data, each in a form that matches its other spellings."""
    found: list[str] = []
    references: set[str] = set()
    _gather(data, _KeyKind.NOTHING, found, references)
    return [value for value in dict.fromkeys(found) if value not in references]


def usual_spellings(text: str) -> list[str]:
    """Return the forms that `personal_values` would give an email address, IBAN, phone or card number."""
    text = _normalized(text).strip()
    if "@" in text:
        return [text.lower()] if _EMAIL.fullmatch(text) else []
    if ibans := [iban for iban in _ibans_in(text) if iban.lower() == letters_and_digits(text)]:
        return ibans
    return [_digits(text), f"+{_digits(text)}"] if _NUMBER.fullmatch(text) else []


@lru_cache(maxsize=4096)
def _kind_of_key(key: str) -> _KeyKind:
    words = " ".join(_NAME_WORDS.findall(key[-100:])).lower()
    names = (
        (_HARMLESS_NAME, _KeyKind.NOTHING),
        (_SECRET_NAME, _KeyKind.SECRET),
        (_TOKEN_NAME, _KeyKind.TOKEN),
        (_PHONE_NAME, _KeyKind.PHONE),
        (_CARD_NAME, _KeyKind.CARD),
        (_REFERENCE_NAME, _KeyKind.REFERENCE),
    )
    return next((kind for pattern, kind in names if pattern.search(words)), _KeyKind.NOTHING)


def _gather(data: object, named: _KeyKind, found: list[str], references: set[str]) -> None:
    if isinstance(data, dict):
        for key, item in data.items():
            if not (name := str(key)).isidentifier() and not name.isdigit():
                found += _in_text(name)
            if item is None or item is True or item is False:
                continue
            inner = _kind_of_key(name)
            if name in ("value", "number") and named is not _KeyKind.NOTHING:
                inner = named
            _gather(item, inner, found, references)
    elif isinstance(data, list | tuple):
        for item in data:
            _gather(item, named, found, references)
    elif isinstance(data, str):
        if named is _KeyKind.REFERENCE and _NUMBER.fullmatch(data):
            references.add(_digits(data))
        elif named is _KeyKind.NOTHING or named is _KeyKind.REFERENCE:
            found += _in_text(data)
        else:
            found += _by_its_name(data, named) or _in_text(data)
    elif named is not _KeyKind.NOTHING and type(data) is int:
        _gather(str(data), named, found, references)


def _by_its_name(text: str, named: _KeyKind) -> list[str]:
    text = text.strip()
    if not text or text.startswith("[masked:"):
        return []
    if named is _KeyKind.SECRET:
        return [text]
    if named is _KeyKind.TOKEN:
        is_everyday = len(text) < 6 or _PLAIN_WORDS.fullmatch(text)
        return [] if is_everyday else [text, *_secrets_in(text)]
    lengths = {_KeyKind.PHONE: PHONE_DIGITS, _KeyKind.CARD: CARD_DIGITS}.get(named, ())
    numbers = _NUMBER.findall(_normalized(text))
    whole = numbers and len(_digits(numbers[0])) in lengths and not text[0].isalpha()
    return [_canonical_number(numbers[0]), *_in_text(text)] if whole else []


def _in_text(text: str) -> list[str]:
    if len(text) < 5 or (text.isascii() and not _QUICK_TEST.search(text.lower())):
        return []
    text = _normalized(without_escapes(text))
    found = [address.lower() for address in _EMAIL.findall(text)] if "@" in text else []
    for number in _NUMBER.finditer(text):
        found += _in_number(
            number[0],
            text[max(number.start() - 40, 0) : number.start()],
            text[number.end() : number.end() + 20],
        )
    return [*found, *_ibans_in(text), *_secrets_in(text)]


def _in_number(number: str, before: str, after: str) -> Iterator[str]:
    """Yield the card and phone numbers in a run of digits, even if a date or a time follows one."""
    if _DATE_OR_AMOUNT.match(number):
        return
    before = before[:-2] + before[-2:].replace("_", "-")
    words = before.replace("_", " ")
    as_card, as_phone = _CALLED_A_CARD.search(words), _CALLED_A_PHONE.search(words)
    as_phone = (None if _CALLED_A_PRODUCT.search(words) else as_phone) or _THEN_CALLED_A_PHONE.match(after)
    # Someone who is "on 1200000" is speaking of their pay.
    if not as_phone and len(_digits(number)) >= 10:
        as_phone = _WHERE_THEY_ARE_REACHED.search(words)
    is_reference = _JOINED_BEFORE.search(before) or _CALLED_A_REFERENCE.search(words)
    if is_reference and not (number[0] == "+" or _is_label(as_card or as_phone)):
        # What follows an id may still be a phone or a card.
        first, _, rest = number.partition(" ")
        if len(first) != 4 or before[-1:].isalpha():
            yield from _in_number(rest, "", after) if _NUMBER.fullmatch(rest) and rest[0] != "0" else ()
        return
    if month := _EXPIRY_MONTH.search(number + after[:3]):
        number, after = number[: month.start()], ""
    groups = number.split()
    for count in range(min(len(groups) - bool(_JOINED_AFTER.match(after)), 8), 0, -1):
        part, rest = " ".join(groups[:count]), " ".join(groups[count:])
        digits = _digits(part)
        is_card = len(digits) in CARD_DIGITS and (_is_card(digits) or (as_card and not rest))
        is_phone = len(digits) in PHONE_DIGITS and (_PHONE.fullmatch(part) or (as_phone and not rest))
        if is_card or is_phone:
            yield _canonical_number(part)
            if _NUMBER.fullmatch(rest) and len(rest) < 100:
                yield from _in_number(rest, "", after)
            return
    # An amount may come just before a card number.
    rest = " ".join(groups[1:])
    if len(groups[0]) != 4 and _is_card(_digits(rest)):
        yield _digits(rest)


def _is_label(label: re.Match[str] | None) -> bool:
    """Whether the words label the number: `card #4111…` is a card, but `credit_card_9513926` is an id."""
    return label is not None and not label[0].endswith("-")


def _is_card(digits: str) -> bool:
    doubled = (sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED_CARD.fullmatch(digits)) and sum(doubled) % 10 == 0


def _secrets_in(text: str) -> Iterator[str]:
    yield from _KEYS.findall(text)
    yield from ((token or password).rstrip(".") for token, password in _AFTER_A_SCHEME.findall(text))
    for match in _NAMED_SECRET.finditer(text):
        value = match["quoted"] or re.split(r"[&;,]\w+=", match["bare"])[0].rstrip(".,;?:)]}")
        start = re.search(r"[A-Za-z_-]*$", text[max(match.start() - 30, 0) : match.start()])
        name = (start[0] if start else "") + match["name"]
        if value and not value.startswith("[") and _is_secret(name, match, value):
            yield value


def _is_secret(name: str, match: re.Match[str], value: str) -> bool:
    kind = _kind_of_key(name) if name.isascii() else _KeyKind.SECRET
    is_word = _PLAIN_WORDS.fullmatch(value.rstrip("!").replace("-", " "))
    if kind is _KeyKind.TOKEN:
        return len(value) >= 8 and not is_word
    if kind is not _KeyKind.SECRET or len(value) < 3:
        return False
    if not is_word:
        return bool(match["link"].strip() or re.search(r"\d", value))
    if not match["link"].strip() or _SAID_OF_A_PASSWORD.fullmatch(value.rstrip("!")):
        return False
    ends = match["bare"] != value or _END_OF_CLAUSE.match(match.string, match.end())
    # "My pin is bent" does not give a PIN.
    return bool(ends and name.lower() != "pin") or match["link"].strip()[-1] in ":="


def _normalized(text: str) -> str:
    text = text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_DASHES)
    return _AREA_CODE_SLASH.sub(r"\1 ", text) if "/" in text else text


def _digits(number: str) -> str:
    return "".join(str(int(digit)) for digit in number if digit.isdecimal())


def _canonical_number(number: str) -> str:
    return "+" * number.startswith("+") + _digits(number)


def _ibans_in(text: str) -> Iterator[str]:
    """Yield each IBAN with the right length for its country, in capitals and unspaced.

    Its check digits must be right too, unless it is called an IBAN: a typo does not hide the account.
    """
    for start in _IBAN_START.finditer(text):
        pattern = _IBAN.get(start["country"].upper())
        if written := pattern and pattern.match(text, start.start("country")):
            iban = letters_and_digits(written[0]).upper()
            number = int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4]))
            if start["label"] or number % 97 == 1:
                yield iban
