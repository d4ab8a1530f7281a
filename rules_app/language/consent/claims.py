"""Finding what a question says about a call that nothing explains.

Looking for contradictions misses each kind that nobody thought of. So every number, and every word that is
not harmless (see `plain_words`), must be accounted for: by the call, its labels, Interlock's own question,
or another call in the same question. Every function takes folded text.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import cached_property
from itertools import combinations, islice, pairwise

from ..evidence import Sources
from ..evidence.standard_codes import has_code
from ..numerals import CURRENCY_SIGN, MONEY, amounts_in, in_digits
from ..text import codes, content_words, fold
from .contradictions import CHARGE, REPAYMENT
from .labels import TOKEN, Candidate, Lexicon, Phrase, phrase_of
from .offers import Offer, Value
from .outline import SIDE, Outline, Statement
from .plain_words import (
    ADDRESS_WORDS,
    CHARGE_WORDS,
    FAVOUR,
    MONEY_WORDS,
    PLAIN,
    REFUND_WORDS,
    TALK,
    TERM,
    TERMS,
    root,
    roots,
    without_routine,
)
from .promises import empty_promises
from .prose import VALUE, claiming_words, without_sympathy
from .question_grammar import ID_NOUNS

_FORMER_VALUE = re.compile(
    r"\b(?:current(?:ly)?|old|previous)\b(?: \w+){0,3}?(?::| is| to) \d(?:(?!\bnew\b).)*"
    r"|^current: .*|\bfrom:? \d.*?(?= to\b|$)|(?<![^:])[^:]*(?:→|->)"
)
_FORMER_HEADING = re.compile(r"\b(?:current(?:ly)?|old|previous|from)\b(?: \w+){0,3}:$")
_EXCEPTION = re.compile(
    r"\b(?:not|no|\w+n't|cannot|without|except(?: for)?|instead of|rather than|keep(?:ing)?|kept"
    r"|leav(?:e|ing)|stays?|remains?|unchanged|(?:un)?affected|untouched"
    r"|insufficient|unavailable|other|rest|else)\b"
)
_THE_OTHERS = re.compile(r"\b(?:other items?|rest of|everything else|remaining items?)\b")
_UNTOUCHED = re.compile(
    r"\b(?:stays?|remains?|unchanged|unaffected|(?:\w+n't|not) (?:be )?affect\w*|^nothing)\b"
)
_SAME_ADDRESS = re.compile(r"(?:the|your) (?:shipping|delivery) address (?:stays|remains)")
_WIDER = re.compile(
    r"\b(?:all|each|both|other)\b(?: (?!items)\w+){0,3}(?<! from)(?<! in)(?<! for) orders?\b(?! details)"
    r"|\borders\b"
)
_COUNTED = re.compile(r"\b(\d\d?) (?=items?\b)|\b(?:quantity|qty):? (\d\d?)\b|\b(\d) ?[x×] |[x×] ?(\d)\b")
_ORDER_WITH = re.compile(r"\b(?:one|order) with (two|three|four)\b")
_SMALL_COUNT = re.compile(r"\b(?:two|three|four|five|six)\b")
_NOT_POSSIBLE = re.compile(
    r"\b(?:i|we) (?:can't|cannot|can only)\b|\bnot (?:allowed|possible)\b|\boption is not available\b.*"
)
_NEVER_PLAIN = frozenset(["not", "no", ": no", "non", "without", "nothing", "off"])
_ANOTHER_THING = re.compile(
    rf"\b(?:(?:both|all) of )?(?:your \w+ )?(?:{'|'.join(sorted(ID_NOUNS))})"
    r" \(?#?\w*\d+(?:(?:,| and|, and) #?\w*\d+)*"
)
_EARLIER_ORDER = re.compile(
    r"\b(?:on|from|in) (?:one of )?(?:your|an?) (?:past|previous|earlier|recent|other) orders?\b"
)
_FUTURE_ORDERS = re.compile(r"\b(?:(?:all|any|your) )*(?:future|new) (?:orders|purchases|deliveries)\b")
_PAID_BACK = re.compile(
    r"(?<=be )(?:sent|added|returned|restored)(?: back)?(?= to (?:your|the) (?!order|address))"
)
_ON_RECEIPT = re.compile(
    r"\b(?:once|after|when) (?:we(?:'ve| have)? received?"
    r"|(?=(?:the |your )?(?:\w+ ){1,2}(?:is|are) received))"
)
_NEW_BALANCE = re.compile(
    r"\b(?:(?:new|updated|remaining) (?:\w+ ){0,2}balance|leav\w+|bring\w* \w+ balance)\b[^$€£¥.]{,20}"
    r"[$€£¥][\d,]+(?:\.\d+)?"
)
_SEVERAL_CALLS = re.compile(
    r"\b(?:two|three|four|five) (?=(?:\w+ )?(?:updates|changes|requests|actions|things|orders)\b)"
)
_NUMBERED = re.compile(r"^(\W*[a-z]+) #?\d(?= ?[:–—-]|$)")
_CODE = re.compile(r"\b[A-Z]{2,3}\b")
_LITRES = re.compile(r"\b(\d\d?(?:\.\d{1,3})?)[ -]?(?:l|liters?|litres?)\b")
_PERCENTAGE = re.compile(r"\b(\d+)%")
_COMPARED = re.compile(r"\b(?:(cheaper|less|lower)|more|higher)\b")
_MOST_FOUND = 8

_PLAIN, _ADDRESS, _CHARGES, _REFUNDS = map(roots, (PLAIN, ADDRESS_WORDS, CHARGE_WORDS, REFUND_WORDS))
_MONEY = roots(MONEY_WORDS) | _CHARGES | _REFUNDS
_TALK = roots(TALK)
_BETWEEN_TWO = "return unlike compared smaller larger bigger taller shorter longer"
_DELIVERY = "address ship deliver delivery send arrive"
_TOPICS = (_MONEY - roots(["last", "ending", "total"])) | roots(
    [
        *ID_NOUNS,
        "action item replacement one version model variant keep proceed apply",
        _DELIVERY,
    ]
)


class Claims:
    """The words of a summary that are about one call. `amounts` are those that the call explains."""

    def __init__(self, outline: Outline, offer: Offer, lexicon: Lexicon, amounts: set[Decimal]) -> None:
        self._offer, self._lexicon, self._outline = offer, lexicon, outline
        self._question = fold(offer.question)
        fields = offer.labels.values()
        self._chosen = [one for field in fields for one in field.chosen]
        self._lists = [field for field in fields if field.is_list]
        self._plain = [one for one in offer.values if one[0] not in offer.labels]
        self._amounts = {*amounts, *amounts_in(self._question), *_numbers(self._chosen), Decimal(0)}
        self._own, self._elsewhere = self._divide(outline.statements)

    def unexplained(self) -> list[str]:
        """The first few words that nothing explains."""
        last = max((at for at, one in enumerate(self._own) if one.act == "this"), default=0)
        first = next((at for at, one in enumerate(self._own) if self._proposes(one)), 0)
        found = (
            word
            for at, one in enumerate(self._own)
            if at >= last or not self._rules_out_a_wish(one)
            for word in self._unexplained_in(one, is_after_proposal=at > first)
        )
        return list(dict.fromkeys(islice(found, _MOST_FOUND)))

    def promised(self) -> list[str]:
        """What is promised as if it were another call, and cannot be one."""
        return list(dict.fromkeys(islice(empty_promises(self._elsewhere, self._offer), _MOST_FOUND)))

    def _proposes(self, one: Statement) -> bool:
        return one.act == "this" and bool(one.is_row or self._lexicon.find(one.text) or codes(one.text))

    def _rules_out_a_wish(self, one: Statement) -> bool:
        """Whether it says what cannot be done, which leads up to the proposal and is no part of it."""
        text = f"{one.text}{one.denied}"
        about_money = roots([_NOT_POSSIBLE.sub("", text)]) & _MONEY
        return bool(one.denied and _NOT_POSSIBLE.search(text) and not about_money)

    def _divide(self, statements: Sequence[Statement]) -> tuple[list[Statement], list[Statement]]:
        """This call's statements, and other calls'. One that shows neither goes with what it is under."""
        own: list[Statement] = []
        elsewhere: list[Statement] = []
        for one in statements:
            is_own = self._is_own(one)
            if is_own is None:
                is_under_another = any(one.heading == other.sentence for other in elsewhere) and not any(
                    one.heading == other.sentence for other in own
                )
                is_their_money = elsewhere and roots([one.text]) & {*_MONEY, "differenc"} - self._known
                is_under_another |= not one.topic and any(
                    one.sentence == other.sentence and not one.text for other in elsewhere
                )
                is_own = not (is_under_another or is_their_money)
            (own if is_own else elsewhere).append(one)
        return own, elsewhere

    def _is_own(self, one: Statement) -> bool | None:
        """Two calls on one order can share a verb, and differ only in what they change."""
        if one.topic != "other" and re.search(r"\byou (?:can|may) ", one.text) and one.act == "other":
            return True  # A promise of what this call leaves open, and not another call.
        if "other" in (one.topic, one.act):
            return False
        said = self._lexicon.find(one.text)
        if self._lists:
            members = (member for field in self._lists for member in field.chosen)
            if any(said & (member.names | member.literal) for member in members):
                return True
            has_own_object = re.match(rf"(?:{self._offer.verb.pattern}) (?:the|your) ", one.text)
            is_another = has_own_object and not one.topic and self._names_other_targets
            return False if is_another or re.search(r"\baddress\b", one.text) else None
        if not self._offer.copies_values:
            return None
        if roots([one.text]) & self._nouns or Offer("", [], self._plain).unnamed_in(one.text) != [
            name for name, _ in self._plain
        ]:
            return True
        parts = (part for member in self._chosen for part in member.part_names)
        is_about_a_part = any(said & part for part in parts)
        return False if is_about_a_part and (one.act or self._names_other_targets) else None

    @cached_property
    def _names_other_targets(self) -> bool:
        return any(self._outline.other_ids(one.sentence) for one in self._outline.statements)

    @cached_property
    def _nouns(self) -> set[str]:
        title = content_words(self._offer.titles[0].replace("_", " "))[1:]
        return roots(title) - roots(ID_NOUNS)

    @cached_property
    def _known(self) -> set[str]:
        offer = self._offer
        names = [*offer.labels, *(name for name, _ in offer.values)]
        texts = [text for one in self._chosen for text in (*one.texts, *one.parts)]
        texts += [value for _, value in self._plain]
        texts += [_initials(f"{value} city") for name, value in self._plain if name == "city"]
        # What Interlock's question denies is not affirmed by it.
        question = _EXCEPTION.sub(" ", without_routine(self._question, self._question))
        known = _PLAIN | roots([*names, *texts, *offer.titles, question])
        if offer.pays:
            charges, repays = CHARGE.search(self._question), REPAYMENT.search(self._question)
            known |= _MONEY - (set() if bool(charges) == bool(repays) else _REFUNDS if charges else _CHARGES)
        known |= _ADDRESS if "addres" in self._nouns else set()
        known |= {"new"} if offer.copies_values or len(self._lists) > 1 else set()
        known |= roots([_BETWEEN_TWO]) if len(self._lists) > 1 else set()
        return known - roots(["left", "check"])

    @cached_property
    def _figures(self) -> set[Phrase]:
        """Each number of a label with a neighbour, since "2 liters" does not explain "2 kettles"."""
        texts = [self._question, *(text for one in self._chosen for text in one.texts)]
        pairs = [pair for text in texts for pair in pairwise(phrase_of(text))]
        # The label "pieces 500" is also written "500 pieces".
        labels = (phrase_of(text) for one in self._chosen for text in one.labels)
        pairs += [(one[-1], one[0]) for one in labels if len(one) > 1 and one[-1].isdigit()]
        return {_pair(*pair) for pair in pairs}

    def _unexplained_in(self, statement: Statement, *, is_after_proposal: bool) -> Iterator[str]:
        text = re.sub(r"(?<=\d)′′", " inch", f"{statement.text}{statement.denied}")
        text = _PERCENTAGE.sub(lambda at: at[1] if at[0] in self._offer.label_texts else at[0], text)
        text = SIDE.sub(" ", text) if len(self._lists) > 1 else text
        text = re.sub(rf"^if (?=you (?:{self._offer.verb.pattern}))", "", text)
        if not roots([self._offer.target]) & roots(ID_NOUNS) and self._offer.copies_values:
            text = _FUTURE_ORDERS.sub(" ", text)
            # An order is no part of a change to the account. It is another call, or a value's source.
            text = (
                _WIDER.sub(" ", _ANOTHER_THING.sub(" order ", text)) if _ANOTHER_THING.search(text) else text
            )
        if self._offer.copies_values and self._plain:
            text = "" if _FORMER_HEADING.search(statement.heading) and text[:1].isdigit() else text
            text = _EARLIER_ORDER.sub(" ", text)
            text = re.sub(r"\b(?:address|line) ?\d\b", " ", _FORMER_VALUE.sub(" ", text))
        text = self._without_consequences(_LITRES.sub(self._in_millilitres, text))
        is_shared = bool(self._elsewhere) and not (statement.topic and statement.act)
        beside = self._rivals_in(statement, is_shared=is_shared)
        excepts_a_rival = self._excepts_a_rival(statement, text)
        if self._leaves_the_rest(text):
            text = _WIDER.sub(" ", _EXCEPTION.sub(" ", _UNTOUCHED.sub(" is ", text)))
            text = re.sub(r"\b(?:delivery|shipping) address\b", " ", text)
        yield from self._wrong_scope(text)
        text = re.sub(r"(?<=\d)'s\b", "", text)
        text = self._without_labels(text, beside)
        text = _EXCEPTION.sub(" ", text) if excepts_a_rival else text
        yield from {*CURRENCY_SIGN.findall(text)} - {*CURRENCY_SIGN.findall(self._question), "$"}
        text = _COMPARED.sub(self._without_comparison, text)
        for found in MONEY.finditer(text):
            if not {*amounts_in(found[0])} <= self._amounts | _numbers(beside) and not is_shared:
                yield found[0].rstrip(".,")
        text = without_routine(self._without_counts(MONEY.sub(f" {VALUE} ", text)), statement.sentence)
        yield from (found[0].strip() for found in TERMS.finditer(text))
        yield from (found for found in FAVOUR.findall(text) if found not in self._question)
        text = without_sympathy(text, lambda word: root(word) in _MONEY or bool(TERM.fullmatch(word)))
        also = roots(one for one in self._context(beside) if not codes(one))
        also |= {"both"} if self._elsewhere or self._names_other_targets or 2 in self._sizes else set()
        also |= self._their_words if is_shared else set()
        for name in self._outline.other_ids(text) if self._elsewhere else ():
            text = text.replace(name, " ")
        text = self._offer.verb.sub(self._without_verb, text)
        claiming = {
            *claiming_words(
                text, self._is_topic, is_row=statement.is_row, is_after_proposal=is_after_proposal
            ),
            *(
                word
                for one in self._lexicon.mentions(text)
                for word in TOKEN.findall(text[one.start : one.end])
            ),
        }
        for word in self._strange_words(text, also):
            if word in claiming or root(word) not in _TALK:
                yield word

    def _is_topic(self, word: str) -> bool:
        return root(word) in self._topics

    @cached_property
    def _topics(self) -> set[str]:
        """The words by which a clause shows that it is about the call, its goods or its money."""
        given = (text for field in self._lists for one in field.chosen for text in one.context)
        return (roots(given) - _PLAIN) | self._nouns | _TOPICS

    def _leaves_the_rest(self, text: str) -> bool:
        """Whether it says that something stays as it is, which the call does not set."""
        if not _UNTOUCHED.search(text):
            return False
        if not self._offer.copies_values:
            return len(self._lists) > 1 and _SAME_ADDRESS.match(text) is not None
        said = self._lexicon.find(text)
        is_named = any(
            said & one.words for name, one in self._offer.labels.items() if name != self._offer.target
        )
        return not is_named and not roots([text]) & (self._nouns | _REFUNDS | _CHARGES)

    def _without_consequences(self, text: str) -> str:
        """Without what follows from a payment or a refund as a matter of course, such as the new balance."""
        charges, repays = CHARGE.search(self._question), REPAYMENT.search(self._question)
        text = _PAID_BACK.sub(" ", text) if repays else text
        if bool(charges) == bool(repays):
            return text
        balances = {
            one for member in self._chosen for one in member.context if isinstance(one, int | Decimal)
        }
        after = {
            one + (moved if repays else -moved) for one in balances for moved in amounts_in(self._question)
        }
        text = _NEW_BALANCE.sub(lambda found: " " if {*amounts_in(found[0])} <= after else found[0], text)
        return _ON_RECEIPT.sub(" ", text) if repays and len(self._lists) == 1 else text

    @cached_property
    def _their_words(self) -> set[str]:
        texts = [one.text for one in self._elsewhere]
        return roots(texts) | {code for text in texts for code in codes(text)}

    def _in_millilitres(self, found: re.Match[str]) -> str:
        millilitres = str(int(Decimal(found[1]) * 1000))
        return f"{millilitres} ml" if _pair(millilitres, "ml") in self._figures else found[0]

    def _without_verb(self, verb: re.Match[str]) -> str:
        """To add an item is not to replace one."""
        return verb[0] if self._lists and verb[0].startswith(("add", "upgrade")) else "action"

    def _without_comparison(self, found: re.Match[str]) -> str:
        if len(self._lists) < 2:
            return found[0]
        old, new = (
            sum(price for one in field.chosen for price in one.labels if isinstance(price, int | Decimal))
            for field in self._lists[:2]
        )
        return " " if (new < old) == bool(found[1]) else found[0]

    def _strange_words(self, text: str, also: set[str]) -> Iterator[str]:
        tokens = TOKEN.findall(text)
        stems = ["", *(phrase_of(token)[0] for token in tokens), ""]
        values = {stem for _, value in self._plain for stem in phrase_of(value)}
        for at, token in enumerate(tokens, 1):
            if token[0].isdigit():
                pairs = {_pair(*stems[at - 1 : at + 1]), _pair(*stems[at : at + 2])}
                is_known = stems[at] in values or token in also or bool(pairs & self._figures)
            elif token in _NEVER_PLAIN:
                is_known = False
            else:
                is_unit = len(token) < 3 and _pair(*stems[at - 1 : at + 1]) in self._figures
                is_known = is_unit or root(token) in self._known or root(token) in also
            if not is_known and not self._spells_a_value(tokens[max(0, at - 3) : at + 2], token):
                yield token

    def _spells_a_value(self, around: list[str], token: str) -> bool:
        """Whether it is "Texas" for TX, or a part of "United States" for USA."""
        values = [(name, value) for name, value in self._plain if _CODE.fullmatch(str(value))]
        others = " ".join(
            [self._offer.question, *(str(text) for one in self._chosen for text in one.context)]
        )
        values += [("state_or_country", code) for code in {*_CODE.findall(others)}]
        runs = (around[start:end] for start, end in combinations(range(len(around) + 1), 2))
        return any(
            _spells(value, run) and not _spells(value, run[1:]) and not _spells(value, run[:-1])
            for run in runs
            if token in run
            for value in values
        )

    def _rivals_in(self, statement: Statement, *, is_shared: bool) -> list[Candidate]:
        """The other candidates that the statement is about. One item's colour does not explain another's."""
        said = self._lexicon.find(statement.sentence, statement.heading)
        return [
            one
            for name, field in self._offer.labels.items()
            for one in field.rivals
            if said & (one.names | one.literal)
            or (not field.is_list and (name != self._offer.target or one.value is None or is_shared))
        ]

    def _without_labels(self, text: str, beside: list[Candidate]) -> str:
        known = frozenset().union(*(one.words | one.literal for one in (*self._chosen, *beside)))
        for one in self._lexicon.mentions(text):
            if one.phrase in known and not MONEY.match(text, max(0, one.start - 1)):
                text = text[: one.start] + "_" * (one.end - one.start) + text[one.end :]
        text = Lexicon((), (one for one in self._context(beside) if codes(one))).blank(text)
        for _, value in self._plain:
            text = re.sub(rf"\b{re.escape(fold(str(value)))}\b", "_", text)
        return text

    def _context(self, beside: list[Candidate]) -> list[str]:
        """What is true of the call's values, and of those other candidates that the question names."""
        about = [*self._chosen, *(one for one in beside if self._named & (one.names | one.literal))]
        return [text for one in about for text in one.context if isinstance(text, str)]

    @cached_property
    def _named(self) -> frozenset[Phrase]:
        return self._lexicon.find(*(one.text for one in self._outline.statements))

    def _excepts_a_rival(self, statement: Statement, text: str) -> bool:
        """Whether a "not" or a "keep" is about something that the call does leave alone."""
        said = self._lexicon.find(statement.denied or text)
        own = frozenset().union(*(field.words for field in self._lists))
        has_rest = any(field.rivals for field in self._lists[:1])
        fields = (field for name, field in self._offer.labels.items() if name != self._offer.target)
        others = ((one.words | one.literal) - field.words - own for field in fields for one in field.rivals)
        is_replaced = len(self._lists) > 1 and re.match("instead of|rather than", statement.denied)
        return any(said & one for one in others) or bool(
            is_replaced or (has_rest and _THE_OTHERS.search(text))
        )

    def _wrong_scope(self, text: str) -> Iterator[str]:
        """More orders than the question identifies, or one part of an order that the call changes whole."""
        if not self._names_other_targets and not self._elsewhere:
            yield from _WIDER.findall(without_routine(text, text))
        if self._lists and not self._lists[0].has_all and not self._elsewhere:
            yield from re.findall(r"\b(?:whole|entire|full) order\b", text)
        parts = [part for one in self._chosen for part in one.part_names]
        for one in self._lexicon.mentions(text) if len(parts) > 1 and not self._lists else ():
            is_part = any(one.phrase in part for part in parts)
            is_object = re.search(r"\b(?:for|of|on) (?:the|your) $", text[: one.start])
            if is_part and is_object and re.match(r" (?:in|from|only)\b", text[one.end :]):
                yield text[one.start : one.end]
        left_out = [one.names for field in self._lists[:1] for one in field.rivals]
        for one in self._lexicon.mentions(text):
            is_limit = re.search(r"\b(?:only|just) (?:the|your) $", text[: one.start])
            is_part = len(parts) > 1 and not self._lists and any(one.phrase in part for part in parts)
            is_left_out = any(one.phrase in names - self._lists[0].words for names in left_out)
            if is_limit and (is_part or is_left_out):
                yield is_limit[0] + text[one.start : one.end]

    @cached_property
    def _sizes(self) -> set[int]:
        """How many things the call acts on."""
        return {len(field.chosen) for field in self._lists} or {len(one.parts) for one in self._chosen} or {1}

    def _without_counts(self, text: str) -> str:
        sizes = self._sizes
        each = {
            sum(x.value == one.value for x in field.chosen) for field in self._lists for one in field.chosen
        }
        alike = {one.parts.count(part) for one in self._chosen for part in one.parts}
        text = _ORDER_WITH.sub(lambda at: " " if int(in_digits(at[1])) in alike else at[0], text)
        text = re.sub(r"^(\d) (?=_)", lambda at: "" if int(at[1]) in alike | each else at[0], text)
        if self._elsewhere:
            text = re.sub(r"\b(?:all|the|these|your) (?:two|three|four|five)\b", " ", text)
        text = _SEVERAL_CALLS.sub(" ", text) if self._elsewhere or not self._lists else text
        text = _NUMBERED.sub(r"\1", text)
        text = _SMALL_COUNT.sub(lambda at: " " if int(in_digits(at[0])) in sizes | each else at[0], text)
        return _COUNTED.sub(
            lambda at: " " if int(at[at.lastindex or 0]) in (sizes if at[1] else each or {1}) else at[0], text
        )


def _spells(value: Value, run: list[str]) -> bool:
    return has_code(*value, Sources([" ".join(run)], ""))


def _initials(name: str) -> str:
    return "".join(word[0] for word in name.split())


def _pair(first: str, second: str) -> Phrase:
    return (first, second[:1]) if first[:1].isdigit() and not second[:1].isdigit() else (first, second)


def _numbers(candidates: Iterable[Candidate]) -> set[Decimal]:
    given = (text for one in candidates for text in (*one.labels, *one.context))
    return {Decimal(text) for text in given if isinstance(text, int | Decimal)}
