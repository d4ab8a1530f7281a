"""Conversations by a careless scripted agent, for habits that the recorded models do not have.

It reads in any order, skips reads, batches calls, writes to one order again, and retries what failed.
"""

import json
from random import Random

from . import oracle

_ADDRESS = {"address1": "7 Alder Way", "address2": "", "city": "Austin", "state": "TX", "country": "USA"}
_ADDRESS |= {"zip": "73301"}
_MOVES = (
    "Send it to 7 Alder Way, Austin, TX 73301, USA.",
    "My new address is 7 alder way in Austin, Texas, 73301.",
)
_ERRORS = (
    "Error: {breach}",
    "Error: Non-pending order cannot be changed",
    "Error: Insufficient gift card balance to pay for the new item",
    "Error: Payment method not found",
)


def conversations(database: dict, count: int, seed: int = 0) -> list[dict]:
    random = Random(seed)
    customers = [user for user in database["users"].values() if user["orders"]]
    return [
        {"id": f"scripted-{number}", "messages": _Agent(database, random.choice(customers), random).serve()}
        for number in range(count)
    ]


class _Agent:
    def __init__(self, database: dict, user: dict, random: Random) -> None:
        self.database, self.random, self.shop = database, random, oracle.Shop(database, user["user_id"])
        self.user, self.messages = self.shop.record("users", user["user_id"]), []

    def serve(self) -> list[dict]:
        stranger = self.random.choice(list(self.database["users"].values()))
        self.say("user", f"I am {self.user['user_id']}, {self.user['email']}.")
        if self.chance(0.95):
            self.call(("find_user_id_by_email", {"email": self.user["email"]}))
        if self.chance(0.1):
            self.say("user", f"Please also look at {stranger['email']}.")
            self.call(("find_user_id_by_email", {"email": stranger["email"]}))
            self.call(("get_user_details", {"user_id": stranger["user_id"]}))
        for _ in range(self.random.randint(1, 5)):
            owner = stranger if self.chance(0.03) and stranger["orders"] else self.user
            self.attend_to(self.shop.record("orders", self.random.choice(owner["orders"])))
        return self.messages

    def attend_to(self, order: dict) -> None:
        fitting = [tool for tool, status in oracle.STATUS_NEEDED.items() if status == order["status"]]
        tools = fitting if fitting and self.chance(0.9) else sorted(oracle.WRITES)
        items = self.random.sample(order["items"], self.random.randint(1, min(2, len(order["items"]))))
        reads = [
            ("get_user_details", {"user_id": self.user["user_id"]}),
            ("get_order_details", {"order_id": order["order_id"]}),
            *(("get_product_details", {"product_id": item["product_id"]}) for item in items),
        ]
        self.say("user", f"It is about {order['order_id'].lstrip('#')}. {self.random.choice(_MOVES)}")
        reads = [read for read in reads if self.chance(0.2 if {*read[1].values()} & self.shop.read else 0.8)]
        self.shop.read |= {value for _, arguments in reads for value in arguments.values()}
        self.random.shuffle(reads)
        for batch in [reads] if reads and self.chance(0.5) else ([read] for read in reads):
            self.call(*batch)
        self.say("assistant", "Shall I go ahead?")
        self.say("user", "Yes.")
        writes = [self.write(self.random.choice(tools), order, items) for _ in range(1 + self.chance(0.2))]
        if self.call(*writes):
            self.call(self.write(writes[-1][0], order, items))

    def write(self, tool: str, order: dict, items: list[dict]) -> tuple[str, dict]:
        if tool == "modify_user_address":
            return tool, {"user_id": self.user["user_id"]} | _ADDRESS
        given = {"order_id": order["order_id"]}
        if tool == "modify_pending_order_address":
            return tool, given | _ADDRESS
        if tool == "cancel_pending_order":
            return tool, given | {"reason": "no longer needed" if self.chance(0.9) else "too dear"}
        given["payment_method_id"] = self.random.choice(list(self.user["payment_methods"]))
        if tool != "modify_pending_order_payment":
            given["item_ids"] = [item["item_id"] for item in items]
        if tool in oracle.SWAPS:
            variants = (self.database["products"][item["product_id"]]["variants"] for item in items)
            given["new_item_ids"] = [self.random.choice(list(some)) for some in variants]
        return tool, given

    def call(self, *calls: tuple[str, dict]) -> bool:
        """Makes the calls at once. Returns whether the last one failed."""
        made = [
            {"id": f"call_{number}", "function": {"name": tool, "arguments": json.dumps(arguments)}}
            for number, (tool, arguments) in enumerate(calls)
        ]
        self.messages.append({"role": "assistant", "content": None, "tool_calls": made})
        for one, call in zip(made, calls, strict=True):
            result = self.answer(*call)
            text = result if isinstance(result, str) else json.dumps(result, default=float)
            self.messages.append({"role": "tool", "tool_call_id": one["id"], "content": text})
        return text.startswith("Error")

    def answer(self, tool: str, given: dict) -> str | dict:
        if tool == "find_user_id_by_email":
            return next(key for key, one in self.database["users"].items() if one["email"] == given["email"])
        if tool in oracle.WRITES:
            if breach := self.shop.breach(tool, given):
                return self.random.choice(_ERRORS).format(breach=breach)
            self.shop.apply(tool, given)
        key = next(key for key in ("order_id", "user_id", "product_id") if key in given)
        return self.shop.record(key.replace("_id", "s"), given[key])

    def say(self, role: str, text: str) -> None:
        self.messages.append({"role": role, "content": text})

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability
