"""Work that one release leaves open, and that every later one must finish.

`leave` runs under the release, and gives what `finish` needs to find that work again.
"""

from contextlib import contextmanager

from django.conf import settings

from console.models import User
from rules_app.authoring.rollout.pauses import resume
from rules_app.examples import Shop, start_shop
from rules_app.examples.refund_desk.shop import ROUTES
from rules_app.models import Agent, Erasure, Pause, Provider
from rules_app.oversight.inbox.verdicts import give_verdict
from rules_app.oversight.privacy import erasures
from tests.agents import Gate, connect, person, publish, run_jobs, signed_in
from tests.assistants.runs import library
from tests.language.model_server import ModelServer
from tests.sequences import recall_desk

# A rulebook that reads `history` takes one customer's effects one at a time, so the sequence is another's.
CUSTOMER, OTHER, ERASED = "Cust-7", "Cust-8", "Cust-9"
NOTE = "leave it with the neighbour"
LARGE = ("A2004", "A2005", "A2006")
STATUSES = {
    **dict.fromkeys(("hold", "hold in a turn", "hold to resume"), "awaiting_confirmation"),
    **dict.fromkeys(("approval", "approval in a turn"), "awaiting_approval"),
    **dict.fromkeys(("approved", "sequence"), "ready"),
    "question": "asked",
    "unknown": "unknown",
    "grant": "running",
}


def counter():
    """The refund desk with a sequence, and a voucher that each customer gets once a month."""
    document = recall_desk()
    document["intents"]["voucher"] = {"examples": ["may I have a voucher"]}
    document["fields"]["had_voucher"] = {
        "type": "boolean",
        "from": "state",
        "expr": "history.exists(h, h.action == 'ACT_VOUCHER' && h.at > now - duration('720h'))",
    }
    document["actions"]["ACT_VOUCHER"] = {"level": "reversible", "tool": "send_voucher"}
    document["rules"] += [
        {"id": "R7", "when": {"intent": "voucher", "had_voucher": True}, "action": "ACT_REFUSE"},
        {"id": "R8", "when": {"intent": "voucher"}, "action": "ACT_VOUCHER"},
    ]
    return document


def shred(data, params):
    return {"shredded": True}


@contextmanager
def shop_for_both_agents():
    paid = {"customer_id": CUSTOMER, "status": "paid", "total": 20, "refunded": False}
    orders = {f"A{number}": dict(paid) for number in range(2001, 2011)}
    for order in LARGE:
        orders[order]["total"] = 800
    orders["A2009"] |= {"status": "shipped", "customer_id": OTHER}
    with start_shop(Shop(ROUTES | {"POST /shred": shred}, {"orders": orders})) as server:
        connect("shop", server.url)
        yield server.shop


@contextmanager
def model_that_shreds():
    script = library.following(library.call("shred", note_id="plans"), library.call("call_staff"))
    with ModelServer(script, phrasing=[]) as model:
        settings.INTERLOCK_MODEL = {"base_url": model.url, "api_key": "sk-loopback", "model": "scripted"}
        yield
    settings.INTERLOCK_MODEL = None


class Customer:
    """Each order has a conversation of its own."""

    def __init__(self, gate):
        self.gate = gate

    def call(self, order, intent="refund", note=None, **more):
        more = {"conversation": order, "customer": CUSTOMER} | more
        return self.gate.decide(intent, {"order_id": order, "note": note}, **more)

    def say(self, message, conversation):
        return self.gate.say(message, customer=CUSTOMER, conversation=conversation)

    def resume(self, *later):
        said = [("user", "Please refund A2010"), *later]
        return self.call("A2010", resume=True, messages=[{"role": r, "content": text} for r, text in said])

    def voucher(self, customer):
        return self.gate.decide("voucher", customer=customer, conversation=f"voucher of {customer}")

    def report_step(self, held, step):
        return self.gate.ok(
            f"requests/{held['request_id']}/executions", {"status": "succeeded", "step": step}
        )


def approve(held):
    user = User.objects.get(username="pia")
    return give_verdict(request_id=held["request_id"], user=user, answer="approve", explanation="")


def erase_a_customer(customer, agent):
    customer.gate.report(customer.voucher(ERASED))
    group = erasures.look_for(actor="operator", agents=[agent], customer=ERASED)
    run_jobs()
    erasures.confirm(actor="operator", erasures=Erasure.objects.filter(group=group))
    run_jobs()


