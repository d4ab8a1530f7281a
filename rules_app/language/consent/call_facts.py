"""Whether the words in which a customer restates a call contradict it, or cover only a part of it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, partial
from typing import Any

from rules_app.engine import NEVER, lists_in, pattern, whole_words

from ..numerals import CURRENCY_SIGN, amounts_in, figures_in, is_figure, spelt_in
from ..text import codes, fold, is_chinese, words
from .action_names import action_names
from .labels import Lexicon

# What customers also call each kind of action, if the question used that word.
_RELATED = {"change": {"exchange"}, "exchange": {"change"}, "return": {"refund"}, "cancel": {"refund"}}
_LACK = re.compile(r"\bno ([a-z]{4,})\b")
_OUT_OF = re.compile(r"(?<!both)(?<!all)(?<!cancellation) (?:from|in|on|of) ")
_REFUNDED = re.compile(r"\brefund (?:the|my) ([^;]+)")
_THAT_MANY = re.compile(r"\b(?:those|these|the|all) (\w+)(?= (?:items|things)\b| *(?:;|$))")
_ALL_COUNTED = re.compile(r"\ball (?:three|four|five|[345])(?= of\b|$)")
_WANTS_IT_SO = re.compile(r"\b(?:want|like|need) (?:it|them) (?:with|in) (.+)")
_TERMS = re.compile(r"(?<!ending )(?<!ends )\b(?:in|on|by) (?!file)(.+)")
_GETS_MONEY = re.compile(
    r"\bback\b|\b(?:send|get|receive|issue|want|need|like) (?:the |my )?(?:\$|money|(?:price )?diff)"
)
_ADDS = re.compile(r"\badd(?:s|ed|ing)?\b")
_WANTED = re.compile(r"\b(?:for|to|with) (.+)")
_AS_IT_IS = re.compile(r"\b(?:same|current|original|old)\b(?! (?:card|payment|form|method|time))")
_CHANGE = re.compile(
    r"\bfrom (?P<moved>[^.?!;]{1,80}?) to "
    r"|\b(?:exchang|swap|replac)\w* (?P<swapped>[^.?!;]{1,80}?) (?:for|with) "
)
_SHORTEST_ID = 4
_BRANDS = frozenset(["visa", "mastercard", "amex", "discover"])


@dataclass(frozen=True)
class CallFacts:
    """What a customer's answer is compared with.

    `values` are the call's values, their labels, and Interlock's own question. `rivals` are the ids and
    labels of the candidates that the call did not choose. Each of `lists` has one text for each member of a
    list in the call. `asked` is the text that the customer answered. `changes` are the new texts
    that the call sets, by field, and `given_up` the labels that fit only what it replaces.
    """

    values: Sequence[Any] = ()
    rivals: Sequence[Any] = ()
    asked: str = ""
    lists: Sequence[Sequence[str]] = ()
    changes: Mapping[str, str] = field(default_factory=dict)
    given_up: Sequence[Any] = ()


def named(table: str, text: str) -> set[str]:
    """Which of the vocabulary's `actions`, `topics` or `payments` a folded text mentions."""
    return {name for name in lists_in(table) if pattern(f"{table}.{name}").search(text)}


def any_of(table: str) -> re.Pattern[str]:
    """Matches any of the vocabulary's `actions` or `payments`."""
    return pattern(*(f"{table}.{name}" for name in lists_in(table)))


