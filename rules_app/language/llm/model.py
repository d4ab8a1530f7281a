"""Asking a model a question, with retries and fallback endpoints, under one deadline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from rules_app.engine import InvalidValue, dump_json, scrub
from rules_app.health import note_call

from ..text import clip
from .completions import CUT_SHORT, Completion, read_completion, retry_after, was_cut
from .dialects import Dialect, blames_format, dialect_of, remember
from .endpoints import Endpoint
from .faults import Fault, Reason, fault_in
from .json_text import read_json
from .schema import Fitted

if TYPE_CHECKING:
    from .transport import Response

T = TypeVar("T")

MAX_RETRIES = 2
MAX_RAW = 8000
BACKOFF_SECONDS = 0.2
LEAST_SECONDS = 0.05
# The deadline in a background job, where no customer is waiting for the answer.
JOB_SECONDS = 240

_MISFIT = "it does not fit the schema"
# Errors by which a provider reports one bad answer. They say nothing against the request.
_BAD_ANSWERS: dict[Reason | None, str] = {Reason.OUT_OF_ROOM: CUT_SHORT, Reason.BAD_GENERATION: _MISFIT}
_TEXT_KEYS = ("raw", "problem")


@dataclass(frozen=True)
class Question(Generic[T]):
    """A prompt, and the function that reads the answer. Each endpoint has `tries` to answer well.

    `read` raises `InvalidValue` for a malformed answer. That error's message is added to the next try's
    instructions, so it must not repeat any of the answer. With a `schema`, `read` is given only the JSON that
    was found in the answer.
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


class _Exchange(Generic[T]):
    """One question to one endpoint, in a dialect that changes as the endpoint's answers require."""

    def __init__(self, endpoint: Endpoint, question: Question[T]) -> None:
        self.endpoint, self.question = endpoint, question
        self.dialect: Dialect = dialect_of(endpoint, question.schema)
        self._fitted = Fitted(question.schema or {})
        self._were_formats_blamed = True

    def request(self, last_problem: str) -> dict[str, Any]:
        notes = self._fitted.note if self.dialect.is_strict else ""
        if last_problem:
            notes += f"\n\nYour last answer was dropped: {last_problem}. Answer again."
        instructions, messages = scrub([self.question.instructions + notes, self.question.messages])
        return self.dialect.request(self.endpoint, instructions, messages, self._fitted.schema)

    def adapt(self, fault: Fault) -> bool:
        """Changes the dialect if that may cure the fault, and returns whether it did."""
        changed = self.dialect.corrected(fault)
        if not changed and self.question.schema and (changed := self.dialect.plainer(fault)):
            # An error that does not name the format may have been chance, so nothing is learnt from it.
            self._were_formats_blamed &= blames_format(fault)
        self.dialect = changed or self.dialect
        return bool(changed)

    def make_room(self) -> bool:
        roomier = self.dialect.roomier(self.endpoint)
        self.dialect = roomier or self.dialect
        return bool(roomier)

    def learn(self, completion: Completion) -> None:
        used = 0 if completion.problem else completion.output_tokens + completion.reasoning_tokens
        remember(
            self.endpoint, self.question.schema, self.dialect, used, with_format=self._were_formats_blamed
        )

    def read(self, text: str) -> T:
        if schema := self.question.schema:
            data = read_json(text, schema.get("properties", ()))
            text = dump_json(self._fitted.restore(data) if self.dialect.is_strict else data)
        return self.question.read(scrub(text))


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
        exchange, problem, tries, limit = _Exchange(endpoint, question), "", 0, question.tries
        while tries < limit:
            completion, attempt = self._complete(exchange, problem, endpoints_left)
            problem, tries = completion.problem, tries + 1
            if not problem:
                try:
                    outcome.value = exchange.read(completion.text)
                    return ""
                except InvalidValue as error:
                    problem = str(error)
            attempt["problem"] = self._redact(problem)
            outcome.malformed += 1
            # Plain words get no extra try, since a customer is better served by the template at once.
            if problem == CUT_SHORT and exchange.make_room() and question.schema:
                limit = max(limit, tries + 1)
            elif problem == _MISFIT:
                limit = max(limit, 2)
        if question.schema:  # A rewording that fails its checks is routine, and no fault of the provider.
            # Only the completion's own problems are fixed phrases. A reader's may name a part of the answer.
            why = completion.problem or "it was not in the form that was asked for"
            note_call("provider", endpoint.name, f"gave no usable answer, because {why}")
        return f"its answer was dropped, because {problem}"

    def _complete(
        self, exchange: _Exchange[T], last_problem: str, endpoints_left: int
    ) -> tuple[Completion, dict[str, Any]]:
        """Sends the request, with retries.

        Unless the endpoint has its own timeout, each try leaves a share of the time for later endpoints.
        """
        endpoint, retries, waited = exchange.endpoint, 0, 0.0
        while self.seconds_left > LEAST_SECONDS:
            request, started = exchange.request(last_problem), monotonic()
            seconds = min(self.seconds_left, endpoint.options.timeout or self.seconds_left / endpoints_left)
            response = self._post(endpoint, request, seconds)
            fault = fault_in(response)
            completion = self._error(response, fault) if fault else read_completion(response.body)
            attempt = self._record(
                exchange.question.purpose, endpoint, completion, waited, monotonic() - started
            )
            if fault is None:
                exchange.learn(completion)
                prompt = "\n".join(message["content"] for message in request["messages"])
                if was_cut(prompt, completion.input_tokens):
                    attempt["problem"] = prompt_cut(len(prompt), completion.input_tokens)
                    note_call("provider", endpoint.name, f"answered, but {attempt['problem']}")
                    raise _EndpointFailed(attempt["problem"])
                note_call("provider", endpoint.name)
                return completion, attempt
            if fault.reason in _BAD_ANSWERS:
                return completion, attempt
            if exchange.adapt(fault):
                waited = 0.0
                continue
            note_call("provider", endpoint.name, completion.problem)
            pause = _retry_delay(response, retries) if fault.may_pass and retries < MAX_RETRIES else None
            if pause is None or pause + LEAST_SECONDS >= self.seconds_left:
                raise _EndpointFailed(completion.problem)
            sleep(pause)
            retries, waited = retries + 1, pause
        raise _EndpointFailed("the turn's time ran out")

    def _error(self, response: "Response", fault: Fault) -> Completion:
        """An error as a completion. One about the key often repeats part of it, so its body is dropped."""
        raw = "" if fault.status in (401, 403) or fault.reason == Reason.KEY else response.body
        return Completion(raw, _BAD_ANSWERS.get(fault.reason) or self._redact(fault.problem))

    def _record(
        self, purpose: str, endpoint: Endpoint, completion: Completion, waited: float, seconds: float
    ) -> dict[str, Any]:
        attempt = {
            "purpose": purpose,
            "provider": endpoint.name,
            "model": endpoint.model,
            # Long thinking would push the answer itself out of the record.
            "raw": self._redact((len(completion.raw) > MAX_RAW and completion.text) or completion.raw),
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
            text = endpoint.redact(text)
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


def _retry_delay(response: "Response", retries: int) -> float:
    requested = retry_after(response.headers)
    return BACKOFF_SECONDS * 2.0**retries if requested is None else requested
