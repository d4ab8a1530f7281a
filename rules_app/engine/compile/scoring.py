"""A scan's scoring rows and kinds of finding, checked against the catalog."""

from collections.abc import Mapping, Sequence

from ..parse.document import FindingKindSpec, ScoreRowSpec
from ..problems import Problems, quote
from .catalog import Catalog
from .value_tables import ValueRow, check_ids

ScoreRow = ValueRow[ScoreRowSpec]


def compile_scoring(
    specs: Sequence[ScoreRowSpec],
    kinds: Mapping[str, FindingKindSpec | None],
    catalog: Catalog,
    problems: Problems,
) -> tuple[list[ScoreRow], dict[str, FindingKindSpec]]:
    rows = []
    for spec in specs:
        place = ("scoring", spec.id)
        rows.append(ValueRow(spec, catalog.scope.cells(spec.when, place, problems), spec.points))
        for name in rows[-1].cells:
            if fault := why_no_signal(name, catalog):
                problems.add((*place, "when", name), fault)
    check_ids(rows, ("scoring",), problems)
    for name, kind in kinds.items():
        if kind and not kind.instruction.strip():
            problems.add(("finding_kinds", name, "instruction"), "it is empty; say what to look for")
    return rows, {name: kind for name, kind in kinds.items() if kind}


def why_no_signal(name: str, catalog: Catalog) -> str:
    """Why a scoring row cannot test this field, or "". Scoring reads only the item, and calls no model."""
    for used in catalog.closure([name]):
        spec = catalog.fields.get(used)
        if used in catalog.lookups or used in ("history", "conversation") or (spec and spec.source == "user"):
            through = f"{quote(name)} reads {quote(used)}, which" if used != name else quote(name)
            return f"{through} does not come from an item; test a `context` field, or one worked out from it"
    return ""
