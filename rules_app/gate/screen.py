"""The first stage: reading what an agent proposes, and refusing an unknown tool or argument."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

from rules_app import engine, language

from .arguments import arguments_of, fields_by_argument, of_other_tools, with_others_gathered

# How many of the customer's latest messages a request keeps, for an approver to read.
MAX_SAID = 6
MAX_SAID_LENGTH = 20_000

REQUESTER_KEYS = ("requested_by", "requester")


@dataclass(frozen=True)
class Exchange:
    """The customer's latest `turn`, the assistant's `question` before it, and the customer's messages
    `before`.

    Messages that the customer sent in a row are one turn. Text that the assistant wrote between its tool
    calls is not part of the question, since many agents never show it.
    """

    before: list[str]
    question: str
    turn: list[str]

    @classmethod
    def last_of(cls, messages: list[dict[str, Any]]) -> "Exchange":
        spoken = (one for one in messages if one["role"] in ("user", "assistant", "tool"))
        before, turn, delivered = list[str](), list[str](), set[str]()
        asked: list[dict[str, Any]] = []
        question: list[dict[str, Any]] = []
        for role, run in groupby(spoken, lambda one: one["role"]):
            group = list(run)
            if role == "user":
                # A message that is delivered again was written before this question was asked.
                ids = {f"{one['id']} {one.get('content')}" for one in group if one.get("id")}
                asked = [] if ids & delivered else question
                before += turn
                turn = [text_of(one.get("content")) for one in group]
                delivered |= ids
            question = group if role == "assistant" else []
        return cls(before, "\n".join(text_of(one.get("content")) for one in asked), turn)

    @property
    def words(self) -> str:
        """The text of the turn, or "" if it is too long to be an answer."""
        words = "\n".join(self.turn)
        return words if words.strip() and len(words) <= MAX_SAID_LENGTH else ""


@dataclass(frozen=True)
class Proposal:
    """What an agent proposes to do: an intent with entities, or a tool with arguments (`is_call`).

    `refusal` says why it cannot be put to the table. `dropped` says why entities were not accepted.
    `said` are the customer's messages that led to it. `confirm_effects` and `inferred` are as in
    `engine.Situation`. `confidence` is that of the understanding; a tool call has none. `exchange` is
    the last question and answer, if the caller sent its messages.
    """

    intent: str
    entities: dict[str, Any] = field(default_factory=dict)
    refusal: str = ""
    dropped: dict[str, str] = field(default_factory=dict)
    confirm_effects: bool = False
    said: Sequence[str] = ()
    is_call: bool = False
    inferred: bool = False
    confidence: object = None
    language: str = ""  # The customer's, if it is known.
    exchange: Exchange | None = None

    @property
    def message(self) -> str:
        return "\n".join(filter(None, self.said[-MAX_SAID:]))[-MAX_SAID_LENGTH:]


@dataclass(frozen=True)
class ScreenedCall:
    """A call as its request keeps it, with only the entities and context that the rulebook declares.

    `conversation` is the rulebook's variable of that name. `message` has the customer's words that led to
    the call, a line or more for each message. `requesters` are the people for whom it says it was made.
    """

    intent: str | None
    entities: dict[str, Any]
    context: dict[str, Any]
    conversation: dict[str, Any]
    message: str = ""
    requesters: list[str] = field(default_factory=list)
    dropped: dict[str, str] = field(default_factory=dict)
    run_step: int = 0
    language: str = ""

    def subject(self, catalog: engine.Catalog, facts: Mapping[str, Any]) -> Any:
        """The customer's id, from `facts` if the table read it, and otherwise from the context."""
        return facts.get(catalog.subject or "", self.context.get(catalog.subject or ""))


def context_names(catalog: engine.Catalog) -> list[str]:
    """The keys of a call's context that the gate reads. It ignores any other."""
    return [*catalog.context_fields, *REQUESTER_KEYS]


def requesters_in(context: Mapping[str, Any], *named: object) -> list[str]:
    """The people for whom a call says it is made. The context need not declare these keys as fields."""
    names = (*named, *map(context.get, REQUESTER_KEYS))
    texts = (engine.scrub(str(name))[:254].strip() for name in names if isinstance(name, str | int))
    return list(dict.fromkeys(filter(None, texts)))


def read_arguments(arguments: object) -> dict[str, Any]:
    """A tool call's arguments, which may be JSON text. Raises `engine.InvalidValue`."""
    if isinstance(arguments, str):
        arguments = engine.parse_json(arguments) if arguments.strip() else {}
    if not isinstance(arguments, dict):
        raise engine.InvalidValue("they are not a JSON object")
    return arguments


