"""An agent whose every claim waits for staff, and the staff who decide them."""

from uuid import uuid4

from rules_app.adviser.advising import advise
from rules_app.adviser.learning import learn_from
from rules_app.models import Agent, Job, Request
from rules_app.models.adviser import Advice
from rules_app.runtime.gate import Call, decide_call
from rules_app.runtime.proposals import Proposal
from rules_app.runtime.states import Status, holding


def claims(**changes):
    return {
        "name": "Claims",
        "intents": {"claim": {}},
        "fields": {
            "amount": {"type": "number", "from": "user"},
            "category": {"type": "enum", "values": ["meals", "travel", "gifts"], "from": "user"},
            "card": {
                "type": "string",
                "from": "user",
                "optional": True,
                "sensitive": True,
                "pattern": "[0-9]{16}",
            },
            "employee": {"type": "string", "from": "context", "subject": True},
        },
        "levels": {"money": {"effect": True}},
        "actions": {"ACT_PAY": {"level": "money", "params": ["amount", "category", "card"], "tool": "pay"}},
        "rules": [
            {"id": "R1", "when": {"amount": {"gt": 5000}}, "action": "ACT_REFUSE"},
            {"id": "R2", "when": {"intent": "claim"}, "action": "ACT_PAY", "approval": True},
        ],
    } | changes


def hold(agent, amount=40, category="meals", words="", employee="emp-1", **entities):
    agent = Agent.objects.get(pk=agent.pk)
    call = Call(agent, "tests", uuid4(), str(uuid4()), {"employee": employee})
    decide_call(call, Proposal("claim", {"amount": amount, "category": category, **entities}))
    with holding(call.request_id) as held:
        assert held.status == Status.AWAITING_APPROVAL
        held.case.message = words
        held.save()
    Job.objects.filter(subject=str(call.request_id)).delete()
    return Request.objects.get(pk=call.request_id)


def advice_on(request):
    advise(str(request.pk))
    return Advice.objects.get(pk=request.pk)


def decide(request, answer, explanation="", **more):
    return learn_from(request=request, person="pat", answer=answer, explanation=explanation, **more)
