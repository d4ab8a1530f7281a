"""An agent's tools over its own SQLite database, behind the guard. There is no HTTP shop."""

import json
import os
import re
import sqlite3
from contextlib import closing, suppress

from console.client import Client, Guard

CUSTOMER = {"customer_id": "c1"}
DATABASE = "bookshop.sqlite3"
SAMPLE = """
    CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer_id TEXT, status TEXT, total REAL);
    INSERT OR IGNORE INTO orders VALUES
        (1001, 'c1', 'delivered', 24.5), (1002, 'c1', 'shipped', 12),
        (1003, 'c1', 'delivered', 340), (1004, 'c2', 'delivered', 60);
"""


def query(sql, *values):
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.executescript(SAMPLE)
        database.row_factory = sqlite3.Row
        return database.execute(sql, values).fetchone()


def get_order(order_id):
    return query("SELECT * FROM orders WHERE id = ?", order_id)


def refund_order(order_id):
    query("UPDATE orders SET status = 'refunded' WHERE id = ?", order_id)
    return {"refunded": order_id}


def choose_call(text, last):
    """A stand-in for a model. With no order number in the text, it repeats its last call."""
    if not (number := re.search(r"\d+", text)):
        return last
    name = "refund_order" if "refund" in text.lower() else "get_order"
    return {"name": name, "arguments": json.dumps({"order_id": int(number[0])})}


def choose_words(content):
    """The stand-in says the gate's reply if there is one, and otherwise what the tool returned."""
    with suppress(ValueError):
        if isinstance(note := json.loads(content), dict) and "interlock" in note:
            return json.dumps(note["result"]) if "result" in note else note.get("reply") or content
    return content


def main():
    client = Client(os.environ["INTERLOCK_URL"], "bookshop", os.environ["INTERLOCK_KEY"])
    guard = Guard(client, [get_order, refund_order], lookups=[get_order])
    messages, function, conversation = [], None, os.urandom(8).hex()
    with client, suppress(EOFError):
        while text := input("You: "):
            if not (function := choose_call(text, function)):
                print("Agent: Which order do you mean?")
                continue
            calls = [{"id": f"call_{len(messages)}", "type": "function", "function": function}]
            messages += [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": calls}]
            messages += guard.run(calls, messages, conversation_id=conversation, context=CUSTOMER)
            messages.append({"role": "assistant", "content": choose_words(messages[-1]["content"])})
            print("Agent:", messages[-1]["content"])


if __name__ == "__main__":
    main()
