"""The shape of a rulebook document, as pydantic models. `compile` checks the references between parts."""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from ..problems import InvalidValue, quote
from .plain import FLAG_WORDS, Unquoted, check_plain, check_text
from .translations import as_one_text, by_language

MAX_NAME_LENGTH = 100
MAX_ALIAS_LENGTH = 500
# The `argument` of a field that holds all the arguments which a tool takes but does not list.
OTHER_ARGUMENTS = "*"
HTTP_METHODS = ("get", "post", "put", "patch", "delete")
NAMED_SECTIONS = ("intents", "lookups", "fields", "tables", "levels", "actions", "finding_kinds")
LISTED_SECTIONS = ("rules", "invariants", "scenarios", "scoring", "policy")


def _text(value: object) -> str:
    if value is None:
        raise InvalidValue("it has no value; write one, or remove the key")
    if not isinstance(value, str):
        raise InvalidValue(f"expected text, not {quote(value)}; put it in quotes")
    return check_text(value)


def _message(value: object) -> str:
    if isinstance(value, dict):
        return as_one_text(value)
    by_language(text := _text(value))
    return text


def check_name(value: object, longest: int = MAX_NAME_LENGTH) -> str:
    name = str(value) if type(value) is int else _text(value)
    if not name or name != name.strip() or not name.isprintable() or len(name) > longest:
        raise InvalidValue(
            f"{quote(name)} cannot be a name; use 1 to {longest} printable characters, "
            "with no space at either end"
        )
    return name


def _flag(value: object) -> bool:
    if isinstance(value, Unquoted) and value.lower() in FLAG_WORDS:
        return FLAG_WORDS[value.lower()]
    if not isinstance(value, bool):
        raise InvalidValue(f"expected `true` or `false` without quotes, not {quote(value)}")
    return value


def _share(value: object) -> int | Decimal:
    number = check_plain(value)
    if isinstance(number, bool) or not isinstance(number, int | Decimal) or not 0 <= number <= 1:
        raise InvalidValue(f"expected a number from 0 to 1, not {quote(value)}")
    return number


def _approvers(value: object) -> int:
    number = check_plain(value)
    if type(number) is not int or number not in (1, 2):
        raise InvalidValue(f"expected 1 or 2, not {quote(value)}")
    return number


Text = Annotated[str, BeforeValidator(_text)]
Message = Annotated[str, BeforeValidator(_message)]
Name = Annotated[str, BeforeValidator(check_name)]
Alias = Annotated[str, BeforeValidator(lambda value: check_name(value, MAX_ALIAS_LENGTH))]
Flag = Annotated[bool, BeforeValidator(_flag)]
Approvers = Annotated[int, BeforeValidator(_approvers)]
Whole = Annotated[int, BeforeValidator(check_plain)]
Points = Annotated[Whole, Field(ge=-1_000_000, le=1_000_000)]
Evidence = Literal["user", "shown", "derived", "none"]
Combine = Literal["first", "sum", "count", "list", "least", "greatest"]
Requirement = Literal["confirmation", "approval"]
Outcome = Literal["execute", "hold", "ask", "reply"]
Reason = Literal[
    "matched",
    "refused",
    "handed_off",
    "no_match",
    "missing_value",
    "state_unavailable",
    "low_confidence",
    "model_unavailable",
    "precheck_failed",
    "step_limit",
    "paused",
]


class Spec(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)

    def to_data(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True)


class FallbackSpec(Spec):
    content: Message = "Sorry, I can't help with that."
    clarify: Flag = False


class WorkflowSpec(Spec):
    """A scan's limits: which scored items go to the model, and how many of each item's messages."""

    threshold: Points = 1
    max_items: Annotated[Whole, Field(ge=1, le=1000)] = 20
    token_budget: Annotated[Whole, Field(ge=1, le=2_000_000)] = 20_000
    last_messages: Annotated[Whole, Field(ge=1, le=1000)] = 30


