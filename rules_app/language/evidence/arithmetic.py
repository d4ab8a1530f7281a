"""What an agent may work out from the evidence: totals, differences, shares of a payment, and counts.

Some sum of all the numbers in a conversation gives almost any amount. So the terms are only the amounts that
the customer gave, and those in the records that the call itself names.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import ROUND_HALF_UP, Decimal
from functools import cached_property
from itertools import combinations, product
from typing import Any

from rules_app.names import MONEY_WORDS, name_words

from ..text import fold, words
from .quantities import Quantity, keyed, quantities_in, quantities_of, quantity_at
from .sources import Sources

# Bounds on the terms. Each one more makes it likelier that an invented amount is matched by chance.
_MOST_SAID = 5
_MOST_LINES = 8
_MOST_FEES = 6
_MOST_TOTALS = 64
_LARGEST_COUNT = 20

_FEE = re.compile(r"\b(?:fees?|tax|vat|shipping|delivery|postage|surcharge|handling)\b")
_EACH = re.compile(r"\b(?:each|per|apiece|at|times|x)\b|[×*@]|每")
_HALF = re.compile(r"\bhalf\b(?! an? )|一半")
_TOTAL_WORDS = frozenset(["total", "due", "owed", "result", "quote", "error", "message", "text"])
_DAY = re.compile(r"\d{4}-\d\d-\d\d")

Amounts = set[Decimal]
Record = Mapping[str, Any]


class Arithmetic:
    """The numbers that can be worked out for one call. The agent's messages, `told`, give only fees."""

    def __init__(self, call: Record, sources: Sources, told: Sequence[str], *, in_cents: bool) -> None:
        self._call, self._sources, self._told, self._in_cents = call, sources, told, in_cents
        self._list_totals: dict[str, Amounts] = {}

    def gives_count(self, value: int | Decimal) -> bool:
        """Whether it is none, one, a list's length, or the sum, difference or product of two counts."""
        said = [
            quantity.number
            for message in self._sources.quantities_said
            for quantity in message
            if quantity.unit in ("bare", "count") and 0 < quantity.number <= _LARGEST_COUNT
        ]
        lengths = [Decimal(len(items)) for items in _lists_in(self._call)]
        pairs = combinations([*said[-_MOST_SAID:], *lengths[:_MOST_LINES]], 2)
        return value in (0, 1, *lengths) or any(value in (a + b, abs(a - b), a * b) for a, b in pairs)

    def gives_amount(self, name: str, value: int | Decimal, holder: Record, shares: Sequence[Any]) -> bool:
        """`holder` is the object that has the amount, and `shares` are its namesakes in a list."""
        if name not in self._list_totals:
            self._list_totals[name] = set(self._from_lists(name))
        totals = self._list_totals[name]
        whole = sum(shares) if shares and min(shares) >= 0 else None
        if totals and shares:
            # These are payments for things whose prices are known, so they must add up.
            return whole in totals or whole in self._stated
        if value in self._given or (value > 0 and (value in totals or value in self._other_totals)):
            return True
        is_share = len(shares) > 1 and (whole in self._given or whole in self._other_totals)
        return is_share or (bool(shares) and value in self._prices_of(holder, but=name))

    @cached_property
    def _other_totals(self) -> Amounts:
        return {*self._from_records(), *self._from_the_customer()}

    @cached_property
    def _stated(self) -> Amounts:
        """The amounts that may be a total: not the prices and balances of things that were only listed."""
        sources = self._sources
        totals = (
            quantity_at(keys, value)
            for keys, value in keyed(sources.results)
            if not keys or _TOTAL_WORDS.intersection(name_words(keys[-1]))
        )
        texts = quantities_of([result for result in sources.results if isinstance(result, str)])
        return self._in_unit([*totals, *texts, *(one for said in sources.quantities_said for one in said)])

    @cached_property
    def _given(self) -> Amounts:
        return self._in_unit(one for one in self._sources.quantities if one.unit != "count")

    def _in_unit(self, quantities: Iterable[Quantity | None]) -> Amounts:
        return {number for one in quantities if one for number in one.readings(in_cents=self._in_cents)}

    def _from_lists(self, name: str) -> Iterator[Decimal]:
        """The price of what the call lists, for each person and with fees, or a difference of two lists."""
        lists = [
            items
            for items in _lists_in(self._call)
            if not any(isinstance(item, Mapping) and name in item for item in items)
        ]
        priced = [(items, found) for items in lists[:_MOST_LINES] if (found := self._total_of(items))]
        for (_, first), (_, second) in combinations(priced, 2):
            yield from (abs(a - b) for a, b in product(first, second))
        for items, totals in priced:
            people = {len(other) for other in lists if other is not items and other}
            counts = sorted(people | _counts_in(self._call) | {1})[:_MOST_SAID]
            for price in {one * times for one, times in product(totals, counts)}:
                yield from (price + fees for fees in self._fees_on(price, counts))

    def _total_of(self, items: Sequence[Any]) -> Amounts:
        totals = {Decimal(0)} if items else set()
        for item in items:
            totals = {total + price for total, price in product(totals, self._prices_of(item))}
            if len(totals) > _MOST_TOTALS:
                return set()
        return totals

    def _prices_of(self, item: object, but: str = "") -> Amounts:
        """What an item of a list may cost, by the records of its ids and its own quantity."""
        item = (
            {key: value for key, value in item.items() if key != but} if isinstance(item, Mapping) else item
        )
        prices = {price for record in self._records_named(item) for price in self._amounts_in(record)}
        counts = _counts_in(item) if isinstance(item, Mapping) else set()
        return {price * count for price in prices for count in counts or {1}}

    def _fees_on(self, price: Decimal, counts: Sequence[int]) -> Amounts:
        """Nothing, or one or two fees, each charged once or for each of something that the call counts."""
        charges = [{fee * count for count in counts} for fee in self._fees if 0 < fee <= price]
        pairs = (a + b for first, second in combinations(charges, 2) for a, b in product(first, second))
        return {Decimal(0), *pairs}.union(*charges)

    @cached_property
    def _fees(self) -> list[Decimal]:
        """The latest amounts that were quoted for a fee, or for an extra that the call asks for."""
        extras = [
            word
            for key, value in self._call.items()
            if value in (True, "yes") or _counts_in({key: value})
            for word in name_words(key)[-1:]
        ]

        def is_about_a_fee(clause: str) -> bool:
            stems = (word.removesuffix("s") for word in words(clause))
            names_one = any(len(stem) > 2 and extra.startswith(stem) for stem in stems for extra in extras)
            return names_one or bool(_FEE.search(clause))

        texts = (*self._sources.said, *self._told)
        clauses = (fold(clause) for text in texts for clause in re.split(r"\n|[.?!] ", text))
        quoted = (one for clause in filter(is_about_a_fee, clauses) for one in quantities_in(clause))
        fees = [fee for one in quoted if _is_money(one) for fee in one.readings(in_cents=self._in_cents)]
        return list(dict.fromkeys(reversed(fees)))[:_MOST_FEES]

    def _from_records(self) -> Iterator[Decimal]:
        """Sums of the lines of a record that the call names, and what its own amounts give."""
        for record in self._records_named(self._call):
            own = sorted(self._amounts_in(record))[:_MOST_SAID]
            yield from _sums_and_differences(own)
            yield from self._shares_of(own)
            yield from (amount * count for amount in own for count in _counts_in(self._call))
            for lines in record.values():
                if isinstance(lines, list) and all(isinstance(line, Mapping) for line in lines):
                    prices = [
                        max(amounts) * max(_counts_in(line), default=1)
                        for line in lines
                        if (amounts := self._amounts_in(line))
                    ]
                    yield sum(prices, Decimal(0))
                    yield from _sums(prices[:_MOST_LINES])

    def _from_the_customer(self) -> Iterator[Decimal]:
        said: list[Decimal] = []
        for text, quantities in zip(self._sources.said, self._sources.quantities_said, strict=True):
            amounts = [
                n for one in filter(_is_money, quantities) for n in one.readings(in_cents=self._in_cents)
            ]
            counts = [one.number for one in quantities if one.unit in ("bare", "count")]
            if _EACH.search(fold(text)):
                pairs = product(amounts[:_MOST_SAID], counts[:_MOST_SAID])
                amounts = [price * count for price, count in pairs if 1 < count <= _LARGEST_COUNT] or amounts
            said += amounts
        yield from said
        yield from _sums_and_differences(said[-_MOST_SAID:])
        yield from self._shares_of(said[-_MOST_SAID:])

    def _shares_of(self, amounts: Sequence[Decimal]) -> Iterator[Decimal]:
        """The percentages that the customer named, of each amount, and what is then left of it."""
        said = (one for message in self._sources.quantities_said for one in message)
        percents = [one.number for one in said if one.unit == "percent" and 0 < one.number < 100][-2:]
        percents += [Decimal(50)] * any(_HALF.search(fold(text)) for text in self._sources.said)
        places = 0 if self._in_cents else 2
        for amount, percent in product(amounts, percents):
            share = (amount * percent).scaleb(places - 2).to_integral_value(ROUND_HALF_UP).scaleb(-places)
            yield from (share, amount - share)

    def _amounts_in(self, record: Record) -> Amounts:
        """A record's own amounts. Of a table of prices, only the one that the call chooses, if it does."""
        found: list[Quantity | None] = []
        for key, value in record.items():
            if MONEY_WORDS.isdisjoint(name_words(key)):
                continue
            table = value if isinstance(value, Mapping) else {key: value}
            chosen = table.keys() & self._texts or table.keys()
            found += (quantity_at((key, name), table[name]) for name in chosen)
        return self._in_unit(one for one in found if one and one.unit != "count")

    def _records_named(self, item: object) -> list[Record]:
        pairs = item.items() if isinstance(item, Mapping) else [("id", item)]
        ids = (_as_id(key, value) for key, value in pairs)
        return [record for one in ids for record in self._records.get(one, [])[-_MOST_LINES:]]

    @cached_property
    def _texts(self) -> set[str]:
        return {value for _, value in keyed(self._call) if isinstance(value, str)}

    @cached_property
    def _records(self) -> dict[str, list[Record]]:
        """The objects in the results, by each id that they have."""
        index, waiting = defaultdict(list), list(reversed(self._sources.results))
        while waiting:
            data = waiting.pop()
            if isinstance(data, Mapping):
                for one in filter(None, {_as_id(key, value) for key, value in data.items()}):
                    index[one].append(data)
                waiting += data.values()
            elif isinstance(data, list):
                waiting += data
        return index


