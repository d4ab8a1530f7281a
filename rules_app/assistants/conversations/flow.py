"""The flow of one turn. A plain yes or no is judged in code, and anything else is understood and decided.

A `Backend` decides and acts, either for real or in a simulation, so both follow this same flow.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from django.utils import timezone

from rules_app import engine, language
from rules_app.gate.answers import Answer
from rules_app.gate.replies import REPLIES
from rules_app.gate.screen import Proposal
from rules_app.gate.states import Status
from rules_app.language.consent import yes_or_no
from rules_app.language.consent.offers import ids_in
from rules_app.language.replies.rewording import Phrased, phrase
from rules_app.language.understanding.inferences import inferred_values, is_spoken_of, only_inquires

from .chinese_replies import KEPT, NO_MODEL, UNSURE, in_customers_language
from .consent import WITHDRAWABLE, WITHDRAWAL, label_of, withdrawal_question, withdraws_request
from .memory import Memory


@dataclass(frozen=True)
class Interpretation:
    """A message's understanding, with `entities` merged into those already given for the same intent.

    `already_used` is true if the only evidence for the values has already led to an effect. `inferred`
    names the fields, and perhaps "intent", that a model inferred and the customer did not plainly say.
    """

    understanding: language.Understanding
    entities: dict[str, Any]
    already_used: bool = False
    inferred: list[str] = field(default_factory=list)

    @property
    def proposal(self) -> Proposal:
        return Proposal(
            self.understanding.intent or "",
            self.entities,
            dropped=self.understanding.dropped,
            confirm_effects=self.already_used,
            inferred=bool(self.inferred),
            confidence=self.understanding.to_data()["confidence"],
        )


class Backend(Protocol):
    """Where a turn's requests are decided: at the gate, or in the simulator."""

    def answer_hold(self, hold: str, verdict: str) -> Answer: ...
    def drop_hold(self, hold: str) -> None: ...
    def recall(self, request: str) -> Answer: ...
    def leave_waiting(self, request: Answer, words: str) -> Answer: ...
    def decide(self, interpretation: Interpretation) -> Answer: ...
    def decline(
        self, interpretation: Interpretation, decision: engine.Decision, words: str, explanation: str
    ) -> Answer: ...


@dataclass(frozen=True)
class Turn:
    """The result of a turn.

    `repeated` is true if it only repeated an earlier turn's reply. `aside` is true if it only spoke about a
    waiting request, and changed nothing.
    """

    answer: Answer
    interpretation: Interpretation | None = None
    verdict: str | None = None
    phrased: Phrased | None = None
    repeated: bool = False
    aside: bool = False


def converse(
    backend: Backend,
    rulebook: engine.Rulebook,
    memory: Memory,
    message: str,
    model: language.Model | None,
    *,
    crossed: bool = False,
) -> Turn:
    """Takes one turn, and updates `memory`.

    `crossed` means that the message was sent before the last reply arrived, so it cannot be a yes to it.
    """
    catalog = rulebook.catalog
    dialogue, verdict = memory.dialogue(rulebook, today_in(catalog)), _verdict(memory, message)
    # A second yes never goes to a model, which might take it as a request to do the same again.
    earlier = (memory.hold if crossed else None) or memory.acted
    if withdrawal := _withdrawal(backend, catalog, memory, message, verdict, crossed=crossed):
        turn = withdrawal
    elif verdict == "yes" and earlier:
        turn = Turn(backend.recall(earlier), verdict=verdict, repeated=True)
    elif memory.hold and verdict in ("yes", "no", "leans yes"):
        turn = Turn(backend.answer_hold(memory.hold, verdict.replace("leans yes", "other")), verdict=verdict)
    elif verdict == "no" and memory.unsent and memory.unsent == memory.acted:
        turn = Turn(backend.recall(memory.unsent), verdict=verdict, repeated=True)
    elif verdict == "no" and dialogue.asked and not _no_is_a_value(catalog.fields[dialogue.asked], message):
        turn = _after_refused_value(backend, catalog, dialogue, memory.inferred)
    else:
        interpretation = _interpret(rulebook, message, dialogue, memory, model)
        if memory.hold:
            backend.drop_hold(memory.hold)
            memory.hold = None
        turn = Turn(decide_or_ask(backend, catalog, interpretation), interpretation)
    if not (turn.repeated or turn.aside) and (
        phrased := _phrase(turn.answer, catalog, dialogue, message, model)
    ):
        turn = replace(turn, answer=turn.answer | {"reply": phrased.text}, phrased=phrased)
    remember(memory, turn, message, catalog)
    return turn