class Comparison:
    """Compares folded text with a call whose action has the label `about`."""

    def __init__(self, about: str, facts: CallFacts) -> None:
        self._label, self._facts = " ".join(words(about)), facts
        self._verbs = action_names(about, changes=True).verbs

    @cached_property
    def kinds(self) -> set[str]:
        """The kind of this action. In "Cancel a return", only the first verb counts."""
        found = {kind: pattern(f"actions.{kind}").search(self._label) for kind in lists_in("actions")}
        starts = sorted((at.start(), kind) for kind, at in found.items() if at)
        return {kind for _, kind in starts[:1]} | named("actions", " ".join(sorted(self._verbs)))

    @cached_property
    def verb(self) -> re.Pattern[str]:
        """Matches this action's own verb."""
        return whole_words("|".join(map(re.escape, sorted(self._verbs, key=len, reverse=True))) or NEVER)

    @cached_property
    def _own(self) -> str:
        return _joined(self._facts.values)

    @cached_property
    def _asked(self) -> str:
        return fold(self._facts.asked)

    @cached_property
    def _known(self) -> str:
        return f"{self._label} ; {self._own} ; {self._asked}"

    def without_values(self, text: str, blank: Callable[[str], str] = lambda _: " ") -> str:
        """Blanks the call's values of several words, so that "no longer needed" is not read as a no."""
        for value in self._facts.values:
            if isinstance(value, str) and " " in (phrase := fold(value).replace("_", " ")):
                text = text.replace(phrase, blank(phrase))
                text = text.replace(phrase.replace(" ", " it ", 1), blank(phrase))
        # A feature such as "no backlight" is not a refusal either.
        return _LACK.sub(lambda lack: lack[1] if lack[0] in self._features else lack[0], text)

    @cached_property
    def _features(self) -> set[str]:
        return {lack[0] for lack in _LACK.finditer(self._known) if self._specific(lack[1]).strip()}

    @cached_property
    def is_undoing(self) -> bool:
        """Whether the call undoes a purchase, so that not wanting the goods is a reason to go ahead."""
        return bool(self.kinds & {"cancel", "return", "refund"}) and named("actions", self._label) <= {
            *self.kinds,
            "refund",
        }

    @cached_property
    def is_getting(self) -> bool:
        """Whether the customer gets something, so that wanting it is a reason to go ahead."""
        return bool(self.kinds) and self.kinds <= {"exchange", "change", "book"}

    def is_apart(self, text: str) -> bool:
        """Whether the text names goods, and none that the call or its candidates are about."""
        said = _stems(self._specific(text))
        is_objection = pattern("terms", *(f"doubts.{kind}" for kind in lists_in("doubts"))).search(text)
        if not said or is_objection or named("payments", text) or named("actions", text):
            return False
        if named("topics", self._label) == {"address"}:
            return not said & _stems(self._asked)
        whole_order = self._asked if self.is_undoing and not self._takes_items else ""
        return not said & _stems(f"{self._own} {_joined(self._facts.rivals)} {whole_order}")

    def has_all(self, text: str) -> bool:
        """Whether all that the text names is in the call itself, and not only in the question."""
        return _stems(self._specific(text)) <= _stems(self._own)

    def wants_another(self, text: str) -> bool:
        """Whether a restatement asks for what the call gives up, or for terms that are not its own."""
        terms = _TERMS.search(text) if self.is_undoing else _WANTS_IT_SO.search(text)
        if terms and not self.has_all(_without_money(terms[1])):
            return True
        if not self.is_getting:
            return False
        if _GETS_MONEY.search(text) and not re.search(r"refund|\bback\b|credited", self._asked):
            return True
        if _ADDS.search(text) and not _ADDS.search(self._known):
            return True
        # What is exchanged or changed is named first, and what is wanted after it.
        wanted = text
        if any_of("actions").search(text) or self.verb.search(text):
            wanted = (
                turn[1] if (turn := _WANTED.search(any_of("actions").split(text, maxsplit=1)[-1])) else ""
            )
        as_it_is = _AS_IT_IS.search(any_of("payments").sub("card", wanted))
        if as_it_is and not (as_it_is[0] == "same" and re.search("same|identical", self._asked)):
            return True
        return bool(_stems(self._specific(wanted)) & self._replaced) or self._wants_the_old(wanted)

    def _wants_the_old(self, wanted: str) -> bool:
        """Whether it has a label of what is replaced, after the last "for" or "to"."""
        wanted = re.split(r"\b(?:for|to) ", wanted.partition(" and ")[0])[-1]
        old = Lexicon((), (one for one in self._facts.given_up if isinstance(one, str)))
        return bool(old.find(wanted))

    @cached_property
    def _replaced(self) -> set[str]:
        """The words that the question uses only of what the call gives up."""
        found: set[str] = set()
        for change in _CHANGE.finditer(self._asked):
            # In "the blue kettle for the red one", both are kettles.
            old = change["moved"] or change["swapped"].rpartition(" ")[0]
            found |= _stems(self._specific(old)) - _stems(self._asked[change.end() :])
        return {stem for stem in found if not _ids(stem)} - _stems(self._label)

    def without_count(self, text: str) -> str:
        """The text with "all" for "all three", if the question said "all three" too."""
        return _ALL_COUNTED.sub(lambda found: "all" if found[0] in self._asked else found[0], text)

    def says_anything(self, text: str) -> bool:
        return bool(words(self._specific(text)))

    def names_another_action(self, text: str) -> bool:
        meant = self.kinds.union(*(_RELATED.get(kind, ()) for kind in self.kinds))
        return bool(named("actions", text) - meant)

    def other_ids(self, text: str) -> list[str]:
        """The ids in a text that are not the call's."""
        return [one for one in _ids(text) if one not in codes(self._own) and one not in words(self._own)]

    def own_ids(self, text: str) -> list[str]:
        return [one for one in _ids(text) if one not in self.other_ids(text)]

    def has_new_words(self, text: str) -> bool:
        """Whether the text says anything that is in neither the call nor the question."""
        known = _stems(self._known)
        for word in words(self._specific(text)):
            if is_chinese(word):
                if len(word) < 2 or word not in self._known:
                    return True
            elif _stem(word) not in known and not word.isdigit() and not any(spelt_in(word)):
                return True
        return False

    def leaves_out(self, text: str) -> bool:
        """Whether the text names only things that the call could have taken, and did not."""
        said, rivals = _stems(self._specific(text)), _stems(_joined(self._facts.rivals))
        return self._takes_items and bool(said) and said <= rivals - _stems(self._own)

    def is_all_of_it(self, text: str) -> bool:
        """Whether the text names the call's one item, so that "just the lamp" leaves nothing out."""
        said, lists = _stems(self._specific(text)), self._facts.lists
        is_single = bool(lists) and all(len({*members}) == 1 for members in lists)
        return (
            self._takes_items
            and is_single
            and bool(said)
            and said <= _stems(self._own)
            and not _numbers(text)
        )

    @cached_property
    def _takes_items(self) -> bool:
        """Whether the action is on chosen items. A cancellation takes them all, whichever are named."""
        return bool(self.kinds & {"return", "exchange", "change"}) and "items" in named("topics", self._label)

    def contradiction(self, text: str) -> str:
        """What the text names that is not the call's: "id", "amount", "payment", "value" or nothing."""
        if self._has_other_id(text):
            return "id"
        if self._has_other_payment(text):
            return "payment"
        if self._has_other_number(text):
            return "amount"
        rivals = _stems(_joined(self._facts.rivals)) - _stems(f"{self._label} {self._own}")
        rivals -= _stems(" ".join(self.other_ids(text)))
        return "value" if rivals & _stems(self._specific(text)) or self._is_reversed(text) else ""

    def mismatch(self, text: str, *, covers_all: bool) -> str:
        """Whether a restatement is of another "action", or of a narrower "scope", or neither."""
        said, asked = named("actions", text), named("actions", self._known)
        meant = self.kinds.union(*(_RELATED.get(kind, ()) for kind in self.kinds))
        said -= {"refund"} if self.is_undoing and named("payments", text) else set()
        if said - asked - (meant if self._takes_items or "return" in self.kinds else self.kinds):
            return "action"
        # To say where the money goes is not to ask for a refund instead.
        if re.search(r"difference|\b(?:payment|refund) method", text) or named("payments", text):
            said -= {"refund"}
        if said and not said & meant and not self.verb.search(text):
            return "action"
        topics, own_topics = named("topics", text), named("topics", self._label)
        names_own = _stems(self._specific(text)) & _stems(self._own)
        if topics and own_topics and not (topics & own_topics or names_own or covers_all):
            return "scope"
        if self._names_some_fields(text):
            return "scope"
        spans = [text, *map(_without_money, _REFUNDED.findall(text))]
        is_partial = any(self._names_a_part(one, members) for one in spans for members in self._facts.lists)
        is_partial |= self.undoes_a_part(text)
        return "scope" if is_partial and not covers_all else ""

    def _names_some_fields(self, text: str) -> bool:
        """Whether the text asks for only some of what the call sets, such as the street of an address."""
        if named("topics", self._label) == {"address"}:
            part = pattern("address_part").search(text)
            changed = [
                f"{name} {value}".replace("address1", "street") for name, value in self._facts.changes.items()
            ]
            if part and len(changed) == 1 and part[0] in words(changed[0]):
                return False
            # Where the call's changes are not known, "suite 4" is a value like any other.
            if part and not changed and re.match(r" #?\d", text[part.end() :]):
                return False
            others = _stems(self._specific(text[: part.start()])) & _stems(self._own) if part else set()
            # In "12 Oak Street" and "Denver, suite 4", the word belongs to the address itself.
            return part is not None and not others - _stems(self._label) - {*self.own_ids(text)}
        said = _stems(self._specific(text))
        is_named = [
            bool(said & _stems(one.replace("_", " ")) - _stems(self._label)) for one in self._facts.changes
        ]
        return any(is_named) and not all(is_named)

    def undoes_a_part(self, text: str) -> bool:
        """Whether the text undoes things that the question listed, where the call undoes a whole order."""
        if not self.is_undoing or "order" not in self._label or "item" in self._label:
            return False
        # A reason such as "no longer needed" names no goods.
        text = self.without_values(
            text, lambda value: " " if pattern("doubts.retraction").search(value) else value
        )
        for part in _without_money(text).split(";"):
            named_first = _OUT_OF.split(part)[0]
            is_whole = re.search(r"\b(?:orders?|reason)\b", named_first) or self.own_ids(named_first)
            if not is_whole and any(word.isalpha() for word in words(self._specific(named_first))):
                return True
        return False

    def _specific(self, text: str) -> str:
        """The text without the words that any restatement may have."""
        text = self.verb.sub(" ", any_of("actions").sub(" ", text))
        return pattern("neutral").sub(" ", pattern("lead_in", "verbs", "courtesy").sub(" ", text))

    def _has_other_id(self, text: str) -> bool:
        """Another id is allowed only beside the call's own, in answer to a question about both."""
        shapes = {_shape(one) for one in _ids(self._own)} - {_shape(one) for one in self.own_ids(text)}
        return any(one not in self._asked or _shape(one) in shapes for one in self.other_ids(text))

    def _has_other_payment(self, text: str) -> bool:
        own = named("payments", self._own)
        if not named("payments", text) <= (own or named("payments", self._asked)):
            return True
        brands = _BRANDS & {*words(self._own)} or _BRANDS & {*words(self._asked)}
        says_card = "card" in words(text) and bool(own) and not own & {"card", "gift_card"}
        return says_card or not _BRANDS & {*words(text)} <= brands

    def _has_other_number(self, text: str) -> bool:
        own = _numbers(self._own)
        for members in self._facts.lists:
            text = _THAT_MANY.sub(partial(_unless_counted, len(members)), text)
        if not _numbers(re.sub(r"\bone\b(?! \w+(?<!with)(?<!for)(?<!you)(?<!in)(?<!to)\b)", "", text)) <= (
            own | _numbers(self._asked)
        ):
            return True
        if not {*CURRENCY_SIGN.findall(text)} <= ({*CURRENCY_SIGN.findall(self._known)} or {"$"}):
            return True
        has_amount = any(amounts_in(self._own)) or any(isinstance(one, Decimal) for one in self._facts.values)
        if has_amount and not {*amounts_in(text)} <= own:
            return True
        # "2 tickets" does not restate "3 tickets for 2 March".
        counted = _counted(self._known)
        return any(noun in counted and numbers - counted[noun] for noun, numbers in _counted(text).items())

    def _is_reversed(self, text: str) -> bool:
        """Whether the text goes "to" what the question only went "from"."""
        to, source = (rf"\b{word} (?:(?:the|my|your|an?) )?(\w+)" for word in ("to", "from"))
        left = {*re.findall(source, self._known)} - {*re.findall(to, self._known)}
        return bool(left & {*re.findall(to, text)} & {*words(self._specific(text))})

    def _names_a_part(self, text: str, members: Sequence[str]) -> bool:
        said, each = _stems(self._specific(text)), [_stems(_joined([one])) for one in dict.fromkeys(members)]
        if len(each) < 2:
            return False
        shared = set.intersection(*each)
        is_named = [bool(said & (one - shared)) for one in each]
        if any(is_named):
            return not all(is_named)
        # Members that are known only by their ids cannot be matched to "the kettle", but that is one thing.
        has_labels = any(stem.isalpha() for one in each for stem in one - shared)
        unpaid = _stems(self._specific(any_of("payments").sub(" ", text)))
        things = {stem for stem in unpaid - _stems(self._own) if stem.isalpha()}
        return not has_labels and bool(things) and not re.search(r"\w (?:and|&) |;.*;.*;|\b(?:two|2)\b", text)


