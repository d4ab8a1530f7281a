"""The flow of one turn. A yes or no is judged in code. Anything else is understood, arranged and decided.

A `Backend` decides and acts, either for real or in a simulation, so both follow this same flow.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol
from zoneinfo import ZoneInfo

from django.utils import timezone

from rules_app import engine, language
from rules_app.gate.answers import Answer
from rules_app.gate.consent import read_answer
from rules_app.gate.replies import REPLIES
from rules_app.gate.states import Status
from rules_app.language.consent import yes_or_no
from rules_app.language.languages import language_of
from rules_app.language.replies.rewording import Phrased, phrase
from rules_app.language.text import Passage
from rules_app.language.understanding import message_forms, references, repairs
from rules_app.language.understanding.patterns import is_free_text

from . import stock_replies as stock
from .interpretation import Interpretation, hear, in_progress
from .manager import Agenda, after_yes, arrange, is_understood, means_more_than_no
from .memory import Memory, with_recent
from .outcomes import note_outcome, result_of
from .withdrawals import Withdrawal, withdrawal_in


class Backend(Protocol):
    """Where a turn's requests are decided: at the gate, or in the simulator."""

    def note_heard(self, heard: Sequence[Interpretation]) -> None: ...
    def answer_hold(self, hold: str, verdict: str) -> Answer: ...
    def drop_hold(self, hold: str) -> Answer: ...
    def recall(self, request: str) -> Answer: ...
    def leave_waiting(self, request: Answer, words: str) -> Answer: ...
    def reword(self, request: Answer, phrased: Phrased) -> None: ...
    def decide(self, interpretation: Interpretation) -> Answer: ...
    def decline(
        self, interpretation: Interpretation, decision: engine.Decision, words: str, explanation: str
    ) -> Answer: ...


@dataclass(frozen=True)
class Turn:
    """The result of a turn.

    `answer` is that of its last request, with the whole turn's reply. `earlier` has the answers of the
    requests before that one. `interpretation` is the last that was decided. `repeated` is true if the turn
    only repeated an earlier reply.
    """

    answer: Answer
    interpretation: Interpretation | None = None
    verdict: str | None = None
    phrased: Phrased | None = None
    repeated: bool = False
    earlier: Sequence[Answer] = ()


def converse(
    backend: Backend,
    rulebook: engine.Rulebook,
    memory: Memory,
    message: str,
    model: language.Model | None,
    *,
    crossed: bool = False,
    language: str = "",
) -> Turn:
    """Takes one turn, and updates `memory`.

    `crossed` means that the message was sent before the last reply arrived, so it cannot be a yes to it.
    `language` is the customer's, if the caller knows it.
    """
    memory.language = language or _language_after(memory, rulebook.catalog, message)
    turn = _Flow(backend, rulebook, memory, message, model, crossed).run()
    memory.end_turn(message, turn.answer)
    return turn


def today_in(catalog: engine.Catalog) -> str:
    return timezone.now().astimezone(ZoneInfo(catalog.settings.timezone)).date().isoformat()


def decide_or_ask(
    backend: Backend,
    rulebook: engine.Rulebook,
    interpretation: Interpretation,
    words: str = "",
    spoken: str = "",
) -> Answer:
    """Has the table decide, unless there is no intent or the confidence is below the threshold.

    `words`, if given, are then the reply. `spoken` is the customer's language.
    """
    understanding, catalog = interpretation.understanding, rulebook.catalog
    if is_understood(rulebook, interpretation):
        return backend.decide(interpretation)
    fallback = words or catalog.fallback.render({}, spoken)
    if understanding.intent is None and understanding.model_unavailable:
        decision = _reply("model_unavailable", stock.NO_MODEL)
        return backend.decline(interpretation, decision, stock.NO_MODEL, "No model gave a usable answer.")
    if understanding.intent is None and understanding.source == "model":
        explanation = "No intent was understood, so the fallback replies."
        return backend.decline(interpretation, _reply("no_match", fallback), fallback, explanation)
    return backend.decline(
        interpretation,
        engine.Decision(None, "ask", None, {}, [], "low_confidence", []),
        fallback if words or catalog.settings.fallback.clarify else stock.UNSURE,
        "Confidence in the intent was below the threshold, so the agent asks.",
    )


