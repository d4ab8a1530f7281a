"""Search terms: the values that requests are found by. The index stores keyed hashes, never the values."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from decimal import Decimal
from uuid import UUID

from django.db.models import QuerySet

from audit_app.models import Event
from audit_app.models.index import RequestSummary, Term
from audit_app.recording.masks import keyed_hash, token
from audit_app.recording.personal import usual_spellings

Kind = Term.Kind
Requests = QuerySet[RequestSummary]

_TOKEN = re.compile(r"\[masked:([0-9a-f]{16})\]")
_TYPED_TOKEN = re.compile(r"\[?masked:([0-9a-f]{16})\]?")
_NUMBER = re.compile(r"-?[0-9]{1,100}(\.[0-9]{1,100})?")
_IDENTIFYING = ("conversation", "customer", "entities", "context", "facts", "params", "shown", "proposed")


def terms_of(event: Event) -> set[tuple[int, int]]:
    """Return the key and kind of each term in an event, except in `history`, which is of other requests."""
    content, any_masked = event.data, "[masked:" in event.content
    texts = _texts([value for name, value in content.items() if any_masked and name != "history"])
    found = {(_key(digits), Kind.MASKED.value) for text in texts for digits in _TOKEN.findall(text)}
    found |= plain_terms(_texts([content.get(name) for name in _IDENTIFYING]))
    staff = filter(None, (content.get("approver"), content.get("settled_by")))
    return found | {(_plain_key(name), Kind.APPROVER.value) for name in staff}


def plain_terms(texts: Iterable[str]) -> set[tuple[int, int]]:
    return {term_of(text) for text in set(texts) if text}


def term_of(text: str) -> tuple[int, int]:
    """Return the key and kind for a value as it appears in the record, masked or not."""
    masked = _TOKEN.fullmatch(text)
    return (_key(masked[1]), Kind.MASKED.value) if masked else (_plain_key(text), Kind.PLAIN.value)


def search(rows: Requests, typed: str) -> Requests:
    found = _terms_matching(typed).values("request")
    if ends := _id_range(typed):
        found = found.union(RequestSummary.objects.filter(pk__range=ends).values("pk"), all=True)
    return rows.filter(pk__in=found)


def approved_by(rows: Requests, username: str) -> Requests:
    approvals = Term.objects.filter(key=_plain_key(username), kind=Kind.APPROVER)
    return rows.filter(pk__in=approvals.values("request"))


def having(rows: Requests, column: str, text: str) -> Requests:
    """Keep the rows whose `customer` or `conversation` is exactly `text`, even if masked or unindexed."""
    spellings = {text, *tokens_for(text)}
    exact = {f"{column}__in": spellings}
    indexed = Term.objects.filter(key__in=[term_of(spelling)[0] for spelling in spellings]).values("request")
    waiting = RequestSummary.objects.filter(stale=True, **exact).values("pk")
    return rows.filter(pk__in=indexed.union(waiting, all=True), **exact)


def tokens_for(text: str) -> set[str]:
    spellings = (text, Decimal(text) if _NUMBER.fullmatch(text) else text, *usual_spellings(text))
    return set(map(token, spellings))


def safe_for_a_url(rows: Requests, typed: str) -> str | None:
    """Return the same search with any masked value replaced by its token, or None if it finds nothing."""
    terms = _terms_matching(typed).filter(request__in=rows)
    if terms.filter(kind=Kind.MASKED).exists():
        keys = sorted(key for key in _keys_for(typed) if terms.filter(key=key).exists())
        return " ".join(f"[masked:{key.to_bytes(8, signed=True).hex()}]" for key in keys)
    return typed if search(rows, typed).exists() else None


def is_hashed(typed: str) -> bool:
    return bool(_TYPED_TOKEN.search(_folded(typed)))


def _terms_matching(typed: str) -> QuerySet[Term]:
    return Term.objects.filter(key__in=_keys_for(typed), kind__in=[Kind.PLAIN, Kind.MASKED])


def _keys_for(typed: str) -> set[int]:
    """Return the keys to look up. A token is the hash of one spelling, so every likely spelling is tried."""
    folded = _folded(typed)
    if folded and not _TYPED_TOKEN.sub("", folded):
        return {_key(digits) for digits in _TYPED_TOKEN.findall(folded)}
    bare = " ".join(unicodedata.normalize("NFKC", typed).split()).lstrip("# ")
    shapes = {typed, bare, f"#{bare}", bare.replace(" ", "")}
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    tokens = {masked for shape in shapes for case in cases for masked in tokens_for(case(shape))}
    return {_plain_key(typed), *(term_of(masked)[0] for masked in tokens)}


def _id_range(typed: str) -> tuple[UUID, UUID] | None:
    digits = _folded(typed).replace("-", "")
    if not re.fullmatch("[0-9a-f]{8,32}", digits):
        return None
    return UUID(digits.ljust(32, "0")), UUID(digits.ljust(32, "f"))


def _folded(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).casefold().split()).lstrip("#")


def _plain_key(text: str) -> int:
    return _key(keyed_hash(_folded(text))[:16])


def _key(digits: str) -> int:
    return int.from_bytes(bytes.fromhex(digits), signed=True)


def _texts(value: object) -> Iterator[str]:
    """Yield the text and whole numbers at any depth, and any keys that are mask tokens."""
    if isinstance(value, dict):
        yield from filter(_TOKEN.fullmatch, value)
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)
