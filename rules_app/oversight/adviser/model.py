"""Choosing the adviser's model, and asking it a question."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from django.conf import settings

from rules_app import language
from rules_app.integrations.providers.services import endpoints
from rules_app.language.llm.json_text import as_data, read_object
from rules_app.language.llm.model import Question
from rules_app.language.llm.schema import strict_object
from rules_app.models.adviser import Adviser

T = TypeVar("T")


class Unanswered(Exception):
    """A model or a custom step returned nothing usable. The message says why, and is safe to show."""


def seconds_to_answer() -> float:
    """The time limit for one question. No customer is waiting, so it is longer than a turn's."""
    return float(3 * settings.INTERLOCK_TURN_SECONDS)


def endpoints_named(provider: str, model: str) -> list[language.Endpoint]:
    """The endpoints of the named provider, or of all providers if none is named.

    A named provider is never replaced by another, which may have different terms for keeping data.
    """
    chosen = [endpoint for endpoint in endpoints() if provider in ("", endpoint.name)]
    if provider and not chosen:
        raise Unanswered(f"the provider {provider} is not in use")
    return [replace(endpoint, model=model or endpoint.model) for endpoint in chosen]


class Asker:
    """Asks the adviser's model, and counts the tokens used.

    Instructions go in the system message. Everything else goes as one JSON value, which text inside it cannot
    break out of.
    """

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
        """Ask for a JSON object. `read` raises `engine.InvalidValue` if the answer is unusable."""
        return self._ask(instructions, data, lambda text: read(read_object(text)), strict_object(properties))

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
