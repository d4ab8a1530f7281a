"""Reads the operations of OpenAPI 3 or Swagger 2 as tools. `servers` and `security` are never read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rules_app.engine import HTTP_METHODS, InvalidValue, quote

from .fields import free_name
from .schemas import Schemas, member, natural
from .shapes import argument_of, arguments_of, words_of
from .swagger import as_openapi_3
from .tool import Argument, Data, Endpoint, Tool

_UNDECLARED: Data = {"schema": {"type": "string"}}


def operations(document: Data, schemas: Schemas) -> Iterator[tuple[Tool, Data]]:
    """Yields a tool with no arguments yet, and its operation with the path's parameters added."""
    for path, node in member(document, "paths", dict).items():
        if path.startswith("x-"):
            continue
        try:
            schemas.budget.in_tool = 0
            item = schemas.follow(node or {})
        except InvalidValue as error:
            yield Tool(words_of(path), fault=str(error)), {}
            continue
        for method in (key for key in item if key in HTTP_METHODS):
            operation = member(item, method, dict)
            name = (
                words_of(operation.get("operationId")) or "_".join([method, *re.findall(r"\w+", path)])[:100]
            )
            title, description = words_of(operation.get("summary")), words_of(operation.get("description"))
            tool = Tool(name, title[:100], description or title, endpoint=Endpoint(method, words_of(path)))
            tool.hint = "read-only" * (method == "get")
            tool.notes += ["It is deprecated."] * (natural(operation.get("deprecated")) is True)
            yield (
                tool,
                operation
                | {"parameters": member(item, "parameters", list) + member(operation, "parameters", list)},
            )


def fill_operation(schemas: Schemas, tool: Tool, operation: Data) -> None:
    """Sets a tool's arguments from the path, query and body, as one flat set like agent toolkits'."""
    assert tool.endpoint
    if isinstance(schemas.root, dict) and "openapi" not in schemas.root:
        operation = as_openapi_3(operation, schemas.root, schemas)
    placed, renamed = _parameters(tool, operation, schemas)
    obstacles: list[str] = []
    arguments = {name: argument for name, (_, argument) in placed.items()}
    query = [argument for name, (place, argument) in placed.items() if place == "query" or name in renamed]
    is_get = tool.endpoint.method == "get"
    for argument in _body(tool, operation, schemas, obstacles):
        if argument.name not in placed:
            arguments[argument.name] = argument
        elif argument.required:
            obstacles.append(f"{quote(argument.name)} is needed in the body too")
        else:
            tool.notes.append(
                f"{quote(argument.name)} is also in the body, where Interlock does not send it."
            )
    for _, argument in placed.values():
        if argument.spec["type"] in ("list", "object"):
            obstacles.append(f"{quote(argument.name)} is a list or an object in the address")
    obstacles += (
        f"{quote(parameter.name)} is an optional query parameter"
        for parameter in query
        if not (parameter.required or (is_get and parameter.name not in renamed))
    )
    tool.arguments = list(arguments.values())
    written = tuple(argument.name for argument in query if argument.name in renamed or not is_get)
    tool.endpoint = replace(tool.endpoint, query=written, obstacle=next(iter(obstacles), ""), renamed=renamed)


def _parameters(
    tool: Tool, operation: Data, schemas: Schemas
) -> tuple[dict[str, tuple[str, Argument]], dict[str, str]]:
    """Returns each parameter's location and argument. An operation's parameter overrides its path's.

    It also returns, for each name that is in both the path and the query, the argument that the query gets.
    """
    assert tool.endpoint
    in_path = re.findall(r"\{([^{}]+)\}", tool.endpoint.path)
    declared: dict[tuple[str, str], Data] = {("path", name): _UNDECLARED for name in in_path}
    for parameter in map(schemas.follow, operation["parameters"]):
        declared[str(parameter.get("in")), words_of(parameter.get("name"))] = parameter
    placed: dict[str, tuple[str, Argument]] = {}
    renamed: dict[str, str] = {}
    for (place, name), parameter in declared.items():
        if place not in ("path", "query"):
            tool.notes.append(f"{quote(name)} is a {place[:20]} parameter, and is left out.")
        elif place == "query" or name in in_path:
            if name in placed and declared["path", name] is _UNDECLARED:
                place, renamed[name] = "path", name
                tool.notes.append(f"{quote(name)} is one argument, sent in both the path and the query.")
            elif name in placed:
                own = free_name(f"{name}_query", {other for _, other in declared})
                tool.notes.append(
                    f"{quote(name)} is in its path too, so the query's is the argument {quote(own)}."
                )
                renamed[own], name = name, own
            media = next(iter(member(parameter, "content", dict).values()), parameter)
            schema = {"description": parameter.get("description"), "allOf": [member(media, "schema", dict)]}
            required = place == "path" or natural(parameter.get("required")) is True
            described = {key: value for key, value in schema.items() if value}
            placed[name] = place, argument_of(schemas, name, described, required=required)
    return placed, renamed


def _body(tool: Tool, operation: Data, schemas: Schemas, obstacles: list[str]) -> list[Argument]:
    body = schemas.follow(operation.get("requestBody") or {})
    if not (content := member(body, "content", dict)):
        return []
    media = next((kind for kind in content if re.match(r"application/(.+\+)?json\b|\*/\*", kind)), "")
    if not media or (tool.endpoint and tool.endpoint.method == "get"):
        obstacles.append("a GET has no body here" if media else "its body is not JSON")
    node = member(content[media or next(iter(content))], "schema", dict)
    if schemas.flat(node).get("properties"):
        return arguments_of(schemas, node, tool.notes)
    obstacles.append("its body is not an object with listed properties")
    return [argument_of(schemas, "body", node, required=natural(body.get("required")) is True)]
