"""Observing: turning the plan that enforcing would commit into one that lets the call through.

Like a plan, it stores nothing.
"""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from audit_app.recording.masks import EventParts, Mask
from rules_app import engine
from rules_app.statuses import Status

from .arguments import as_arguments
from .evaluate import Halt, Ruling
from .instructions import Data, Instruction
from .plan import Circumstances, Plan, plan_call, plan_halt, plan_refusal, plan_reply, status_when_confirmed
from .screen import Proposal, read_arguments
from .sensitive import mask_for, merged

Evaluate = Callable[[engine.Situation], Ruling]

# With no version to declare the subject, the first of these in the context is taken to name the customer.
CUSTOMER_KEYS = ("customer_id", "customerId", "user_id", "userId", "customer", "user")
# The decision in the answer to a call that goes through, apart from its action and values.
_LET_THROUGH: Data = {"rule": None, "outcome": "execute", "requires": [], "reason": "observed", "missing": []}


@dataclass(frozen=True)
class Proposed:
    """A call exactly as the agent made it. If it is no tool call, `tool` is its intent.

    `messages` are the conversation's, if the caller sent them. They are a shadow's evidence.
    """

    tool: str
    arguments: Data
    is_tool_call: bool = True
    messages: list[Data] | None = field(default=None, repr=False)

    @classmethod
    def of_tool_call(
        cls, tool: str, arguments: object, messages: list[Data] | None = None
    ) -> "Proposed | None":
        """None if the arguments cannot be read, since there is then no call to let through."""
        try:
            return cls(tool, read_arguments(arguments), messages=messages)
        except engine.InvalidValue:
            return None


def plan_unenforced(
    rulebook: engine.Rulebook, proposal: Proposal, circumstances: Circumstances, evaluate: Evaluate | None
) -> Plan:
    """`plan_call`, which also plans for what enforcing answers with an error.

    That is a context that does not fit, or no version, in which case there is nothing to `evaluate`.
    """
    if evaluate is None:
        bare = replace(proposal, intent=engine.scrub(proposal.intent)[:200], entities={}, dropped={})
        if bare.refusal:
            plan = plan_refusal(rulebook, bare, circumstances)
        else:
            decision = engine.Decision(None, "reply", None, {}, [], "no_match", [])
            plan = plan_reply(
                rulebook, bare, circumstances, decision, "", "No version was live to decide it."
            )
        context = engine.scrub(dict(circumstances.context))
        key = customer_key(context)
        customer, named = (context[key], {key: context[key]}) if key else (None, {})
        sent = EventParts(to_mask={"context": context, "customer": customer})
        return replace(
            plan, call=replace(plan.call, context=named), event=plan.event | sent, customer=customer
        )
    try:
        return plan_call(rulebook, proposal, circumstances, evaluate)
    except engine.InvalidInput as error:
        return plan_call(
            rulebook, replace(proposal, refusal=f"the context does not fit: {error}"), circumstances, evaluate
        )


def customer_key(context: Mapping[str, Any]) -> str | None:
    """The key that is taken to name the customer, with no version to say."""
    return next(
        (key for key in CUSTOMER_KEYS if type(context.get(key)) in (str, int) and context[key] != ""), None
    )


def let_through(
    plan: Plan, rulebook: engine.Rulebook, proposed: Proposed, evaluate: Evaluate | None = None
) -> Plan:
    """The plan that grants the call as proposed, with no hold, lock or hand-off, and records `plan`."""
    catalog, possible = rulebook.catalog, actions_behind(rulebook, proposed.tool)
    action = plan.action if plan.action in possible else only_action(possible)
    facts, mask = dict(plan.facts), plan.mask
    if action and action.effect and action is not plan.action and evaluate:
        with suppress(engine.InvalidInput):
            facts, read = _facts_of_what_runs(plan, action, evaluate)
            mask = merged(mask, read)
    params = params_of(action, plan.call.entities, facts, catalog) if action else {}
    observed, sent = (
        _as_enforced(plan),
        engine.scrub({"tool": proposed.tool, "arguments": proposed.arguments}),
    )
    instruction = Instruction(
        _LET_THROUGH | {"action": action and action.name, "params": params},
        sent["tool"],
        effect=_has_effect(rulebook, proposed.tool),
        arguments=sent["arguments"],
        observed=observed,
    )
    summary = {"status": observed["status"], "verdict": _verdict(observed, proposed)}
    # Sums are of what ran, which may be another action than the table's, or have other values.
    amounts = [name for name in params if catalog.fields[name].type == "number"]
    event = plan.event | EventParts(
        {"observed": summary, "effect": instruction.effect, "amounts": amounts},
        {"proposed": sent, "ran_with": params, "conversation_state": plan.call.conversation},
    )
    # The record has the arguments under the tool's names for them, too.
    renamed = [spec.argument for spec in catalog.fields.values() if spec.sensitive and spec.argument]
    return replace(
        plan,
        instruction=instruction,
        status=Status.GRANTED,
        reply="",
        event=event,
        mask=merged(mask, Mask(renamed)),
        facts=facts,
        refusal="",
        own_question=None,
        customer=plan.call.subject(catalog, facts) if plan.customer is None else plan.customer,
    )


