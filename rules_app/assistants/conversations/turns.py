"""A live turn, from the customer's message to the reply."""

from dataclasses import asdict, replace
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit_app.models import Event
from audit_app.recording.masks import EventParts, Mask
from rules_app import engine, language
from rules_app.gate import holds
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.commit import conversation_of
from rules_app.gate.decisions import Call, decide_call, reply_without_table
from rules_app.gate.screen import MAX_SAID, Proposal
from rules_app.gate.sensitive import mask_for
from rules_app.gate.states import holding
from rules_app.integrations.providers.services import configured_model
from rules_app.language.consent import yes_or_no
from rules_app.models import Conversation, Request
from rules_app.models.encryption import decrypt, encrypt
from rules_app.store.versions import rulebook_of

from .chinese_replies import in_customers_language
from .flow import Interpretation, Turn, converse, remember
from .memory import Memory
from .results import catch_up, with_results
from .turn_order import in_turn

MAX_SENSITIVE = 200
_UNMASKED_FINDINGS = ("source", "confidence", "malformed", "suggestion_flagged")


def take_turn(call: Call, message: str) -> Answer:
    """Raises `engine.InvalidInput` for a context value of the wrong type."""
    rulebook_of(call.version).facts(engine.Situation(context=call.context))
    conversation = conversation_of(call.agent, call.conversation_id)
    last_reply = Memory(**decrypt(conversation.encrypted)).spoke_at
    with in_turn(conversation):
        call.agent.refresh_from_db()
        rulebook = rulebook_of(call.version)
        memory = _memory_for(call, conversation, rulebook.catalog)
        _save(conversation, memory, begun=call.request_id)
        results = catch_up(memory)
        mask = Mask(values=[*memory.sensitive, *language.sensitive_matches(rulebook.catalog, message)])
        call = replace(call.recording(EventParts(to_mask={"message": message})), mask=mask)
        if conversation.handed_off_at:
            result = decide_call(call, Proposal(""))
            memory.add_turn(message, "")
            result["reply"] = in_customers_language(result["reply"], memory.said)
        else:
            model = configured_model()
            backend = LiveBackend(call, rulebook.catalog, memory, message, model)
            turn = converse(backend, rulebook, memory, message, model, crossed=last_reply != memory.spoke_at)
            result = turn.answer
            if not turn.repeated:
                memory.sensitive = backend.record_reply(turn)[-MAX_SENSITIVE:]
                memory.spoke_at = timezone.now().isoformat()
        _save(conversation, memory)
    return with_results(result, results)


def finish_turn(call: Call, request: Request, message: str) -> Answer:
    """Finishes a turn that made `request` and was then interrupted, perhaps before its memory was saved."""
    conversation, case = request.conversation, Case.of(request)
    catalog, result = rulebook_of(request.version).catalog, answer(request, case)
    with in_turn(conversation):
        if Memory(**decrypt(conversation.encrypted)).begun == str(request.pk):
            memory = _memory_for(call, conversation, catalog)
            interpretation = Interpretation(
                language.Understanding(case.call.intent or None), case.call.entities
            )
            remember(memory, Turn(result, interpretation), message, catalog)
            memory.sensitive = Mask(values=[*memory.sensitive, *case.mask.values]).values[-MAX_SENSITIVE:]
            memory.spoke_at = timezone.now().isoformat()
            _save(conversation, memory)
    return result


def _save(conversation: Conversation, memory: Memory, begun: UUID | None = None) -> None:
    memory.begun = str(begun) if begun else None
    Conversation.objects.filter(pk=conversation.pk).update(encrypted=encrypt(asdict(memory)))


def _memory_for(call: Call, conversation: Conversation, catalog: engine.Catalog) -> Memory:
    """The conversation's memory, which is reset if the customer has changed.

    One customer must not confirm another's request, or use the other's words as evidence.
    """
    memory = Memory(**decrypt(conversation.encrypted))
    customer = call.context.get(catalog.subject or "")
    if None not in (customer, memory.customer) and customer != memory.customer:
        if memory.hold:
            holds.drop(request_id=UUID(memory.hold), caller=call.caller)
        memory = Memory(memory.id)
    memory.customer = memory.customer if customer is None else customer
    return memory


