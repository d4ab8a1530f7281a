"""The JSON body of a lookup by POST. A value is always a whole JSON value, and GraphQL must only read."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from ..problems import InvalidValue, quote, unknown
from .templates import DataTemplate, placeholders, texts_in

_MAX_TOKENS = 20_000
_WHOLE = re.compile(r"\{[^{}]*\}")
_GRAPHQL_PATH = re.compile(r"(?:graphql|gql)(?:\.\w+|/v\d+)?/?(?:\?|$)", re.IGNORECASE)
_GRAPHQL_START = re.compile(r"(?:[\s,\ufeff]|#.*\n)*(?:query|mutation|subscription|fragment)\b[^{]*\{")
_USE_VARIABLES = 'declare a variable, as in `query($id: ID!)`, and give `variables: {id: "{order_id}"}`'


class BodyTemplate(DataTemplate):
    """A text that is one placeholder gives that value, with its type. Every other text is sent as written."""

    def __init__(
        self, path: str, body: dict[str, Any], names: Collection[str], maps: Collection[str]
    ) -> None:
        self.is_graphql = is_graphql(path, body)
        if self.is_graphql:
            _check_graphql(body, {*names, *maps})
        _check_quoted(list(body.values()), {*names, *maps})
        for owner, key in open_texts(path, body):
            if not _is_placeholder(text := owner[key]) and (name := _inserted_in(text)):
                raise InvalidValue(
                    f"{quote(text)} has `{{{name}}}` inside a text, where a value could alter the query; "
                    "give the placeholder alone, or make the whole text with a field's `expr`"
                )
        fixed = {"query"} if self.is_graphql else set()
        super().__init__({key: _escaped(part, key in fixed) for key, part in body.items()}, names, maps)

    def render(self, values: Mapping[str, Any]) -> Any:
        body = super().render(values)
        # The server may speak GraphQL though nothing says so, and a value must never be its query.
        if not self.is_graphql and _reads_as_graphql(body.get("query")):
            raise InvalidValue("the value for `query` is a GraphQL operation, so it is not sent")
        return body


def is_graphql(path: str, body: Mapping[str, Any]) -> bool:
    query = body.get("query")
    if (
        _GRAPHQL_PATH.search(path)
        or "operationName" in body
        or "persistedQuery" in str(body.get("extensions"))
    ):
        return True
    if not isinstance(query, str):
        return False
    is_written = not _is_placeholder(query) and bool(_GRAPHQL_START.match(query) or _reads_as_graphql(query))
    return is_written or "variables" in body


def open_texts(path: str, body: dict[str, Any]) -> list[tuple[Any, Any]]:
    """Where a body's texts that may be placeholders are. In a GraphQL query, braces select fields."""
    is_fixed = is_graphql(path, body)
    return [
        (owner, key) for owner, key in texts_in(body) if not (is_fixed and owner is body and key == "query")
    ]


def _check_quoted(parts: list[Any], known: Collection[str]) -> None:
    """YAML reads `{order_id}` without quotes as a map with a null in it, and the value would not be sent."""
    for part in parts:
        if isinstance(part, dict) and list(part.values()) == [None]:
            (name,) = part
            if name in known or name.partition(".")[0] in known:
                raise InvalidValue(f'`{{{name}}}` needs quotes to send that value; write "{{{name}}}"')
        if isinstance(part, dict | list):
            _check_quoted(list(part.values()) if isinstance(part, dict) else part, known)


def _is_placeholder(text: str) -> bool:
    return bool(_WHOLE.fullmatch(text) and placeholders(text))


def _inserted_in(text: str) -> str:
    """The first name in braces. A count, as in the pattern `a{3}`, is not one."""
    return next((name for name in placeholders(text) if not name.isdigit()), "")


def _escaped(part: Any, is_fixed: bool = False) -> Any:
    if isinstance(part, dict):
        return {key: _escaped(inner) for key, inner in part.items()}
    if isinstance(part, list):
        return [_escaped(inner) for inner in part]
    if isinstance(part, str) and (is_fixed or not _is_placeholder(part)):
        return part.replace("{", "{{").replace("}", "}}")
    return part


def _parse(query: str) -> Any:
    # It is slow to import, and most rulebooks never need it.
    from graphql import GraphQLError, parse

    try:
        return parse(query, no_location=True, max_tokens=_MAX_TOKENS)
    except GraphQLError as error:
        line = f" in line {error.locations[0].line}" if error.locations else ""
        hint = f"; to insert a value, {_USE_VARIABLES}" * bool(re.search(r":\s*\{[\w.]+\}", query))
        raise InvalidValue(
            f"the GraphQL `query` cannot be read{line}: {error.message.rstrip('.')}{hint}"
        ) from None
    except RecursionError:
        raise InvalidValue("the GraphQL `query` is nested too deeply") from None


def _reads_as_graphql(text: object) -> bool:
    if not isinstance(text, str) or "{" not in text:
        return False
    try:
        return bool(_parse(text).definitions)
    except InvalidValue:
        # A server's parser may be more lenient than this one.
        return bool(re.search(r"\b(?:mutation|subscription)\b", text))


def _check_graphql(body: Mapping[str, Any], known: Collection[str]) -> None:
    from graphql import Visitor, visit

    query = body.get("query")
    if not isinstance(query, str):
        raise InvalidValue("GraphQL needs the `query` written out, so that it can be seen to only read")
    document, quoted = _parse(query), [query] * _is_placeholder(query)
    operations = [one for one in document.definitions if one.kind == "operation_definition"]
    for kind in (one.operation.value for one in operations):
        if kind != "query":
            raise InvalidValue(f"a GraphQL `{kind}` is not a lookup, which runs unasked and may only read")
    if len(operations) != 1:
        raise InvalidValue(f"the GraphQL `query` must hold one operation, not {len(operations)}")

    class Strings(Visitor):
        def enter_string_value(self, node: Any, *_: Any) -> None:
            if name := _inserted_in(node.value):
                raise InvalidValue(f"`{{{name}}}` is inside the GraphQL `query`; {_USE_VARIABLES}")

    visit(document, Strings())
    if any(_inserted_in(text).partition(".")[0] in known for text in quoted):
        raise InvalidValue(f"a value cannot be the GraphQL `query`; write it out, {_USE_VARIABLES}")
    _check_variables(operations[0].variable_definitions or (), body.get("variables") or {})


def _check_variables(definitions: Any, given: object) -> None:
    """A server ignores a misspelt variable, and would answer as if there were no such filter."""
    if not isinstance(given, dict):
        raise InvalidValue(f"`variables` must be a map of names and values, not {quote(given)}")
    declared = {one.variable.name.value: one for one in definitions}
    for name in given:
        if name not in declared:
            raise InvalidValue(f"in `variables`, {unknown('variable', name, declared)}")
    for name, one in declared.items():
        if name not in given and one.type.kind == "non_null_type" and one.default_value is None:
            raise InvalidValue(f"the GraphQL `query` needs `${name}`; give it under `variables`")
