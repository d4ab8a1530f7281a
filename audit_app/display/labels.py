"""The words that people know an agent's rules, actions, intents and fields by. The record has their ids."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

# An agent's slug and a version's number. A number that names no published version stands for the live one.
Key = tuple[str, int]
LIVE = 0
# Labels come from compiled rulebooks. Compiling every agent's would make a page slow.
MOST_MERGED = 30

_ID = re.compile(r"(?P<rule>\b[Rr]ule )?(?P<quoted>“)?(?P<id>\w+(?:-\w+)*)(?(quoted)”)(?=(?P<named>,? “)?)")


@dataclass(frozen=True)
class Labels:
    """One version's labels, by id. A rule with no name has the label "".

    `identifying` names the fields that say what a request is about, such as an order's id, and `amounts`
    names those that hold money. `prechecks` has the words for those expressions that can be put in words.
    """

    agent: str = ""
    rules: Mapping[str, str] = field(default_factory=dict)
    actions: Mapping[str, str] = field(default_factory=dict)
    intents: Mapping[str, str] = field(default_factory=dict)
    fields: Mapping[str, str] = field(default_factory=dict)
    identifying: tuple[str, ...] = ()
    amounts: tuple[str, ...] = ()
    prechecks: Mapping[str, str] = field(default_factory=dict)

    def of_field(self, name: str) -> str:
        words = name.replace("_", " ")
        return self.fields.get(name) or words[:1].upper() + words[1:]

    def of_rule(self, rule: str) -> str:
        """A rule's id stays beside its name, because the table and its findings go by the id."""
        return f"{name} ({rule})" if (name := self.rules.get(rule)) else rule

    def in_text(self, text: str) -> str:
        """Put labels for the ids in a sentence that the console wrote. Never pass it a customer's text."""

        def label(found: re.Match[str]) -> str:
            word = found["id"]
            if found["rule"]:
                return (
                    f"{found[0]} “{name}”"
                    if (name := self.rules.get(word)) and not found["named"]
                    else found[0]
                )
            if word in self.actions and word.startswith(("ACT_", "ASK_")):
                return f"“{self.actions[word]}”"
            return f"“{self.fields[word]}”" if "_" in word and word in self.fields else found[0]

        return _ID.sub(label, text)


# Hold the functions that read agents' names, and labels from rulebooks. `rules_app/apps.py` puts them here.
name_reader: list[Callable[[Collection[str]], dict[str, str]]] = []
label_reader: list[Callable[[Collection[Key]], dict[Key, Labels]]] = []


def names_of(slugs: Collection[str]) -> dict[str, str]:
    """Return each agent's name. Unlike its labels, that needs no rulebook to be compiled."""
    (read,) = name_reader
    found = read(slugs)
    return {slug: found.get(slug, slug) for slug in slugs}


def labels_for(keys: Collection[Key]) -> dict[Key, Labels]:
    """Return the labels of each version, in two queries at most."""
    (read,) = label_reader
    return read(set(keys)) if keys else {}


def live_labels(slugs: Collection[str]) -> dict[str, Labels]:
    found = labels_for([(slug, LIVE) for slug in slugs])
    return {slug: found[slug, LIVE] for slug in slugs}


def merged(slugs: Collection[str]) -> Labels:
    """The labels of actions, intents and amounts, for a page that covers several agents, if they are few."""
    several = live_labels(slugs).values() if len(slugs) <= MOST_MERGED else ()
    return Labels(
        actions=_joined(pair for one in several for pair in one.actions.items()),
        intents=_joined(pair for one in several for pair in one.intents.items()),
        fields=_joined((name, one.of_field(name)) for one in several for name in one.amounts),
    )


def _joined(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    found: dict[str, set[str]] = {}
    for name, label in pairs:
        found.setdefault(name, set()).add(label)
    return {name: " or ".join(sorted(labels)) for name, labels in found.items()}
