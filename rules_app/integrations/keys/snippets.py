"""Example code for the keys page, made from an agent's intents and fields. Names and values are quoted."""

import json
import keyword
import re
import shlex
from typing import Any

from rules_app import engine
from rules_app.language.planner import tools_of

_EXAMPLES: dict[str, Any] = {
    "string": "example",
    "boolean": True,
    "integer": 1,
    "number": 1,
    "date": "2030-01-31",
    "list": [],
    "object": {},
}
_TAKEN = ("os", "guard", "client", "messages", "reply", "chat_id", "Client", "Guard")


def curl(url: str, secret: str, body: dict[str, Any] | None = None) -> str:
    """Returns a curl command. With no `secret`, it reads `$INTERLOCK_KEY`."""
    bearer = (
        shlex.quote(f"Authorization: Bearer {secret}") if secret else '"Authorization: Bearer $INTERLOCK_KEY"'
    )
    lines = [f"curl {shlex.quote(url)}", f"-H {bearer}"]
    if body is not None:
        lines += ["-H 'Content-Type: application/json'", f"-d {shlex.quote(engine.dump_json(body))}"]
    return " \\\n  ".join(lines)


def first_call(rulebook: engine.Rulebook | None) -> dict[str, Any]:
    """The body of a dry run of the first intent, with values from the scenarios where possible."""
    body = {"conversation_id": "first", "intent": "hello", "entities": {}, "context": {}, "dry_run": True}
    if rulebook is None:
        return body
    tools, catalog = tools_of(rulebook), rulebook.catalog
    if intent := next(iter(catalog.intents), None):
        body |= {"intent": intent, "entities": _values(rulebook, list(tools[intent].fields))}
    return body | {"context": _values(rulebook, list(catalog.context_fields))}


def guard_code(url: str, slug: str, rulebook: engine.Rulebook | None) -> str:
    actions = rulebook.catalog.actions.values() if rulebook else ()
    tools = list(dict.fromkeys(action.spec.tool for action in actions if action.spec.tool))
    context = list(rulebook.catalog.context_fields) if rulebook else []
    taken = set(_TAKEN)
    return (
        "import os\n"
        "from console.client import Client, Guard\n\n"
        f'client = Client({_quoted(url)}, {_quoted(slug)}, os.environ["INTERLOCK_KEY"])\n'
        f"guard = Guard(client, {_dict_of(tools, taken, '')})\n\n"
        "# In your loop, where it ran the model's tool calls:\n"
        "messages += guard.run(\n"
        "    reply.tool_calls,\n"
        "    messages,\n"
        "    conversation_id=chat_id,\n"
        + (f"    context={_dict_of(context, taken, '    ')},\n" if context else "")
        + ")"
    )


def mcp_config(url: str, slug: str, secret: str, rulebook: engine.Rulebook | None) -> str:
    """An MCP client's entry for a server behind the proxy. What the user must fill in is in capitals."""
    context = list(rulebook.catalog.context_fields) if rulebook else []
    given = [word for name in context for word in ("--context", f"{name}=VALUE")]
    arguments = ["mcp", "--agent", slug, *given, "--", "COMMAND", "ARGUMENTS"]
    return (
        '{\n  "mcpServers": {\n'
        f"    {_quoted(slug)}: {{\n"
        '      "command": "interlock",\n'
        f'      "args": {json.dumps(arguments, ensure_ascii=False)},\n'
        '      "env": {\n'
        f'        "INTERLOCK_URL": {_quoted(url)},\n'
        f'        "INTERLOCK_KEY": {_quoted(secret or "KEY")}\n'
        "      }\n    }\n  }\n}"
    )


def _values(rulebook: engine.Rulebook, names: list[str]) -> dict[str, Any]:
    """Example values for fields. A field that none fits is left out, as a wrong context value is an error."""
    givens = [scenario.get("given", {}) for scenario in rulebook.document.get("scenarios", ())]
    known = [given.get(part) or {} for given in givens for part in ("entities", "context", "facts")]
    values = {}
    for name in names:
        spec = rulebook.catalog.fields[name]
        seen = [] if spec.sensitive else [part_values[name] for part_values in known if name in part_values]
        candidates = [] if spec.optional else [*seen, *spec.values, _EXAMPLES.get(spec.type)]
        if fitting := [value for value in candidates if engine.fits(spec, value)]:
            values[name] = fitting[0]
    return values


def _dict_of(names: list[str], taken: set[str], indent: str) -> str:
    pairs = [f"{_quoted(name)}: {_variable(name, taken)}" for name in names]
    if sum(map(len, pairs)) < 70:
        return "{" + ", ".join(pairs) + "}"
    return "{\n" + "".join(f"{indent}    {pair},\n" for pair in pairs) + indent + "}"


def _variable(name: str, taken: set[str]) -> str:
    word = re.sub(r"\W|^(?=\d)", "_", name)
    word = word if word.isidentifier() else "value"
    while keyword.iskeyword(word) or word in taken:
        word += "_"
    taken.add(word)
    return word


def _quoted(text: str) -> str:
    """A Python string literal, which a JSON string also is."""
    return engine.dump_json(text)


def push_commands(site: str, slug: str, secret: str) -> str:
    key = f" INTERLOCK_KEY={secret}" if secret else ""
    commands = (f"interlock {verb} rules.yaml --agent {slug}" for verb in ("pull", "push"))
    return "\n".join([f"export INTERLOCK_URL={shlex.quote(site)}{key}", *commands])
