"""An agent whose every claim waits for staff, and the staff who decide them."""

import json
from uuid import uuid4

from rules_app.gate.decisions import Call, decide_call
from rules_app.gate.screen import Proposal
from rules_app.models import Agent, Job, Request
from rules_app.models.adviser import Advice
from rules_app.oversight.adviser.advice import advise
from rules_app.oversight.adviser.examples import learn_from
from tests.agents import run_jobs
from tests.language import model_server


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
    decide_call(call, Proposal("claim", {"amount": amount, "category": category, **entities}, said=[words]))
    Job.objects.filter(subject=str(call.request_id)).delete()
    return Request.objects.get(pk=call.request_id, status="awaiting_approval")


def advice_on(request):
    advise(str(request.pk))
    return Advice.objects.get(pk=request.pk)


def decide(request, answer, explanation="", **more):
    return learn_from(request=request, person="pat", answer=answer, explanation=explanation, **more)


def corrected(agent, explanation, **request):
    """The model says approve, and a person rejects."""
    advice_on(held := hold(agent, **request))
    example = decide(held, "reject", explanation)
    run_jobs()
    return example


def said(**answer):
    return model_server.words(json.dumps(answer))


def data_in(request):
    return json.loads(request.body["messages"][-1]["content"])


def wisely(body):
    """A model that approves everything, and makes a lesson of whatever it is told."""
    if "input" in body:
        vectors = [
            [text.count("a") + 0.1, text.count("o")] + [0] * len(body["model"]) for text in body["input"]
        ]
        return model_server.Reply(json.dumps({"data": [{"embedding": vector} for vector in vectors]}))
    data = json.loads(body["messages"][-1]["content"])
    if "verdict" in data:
        return said(lessons=[f"Learnt: {data['verdict']['explanation']}"])
    if "report" in data:
        return said(answer="approve", explanation="It is small.")
    if "request" in data or "words" in data:
        return model_server.words("A report.")
    return said(lesson="Merged: " + " ".join(text[7:17] for text in data["lessons"]))
