"""A lint for keys that a lookup's sample, or a field's declared properties, do not have."""

from collections.abc import Iterator
from difflib import get_close_matches

from ..cel.syntax import Call, Literal, Name, Node
from ..compile.catalog import Catalog
from ..problems import quote
from ..recipes.shapes import Shapes, UnknownKey
from .findings import Finding
from .phrases import action_title, field_title

# How alike two keys must be, for one to pass for a slip even where its absence is allowed for.
_SLIP = 0.8


def unknown_key_findings(catalog: Catalog) -> Iterator[Finding]:
    shapes = Shapes(catalog)
    for subject, reader, tree in _readers(catalog):
        for message, advice in unknown_keys_in(catalog, shapes, tree):
            yield Finding("unknown_key", "warning", f"{reader} reads {message}", advice, subject=subject)


def unknown_keys_in(catalog: Catalog, shapes: Shapes, tree: Node) -> Iterator[tuple[str, str]]:
    """For each unknown key, the end of a sentence that names it, and advice."""
    found = shapes.unknown_keys(tree)
    tested = {one.key for one in found if one.is_tested}
    for one in {(one.key, one.holder.source): one for one in found}.values():
        nearest = _nearest(one, _SLIP if one.key in tested else 0.6)
        if one.key in tested and not nearest:
            continue
        source = one.holder.source
        if source in catalog.lookups:
            place, remedy = f"the sample of the lookup {source}", "add an answer that has it to the sample"
        else:
            place, remedy = f"the field {field_title(catalog, source)}", "add it to the field's parts"
        hint = f" Did you mean {quote(nearest)}?" if nearest else ""
        yield (
            f"the key {quote(one.key)}, which {place} does not have.{hint}",
            f"Correct the key, or {remedy}.",
        )


def _nearest(unknown: UnknownKey, cutoff: float) -> str:
    keys = {key.casefold(): key for key in unknown.holder.keys}
    return next((keys[key] for key in get_close_matches(unknown.key.casefold(), keys, 1, cutoff)), "")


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