class LiveBackend:
    def __init__(
        self, call: Call, catalog: engine.Catalog, memory: Memory, message: str, model: language.Model | None
    ) -> None:
        self._call, self._catalog, self._memory, self._message = call, catalog, memory, message
        self._attempts = model.attempts if model else []

    def answer_hold(self, hold: str, verdict: str) -> Answer:
        context = {name: value for name, value in self._call.context.items() if name in self._catalog.fields}
        reply = holds.Reply(verdict, self._message, context)
        return holds.confirm(request_id=UUID(hold), caller=self._call.caller, reply=reply)

    def drop_hold(self, hold: str) -> None:
        holds.drop(request_id=UUID(hold), caller=self._call.caller)

    def recall(self, request: str) -> Answer:
        with holding(UUID(request)) as locked:
            return answer(locked.request, locked.case)

    def leave_waiting(self, request: Answer, words: str) -> Answer:
        with holding(UUID(request["request_id"])) as locked:
            judged = {"answer": "not_withdrawn", "judged_by": "code", "caller": self._call.caller}
            locked.log(Event.Kind.CONFIRMATION, EventParts(judged, {"message": self._message, "told": words}))
        return request | {"reply": words}

    def decide(self, interpretation: Interpretation) -> Answer:
        call, understanding, memory = (
            self._call_for(interpretation),
            interpretation.understanding,
            self._memory,
        )
        earlier = memory.led if understanding.intent == memory.intent else []
        memory.led = [*earlier, self._message][-MAX_SAID:]
        return decide_call(call, replace(interpretation.proposal, said=memory.led))

    def decline(
        self, interpretation: Interpretation, decision: engine.Decision, words: str, explanation: str
    ) -> Answer:
        call = self._call_for(interpretation).recording(
            EventParts(to_mask={"why": interpretation.understanding.failure})
        )
        return reply_without_table(call, decision, words, explanation, Proposal("", said=[self._message]))

    def record_reply(self, turn: Turn) -> list[Any]:
        """Records the reply if it was reworded, and returns the conversation's sensitive values."""
        with holding(UUID(turn.answer["request_id"])) as locked:
            if turn.phrased:
                template, locked.case.progress.reply = locked.case.progress.reply, turn.phrased.text
                locked.save()
                reworded = EventParts(
                    {"by_model": turn.phrased.by_model}, {"template": template, "why": turn.phrased.why}
                )
                locked.log(Event.Kind.REPLY, self._model_calls("phrase") | reworded)
        return Mask(values=[*self._memory.sensitive, *locked.case.mask.values]).values

    def _call_for(self, interpretation: Interpretation) -> Call:
        """The call, with the interpretation added to its event and its mask."""
        understanding, data = interpretation.understanding, interpretation.understanding.to_data()
        understood = {
            "understood": {key: data[key] for key in _UNMASKED_FINDINGS},
            "worn": interpretation.already_used,
        }
        understood |= {"inferred": interpretation.inferred} if interpretation.inferred else {}
        parts = EventParts(understood, {"quotes": data["quotes"], "suggestion": data["suggestion_action"]})
        mask = mask_for(self._catalog, interpretation.entities, understanding.rejected, understanding.quotes)
        # An answer to a sensitive question, or a correction of one, may hold a value that was not recognised.
        sensitive_fields = {self._memory.asked, *self._memory.known} & set(mask.names)
        may_be_sensitive = (
            bool(sensitive_fields)
            and not understanding.entities
            and yes_or_no.judge(self._message) == "other"
        )
        mask = Mask(mask.names, [*self._call.mask.values, *mask.values, *[self._message] * may_be_sensitive])
        return replace(self._call.recording(self._model_calls("understand") | parts), mask=mask)

    def _model_calls(self, purpose: str) -> EventParts:
        attempts = [attempt for attempt in self._attempts if attempt["purpose"] == purpose]
        return EventParts(*language.for_the_record(attempts))
