"""Proposes the evidence for each argument and each part of a nested one, and applies people's choices."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import NamedTuple

from rules_app.engine import OTHER_ARGUMENTS
from rules_app.names import COUNT_WORDS, MINOR_WORDS, MONEY_WORDS, name_words, names_an_id

from .fingerprints import shape_print
from .tool import Argument, Data

# The keys that lead from a field to one of its parts, such as `("items", "properties", "amount")`.
Path = tuple[str, ...]

_NUMBERS = ("integer", "number")
# What the model settles for itself, because no customer says it.
_SETTING = re.compile(
    r"limit|offset|page|cursor|per page|page (size|token|number)|max results|next (page )?token|top k|timeout"
    r"|sort( by| order)?|order by|op|operator|fields|expand|format|locale|time ?zone|tz"
    r"|idempotency( key| token)?|client token|nonce|correlation id|trace id"
    r"|priority|urgency|severity|category|sentiment|metadata"
)
_COMPOSED = re.compile(
    r"summary|notes?|comments?|remarks?|reason|reasoning|rationale|justification|explanation|description"
    r"|details|message|body|text|content|subject|title|memo|feedback|instructions|thoughts?|query|question"
    r"|answer|reply|response|prompt|keywords?|expression|context|requests|purpose|topic|complaint"
)
_DESCRIBED_AS_COMPOSED = re.compile(
    r"\W*(?:(?:an?|the|short|brief|concise|optional|detailed|one-line),? )*"
    r"(?:summary|summari[sz]e|description|describe|explanation|explain|why|note|free[ -](?:text|form))\b",
    re.IGNORECASE,
)
_IN_CENTS = re.compile(
    r"\bin (?:\w+ )?(?:cents|pence|pennies)\b|\((?:\w+ )?cents\)|\b(?:minor|smallest|lowest)(?: \w+){0,2} "
    r"(?:unit|denomination)",
    re.IGNORECASE,
)
_IN_MAJOR_UNITS = re.compile(r"\bnot (?:in )?(?:cents|pence|minor)|\bdollars and cents", re.IGNORECASE)
_A_COUNT = re.compile(r"\W*(?:the )?(?:total )?(?:number of|how many|count of)\b", re.IGNORECASE)
_ONE_WORD_MONEY = MONEY_WORDS | {"value", "sum"}


class Need(NamedTuple):
    """Where a value must have appeared, and the unit that it is in."""

    evidence: str
    unit: str = "plain"


class Slot(NamedTuple):
    """A part of an argument for which evidence can be chosen. Tools that share a field share its slots."""

    argument: str
    shape: str
    path: Path

    @property
    def label(self) -> str:
        """Such as `passengers[].dob`."""
        keys, label = (
            iter(self.path),
            "other arguments" if self.argument == OTHER_ARGUMENTS else self.argument,
        )
        for key in keys:
            name = "" if key == "items" else next(keys)
            label += {"items": "[]", "properties": f".{name}", "alternatives": f", as {name}"}[key]
        return label


def proposed(argument: Argument) -> Data:
    """The argument's type, with evidence that passes an honest call and stops an invented id or amount."""
    field = deepcopy(argument.spec) | {"evidence": "shown", "argument": argument.name}
    for path, name, part in list(_leaves(field, argument.name)):
        set_need(field, path, _need_for(name, part))
    return field


def slots_of(argument: Argument) -> dict[Slot, Data]:
    """Each slot of an argument, with its type."""
    field = proposed(argument)
    shape = f"{shape_print(field)}{in_cents(field)}"
    return {Slot(argument.name, shape, path): part for path, _, part in _leaves(field, argument.name)}


def in_cents(field: Data) -> list[Path]:
    return [path for path, _, part in _leaves(field, "") if part.get("unit") == "cents"]


def needs_of(field: Data) -> dict[Path, Need]:
    """What each part of a field needs now."""
    return {path: _need_at(field, path) for path, _, _ in _leaves(field, "")}


