"""Finding possible sensitive values in a message, so that they are masked even if it is not understood."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from more_itertools import split_at

from rules_app.engine import Catalog, FieldSpec, Rulebook, TypeSpec, scrub
from rules_app.names import name_words

from .text import FUNCTION_CHARACTERS, FUNCTION_WORDS, fold, is_chinese, is_whole, words
from .understanding.patterns import finder, respell

_GROUPING = " -"
_EVERYDAY = """hi hello hey thanks thank sorry ok okay yes no not now then there here also too again still new
    old another other different what which when where how why up out help change update actually instead wait
    sure one don't can't 好 谢 不 对 在 和 就 还 也 再 新 改 换 能 可 以 怎 么 什 到 等"""
_REST_OF_CLAUSE = r"((?:(?![.?!] )[^,;])*)"
_ADDRESS_FIELD = re.compile(r"(?<!email )(?<!ip )address|street|地址")
STREET = re.compile(
    r"\b\d{1,5}[a-z]?,? (?:(?!(?:the|a|to|on|in|of|for|at|is|my|by)\b)[\w'.-]+ ){1,3}"
    r"(?:road|rd|street|st|avenue|ave|lane|ln|drive|boulevard|blvd|way|court|close|crescent|terrace|place"
    r"|square|gardens|highway|parkway|row|mews|grove|hill|walk|circle|trail|plaza|hwy|pkwy"
    r"|(?:dr|ct|pl|sq|cres)(?! \w))\b"
    r"|\b(?:p\.? ?o\.? ?box|post office box|postfach) #?\d+"
    r"|[路街道巷弄] ?\d+ ?[号弄]"
    r"|\w*(?:strasse|straße|str\.|allee|gasse|weg|platz|straat) \d+|\b\d+,? (?:rue|avenue|boulevard) \w+"
    r"|\b(?:calle|avenida|rua) (?:\w+ ){1,3}\d+",
    re.I,
)

_vocabularies: WeakKeyDictionary[Rulebook, frozenset[str]] = WeakKeyDictionary()


def sensitive_matches(catalog: Catalog, message: str) -> list[str]:
    """Each substring, as typed, that fits a `sensitive` field's pattern in any width or digit grouping."""
    message = scrub(message)
    specs = [
        inner for spec in catalog.fields.values() if spec.sensitive for inner in _specs_with_patterns(spec)
    ]
    spans = {
        (places[start], places[end - 1] + 1)
        for text, places in (_spellings(message) if specs else ())
        for spec in specs
        for start, end in _spans(spec, text)
    }
    return list(dict.fromkeys(message[start:end] for start, end in sorted(spans)))


def streets_in(catalog: Catalog, values: Mapping[str, Any]) -> list[str]:
    """The street addresses in free-text values, such as a return's reason, if addresses are sensitive."""
    addresses = {name for name in catalog.user_fields if _ADDRESS_FIELD.search(" ".join(name_words(name)))}
    if not any(catalog.fields[name].sensitive for name in addresses):
        return []
    texts = (value for name, value in values.items() if name not in addresses and isinstance(value, str))
    return [street for text in texts for street in STREET.findall(text)]


def _specs_with_patterns(spec: TypeSpec) -> Iterator[TypeSpec]:
    if spec.pattern:
        yield spec
    for inner in filter(None, [spec.items, *(spec.properties or {}).values()]):
        yield from _specs_with_patterns(inner)


def _spellings(message: str) -> Iterator[tuple[str, list[int]]]:
    """The message as typed, in standard width, and with its digits ungrouped.

    Each comes with the position of every character in the original.
    """
    yield message, list(range(len(message)))
    plain = [(new, at) for at, old in enumerate(message) for new in unicodedata.normalize("NFKC", old)]
    text = "".join(character for character, _ in plain)
    yield text, [at for _, at in plain]
    joined = [
        (character, at)
        for n, (character, at) in enumerate(plain)
        if not (character in _GROUPING and text[n - 1 : n].isdigit() and text[n + 1 : n + 2].isdigit())
    ]
    yield "".join(character for character, _ in joined), [at for _, at in joined]


