"""What an expression's box offers while a name or a key is being typed."""

from collections.abc import Iterator

from rules_app import engine
from rules_app.engine import recipes

_MAX_DEPTH = 6
_BUILT_IN = {
    "history": "The customer's past actions",
    "conversation": "Its id, turns, last_intent and stage",
    "local_time": "Text as a time, in the rulebook's time zone",
    "calendar_days": "The days from one time to another",
    "duration": 'Such as duration("24h")',
    "size": "The number of entries",
    "sum": "The sum of a list",
    "round": "Such as round(total, 2)",
}


def completions(catalog: engine.Catalog) -> list[tuple[str, str]]:
    """Each known path, with a hint. In a path, `[]` stands for any entry of a list or a map."""
    found = []
    for name, shape in recipes.Shapes(catalog).names.items():
        if recipes.is_name(name):
            found.append((name, "Lookup" if name in catalog.lookups else catalog.label_of(name)))
            found += _within(name, shape, _MAX_DEPTH)
    return [*found, *_BUILT_IN.items()]


def _within(path: str, shape: recipes.Shape, depth: int) -> Iterator[tuple[str, str]]:
    if shape.inside and depth:
        yield from _within(f"{path}[]", shape.inside, depth - 1)
    for key, part in shape.keys.items() if depth else ():
        if recipes.is_name(key):
            yield f"{path}.{key}", {"string": "text", "boolean": "yes or no"}.get(part.type, part.type)
            yield from _within(f"{path}.{key}", part, depth - 1)