def from_tool_call(name: str, arguments: object, entities: dict[str, Any]) -> Proposal:
    """Read an OpenAI tool call. A model wrote it, so a fault in it is a refusal and not an error."""
    try:
        arguments = read_arguments(arguments)
    except engine.InvalidValue as error:
        return Proposal(name, refusal=f"the arguments cannot be read: {error}")
    for key in arguments.keys() & entities.keys():
        if arguments[key] != entities[key]:
            return Proposal(
                name, refusal=f"the argument {engine.quote(key)} differs from the entity of that name"
            )
    return Proposal(name, entities | arguments)


def under_field_names(proposal: Proposal, catalog: engine.Catalog) -> Proposal:
    """Mark a proposal as a tool call, and rename its arguments to their fields' names."""
    fields = fields_by_argument(proposal.intent, catalog)
    entities: dict[str, Any] = {}
    for argument, value in with_others_gathered(proposal.entities, fields, catalog).items():
        name = fields.get(argument, argument)
        if entities.setdefault(name, value) != value:
            refusal = f"{engine.quote(name)} is given twice, with different values"
            return Proposal(proposal.intent, refusal=refusal)
    return replace(proposal, entities=entities, is_call=True)


def texts_in(messages: list[dict[str, Any]]) -> tuple[list[str], list[Any], list[str]]:
    """The texts of the user's, of the tools' and of the assistant's messages.

    A result comes with its call's arguments, if they are known.
    """
    said, told = (
        [text_of(message.get("content")) for message in messages if message["role"] == role]
        for role in ("user", "assistant")
    )
    results = (
        (text_of(one.get("content")), one.get("arguments")) for one in messages if one["role"] == "tool"
    )
    shown = [language.Answered(text, arguments) if arguments else text for text, arguments in results]
    return said, shown, told


def with_evidence(
    proposal: Proposal,
    catalog: engine.Catalog,
    said: list[str],
    shown: list[Any],
    told: Sequence[str] = (),
    now: datetime | None = None,
) -> Proposal:
    """Drop the user's values that are neither in what they `said` nor in the results they were `shown`.

    What the assistant `told` them is no evidence, but may name a fee. `now` gives "tomorrow" its meaning.
    """
    from_user = {
        n: v
        for n, v in proposal.entities.items()
        if n in catalog.fields and catalog.fields[n].source == "user"
    }
    now = now and now.astimezone(ZoneInfo(catalog.settings.timezone))
    _, dropped = language.check_evidence(catalog, from_user, None, said, shown, told=told, now=now)
    return replace(proposal, dropped=dropped, said=said)


def why_asked(proposal: Proposal, catalog: engine.Catalog, missing: Sequence[str]) -> str:
    """Why values that were sent still count as missing, so that a model can correct them."""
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

    A tool may have an argument that is a `context` or `state` field, or a rule's constant. That is not
    refused, and the engine ignores its value. A call that can only make a free read keeps the values that
    had no evidence.
    """
    catalog = rulebook.catalog
    intent = catalog.aliases.get(proposal.intent, proposal.intent)
    refusal = proposal.refusal
    if engine.scrub(intent) != intent or (catalog.intents and intent not in catalog.intents):
        refusal = engine.unknown("tool", intent, catalog.aliases)
    elif not refusal:
        refusal = _wrong_arguments(proposal, rulebook, intent)
    entities = {name: value for name, value in proposal.entities.items() if name in catalog.fields}
    is_free = (
        proposal.dropped
        and proposal.is_call
        and not refusal
        and not rulebook.reads_for(intent).needs_evidence
    )
    dropped = {} if is_free else proposal.dropped
    return replace(
        proposal, intent=engine.scrub(intent)[:200], entities=entities, refusal=refusal, dropped=dropped
    )


def _wrong_arguments(proposal: Proposal, rulebook: engine.Rulebook, intent: str) -> str:
    """The refusal for any wrong argument. Ignoring one could do too much, such as cancel a whole trip."""
    given = proposal.entities
    if wrong := given.keys() - rulebook.catalog.fields.keys():
        wrong -= {name for rule in rulebook.rules for name in rule.instruction.constants}
    if proposal.is_call:
        wrong |= of_other_tools(rulebook, intent, given)
    return "; ".join(
        engine.unknown("argument", name, arguments_of(rulebook, intent)) for name in sorted(wrong)[:5]
    )
