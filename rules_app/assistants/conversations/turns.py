"""A live turn, from the customer's message to the reply."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import count
from typing import Any
from uuid import UUID, uuid5

from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.masks import EventParts, Mask
from rules_app import engine, language
from rules_app.gate import holds
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.commit import conversation_of
from rules_app.gate.customers import context_in, identified_in
from rules_app.gate.decisions import Call, decide_call, reply_without_table
from rules_app.gate.screen import MAX_SAID, Proposal
from rules_app.gate.sensitive import mask_for
from rules_app.gate.states import holding
from rules_app.integrations.providers.services import configured_model
from rules_app.language.consent import yes_or_no
from rules_app.language.languages import language_of
from rules_app.language.replies.rewording import Phrased
from rules_app.models import Conversation, Request
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .flow import Turn, converse
from .interpretation import Interpretation
from .memory import Memory
from .outcomes import note_outcome
from .results import catch_up, with_results
from .stock_replies import in_language
from .turn_order import in_turn
from .veto import veto

MAX_SENSITIVE = 200
_UNMASKED_FINDINGS = ("source", "confidence", "malformed", "suggestion_flagged")


def take_turn(call: Call, message: str, spoken: str = "") -> Answer:
    """`spoken` is the customer's language, if the caller knows it.

    Raises `engine.InvalidInput` for a context value of the wrong type.
    """
    rulebook_of(call.version).facts(engine.Situation(context=call.context))
    conversation = conversation_of(call.agent, call.conversation_id)
    last_reply = Memory(**decrypt(conversation.encrypted)).spoke_at
    with in_turn(conversation):
        call.agent.refresh_from_db()
        rulebook = rulebook_of(call.version)
        call = replace(call, context=context_in(conversation, rulebook.catalog, call.context))
        memory = _memory_for(call, conversation, rulebook.catalog)
        _save(conversation, memory, begun=call.request_id)
        results = catch_up(memory)
        mask = Mask(values=[*memory.sensitive, *language.sensitive_matches(rulebook.catalog, message)])
        call = replace(call.recording(EventParts(to_mask={"message": message})), mask=mask)
        if conversation.handed_off_at:
            memory.language = spoken or language_of(message, memory.language)
            result = decide_call(call, Proposal(""))
            turn = Turn(result | {"reply": in_language(result["reply"], memory.language)})
            memory.add_turn(message, "")
        else:
            model = configured_model()
            save = partial(_save, conversation, memory, begun=call.request_id)
            backend = LiveBackend(call, rulebook.catalog, memory, message, model, save)
            crossed = last_reply != memory.spoke_at
            turn = converse(backend, rulebook, memory, message, model, crossed=crossed, language=spoken)
            if not turn.repeated:
                memory.sensitive = backend.record_reply(turn)[-MAX_SENSITIVE:]
                memory.spoke_at = timezone.now().isoformat()
        _save(conversation, memory)
    return with_results(turn.answer, results, turn.earlier)


def finish_turn(call: Call, request: Request, message: str) -> Answer:
    """Finishes a turn that made `request` and was then interrupted, perhaps before its memory was saved."""
    conversation, first = request.conversation, request.pk
    for number in count(1):
        if not (later := Request.objects.filter(pk=_id_of_request(first, number)).first()):
            break
        request = later
    case, rulebook = Case.of(request), rulebook_of(request.version)
    catalog, result = rulebook.catalog, answer(request, case)
    with in_turn(conversation):
        if Memory(**decrypt(conversation.encrypted)).begun == str(first):
            memory = _memory_for(call, conversation, catalog)
            interpretation = Interpretation(
                language.Understanding(case.call.intent or None), case.call.entities
            )
            memory.queue = [
                one
                for one in memory.queue
                if not Interpretation.from_data(one, catalog).is_same_as(interpretation)
            ]
            note_outcome(memory, result, interpretation, rulebook)
            memory.question = result["reply"] if memory.asked else ""
            memory.end_turn(message, result)
            memory.sensitive = Mask(values=[*memory.sensitive, *case.mask.values]).values[-MAX_SENSITIVE:]
            memory.spoke_at = timezone.now().isoformat()
            _save(conversation, memory)
    return result


def _id_of_request(first: UUID, number: int) -> UUID:
    """The ids of a turn's requests follow from its first, so that a retry can find them all."""
    return uuid5(first, str(number)) if number else first


def _save(conversation: Conversation, memory: Memory, begun: UUID | None = None) -> None:
    memory.begun = str(begun) if begun else None
    Conversation.objects.filter(pk=conversation.pk).update(encrypted=encrypt(asdict(memory)))


def _memory_for(call: Call, conversation: Conversation, catalog: engine.Catalog) -> Memory:
    """The conversation's memory, which is reset if the customer has changed.

    One customer must not confirm another's request, or use the other's words as evidence.
    """
    memory = Memory(**decrypt(conversation.encrypted))
    customer = context_in(conversation, catalog, call.context).get(catalog.subject or "")
    if memory.customer in (None, ""):
        memory.customer = identified_in(conversation)
    if None not in (customer, memory.customer) and customer != memory.customer:
        for hold in memory.holds:
            holds.drop(request_id=UUID(hold), caller=call.caller)
        memory = Memory(memory.id)
    memory.customer = memory.customer if customer is None else customer
    return memory


