"""A simulated conversation. It uses the same flow as a live one, with a backend that runs no effect."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

from audit_app.display.labels import Labels
from rules_app import engine, language
from rules_app.assistants.conversations.flow import Turn, converse
from rules_app.assistants.conversations.interpretation import Interpretation
from rules_app.assistants.conversations.memory import Memory
from rules_app.assistants.conversations.stock_replies import names_of
from rules_app.gate.answers import Answer, answer
from rules_app.gate.case import Case
from rules_app.gate.evaluate import Ruling
from rules_app.gate.instructions import SequenceStep
from rules_app.gate.plan import Circumstances, plan_reply, status_when_confirmed
from rules_app.gate.replies import HANDED_OFF, REPLIES
from rules_app.gate.screen import Proposal
from rules_app.gate.sensitive import mask_for
from rules_app.gate.simulation.decisions import Simulation, really_read
from rules_app.gate.simulation.results import sample_result
from rules_app.gate.states import Status
from rules_app.labels import labelled
from rules_app.language.replies.rewording import Phrased
from rules_app.models import Agent, Request
from rules_app.store.labels import labels_in
from rules_app.store.versions import Data

from .decisions import SimulatedDecision, as_scenario
from .samples import sample_subject


@dataclass
class Chat:
    """The state of a simulated conversation with one version, as plain data.

    `turns` has its turns as a scenario stores them. `answers` has each request's latest answer, and
    `held` the `Case` of each hold with its place in `turns`, both by request id. `customer` is the one
    whom an action identified.
    """

    memory: Data = field(default_factory=dict)
    conversation: Data = field(
        default_factory=lambda: {"id": "", "turns": 0, "last_intent": None, "stage": None}
    )
    history: list[Data] = field(default_factory=list)
    turns: list[Data] = field(default_factory=list)
    held: Data = field(default_factory=dict)
    last: Data = field(default_factory=dict)
    handed_off: bool = False
    answers: Data = field(default_factory=dict)
    customer: Any = None


@dataclass(frozen=True)
class ChatOptions:
    """What the author chose: context and state in `line`, and the `status` and `result` to assume for
    actions. With no `result`, each action answers with a sample.
    """

    line: Data
    live: bool
    status: str
    result: Any


@dataclass
class Exchange:
    """What the page shows of one turn. `asked` is the field that its reply asks for, if any."""

    rulebook: engine.Rulebook
    turn: Turn
    run: SimulatedDecision | None = None
    note: str = ""
    attempts: list[Data] = field(default_factory=list)
    waiting: str = ""
    asked: str = ""

    @cached_property
    def labels(self) -> Labels:
        return labels_in(self.rulebook)

    @property
    def understanding(self) -> language.Understanding | None:
        return self.turn.interpretation.understanding if self.turn.interpretation else None

    @property
    def evidence(self) -> list[tuple[str, str, str | None]]:
        """Each value that was understood: its label, its text, and the words that it was taken from."""
        interpretation = self.turn.interpretation
        if interpretation is None:
            return []
        quotes = interpretation.understanding.quotes
        return [
            (label, text, quotes.get(name))
            for name, value in interpretation.entities.items()
            for label, text in labelled({name: value}, self.rulebook.catalog)
        ]

    @property
    def dropped(self) -> list[tuple[str, str]]:
        return list(self.understanding.dropped.items()) if self.understanding else []


def say(
    agent: Agent,
    rulebook: engine.Rulebook,
    chat: Chat,
    options: ChatOptions,
    message: str,
    model: language.Model | None,
) -> Exchange:
    """Take one turn, and update `chat`. Raises `engine.InvalidInput`."""
    if chat.handed_off:
        turn = Turn(chat.last | {"reply": HANDED_OFF})
        return Exchange(rulebook, turn, note="Staff have this conversation now.")
    memory = Memory(**chat.memory)
    backend = SimulatedBackend(agent, rulebook, chat, options, message, memory)
    turn = converse(backend, rulebook, memory, message, model)
    chat.memory, chat.last = vars(memory), turn.answer
    waiting = names_of(
        rulebook, [Interpretation.from_data(one, rulebook.catalog) for one in memory.queue], "en"
    )
    attempts = model.attempts if model else []
    return Exchange(rulebook, turn, backend.run, backend.note, attempts, waiting, memory.asked or "")


class SimulatedBackend:
    """Decides one turn with the gate's own plan, and commits nothing. The page shows `run` and `note`."""

    def __init__(
        self,
        agent: Agent,
        rulebook: engine.Rulebook,
        chat: Chat,
        options: ChatOptions,
        message: str,
        memory: Memory | None = None,
    ) -> None:
        self._agent, self._rulebook, self._chat = agent, rulebook, chat
        self._options, self._message, self._memory = options, message, memory
        self.run: SimulatedDecision | None = None
        self.note = ""
        self._heard: list[Data] = []

    @property
    def _language(self) -> str:
        return self._memory.language if self._memory else ""

    def note_heard(self, heard: Sequence[Interpretation]) -> None:
        self._heard = [
            part
            for one in heard
            for part in (one.entities, one.understanding.quotes, one.understanding.rejected)
        ]

    def answer_hold(self, hold: str, verdict: str) -> Answer:
        chat = self._chat
        if verdict == "other":
            self.note = "That is not a clear yes, so the customer is asked to confirm again."
            return self.recall(hold)
        if verdict == "no":
            return self._decline(hold, REPLIES[Status.DECLINED])
        place, stored = chat.held.pop(hold)
        case = Case.from_data(stored | {"language": self._language})
        status = status_when_confirmed(case.instruction)
        if status != Status.READY:
            case.progress.reply = REPLIES[status]
            return self._answer(hold, case, status)
        simulation = self._simulation({})
        ruling = simulation.check_again(case)
        self.run = SimulatedDecision.of(simulation, ruling)
        if not case.objection(ruling.evaluation):
            chat.turns[place]["confirmed"] = True
        return self._carry_out(hold, simulation, case, ruling, chat.turns[place])

    def drop_hold(self, hold: str) -> Answer:
        self.note = "The request that waited for a yes is dropped."
        return self._decline(hold, "")

    def reword(self, request: Answer, phrased: Phrased) -> None:
        self._chat.answers[request["request_id"]]["reply"] = phrased.text

    def recall(self, request: str) -> Answer:
        return dict(self._chat.answers[request])

    def leave_waiting(self, request: Answer, words: str) -> Answer:
        self.note = "That does not withdraw the request that waits for staff."
        return request | {"reply": words}

    def decline(
        self, interpretation: Interpretation, decision: engine.Decision, words: str, explanation: str
    ) -> Answer:
        self.note = f"{self.note} {explanation} {interpretation.understanding.failure}".strip()
        circumstances = Circumstances(self._chat.conversation, {})
        plan = plan_reply(self._rulebook, Proposal(""), circumstances, decision, words, explanation)
        return self._answer(self._new_id(), Case.planned(plan), plan.status)

    def decide(self, interpretation: Interpretation) -> Answer:
        chat, proposal, fields = self._chat, interpretation.proposal, self._rulebook.catalog.fields
        simulation = self._simulation({"conversation": chat.conversation})
        plan = simulation.plan(replace(proposal, language=self._language))
        request, case = self._new_id(), Case.planned(plan)
        if plan.ruling is None:
            self.note = f"The call is refused before it reaches the rules: {plan.refusal}."
            return self._answer(request, case, plan.status)
        self.run = SimulatedDecision.of(simulation, plan.ruling)
        optional = {
            "dropped": {name: why for name, why in proposal.dropped.items() if name in fields},
            "confirm_effects": proposal.confirm_effects,
            "inferred": proposal.inferred,
        }
        given: Data = {"intent": plan.call.intent, "entities": plan.call.entities}
        given |= {name: value for name, value in optional.items() if value}
        chat.turns.append(self._as_turn(self.run, given, interpretation.understanding))
        chat.handed_off = plan.hands_off
        if plan.status == Status.AWAITING_CONFIRMATION:
            chat.held[request] = [len(chat.turns) - 1, case.to_data()]
        chat.conversation = plan.conversation_after
        if plan.status in (Status.READY, Status.GRANTED):
            return self._carry_out(request, simulation, case, plan.ruling, chat.turns[-1])
        return self._answer(request, case, plan.status)

    def _simulation(self, more: Data) -> Simulation:
        options, customer = self._options, self._chat.customer
        if customer is not None:
            context = self._rulebook.catalog.with_customer(options.line.get("context") or {}, customer)
            more = more | {"context": context}
        return Simulation(self._agent, self._rulebook, options.line | more, options.live, self._chat.history)

    def _as_turn(self, run: SimulatedDecision, given: Data, understanding: language.Understanding) -> Data:
        """The turn as a scenario stores it, without the conversation's state, which replaying rebuilds."""
        line = {key: part for key, part in run.line.items() if key not in ("conversation", "context")}
        line |= {key: part for key, part in self._options.line.items() if key == "context"}
        turn = as_scenario(replace(run, line=line | given))
        mask = mask_for(
            self._rulebook.catalog,
            run.read["facts"],
            understanding.quotes,
            understanding.rejected,
            *self._heard,
        )
        confidence = engine.check_plain(float(understanding.confidence))
        return turn | {
            "message": mask.apply(self._message) if run.live else self._message,
            "confidence": confidence,
        }

    def _carry_out(
        self, request: str, simulation: Simulation, case: Case, ruling: Ruling, turn: Data
    ) -> Answer:
        pretend = partial(self._pretend, case, engine.inputs_read(ruling.evaluation)["state"])
        chat, ending = self._chat, simulation.carry_out(case, ruling, pretend)
        self.note = f"{self.note} {ending.note}".strip()
        if case.progress.withheld:
            self.note += " Its result names a second customer, so it is withheld."
        elif chat.customer is None and (customer := case.progress.identified) is not None:
            chat.customer, text = customer, engine.show_value(customer)
            turn["identified"] = case.mask.apply(text) if self._options.live else text
            self.note += f" It identifies the customer as {text}."
        chat.conversation["stage"] = ending.stage or chat.conversation["stage"]
        chat.history, chat.handed_off = [*chat.history, *ending.history], ending.hands_off
        return self._answer(request, case, ending.status)

    def _pretend(self, case: Case, state: Data, step: SequenceStep) -> tuple[str, Any]:
        options, catalog = self._options, self._rulebook.catalog
        read = really_read(self._agent, catalog, step) if options.live else None
        ended = "had an unknown outcome" if options.status == Status.UNKNOWN else options.status
        how = f"was not run. The simulator assumes that it {ended}"
        result = options.result
        if not read and result is None:
            result = sample_result(catalog, case, options.status, state, self._customer_in(case))
            how += "" if result is None else ", with a sample as its result"
        how = "has no effect, so it was really read" if read else how
        self.note = f"{self.note} “{catalog.actions[step.action].label}” {how}.".strip()
        return read or (options.status, result)

    def _customer_in(self, case: Case) -> Any:
        known = case.call.context.get(self._rulebook.catalog.subject or "")
        return sample_subject(self._rulebook) if known in (None, "") else known

    def _new_id(self) -> str:
        return f"simulated-{len(self._chat.answers) + 1}"

    def _decline(self, request: str, reply: str) -> Answer:
        self._chat.held.pop(request, None)
        self._chat.answers[request] |= {"status": str(Status.DECLINED), "reply": reply}
        return self.recall(request)

    def _answer(self, request: str, case: Case, status: str) -> Answer:
        self._chat.answers[request] = answer(Request(status=status), case) | {"request_id": request}
        return self.recall(request)
