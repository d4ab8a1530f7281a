"""Finding what looks like a sensitive value, so that it can be masked whatever is understood."""

import unicodedata
from collections.abc import Iterator

from rules_app.engine import Catalog, TypeSpec, scrub

from .extraction import finder, respell
from .text import is_whole

_GROUPING = " -"


def sensitive_matches(catalog: Catalog, message: str) -> list[str]:
    """Every stretch, as typed, that fits a `sensitive` field's pattern, in any width or digit grouping."""
    message = scrub(message)
    specs = [inner for spec in catalog.fields.values() if spec.sensitive for inner in _patterned(spec)]
    spans = {
        (places[start], places[end - 1] + 1)
        for text, places in (_spellings(message) if specs else ())
        for spec in specs
        for start, end in _spans(spec, text)
    }
    return list(dict.fromkeys(message[start:end] for start, end in sorted(spans)))


def _patterned(spec: TypeSpec) -> Iterator[TypeSpec]:
    if spec.pattern:
        yield spec
    for inner in filter(None, [spec.items, *(spec.properties or {}).values()]):
        yield from _patterned(inner)


def _spellings(message: str) -> Iterator[tuple[str, list[int]]]:
    """The message as typed, in ordinary width, and with its digits ungrouped; and each character's place."""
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
    """Letters alone must be a whole word in their own case, or `[A-Z]{3}` would mask "the"."""
    search = finder(spec.pattern, edge="")
    for found in search.finditer(text) if search else ():
        typed, (start, end) = found[1], found.span(1)
        value = respell(spec, typed) if typed else None
        if value and (not typed.isalpha() or (value == typed and is_whole(text, start, end))):
            yield start, end
