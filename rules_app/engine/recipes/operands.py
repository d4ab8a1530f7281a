"""What a recipe works on: constants, and paths into fields and lookups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from ..cel.source import IDENTIFIER

# The name at the start of a path into the element of a list that is being looked at.
ELEMENT = ""

_RESERVED = {"true", "false", "null", "in", "as", "break", "const", "continue", "else", "for", "function"}
_RESERVED |= {"if", "import", "let", "loop", "package", "namespace", "return", "var", "void", "while"}

Scalar = str | bool | int | Decimal | None


@dataclass(frozen=True)
class Constant:
    value: Scalar | tuple[Scalar, ...]

    def written(self, element: str = "") -> str:
        if isinstance(self.value, tuple):
            return f"[{', '.join(map(_literal, self.value))}]"
        return _literal(self.value)


@dataclass(frozen=True)
class Path:
    """A field, a lookup, `now` or the `ELEMENT`, and the steps into it.

    A step is a key, a place in a list from 0, or a path whose value is the key. If the path is `counted`, its
    value is the number of elements at its end.
    """

    name: str
    steps: tuple["str | int | Path", ...] = ()
    counted: bool = False

    def written(self, element: str = "") -> str:
        """The path in CEL. `element` is the variable of the macro that it stands in."""
        text = (self.name or element) + "".join(written_step(step, element) for step in self.steps)
        return f"size({text})" if self.counted else text

    def then(self, step: "str | int | Path") -> "Path":
        return replace(self, steps=(*self.steps, step))

    def names(self) -> Iterator[str]:
        yield self.name
        for step in self.steps:
            if isinstance(step, Path):
                yield from step.names()


Operand = Constant | Path
NOW = Path("now")


def is_name(text: str) -> bool:
    """Whether an expression can hold the text bare, as a name or after a dot."""
    return bool(IDENTIFIER.fullmatch(text)) and text not in _RESERVED


def written_step(step: str | int | Path, element: str, mark: str = "") -> str:
    """A step in CEL. With the `mark` "?", it gives an optional."""
    if isinstance(step, str) and is_name(step):
        return f".{mark}{step}"
    return f"[{mark}{step.written(element) if isinstance(step, Path) else _literal(step)}]"


def _literal(value: Scalar) -> str:
    if isinstance(value, str):
        return '"' + "".join(map(_escaped, value)) + '"'
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return format(Decimal(value), "f")


def _escaped(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    return character if character.isprintable() else f"\\U{ord(character):08x}"