def _without_money(text: str) -> str:
    return re.sub(r"\$[\d.,]+|\d+\.\d\d|ending (?:in )?\d+", " ", any_of("payments").sub(" ", text))


def _joined(values: Iterable[Any]) -> str:
    """The values as one folded text. An id such as `gift_card_12` is also there as words."""
    texts = [fold(str(value)) for value in values]
    return " ; ".join([*texts, *(text.replace("_", " ") for text in texts if "_" in text)])


def _stem(word: str) -> str:
    return re.sub(r"(?<=[a-z]{3})(?:'s|ing|ed|es|e|s)$", "", word)


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in words(text)}


def _ids(text: str) -> list[str]:
    found = (one for one in codes(text) if len(one) >= _SHORTEST_ID)
    return [
        one for one in found if (len(one) > 5 and one.isdigit()) or (one[0].isalpha() and not is_figure(one))
    ]


def _shape(code: str) -> tuple[int, bool]:
    return len(code), code.isdigit()


def _numbers(text: str) -> set[Decimal]:
    loose = (Decimal(one) for one in re.findall(r"(?<![\w.,])\d+(?![\w.,]\d)", text))
    return {abs(number) for number in (*figures_in(text), *spelt_in(text), *loose)}


def _unless_counted(count: int, found: re.Match[str]) -> str:
    """Blanks "those two" where the call has that many."""
    return "" if count > 1 and _numbers(found[1]) == {count} else found[0]


def _counted(text: str) -> dict[str, set[Decimal]]:
    """The numbers that stand before each noun."""
    found: dict[str, set[Decimal]] = {}
    for number, noun in re.findall(r"(?<![\w.,$])(\w+) (?=([a-z]{3,}))", text):
        is_number = number.isdigit() or (len(number) < 10 and any(spelt_in(number)))
        if is_number and not pattern("neutral").fullmatch(noun):
            found.setdefault(_stem(noun), set()).update(_numbers(number))
    return found
