"""Building one page of the rules grid. With no filter, only the rules on that page are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.paginator import Page, Paginator

from rules_app import engine
from rules_app.authoring.grid.columns import WHEN, Column, field_column, grid_columns, testable_fields
from rules_app.authoring.grid.rows import Grid, Row, make_row
from rules_app.authoring.grid.scores import score_columns, score_row, signals_of
from rules_app.models import Entry, Version
from rules_app.store.versions import excerpt

PAGE_SIZE = 80
ALL_COLUMNS_UP_TO = 10


class FilterForm(forms.Form):
    q = forms.CharField(required=False)
    intent = forms.CharField(required=False)
    all_columns = forms.BooleanField(required=False)
    page = forms.IntegerField(required=False)
    focus = forms.IntegerField(required=False, min_value=1, max_value=2**62)
    rule = forms.CharField(required=False)


@dataclass
class RulesPage(Grid):
    page: Page[Any]
    total: int
    hidden_columns: int
    focus: int | None
    catalog: engine.Catalog


def rules_page(version: Version, filters: dict[str, Any]) -> RulesPage:
    """The page that `filters` asks for. The rule given by `focus` or `rule` is shown even if filtered out."""
    rules = version.entries.filter(section="rules")
    wanted = {"pk": filters["focus"]} if filters.get("focus") else {"name": filters.get("rule")}
    focus = rules.filter(**wanted).first() if any(wanted.values()) else None
    words, intent = filters.get("q", "").casefold().split(), filters.get("intent")
    total, number = rules.count(), filters.get("page")
    if words or intent:
        catalog = excerpt(version).catalog
        found = [
            entry for entry in rules if entry == focus or _matches_filters(entry.data, words, intent, catalog)
        ]
        number = found.index(focus) // PAGE_SIZE + 1 if focus else number
        page: Page[Any] = Paginator(found, PAGE_SIZE).get_page(number)
        entries = list(page)
    else:
        number = focus.position // PAGE_SIZE + 1 if focus else number
        page = Paginator(range(total), PAGE_SIZE).get_page(number)
        entries = list(rules.filter(position__range=(page.start_index() - 1, page.end_index() - 1)))
    rulebook = excerpt(version, entries)
    fields = testable_fields(rulebook.catalog)
    tested = {"intent", *(name for rule in rulebook.rules for name in rule.cells)}
    everything = filters.get("all_columns") or len(fields) <= ALL_COLUMNS_UP_TO or len(tested) == 1
    shown = [name for name in fields if everything or name in tested]
    field_columns = [field_column(name, fields[name], rulebook.rules) for name in shown]
    columns = grid_columns(rulebook.catalog, field_columns)
    rows = [_row(entry, rule, columns) for entry, rule in zip(entries, rulebook.rules, strict=True)]
    hidden = len(fields) - len(shown)
    return RulesPage(columns, rows, page, total, hidden, focus.pk if focus else None, rulebook.catalog)


def single_row(version: Version, entry: Entry) -> Row:
    """One row with every column. The page's script picks the columns that it shows."""
    if entry.section == "scoring":
        return scoring_grid(version, [entry]).rows[0]
    rulebook = excerpt(version, [entry])
    fields = [Column(WHEN + name, name, "when") for name in testable_fields(rulebook.catalog)]
    return _row(entry, rulebook.rules[0], grid_columns(rulebook.catalog, fields))


def scoring_grid(version: Version, entries: list[Entry]) -> Grid:
    rulebook = excerpt(version, entries)
    grid = Grid(score_columns(signals_of(rulebook.catalog)), [])
    for entry, row in zip(entries, rulebook.scoring.rows, strict=True):
        grid.rows.append(score_row(row, entry.position + 1, grid.columns))
        grid.rows[-1].entry_id, grid.rows[-1].token = entry.pk, entry.token
    return grid


def _row(entry: Entry, rule: engine.Rule, columns: list[Column]) -> Row:
    row = make_row(rule, entry.position + 1, columns)
    row.entry_id, row.token = entry.pk, entry.token
    return row


def _matches_filters(
    rule: dict[str, Any], words: list[str], intent: str | None, catalog: engine.Catalog
) -> bool:
    if intent and (cell := rule.get("when", {}).get("intent")) is not None:
        listed = cell["not"] if isinstance(cell, dict) else cell if isinstance(cell, list) else [cell]
        if (intent in listed) == isinstance(cell, dict):
            return False
    action = catalog.actions.get(rule["action"])
    flags = [key for key, value in rule.items() if value is True]
    text = " ".join([*_texts(rule), *rule.get("when", {}), *flags, action.label if action else ""]).casefold()
    return all(word in text for word in words)


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    else:
        yield engine.show_value(value)
