"""Choosing a replay's calls by the parameters of a page's address."""

from django.http import QueryDict

from rules_app import engine

from .results import NONE, Calls, rule_label, tool_label

_VALUES = ("verdict", "rule", "tool", "was", "was_rule")
_SWITCHES = {"writes": "Calls that change something", "unread": "State never read", "changed": "Changed"}


class Filters:
    """`was` and `was_rule` are the verdict and rule of the version that is compared with."""

    def __init__(self, query: QueryDict) -> None:
        self._query = query
        self.chosen = {key: engine.scrub(query[key]) for key in (*_VALUES, *_SWITCHES) if query.get(key)}

    def __bool__(self) -> bool:
        return bool(self.chosen)

    @property
    def compares(self) -> bool:
        return not self.chosen.keys().isdisjoint({"changed", "was", "was_rule"})

    def for_totals(self, calls: Calls) -> Calls:
        return calls.filter(effect=True) if "writes" in self.chosen else calls

    def apply(self, calls: Calls) -> Calls:
        calls = self.for_totals(calls).filter(
            **{key: self._value(key) for key in _VALUES if key in self.chosen}
        )
        return calls.exclude(unread="") if "unread" in self.chosen else calls

    def chips(self, rulebook: engine.Rulebook) -> list[tuple[str, str]]:
        """Each filter in words, with the query that leaves it out."""
        words = _SWITCHES | {
            "verdict": self._value("verdict").capitalize(),
            "rule": rule_label(rulebook, self._value("rule")),
            "tool": tool_label(rulebook, self._value("tool")),
            "was": f"Was {self._value('was')}",
            "was_rule": f"Was by {self._value('was_rule') or 'no rule'}",
        }
        return [(words[key], self._without(key)) for key in self.chosen]

    @property
    def base(self) -> str:
        """The query with only what the totals depend on. A link to one total adds its own filters."""
        return self._without(*self.chosen.keys() - {"writes"})

    @property
    def on_all_calls(self) -> str:
        return self._without("writes")

    def _value(self, key: str) -> str:
        value = self.chosen.get(key, "")
        return "" if value == NONE else str(value)

    def _without(self, *keys: str) -> str:
        query = self._query.copy()
        for key in (*keys, "page"):
            query.pop(key, None)
        return query.urlencode()