class Settings(Spec):
    format: Annotated[Literal[1], BeforeValidator(check_plain)] = 1
    name: Text = ""
    description: Text = ""
    timezone: Text = "UTC"
    history_days: Annotated[int, BeforeValidator(check_plain), Field(ge=1, le=366)] = 31
    confidence_threshold: Annotated[Any, BeforeValidator(_share)] = Decimal("0.5")
    own_question_counts: Flag = False
    yes_phrases: list[Text] = []
    no_phrases: list[Text] = []
    workflow: WorkflowSpec = WorkflowSpec()
    fallback: FallbackSpec = FallbackSpec()


class IntentSpec(Spec):
    label: Text = ""
    description: Text = ""
    aliases: list[Alias] = []
    examples: list[Text] = []


def _type_shorthand(value: object) -> object:
    return {"type": value} if isinstance(value, str) else value


class TypeSpec(Spec):
    """The type of a field, or of a part of one. A part with no `evidence` takes that of what holds it."""

    type: Literal["string", "enum", "boolean", "integer", "number", "date", "list", "object", "any"]
    values: list[Text] = []
    items: "Annotated[TypeSpec | None, BeforeValidator(_type_shorthand)]" = None
    properties: "dict[Name, Annotated[TypeSpec, BeforeValidator(_type_shorthand)]] | None" = None
    open: Flag = False
    alternatives: "dict[Name, Annotated[TypeSpec, BeforeValidator(_type_shorthand)]] | None" = None
    optional: Flag = False
    pattern: Text = ""
    unit: Literal["plain", "cents", "count"] = "plain"
    evidence: Evidence | None = None
    description: Text = ""

    @property
    def is_scalar(self) -> bool:
        return self.type not in ("list", "object", "any")

    @property
    def parts(self) -> "dict[str, TypeSpec]":
        """A list's item, an object's properties, or the alternatives."""
        return {"item": self.items} if self.items else self.properties or self.alternatives or {}

    @property
    def is_choice(self) -> bool:
        return self.type in ("boolean", "enum")

    @property
    def is_ordered(self) -> bool:
        return self.type in ("integer", "number", "date")


class FieldSpec(TypeSpec):
    source: Literal["user", "context", "state"] = Field(alias="from")
    label: Text = ""
    expr: Text = ""
    evidence: Evidence = "user"
    ask: Message = ""
    labels: Text = ""
    implied: Text = ""
    sensitive: Flag = False
    subject: Flag = False
    argument: Text = ""
    sends_null: Flag = False
    nullable: Flag = False
    formerly: list[Name] = []


class LookupSpec(Spec):
    connection: Text = ""
    get: Text = ""
    post: Text = ""
    body: Annotated[dict[str, Any], BeforeValidator(check_plain)] = {}
    tool: Text = ""
    arguments: Annotated[dict[str, Any], BeforeValidator(check_plain)] = {}
    not_found: Text = ""
    each: Text = ""
    description: Text = ""
    sample: Annotated[Any, BeforeValidator(check_plain)] = None


class LevelSpec(Spec):
    effect: Flag
    requires: list[Requirement] = []
    approvers: Approvers = 1
    description: Text = ""


class PrecheckSpec(Spec):
    expr: Text
    message: Message = ""
    cites: list[Name] = []


class RunSpec(Spec):
    connection: Text = ""
    get: Text = ""
    post: Text = ""
    put: Text = ""
    patch: Text = ""
    delete: Text = ""
    python: Text = ""

    @property
    def paths(self) -> dict[str, str]:
        return {method: path for method in HTTP_METHODS if (path := getattr(self, method))}


class SaySpec(Spec):
    confirm: Message = ""
    done: Message = ""
    failed: Message = ""


class ActionSpec(Spec):
    name: Text = ""
    description: Text = ""
    level: Name
    steps: list[Name] = []
    params: list[Name] = []
    shows: list[Name] = []
    needs: list[Name] = []
    idempotent: Flag = False
    hands_off: Flag = False
    free_reads: Flag = False
    suggestible: Flag | None = None
    exclusive: list[Name] = []
    prechecks: list[PrecheckSpec] = []
    tool: Text = ""
    run: RunSpec | None = None
    success: Text = ""
    changes: dict[Text, Text] | None = None
    identifies: Text = ""
    say: SaySpec = SaySpec()
    reword: Flag = False
    imported: list[Text] = []
    formerly: list[Name] = []


class OverrideSpec(Spec):
    """Marks a rule as meant to win over a later one. `stamp` is a hash of both rules at that time."""

    rule: Name
    reason: Text
    stamp: Text