class _Flow:
    """One turn as it is taken. It may deal with several requests, and ends at the first question."""

    def __init__(
        self,
        backend: Backend,
        rulebook: engine.Rulebook,
        memory: Memory,
        message: str,
        model: language.Model | None,
        crossed: bool,
    ) -> None:
        self._backend, self._rulebook, self._catalog = backend, rulebook, rulebook.catalog
        self._memory, self._message, self._model, self._crossed = memory, message, model, crossed
        self._dialogue = memory.dialogue(rulebook, today_in(rulebook.catalog))
        self._current = in_progress(memory, self._dialogue)
        self._answers: list[Answer] = []
        self._lines: list[str] = []
        self._turn = Turn({})

    def run(self) -> Turn:
        self._respond()
        if not self._turn.repeated:
            self._take_queued()
        *earlier, last = self._answers
        return replace(
            self._turn,
            answer=last | {"reply": "\n\n".join(filter(None, self._lines))},
            earlier=[one for one in earlier if one["request_id"] != last["request_id"]],
        )

    @property
    def _queue(self) -> list[Interpretation]:
        return [Interpretation.from_data(one, self._catalog) for one in self._memory.queue]

    def _respond(self) -> None:
        """Deals with the message itself."""
        memory, message, backend = self._memory, self._message, self._backend
        held = backend.recall(memory.hold) if memory.hold else None
        verdict, rest = self._verdict(held)
        withdrawal = withdrawal_in(
            message, verdict, memory, self._catalog, backend.recall, crossed=self._crossed
        )
        if repairs.asks_to_repeat(message) and not self._current and memory.answered:
            self._repeat(backend.recall(memory.answered) | {"reply": memory.last_reply})
            return
        memory.withdrawing = None
        asked = self._catalog.fields.get(self._dialogue.asked or "")
        if withdrawal:
            self._withdraw(withdrawal)
        elif repairs.drops_everything(message) and (self._current or memory.queue):
            self._follow(Agenda(dropped=[one for one in (self._current, *self._queue) if one]))
        elif held and verdict == "yes" and self._crossed and not rest:
            self._repeat(held, verdict)
        elif held and verdict in ("yes", "no") and not (rest and self._crossed):
            self._answer_hold(held, verdict, rest)
        elif held and held["status"] != Status.AWAITING_CONFIRMATION:
            self._after_lapse(held, verdict)
        elif held and (verdict == "leans yes" or repairs.asks_to_repeat(message)):
            self._tell(backend.answer_hold(held["request_id"], "other"))
        elif self._current and repairs.asks_to_repeat(message):
            self._follow(Agenda(queue=[self._current, *self._queue]))
        elif verdict == "yes" and len(memory.options) == 1 and not self._crossed:
            self._follow(Agenda(Interpretation.from_data(memory.options[0], self._catalog), self._queue))
        elif verdict in ("yes", "no") and memory.queue and not self._current:
            pass  # The last turn ended at an action for the caller to run, so the queue has waited.
        elif memory.acted and (verdict == "yes" or (verdict == "no" and memory.unsent == memory.acted)):
            # A second yes never goes to a model, which might take it as a request to do the same again.
            self._repeat(backend.recall(memory.acted), verdict)
        elif verdict == "no" and self._current and asked and not _no_is_a_value(asked, message):
            self._after_refused_value(self._current, asked)
        else:
            heard = self._hear(rest or message, self._dialogue)
            self._follow(arrange(self._rulebook, self._current, self._queue, heard, rest or message))

    def _verdict(self, held: Answer | None) -> tuple[str, str]:
        """The message as an answer, and any separate request that follows a yes."""
        message, about = self._message, self._memory.about
        if held:
            reading = read_answer(held["decision"], self._catalog, message, asked=held["reply"])
            if reading.verdict != "other":
                return reading.verdict, reading.rest
            if yes_or_no.leans_yes(message, about):
                return "leans yes", ""
        verdict = "other" if held else yes_or_no.judge(message, about)
        if verdict == "other" and yes_or_no.withdraws(message, about):
            verdict = "no"
        is_misread = verdict == "no" and means_more_than_no(
            self._rulebook, self._current, self._queue, message
        )
        return "other" if is_misread else verdict, ""

    def _hear(self, text: str, dialogue: language.Dialogue) -> list[Interpretation]:
        heard = hear(self._rulebook, self._memory, text, dialogue, self._model)
        self._backend.note_heard(heard)
        return heard

    def _answer_hold(self, held: Answer, verdict: str, rest: str) -> None:
        """The answer is to this hold alone. The rest is read first, so that its values are masked."""
        afresh = replace(self._dialogue, waiting_intent=None, asked=None, known={})
        heard = self._hear(rest, afresh) if rest else []
        self._turn = replace(self._turn, verdict=verdict)
        self._settle(self._backend.answer_hold(held["request_id"], verdict))
        if heard and self._current:
            confirmed, self._current = self._current, None
            self._follow(after_yes(self._rulebook, confirmed, self._queue, heard, rest))

    def _after_lapse(self, held: Answer, verdict: str) -> None:
        """The hold has expired, or was answered outside the conversation."""
        lapsed, self._current = self._current, None
        if verdict == "leans yes" or repairs.asks_to_repeat(self._message):
            self._settle(held)
            return
        if lapsed and held["status"] == Status.EXPIRED:
            self._say(stock.LAPSED, [lapsed])
        heard = self._hear(self._message, self._dialogue)
        self._memory.clear_waiting()
        self._follow(arrange(self._rulebook, None, self._queue, heard, self._message))

    def _after_refused_value(self, current: Interpretation, asked: engine.FieldSpec) -> None:
        """The customer will not give a value. Continues without it if it is optional, and otherwise stops."""
        if asked.optional:
            self._decide(replace(current, said=[]))
        else:
            self._turn = replace(self._turn, verdict="no")
            self._settle(self._give_up(REPLIES[Status.DECLINED]))

    def _give_up(self, words: str) -> Answer:
        decision = engine.Decision(None, "reply", None, {}, [], "refused", [])
        explanation = "The customer withdrew the request before it was complete."
        return self._backend.decline(
            Interpretation(language.Understanding(), {}), decision, words, explanation
        )

    def _withdraw(self, withdrawal: Withdrawal) -> None:
        memory, (move, request) = self._memory, withdrawal
        self._follow(Agenda(queue=[one for one in (self._current, *self._queue) if one]))
        if move == "withdraw":
            self._turn = replace(self._turn, verdict="no")
            self._settle(self._backend.answer_hold(request["request_id"], "no"))
            return
        name = stock.name_of_decision(request["decision"], self._catalog, memory.language)
        words = stock.say(stock.WITHDRAWAL if move == "ask" else stock.KEPT, memory.language, request=name)
        memory.withdrawing, memory.acted = request["request_id"] if move == "ask" else None, None
        self._tell(self._backend.leave_waiting(request, words))

    def _follow(self, agenda: Agenda) -> None:
        """Drops the holds that the agenda does not keep, says what changed, and takes its first request."""
        memory, kept = self._memory, {one.hold for one in agenda.queue}
        holds = [one.hold for one in (self._current, *self._queue) if one and one.hold]
        dropped = [self._backend.drop_hold(hold) for hold in holds if hold not in kept]
        memory.queue, memory.options = [one.to_data() for one in agenda.queue], []
        memory.hold = None
        self._say(stock.DROPPED, agenda.dropped)
        self._say(stock.LATER, agenda.added)
        self._say(stock.TOO_MANY, agenda.over_the_limit)
        if agenda.now:
            self._decide(agenda.now)
        elif agenda.unanswered:
            self._pass_over(agenda.unanswered)
        elif self._current:
            memory.clear_waiting()
        if not self._answers and not memory.queue and agenda.dropped:
            self._answers.append(dropped[0] if dropped else self._give_up(self._lines[-1]))

    def _pass_over(self, request: Interpretation) -> None:
        """Replies to a message that changes nothing, in words that ask no question of their own."""
        if is_understood(self._rulebook, request):
            words, explanation = (
                stock.CANNOT_ANSWER,
                "The message only asks about an action, so none is taken.",
            )
            answer = self._backend.decline(request, _reply("no_match", words), words, explanation)
        else:
            words = stock.NO_HURRY if message_forms.stalls(self._message) else stock.NOT_UNDERSTOOD
            answer = decide_or_ask(self._backend, self._rulebook, request, words)
        self._turn = replace(self._turn, interpretation=request)
        if self._current and self._current.hold is None and self._queue[0].is_same_as(self._current):
            # The same question still waits, so there is nothing to decide again.
            self._memory.queue.pop(0)
            self._tell(answer)
            self._lines.append(self._memory.question)
            return
        self._memory.clear_waiting()
        self._tell(answer)

    def _decide(self, request: Interpretation, *, is_queued: bool = False) -> None:
        memory, options = self._memory, self._options(request)
        words = stock.which_of(self._rulebook, options, memory.language) if options else ""
        if not is_understood(self._rulebook, request):
            memory.recent = with_recent(memory.recent, references.ids_named(self._rulebook, self._message))
            words = words or stock.NOT_UNDERSTOOD * bool(memory.queue)
        answer = decide_or_ask(self._backend, self._rulebook, request, words, memory.language)
        if is_queued:
            memory.queue.pop(0)
            if answer["status"] == Status.ASKED:
                self._say(stock.ABOUT, [request])
        self._turn = replace(self._turn, interpretation=request)
        self._settle(answer, request)
        memory.options = [one.to_data() for one in options]

    def _options(self, request: Interpretation) -> list[Interpretation]:
        """The requests between which to ask the customer, if the message was nearly understood."""
        understanding, intents = request.understanding, language.intents_of(self._rulebook)
        names = (request.intent,) if understanding.source == "model" else understanding.options
        if is_understood(self._rulebook, request) or not all(
            one in intents and intents[one].acts for one in names
        ):
            return []
        return [
            Interpretation(
                language.Understanding(name, confidence=1.0),
                {field: value for field, value in request.entities.items() if field in intents[name].fields},
                carried=["intent"],
                said=[self._message],
            )
            for name in names
        ]

    def _take_queued(self) -> None:
        """Takes waiting requests in turn, until one needs an answer or the caller has an action to run."""
        memory = self._memory
        while queue := self._queue:
            last = self._answers[-1] if self._answers else None
            if last and (
                last["decision"]["action"] == "ACT_HANDOFF" or last["decision"]["reason"] == "handed_off"
            ):
                self._current = None
                self._follow(Agenda(dropped=queue))
            elif last and last["status"] == Status.GRANTED:
                self._say(stock.LATER, queue[:1])
                return
            elif memory.hold or memory.asked or memory.withdrawing or memory.options:
                return
            elif held := self._still_held(queue[0]):
                memory.queue.pop(0)
                memory.led = queue[0].said
                self._settle(held, queue[0])
            else:
                self._decide(replace(queue[0], hold=None), is_queued=True)

    def _still_held(self, request: Interpretation) -> Answer | None:
        """An interrupted request's hold, if its question can be put again as it stands."""
        if request.hold is None:
            return None
        held = self._backend.recall(request.hold)
        is_waiting = held["status"] == Status.AWAITING_CONFIRMATION
        if held["status"] == Status.EXPIRED or (is_waiting and request.asked_in != self._memory.language):
            self._backend.drop_hold(request.hold)
            return None
        return held

    def _settle(self, answer: Answer, request: Interpretation | None = None) -> None:
        """Words an answer, adds it to the turn, and remembers it."""
        memory = self._memory
        if phrased := self._phrase(answer, request):
            self._backend.reword(answer, phrased)
            answer, self._turn = answer | {"reply": phrased.text}, replace(self._turn, phrased=phrased)
        note_outcome(memory, answer, request, self._rulebook)
        memory.question = answer["reply"] if memory.asked else ""
        self._tell(answer)

    def _phrase(self, answer: Answer, request: Interpretation | None) -> Phrased | None:
        """Translates the reply, and lets a model reword a question or the result of an effect."""
        model, status, decision = self._model, answer["status"], answer["decision"]
        clarifies = decision["reason"] == "no_match" and self._catalog.settings.fallback.clarify
        # The fallback's question would compete with the one that is about to be put again.
        is_aside = clarifies and bool(self._memory.queue)
        reply = stock.in_language(stock.CANNOT_ANSWER if is_aside else answer["reply"], self._memory.language)
        if request and status == Status.AWAITING_CONFIRMATION:
            reply += _carried_but_unsaid(request, reply)
        is_working = model is not None and not (model.attempts and model.attempts[-1].get("problem"))
        action = self._catalog.actions.get(decision["action"]) if status == Status.SUCCEEDED else None
        reports_result = action is not None and (action.effect or action.spec.reword)
        is_choice = request is not None and bool(self._options(request))
        asks = (status == Status.ASKED and not is_choice) or (clarifies and not is_aside)
        if not is_working or not (reports_result or asks):
            return Phrased(reply) if reply != answer["reply"] else None
        facts = {"params": decision["params"], "result": result_of(answer)}
        label = action.label if action else ""
        return phrase(
            model, reply, facts, self._dialogue, self._message, question=not reports_result, action=label
        )

    def _repeat(self, answer: Answer, verdict: str | None = None) -> None:
        self._turn = replace(self._turn, verdict=verdict, repeated=True)
        self._tell(answer)

    def _tell(self, answer: Answer) -> None:
        self._answers.append(answer | {"reply": stock.in_language(answer["reply"], self._memory.language)})
        self._lines.append(self._answers[-1]["reply"])

    def _say(self, words: str, about: Sequence[Interpretation]) -> None:
        if about:
            names = stock.names_of(self._rulebook, about, self._memory.language)
            self._lines.append(stock.say(words, self._memory.language, request=names))