def remember(memory: Memory, turn: Turn, message: str, catalog: engine.Catalog) -> None:
    memory.spent = {intent: since + 1 for intent, since in memory.spent.items()}
    if not (turn.repeated or turn.aside) and turn.verdict != "leans yes":
        _note_outcome(memory, turn.answer, turn.interpretation, catalog)
    if turn.answer["status"] == Status.AWAITING_APPROVAL and turn.answer["request_id"] not in memory.referred:
        memory.referred.append(turn.answer["request_id"])
    memory.add_turn(message, turn.answer["reply"])


def today_in(catalog: engine.Catalog) -> str:
    return timezone.now().astimezone(ZoneInfo(catalog.settings.timezone)).date().isoformat()


def _verdict(memory: Memory, message: str) -> str:
    verdict = yes_or_no.judge(message, about=memory.about)
    if verdict == "other" and memory.hold and yes_or_no.leans_yes(message, memory.about):
        return "leans yes"
    return "no" if verdict == "other" and yes_or_no.withdraws(message, memory.about) else verdict


def _withdrawal(
    backend: Backend, catalog: engine.Catalog, memory: Memory, message: str, verdict: str, *, crossed: bool
) -> Turn | None:
    """The turn, if the message is about withdrawing a waiting request, and otherwise None.

    A request is withdrawn by a message that names it, by a no straight after it was made, or by a yes to
    the question whether to withdraw it.
    """
    offered, memory.withdrawing = memory.withdrawing, None
    if offered and offered in (memory.unsent, *memory.referred) and not crossed:
        about = label_of(backend.recall(offered)["decision"], catalog)
        if yes_or_no.agrees_to_withdraw(message, about):
            return Turn(backend.answer_hold(offered, "no"), verdict="no")
    waiting = _waiting_requests(memory, backend.recall)
    meant = [one for one in waiting if withdraws_request(message, one["decision"], catalog)]
    named = [one for one in meant if yes_or_no.withdraws_by_name(message, label_of(one["decision"], catalog))]
    if (memory.hold or memory.asked) and not (named and ids_in(message.split())):
        return None  # The no answers the question that was just asked.
    at_once = meant if yes_or_no.takes_back(message, memory.last_reply) else []
    just_made = [one for one in named or at_once if one["request_id"] == memory.acted]
    if len(withdrawn := named if len(named) == 1 else just_made) == 1:
        if memory.hold:
            backend.drop_hold(memory.hold)
        return Turn(backend.answer_hold(withdrawn[0]["request_id"], "no"), verdict="no")
    still_waiting = [one for one in waiting if one["request_id"] == offered]
    if still_waiting and verdict == "no" and not named:
        memory.acted = None
        return Turn(
            backend.leave_waiting(still_waiting[0], in_customers_language(KEPT, memory.said)), aside=True
        )
    if ambiguous := named or meant or (still_waiting if verdict == "yes" else []):
        wording = in_customers_language(WITHDRAWAL, [*memory.said, message])
        question = withdrawal_question(ambiguous[0]["decision"], catalog, wording)
        memory.withdrawing, memory.acted = ambiguous[0]["request_id"], None
        return Turn(backend.leave_waiting(ambiguous[0], question), aside=True)
    return None


def _waiting_requests(memory: Memory, recall: Callable[[str], Answer]) -> list[Answer]:
    """The requests that can still be withdrawn, newest first."""
    ids = dict.fromkeys(filter(None, [memory.unsent, *reversed(memory.referred)]))
    return [one for one in map(recall, ids) if one["status"] in WITHDRAWABLE]


