"""What an existing agent proposes to do: an intent with entities, or an OpenAI tool call."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from rules_app import engine, language

from .arguments import arguments_of, fields_by_argument, of_other_tools

# How many of the customer's latest messages a request keeps, for whoever has to approve it.
MAX_SAID = 6
MAX_SAID_LENGTH = 20_000


@dataclass(frozen=True)
class Proposal:
    """`refusal` says why it cannot be put to the table. `dropped` entities had no evidence.

    `said` are the customer's messages that led to it. With `is_call`, its entities were sent as this
    tool's arguments. Otherwise they are whatever was found in the customer's words.
    `inferred`: some of it rests on a model's reading alone.
    """

    intent: str
    entities: dict[str, Any] = field(default_factory=dict)
    refusal: str = ""
    dropped: dict[str, str] = field(default_factory=dict)
    confirm_effects: bool = False
    said: Sequence[str] = ()
    is_call: bool = False
    inferred: bool = False

    @property
    def message(self) -> str:
        return "\n".join(filter(None, self.said[-MAX_SAID:]))[-MAX_SAID_LENGTH:]


def from_tool_call(name: str, arguments: object, entities: dict[str, Any]) -> Proposal:
    """The name and arguments are a model's words, so a fault in them is a refusal and not an error."""
    try:
        if isinstance(arguments, str):
            arguments = engine.parse_json(arguments) if arguments.strip() else {}
        if not isinstance(arguments, dict):
            raise engine.InvalidValue("they are not a JSON object")
    except engine.InvalidValue as error:
        return Proposal(name, refusal=f"the arguments cannot be read: {error}")
    for key in arguments.keys() & entities.keys():
        if arguments[key] != entities[key]:
            return Proposal(
                name, refusal=f"the argument {engine.quote(key)} differs from the entity of that name"
            )
    return Proposal(name, entities | arguments)


def under_field_names(proposal: Proposal, catalog: engine.Catalog) -> Proposal:
    """A tool's call, with its arguments under the names of their fields."""
    fields = fields_by_argument(proposal.intent, catalog)
    entities: dict[str, Any] = {}
    for argument, value in proposal.entities.items():
        name = fields.get(argument, argument)
        if entities.setdefault(name, value) != value:
            refusal = f"{engine.quote(name)} is given twice, with different values"
            return Proposal(proposal.intent, refusal=refusal)
    return replace(proposal, entities=entities, is_call=True)


def texts_in(messages: list[dict[str, Any]]) -> tuple[list[str], list[str]]:
    """Of OpenAI messages, the user's and the tools'. What the assistant said is never evidence."""
    said, shown = (
        [text_of(one.get("content")) for one in messages if one["role"] == role] for role in ("user", "tool")
    )
    return said, shown


def with_evidence(proposal: Proposal, catalog: engine.Catalog, said: list[str], shown: list[Any]) -> Proposal:
    """Check the user's values against what they said, and the results that they were shown."""
    theirs = {
        n: v
        for n, v in proposal.entities.items()
        if n in catalog.fields and catalog.fields[n].source == "user"
    }
    _, dropped = language.check_evidence(catalog, theirs, None, said, shown)
    return replace(proposal, dropped=dropped, said=said)


def why_asked(proposal: Proposal, catalog: engine.Catalog, missing: Sequence[str]) -> str:
    """What was wrong with the values that were sent and still count as missing, for a model to mend."""
    reasons = []
    for name in missing:
        spec, value = catalog.fields.get(name), proposal.entities.get(name)
        if spec is None or spec.source != "user" or value is None:
            continue
        try:
            engine.check_value(spec, value)
            why = proposal.dropped.get(name)
        except engine.InvalidValue as error:
            why = str(error)
        reasons += [f"{engine.quote(spec.argument or name)}: {why}"] if why else []
    return str(engine.scrub("; ".join(reasons)))


def text_of(content: object) -> str:
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return str(engine.scrub("\n".join(text for text in texts if isinstance(text, str))))


def screen(proposal: Proposal, rulebook: engine.Rulebook) -> Proposal:
    """Refuse an unknown tool or argument, or another tool's argument, and resolve an alias.

    A tool may take a field of another source, or a rule's constant. Such an argument is known, and
    the engine ignores its value.
    """
    catalog = rulebook.catalog
    intent = catalog.aliases.get(proposal.intent, proposal.intent)
    refusal = proposal.refusal
    if engine.scrub(intent) != intent or (catalog.intents and intent not in catalog.intents):
        refusal = engine.unknown("tool", intent, catalog.aliases)
    elif not refusal:
        refusal = _wrong_arguments(proposal, rulebook, intent)
    entities = {name: value for name, value in proposal.entities.items() if name in catalog.fields}
    return replace(proposal, intent=engine.scrub(intent)[:200], entities=entities, refusal=refusal)


def _wrong_arguments(proposal: Proposal, rulebook: engine.Rulebook, intent: str) -> str:
    """To drop one could do more than was asked: cancel a whole trip, where one flight was named."""
    given = proposal.entities
    if wrong := given.keys() - rulebook.catalog.fields.keys():
        wrong -= {name for rule in rulebook.rules for name in rule.instruction.constants}
    if proposal.is_call:
        wrong |= of_other_tools(rulebook, intent, given)
    return "; ".join(
        engine.unknown("argument", name, arguments_of(rulebook, intent)) for name in sorted(wrong)[:5]
    )
