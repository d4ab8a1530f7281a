"""A stored scenario as people read it."""

from audit_app.display.filters import outcome_words, reason_words
from rules_app import engine
from rules_app.labels import labelled
from rules_app.models import Version
from rules_app.store.labels import labels_in
from rules_app.store.versions import Data, rulebook_of

_VALUES = ("entities", "context", "facts")


def intent_words(case: Data, catalog: engine.Catalog) -> str:
    given = case.get("given") or {}
    intent = engine.show_value(given.get("intent") or (given.get("facts") or {}).get("intent") or "")
    return intent and catalog.intent_label(catalog.aliases.get(intent, intent))


def expected_words(case: Data, rulebook: engine.Rulebook) -> str:
    """The expected decision in a line. That a rule matched goes without saying, unless nothing else is."""
    expect, labels = case.get("expect") or {}, labels_in(rulebook)
    words = [
        outcome_words(expect.get("outcome") or ""),
        labels.actions.get(expect.get("action") or "", expect.get("action")),
        expect.get("rule") and labels.of_rule(expect["rule"]),
    ]
    if (reason := expect.get("reason")) and not (reason == "matched" and any(words)):
        words.append(reason_words(reason))
    return ", ".join(dict.fromkeys(filter(None, words)))


def scenario_parts(scenario: Data, version: Version) -> list[Data]:
    """For its situation or each of its turns: the `values` by label, and the `rest` as it is stored."""
    return [_parts(case, rulebook_of(version)) for case in scenario.get("turns") or [scenario]]


def _parts(case: Data, rulebook: engine.Rulebook) -> Data:
    catalog = rulebook.catalog
    given, expect = case.get("given") or {}, case.get("expect") or {}
    values = {name: value for part in _VALUES for name, value in (given.get(part) or {}).items()}
    values.pop("intent", None)
    lists = {
        "Needs": expect.get("requires") or (),
        "Lacks": map(catalog.label_of, expect.get("missing") or ()),
    }
    return {
        "message": case.get("message"),
        "values": [
            ("Intent", intent_words(case, catalog)),
            *labelled(values, catalog),
            ("Expects", expected_words(case, rulebook)),
            *((title, text) for title, names in lists.items() if (text := ", ".join(names))),
            *labelled(expect.get("params") or {}, catalog),
        ],
        "rest": {key: part for key, part in given.items() if key not in ("intent", *_VALUES)},
    }