def leave():
    Provider.objects.update(enabled=False)  # So that the built-in classifier reads the turns.
    agent, notes = publish(counter(), "counter"), Gate(publish(library.RULEBOOK, "notes"))
    person("pia", agent, "approver")
    customer = Customer(gate := Gate(agent))
    with shop_for_both_agents():
        erase_a_customer(customer, agent)
        with model_that_shreds():
            run = notes.ok("runs", {"goal": "Shred the note plans", "context": {"user_id": "u1"}})
            run_jobs()
        gate.report(customer.voucher(CUSTOMER))
        approve(approved := gate.confirm(customer.call("A2006")))
        customer.say("please refund A2005", "approval")
        recall = gate.confirm(customer.call("A2009", "recall", customer=OTHER))
        left = {
            "hold": customer.call("A2001", note=NOTE, once="first try"),
            "hold in a turn": customer.say("please refund A2002", "hold"),
            "hold to resume": customer.resume(),
            "question": customer.say("I want a refund", "question"),
            "approval": gate.confirm(customer.call("A2004")),
            "approval in a turn": customer.say("yes", "approval"),
            "approved": gate.get(approved),
            "unknown": gate.report(gate.confirm(customer.call("A2008")), "unknown"),
            "grant": gate.confirm(customer.call("A2007")),
            "sequence": customer.report_step(recall, 1),
        }
    assert notes.ok(f"runs/{run['run_id']}")["status"] == "waiting"
    assert {name: gate.get(held)["status"] for name, held in left.items()} == STATUSES
    return {
        "keys": {"counter": gate.key, "notes": notes.key},
        "run": run["run_id"],
        "requests": {
            name: {key: answer[key] for key in ("request_id", "reply")} for name, answer in left.items()
        },
    }


def finish(left):
    for pause in Pause.objects.filter(agent__slug__in=left["keys"]):  # A restore pauses every agent.
        resume(agent=pause.agent, actor="operator", pause_id=pause.pk)
    gates = {slug: Gate(Agent.objects.get(slug=slug)) for slug in left["keys"]}
    for slug, key in left["keys"].items():
        gates[slug].key = key
    customer, requests = Customer(gates["counter"]), left["requests"]
    assert {name: customer.gate.get(held)["status"] for name, held in requests.items()} == STATUSES
    with shop_for_both_agents() as shop:
        shop.data["orders"]["A2009"]["status"] = "cancelled"
        finish_what_holds_a_lock(customer, requests)
        finish_holds(customer, requests)
        finish_approvals(customer, requests)
        assert customer.voucher(CUSTOMER)["decision"]["rule"] == "R7"
        assert customer.voucher(ERASED)["decision"]["reason"] == "state_unavailable"
        assert customer.voucher("a new customer")["status"] == "granted"
        finish_the_run(gates["notes"], left["run"])
    assert [effect.name for effect in shop.effects] == ["refund_order"] * 3 + ["shred"]
    refunded = [name for name, order in shop.data["orders"].items() if order["refunded"]]
    assert refunded == ["A2002", "A2003", "A2005"]


def finish_holds(customer, requests):
    gate, held = customer.gate, requests["hold"]
    assert customer.call("A2001", note=NOTE, once="first try")["request_id"] == held["request_id"]
    granted = gate.confirm(held)
    assert (granted["status"], granted["decision"]["params"]["note"]) == ("granted", NOTE)
    assert gate.report(granted)["status"] == "succeeded"

    assert customer.say("yes", "hold")["status"] == "succeeded"
    assert customer.say("A2003", "question")["status"] == "awaiting_confirmation"
    assert customer.say("yes", "question")["status"] == "succeeded"

    held = requests["hold to resume"]
    resumed = customer.resume(("assistant", held["reply"]), ("user", "yes"))
    assert (resumed["request_id"], resumed["status"]) == (held["request_id"], "granted")
    gate.report(resumed)


def finish_approvals(customer, requests):
    gate = customer.gate
    assert approve(requests["approval"]) == "ready"
    for name in ("approval", "approved"):
        assert gate.claim(requests[name])["status"] == "granted", name
        assert gate.report(requests[name])["status"] == "succeeded", name
    assert approve(requests["approval in a turn"]) == "succeeded"
    assert "Order A2005 is refunded." in customer.say("hello", "approval")["reply"]


def finish_what_holds_a_lock(customer, requests):
    gate, unknown = customer.gate, requests["unknown"]
    behind_the_grant = gate.confirm(customer.call("A2007", conversation="again"))
    assert behind_the_grant["status"] == "ready"
    assert gate.report(requests["grant"], "failed")["status"] == "failed"
    assert gate.claim(behind_the_grant)["status"] == "granted"
    gate.report(behind_the_grant)

    behind_the_unknown = gate.confirm(customer.call("A2008", conversation="again"))
    assert behind_the_unknown["status"] == "ready"
    page = f"/agents/counter/unknown/{unknown['request_id']}/settle/"
    signed_in(User.objects.get(username="pia")).post(page, {"outcome": "failed", "note": "Not paid."})
    assert gate.claim(behind_the_unknown)["status"] == "granted"
    gate.report(behind_the_unknown)

    assert gate.claim(requests["sequence"])["status"] == "granted"
    assert customer.report_step(requests["sequence"], 2)["status"] == "succeeded"


def finish_the_run(gate, run_id):
    with model_that_shreds():
        assert gate.confirm(gate.ok(f"runs/{run_id}")["waiting"])["status"] == "succeeded"
        run_jobs()
    assert gate.ok(f"runs/{run_id}")["ending"] == "handed_off"
