"""Compiling an expression's tree into a Python function, which reads a name only when its value is needed.

No text of the expression gets into the Python source. Its literals, keys and names are passed as values, and
the source has only the fixed lines below with numbered variables.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from . import runtime, values
from .division import Integers, choices, is_integer
from .functions import function_named, sort_by
from .library import TYPE_NAMES
from .operators import INLINE, Function
from .past_values import FOLDING, Past, past_in
from .syntax import Call, Literal, Macro, Name, Node, walk
from .values import Failure, Type

# Takes `read`, which returns a name's value or raises `Unknown`, and a new `Frame`.
Program = Callable[[Callable[[str], Any], runtime.Frame], Any]

# The work of these functions is not counted, as they neither make nor search a long list or text.
_LIGHT = {".", "[]", ".?", "[?]", "has", "==", "!=", "<", "<=", ">", ">=", "-", "*", "/", "%", "!"}
_LIGHT |= {"size", ".size", "dyn", ".value", ".first", ".last", "optional.of"}
# Python allows 20 nested blocks, so a part that is nested this deeply becomes a function of its own.
_TOO_DEEP = " " * 10
_GLOBALS = {**vars(values), **vars(runtime), "sort_by": sort_by}


class _Code(NamedTuple):
    """Lines of Python, and the variable that has the value after them. A constant needs no lines."""

    lines: list[str]
    value: str


@dataclass(frozen=True)
class _Variable:
    """A macro's variable, and the Python variable that holds it. Reading it may read the names in `reads`."""

    local: str
    past: Past
    reads: frozenset[str] = frozenset()
    is_bound: bool = False


_Variables = Mapping[str, _Variable]


def compile_tree(tree: Node, reads: Mapping[str, Past], integers: Integers, timezone: str) -> Program:
    """`reads` has the names that the tree may read, with what each holds of past actions."""
    compiler = _Compiler(reads, integers, timezone)
    name = compiler.define(compiler.compile(tree, {}), {})
    scope = _GLOBALS | compiler.constants
    exec(compile("\n".join(compiler.functions), "<expression>", "exec"), scope)
    program: Program = scope[name]
    return program