def _language_after(memory: Memory, catalog: engine.Catalog, message: str) -> str:
    """A free-text value, such as an address abroad, does not change the language."""
    asked = catalog.fields.get(memory.asked or "")
    is_sentence = message_forms.is_request(message) or message_forms.is_question(message)
    if memory.language and asked and is_free_text(asked) and not is_sentence:
        return memory.language
    return language_of(message, memory.language)


def _no_is_a_value(asked: engine.FieldSpec, message: str) -> bool:
    """Whether the no may be the value that was asked for, as it is for a boolean field."""
    values = [value.casefold() for value in asked.values]
    return (
        asked.type == "boolean" and yes_or_no.judge(message) == "no"
    ) or message.strip().casefold() in values


def _carried_but_unsaid(request: Interpretation, question: str) -> str:
    """The ids that were carried over or guessed, in brackets, if the question does not show them."""
    ids = [name for name in request.carried if isinstance(request.entities.get(name), str)]
    unsaid = [name for name in ids if not Passage(question).has(request.entities[name])]
    listed = "; ".join(f"{name.replace('_', ' ')}: {request.entities[name]}" for name in unsaid)
    return f" ({listed})" if listed else ""


def _reply(reason: engine.Reason, words: str) -> engine.Decision:
    return engine.Decision(None, "reply", None, {"content": words}, [], reason, [])
