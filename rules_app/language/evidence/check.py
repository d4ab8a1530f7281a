"""Checks each value of a call, and each part of it, against the evidence that its type asks for."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any

from rules_app.engine import Catalog, FieldSpec, InvalidValue, TypeSpec, alternative_for, check_value
from rules_app.names import name_words, names_an_id

from ..text import fold, web_addresses, words
from .arithmetic import Arithmetic
from .moments import Moments, is_moment
from .sources import Sources
from .standard_codes import has_code
from .wording import has_choice, has_flag, invents_no_id, is_retold, is_reworded, is_spelt_out

_ELLIPSIS = re.compile(r"…|\.{3}")
_TIME_WORDS = frozenset(["at", "time", "timestamp", "date", "start", "end", "until", "since", "expires"])
# The types of the parts that no type describes. Text there may be empty.
_PLAIN_TYPES = {
    bool: TypeSpec(type="boolean"),
    str: TypeSpec(type="string", optional=True),
    Decimal: TypeSpec(type="number"),
    list: TypeSpec(type="list"),
    dict: TypeSpec(type="object"),
}


@dataclass(frozen=True)
class _Member:
    """One scalar of a value.

    `is_argument` is whether it belongs to an imported tool, and `is_listed` whether its name is a property
    that the type lists. `holder` is the object that has it, and `peers` the objects in the same list.
    """

    name: str
    spec: TypeSpec
    value: Any
    evidence: str = "user"
    is_argument: bool = False
    is_listed: bool = False
    holder: Mapping[str, Any] = field(default_factory=dict)
    peers: Sequence[Any] = ()

    @property
    def shares(self) -> list[Any]:
        """Its value and its peers' values of the same name, which may be the shares of one payment."""
        values = (peer.get(self.name) for peer in self.peers if isinstance(peer, dict))
        return [value for value in values if type(value) in (int, Decimal)]


class _Search:
    """Looks for the members of one call in one set of sources."""

    def __init__(
        self,
        sources: Sources,
        call: Mapping[str, Any] | None = None,
        told: Sequence[str] = (),
        now: datetime | None = None,
    ) -> None:
        self.sources, self._moments = sources, Moments(sources, now)
        self._arithmetic = {
            in_cents: Arithmetic(call or {}, sources, told, in_cents=in_cents) for in_cents in (False, True)
        }

    def finds(self, member: _Member, *, is_quoted: bool) -> bool:
        """Numbers and ids must always be found. Other values may be reworded, if they have a quote."""
        name, spec, value, sources = member.name, member.spec, member.value, self.sources
        if spec.type in ("integer", "number"):
            return self._finds_number(member)
        if spec.type == "string":
            return self._finds_text(member, is_quoted=is_quoted)
        if is_quoted:
            return True
        if spec.type == "date":
            return self._moments.has(value)
        if spec.type == "enum":
            return has_choice(name, value, sources) or has_code(name, value, sources)
        return has_flag(name, value, sources)

    def _finds_number(self, member: _Member) -> bool:
        name, unit, value = member.name, member.spec.unit, member.value
        arithmetic = self._arithmetic[unit == "cents"]
        if member.evidence == "derived" and unit != "count":
            return arithmetic.gives_amount(name, value, member.holder, member.shares)
        if self.sources.has_number(name, unit, value):
            return True
        if member.evidence == "derived":
            return arithmetic.gives_count(value)
        is_time = type(value) is int and not _TIME_WORDS.isdisjoint(name_words(name))
        return is_time and self._moments.has_timestamp(value)

    def _finds_text(self, member: _Member, *, is_quoted: bool) -> bool:
        name, spec, value, sources = member.name, member.spec, member.value, self.sources
        if not value.strip():
            return spec.optional or (member.is_argument and not names_an_id(name))
        if is_moment(value):
            return sources.has(value) or self._moments.has(value)
        if sources.has_id(value):
            return True
        if re.fullmatch(r"\d{1,20}(?:\.\d{1,4})?", value) and ("." in value or member.evidence == "derived"):
            return self._finds_number(replace(member, value=Decimal(value)))
        # An id that has no digit would otherwise pass as any word that starts like it.
        is_id = spec.pattern or (names_an_id(name) and " " not in value and not is_quoted)
        if is_id and not spec.pattern and is_spelt_out(value, sources):
            return True
        if not is_id and is_retold(value, sources):
            return True
        if not is_id and is_quoted and invents_no_id(value, sources) and is_reworded(value, sources):
            return True
        return has_code(name, value, sources) or (not spec.pattern and _starts_an_address(sources, value))


def check_evidence(
    catalog: Catalog,
    entities: Mapping[str, Any],
    quotes: Mapping[str, str] | None,
    said: Sequence[str],
    shown: Sequence[Any] = (),
    literals: Mapping[str, Collection[Any]] | None = None,
    *,
    told: Sequence[str] = (),
    now: datetime | None = None,
) -> tuple[dict[str, Any], dict[str, str]]:
    """Returns the values that have evidence, converted to their types, and why each other one was dropped.

    Null values are ignored. A value with no quote must itself appear in the evidence. `literals` are the
    values that the table's cells name for each field, and a true quote is enough to support those. `told`
    are the agent's messages, which may only supply a fee. `now` is in the rulebook's time zone. The reasons
    never repeat a value.
    """
    checked, dropped = {}, {}
    for name, value in entities.items():
        try:
            if value is not None:
                checked[name] = _checked(_user_field(catalog, name), value)
        except InvalidValue as error:
            dropped[name] = str(error)
    everything = Sources(said, "the customer's messages or the results shown", shown)
    searches = dict.fromkeys(("shown", "derived"), _Search(everything, checked, told, now))
    searches["user"] = _Search(Sources(said, "the customer's messages"), now=now)
    for name, value in checked.items():
        is_literal = value in (literals or {}).get(name, ())
        try:
            parts = _members_of(name, catalog.fields[name], value)
            _check_support(parts, (quotes or {}).get(name), searches, is_literal=is_literal)
        except InvalidValue as error:
            dropped[name] = str(error)
    return {name: value for name, value in checked.items() if name not in dropped}, dropped


