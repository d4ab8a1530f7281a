"""Compiling actions, and the built-in ones."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..cel.expressions import Expression, ExpressionError, compile_expression
from ..parse.document import ActionSpec, LevelSpec, Reason, RunSpec
from ..problems import InvalidValue, Place, Problems, quote, unknown
from .changes import StateChange, compile_changes
from .display import readable
from .scope import Scope
from .templates import Template

REQUIREMENTS = ("confirmation", "approval")
# The connection that stands for a run's own browser.
BROWSER = "browser"


@dataclass(frozen=True)
class Precheck:
    expression: Expression
    message: Template


@dataclass(frozen=True)
class Action:
    """A compiled action.

    `shows` includes the fields that its confirmation question inserts. `needs` is every field that it cannot
    run without: its parameters, the shown and exclusive fields, and those in its path. `not_null` are the
    needed fields that must not be null, even if they are optional. `replies_with` is the reason that a
    built-in action gives.

    A sequence has `steps`. Its `spec` then includes what the steps declare, and `written` is the spec as its
    author wrote it.
    """

    name: str
    spec: ActionSpec
    effect: bool = False
    requires: tuple[str, ...] = ()
    shows: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    prechecks: tuple[Precheck, ...] = ()
    say: Mapping[str, Template] = field(default_factory=dict)
    replies_with: Reason | None = None
    not_null: tuple[str, ...] = ()
    steps: tuple["Action", ...] = ()
    written: ActionSpec | None = None
    approvers: int = 1
    success: Expression | None = None
    changes: tuple[StateChange, ...] | None = None  # None if it may change anything.
    identifies: Expression | None = None

    def succeeded(self, result: Any) -> bool | None:
        """Whether a result, as plain data, meets the action's `success` expression.

        Returns None if the action has no such expression, or if it gives neither true nor false for this
        result.
        """
        if self.success is None:
            return None
        try:
            verdict = self.success.evaluate(lambda name: result)
        except ExpressionError:
            return None
        return verdict if isinstance(verdict, bool) else None

    @property
    def parts(self) -> tuple["Action", ...]:
        """The action itself and, if it is a sequence, its steps."""
        return self, *self.steps

    @cached_property
    def spoken(self) -> tuple[str, ...]:
        """The names that its `say` messages, and those of its steps, insert."""
        return tuple(name for part in self.parts for message in part.say.values() for name in message.reads)

    def share_of(self, part: "Action", params: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters that one of its parts is sent: that part's own fields, and the rule's constants."""
        return {k: v for k, v in params.items() if k in part.spec.params or k not in self.spec.params}

    @cached_property
    def handles(self) -> tuple[str, ...]:
        """The parameters by which the browser finds an element. They tell a person nothing."""
        browses = self.spec.run and self.spec.run.connection == BROWSER
        return ("element", "fingerprint") if browses else ()

    @property
    def label(self) -> str:
        return self.spec.name or readable(self.name)

    @property
    def title(self) -> str:
        """Its written name in quotes, or else its id. Shadow marks are stored and matched by these words."""
        return f"“{self.spec.name}”" if self.spec.name else self.name

    @property
    def suggestible(self) -> bool:
        """Whether a model may suggest it without being flagged. A suggestion is never run."""
        return not self.effect if self.spec.suggestible is None else self.spec.suggestible

    @property
    def built_in(self) -> bool:
        return self.replies_with is not None


def demands(requires: Iterable[str], approvers: int) -> list[str]:
    """Requirements in words for a sentence, such as "approval by two people"."""
    return ["approval by two people" if name == "approval" and approvers > 1 else name for name in requires]


def check_level(name: str, spec: LevelSpec, problems: Problems) -> None:
    if "approvers" in spec.model_fields_set and "approval" not in spec.requires:
        problems.add(
            ("levels", name, "approvers"), "the level does not require approval; add it to `requires`"
        )


def _built_in(name: str, label: str, reason: Reason) -> tuple[str, Action]:
    return name, Action(name, ActionSpec(name=label, level="none"), replies_with=reason)


BUILT_IN_ACTIONS = dict(
    [
        _built_in("ACT_SEND_MESSAGE", "Send a message", "matched"),
        _built_in("ACT_REFUSE", "Refuse", "refused"),
        _built_in("ACT_HANDOFF", "Hand off to staff", "handed_off"),
        _built_in("ACT_RETURN", "Return values", "matched"),
    ]
)


