"""How the gate's time and record grow with a lookup, a result, a conversation, a run and a history.

    python benchmarks/growth.py [WORK…] [turns] [intents]

Calls go through the API in this process, on an SQLite database of its own. Times are the process's CPU time,
the least of a few rounds. It exits 1 if ten times the input takes more than its target.
"""

import argparse
import gc
import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import timedelta
from random import Random
from string import ascii_lowercase
from uuid import uuid4

from console.startup.database import prepare
from rules_app import engine

RULEBOOK = """
intents: {look: {}, pay: {}, note: {}}
lookups:
  book: {tool: get_book, arguments: {customer_id: "{customer_id}"}}
fields:
  customer_id: {type: string, from: context, subject: true}
  amount: {type: number, from: user}
  payee: {type: string, from: user, sensitive: true}
  holder: {type: string, from: state, expr: "book.rows[0].holder", sensitive: true}
  paid:
    type: number
    from: state
    expr: >-
      sum(history.filter(h, h.action == "ACT_PAY" && now - h.at < duration("24h")).map(h, h.params.amount))
actions:
  ACT_LOOK: {level: none, params: [holder], tool: look}
  ACT_PAY: {level: reversible, params: [amount, payee], tool: pay}
  ACT_NOTE: {level: reversible, params: [amount, payee], tool: note}
rules:
  - {id: R1, when: {intent: look}, action: ACT_LOOK}
  - {id: R2, when: {intent: pay, paid: {lt: 1000000}}, action: ACT_PAY}
  - {id: R3, when: {intent: note}, action: ACT_NOTE}
"""
_random = Random(0)


def name() -> str:
    return " ".join("".join(_random.choices(ascii_lowercase, k=_random.randint(5, 9))).title() for _ in "ab")


class Caller:
    def __init__(self, slug: str, rulebook: engine.Rulebook | None = None) -> None:
        from django.test import Client

        from rules_app.authoring.review.publication import load_rulebook
        from rules_app.integrations.keys.services import create_key
        from rules_app.models import Agent

        rulebook = rulebook or engine.build(engine.parse_yaml(RULEBOOK))
        load_rulebook(slug=slug, rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=True)
        self.agent = Agent.objects.get(slug=slug)
        key = create_key(actor="benchmark", agent=self.agent, name="benchmark")
        self._client = Client(headers={"Authorization": f"Bearer {key}", "Host": "localhost"})

    def post(self, route: str, body: dict) -> dict:
        url = f"/api/v1/agents/{self.agent.slug}/{route}"
        response = self._client.post(url, json.dumps(body), "application/json")
        assert response.status_code == 200, response.content
        return response.json()

    def act(self, intent: str, entities: dict, *, book: object = None, result: object = None, **more) -> str:
        """Decides an action, by default in a new conversation, and reports it. Gives its request's id."""
        body = {"conversation_id": str(uuid4()), "intent": intent, "entities": entities}
        body |= {"context": {"customer_id": "c1"}} | ({"lookups": {}} if book else {}) | more
        answer = self.post("decisions", body)
        if book:
            answer = self.post(
                "decisions", body | {"lookups": {answer["lookups"][0]["id"]: {"result": book}}}
            )
        assert answer["status"] == "granted", answer
        self.post(f"requests/{answer['request_id']}/executions", {"status": "succeeded", "result": result})
        return answer["request_id"]

    def pay(self) -> str:
        return self.act("pay", {"amount": 1, "payee": name()}, result={"receipt": "Paid in full"})

    def note(self, result: object = None, **more) -> str:
        return self.act("note", {"amount": 7, "payee": "Corner Shop"}, result=result, **more)


def prose(sentences: int) -> str:
    return " ".join(f"{name()} sent parcel {_random.randint(10, 9999)} on Monday." for _ in range(sentences))


def lookup(caller: Caller, rows: int) -> Callable[[], str]:
    book = [{"id": f"A{n}", "holder": name(), "total": n, "note": "Left at the door"} for n in range(rows)]
    return lambda: caller.act("look", {}, book={"rows": book})


def observed(caller: Caller, contacts: int) -> Callable[[], str]:
    type(caller.agent).objects.filter(pk=caller.agent.pk).update(observing=True)
    found = [
        {"name": name(), "email": f"{name().replace(' ', '.')}@example.com", "phone": f"+1 415 555 {n:04}"}
        for n in range(contacts)
    ]
    return lambda: caller.act("list_contacts", {}, result={"contacts": found})


def text(caller: Caller, sentences: int) -> Callable[[], str]:
    result = prose(sentences)
    return lambda: caller.note(result)


def messages(caller: Caller, count: int) -> Callable[[], str]:
    """The values are in the first message, so every message is read."""
    said = ["Note 7 for the Corner Shop.", *(prose(2) for _ in range(count - 1))]
    sent = [{"role": ("user", "assistant")[n % 2], "content": one} for n, one in enumerate(said)]
    return lambda: caller.note(messages=sent)


def conversation(caller: Caller, requests: int) -> Callable[[], str]:
    def act() -> str:
        return caller.act("note", {"amount": 7, "payee": name()}, conversation_id="long", resume=True)

    for _ in range(requests):
        act()
    return act