class _Compiler:
    def __init__(self, reads: Mapping[str, Past], integers: Integers, timezone: str) -> None:
        self.constants: dict[str, Any] = {}
        self.functions: list[str] = []
        self._reads = reads
        self._integers = integers
        self._timezone = timezone
        self._names = (f"v{number}" for number in count())

    def compile(self, node: Node, variables: _Variables) -> _Code:
        match node:
            case Literal(value):
                return _Code([], self._constant(value))
            case Name(name):
                return self._name(name, variables)
            case Macro():
                code = self._macro(node, variables)
            case Call():
                code = self._call(node, variables)
                if self._may_pick_a_non_integer(node, variables):
                    code = self._then(
                        code.lines, f"int({code.value}) if type({code.value}) is Whole else {code.value}"
                    )
        if any(line.startswith(_TOO_DEEP) for line in code.lines):
            return self._then([], f"{self.define(code, variables)}({_arguments(variables)})")
        return code

    def define(self, code: _Code, variables: _Variables) -> str:
        """Make a function of some code, and return its name."""
        name = next(self._names)
        self.functions += _block(f"def {name}({_arguments(variables)})", *code.lines, f"return {code.value}")
        return name

    def _constant(self, value: Any) -> str:
        self.constants[name := next(self._names)] = value
        return name

    def _then(self, lines: Sequence[str], python: str) -> _Code:
        name = next(self._names)
        return _Code([*lines, f"{name} = {python}"], name)

    def _may_pick_a_non_integer(self, node: Call, variables: _Variables) -> bool:
        return any(
            is_integer(choice, {**self._integers, **dict.fromkeys(variables)}) is False
            for choice in choices(node)
        )

    def _name(self, name: str, variables: _Variables) -> _Code:
        if variable := variables.get(name):
            return (
                self._then([], f"{variable.local}.value()")
                if variable.is_bound
                else _Code([], variable.local)
            )
        if (name := name.lstrip(".")) in TYPE_NAMES and name not in self._reads:
            return _Code([], self._constant(Type(name)))
        return self._then([], f"read({self._constant(name)})")

    def _names_in(self, nodes: Iterable[Node], variables: _Variables) -> frozenset[str]:
        names = {part.name for node in nodes for part in walk(node) if isinstance(part, Name)}
        names.update(*(variables[name].reads for name in names if name in variables))
        return frozenset(name for name in self._reads if name in names or f".{name}" in names)

    def _past(self, node: Node, variables: _Variables) -> Past:
        if not any(self._reads.values()):
            return Past.NO
        return past_in(node, {**self._reads, **{name: variable.past for name, variable in variables.items()}})

    def _deciding(self, code: _Code, beyond: frozenset[str]) -> list[str]:
        """The lines of a part whose value decides whether the names in `beyond` are read."""
        if not beyond or not code.lines:
            return code.lines
        return _attempt(code.lines, "Unknown", f"lack.beyond |= {self._constant(beyond)}; raise")

    def _call(self, node: Call, variables: _Variables) -> _Code:
        name = node.function
        parts = [self.compile(operand, variables) for operand in node.operands]
        if name in ("&&", "||"):
            return self._junction(name == "||", "for _ in (0,)", [], parts)
        if name == "?:":
            lines = self._deciding(parts[0], self._names_in(node.operands[1:], variables))
            return self._choice(
                [*lines, _check_condition(parts[0].value)], parts[0].value, parts[1], parts[2]
            )
        if name in (".or", ".orValue") and len(parts) == 2:
            return self._otherwise(name, parts[0], parts[1], self._names_in(node.operands[1:], variables))
        if name == "?":
            return parts[0]
        if name in ("[,]", "{,}"):
            marks = [isinstance(part, Call) and part.function == "?" for part in node.operands]
            function = runtime.list_of(marks) if name == "[,]" else runtime.map_of(marks[1::2])
        elif name in FOLDING and any(self._past(part, variables) is Past.VALUES for part in node.operands):
            function = FOLDING[name]
            if name == "in":
                parts.append(_Code([], f"frame.notes[{self._constant(next(self._names))}]"))
        else:
            function = function_named(name, self._timezone)
        if name in ("[,]", "{,}", "negate", "duration", "timestamp"):
            with suppress(Failure, ArithmeticError):
                if all(not part.lines and part.value in self.constants for part in parts):
                    return _Code(
                        [], self._constant(function(*(self.constants[part.value] for part in parts)))
                    )
        return self._application(name, function, parts)

    def _application(self, name: str, function: Function, parts: Sequence[_Code]) -> _Code:
        lines, operands = self._all_of(parts), [part.value for part in parts]
        python = f"{self._constant(function)}({', '.join(operands)})"
        if function is runtime.whole_list:
            python = f"[{', '.join(operands)}]"
        elif function not in FOLDING.values() and (inline := INLINE.get((name, len(operands)))):
            python = f"{inline.format(*operands)} else {python}"
        call = self._then([], python)
        lines += _attempt(call.lines, "ArithmeticError", "raise out_of_range() from None")
        return _Code(lines if name in _LIGHT else lines + _counting(call.value, operands), call.value)

    def _all_of(self, parts: Sequence[_Code]) -> list[str]:
        if len(steps := [part.lines for part in parts if part.lines]) < 2:
            return [line for step in steps for line in step]
        unknown = next(self._names)
        return _raising(unknown, [line for step in steps for line in _gathering(unknown, step)])

    def _choice(self, lines: Sequence[str], test: str, then: _Code, otherwise: _Code) -> _Code:
        name = next(self._names)
        first = _block(f"if {test}", *then.lines, f"{name} = {then.value}")
        return _Code([*lines, *first, *_block("else", *otherwise.lines, f"{name} = {otherwise.value}")], name)

    def _otherwise(self, name: str, first: _Code, second: _Code, beyond: frozenset[str]) -> _Code:
        label = self._constant(name)
        lines = [*self._deciding(first, beyond), f"optional({label}, {first.value})"]
        if name == ".or":
            second = self._then(second.lines, f"optional({label}, {second.value})")
        found = _Code([], first.value if name == ".or" else f"{first.value}.value")
        return self._choice(lines, f"{first.value} is NOTHING", second, found)

    def _junction(self, settling: bool, loop: str, steps: Sequence[str], parts: Sequence[_Code]) -> _Code:
        """`&&` or `||`. A part equal to `settling` decides the result, even if others fail or are unknown."""
        name, lacking, body = next(self._names), next(self._names), list(steps)
        operator = "||" if settling else "&&"
        for part in parts:
            lines = [
                *part.lines,
                f"if {part.value} is {settling}: break",
                f"if {part.value} is not {not settling}: raise mismatch('{operator}', {part.value})",
            ]
            body += _attempt(lines, "NoValue", f"{lacking} = weightier({lacking}, lack)")
        undecided = _block("else", *_raise_any(lacking), f"{name} = {not settling}")
        return _Code([f"{name}, {lacking} = {settling}, None", *_block(loop, *body), *undecided], name)

    def _macro(self, node: Macro, variables: _Variables) -> _Code:
        local, target = next(self._names), self.compile(node.target, variables)
        is_bound = node.name == "bind"
        reads = self._names_in([node.target], variables) if is_bound else frozenset()
        variable = _Variable(local, self._past(node.target, variables), reads, is_bound)
        body = [self.compile(part, {**variables, node.variable: variable}) for part in node.body]
        if is_bound:
            binding = f"{local} = Bound({self.define(target, variables)}, {_arguments(variables)})"
            return _Code([binding, *body[0].lines], body[0].value)
        beyond = self._names_in(node.body, variables)
        lines, items = self._deciding(target, beyond), target.value
        if node.name in ("optMap", "optFlatMap"):
            value = f"Maybe({body[0].value})" if node.name == "optMap" else body[0].value
            mapped = _Code([f"{local} = {items}.value", *body[0].lines], value)
            return self._choice(
                lines, f"optional('optMap', {items}) is NOTHING", _Code([], "NOTHING"), mapped
            )
        if len(body) > 1:
            body[0] = _Code(self._deciding(body[0], beyond), body[0].value)
        kinds, what = ("list", "sortBy") if node.name == "sortBy" else ("(list, dict)", "a loop")
        loop = self._loop(node.name, items, local, body)
        check = f"if not isinstance({items}, {kinds}): raise mismatch('{what}', {items})"
        return _Code([*lines, check, *loop.lines], loop.value)

    def _loop(self, macro: str, items: str, local: str, body: Sequence[_Code]) -> _Code:
        """A macro that goes through the elements of a list or the keys of a map."""
        loop = f"for {local} in {items}"
        steps = ["frame.iterations += 1", "if frame.iterations > MAX_ITERATIONS: raise too_many_iterations()"]
        if macro in ("all", "exists"):
            return self._junction(macro == "exists", loop, steps, body)
        made, unknown = next(self._names), next(self._names)
        kept = _Code([], local) if macro in ("filter", "exists_one") else body[-1]
        step = [*kept.lines, f"{made}.append({kept.value})"]
        if kept is not body[0]:
            test = body[0].value
            step = [*body[0].lines, *_block(f"if {test} is not False", _check_condition(test), *step)]
        lines = [f"{made} = []", *_raising(unknown, _block(loop, *steps, *_gathering(unknown, step)))]
        if macro == "exists_one":
            return self._then(lines, f"len({made}) == 1")
        return self._then(lines, f"sort_by({items}, {made})") if macro == "sortBy" else _Code(lines, made)


