"""Asking a model a question, with retries and fallback endpoints, under one deadline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rules_app.engine import InvalidValue, scrub
from rules_app.health import note_call

from ..text import clip
from .completions import Completion, read_completion, retry_after, was_cut
from .endpoints import Endpoint, dialect_of, remember

if TYPE_CHECKING:
    from .transport import Response

T = TypeVar("T")

MAX_RETRIES = 2
MAX_RAW = 8000
BACKOFF_SECONDS = 0.2
LEAST_SECONDS = 0.05
# The deadline in a background job, where no customer is waiting for the answer.
JOB_SECONDS = 240

_SHORTEST_KEY = 4
_TEXT_KEYS = ("raw", "problem")


@dataclass(frozen=True)
class Question(Generic[T]):
    """A prompt, and the function that reads the answer. Each endpoint has `tries` to answer well.

    `read` raises `InvalidValue` for a malformed answer. That error's message is added to the next try's
    instructions, so it must not repeat any of the answer.
    """

    purpose: str
    instructions: str
    messages: list[dict[str, str]]
    read: Callable[[str], T]
    schema: dict[str, Any] | None = None
    tries: int = 1


@dataclass
class Outcome(Generic[T]):
    value: T | None = None
    malformed: int = 0
    failure: str = ""


class _EndpointFailed(Exception):
    """The endpoint cannot be used again in this turn."""


class Model:
    """The endpoints for one turn, which are tried in order.

    The deadline runs from when this object is created. `attempts` records every request, without API keys.
    """

    def __init__(self, endpoints: Sequence[Endpoint], seconds: float) -> None:
        from . import transport

        transport.start()
        self._post = transport.post
        self.endpoints = tuple(endpoints)
        self.attempts: list[dict[str, Any]] = []
        self._deadline = monotonic() + seconds
        self._failed: dict[Endpoint, str] = {}

    @property
    def seconds_left(self) -> float:
        return max(0.0, self._deadline - monotonic())

    def ask(self, question: Question[T]) -> Outcome[T]:
        """Returns the first answer that `question.read` accepts, or why there was none."""
        outcome: Outcome[T] = Outcome()
        failures = []
        for place, endpoint in enumerate(self.endpoints):
            problem = self._failed.get(endpoint)
            if problem is None:
                endpoints_left = sum(other not in self._failed for other in self.endpoints[place:])
                try:
                    problem = self._ask_endpoint(endpoint, question, max(1, endpoints_left), outcome)
                except _EndpointFailed as error:
                    problem = self._failed[endpoint] = str(error)
            if not problem:
                return outcome
            failures.append(f"{endpoint.name}: {problem}")
        outcome.failure = self._redact("; ".join(failures)) or "no endpoint is configured"
        return outcome

    def _ask_endpoint(
        self, endpoint: Endpoint, question: Question[T], endpoints_left: int, outcome: Outcome[T]
    ) -> str:
        problem = ""
        for _ in range(question.tries):
            note = f"\n\nYour last answer was dropped: {problem}. Answer again." if problem else ""
            completion, attempt = self._complete(endpoint, question, note, endpoints_left)
            problem = completion.problem
            if not problem:
                try:
                    outcome.value = question.read(scrub(completion.text))
                    return ""
                except InvalidValue as error:
                    problem = str(error)
            attempt["problem"] = self._redact(problem)
            outcome.malformed += 1
        return f"its answer was dropped, because {problem}"

    def _complete(
        self, endpoint: Endpoint, question: Question[T], note: str, endpoints_left: int
    ) -> tuple[Completion, dict[str, Any]]:
        """Sends the request, with retries. Each try leaves a share of the time for later endpoints."""
        messages = scrub([{"role": "system", "content": question.instructions + note}, *question.messages])
        dialect, retries, waited = dialect_of(endpoint), 0, 0.0
        while self.seconds_left > LEAST_SECONDS:
            request = {"model": endpoint.model, "messages": messages, **dialect.options(question.schema)}
            started = monotonic()
            response = self._post(
                endpoint.base_url, endpoint.api_key, request, self.seconds_left / endpoints_left
            )
            completion = read_completion(response.body) if response.status == 200 else _error(response)
            attempt = self._record(question.purpose, endpoint, completion, waited, monotonic() - started)
            note_call("provider", endpoint.name, "" if response.status == 200 else completion.problem)
            if response.status == 200:
                remember(endpoint, dialect)
                prompt = "\n".join(message["content"] for message in messages)
                if was_cut(prompt, completion.input_tokens):
                    attempt["problem"] = prompt_cut(len(prompt), completion.input_tokens)
                    raise _EndpointFailed(attempt["problem"])
                return completion, attempt
            if plainer := dialect.plainer(response.status, response.body, with_schema=bool(question.schema)):
                dialect, waited = plainer, 0.0
                continue
            pause = _retry_delay(response, retries)
            if pause is None or pause + LEAST_SECONDS >= self.seconds_left:
                raise _EndpointFailed(completion.problem)
            sleep(pause)
            retries, waited = retries + 1, pause
        raise _EndpointFailed("the turn's time ran out")

    def _record(
        self, purpose: str, endpoint: Endpoint, completion: Completion, waited: float, seconds: float
    ) -> dict[str, Any]:
        attempt = {
            "purpose": purpose,
            "provider": endpoint.name,
            "model": endpoint.model,
            "raw": self._redact(completion.raw),
            "problem": completion.problem,
            "input_tokens": completion.input_tokens,
            "output_tokens": completion.output_tokens,
            "reasoning_tokens": completion.reasoning_tokens,
            "waited": round(waited, 3),
            "milliseconds": round(seconds * 1000),
        }
        self.attempts.append(attempt)
        return attempt

    def _redact(self, text: str) -> str:
        for endpoint in self.endpoints:
            if len(endpoint.api_key) >= _SHORTEST_KEY:
                text = text.replace(endpoint.api_key, "[key]")
        return str(scrub(clip(text, MAX_RAW)))


def for_the_record(attempts: Sequence[dict[str, Any]]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Splits the attempts into figures, which are recorded as they are, and text, which is masked.

    They are kept apart so that masking a sensitive number cannot alter a token count that equals it.
    """
    figures = [{key: value for key, value in one.items() if key not in _TEXT_KEYS} for one in attempts]
    return {"model_calls": figures}, {
        "model_words": [[one.get(key) for key in _TEXT_KEYS] for one in attempts]
    }


def prompt_cut(characters: int, tokens: int) -> str:
    return (
        f"the prompt was cut: {characters:,} characters were sent, and only {tokens:,} tokens were read, "
        "so the model needs a larger context window"
    )


def _error(response: "Response") -> Completion:
    """An error as a completion. A 401 or 403 often repeats part of the key, so its body is dropped."""
    raw = "" if response.status in (401, 403) else response.body
    return Completion(raw, response.failure or f"answered with status {response.status}")


def _retry_delay(response: "Response", retries: int) -> float | None:
    """The seconds to wait before a retry, or None if the request should not be retried."""
    if retries >= MAX_RETRIES or not (response.broke_off or response.status == 429 or response.status >= 500):
        return None
    requested = retry_after(response.headers)
    return BACKOFF_SECONDS * 2.0**retries if requested is None else requested
