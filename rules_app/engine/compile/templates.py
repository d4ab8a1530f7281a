"""Text and URL paths with `{field}` placeholders. A value is only ever inserted, never interpreted."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote as percent_encode
from urllib.parse import unquote

from ..cel.expressions import follow
from ..parse.translations import by_language, in_language
from ..parse.values import show_value
from ..problems import InvalidValue, quote, unknown
from .display import after_sign, as_money, could_mislead, in_lines, in_quotes, in_words, is_currency, safely

MAX_PATH_VALUE_LENGTH = 1000

_MONEY = ("money", "minor_units")
_FORMATS = (*_MONEY, "lines", "or")
_NAME = r"\w[\w .\-]*?"
# Braces around anything else are plain text.
_PLACEHOLDER = re.compile(
    r"\{\{|\}\}|\{\s*(?P<name>" + _NAME + r")\s*"
    r"(?::\s*(?P<format>"
    + "|".join(_FORMATS)
    + r"|\w+(?=\())\s*(?:\(\s*(?P<currency>"
    + _NAME
    + r")?\s*\)\s*)?)?\}"
)
_SIGN = re.compile(r"(?:\b[A-Z]{1,2})?[$€£¥￥₹₩]$")
_QUOTE_PAIRS = ('""', "“”", "„“", "«»", "「」")
CLOSING_QUOTE = re.compile('["”“»」]')


class _Piece(NamedTuple):
    """A placeholder or a doubled brace, with the text before it and any currency sign that ends that."""

    before: str
    found: re.Match[str]
    name: str | None
    format: str | None
    sign: str
    is_quoted: bool


@lru_cache(maxsize=4096)
def _pieces(source: str) -> tuple[list[_Piece], str]:
    """A text's pieces, and the text after the last."""
    pieces, end = [], 0
    for found in _PLACEHOLDER.finditer(source):
        before, end = source[end : found.start()], found.end()
        sign, is_quoted = _SIGN.search(before), before[-1:] + source[end : end + 1] in _QUOTE_PAIRS
        pieces.append(
            _Piece(before, found, found["name"], found["format"], sign[0] if sign else "", is_quoted)
        )
    return pieces, source[end:]


class Template:
    """Text with placeholders.

    Each of `names` may stand alone in braces. Each of `maps` may also be followed by keys, as in
    `{result.id}`. A format may follow a colon, as in `{total:money(USD)}`. It may have a text for each
    of several languages, and then reads the fields of them all.
    """

    def __init__(self, source: str, names: Collection[str], maps: Collection[str] = ()) -> None:
        self.source = source
        self.is_translated = "" not in by_language(source)
        formatted = [found for found in _PLACEHOLDER.finditer(source) if found["format"]]
        for found in formatted:
            _check_format(found, names, maps)
        self.paths = {text: _resolve(text, names, maps) for text in placeholders(source)}
        self._shown: dict[str, list[str]] = {}
        self.reads = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        self.fields = tuple(name for name in self.reads if name in names or name != "result")
        self.amounts = tuple(self.paths[one["name"]][0] for one in formatted if one["format"] in _MONEY)

    def reads_in(self, language: str) -> list[str]:
        """The names that the text for one language shows."""
        if (source := self._text_for(language)[1]) not in self._shown:
            self._shown[source] = [self.paths[text][0] for text in placeholders(source)]
        return self._shown[source].copy()

    def keys_of(self, name: str) -> list[tuple[str, ...]]:
        """The keys that each placeholder follows inside a map, such as `("id",)` for `{result.id}`."""
        return [path[1:] for path in self.paths.values() if path[0] == name]

    def render(self, values: Mapping[str, Any], language: str = "") -> str:
        """The text for a customer to read, with lists and objects in words."""
        return self.render_question(values, language, ())

    def render_question(self, values: Mapping[str, Any], language: str, untrusted: Collection[str]) -> str:
        """As `render`, but text from an `untrusted` name is quoted if it could pass for the template's."""
        language, source = self._text_for(language)
        pieces, last = _pieces(source)
        text, after_lines, own_quotes = "", False, False
        for before, found, name, format_name, sign, is_quoted in pieces:
            text += _after_value(before, after_lines, own_quotes)
            is_quoted = is_quoted and len(before) > own_quotes
            after_lines = own_quotes = False
            value: Any = follow(values, self.paths[name]) if name else found[0][0]
            if sign and not format_name and type(value) in (int, Decimal):
                text = text.removesuffix(sign) + after_sign(sign, value)
                continue
            is_untrusted = name and self.paths[name][0] in untrusted and isinstance(value, str)
            if is_untrusted and (could_mislead(value) or (is_quoted and CLOSING_QUOTE.search(value))):
                text, value, own_quotes = text[:-1] if is_quoted else text, in_quotes(value), is_quoted
            if format_name:
                words = self._formatted(found, value, values, language)
            else:
                words = value if type(value) is str else in_words(value, language)
            after_lines = words[:1] == "\n" and isinstance(value, list | dict)
            text = (text.rstrip() + words).lstrip("\n") if after_lines else text + words
        text += _after_value(last, after_lines, own_quotes)
        return text.removesuffix("\n") if after_lines else text

    def render_verbatim(self, values: Mapping[str, Any]) -> str:
        """The text with a value reworded only if it has a format.

        Stored holds, scenarios and records may have `content` in this wording, so it must not change.
        """
        language, source = self._text_for("")

        def write(found: re.Match[str], value: Any) -> str:
            is_plain = value is not None and not found["format"]
            return show_value(value) if is_plain else self._formatted(found, value, values, language)

        return _filled(source, self.paths, values, write)

    def _text_for(self, wanted: str) -> tuple[str, str]:
        """The language in which to write values, which is that of the text around them, and that text."""
        return in_language(self.source, wanted) if self.is_translated else ("en", self.source)

    def _formatted(self, found: re.Match[str], value: Any, values: Mapping[str, Any], language: str) -> str:
        if found["format"] in _MONEY:
            path = self.paths.get(found["currency"])
            currency = safely(follow(values, path)) if path else found["currency"]
            return as_money(value, currency, language, minor_units=found["format"] == "minor_units")
        if found["format"] == "lines":
            return in_lines(value, language)
        return in_words(value, language, "or" if found["format"] == "or" else "standard")