class RuleSpec(Spec):
    id: Name
    name: Text = ""
    description: Text = ""
    when: dict[str, Any] = {}
    action: Name
    params: dict[Name, Any] = {}
    confirm: Flag = False
    approval: Flag = False
    approvers: Approvers = 1
    fallback: Text = ""
    stage: Text = ""
    disabled: Flag = False
    overrides: list[OverrideSpec] = []
    cites: list[Name] = []


class ValueRowSpec(Spec):
    id: Name = ""
    name: Text = ""
    description: Text = ""
    when: dict[str, Any] = {}
    value: Any
    disabled: Flag = False


class TableSpec(Spec):
    """A value table. `value` is short for one row with no cells. `type` is that of a row's value."""

    label: Text = ""
    description: Text = ""
    type: Literal["string", "enum", "boolean", "integer", "number", "date"]
    values: list[Text] = []
    optional: Flag = False
    combine: Combine = "first"
    value: Any = None
    rows: list[ValueRowSpec] = []
    cites: list[Name] = []
    formerly: list[Name] = []


class ClauseSpec(Spec):
    """A clause of the written policy. `set_aside` says why no rule can enforce it.

    `was` is an earlier wording, kept until someone confirms that what cites the clause still fits it.
    `confirmed` is a hash of the wording that was last confirmed. A `withdrawn` clause has left the policy,
    and stays only because it is still cited.
    """

    id: Name
    heading: Text = ""
    text: Text
    set_aside: Text = ""
    was: Text = ""
    confirmed: Text = ""
    withdrawn: Flag = False


class ScoreRowSpec(Spec):
    id: Name
    name: Text = ""
    description: Text = ""
    when: dict[str, Any] = {}
    points: Points
    disabled: Flag = False


class FindingKindSpec(Spec):
    name: Text = ""
    instruction: Text
    written_by: Literal["me", "others", "anyone"]


class InvariantSpec(Spec):
    name: Text = ""
    when: dict[str, Any] = {}
    never: list[Name] = []
    action: Text = ""
    requires: list[Requirement] = []


class ExpectSpec(Spec):
    """What a scenario expects. Only the keys that are written are compared, so null is an expectation too."""

    rule: Name | None = None
    outcome: Outcome | None = None
    action: Name | None = None
    params: dict[Name, Any] | None = None
    requires: list[Requirement] | None = None
    reason: Reason | None = None
    missing: list[Name] | None = None

    def to_data(self) -> dict[str, Any]:
        return self.model_dump(exclude_unset=True)


class CaseSpec(Spec):
    given: dict[str, Any] = {}
    expect: ExpectSpec = ExpectSpec()

    def to_data(self) -> dict[str, Any]:
        expect = self.expect.to_data()
        return super().to_data() | ({"expect": expect} if expect else {})


class TurnSpec(CaseSpec):
    """One turn of a conversation scenario.

    `given` is what was understood from `message`. `confirmed` means that the customer said yes to the turn's
    hold. `identified` is the customer whom the result of the turn's action named.
    """

    message: Text = ""
    confidence: Annotated[Any, BeforeValidator(_share)] = 1
    confirmed: Flag = False
    identified: Text = ""

    def to_data(self) -> dict[str, Any]:
        return ({"message": self.message} if self.message else {}) | super().to_data()


class ScenarioSpec(CaseSpec):
    name: Text = ""
    description: Text = ""
    turns: list[TurnSpec] = []

    def to_data(self) -> dict[str, Any]:
        data = super().to_data() | ({"turns": [turn.to_data() for turn in self.turns]} if self.turns else {})
        return {key: data[key] for key in ("name", "description", "given", "expect", "turns") if key in data}


SECTION_SPECS: dict[str, type[Spec]] = {
    "intents": IntentSpec,
    "lookups": LookupSpec,
    "fields": FieldSpec,
    "tables": TableSpec,
    "levels": LevelSpec,
    "actions": ActionSpec,
    "rules": RuleSpec,
    "invariants": InvariantSpec,
    "scenarios": ScenarioSpec,
    "scoring": ScoreRowSpec,
    "finding_kinds": FindingKindSpec,
    "policy": ClauseSpec,
}