def set_need(field: Data, path: Path, need: Need) -> None:
    """Sets what a part of a field needs. The items of a plain list go by the field's own evidence."""
    part = _part_at(field, path)
    if _need_at(field, path).evidence != need.evidence:
        is_own = set(path) <= {"items"} and "evidence" not in (part if path else ())
        (field if is_own else part)["evidence"] = need.evidence
    part.pop("unit", None)
    if part["type"] in _NUMBERS and need.unit != "plain":
        part["unit"] = need.unit


def keep_needs(old: Data, new: Data) -> None:
    """Carries a field's evidence over to its new type. A part of the same type keeps its unit too."""
    before = needs_of(old)
    for path, fresh in needs_of(new).items():
        if path in before:
            is_same = _part_at(old, path)["type"] == _part_at(new, path)["type"]
            set_need(new, path, before[path] if is_same else Need(before[path].evidence, fresh.unit))
        elif old.get("evidence", "user") == "user" and fresh.evidence != "none":
            set_need(new, path, Need("user", fresh.unit))


def _need_at(field: Data, path: Path) -> Need:
    part = _part_at(field, path)
    holders = (_part_at(field, path[:end]) for end in _ends_of(path))
    evidence = [field.get("evidence", "user"), *(one["evidence"] for one in holders if "evidence" in one)][-1]
    is_chosen = part["type"] in ("boolean", "enum") and set(path) - {"items"} and field.get("argument")
    if is_chosen and evidence == "shown" and "evidence" not in part:
        evidence = "none"
    return Need(evidence, part.get("unit", "plain"))


def _ends_of(path: Path) -> Iterator[int]:
    end = 0
    while end < len(path):
        end += 1 if path[end] == "items" else 2
        yield end


def _part_at(field: Data, path: Path) -> Data:
    for key in path:
        field = field[key]
    return field


def _leaves(spec: Data, name: str, path: Path = ()) -> Iterator[tuple[Path, str, Data]]:
    """Each part that may hold values which no deeper part describes, with the name that it goes by."""
    if spec.get("open") or not any(map(spec.get, ("items", "properties", "alternatives"))):
        yield path, name, spec
    if spec.get("items"):
        yield from _leaves(spec["items"], name, (*path, "items"))
    for key in ("properties", "alternatives"):
        for inner, part in (spec.get(key) or {}).items():
            yield from _leaves(part, inner if key == "properties" else name, (*path, key, inner))


def _need_for(name: str, spec: Data) -> Need:
    named, about = name_words(name), spec.get("description", "")
    if spec["type"] in ("boolean", "enum") or _SETTING.fullmatch(" ".join(named)):
        return Need("none")
    if names_an_id(name) or not named:
        return Need("shown")
    if spec["type"] in _NUMBERS:
        return _need_for_number(named, about, is_whole=spec["type"] == "integer")
    if spec["type"] != "string":
        return Need("shown")
    if named[-1] in ("amount", "price", "total"):
        return Need("derived")
    is_composed = _COMPOSED.fullmatch(named[-1]) or _DESCRIBED_AS_COMPOSED.match(about)
    return Need("none" if is_composed and "pattern" not in spec else "shown")


def _need_for_number(named: list[str], about: str, *, is_whole: bool) -> Need:
    is_minor = not MINOR_WORDS.isdisjoint(named) or (
        _IN_CENTS.search(about) and not _IN_MAJOR_UNITS.search(about)
    )
    if is_minor and "version" not in named:
        return Need("derived", "cents")
    if is_whole and (
        not COUNT_WORDS.isdisjoint(named) or _A_COUNT.match(about) or named[:2] == ["number", "of"]
    ):
        return Need("derived", "count")
    if named[-1] in _ONE_WORD_MONEY or "amount" in named:
        return Need("derived")
    # A plural, such as `adults` or `checked_bags`, counts things. One of time, such as `days`, does not.
    is_plural = named[-1].endswith("s") or named[-1] in ("children", "people")
    is_measure = re.fullmatch(
        r"(?:(?:milli)?second|minute|hour|day|week|month|year|point|mile|m|statu)s", named[-1]
    )
    return Need("derived", "count") if is_whole and is_plural and not is_measure else Need("shown")
