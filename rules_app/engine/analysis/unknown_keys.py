"""A lint for keys that a sample, a field's type or a built-in name lacks, and for values that never occur."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches

from ..cel.expressions import HISTORY_KEYS
from ..cel.syntax import Call, Literal, Name, Node
from ..compile.catalog import Catalog
from ..problems import quote
from ..recipes.shapes import UNKNOWN, Shape, Shapes, UnknownKey, UnknownValue
from ..rulebook import Rulebook
from ..situation import NEW_CONVERSATION, NO_RUN, PAST_STATUSES, RUN_ENTRY_KEYS
from .findings import Finding
from .phrases import action_title, field_title

# How alike two keys must be, for one to pass for a slip even where its absence is allowed for.
_SLIP = 0.8


def unknown_name_findings(rulebook: Rulebook) -> Iterator[Finding]:
    catalog, shapes = rulebook.catalog, _shapes(rulebook)
    for subject, reader, tree in _readers(catalog):
        for kind, words, advice in _unknown(catalog, shapes, tree):
            yield Finding(kind, "warning", f"{reader} {words}", advice, subject=subject)


def unknown_names_in(rulebook: Rulebook, tree: Node) -> list[str]:
    """For each unknown key or value, a sentence that names it, less its subject."""
    return [words for _, words, _ in _unknown(rulebook.catalog, _shapes(rulebook), tree)]


def _shapes(rulebook: Rulebook) -> Shapes:
    catalog = rulebook.catalog

    def record(source: str, keys: Iterable[str], **known: Shape) -> Shape:
        return Shape("object", {key: known.get(key, UNKNOWN) for key in keys}, source=source)

    def entries(source: str, keys: Iterable[str]) -> Shape:
        constants = (name for rule in rulebook.rules for name in rule.instruction.constants)
        entry = record(
            source,
            keys,
            action=Shape("enum", values=tuple(catalog.actions)),
            status=Shape("enum", values=PAST_STATUSES),
            params=record(source, (*catalog.fields, *constants)),
            facts=record(source, catalog.fields),
        )
        return Shape("list", inside=entry)

    steps = entries("run", RUN_ENTRY_KEYS)
    return Shapes(
        catalog,
        history=entries("history", HISTORY_KEYS),
        run=record("run", NO_RUN, done=steps, read=steps),
        conversation=record("conversation", NEW_CONVERSATION),
    )


def _unknown(catalog: Catalog, shapes: Shapes, tree: Node) -> Iterator[tuple[str, str, str]]:
    """For each unknown key or value: the kind of finding, a sentence less its subject, and advice."""
    unknowns = shapes.unknowns(tree)
    for value in dict.fromkeys(one for one in unknowns if isinstance(one, UnknownValue)):
        words = f"tests for {quote(value.text)}, which never occurs.{_hint(value.text, value.values, 0.6)}"
        yield "unknown_value", words, "Correct the text, or remove the test."
    found = [one for one in unknowns if isinstance(one, UnknownKey)]
    tested = {one.key for one in found if one.is_tested}
    for one in {(one.key, one.holder.source): one for one in found}.values():
        hint = _hint(one.key, one.holder.keys, _SLIP if one.key in tested else 0.6)
        if one.key in tested and not hint:
            continue
        source = one.holder.source
        if source in catalog.lookups:
            place, remedy = (
                f"the sample of the lookup {source}",
                ", or add an answer that has it to the sample",
            )
        elif source in catalog.fields:
            place, remedy = f"the field {field_title(catalog, source)}", ", or add it to the field's parts"
        else:
            place, remedy = quote(source), ""
        words = f"reads the key {quote(one.key)}, which {place} does not have.{hint}"
        yield "unknown_key", words, f"Correct the key{remedy}."


def _hint(name: str, known: Iterable[str], cutoff: float) -> str:
    names = {one.casefold(): one for one in known}
    close = get_close_matches(name.casefold(), names, 1, cutoff)
    return f" Did you mean {quote(names[close[0]])}?" if close else ""


def _readers(catalog: Catalog) -> Iterator[tuple[str, str, Node]]:
    """Each tree that can read a lookup, with the name of its entry and the words for its place."""
    for expressions in (catalog.expressions, catalog.labels, catalog.implied):
        for name, expression in expressions.items():
            yield name, f"The field {field_title(catalog, name)}", expression.tree
    for name, action in catalog.declared_actions.items():
        for precheck in () if action.steps else action.prechecks:
            yield name, f"A precheck of {action_title(action)}", precheck.expression.tree
    for name, lookup in catalog.lookups.items():
        if lookup.each:
            yield name, f"The lookup {name}", lookup.each.tree
        for start, *keys in (text.split(".") for text in lookup.placeholders):
            tree: Node = Name(start)
            if start == "each" and lookup.each:
                tree = Call(".first", (lookup.each.tree,))
            for key in keys:
                tree = Call(".", (tree, Literal(key)))
            if keys:
                yield name, f"The lookup {name}", tree
