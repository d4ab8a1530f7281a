"""The policy's clauses, and the `cites` by which rules, value tables and prechecks refer to them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ..parse.document import PrecheckSpec
from ..parse.plain import copied
from ..problems import Place, Problems, quote, unknown
from .actions import Action
from .catalog import Catalog
from .rules import Rule

Data = dict[str, Any]


@dataclass(frozen=True)
class Citer:
    """A rule, a value table, or the precheck `number` (from 1) of an action."""

    section: str
    name: str
    number: int = 0

    @property
    def place(self) -> Place:
        return (self.section, self.name, *(("prechecks", str(self.number)) if self.number else ()))


def citations(catalog: Catalog, rules: Iterable[Rule]) -> dict[Citer, list[str]]:
    """Everything that can cite a clause, with the ids that it cites."""
    found = {Citer("rules", rule.id): rule.spec.cites for rule in rules}
    found |= {Citer("tables", name): table.spec.cites for name, table in catalog.tables.items()}
    for action in catalog.actions.values():
        found |= {citer: precheck.cites for citer, precheck in prechecks_of(action).items()}
    return found


def prechecks_of(action: Action) -> dict[Citer, PrecheckSpec]:
    """An action's own prechecks, without those of its steps."""
    own = (action.written or action.spec).prechecks
    return {Citer("actions", action.name, number): precheck for number, precheck in enumerate(own, 1)}


def check_policy(catalog: Catalog, rules: Iterable[Rule], problems: Problems) -> None:
    ids: dict[str, None] = {}
    for clause in catalog.policy:
        if clause.id in ids:
            problems.add(
                ("policy", clause.id, "id"), f"another clause has the id {quote(clause.id)}; change one"
            )
        if not clause.text.strip():
            problems.add(("policy", clause.id, "text"), "it is empty; write the clause, or remove it")
        ids[clause.id] = None
    for citer, cited in citations(catalog, (rule for rule in rules if rule.spec.cites)).items():
        for index, name in enumerate(cited):
            if name not in ids:
                hint = "" if ids else "; add it under `policy`, or remove the citation"
                problems.add((*citer.place, "cites"), unknown("clause", name, ids) + hint)
            elif name in cited[:index]:
                problems.add((*citer.place, "cites"), f"it cites {quote(name)} twice; keep one")


def citing_parts(section: str, entry: Data) -> list[Data]:
    """The maps within an entry that can have `cites`."""
    if section == "actions":
        return list(entry.get("prechecks", ()))
    return [entry] if section in ("rules", "tables") else []


def with_citing_parts(section: str, entry: Data, change: Callable[[Data], Data]) -> Data:
    """An entry with each of its `citing_parts` replaced by what `change` makes of it."""
    parts = list(map(change, citing_parts(section, entry)))
    if not parts:
        return entry
    return entry | {"prechecks": parts} if section == "actions" else parts[0]


def all_citing_parts(document: Data) -> Iterator[Data]:
    for section in ("rules", "tables", "actions"):
        entries = document.get(section, ())
        for entry in entries.values() if isinstance(entries, dict) else entries:
            yield from citing_parts(section, entry)


def without_policy(document: Data) -> Data:
    """A copy of a checked document with no clauses and no citations. It decides exactly as the original."""
    if not document.get("policy"):
        return document
    bare = copied({key: part for key, part in document.items() if key != "policy"})
    for part in all_citing_parts(bare):
        part.pop("cites", None)
    return bare
