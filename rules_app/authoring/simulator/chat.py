"""A simulated conversation. It takes the live flow, but this backend only pretends to act."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.utils import timezone

from rules_app import engine, language
from rules_app.assistants.conversations.flow import Heard, Turn, converse
from rules_app.assistants.conversations.memory import Memory
from rules_app.gate.answers import Answer
from rules_app.gate.decisions import HANDED_OFF
from rules_app.gate.instructions import action_of, instruction_of, objection_to, words_for, words_when_stale
from rules_app.gate.sensitive import mask_for
from rules_app.gate.simulation.actions import past_actions, really_read
from rules_app.gate.simulation.decisions import simulate
from rules_app.gate.states import REPLIES, Status
from rules_app.models import Agent
from rules_app.store.versions import Data

from .decisions import Run, as_scenario


@dataclass
class Chat:
    """One version's side of a simulated conversation, as plain data. `turns` are a scenario's.

    `referred` has the requests that went to staff, by their ids.
    """

    memory: Data = field(default_factory=dict)
    conversation: Data = field(
        default_factory=lambda: {"id": "", "turns": 0, "last_intent": None, "stage": None}
    )
    history: list[Data] = field(default_factory=list)
    turns: list[Data] = field(default_factory=list)
    held_line: Data = field(default_factory=dict)
    instruction: Data = field(default_factory=dict)
    last: Data = field(default_factory=dict)
    handed_off: bool = False
    referred: Data = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """What the author chose: the context and state in `line`, and what an action is to come to."""

    line: Data
    live: bool
    status: str
    result: Any


@dataclass
class Exchange:
    """What the page shows of one turn."""

    turn: Turn
    run: Run | None = None
    note: str = ""
    attempts: list[Data] = field(default_factory=list)

    @property
    def evidence(self) -> list[tuple[str, Any, str | None]]:
        heard = self.turn.heard
        return (
            [(n, value, heard.understanding.quotes.get(n)) for n, value in heard.entities.items()]
            if heard
            else []
        )

    @property
    def dropped(self) -> list[tuple[str, str]]:
        return list(self.turn.heard.understanding.dropped.items()) if self.turn.heard else []


def say(
    agent: Agent,
    rulebook: engine.Rulebook,
    chat: Chat,
    setting: Setting,
    message: str,
    model: language.Model | None,
) -> Exchange:
    """Updates `chat`. Raises `engine.InvalidInput`."""
    if chat.handed_off:
        return Exchange(Turn(chat.last | {"reply": HANDED_OFF}), note="Staff have this conversation now.")
    memory, backend = Memory(**chat.memory), _SimulatedBackend(agent, rulebook, chat, setting, message)
    turn = converse(backend, rulebook, memory, message, model)
    chat.memory, chat.last = vars(memory), turn.answer
    return Exchange(turn, backend.run, backend.note, model.attempts if model else [])


class _SimulatedBackend:
    def __init__(
        self, agent: Agent, rulebook: engine.Rulebook, chat: Chat, setting: Setting, message: str
    ) -> None:
        self._agent, self._rulebook, self._chat, self._setting, self._message = (
            agent,
            rulebook,
            chat,
            setting,
            message,
        )
        self.run: Run | None = None
        self.note = ""

    def answer_hold(self, hold: str, verdict: str) -> Answer:
        chat = self._chat
        if verdict == "other":
            self.note = "That leans yes but is not plain, so the confirmation is repeated."
            return chat.last
        if hold in chat.referred:
            chat.referred[hold] |= {"status": str(Status.DECLINED), "reply": REPLIES[Status.DECLINED]}
            return self.recall(hold)
        if verdict == "no" or "approval" in chat.instruction["decision"]["requires"]:
            status = Status.DECLINED if verdict == "no" else Status.AWAITING_APPROVAL
            return self._answer(status, REPLIES[status])
        evaluation = self._evaluate(chat.held_line).evaluation
        if objection := objection_to(chat.instruction, evaluation):
            self.note = f"Checked again and stopped: {objection}."
            return self._answer(Status.STALE, words_when_stale(evaluation))
        chat.turns[-1]["confirmed"] = True
        return self._pretend(evaluation)

    def drop_hold(self, hold: str) -> None:
        self.note = "That was no plain yes or no, so the request that was held is dropped."

    def recall(self, request: str) -> Answer:
        if request in self._chat.referred:
            return dict(self._chat.referred[request])
        self.note = "Nothing waits for a yes, so the last result is told again."
        return self._chat.last

    def leave_waiting(self, request: Answer, words: str) -> Answer:
        self.note = "That does not withdraw the request that waits for staff."
        return request | {"reply": words}

    def decline(self, heard: Heard, decision: engine.Decision, words: str, explanation: str) -> Answer:
        self.note = f"{self.note} {explanation} {heard.understanding.failure}".strip()
        self._chat.instruction = {"decision": decision.to_data()}
        return self._answer(Status.ASKED if decision.outcome == "ask" else Status.REPLIED, words)

    def decide(self, heard: Heard) -> Answer:
        chat, understanding = self._chat, heard.understanding
        fields = self._rulebook.catalog.fields
        dropped = {name: why for name, why in understanding.dropped.items() if name in fields}
        line = {"intent": understanding.intent, "entities": heard.entities, "conversation": chat.conversation}
        chat.held_line = line | ({"dropped": dropped} if dropped else {})
        doubts = {"confirm_effects": heard.worn, "inferred": bool(heard.inferred)}
        run = self._evaluate(chat.held_line | {name: True for name, is_so in doubts.items() if is_so})
        evaluation, decision = run.evaluation, run.evaluation.decision
        chat.instruction, chat.handed_off = instruction_of(evaluation), decision.action == "ACT_HANDOFF"
        chat.conversation = chat.conversation | {
            "turns": chat.conversation["turns"] + 1,
            "last_intent": understanding.intent,
        }
        chat.turns.append(self._as_turn(run, understanding))
        if decision.outcome == "execute":
            return self._pretend(evaluation)
        if decision.outcome == "hold":
            confirms = "confirmation" in decision.requires
            status = Status.AWAITING_CONFIRMATION if confirms else Status.AWAITING_APPROVAL
            return self._answer(status, evaluation.reply if confirms else REPLIES[status])
        chat.conversation["stage"] = evaluation.stage or chat.conversation["stage"]
        return self._answer(Status.ASKED if decision.outcome == "ask" else Status.REPLIED, evaluation.reply)

    def _evaluate(self, line: Data) -> Run:
        setting = self._setting
        self.run = Run(
            **vars(
                simulate(
                    self._agent,
                    self._rulebook,
                    setting.line | line,
                    live=setting.live,
                    pretended=self._chat.history,
                )
            )
        )
        return self.run

    def _as_turn(self, run: Run, understanding: language.Understanding) -> Data:
        """The conversation's own state is left out: a replay works it out again."""
        turn = as_scenario(
            replace(run, line={key: part for key, part in run.line.items() if key != "conversation"})
        )
        mask = mask_for(
            self._rulebook.catalog, run.read["facts"], understanding.quotes, understanding.rejected
        )
        confidence = engine.check_plain(float(understanding.confidence))
        return turn | {
            "message": mask.apply(self._message) if run.live else self._message,
            "confidence": confidence,
        }

    def _pretend(self, evaluation: engine.Evaluation) -> Answer:
        chat, action, params = self._chat, action_of(evaluation), evaluation.decision.params
        assert action is not None
        status, result = self._outcome(action, params)
        chat.conversation["stage"] = evaluation.stage or chat.conversation["stage"]
        facts = evaluation.facts.field_values()
        chat.history += past_actions(action, params, facts, status, result, timezone.now())
        answer = self._answer(status, words_for(action, status, facts | params, result))
        return answer | {"executions": [{"status": status, "result": result}]}

    def _outcome(self, action: engine.Action, params: Data) -> tuple[str, Any]:
        setting, run = self._setting, self._chat.instruction["run"]
        if setting.live and (read := really_read(self._agent, action, run, params)):
            self.note = f"“{action.label}” has no effect, so it was really read."
            return read
        self.note = f"“{action.label}” was not run. It is pretended to have {_PRETENDED[setting.status]}."
        return setting.status, setting.result

    def _answer(self, status: str, reply: str) -> Answer:
        decision = self._chat.instruction["decision"]
        answer = {
            "request_id": f"simulated-{len(self._chat.turns)}",
            "status": str(status),
            "decision": decision,
            "executions": [],
            "reply": reply,
        }
        if status == Status.AWAITING_APPROVAL:
            self._chat.referred[answer["request_id"]] = dict(answer)
        return answer


_PRETENDED = {"succeeded": "succeeded", "failed": "failed", "unknown": "ended unknown"}