def _no_is_a_value(asked: engine.FieldSpec, message: str) -> bool:
    """Whether the no may be the value that was asked for, as it is for a boolean field."""
    values = [value.casefold() for value in asked.values]
    return (
        asked.type == "boolean" and yes_or_no.judge(message) == "no"
    ) or message.strip().casefold() in values


def _after_refused_value(
    backend: Backend, catalog: engine.Catalog, dialogue: language.Dialogue, inferred: list[str]
) -> Turn:
    """The customer will not give a value. Continues without it if it is optional, and otherwise stops."""
    if catalog.fields[dialogue.asked or ""].optional:
        understanding = language.Understanding(dialogue.waiting_intent, confidence=1.0)
        interpretation = Interpretation(understanding, dict(dialogue.known), inferred=inferred)
        return Turn(backend.decide(interpretation), interpretation)
    interpretation = Interpretation(language.Understanding(), {})
    decision = engine.Decision(None, "reply", None, {}, [], "refused", [])
    explanation = "The customer withdrew the request when asked for a value."
    return Turn(
        backend.decline(interpretation, decision, REPLIES[Status.DECLINED], explanation), verdict="no"
    )


def _interpret(
    rulebook: engine.Rulebook,
    message: str,
    dialogue: language.Dialogue,
    memory: Memory,
    model: language.Model | None,
) -> Interpretation:
    understanding = language.understand(rulebook, message, dialogue, model)
    resumed = dialogue.known if understanding.intent == dialogue.waiting_intent else {}
    entities = {name: value for name, value in resumed.items() if name not in understanding.dropped}
    entities |= understanding.entities
    # A value that is only repeated is not checked again, unless it was inferred.
    given = {
        name: value
        for name, value in entities.items()
        if resumed.get(name) != value or name in memory.inferred
    }
    catalog, said = rulebook.catalog, [*memory.said_since_effect(understanding.intent or ""), message]
    inferred = inferred_in(rulebook, replace(understanding, entities=given), said, dialogue, memory.inferred)
    if understanding.intent not in memory.spent:
        return Interpretation(understanding, entities, inferred=inferred)
    evidenced = {name: value for name, value in entities.items() if catalog.fields[name].evidence != "none"}
    fresh, _ = language.check_evidence(catalog, evidenced, understanding.quotes, said)
    return Interpretation(
        understanding, entities, already_used=bool(evidenced) and not fresh, inferred=inferred
    )


def inferred_in(
    rulebook: engine.Rulebook,
    understanding: language.Understanding,
    said: list[str],
    dialogue: language.Dialogue,
    earlier: Sequence[str] = (),
) -> list[str]:
    """The fields, and perhaps "intent", that code cannot find in the customer's words, if an effect may
    follow.

    `said` has the customer's messages since the intent last had an effect, ending with the newest.
    `earlier` is this function's previous result for the waiting intent.
    """
    intent = language.intents_of(rulebook).get(understanding.intent or "")
    if not understanding.intent or (intent and not intent.has_effect):
        return []
    if understanding.source != "model":
        # The classifier never infers a value, but it may mistake a question for a request.
        is_new = understanding.intent != dialogue.waiting_intent
        doubts = only_inquires(said[-1]) if is_new else "intent" in earlier
        return ["intent"] if doubts else []
    used = {
        name: value for name, value in understanding.entities.items() if not intent or name in intent.fields
    }
    requests = [text for text in said if not only_inquires(text)]
    values = inferred_values(rulebook, used, said, dialogue)
    return values if is_spoken_of(rulebook, understanding.intent, requests) else ["intent", *values]


