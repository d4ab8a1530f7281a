"""Calls to the CEL library, which checks expressions and runs the functions on text and times."""

import re
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from cel_expr_python import cel
from cel_expr_python.ext import ext_bindings, ext_lists, ext_math, ext_optional, ext_strings

from ..problems import InvalidValue, quote
from .source import substitute, tokenize
from .values import INTEGERS, Absent, Failure, Unsigned, Whole, mismatch

TYPE_NAMES = {"bool", "bytes", "double", "dyn", "int", "list", "map", "null_type", "string", "type", "uint"}

_OTHER_OPERATORS = {"=": "==", "===": "==", "!==": "!=", "<>": "!=", "=>": ">=", "=<": "<="}
_OTHER_OPERATORS |= {"and": "&&", "or": "||", "not": "!"}
_COMPILE_ERROR = re.compile(r"ERROR: <input>:-?\d+:-?\d+: (.*)")
_NO_OVERLOAD = re.compile(r"no matching overload for '(.*)' applied to '(.*)'")
_NUMBER_TYPES = {"int", "uint", "double"}
_LONG_INTEGER = re.compile(r"[0-9]{19,900}")
# The library accepts values of these types only in a variable that is declared with that type.
_DECLARED = {datetime: "TIMESTAMP", timedelta: "DURATION", Unsigned: "UINT", bytes: "BYTES"}


@lru_cache(maxsize=512)
def _environment(variables: frozenset[tuple[str, str]]) -> Any:
    types = cel.Type
    added = {
        "sum": [(types.DYN, [types.LIST])],
        "round": [(types.DYN, [number, types.INT]) for number in (types.INT, types.DOUBLE)],
        "local_time": [(types.TIMESTAMP, [kind]) for kind in (types.STRING, types.TIMESTAMP)],
        "calendar_days": [(types.INT, [types.TIMESTAMP, types.TIMESTAMP])],
    }
    functions = [
        cel.FunctionDecl(name, [cel.Overload(f"{name}_{number}", *form) for number, form in enumerate(forms)])
        for name, forms in added.items()
    ]
    extensions = [
        ext_bindings.ExtBindings(),
        ext_lists.ExtLists(),
        ext_math.ExtMath(),
        ext_optional.ExtOptional(),
        ext_strings.ExtStrings(),
    ]
    declared = {name: getattr(types, kind) for name, kind in variables}
    return cel.NewEnv(variables=declared, functions=functions, extensions=extensions)


def check(source: str, reads: Collection[str]) -> None:
    """Raise `InvalidValue` for bad syntax, an unknown function or a wrong type. Number types may mix."""
    variables = {name: f"{name}__" if name in TYPE_NAMES else name for name in reads}
    variables |= {name: f"quoted__{number}" for number, name in enumerate(reads) if f"`{name}`" in source}
    source = substitute(source, lambda name: variables.get(name, name))
    for token in reversed(tokenize(source)):
        if _LONG_INTEGER.fullmatch(token[0]):
            source = f"{source[: token.start()]}1{source[token.end() :]}"
    declared = frozenset((name, "TIMESTAMP" if name == "now" else "DYN") for name in variables.values())
    try:
        _environment(declared).compile(source)
    except RuntimeError as error:
        for message in _COMPILE_ERROR.findall(str(error)) or [str(error)]:
            if not _only_mixes_numbers(message):
                hint = operator_hint(source) if message.startswith("Syntax error") else ""
                raise InvalidValue(hint or _explain(message)) from None


def operator_hint(source: str) -> str:
    """What to write, if an invalid expression has an operator of another language."""
    words = [token[0] for token in tokenize(source)]
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        typed = word + after if word + after in _OTHER_OPERATORS else word
        if before != "." and (meant := _OTHER_OPERATORS.get(typed.lower())):
            return f"{quote(typed)} is not an operator here; write {quote(meant)}"
    return ""


def _only_mixes_numbers(message: str) -> bool:
    """Whether a type error from the library is only about mixing kinds of number, which is allowed here.

    `*error*` is the type that the library gives to a part that has its own error message.
    """
    found = _NO_OVERLOAD.search(message)
    if not found:
        return "*error*" in message
    function, types = found[1], re.findall(r"\w[\w.]*", found[2])
    if function == "_%_" or (function.startswith("math.") and len(types) == 1):
        return set(types) <= _NUMBER_TYPES | {"dyn", "error"}
    if function in ("_[_]", "_[?_]") and types[-1] == "double":
        return "list" in types or "map" in types
    is_operator = function[0] in "_@" or function in ("or", "orValue", "math.@min", "math.@max")
    return is_operator and len(_NUMBER_TYPES.intersection(types)) > 1


def call(function: str, *operands: Any) -> Any:
    """Call a library function. Its name starts with a dot if it is a method of the first operand."""
    program = _program(function, tuple(_DECLARED.get(type(operand), "DYN") for operand in operands))
    if program is None:
        raise mismatch(function, *operands)
    try:
        return _run(program, {f"x{number}": operand for number, operand in enumerate(operands)})
    except Failure as failure:
        if "No matching overloads" in str(failure):
            raise mismatch(function, *operands) from None
        raise


def literal(token: str) -> Any:
    """The value of a string or bytes literal."""
    return _run(_environment(frozenset()).compile(token), {})


@lru_cache(maxsize=512)
def _program(function: str, types: tuple[str, ...]) -> Any:
    names = [f"x{number}" for number in range(len(types))]
    start, rest = (names[0], names[1:]) if function.startswith(".") else ("", names)
    environment = _environment(frozenset(zip(names, types, strict=True)))
    try:
        return environment.compile(f"{start}{function}({', '.join(rest)})")
    except RuntimeError:
        return None


def _run(program: Any, data: dict[str, Any]) -> Any:
    try:
        result = program.eval(data={name: int(v) if type(v) in INTEGERS else v for name, v in data.items()})
        value, kind = result.plain_value(), result.type()
    except (RuntimeError, ValueError, OverflowError, SystemError) as error:
        raise Failure(_explain(str(error.__cause__ or error))) from None
    if kind == cel.Type.ERROR:
        raise (Absent if "null_type" in value.split('"')[0] else Failure)(_explain(value))
    if type(value) is int:
        return Unsigned(value) if kind == cel.Type.UINT else Whole(value)
    return bytes(value) if type(value) is bytearray else value


def _explain(message: str) -> str:
    message = re.sub(r"^[A-Z_]+: | \[[A-Z_]+\]$| \(in container ''\)", "", message.strip())
    if found := re.match(r"undeclared reference to '(.*)'", message):
        return f"there is no name {quote(found[1])}, and no such function that takes these arguments"
    return message