class PathTemplate(Template):
    """A URL path on a connection. An inserted value can neither leave its segment nor choose a host."""

    def __init__(self, source: str, names: Collection[str], maps: Collection[str] = ()) -> None:
        super().__init__(source, names, maps)
        if any(found["format"] for found in _PLACEHOLDER.finditer(source)):
            raise InvalidValue(
                f"{quote(source)} gives a value a format, which is only for messages; remove it"
            )
        fixed = _PLACEHOLDER.sub(lambda found: "x" if found[1] else found[0], source)
        if not fixed.startswith("/") or fixed.startswith("//"):
            raise InvalidValue(
                f"{quote(source)} must start with a single `/`; the host comes from the connection"
            )
        if re.search(r"[\s\\#{}]|%(?![0-9A-Fa-f]{2})", fixed) or not fixed.isprintable():
            raise InvalidValue(
                f"{quote(source)} holds a space, `\\`, `#`, or a stray `%` or brace; encode it"
            )
        if _has_dot_segment(unquote(fixed.partition("?")[0])):
            raise InvalidValue(f"{quote(source)} holds a `.` or `..` segment; write the path out")

    def render(self, values: Mapping[str, Any], language: str = "en") -> str:
        return _filled(self.source, self.paths, values, _segment)


class DataTemplate:
    """JSON data whose texts may have placeholders.

    A text that is one placeholder and nothing else gives that value with its own type, such as a number or a
    list. In any other text, values are written out.
    """

    def __init__(self, data: Any, names: Collection[str], maps: Collection[str] = ()) -> None:
        self.sources = [owner[key] for owner, key in texts_in([data])]
        for source in self.sources:
            if any(found["format"] for found in _PLACEHOLDER.finditer(source)):
                raise InvalidValue(
                    f"{quote(source)} gives a value a format, which is only for messages; remove it"
                )
        inserted = [text for source in self.sources for text in placeholders(source)]
        self.paths = {text: _resolve(text, names, maps) for text in inserted}
        self.reads = tuple(dict.fromkeys(path[0] for path in self.paths.values()))
        self._fill = self._filler(data)

    def render(self, values: Mapping[str, Any]) -> Any:
        return self._fill(values)

    def _filler(self, part: Any) -> Callable[[Mapping[str, Any]], Any]:
        if isinstance(part, dict):
            members = [(key, self._filler(inner)) for key, inner in part.items()]
            return lambda values: {key: fill(values) for key, fill in members}
        if isinstance(part, list):
            items = [*map(self._filler, part)]
            return lambda values: [fill(values) for fill in items]
        if not isinstance(part, str):
            return lambda values: part
        pieces, last = _pieces(part)
        if len(pieces) == 1 and (name := pieces[0].name) and not pieces[0].before and not last:
            path = self.paths[name]
            return lambda values: follow(values, path)
        return lambda values: _filled(part, self.paths, values, _inside_text)


