"""A call that is waiting for confirmation, and how to find its action and its values in a text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache, cached_property
from typing import Any, NamedTuple

from ..evidence import Sources, is_retold, members, says_whether
from ..evidence.moments import Moments
from ..evidence.standard_codes import has_code
from ..numerals import MONEY, is_figure
from ..text import codes, content_words, fold, is_chinese, words
from .action_names import action_names
from .labels import Labelled

# Each line has the verbs for one kind of action. Any other action is known only by its own verb.
_SYNONYMS = [
    line.split("|")
    for line in (
        "cancel|call off|取消|撤销",
        "refund|reimburse|money back|pay you back|退款|退钱|退还",
        "return|send back|退货|退回",
        "exchange|swap|replace|换货|更换",
        "book|reserve|预订|预定",
        "change|modify|update|edit|amend|upgrade|downgrade|set|switch|修改|更改|变更|更新|改",
        "delete|remove|erase|删除",
        "transfer|move|转账",
        "buy|purchase|购买",
    )
]
# These verbs name that kind of action only when the call's values are named too.
_LOOSE_SYNONYMS = {
    "change": {"add", "move", "rebook", "reschedule", "ship", "deliver"},
    "transfer": {"send"},
    "charge": {"use"},
}
# These verbs do not say what is done, when they open a label such as "Issue a voucher".
_LIGHT_VERBS = frozenset(words("act start make issue request create process submit place give send post"))
_OWN_VERB = re.compile(r"\b(?:shall i|should i|i will|i'll) ([a-z]+)")
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d\S*")
_SHORTEST_ID = 4

Value = tuple[str, Any]


class Named(NamedTuple):
    """The `words` by which a question named a value. They are empty if it was implied."""

    field: str
    value: Any
    words: str


@dataclass(frozen=True)
class Offer:
    """A call that the customer is asked to confirm.

    `question` is Interlock's own confirmation question. `titles` are the action's label, tool and intent.
    `values` are the fields and values that any other wording of the question must name. `choices` are all
    the possible values of the call's enum fields. `labels` are those of its fields that have any.
    `actions` are the labels of all the rulebook's actions.
    """

    question: str
    titles: Sequence[str]
    values: Sequence[Value]
    choices: Sequence[str] = ()
    labels: Mapping[str, Labelled] = field(default_factory=dict, compare=False)
    actions: Sequence[str] = field(default=(), compare=False)

    @cached_property
    def target(self) -> str:
        """The field that says what the call acts on: its first, if that is one id."""
        name, value = self.values[0] if self.values else ("", None)
        is_single = [one for one, _ in self.values].count(name) == 1
        is_list = name in self.labels and self.labels[name].is_list
        return name if is_single and not is_list and (name in self.labels or ids_in(value)) else ""

    @cached_property
    def target_id(self) -> str:
        return fold(next(iter(ids_in(self.values[0][1])), "")) if self.target else ""

    @cached_property
    def has_only_a_target(self) -> bool:
        """Whether a question need name nothing but the target, as for a cancellation."""
        needed = {name for name, _ in self.values if not (name in self.labels and self.labels[name].implied)}
        return needed == {self.target}

    @cached_property
    def copies_values(self) -> bool:
        """Whether it sets plain values on its target, such as an address, which may come from elsewhere."""
        return bool(self.verb.search("change")) and not any(one.is_list for one in self.labels.values())

    @cached_property
    def changes(self) -> dict[str, str]:
        """The texts that it sets on its target, if it sets nothing else, less those in state already."""
        rest = [(name, value) for name, value in self.values if name != self.target]
        texts = {name: value for name, value in rest if isinstance(value, str) and name not in self.labels}
        present = self.labels[self.target].chosen[0].context if self.target in self.labels else ()
        changed = {name: value for name, value in texts.items() if value not in present}
        return changed if self.copies_values and len(texts) == len(rest) else {}

    @cached_property
    def given_up(self) -> list[Any]:
        """The labels that fit only what it replaces, where it replaces one list by another."""
        lists = [one.chosen for one in self.labels.values() if one.is_list]
        wanted = [text for members in lists[1:] for one in members for text in one.texts]
        return [text for one in lists[0] for text in one.labels if text not in wanted] if wanted else []

    @cached_property
    def new_value(self) -> re.Pattern[str]:
        """Matches "your new address will be", which proposes to change the address without a verb."""
        nouns = (
            "|".join(map(re.escape, content_words(self.titles[0].replace("_", " "))[1:]))
            if self.titles
            else ""
        )
        pattern = rf"\bnew (?:\w+ )?(?:{nouns})\b[^:.]{{0,30}}(?:will be|would be|:| as\b)"
        return re.compile(pattern if nouns and self.copies_values else "(?!)")

    @cached_property
    def pays(self) -> bool:
        return bool(MONEY.search(self.question)) or "difference" in self.question

    @cached_property
    def label_texts(self) -> list[str]:
        return [str(text) for one in self.labels.values() for member in one.chosen for text in member.texts]

    @cached_property
    def any_verb(self) -> re.Pattern[str]:
        """Matches this action's verb, or that of any common action."""
        return re.compile(
            "|".join([self.verb.pattern, *(_inflections(one) for kind in _SYNONYMS for one in kind)])
        )

    @cached_property
    def verb(self) -> re.Pattern[str]:
        """Matches the action's verb in a folded text, in forms such as "cancelled" and "cancellation"."""
        titles = [content_words(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", title)) for title in self.titles]
        verbs = {_verb_in(title) for title in titles}
        verbs |= {*_OWN_VERB.findall(fold(self.question))} - {"go", "proceed"}
        verbs |= {verb for title in self.titles for verb in action_names(title).verbs if is_chinese(verb)}
        # A call that replaces one list by another is called a change as often as an exchange.
        if verbs & {"change", "exchange"} and sum(one.is_list for one in self.labels.values()) > 1:
            verbs |= {"change", "exchange"}
        verbs |= {word for kind in _SYNONYMS if verbs & {*kind} for word in kind}
        verbs |= {word for verb in verbs for word in _LOOSE_SYNONYMS.get(verb, ()) if len(self.values) > 1}
        return re.compile("|".join(map(_inflections, sorted(verbs - {""}, reverse=True))) or "(?!)")

    @cached_property
    def ids(self) -> list[str]:
        return [fold(one) for one in ids_in([value for _, value in self.values])]

    def unnamed_in(self, text: str) -> list[str]:
        """The fields that have a value which `text` leaves out."""
        # "Basic economy" does not name `economy`.
        own_values = [fold(str(value)).replace("_", " ") for _, value in self.values]
        for choice in (fold(one).replace("_", " ") for one in self.choices):
            if not any(choice in one for one in own_values) and {*choice.split()} & {*own_values}:
                text = re.sub(re.escape(choice).replace(r"\ ", "[ _-]"), " ", text)
        sources = Sources([text], "")
        return list(dict.fromkeys(name for name, value in self.values if not is_named(name, value, sources)))

    def values_not_in(self, other: "Offer") -> list[Value]:
        """The values that distinguish this call from `other`.

        Numbers are returned only if no text differs, since two orders may cost the same.
        """
        other_values = [value for _, value in other.values]
        own = [one for one in self.values if one[1] not in other_values and not isinstance(one[1], bool)]
        return [one for one in own if isinstance(one[1], str)] or own

    def look_alikes(self, text: str) -> list[str]:
        """The ids in a folded text that are not this call's, but have the same shape as one of them."""
        known = {*codes(fold(self.question)), *self.ids}
        shapes = {(len(one), is_figure(one)) for one in self.ids}
        return [one for one in codes(text) if one not in known and (len(one), is_figure(one)) in shapes]


def kinds_in(text: str) -> set[str]:
    """The kinds of action that a folded text mentions."""
    text = re.sub(r"\b(?:all set|set (?:\w+ )?up|updated?s?|move|purchase|booking|reservation)\b", " ", text)
    return {kind for kind, verbs in _verbs_by_kind().items() if verbs.search(text)}


@cache
def _verbs_by_kind() -> dict[str, re.Pattern[str]]:
    return {kind[0]: re.compile("|".join(map(_inflections, kind))) for kind in _SYNONYMS}


def scalars(name: str, value: Any) -> Iterator[Value]:
    """Each non-empty scalar in a value, with the name of its field or key."""
    return ((key, scalar) for key, _, scalar in members(name, None, value) if str(scalar).strip())


def ids_in(data: Any) -> list[str]:
    texts = (value for _, value in scalars("", data) if isinstance(value, str) and " " not in value)
    ids = (code for text in texts if not _ISO_DAY.match(text) for code in codes(text))
    return [one for one in ids if len(one) >= _SHORTEST_ID]


def fits_ids(message: str, params: dict[str, Any]) -> bool:
    """Whether every id in the message is among the request's `params`."""
    given = Sources([str(value) for _, value in scalars("", params)], "")
    return all(map(given.has, codes(fold(message))))


def is_named(name: str, value: Any, sources: Sources) -> bool:
    if isinstance(value, bool):
        return says_whether(name, sources.texts) is value
    if isinstance(value, int | Decimal):
        return not sources.numbers.isdisjoint([value, -value])
    text = str(value)
    if _ISO_DAY.fullmatch(text):
        return any(day.is_on(text) for day in sources.days)
    if _ISO_TIME.fullmatch(text):
        return sources.has(text) or Moments(sources, None).has(text)
    is_reworded = bool(content_words(text)) and is_retold(text, sources)
    return sources.has(text) or is_reworded or has_code(name, text, sources)


def _verb_in(title: list[str]) -> str:
    """The verb of an action's name. It may not come first, as in `orders_cancel` or "Order cancellation"."""
    english = [word for word in title if word.isalpha() and not is_chinese(word) and word not in _LIGHT_VERBS]
    is_verb_first = bool(english) and not re.fullmatch(r"order|\w+[^s]s", english[0])
    for word in english[:1] if is_verb_first else english:
        for kind in _SYNONYMS:
            if any(re.fullmatch(_inflections(verb), word) for verb in kind):
                return kind[0]
    return next(iter(english), "")


def _inflections(verb: str) -> str:
    if is_chinese(verb) or " " in verb:
        return re.escape(verb)
    stem, last = re.escape(verb.rstrip("ey") or verb), re.escape(verb[-1])
    endings = f"{last}?(?:ed|ing|ation)|e?s|ie[sd]|ication|e?ment|ion|al|ure"
    return rf"(?<![a-z])(?:{re.escape(verb)}|{stem}(?:{endings})s?)(?![a-z])"
