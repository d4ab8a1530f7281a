"""The adviser's model, and the one way in which it is asked."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from django.conf import settings

from rules_app import language
from rules_app.integrations.providers.services import endpoints
from rules_app.language.llm.model import Question
from rules_app.language.llm.schema import strict_object
from rules_app.language.understanding.model_answers import read_object
from rules_app.language.understanding.prompt import as_data
from rules_app.models.adviser import Adviser

T = TypeVar("T")


class Unanswered(Exception):
    """A model or a replaced step gave nothing usable. The message says why, and may be shown."""


def seconds_to_answer() -> float:
    """Nobody waits for the adviser, so it has longer than a turn."""
    return float(3 * settings.INTERLOCK_TURN_SECONDS)


def endpoints_named(provider: str, model: str) -> list[language.Endpoint]:
    """A provider that was chosen is never replaced by another, which may keep data on other terms."""
    chosen = [one for one in endpoints() if provider in ("", one.name)]
    if provider and not chosen:
        raise Unanswered(f"the provider {provider} is not in use")
    return [replace(one, model=model or one.model) for one in chosen]


class Asker:
    """Instructions go as the system's message. All else goes as one JSON value, which it cannot end."""

    def __init__(self, chosen: list[language.Endpoint]) -> None:
        self._endpoints = chosen
        self.model, self.tokens = "", 0

    @classmethod
    def of(cls, adviser: Adviser) -> "Asker | None":
        chosen = endpoints_named(adviser.provider, adviser.model) if adviser.uses_model else []
        return cls(chosen) if chosen else None

    def __call__(self, instructions: str, data: object) -> str:
        return self._ask(instructions, data, str, None)

    def structured(
        self, instructions: str, data: object, properties: dict[str, Any], read: Callable[[dict[str, Any]], T]
    ) -> T:
        """`read` raises `engine.InvalidValue` for an answer that will not do."""
        return self._ask(instructions, data, lambda text: read(_object(text)), strict_object(properties))

    def _ask(self, instructions: str, data: object, read: Callable[[str], T], schema: Any) -> T:
        message = {"role": "user", "content": as_data(data)}
        model = language.Model(self._endpoints, seconds_to_answer())
        outcome = model.ask(Question("advice", instructions, [message], read, schema, tries=2))
        kinds = ("input_tokens", "output_tokens", "reasoning_tokens")
        self.tokens += sum(attempt[kind] for attempt in model.attempts for kind in kinds)
        if outcome.value is None:
            raise Unanswered(outcome.failure)
        self.model = model.attempts[-1]["model"]
        return outcome.value


def _object(text: str) -> dict[str, Any]:
    """Words around it are ignored."""
    return read_object(text[text.find("{") : text.rfind("}") + 1])