def _filled(
    source: str,
    paths: Mapping[str, tuple[str, ...]],
    values: Mapping[str, Any],
    write: Callable[[re.Match[str], Any], str],
) -> str:
    text, (pieces, last) = "", _pieces(source)
    for before, found, name, _, _, _ in pieces:
        text += before + (write(found, follow(values, paths[name])) if name else found[0][0])
    return text + last


def _after_value(fixed: str, after_lines: bool, own_quotes: bool) -> str:
    """The text that follows a value. Its punctuation neither starts a line nor repeats a closing quote."""
    return re.sub(r"^[.,;。，]?\s*", "", fixed) if after_lines else fixed[own_quotes:]


def _inside_text(found: re.Match[str], value: Any) -> str:
    if isinstance(value, list | dict):
        raise InvalidValue(f"{found[1]} is {quote(value)}, which cannot stand inside a text")
    return show_value(value)


def texts_in(data: Any) -> Iterator[tuple[Any, Any]]:
    """Where the texts inside a map or a list are: each as what holds it, and its key or index there."""
    for key, part in data.items() if isinstance(data, dict) else enumerate(data):
        if isinstance(part, str):
            yield data, key
        elif isinstance(part, dict | list):
            yield from texts_in(part)


def placeholders(source: str) -> list[str]:
    """What the placeholders read: their values, and any currencies that are not given as codes."""
    return [found[part] for found in _PLACEHOLDER.finditer(source) for part in _parts_read(found)]


def labelled_placeholders(source: str, label_of: Callable[[str], str]) -> str:
    """The text for a reviewer to read, with each placeholder as its label in square brackets."""
    return _PLACEHOLDER.sub(
        lambda found: f"[{label_of(found['name'])}]" if found["name"] else found[0][0], source
    )


def rename_placeholders(source: str, old: str, new: str) -> str:
    def replace(found: re.Match[str]) -> str:
        text = found[0]
        for part in reversed(_parts_read(found)):
            if f"{found[part]}.".startswith(f"{old}."):
                start = found.start(part) - found.start()
                text = text[:start] + new + text[start + len(old) :]
        return text

    return _PLACEHOLDER.sub(replace, source)


def _parts_read(found: re.Match[str]) -> list[str]:
    is_read = {"name": found["name"], "currency": found["currency"] and not is_currency(found["currency"])}
    return [part for part in is_read if is_read[part]]


def _check_format(found: re.Match[str], names: Collection[str], maps: Collection[str]) -> None:
    name, kind, currency = found["name"], found["format"], found["currency"]
    if kind not in _FORMATS:
        raise InvalidValue(unknown("format", kind, _FORMATS))
    if kind not in _MONEY:
        if currency:
            raise InvalidValue(f"the format `{kind}` takes nothing in brackets; write `{{{name}:{kind}}}`")
    elif not currency or not (is_currency(currency) or currency in names or currency.split(".")[0] in maps):
        raise InvalidValue(
            f"{quote(found[0])} needs a currency's code in capitals, or a field that holds one, "
            f"as in `{{{name}:{kind}(USD)}}`"
        )


def _resolve(text: str, names: Collection[str], maps: Collection[str]) -> tuple[str, ...]:
    if text in names:
        return (text,)
    if text.split(".")[0] in maps:
        return tuple(text.split("."))
    raise InvalidValue(unknown("placeholder", text, [*names, *maps]))


def _segment(found: re.Match[str], value: Any) -> str:
    if isinstance(value, (list, dict)):
        raise InvalidValue(f"{found['name']} is {quote(value)}, which cannot stand in a path")
    text = show_value(value)
    # Some servers decode a path, even twice, before they resolve its dots.
    has_dots = _has_dot_segment(text) or ("%" in text and _has_dot_segment(unquote(text)))
    if has_dots or not 0 < len(text) <= MAX_PATH_VALUE_LENGTH:
        raise InvalidValue(f"{found['name']} is {quote(text)}, which cannot stand in a path")
    return percent_encode(text, safe="")


def _has_dot_segment(path: str) -> bool:
    return "." in path and any(
        segment.partition(";")[0] in (".", "..") for segment in re.split(r"[/\\]", path)
    )
