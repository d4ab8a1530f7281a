"""Working on an expression's text, even if it does not parse: its tokens, and where names and strings are."""

import re
from ast import literal_eval
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

_TOKEN = re.compile(
    r"""
      //[^\n]*
    | (?:[bB]?[rR]|[rR][bB])(?:'''.*?'''|\"\"\".*?\"\"\"|'[^']*'|"[^"]*")
    | [bB]?(?:'''(?:\\.|[^\\])*?'''|\"\"\"(?:\\.|[^\\])*?\"\"\"|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")
    | 0[xX][0-9A-Fa-f]+[uU]? | [0-9]+[uU] | (?:[0-9]*\.)?[0-9]+(?:[eE][-+]?[0-9]+)?
    | `[^`]*` | [A-Za-z_][A-Za-z0-9_]* | \.\? | [=!<>]= | && | \|\| | \S
    """,
    re.VERBOSE | re.DOTALL,
)
IDENTIFIER = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_KEYWORDS = {"true", "false", "null", "in"}
_NAMESPACES = {"cel", "math", "lists", "strings", "optional"}
# A macro's first argument names a local variable, which is in scope after this many commas.
MACROS = dict.fromkeys(("all", "exists", "exists_one", "map", "filter", "sortBy", "optMap", "optFlatMap"), 1)
MACROS["bind"] = 2

Span = tuple[int, int]


@dataclass(frozen=True)
class Reference:
    """A name that an expression reads. `order.items.size()` refers to `order`, with the keys `("items",)`.

    A name that is not an identifier, such as `Risk Category`, is written between backticks.
    """

    name: str
    keys: tuple[str, ...]
    start: int
    end: int


@dataclass
class _Bracket:
    local: str = ""
    commas_to_go: int = 0


def references(source: str) -> list[Reference]:
    tokens, words = _tokens(source)
    found = []
    brackets: list[_Bracket] = []
    for at, token in enumerate(tokens):
        word = words[at]
        if word in ("(", "[", "{"):
            is_macro = word == "(" and words[at - 1] in MACROS and words[at - 2] == "."
            brackets.append(_Bracket(words[at + 1], MACROS[words[at - 1]]) if is_macro else _Bracket())
        elif word in (")", "]", "}"):
            del brackets[-1:]
        elif word == "," and brackets:
            brackets[-1].commas_to_go -= 1
        elif _is_variable(words, at) and not _is_local(word, words[at - 1], brackets):
            found.append(Reference(word.strip("`"), _keys(words, at), *token.span()))
    return found


def substitute(source: str, replacement: Callable[[str], str]) -> str:
    """`source` with every name that it reads passed through `replacement`."""
    for found in reversed(references(source)):
        if (name := replacement(found.name)) != found.name:
            is_quoted = source[found.start] == "`" and not IDENTIFIER.fullmatch(name)
            source = source[: found.start] + (f"`{name}`" if is_quoted else name) + source[found.end :]
    return source


def reads_as_scalar(source: str, name: str, *, indexed: bool = False) -> bool:
    """Whether `name`, or with `indexed` an element of it, may be used as a text, a number or a flag.

    It is not where it is only counted, searched, compared with null, or has a key taken from it.
    """
    tokens, words = _tokens(source)
    starts = {found.start for found in references(source) if found.name == name}

    def is_scalar(at: int) -> bool:
        end = at + 1
        if indexed:
            if words[end] != "[":
                return False
            depths = accumulate((word == "[") - (word == "]") for word in words[end:])
            end += next((count for count, depth in enumerate(depths, 1) if not depth), 0)
        before, (after, following, third) = (words[at - 2], words[at - 1]), words[end : end + 3]
        if after in (".", ".?"):
            return third == "(" and following not in (*MACROS, "size")
        is_null = (after in ("==", "!=") and following == "null") or before in (
            ("null", "=="),
            ("null", "!="),
        )
        return not (is_null or after == "[" or before == ("size", "(") or before[1] == "in")

    return any(is_scalar(at) for at, token in enumerate(tokens) if token.start() in starts)


def compared_literals(source: str, text: str, is_operand: Callable[[list[str]], bool]) -> list[Span]:
    """Where the string `text` is compared, by `==`, `!=` or `in [...]`, with a path that `is_operand`."""
    tokens, words = _tokens(source)
    free = {reference.start for reference in references(source)}

    def is_path(at: int, step: int) -> bool:
        """In the path, a local variable or an element such as `history[0]` is written as `_`."""
        end = at
        while words[end + step] in (".", ".?"):
            end += 2 * step
        first, last = sorted((at, end))
        is_name = IDENTIFIER.fullmatch(words[first]) or words[first].startswith("`")
        if not (is_name or words[first] == "]") or words[last + 1] in ("(", "["):
            return False
        head = words[first].strip("`") if tokens[first].start() in free else "_"
        return is_operand([head, *words[first + 2 : last + 1 : 2]])

    def is_compared(at: int) -> bool:
        start = at
        while words[start - 1] == "," and _string(words[start - 2]) is not None:
            start -= 2
        if words[start - 1] == "[" and words[start - 2] == "in":
            return is_path(start - 3, -1)
        if words[at - 1] in ("==", "!="):
            return is_path(at - 2, -1)
        return words[at + 1] in ("==", "!=") and is_path(at + 2, 1)

    return [token.span() for at, token in enumerate(tokens) if _string(token[0]) == text and is_compared(at)]


def resulting_literals(source: str, text: str) -> list[Span]:
    """Where the string `text` stands alone as a result: a branch of `?:`, a map's value, or a default."""
    tokens, words = _tokens(source)
    return [
        token.span()
        for at, token in enumerate(tokens)
        if _string(token[0]) == text
        and (words[at - 1] in ("", "?", ":") or (words[at - 2], words[at - 1]) == ("orValue", "("))
        and words[at + 1] in ("", ":", ")", ",", "}")
    ]


def tokenize(source: str) -> list[re.Match[str]]:
    return [token for token in _TOKEN.finditer(source) if not token[0].startswith("//")]


def _tokens(source: str) -> tuple[list[re.Match[str]], list[str]]:
    """The tokens, and their text with enough padding to look a few past either end."""
    tokens = tokenize(source)
    return tokens, [token[0] for token in tokens] + [""] * 4


def _string(word: str) -> str | None:
    """The value of a string literal, or None for any other token. CEL writes strings as Python does."""
    try:
        value = literal_eval(word) if word.endswith(("'", '"')) else None
    except (SyntaxError, ValueError):
        return None
    return value if isinstance(value, str) else None


def _is_variable(words: list[str], at: int) -> bool:
    word = words[at]
    is_quoted = len(word) > 2 and word[0] == "`"
    if not (is_quoted or IDENTIFIER.fullmatch(word)) or word in _KEYWORDS:
        return False
    is_namespace = word in _NAMESPACES and words[at + 1] == "." and words[at + 3] == "("
    return words[at - 1] not in (".", ".?") and words[at + 1] != "(" and not is_namespace


def _is_local(word: str, previous: str, brackets: list[_Bracket]) -> bool:
    if previous == "(" and brackets[-1].local == word:
        return True
    return any(bracket.local == word and bracket.commas_to_go <= 0 for bracket in brackets)


def _keys(words: list[str], at: int) -> tuple[str, ...]:
    keys = []
    while words[at + 1] == "." and IDENTIFIER.fullmatch(words[at + 2]) and words[at + 3] != "(":
        at += 2
        keys.append(words[at])
    return tuple(keys)