def _spans(spec: TypeSpec, text: str) -> Iterator[tuple[int, int]]:
    """Where the pattern matches. Letters alone must match as a whole word and in case, or "the" is masked."""
    search = finder(spec.pattern, edge="")
    for found in search.finditer(text) if search else ():
        typed, (start, end) = found[1], found.span(1)
        value = respell(spec, typed) if typed else None
        if value and (not typed.isalpha() or (value == typed and is_whole(text, start, end))):
            yield start, end


def unread_parts(
    rulebook: Rulebook, message: str, intent: str | None, given: Collection[str], read: Iterable[str]
) -> list[str]:
    """The parts of a message that may be a sensitive field's value, although none was recognised in them.

    `given` names the fields that the message gave, and `read` has every value that was recognised. If the
    intent needs a sensitive value that was not given, every unfamiliar word is suspect. Otherwise a part is
    suspect only if it follows a sensitive field's name, or looks like a street address.
    """
    fields = rulebook.catalog.user_fields
    sensitive = {name: spec for name, spec in fields.items() if spec.sensitive}
    rest = fold(message)
    for value in sorted(filter(None, map(fold, read)), key=len, reverse=True):
        rest = re.sub(rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])", ",", rest)
    needed = _needed_by(rulebook, intent).difference(given)
    if any(name in needed and not spec.optional for name, spec in sensitive.items()):
        suspects = [rest]
    else:
        suspects = [part for name, spec in sensitive.items() for part in _after_label(name, spec, rest)]
    clauses = (clause for part in suspects for clause in re.split(r"[,;!?。]", part))
    runs = (
        run for clause in clauses for run in split_at(_pieces(clause), _vocabulary(rulebook).__contains__)
    )
    return [" ".join(run) for run in runs if run]


def _needed_by(rulebook: Rulebook, intent: str | None) -> set[str]:
    if not intent:
        return set()
    names = [name for rule in rulebook.rules if rule.applies_to(intent) for name in rule.reads]
    return set(rulebook.catalog.inputs_of(names))


def _after_label(name: str, spec: FieldSpec, text: str) -> Iterator[str]:
    """What follows "my member code is" or "code:", for the field `member_code`."""
    label = " ".join(re.findall(r"[^\W\d_]+", name.casefold()))
    if label:
        nouns = "|".join(map(re.escape, {label, label.split()[-1]} - {"id", "number", "no", "code", "name"}))
        yield from re.findall(rf"\b(?:{nouns or label})(?: is |'s | ?[:=] ?| (?=\d)){_REST_OF_CLAUSE}", text)
    if _ADDRESS_FIELD.search(label):
        yield from STREET.findall(text)
        yield from re.findall(
            r"(?:地址[是为:]|搬到|住在|\b(?:live at|live in|living at|moved to) )([^,;]*)", text
        )


def _vocabulary(rulebook: Rulebook) -> frozenset[str]:
    """Ordinary words and those of the rulebook's intents, which are never suspect. It has no numbers."""
    if rulebook not in _vocabularies:
        catalog = rulebook.catalog
        texts = [*FUNCTION_WORDS, FUNCTION_CHARACTERS, _EVERYDAY, *catalog.intents, *catalog.user_fields]
        texts += [text for spec in catalog.intents.values() for text in (spec.description, *spec.examples)]
        pieces = _pieces(" ".join(texts))
        _vocabularies[rulebook] = frozenset(one for one in pieces if not any(map(str.isdigit, one)))
    return _vocabularies[rulebook]


def _pieces(text: str) -> list[str]:
    """The words of a text, with Chinese split into single characters."""
    return [piece for word in words(text) for piece in (word if is_chinese(word) else [word])]