def _arguments(variables: _Variables) -> str:
    return ", ".join(["read", "frame", *(variable.local for variable in variables.values())])


def _block(head: str, *lines: str) -> list[str]:
    return [f"{head}:", *(f" {line}" for line in lines)]


def _attempt(lines: Sequence[str], caught: str, handler: str) -> list[str]:
    return [*_block("try", *lines), f"except {caught} as lack: {handler}"]


def _gathering(unknown: str, lines: Sequence[str]) -> list[str]:
    return _attempt(lines, "NoValue", f"{unknown} = gathered({unknown}, lack)")


def _raising(unknown: str, lines: Sequence[str]) -> list[str]:
    return [f"{unknown} = None", *lines, *_raise_any(unknown)]


def _raise_any(lack: str) -> list[str]:
    """The variable lets go of what it raises, or the frame and the exception would hold each other."""
    return _block(f"if {lack}", f"try: raise {lack}", f"finally: {lack} = None")


def _check_condition(value: str) -> str:
    return f"if type({value}) is not bool: raise mismatch('condition', {value})"


def _counting(made: str, operands: Sequence[str]) -> list[str]:
    """The lines that count the work of a function."""
    return [
        f"if type({made}) is list: frame.work += len({made}) * WORK_PER_ELEMENT",
        *(f"if isinstance({operand}, SIZED): frame.work += len({operand})" for operand in operands),
        "if frame.work > MAX_WORK: raise TooMuch",
    ]
