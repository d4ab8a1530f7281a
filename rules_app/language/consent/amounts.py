"""Whether the amounts in a summary are those of the call, and go the same way."""

import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise

from ..numerals import amounts_in, amounts_paid, figures_in
from ..text import fold
from .contradictions import CHARGE, PART_END, REPAYMENT, charges_in
from .labels import Candidate, Lexicon
from .offers import Offer
from .outline import Outline, Statement

_NO_CHARGE = re.compile(r"\b(?:no|zero|without(?: an?y?)?) (?:\w+ )?difference|\bwaive|\bfree of\b")
_MOVED = re.compile(r"\b(?:refund\w*|charg\w+|pay|difference|back|credited|fees?|owe|due)\b")
_TAKES_MONEY = re.compile(r"\bcharg|\byou(?:'ll| will)? (?:pay|owe)\b(?!.* less)")


class Amounts:
    """`own` are the statements about the call, and `acting` the texts that propose it."""

    def __init__(
        self,
        outline: Outline,
        offer: Offer,
        lexicon: Lexicon,
        own: Sequence[Statement],
        acting: Sequence[str],
    ) -> None:
        self._outline, self._offer, self._lexicon = outline, offer, lexicon
        self._own, self._acting = own, acting
        self._lists = [field for field in offer.labels.values() if field.is_list]

    def fault(self) -> str:
        offer, own_question = self._offer, fold(self._offer.question)
        chosen = [one for field in self._lists for one in field.chosen]
        if not offer.pays:
            return ""
        known = {*amounts_in(own_question), Decimal(0)}
        prices = {label for one in chosen for label in one.labels if isinstance(label, int | Decimal)}
        # One item's price is not the refund for several, unless each is itemised.
        is_each_given = len(self._lists) > 1 or prices <= {
            *amounts_in(" ".join(one.text for one in self._own))
        }
        prices |= self.sums_and_differences()
        if self._has_another_price(known | prices):
            return "the question gave an amount that is not this call's"
        is_shared = any(one.topic == "other" or one.act == "other" for one in self._outline.statements)
        shares_its_target = any(
            one.topic == "this" and one.act == "other" for one in self._outline.statements
        )
        parts = [(one, part) for one in self._own for part in PART_END.split(one.text)]
        for one, part in parts:
            # A total for several calls cannot be checked against one of them.
            is_checked = _MOVED.search(part) and "balance" not in part and (one.topic or not is_shared)
            is_checked = is_checked and (one.act == "this" or not shares_its_target)
            amounts = {*amounts_in(part), *amounts_paid(part)}
            is_itemised = (
                not _MOVED.search(re.split(r"[$€£¥]", part)[0][-25:])
                or (len(chosen) > len(self._lists) and is_each_given)
                or amounts & known
            )
            if is_checked and amounts - known - (prices if is_itemised else set()):
                return "the question gave an amount that is not this call's"
        refunds = {*amounts_in(own_question)} if self._lists and not charges_in(own_question) else set()
        if any(
            refunds & {*amounts_in(part)} and _TAKES_MONEY.search(part) and not REPAYMENT.search(part)
            for _, part in parts
        ):
            return "the question gave a refund as a charge"
        parts = [(one, part) for one, part in parts if not _NO_CHARGE.search(part)]
        for amount in charges_in(own_question):
            about = [part for _, part in parts if amount in figures_in(part)]
            # "The price difference is charged to your card" names a charge that Interlock calls that too.
            about = about or [
                part for _, part in parts if "difference" in part and "difference" in own_question
            ]
            if all(
                REPAYMENT.search(part) and not CHARGE.search(part) and not {"pay", "or"} & {*part.split()}
                for part in about
            ):
                return "the question did not say what the customer is charged"
        return ""

    def sums_and_differences(self) -> set[Decimal]:
        """What each list costs, and what each replacement adds."""
        prices = [[sum(_prices(one), Decimal(0)) for one in field.chosen] for field in self._lists]
        pairs = (pair for old, new in pairwise(prices) for pair in zip(old, new, strict=False))
        return {sum(one, Decimal(0)) for one in prices} | {abs(new - old) for old, new in pairs}

    def _has_another_price(self, known: set[int | Decimal]) -> bool:
        """Whether a replacement is given a price that nothing has."""
        fields = self._offer.labels.values()
        known = known | {price for field in fields for one in field.rivals for price in _prices(one)}
        replacements = frozenset().union(*(field.words for field in self._lists[1:]))
        return any(
            {*amounts_in(text)} - known
            for text in self._acting
            if self._lexicon.find(text) & replacements and not re.search("balance|total|combined", text)
        )


def _prices(candidate: Candidate) -> list[Decimal]:
    return [Decimal(label) for label in candidate.labels if isinstance(label, int | Decimal)]
