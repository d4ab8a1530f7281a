"""The document's models by section, for formats that lay a rulebook out by its keys."""

from typing import Any

from ..parse import document
from ..problems import Problems
from .inference import complete

SECTION_SPECS: dict[str, type[document.Spec]] = {
    "intents": document.IntentSpec,
    "lookups": document.LookupSpec,
    "fields": document.FieldSpec,
    "levels": document.LevelSpec,
    "actions": document.ActionSpec,
    "rules": document.RuleSpec,
    "invariants": document.InvariantSpec,
    "scenarios": document.ScenarioSpec,
    "scoring": document.ScoreRowSpec,
    "finding_kinds": document.FindingKindSpec,
}


def inferred_fields(bare_table: dict[str, Any]) -> dict[str, Any]:
    return dict(complete(bare_table, Problems())["fields"])