def appears_in(name: str, spec: FieldSpec, value: Any, sources: Sources) -> bool:
    """Whether every scalar of a checked value appears in `sources`, without relying on a quote."""
    search = _Search(sources)
    return all(search.finds(member, is_quoted=False) for member in _members_of(name, spec, value))


def members(name: str, spec: TypeSpec | None, value: Any) -> Iterator[tuple[str, TypeSpec, Any]]:
    """Each scalar of a value, with its name and type."""
    whole = _Member(name, spec or _type_of(value), value)
    return ((member.name, member.spec, member.value) for member in _scalars(whole))


def _user_field(catalog: Catalog, name: str) -> FieldSpec:
    spec = catalog.fields.get(name)
    if spec is None or name == "intent":
        raise InvalidValue("there is no such field")
    if spec.source != "user":
        raise InvalidValue(f"its value comes from {spec.source}, never from the conversation")
    return spec


def _checked(spec: FieldSpec, value: object) -> Any:
    try:
        return check_value(spec, value)
    except InvalidValue:
        shape = "pattern" if spec.pattern and isinstance(value, str) else f"type, {spec.type}"
        raise InvalidValue(f"it does not fit the field's {shape}") from None


def _check_support(
    parts: Iterator[_Member], quote: object, searches: Mapping[str, _Search], *, is_literal: bool
) -> None:
    pieces = [piece for piece in _ELLIPSIS.split(quote) if words(piece)] if isinstance(quote, str) else []
    quoted = Sources(pieces, "its quote") if pieces else None
    for member in parts:
        if (search := searches.get(member.evidence)) is None:
            continue
        spec, sources = member.spec, search.sources
        if not all(sources.has(piece.strip(" \"'“”.,!?。，！？")) for piece in pieces):
            raise InvalidValue(f"its quote is not in {sources.place}")
        if quoted and not _fits_quote(member, quoted):
            raise InvalidValue("it is not in its quote")
        is_named_by_a_cell = is_literal and spec.type == "string" and not spec.pattern
        if quoted and is_named_by_a_cell and invents_no_id(member.value, sources):
            continue
        if not search.finds(member, is_quoted=quoted is not None):
            raise InvalidValue(_why_not(member, sources))


def _why_not(member: _Member, sources: Sources) -> str:
    why = f"{f'its `{member.name}`' if member.is_listed else 'it'} is not in {sources.place}"
    if member.evidence == "derived":
        why += ", and cannot be worked out from them"
    return why + " (it is in cents)" * (member.spec.unit == "cents")


def _members_of(name: str, spec: FieldSpec, value: Any) -> Iterator[_Member]:
    return _scalars(_Member(name, spec, value, spec.evidence, bool(spec.argument)))


def _scalars(member: _Member) -> Iterator[_Member]:
    spec, value = member.spec, member.value
    if value is None:
        return
    if spec.type == "any":
        inner = alternative_for(spec, value) if spec.alternatives else None
        yield from _scalars(_part(member, inner, value, is_chosen=True))
    elif isinstance(value, list):
        for item in value:
            part = _part(member, spec.items, item, is_chosen=member.is_listed)
            yield from _scalars(replace(part, peers=value if isinstance(item, dict) else ()))
    elif isinstance(value, dict):
        for key, item in value.items():
            inner = (spec.properties or {}).get(key)
            part = _part(member, inner, item, is_chosen=True)
            yield from _scalars(replace(part, name=key, is_listed=inner is not None, holder=value))
    else:
        yield member


def _part(whole: _Member, spec: TypeSpec | None, value: Any, *, is_chosen: bool) -> _Member:
    """A part of a value. With `is_chosen`, the model may choose a boolean or enum in a tool's argument."""
    spec, evidence = spec or _type_of(value), whole.evidence
    if is_chosen and spec.is_choice and whole.is_argument and evidence == "shown":
        evidence = "none"
    return replace(whole, spec=spec, value=value, evidence=spec.evidence or evidence)


def _type_of(value: object) -> TypeSpec:
    return _PLAIN_TYPES.get(type(value)) or _PLAIN_TYPES[str if isinstance(value, str) else Decimal]


def _fits_quote(member: _Member, quoted: Sources) -> bool:
    spec, value = member.spec, member.value
    if spec.type in ("integer", "number"):
        return member.evidence == "derived" or _Search(quoted).finds(member, is_quoted=False)
    if spec.type == "date":
        return not quoted.days or any(day.is_on(value) for day in quoted.days)
    return not spec.pattern or _Search(quoted).finds(member, is_quoted=False)


def _starts_an_address(sources: Sources, value: str) -> bool:
    """Whether the value is the part of the customer's email address before the @, which is often their id."""
    return any(found.startswith(f"{fold(value)}@") for text in sources.said for found in web_addresses(text))