class LiveBackend:
    """Decides a turn's requests at the gate. `save` stores the memory as it is in the middle of the turn."""

    def __init__(
        self,
        call: Call,
        catalog: engine.Catalog,
        memory: Memory,
        message: str,
        model: language.Model | None,
        save: Callable[[], None] = lambda: None,
    ) -> None:
        self._call, self._catalog, self._memory, self._message = call, catalog, memory, message
        self._attempts = model.attempts if model else []
        self._save = save
        self._made = self._attempts_recorded = 0
        self._heard, self._told = Mask(), ""

    def note_heard(self, heard: Sequence[Interpretation]) -> None:
        """The message is recorded whole, so the values of requests that only wait must be masked as well."""
        self._heard = Mask(values=[value for one in heard for value in self._mask_of(one).values])

    def answer_hold(self, hold: str, verdict: str) -> Answer:
        if self._heard.values or self._memory.language != self._memory.asked_in:
            with holding(UUID(hold)) as locked:
                locked.case.call = replace(locked.case.call, language=self._memory.language)
                locked.case.also_mask(self._heard)
                locked.save()
        context = {name: value for name, value in self._call.context.items() if name in self._catalog.fields}
        if verdict == "yes" and veto(UUID(hold), self._message):
            verdict = "doubt"
        reply = holds.Reply(verdict, self._message, context)
        return holds.confirm(request_id=UUID(hold), caller=self._call.caller, reply=reply)

    def drop_hold(self, hold: str) -> Answer:
        holds.drop(request_id=UUID(hold), caller=self._call.caller)
        return self.recall(hold)

    def recall(self, request: str) -> Answer:
        with holding(UUID(request)) as locked:
            return answer(locked.request, locked.case)

    def leave_waiting(self, request: Answer, words: str) -> Answer:
        with holding(UUID(request["request_id"])) as locked:
            judged = {"answer": "not_withdrawn", "judged_by": "code", "caller": self._call.caller}
            locked.log(Event.Kind.CONFIRMATION, EventParts(judged, {"message": self._message, "told": words}))
        self._told = words
        return request | {"reply": words}

    def decide(self, interpretation: Interpretation) -> Answer:
        call, understanding, memory = (
            self._call_for(interpretation),
            interpretation.understanding,
            self._memory,
        )
        earlier = memory.led if understanding.intent == memory.intent else []
        memory.led = interpretation.said or [*earlier, self._message][-MAX_SAID:]
        return decide_call(call, replace(interpretation.proposal, said=memory.led, language=memory.language))

    def decline(
        self, interpretation: Interpretation, decision: engine.Decision, words: str, explanation: str
    ) -> Answer:
        call = self._call_for(interpretation).recording(
            EventParts(to_mask={"why": interpretation.understanding.failure})
        )
        return reply_without_table(call, decision, words, explanation, Proposal("", said=[self._message]))

    def reword(self, request: Answer, phrased: Phrased) -> None:
        with holding(UUID(request["request_id"])) as locked:
            template, locked.case.progress.reply = locked.case.progress.reply, phrased.text
            locked.save()
            reworded = EventParts({"by_model": phrased.by_model}, {"template": template, "why": phrased.why})
            locked.log(Event.Kind.REPLY, self._new_model_calls() | reworded)

    def record_reply(self, turn: Turn) -> list[Any]:
        """Records the whole reply if it says more than its last request's, and returns the conversation's
        sensitive values."""
        values = [*self._memory.sensitive, *self._heard.values]
        for earlier in turn.earlier:
            values += Case.of(Request.objects.get(pk=earlier["request_id"])).mask.values
        with holding(UUID(turn.answer["request_id"])) as locked:
            own = locked.case.progress.reply
            if turn.answer["reply"] != own and turn.answer["reply"] != self._told:
                locked.case.also_mask(Mask(values=[*values, *self._call.mask.values]))
                # If the turn made no request, nothing else has recorded its message.
                told = {"told": turn.answer["reply"], **({} if self._made else {"message": self._message})}
                locked.log(Event.Kind.REPLY, self._new_model_calls() | EventParts(to_mask=told))
        return Mask(values=[*values, *locked.case.mask.values]).values

    def _call_for(self, interpretation: Interpretation) -> Call:
        """The call for the turn's next request, with the interpretation added to its event and its mask."""
        if self._memory.queue or self._made:
            self._save()  # If this process dies, the queue is not lost, and what has run is not run again.
        request_id, self._made = _id_of_request(self._call.request_id, self._made), self._made + 1
        understanding, data = interpretation.understanding, interpretation.understanding.to_data()
        understood = {
            "understood": {key: data[key] for key in _UNMASKED_FINDINGS}
            | ({"carried": interpretation.carried} if interpretation.carried else {}),
            "worn": interpretation.already_used,
        }
        understood |= {"inferred": interpretation.inferred} if interpretation.inferred else {}
        parts = EventParts(understood, {"quotes": data["quotes"], "suggestion": data["suggestion_action"]})
        mask = self._mask_of(interpretation)
        # An answer to a sensitive question, or a correction of one, may hold a value that was not recognised.
        sensitive_fields = {self._memory.asked, *self._memory.known} & set(mask.names)
        may_be_sensitive = (
            bool(sensitive_fields)
            and not understanding.entities
            and not interpretation.said
            and yes_or_no.judge(self._message) == "other"
        )
        known = [*self._call.mask.values, *self._heard.values]
        mask = Mask(mask.names, [*known, *mask.values, *[self._message] * may_be_sensitive])
        return replace(
            self._call.recording(self._new_model_calls() | parts), mask=mask, request_id=request_id
        )

    def _mask_of(self, interpretation: Interpretation) -> Mask:
        understanding = interpretation.understanding
        return mask_for(self._catalog, interpretation.entities, understanding.rejected, understanding.quotes)

    def _new_model_calls(self) -> EventParts:
        """The requests to a model since the last event that recorded any."""
        attempts, self._attempts_recorded = self._attempts[self._attempts_recorded :], len(self._attempts)
        return EventParts(*language.for_the_record(attempts))