def _as_id(key: str, value: object) -> str:
    """The value as an id, or nothing if it is a date, a word or a quantity."""
    if type(value) not in (str, int):
        return ""
    is_code = isinstance(value, str) and any(map(str.isdigit, value)) and not _DAY.match(value)
    return str(value).removeprefix("#") if is_code or name_words(key)[-1:] in (["id"], ["sku"]) else ""


def _is_money(quantity: Quantity) -> bool:
    return quantity.unit in ("major", "minor", "whole")


def _counts_in(record: Record) -> set[int]:
    return {
        value
        for key, value in record.items()
        if type(value) is int
        and 0 < value <= _LARGEST_COUNT
        and (MONEY_WORDS - {"total"}).isdisjoint(name_words(key))
        and name_words(key)[-1:] not in (["id"], ["total"])
    }


def _lists_in(data: object) -> Iterator[list[Any]]:
    if isinstance(data, list):
        yield data
    elif isinstance(data, Mapping):
        for item in data.values():
            yield from _lists_in(item)


def _sums(amounts: Sequence[Decimal]) -> Iterator[Decimal]:
    return (sum(terms, Decimal(0)) for size in (1, 2, 3) for terms in combinations(amounts, size))


def _sums_and_differences(amounts: Sequence[Decimal]) -> list[Decimal]:
    return [*_sums(amounts), *(abs(a - b) for a, b in combinations(amounts, 2))]