def decide_or_ask(backend: Backend, catalog: engine.Catalog, interpretation: Interpretation) -> Answer:
    """Has the table decide, unless there is no intent or the confidence is below the threshold."""
    understanding, fallback = interpretation.understanding, catalog.fallback.render({})
    if understanding.intent is None and understanding.model_unavailable:
        decision = engine.Decision(None, "reply", None, {"content": NO_MODEL}, [], "model_unavailable", [])
        return backend.decline(interpretation, decision, NO_MODEL, "No model gave a usable answer.")
    if understanding.intent is None and understanding.source == "model":
        decision = engine.Decision(None, "reply", None, {"content": fallback}, [], "no_match", [])
        return backend.decline(
            interpretation, decision, fallback, "No intent was understood, so the fallback replies."
        )
    if understanding.intent is None or understanding.confidence < float(
        catalog.settings.confidence_threshold
    ):
        decision = engine.Decision(None, "ask", None, {}, [], "low_confidence", [])
        words = fallback if catalog.settings.fallback.clarify else UNSURE
        return backend.decline(
            interpretation,
            decision,
            words,
            "Confidence in the intent was below the threshold, so the agent asks.",
        )
    return backend.decide(interpretation)


def _phrase(
    answer: Answer,
    catalog: engine.Catalog,
    dialogue: language.Dialogue,
    message: str,
    model: language.Model | None,
) -> Phrased | None:
    """Translates the reply, and lets a model reword a question, an effect's result or a `reword` action's."""
    reply = in_customers_language(answer["reply"], [*dialogue.said, message])
    status, decision = answer["status"], answer["decision"]
    clarifies = decision["reason"] == "no_match" and catalog.settings.fallback.clarify
    understood = not model or not model.attempts or not model.attempts[-1].get("problem")
    action = catalog.actions.get(decision["action"]) if status == Status.SUCCEEDED else None
    reports_result = action is not None and (action.effect or action.spec.reword)
    if model is None or not understood or not (reports_result or status == Status.ASKED or clarifies):
        return Phrased(reply) if reply != answer["reply"] else None
    facts = {"params": decision["params"], "result": _result(answer)}
    label = action.label if action else ""
    return phrase(model, reply, facts, dialogue, message, question=not reports_result, action=label)


def _note_outcome(
    memory: Memory, answer: Answer, interpretation: Interpretation | None, catalog: engine.Catalog
) -> None:
    status, decision = answer["status"], answer["decision"]
    action = catalog.actions.get(decision["action"]) if decision["outcome"] in ("execute", "hold") else None
    intent, memory.acted = interpretation.understanding.intent if interpretation else memory.intent, None
    if memory.asked and interpretation and (decision["reason"] == "low_confidence" or not intent):
        return  # Nothing was understood, so the same question is still waiting.
    memory.clear_waiting()
    if status == Status.SUCCEEDED:
        memory.show(_result(answer))
    # After "I can't find that order", the next message is likely the right number.
    turned_down = (
        decision["action"] in ("ACT_SEND_MESSAGE", "ACT_REFUSE") or decision["reason"] == "precheck_failed"
    )
    may_correct = turned_down and bool(interpretation and interpretation.entities)
    waits = status in (Status.ASKED, Status.AWAITING_CONFIRMATION) or may_correct
    if interpretation and waits and decision["reason"] != "low_confidence":
        memory.intent, memory.known, memory.inferred = (
            intent,
            interpretation.entities,
            interpretation.inferred,
        )
        memory.asked = _asked(decision, catalog) if status == Status.ASKED else None
    if action is None:
        return
    if action.effect or decision["requires"]:
        memory.about = action.label
        memory.unsent = answer["request_id"] if status in (Status.READY, Status.AWAITING_APPROVAL) else None
    if status == Status.AWAITING_CONFIRMATION:
        memory.hold = answer["request_id"]
    else:
        memory.acted = answer["request_id"]
        memory.spent |= {intent: 0} if intent and action.effect else {}


def _asked(decision: dict[str, Any], catalog: engine.Catalog) -> str | None:
    by_fallback = [name for name in catalog.fields if f"ASK_{name.upper()}" == decision["action"]]
    return next(
        (name for name in by_fallback or decision["missing"] if catalog.fields[name].source == "user"), None
    )


def _result(answer: Answer) -> Any:
    return answer["executions"][-1]["result"] if answer["executions"] else None
