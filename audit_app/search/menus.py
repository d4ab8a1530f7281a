"""The menus that add a filter to a list, and the chips that show and remove those in use. All are links."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms

from audit_app.display.filters import amount, moment, without_tokens
from audit_app.display.labels import LIVE, labels_for, merged, names_of

from .choices import FLAGS
from .filters import RequestFilter, query_for
from .releases import releases_of

MOST_OPTIONS = 300
# The flags that a person would look for. The others are for the dashboard's links.
OFFERED_FLAGS = (
    *(
        "fallback",
        "unanswered",
        "overruled",
        "dropped",
        "malformed",
        "forbidden_suggestion",
        "report_refused",
    ),
    *("reported_done", "half_done", "shadow_disagreed", "canary", "observed", "erased", "real"),
)
# Choosing one of these filters clears the others, which it would contradict or leave without meaning.
_CLEARS = {
    "period": ("since", "until"),
    "agent": ("rule", "action", "intent", "version", "trial", "selection"),
}

Choices = Iterable[tuple[Any, str]]


@dataclass(frozen=True)
class Link:
    label: str
    href: str
    is_current: bool = False


@dataclass(frozen=True)
class Menu:
    """`question` is shown above the options, and `hint` below them or in their place."""

    name: str
    label: str
    options: list[Link]
    hint: str = ""
    question: str = ""


class FilterBar:
    """The menus and chips of one list. `chosen` has the values of each filter in use."""

    def __init__(self, path: str, form: forms.BaseForm, chosen: Mapping[str, Sequence[str]]) -> None:
        self._path, self._form, self.chosen = path, form, chosen
        self._words: dict[str, dict[str, str]] = {}
        self.menus: list[Menu] = []

    def offer(self, name: str, choices: Choices | None = None, *, hint: str = "") -> None:
        """Add a menu for a filter, by default of its field's choices."""
        field: Any = self._form.fields[name]
        words = {
            str(value): label for value, label in (field.choices if choices is None else choices) if value
        }
        self._words[name], now = words, self.chosen.get(name, ())
        kept = now if isinstance(field, forms.MultipleChoiceField) else ()
        cleared = dict.fromkeys(_CLEARS.get(name, ()))
        options = [
            Link(label, self._href(cleared | {name: list(dict.fromkeys([*kept, value]))}), value in now)
            for value, label in list(words.items())[:MOST_OPTIONS]
        ]
        cut = self.is_cut(name) and f"These are the first {MOST_OPTIONS}."
        self.menus.append(Menu(name, str(self._form[name].label), options, cut or hint))

    def offer_by_agent(self, name: str, words: Mapping[str, str]) -> None:
        """Add a menu whose values depend on the agent. It lists the agents, and each link opens it again."""
        self._words[name], cleared = dict(words), dict.fromkeys(_CLEARS["agent"])
        options = [
            Link(label, f"{self._href(cleared | {'agent': [slug]})}#menu-{name}")
            for slug, label in list(self._words["agent"].items())[:MOST_OPTIONS]
        ]
        self.menus.append(Menu(name, str(self._form[name].label), options, question="Of which agent?"))

    def inputs(self, typed: Sequence[str]) -> dict[str, Any]:
        """The search form's `typed` fields, and the values of the other filters, which it carries unseen."""
        for name in typed:
            self._form.fields[name].widget.attrs["form"] = "find"
        others = [name for name in self.chosen if name not in ("q", *typed)]
        return {
            "typed": [self._form[name] for name in typed],
            "carried": [(name, value) for name in others for value in self.chosen[name]],
        }

    def is_cut(self, name: str) -> bool:
        return len(self._words[name]) > MOST_OPTIONS

    @property
    def chips(self) -> list[Link]:
        """One for each value in use, with a link to the list without it."""
        return [
            Link(self._chip(name, value), self._href({name: [other for other in values if other != value]}))
            for name, values in self.chosen.items()
            for value in values
        ]

    def _chip(self, name: str, value: str) -> str:
        field, cleaned = self._form.fields[name], getattr(self._form, "cleaned_data", {}).get(name)
        words = {str(key): label for key, label in getattr(field, "choices", ())} | self._words.get(name, {})
        if name in ("flag", "period") and value in words:
            return str(words[value])
        if name in ("selection", "trial"):
            return f"Only those of one {name}"
        if isinstance(cleaned, datetime):
            value = moment(cleaned)
        elif name in ("least", "most"):
            value = amount(value)
        return f"{self._form[name].label}: {words.get(value) or without_tokens(value)}"

    def _href(self, changes: Mapping[str, Any]) -> str:
        query = query_for({**self.chosen, **changes})
        return f"{self._path}?{query}" if query else self._path


def bar_for_requests(path: str, filters: RequestFilter, chosen: Mapping[str, Sequence[str]]) -> FilterBar:
    bar, agent = FilterBar(path, filters.form, chosen), filters.only_agent
    bar.offer("agent", names_of(filters.agents).items())
    bar.offer("period", hint="For other times, open More filters.")
    if agent:
        number = filters.form.cleaned_data["version"] or LIVE
        labels = labels_for([(agent, number)])[agent, number]
        versions = sorted({release.number for release in releases_of(agent)}, reverse=True)
        bar.offer("intent", labels.intents.items())
        bar.offer("rule", ((rule, labels.of_rule(rule)) for rule in labels.rules))
        bar.offer("action", (pair for pair in labels.actions.items() if not pair[0].startswith("ASK_")))
        bar.offer("version", ((number, str(number)) for number in versions))
    else:
        labels = merged(filters.agents if chosen.keys() & {"intent", "action"} else ())
        bar.offer_by_agent("intent", labels.intents)
        bar.offer_by_agent("rule", {})
        bar.offer_by_agent("action", labels.actions)
        bar.offer_by_agent("version", {})
    for name in ("outcome", "status", "reason"):
        bar.offer(name)
    bar.offer("flag", ((flag, FLAGS[flag][0]) for flag in OFFERED_FLAGS))
    return bar
