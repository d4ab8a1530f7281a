"""The backend of a live run, which sends each action to the gate."""

from dataclasses import replace
from uuid import UUID

from audit_app.recording.masks import EventParts
from rules_app import engine
from rules_app.gate.answers import Answer
from rules_app.gate.decisions import Call, decide_call, reply_without_table
from rules_app.gate.screen import Proposal
from rules_app.store.versions import rulebook_of

from .journal import Action, refresh


class LiveBackend:
    """`answer` is the gate's latest. The event parts in `call` are recorded with the first action only."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self.answer: Answer = {}

    @property
    def rulebook(self) -> engine.Rulebook:
        return rulebook_of(self._call.version)

    def decide(self, action: Action, proposal: Proposal) -> None:
        self._note(action, decide_call(self._call_for(action), proposal))

    def reply(self, action: Action, decision: engine.Decision, words: str, explanation: str) -> None:
        call, fields = self._call_for(action), self.rulebook.catalog.fields
        proposal = Proposal(action.name, {k: v for k, v in action.arguments.items() if k in fields})
        self._note(action, reply_without_table(call, decision, words, explanation, proposal))

    def _call_for(self, action: Action) -> Call:
        call = replace(self._call, request_id=UUID(action.request_id))
        self._call = replace(call, parts=EventParts())
        return call

    def _note(self, action: Action, answer: Answer) -> None:
        self.answer, action.note = answer, answer.get("detail", "")
        refresh([action])
