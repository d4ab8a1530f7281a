"""The fourth stage: storing a plan as a request, its event and its conversation, in one transaction."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.utils import timezone

from audit_app import sql
from audit_app.recording.masks import EventParts
from rules_app.models import Agent, Conversation, Request
from rules_app.models.encryption import encrypt
from rules_app.store.versions import rulebook_of

from .answers import Answer
from .case import Case
from .controls import change_since, halt_for, halt_while_observing
from .customers import identified_in
from .evaluate import Halt
from .execution import begin_attempt
from .idempotency import Claim
from .keys import conversation_key, history_key, subject_key
from .observation import actions_behind
from .originals import keep_original
from .plan import Plan
from .states import LockedRequest, Status
from .versions.shadow import Shadowed


class Halted(sql.Prevented):
    """The plan's action may not be held or run after all. Nothing was written."""

    def __init__(self, halt: Halt) -> None:
        super().__init__(halt.explanation)
        self.halt = halt


def commit(
    request: Request,
    plan: Plan,
    parts: EventParts,
    shadow: Shadowed | None = None,
    *,
    claim: Claim | None = None,
    answer_of: Callable[[LockedRequest], Answer] | None = None,
) -> LockedRequest:
    """Store the whole plan as the new `request`, or store nothing and raise `Halted`.

    `parts` are added to its event. A plan that needs locks is stored as `ready`, and `holds.release`
    takes them. A `claim` that is not taken yet is taken in the same transaction, and stores the result of
    `answer_of`, which is given if nothing is left to do after the commit.
    """
    agent, version, conversation_id = request.agent, request.version, plan.call.conversation["id"]
    locked = LockedRequest(request, Case.planned(plan))
    request.subject = subject_key(agent.pk, plan.subject)
    request.history_key = history_key(agent.pk, plan.subject)
    request.observed = plan.instruction.arguments is not None
    decided_by = {"version": request.version_number, "digest": version.digest if version else ""}
    parts = EventParts(decided_by) | parts | plan.event
    if request.conversation.customer and identified_in(request.conversation) == plan.event.to_mask.get(
        "customer"
    ):
        parts |= EventParts(to_mask={"identified_earlier": True})

    def check() -> None:
        halt = None
        if request.observed:
            halt = halt_while_observing(
                agent, actions_behind(rulebook_of(version), plan.instruction.tool or "")
            )
        elif version and plan.action:
            halt = halt_for(agent, conversation_id, version, plan.action, request.run_id)
        if halt:
            raise Halted(halt)

    # The rows go with a condition that is cheap and usually false. Only if it holds does `check` run.
    may_have_changed = sql.NEVER
    if plan.action or request.observed:
        may_have_changed = sql.ALWAYS if request.run_id else change_since(agent, observed=request.observed)
    with sql.together(may_have_changed, check=check):
        if shadow:
            locked.case.also_mask(shadow.mask)
            parts |= shadow.event_parts()
            shadow.save(request.pk)
        keep_original(request, locked.begin(plan.status, parts), parts.to_mask)
        _save_conversation(request, plan)
        if plan.status == Status.GRANTED and plan.instruction.by_console:
            sql.afterwards(partial(begin_attempt, locked))
        if claim and not claim.is_taken:
            claim.insert(answer_of(locked) if answer_of else None)
    if claim:
        claim.is_taken = True
    return locked


def find_conversation(agent: Agent, conversation_id: str, unless: sql.Condition = sql.NEVER) -> Conversation:
    """The conversation's row, or a new one that is not saved until its first request is committed."""
    key = conversation_key(agent.pk, conversation_id)
    if found := sql.select(Conversation, unless=unless, key=key):
        return found[0]
    return sql.new(Conversation, key=key, agent_id=agent.pk, encrypted=_first_memory(conversation_id))


def conversation_of(agent: Agent, conversation_id: str) -> Conversation:
    """The conversation's row, which is saved now if it is new."""
    conversation = find_conversation(agent, conversation_id)
    if conversation._state.adding:
        sql.upsert(conversation)
    return conversation


def _save_conversation(request: Request, plan: Plan) -> None:
    """Apply the plan to its conversation. One that was erased since it was read starts afresh."""
    changes: dict[str, Any] = {"last_intent": plan.call.intent} if plan.counts_as_turn else {}
    changes |= {"stage": plan.stage} if plan.stage else {}
    changes |= {"handed_off_at": timezone.now(), "handed_off_by": request.pk} if plan.hands_off else {}
    read = request.conversation
    memory = read.encrypted if read._state.adding else _first_memory(plan.call.conversation["id"])
    turns = int(plan.counts_as_turn)
    row = sql.new(
        Conversation, key=read.key, agent_id=read.agent_id, encrypted=memory, turns=turns, **changes
    )
    sql.upsert(row, setting=tuple(changes), adding=("turns",) * turns)


def _first_memory(conversation_id: str) -> str:
    return encrypt({"id": conversation_id})