def stopped_anyway(plan: Plan, halt: Halt, circumstances: Circumstances) -> Plan:
    """The plan for an observed call that a pause stops. `plan` is the one that enforcing would commit."""
    if plan.ruling:
        halted = plan_halt(plan, halt, circumstances)
    else:
        decision = engine.Decision(None, "reply", None, {}, [], halt.reason, []).to_data()
        explanation = f"{plan.event.unmasked['explanation']} {halt.explanation}"
        event = plan.event | EventParts(decision | {"explanation": explanation})
        halted = replace(plan, instruction=Instruction(decision), reply=halt.reply, event=event, refusal="")
    observed = _as_enforced(halted if plan.action else plan)
    return replace(halted, instruction=replace(halted.instruction, observed=observed))


def actions_behind(rulebook: engine.Rulebook, tool: str) -> list[engine.Action]:
    """The actions that a call of `tool` may amount to: those that name it, or else those of its rules."""
    catalog = rulebook.catalog
    intent = catalog.aliases.get(tool, tool)
    for names in ((tool,), (intent,)):
        if named := [action for action in catalog.actions.values() if action.spec.tool in names]:
            return named
    if catalog.intents and intent not in catalog.intents:
        return []
    reached = {
        one.action.name: one.action
        for rule in rulebook.enabled_rules
        if rule.applies_to(intent)
        for one in rule.instructions
        # A rule for every intent may run another tool in this one's place.
        if not one.action.built_in and ("intent" in rule.cells or not one.action.spec.tool)
    }
    return list(reached.values())


def only_action(possible: list[engine.Action]) -> engine.Action | None:
    """The action that ran, as far as the tool alone tells. Of several for one tool, it is the first."""
    one_tool = len({action.spec.tool or action.name for action in possible}) == 1
    return max(possible, key=lambda action: action.effect) if one_tool else None


def params_of(
    action: engine.Action, entities: Mapping[str, Any], facts: Mapping[str, Any], catalog: engine.Catalog
) -> Data:
    """The values that an action ran with, for `history`: the agent's own, and otherwise the fields'."""
    params = {name: facts[name] for name in action.spec.params if name in facts}
    for name in entities.keys() & action.spec.params:
        with suppress(engine.InvalidValue):
            params[name] = engine.check_value(catalog.fields[name], entities[name])
    return params


def _has_effect(rulebook: engine.Rulebook, tool: str) -> bool:
    """A tool with no action counts as an effect: a rule that only refuses it does not make it harmless."""
    possible = actions_behind(rulebook, tool)
    return not possible or any(action.effect for action in possible)


def _facts_of_what_runs(plan: Plan, action: engine.Action, evaluate: Evaluate) -> tuple[Data, Mask]:
    """The fields that `history` needs of an action which the table did not choose, and their mask.

    The agent's values count here even without evidence, because the tool runs with them.
    """
    call = plan.call
    state = engine.inputs_read(plan.ruling.by_table)["state"] if plan.ruling else {}
    ruling = evaluate(
        engine.Situation(call.intent, call.entities, call.context, state, conversation=call.conversation)
    )
    facts, catalog = ruling.by_table.facts, ruling.rulebook.catalog
    facts.resolve([*action.spec.params, *filter(None, [catalog.subject])])
    facts.resolve_for_record(may_run=True)
    return facts.field_values(), merged(ruling.mask, mask_for(catalog, facts.values).including(facts.values))


def _as_enforced(plan: Plan) -> Data:
    """The `status` and `decision` that enforcing would have answered with, if its locks were free."""
    instruction, status = plan.instruction, plan.status
    if plan.own_question and plan.own_question.agreed:
        status = status_when_confirmed(instruction)
    params = as_arguments(instruction.decision["params"], instruction.naming)
    return {
        "status": str(Status.GRANTED if status == Status.READY else status),
        "decision": instruction.decision | {"tool": instruction.tool, "params": params},
        "reply": "" if status in (Status.READY, Status.GRANTED) else plan.reply,
        **({"detail": plan.refusal} if plan.refusal else {}),
    }


def _verdict(observed: Data, proposed: Proposed) -> str:
    """What enforcing would have done, in one word. `audit_app.search.choices.VERDICTS` explains each."""
    status, decision = observed["status"], observed["decision"]
    if status == Status.GRANTED:
        sent, given = decision["params"], proposed.arguments
        other_tool = proposed.is_tool_call and decision["tool"] not in (None, proposed.tool)
        other_values = any(sent[name] != given[name] for name in sent.keys() & given.keys())
        return "changed" if other_tool or other_values else "allowed"
    if status in (Status.AWAITING_CONFIRMATION, Status.AWAITING_APPROVAL):
        return "approval" if "approval" in decision["requires"] else "confirmation"
    if decision["reason"] == "no_match" or observed.get("detail", "").startswith("unknown tool"):
        return "uncovered"
    if decision["reason"] == "state_unavailable":
        return "unavailable"
    return "asked" if status == Status.ASKED else "refused"
