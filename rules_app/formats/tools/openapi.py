"""Reads the operations of an OpenAPI 3 document as tools. `servers` and `security` are never read."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rules_app.engine import HTTP_METHODS, InvalidValue, quote

from .schemas import Schemas, member, natural
from .shapes import argument_of, arguments_of, words_of
from .tool import Argument, Data, Endpoint, Tool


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
    placed = _parameters(tool, operation, schemas)
    obstacles: list[str] = []
    arguments = {name: argument for name, (_, argument) in placed.items()}
    query = [argument for place, argument in placed.values() if place == "query"]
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
        if not (is_get or parameter.required)
    )
    tool.arguments = list(arguments.values())
    written = () if is_get else tuple(argument.name for argument in query)
    tool.endpoint = replace(tool.endpoint, query=written, obstacle=next(iter(obstacles), ""))


def _parameters(tool: Tool, operation: Data, schemas: Schemas) -> dict[str, tuple[str, Argument]]:
    """Returns each parameter's location and argument. An operation's parameter overrides its path's."""
    assert tool.endpoint
    in_path = re.findall(r"\{([^{}]+)\}", tool.endpoint.path)
    declared: dict[tuple[str, str], Data] = {
        ("path", name): {"schema": {"type": "string"}} for name in in_path
    }
    for parameter in map(schemas.follow, operation["parameters"]):
        declared[str(parameter.get("in")), words_of(parameter.get("name"))] = parameter
    placed: dict[str, tuple[str, Argument]] = {}
    for (place, name), parameter in declared.items():
        if place not in ("path", "query"):
            tool.notes.append(f"{quote(name)} is a {place[:20]} parameter, and is left out.")
        elif name in placed:
            raise InvalidValue(f"{quote(name)} is in both its path and its query")
        elif place == "query" or name in in_path:
            media = next(iter(member(parameter, "content", dict).values()), parameter)
            schema = {"description": parameter.get("description"), "allOf": [member(media, "schema", dict)]}
            required = place == "path" or natural(parameter.get("required")) is True
            described = {key: value for key, value in schema.items() if value}
            placed[name] = place, argument_of(schemas, name, described, required=required)
    return placed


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
