"""Updates an action to match its tool's definition, keeping the edits that people have made."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import quote as percent_encode

from rules_app import engine
from rules_app.engine import quote

from .evidence import keep_needs, proposed
from .fields import add_field, identifier, is_used, sent_by, shared_field
from .fingerprints import ENDPOINT, SHAPE_KEYS, as_stored, prints_of, shape_print, stored_prints
from .tool import VALUE, Argument, Data, Tool


@dataclass(frozen=True)
class Import:
    """The state of one import. `tools` has the tools that already have an action, by the action's name.

    With `check_each_change`, the rulebook is compiled after each change of a type, which is slow.
    """

    document: Data
    tools: Mapping[str, Tool]
    check_each_change: bool


class Binding:
    """Updates one action from one tool, and collects `notes` for the preview."""

    def __init__(self, tool: Tool, name: str, batch: Import) -> None:
        self.tool, self.name, self.batch, self.document = tool, name, batch, batch.document
        self.action: Data = self.document["actions"][name]
        self.before, self.after = stored_prints(self.action), prints_of(tool)
        self.is_handwritten = name in batch.tools and not self.before
        self.notes: list[str] = []

    @property
    def sent(self) -> dict[str, str]:
        return sent_by(self.action, self.document)

    def update(self, connection: str) -> None:
        for argument in self.tool.arguments:
            if argument.name not in self.before:
                self.add(argument)
            elif self.before[argument.name] != self.after[argument.name] and argument.name in self.sent:
                self.change(argument)
        if run := self.action.get("run"):
            has_moved = self.before.get(ENDPOINT, self.after[ENDPOINT]) != self.after[ENDPOINT]
            connection = run.get("connection", "") if has_moved else ""
        if connection and self.tool.endpoint:
            self.set_endpoint(connection)
        for name, field in self.sent.items():
            if name not in self.after and name in self.before:
                self.remove(name, field)
            elif name not in self.after:
                self.notes.append(f"Its action sends {quote(name)}, which the tool does not take.")
        self.action["imported"] = as_stored(self.after)

    def add(self, argument: Argument) -> None:
        name, fields = quote(argument.name), self.document["fields"]
        rules = (rule for rule in self.document["rules"] if rule["action"] == self.name)
        if field := self.sent.get(argument.name):
            if field not in fields or shape_print(fields[field]) != self.after[argument.name].shape:
                self.notes.append(
                    f"The tool takes {name} as {_describe_type(argument.spec)}. Its field is kept as it was."
                )
        elif any(argument.name in rule.get("params", ()) for rule in rules):
            self.notes.append(f"{name} is left to the rules that set it.")
        elif self.is_handwritten and not argument.required:
            self.notes.append(f"{name} is optional, and its action still does not send it.")
        else:
            field = shared_field(argument, self.document) or add_field(self.tool, argument, self.document)
            self.action.setdefault("params", []).append(field)
            if argument.shape.secret:
                fields[field]["sensitive"] = True
            self.explain(argument, field)
        if field:
            self.set_limits(argument, field)

    def explain(self, argument: Argument, field: str) -> None:
        name, source = quote(argument.name), self.document["fields"][field]["from"]
        if field != argument.name:
            namesakes = {argument.name, identifier(argument.name)} & self.document["fields"].keys() - {field}
            warning = "".join(f" Rules on {quote(other)} do not see it." for other in sorted(namesakes))
            self.notes.append(f"{name} is the field {quote(field)}.{warning}")
        if source != "user":
            self.notes.append(f"{name} comes from {source}, whatever the model says.")
        elif re.fullmatch(r"(customer|user|account|member|tenant).?id", argument.name, re.IGNORECASE):
            self.notes.append(f"{name} comes from the model. If your program knows it, take it from context.")

    def change(self, argument: Argument) -> None:
        field, then, now = self.sent[argument.name], self.before[argument.name], self.after[argument.name]
        spec = self.document["fields"].get(field, {})
        if then.shape != now.shape and shape_print(spec) != now.shape:
            change = f"The tool now takes {quote(argument.name)} as {_describe_type(argument.spec)}"
            if shape_print(spec) != then.shape:
                self.notes.append(f"{change}. Its field was edited here, and is kept as it was.")
            elif obstacle := self.retype(argument, field):
                self.notes.append(
                    f"{change}, but {obstacle}. Nothing was changed: fix that, and import again."
                )
                self.after[argument.name] = then
                return
        self.set_limits(argument, self.sent[argument.name])

    def retype(self, argument: Argument, field: str) -> str:
        """Changes a field to the argument's new type. Returns the reason if that cannot be done."""
        fields = self.document["fields"]
        old = fields[field]
        settings = {key: value for key, value in old.items() if key not in (*SHAPE_KEYS, "unit", "evidence")}
        if not self.is_shared(argument, field):
            fields[field] = proposed(argument) | settings
            keep_needs(old, fields[field])
            try:
                if self.batch.check_each_change:
                    engine.build(self.document)
            except engine.InvalidRulebook as error:
                fields[field] = old
                return f"that breaks {error.problems[0]}"
            return ""
        # A rule that tests the old field would no longer see this tool's value.
        if is_used(field, self.document | {"actions": {}, "scenarios": []}):
            return f"other tools share its field, {quote(field)}, and rules or expressions read it"
        settings.pop("formerly", None)
        own = add_field(self.tool, argument, self.document, settings)
        keep_needs(old, fields[own])
        self.action |= engine.rename({"actions": {self.name: self.action}}, "fields", field, own)["actions"][
            self.name
        ]
        self.explain(argument, own)
        return ""

    def is_shared(self, argument: Argument, field: str) -> bool:
        """Whether another action sends the field, and is not changing to the same type."""
        wanted = self.after[argument.name].shape
        for name, action in self.document["actions"].items():
            if field in action.get("params", ()):
                arguments = self.batch.tools[name].arguments if name in self.batch.tools else []
                if not any(
                    other.name == argument.name and shape_print(other.spec) == wanted for other in arguments
                ):
                    return True
        return False

    def set_limits(self, argument: Argument, field: str) -> None:
        """Replaces the prechecks that enforce an argument's limits.

        They are recognised by the start of their message, so one that a person has reworded is left alone.
        """
        self.drop_limits(argument.name)
        checks = self.action["prechecks"]
        absent = f"{field} == null || " * bool(self.document["fields"].get(field, {}).get("optional"))
        for limit in argument.shape.limits:
            expr = absent + limit.expr.replace(VALUE, field)
            if not (field.isascii() and field.isidentifier()):
                self.notes.append(f"It is not checked that {limit.words}: no expression can read its field.")
            elif all(check["expr"] != expr for check in checks):
                checks.append(
                    {
                        "expr": expr,
                        "message": f"{_precheck_prefix(argument.name)}{_escape_braces(limit.words)}.",
                    }
                )

    def drop_limits(self, argument: str) -> None:
        checks = self.action.get("prechecks", [])
        self.action["prechecks"] = [
            c for c in checks if not c.get("message", "").startswith(_precheck_prefix(argument))
        ]

    def remove(self, argument: str, field: str) -> None:
        self.action["params"].remove(field)
        self.drop_limits(argument)
        if field not in self.document["fields"] or is_used(field, self.document):
            self.notes.append(f"{quote(argument)} is no longer sent. Its field is still in use, and is kept.")
        else:
            del self.document["fields"][field]

    def set_endpoint(self, connection: str) -> None:
        endpoint, sent = self.tool.endpoint, self.sent
        assert endpoint
        query = "&".join(
            f"{percent_encode(endpoint.renamed.get(name, name), safe='')}={{{name}}}"
            for name in endpoint.query
        )
        path = endpoint.path + ("&" if "?" in endpoint.path else "?") * bool(query) + query
        path = re.sub(r"\{([^{}]+)\}", lambda found: f"{{{sent.get(found[1], found[1])}}}", path)
        run, obstacle = {"connection": connection, endpoint.method: path}, endpoint.obstacle
        fields = {name: {"type": "string", "from": "user"} for name in sent.values() if name != "intent"}
        try:
            engine.build({"fields": fields, "actions": {"A": {"level": "none", "run": run}}, "rules": []})
        except engine.InvalidRulebook as error:
            obstacle = obstacle or error.problems[0].message
        self.action.pop("run", None)
        if obstacle:
            self.notes.append(f"Only your own code can run it, since {obstacle}.")
        else:
            self.action["run"] = run


def _escape_braces(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")


def _precheck_prefix(argument: str) -> str:
    return f"The tool does not accept this value of {_escape_braces(argument)}: "


def _describe_type(spec: Data) -> str:
    detail = ", ".join(spec.get("values") or spec.get("properties") or ()) or spec.get("pattern", "")
    return "an optional " * bool(spec.get("optional")) + quote(spec["type"] + f" ({detail})" * bool(detail))
