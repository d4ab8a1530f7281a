"""A sample as a list of its keys, in which each value leads to a new field that reads it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlencode

from rules_app import engine
from rules_app.engine import recipes

from .masking import MASKED

_ENTRY = recipes.Path(recipes.ELEMENT)


@dataclass(frozen=True)
class OutlineLine:
    """`query` opens the form for a new field. `fields` are the labels of those that give it already."""

    depth: int
    key: str
    value: str
    query: str = ""
    fields: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Place:
    """A path into the lookup. Within a list or a map, `items` leads to that, and `path` is an entry's."""

    path: recipes.Path
    items: recipes.Path | None = None
    is_reachable: bool = True

    def under(self, key: str) -> "_Place":
        return replace(self, path=self.path.then(key))

    def entry(self, shape: recipes.Shape) -> "_Place":
        """A recipe looks into one list, so what lies in a list within a list is out of its reach."""
        return _Place(self.path.then(_ENTRY) if shape.type == "map" else _ENTRY, self.path, not self.items)


def outline(catalog: engine.Catalog, lookup: str) -> list[OutlineLine]:
    sample = catalog.lookups[lookup].spec.sample
    if sample is None:
        return []
    made: dict[recipes.Recipe | None, tuple[str, ...]] = {}
    for name, expression in catalog.expressions.items():
        recipe = engine.recipe_of(catalog, expression.source)
        made[recipe] = (*made.get(recipe, ()), catalog.label_of(name))

    def lines(
        key: str, shape: recipes.Shape, examples: list[Any], place: _Place, depth: int
    ) -> Iterator[OutlineLine]:
        examples = [example for example in examples if example is not None]
        line = OutlineLine(depth, key, _shown(shape, examples))
        if found := place.is_reachable and _field_for(shape, examples, place, engine.readable(key), depth):
            recipe, label, kind = found
            query = urlencode({"label": label, "type": kind, "expr": recipe.written()})
            line = replace(line, query=query, fields=made.get(recipe, ()))
        yield line
        if shape.inside:
            examples = [
                one for held in examples for one in (held.values() if isinstance(held, dict) else held)
            ]
            shape, place = shape.inside, place.entry(shape)
        for name, part in shape.keys.items():
            inner = [example.get(name) for example in examples if isinstance(example, dict)]
            yield from lines(name, part, inner, place.under(name), depth + 1)

    shape = recipes.Shapes(catalog).names[lookup]
    return list(
        lines(
            lookup,
            shape,
            [[sample] if catalog.lookups[lookup].each else sample],
            _Place(recipes.Path(lookup)),
            0,
        )
    )


def _shown(shape: recipes.Shape, examples: list[Any]) -> str:
    if shape.type in ("object", "list", "map", "any", ""):
        return {"object": "a record", "list": "a list", "map": "entries by id", "": "empty"}.get(
            shape.type, "varies"
        )
    return ", ".join(dict.fromkeys(map(engine.in_words, examples))) or "empty"


def _field_for(
    shape: recipes.Shape, examples: list[Any], place: _Place, words: str, depth: int
) -> tuple[recipes.Recipe, str, str] | None:
    """The recipe, label and type of the field that someone who clicks the value is likeliest to want."""
    path, items, kind = place.path, place.items, shape.type
    if items:
        if kind == "number":
            return recipes.OverList("sum", items, taken=path), f"Total {words.lower()}", "number"
        if kind not in ("boolean", "string"):
            return None
        text = next((text for text in examples if text != MASKED), "")
        test = (
            recipes.Condition(path, "yes")
            if kind == "boolean"
            else recipes.Condition(path, "==", recipes.Constant(text))
        )
        return recipes.OverList("any", items, (test,)), f"Any {words.lower()}", "boolean"
    if kind in ("list", "map"):
        return recipes.OverList("count", path), f"Number of {words.lower()}", "integer"
    if kind in ("object", "", "any"):
        return recipes.Exists(path), f"Has {words.lower()}" if depth else f"{words} found", "boolean"
    if kind == "time":
        return (
            recipes.Elapsed(path, recipes.NOW, "days"),
            f"Days since {words.lower().removesuffix(' at')}",
            "number",
        )
    return recipes.Copy(path), words, kind