def run(caller: Caller, steps: int) -> Callable[[], str]:
    asked = {"goal": "Note them all", "drive": False, "max_steps": 200, "context": {"customer_id": "c1"}}
    started = caller.post("runs", asked | {"conversation_id": "run"})

    def step() -> str:
        entities = {"amount": 7, "payee": name()}
        return caller.act("note", entities, result="Noted", run_id=started["run_id"], conversation_id="run")

    for _ in range(steps):
        step()
    return step


def history(caller: Caller, actions: int) -> Callable[[], str]:
    """The copies are of a request that itself had a long history, and so is as large as they become."""
    copy(caller.pay(), 97)
    copy(caller.pay(), actions - 99)
    return caller.pay


def reads(caller: Caller, actions: int) -> Callable[[], str]:
    copy(caller.act("look", {}, book={"rows": [{"holder": name()}]}), actions - 1)
    return caller.pay


def talk(caller: Caller, intents: int) -> Callable[[], str]:
    """Turns of one conversation, with ten examples for each intent, understood with no model."""
    from rules_app.authoring.review.publication import load_rulebook

    topics = {f"topic_{number}": name() for number in range(intents)}
    document = {
        "intents": {one: {"examples": [f"{topics[one]} {name()}" for _ in range(10)]} for one in topics},
        "fields": {"phone": {"type": "string", "from": "user", "pattern": r"\d{9}", "sensitive": True}},
        "actions": {"ACT_CALL": {"level": "none", "params": ["phone"], "tool": "call"}},
        "rules": [
            {"id": f"R{n}", "when": {"intent": one}, "action": "ACT_CALL"} for n, one in enumerate(topics)
        ],
    }
    rulebook, slug = engine.build(document), caller.agent.slug
    load_rulebook(slug=slug, rulebook=rulebook, actor="benchmark", origin="a benchmark", publish=True)

    def turn() -> str:
        message = f"{_random.choice([*topics.values()])}, {_random.randrange(10**8, 10**9)}"
        answer = caller.post("turns", {"conversation_id": "chat", "message": message})
        assert answer["decision"]["action"] == "ACT_CALL", answer
        return answer["request_id"]

    return turn


def turns(caller: Caller, earlier: int) -> Callable[[], str]:
    turn = talk(caller, 10)
    for _ in range(earlier):
        turn()
    return turn


def copy(request_id: str, times: int) -> None:
    """Adds earlier copies of a request, each with a sensitive value of its own."""
    from rules_app.models import Request
    from rules_app.models.encryption import decrypt, encrypt

    row = Request.objects.filter(pk=request_id).values().get()
    case = decrypt(row["encrypted"])
    text, own = engine.dump_json(case), case["sensitive_values"][0]
    Request.objects.bulk_create(
        Request(
            **row
            | {"id": uuid4(), "granted_at": row["granted_at"] - timedelta(seconds=number + 1)}
            | {"encrypted": encrypt(engine.parse_json(text.replace(own, name())))}
        )
        for number in range(times)
    )


def measure(call: Callable[[], str]) -> tuple[float, int]:
    """The seconds that a call takes, and the bytes that it stores. Its request is then removed."""
    from audit_app.models import Event
    from rules_app.models import Original, Request

    gc.collect()
    started = time.process_time()
    request_id = call()
    seconds = time.process_time() - started
    stored = [*Event.objects.filter(request_id=request_id).values_list("content", flat=True)]
    for model in (Request, Original):
        stored += model.objects.filter(pk=request_id).values_list("encrypted", flat=True)
    Request.objects.filter(pk=request_id).delete()
    return seconds, sum(map(len, stored))


# For each: how to set it up, the smaller size, and the greatest ratio allowed.
WORK = {
    "lookup": (lookup, 1100, 12),
    "observed": (observed, 200, 12),
    "text": (text, 500, 12),
    "messages": (messages, 100, 12),
    "conversation": (conversation, 50, 10),
    "run": (run, 19, 10),
    "history": (history, 100, 10),
    "reads": (reads, 500, 10),
    "turns": (turns, 20, 10),
    "intents": (talk, 15, 10),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", nargs="*", help=", ".join(WORK))
    parser.add_argument("--rounds", type=int, default=3)
    options, missed = parser.parse_args(), False
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"INTERLOCK_HOME": home, "INTERLOCK_KEY_RATE": "1e9", "DATABASE_URL": ""}
        prepare()
        print("| Work | Sizes | ms | Ratio | Stored, kB |\n|---|--:|--:|--:|--:|")
        for work in options.work or WORK:
            set_up, size, target = WORK[work]
            calls = [set_up(Caller(f"{work}-{count}"), count) for count in (size, 10 * size)]
            gc.freeze()  # As the server does once it has loaded.
            rounds = [[measure(call) for call in calls] for _ in range(options.rounds)]
            (small, few), (large, many) = map(min, zip(*rounds, strict=True))
            times = f"{1000 * small:,.0f} / {1000 * large:,.0f} | {large / small:.1f}×"
            print(
                f"| {work} | {size:,} / {10 * size:,} | {times} | {few / 1000:,.0f} / {many / 1000:,.0f} |",
                flush=True,
            )
            missed |= large / small > target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