def compile_action(
    name: str, spec: ActionSpec, levels: Mapping[str, LevelSpec | None], scope: Scope, problems: Problems
) -> Action:
    place = ("actions", name)
    if name in BUILT_IN_ACTIONS:
        problems.add(place, "this action is built in and cannot be declared; remove it or rename it")
    if name.startswith("ASK_"):
        problems.add(place, "names that start with `ASK_` ask for a field; rename this action")
    if spec.level not in levels:
        problems.add((*place, "level"), unknown("level", spec.level, levels))
    for key in ("params", "shows", "needs", "exclusive"):
        for used in getattr(spec, key):
            with problems.at(*place, key):
                scope.field(used)
    with problems.at(*place, "params"):
        if not spec.steps:
            _check_arguments(spec.params, scope)
    say = {}
    for key, source in spec.say.to_data().items():
        with problems.at(*place, "say", key):
            say[key] = scope.text(source)
    success = None
    with problems.at(*place, "success"):
        success = _over_result(spec.success, 'result.state == "refunded"', scope) if spec.success else None
    confirmed = say["confirm"].reads if "confirm" in say else ()
    in_path = _check_run(spec.run, (*place, "run"), scope, problems) if spec.run else ()
    level = levels.get(spec.level) or LevelSpec(effect=True)
    identifies = None
    with problems.at(*place, "identifies"):
        identifies = _identifies(spec.identifies, level, scope) if spec.identifies else None
    changes = None
    if spec.changes is not None:
        changes = compile_changes(spec.changes, (*place, "changes"), scope, problems)
        if changes and not level.effect:
            problems.add((*place, "changes"), "its level has no effect; remove this, or choose one that has")
    shows = [used for used in dict.fromkeys((*spec.shows, *confirmed)) if used in scope.fields]
    needs = dict.fromkeys((*spec.params, *shows, *spec.needs, *spec.exclusive, *in_path))
    return Action(
        name,
        spec,
        effect=level.effect,
        requires=tuple(level.requires),
        approvers=level.approvers,
        shows=tuple(shows),
        needs=tuple(needs),
        prechecks=_prechecks(spec, place, scope, problems),
        say=say,
        not_null=tuple(dict.fromkeys((*spec.needs, *in_path))),
        success=success,
        changes=changes,
        identifies=identifies,
    )


def _over_result(source: str, example: str, scope: Scope) -> Expression:
    expression = compile_expression(source, {"result": False}, {}, scope.timezone)
    if not expression.reads:
        raise InvalidValue(f"it must read `result`, as in `{example}`")
    return expression


def _identifies(source: str, level: LevelSpec, scope: Scope) -> Expression:
    subject = next((spec for spec in scope.fields.values() if spec and spec.subject), None)
    if subject is None or subject.source != "context" or subject.type not in ("string", "integer", "number"):
        raise InvalidValue(
            "no field can hold the customer; give a text or number field `from: context` and `subject: true`"
        )
    if level.effect:
        raise InvalidValue(
            "only an action with no effect can identify the customer, since its result is withheld if it "
            "names someone else"
        )
    return _over_result(source, "result.user_id", scope)


def _check_arguments(params: list[str], scope: Scope) -> None:
    senders: dict[str, str] = {}
    for name in params:
        argument = (spec.argument if (spec := scope.fields.get(name)) else "") or name
        if (other := senders.setdefault(argument, name)) != name:
            raise InvalidValue(
                f"{quote(other)} and {quote(name)} are both sent as {quote(argument)}; keep one"
            )


def _prechecks(spec: ActionSpec, place: Place, scope: Scope, problems: Problems) -> tuple[Precheck, ...]:
    compiled = []
    for number, precheck in enumerate(spec.prechecks, 1):
        with problems.at(*place, "prechecks", str(number)):
            message = scope.text(precheck.message or "Sorry, that can't be done right now.")
            compiled.append(Precheck(scope.expression(precheck.expr), message))
    return tuple(compiled)


def _check_run(run: RunSpec, place: Place, scope: Scope, problems: Problems) -> tuple[str, ...]:
    """Check an action's `run`, and return the fields that its path reads."""
    with problems.at(*place):
        if run.python and not run.connection and not run.paths:
            return ()
        if run.python or not run.connection or len(run.paths) != 1:
            raise InvalidValue("give a `connection` and one method with its path, or only `python`")
        (path,) = run.paths.values()
        reads = scope.path(path).reads
        for name in reads:
            scope.field(name)
        return reads
    return ()
