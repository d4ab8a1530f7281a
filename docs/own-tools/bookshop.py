"""An agent's tools over its own SQLite database, behind the guard. There is no HTTP shop."""

import json
import os
import sqlite3
from contextlib import closing

from console.client import Client, Guard

DATABASE = "bookshop.sqlite3"
SAMPLE = """
    CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, customer_id TEXT, status TEXT, total REAL);
    INSERT OR IGNORE INTO orders VALUES
        (1001, 'c1', 'delivered', 24.5), (1002, 'c1', 'shipped', 12), (1003, 'c1', 'delivered', 340);
"""


def query(sql, *values):
    with closing(sqlite3.connect(DATABASE)) as database, database:
        database.executescript(SAMPLE)
        database.row_factory = sqlite3.Row
        return database.execute(sql, values).fetchone()


def get_order(order_id):
    return query("SELECT * FROM orders WHERE id = ?", order_id)


def get_customer(customer_id):
    sql = "SELECT count(*) AS refunds FROM orders WHERE customer_id = ? AND status = 'refunded'"
    return query(sql, customer_id)


def refund_order(order_id):
    query("UPDATE orders SET status = 'refunded' WHERE id = ?", order_id)
    return {"refunded": order_id}


def main():
    """A stand-in for a model: it asks to refund the last order number that you typed."""
    client = Client(os.environ["INTERLOCK_URL"], "bookshop", os.environ["INTERLOCK_KEY"])
    guard = Guard(client, [refund_order], lookups=[get_order, get_customer])
    messages, order_id, conversation = [], None, os.urandom(8).hex()
    while text := input("You: "):
        order_id = next((int(word) for word in text.split() if word.isdecimal()), order_id)
        function = {"name": "refund_order", "arguments": json.dumps({"order_id": order_id})}
        calls = [{"id": f"call_{len(messages)}", "type": "function", "function": function}]
        messages += [{"role": "user", "content": text}, {"role": "assistant", "tool_calls": calls}]
        messages += guard.run(calls, messages, conversation_id=conversation, context={"customer_id": "c1"})
        reply = json.loads(messages[-1]["content"])["reply"]
        messages.append({"role": "assistant", "content": reply})
        print("Agent:", reply)
    client.close()


if __name__ == "__main__":
    main()
