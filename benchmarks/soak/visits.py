"""Customers' visits. Each has its own order, so a second effect on an order is always an error."""

import time
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from random import Random
from uuid import uuid4

from .calls import Caller
from .shop import CountingShop
from .staff import Staff

CUSTOMERS = 100
CLAIMS = 4


@dataclass
class Visit:
    number: int
    chance: Random
    caller: Caller
    shop: CountingShop
    staff: Staff
    pool: Executor
    large: bool = False

    def run(self) -> None:
        self.chance.choices(list(MIX), list(MIX.values()))[0](self)

    def plain(self) -> None:
        """A single call. One in four has no idempotency key, and so is not retried."""
        intent = self.chance.choice(("voucher", "voucher", "relabel", "track"))
        self._follow(self._decide(intent, str(uuid4()) if self.chance.random() < 0.75 else None))

    def sent_twice(self) -> None:
        """An impatient caller, whose retry races its first try. It acts on one answer."""
        key, body = str(uuid4()), self._call("voucher")
        first, second = self.pool.map(
            lambda n: self.caller.call("decisions", body, key=key, server=n), (0, 1)
        )
        if first and second and first["request_id"] != second["request_id"]:
            self._contradicted(f"one key made {first['request_id']} and {second['request_id']}")
        self._follow(self._noted(first or second))

    def refund(self) -> None:
        self._follow(self._answer(self._decide("refund", str(uuid4()))))

    def large_refund(self) -> None:
        self.large = True
        held = self._answer(self._decide("refund", str(uuid4())))
        if held and held["status"] == "awaiting_approval":
            self.staff.give_verdict(held["request_id"], self.chance.choice(("approve", "approve", "reject")))
            self._follow(self.caller.insist(f"requests/{held['request_id']}/claim", {}))

    def recall(self) -> None:
        self._follow(self._answer(self._decide("recall", str(uuid4()))))

    def double_click(self) -> None:
        """A yes sent to both servers at once. Each sender runs whatever it is granted."""
        if held := self._decide("refund", str(uuid4())):
            list(self.pool.map(lambda server: self._follow(self._say_yes(held, server)), (0, 1)))

    def rivals(self) -> None:
        """Three conversations want the same order refunded, and say yes at once."""
        holds = [self._decide("refund", str(uuid4()), f"-{rival}") for rival in range(3)]
        list(self.pool.map(lambda held: self._follow(self._say_yes(held)), filter(None, holds)))

    def chat(self) -> None:
        held = self._turn(f"Please {self.chance.choice(('refund', 'voucher', 'track'))} {self._order}")
        if held and held["status"] == "awaiting_confirmation":
            self.caller.journal.yeses.setdefault(held["request_id"], time.time())
            answer = self._turn("yes")
            if answer and answer["request_id"] != held["request_id"]:
                self._contradicted(
                    f"{held['request_id']} was put to the customer, whose yes did not reach it"
                )

    @property
    def _order(self) -> str:
        return f"{'L' if self.large else 'A'}{self.number:07}"

    @property
    def _context(self) -> dict[str, str]:
        return {"customer_id": f"customer-{self.number % CUSTOMERS}"}

    def _call(self, intent: str, rival: str = "") -> dict:
        return {
            "conversation_id": f"chat-{self.number}{rival}",
            "context": self._context,
            "intent": intent,
            "entities": {"order_id": self._order},
            "execute": self.chance.random() < 0.5,
        }

    def _decide(self, intent: str, key: str | None, rival: str = "") -> dict | None:
        return self._noted(self.caller.call("decisions", self._call(intent, rival), key=key))

    def _turn(self, message: str) -> dict | None:
        body = {"conversation_id": f"chat-{self.number}", "context": self._context, "message": message}
        return self._noted(self.caller.insist("turns", body))

    def _noted(self, answer: dict | None) -> dict | None:
        if answer:
            self.caller.journal.customers[answer["request_id"]] = self._context["customer_id"]
        return answer

    def _contradicted(self, how: str) -> None:
        self.caller.journal.contradictions.append(how)

    def _answer(self, held: dict | None) -> dict | None:
        """Most customers say yes, some say no, and some go away."""
        (answer,) = self.chance.choices(("yes", "no", None), (8, 1, 1))
        if not (held and answer and held["status"] == "awaiting_confirmation"):
            return held
        if answer == "yes":
            return self._say_yes(held)
        return self.caller.insist(f"requests/{held['request_id']}/confirm", {"answer": "no"})

    def _say_yes(self, held: dict, server: int | None = None) -> dict | None:
        if held["status"] != "awaiting_confirmation":
            return None
        self.caller.journal.yeses.setdefault(held["request_id"], time.time())
        return self.caller.insist(f"requests/{held['request_id']}/confirm", {"answer": "yes"}, server)

    def _follow(self, answer: dict | None) -> None:
        """Do as the statuses in the docs say: run what is granted, and claim what is ready."""
        claims = 0
        while answer and answer["status"] in ("granted", "ready") and claims < CLAIMS:
            if answer["status"] == "granted":
                answer = self._run(answer["request_id"], answer["decision"])
            else:
                time.sleep(0.1 * claims)
                answer, claims = self.caller.insist(f"requests/{answer['request_id']}/claim", {}), claims + 1
        if answer and answer["status"] == "granted":
            self._run(answer["request_id"], answer["decision"])

    def _run(self, request_id: str, decision: dict) -> dict | None:
        tool, step = decision["tool"], decision.get("step", 0)
        done = tool == "track" or self.shop.apply(tool, decision["params"], request_id, step)
        report = {"status": "succeeded" if done else "failed"} | ({"step": step} if step else {})
        return self.caller.insist(f"requests/{request_id}/executions", report)


MIX: dict[Callable[[Visit], None], int] = {
    Visit.plain: 50,
    Visit.sent_twice: 5,
    Visit.refund: 10,
    Visit.large_refund: 5,
    Visit.recall: 6,
    Visit.double_click: 6,
    Visit.rivals: 3,
    Visit.chat: 15,
}
