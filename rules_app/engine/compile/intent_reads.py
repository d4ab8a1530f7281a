"""What a call with one intent can read, whatever its other values are."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..cel.expressions import Expression
from ..cel.syntax import Call, Literal, Name, Node, keys_named, parts
from .actions import Action
from .catalog import Catalog
from .lookback import actions_read
from .rules import Rule


@dataclass(frozen=True)
class Reads:
    """What a call can read. `names` are fields and rules' constants. `acts` is false if it can only reply.

    `needs_evidence` is false if all that it can run are actions with `free_reads` and no effect.
    """

    names: frozenset[str]
    acts: bool
    needs_evidence: bool
    lookups: tuple[str, ...]


def reads_for(catalog: Catalog, rules: Iterable[Rule], intent: str | None) -> Reads:
    """What a call with this intent reads to decide, run and word its action. With None, any call."""
    read, constants = {catalog.subject or "", *catalog.fallback.reads}, set[str]()
    actions: dict[str, Action] = {
        name: action
        for name, action in catalog.actions.items()
        if action.spec.tool and intent in (None, catalog.aliases.get(action.spec.tool, action.spec.tool))
    }
    branches = _Branches(catalog, intent)
    for rule in _rules_for(rules, intent):
        read.update(rule.reads_with(branches.reads))
        for instruction in rule.instructions:
            constants.update(instruction.constants)
            actions[instruction.action.name] = instruction.action
    # Running an action also reads what its messages insert, and a tool's action may have no rule yet.
    for part in (part for action in actions.values() for part in action.parts):
        read.update(part.needs, part.spoken)
        for check in part.prechecks:
            read.update(branches.reads(check.expression), check.message.reads)
    done = {part.name for action in actions.values() for part in action.parts}
    for reader in catalog.history_readers:
        # A later decision may read these fields from this decision's facts, through `history`.
        if (only := actions_read(reader)) is None or only & done:
            read.update(keys if "facts" in (keys := keys_named(reader.tree)) else ())
    for name in reversed(catalog.order):
        if name in read and name in catalog.tables:
            known = {"intent": intent} if intent else {}
            read.update(catalog.tables[name].columns_for(catalog.by_column(name).possible(known), known))
        elif name in read:
            expression = catalog.expressions.get(name)
            read.update(branches.reads(expression) if expression else catalog.reads.get(name, ()))
    own = [action for action in actions.values() if not action.built_in]
    is_free = bool(own) and all(action.spec.free_reads and not action.effect for action in own)
    lookups = tuple(name for name in catalog.lookups if name in read)
    return Reads(frozenset(read & catalog.fields.keys() | constants), bool(own), not is_free, lookups)


def _rules_for(rules: Iterable[Rule], intent: str | None) -> Iterator[Rule]:
    """The rules that can win for an intent. They end at the first that tests nothing but the intent."""
    for rule in rules:
        if intent is None or rule.applies_to(intent):
            yield rule
            if intent is not None and rule.cells.keys() <= {"intent"}:
                return


class _Branches:
    """Finds what an expression reads, leaving out the branches that the intent rules out."""

    def __init__(self, catalog: Catalog, intent: str | None) -> None:
        self._intent = intent
        self._known: dict[str, bool | None] = {}
        for name in filter(catalog.expressions.__contains__, catalog.order):
            self._known[name] = self._truth(catalog.expressions[name].tree)

    def reads(self, expression: Expression) -> set[str]:
        return self._names(expression.tree).intersection(expression.reads)

    def _names(self, node: Node) -> set[str]:
        match node:
            case Name(name):
                return {name}
            case Call("?:", (condition, then, otherwise)) if (truth := self._truth(condition)) is not None:
                return self._names(then if truth else otherwise)
            case Call("&&" | "||") if self._truth(node) is not None:
                return set()
        return set[str]().union(*map(self._names, parts(node)))

    def _truth(self, node: Node) -> bool | None:
        """A condition's value, or None if the intent alone does not settle it."""
        if self._intent is None:
            return None
        match node:
            case Name(name):
                return self._known.get(name)
            case Call(
                "==" | "!=" as test, (Name("intent"), Literal(value)) | (Literal(value), Name("intent"))
            ):
                return bool(value == self._intent) == (test == "==")
            case Call("in", (Name("intent"), Call("[,]", items))):
                listed = all(isinstance(item, Literal) for item in items)
                return Literal(self._intent) in items if listed else None
            case Call("!", (operand,)):
                return None if (truth := self._truth(operand)) is None else not truth
            case Call("&&" | "||" as operator, operands):
                truths, settling = set(map(self._truth, operands)), operator == "||"
                return settling if settling in truths else None if None in truths else not settling
        return None
