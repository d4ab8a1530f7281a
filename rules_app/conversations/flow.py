"""One turn: a plain yes or no is judged in code; anything else is understood, decided and phrased.

A `Desk` does the deciding and acting, for real or in pretence, so a simulation takes this same path.
"""

from dataclasses import dataclass
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from django.utils import timezone

from rules_app import engine, language
from rules_app.runtime.answers import Answer
from rules_app.runtime.states import Status

from .memory import Memory

UNSURE = "Sorry, I'm not sure what you need. Could you put it another way?"


@dataclass(frozen=True)
class Heard:
    """`entities` are the understanding's, on top of those gathered for the same intent."""

    understanding: language.Understanding
    entities: dict[str, Any]


class Desk(Protocol):
    def answer_hold(self, hold: str, verdict: str) -> Answer: ...
    def drop_hold(self, hold: str) -> None: ...
    def recall(self, request: str) -> Answer: ...
    def decide(self, heard: Heard) -> Answer: ...
    def decline(self, heard: Heard, decision: engine.Decision, words: str, explanation: str) -> Answer: ...


@dataclass(frozen=True)
class Turn:
    """`repeated`: it only told again what an earlier turn had done."""

    answer: Answer
    heard: Heard | None = None
    verdict: str | None = None
    phrased: language.Phrased | None = None
    repeated: bool = False


def converse(
    desk: Desk,
    rulebook: engine.Rulebook,
    memory: Memory,
    message: str,
    model: language.Model | None,
    *,
    crossed: bool = False,
) -> Turn:
    """Updates `memory`. A message that `crossed` the last reply came before it, so is no yes to it."""
    catalog = rulebook.catalog
    today = timezone.now().astimezone(ZoneInfo(catalog.settings.timezone)).date().isoformat()
    dialogue, verdict = memory.dialogue(rulebook, today), language.judge(message, about=memory.about)
    # A second yes is never put to a model, which might hear in it a wish for the same again.
    earlier = (memory.hold if crossed else None) or memory.acted
    if verdict == "yes" and earlier:
        answer = desk.recall(earlier)
        memory.note(message, answer["reply"])
        return Turn(answer, verdict=verdict, repeated=True)
    if memory.hold and verdict != "other":
        heard, answer = None, desk.answer_hold(memory.hold, verdict)
    else:
        heard = _hear(rulebook, message, dialogue, model)
        if memory.hold:
            desk.drop_hold(memory.hold)
            memory.hold = None
        answer = _decide(desk, catalog, heard)
    phrased = _phrase(answer, catalog, dialogue, message, model)
    answer = answer | {"reply": phrased.text} if phrased else answer
    _remember(memory, answer, heard, catalog)
    memory.note(message, answer["reply"])
    return Turn(answer, heard, None if heard else verdict, phrased)


def _hear(
    rulebook: engine.Rulebook, message: str, dialogue: language.Dialogue, model: language.Model | None
) -> Heard:
    understanding = language.understand(rulebook, message, dialogue, model)
    resumed = dialogue.known if understanding.intent == dialogue.waiting_intent else {}
    kept = {name: value for name, value in resumed.items() if name not in understanding.dropped}
    return Heard(understanding, kept | understanding.entities)


def _decide(desk: Desk, catalog: engine.Catalog, heard: Heard) -> Answer:
    understanding, fallback = heard.understanding, catalog.fallback.render({})
    if understanding.intent is None and understanding.source == "model":
        decision = engine.Decision(None, "reply", None, {"content": fallback}, [], "no_match", [])
        return desk.decline(heard, decision, fallback, "No intent was understood, so the fallback replies.")
    if understanding.intent is None or understanding.confidence < float(
        catalog.settings.confidence_threshold
    ):
        decision = engine.Decision(None, "ask", None, {}, [], "low_confidence", [])
        words = fallback if catalog.settings.fallback.clarify else UNSURE
        return desk.decline(
            heard, decision, words, "The message was not understood surely enough, so the agent asks."
        )
    return desk.decide(heard)


def _phrase(
    answer: Answer,
    catalog: engine.Catalog,
    dialogue: language.Dialogue,
    message: str,
    model: language.Model | None,
) -> language.Phrased | None:
    """Only results and questions. Confirmations, refusals and failures are always the template."""
    status, decision = answer["status"], answer["decision"]
    clarifies = decision["reason"] == "no_match" and catalog.settings.fallback.clarify
    understood = not model or not model.attempts or not model.attempts[-1].get("problem")
    if model is None or not understood or not (status in (Status.SUCCEEDED, Status.ASKED) or clarifies):
        return None
    facts = {"params": decision["params"], "result": _result(answer)}
    return language.phrase(
        model, answer["reply"], facts, dialogue, message, question=status != Status.SUCCEEDED
    )


def _remember(memory: Memory, answer: Answer, heard: Heard | None, catalog: engine.Catalog) -> None:
    status, decision = answer["status"], answer["decision"]
    memory.acted, memory.about = None, ""
    if memory.asked and heard and (decision["reason"] == "low_confidence" or not heard.understanding.intent):
        return  # Nothing was understood, so the question still stands.
    memory.wait_for_nothing()
    if status == Status.SUCCEEDED:
        memory.show(_result(answer))
    # After "I can't find that order", the next message is likely the right number.
    may_correct = bool(heard and heard.entities) and decision["action"] == "ACT_SEND_MESSAGE"
    waits = status in (Status.ASKED, Status.AWAITING_CONFIRMATION) or may_correct
    if heard and waits and decision["reason"] != "low_confidence":
        memory.intent, memory.known = heard.understanding.intent, heard.entities
        memory.asked = _asked(decision, catalog) if status == Status.ASKED else None
    if decision["action"] in catalog.actions and decision["outcome"] == "hold":
        memory.about = catalog.actions[decision["action"]].label
    if status == Status.AWAITING_CONFIRMATION:
        memory.hold = answer["request_id"]
    elif decision["outcome"] in ("execute", "hold"):
        memory.acted = answer["request_id"]


def _asked(decision: dict[str, Any], catalog: engine.Catalog) -> str | None:
    by_fallback = [name for name in catalog.fields if f"ASK_{name.upper()}" == decision["action"]]
    return next(
        (name for name in by_fallback or decision["missing"] if catalog.fields[name].source == "user"), None
    )


def _result(answer: Answer) -> Any:
    return answer["executions"][-1]["result"] if answer["executions"] else None
