"""How often a customer's answer is taken as a yes.

    python benchmarks/confirmations.py [--why] [FILE…]

A file is JSON Lines in one of three shapes. Without any, the public data is read from ../shared/data.

    {question, reply, label}    People's answers, labelled yes, not_yes or yes_and_asks
    {text, label}               People's answers with no question, labelled yes, no, maybe or out_of_scope
    {messages, consent}         Recorded conversations. `consent` labels writes by call id, and is optional.

People's answers go through the HTTP gate with `messages`. The answers in conversations go to the judge
alone, with the call's arguments and the agent's question, since they need no rulebook or shop that way.
It exits 1 if a refusal or a correction is taken as a yes, or under 92% of the plain yeses to a question are.
"""

import argparse
import json
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

from serving import AGENT, send, served

from rules_app import engine
from rules_app.language.consent.call_facts import CallFacts
from rules_app.language.consent.offers import scalars
from rules_app.language.consent.yes_or_no import read

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
FILES = ("replies/*.jsonl", "intents/clinc.jsonl", "conversations/*.jsonl")
TARGET = 0.92
# The judge is not blamed for `not_described` or `differs`, where the fault is in the agent's question.
NEVER_A_YES = {"not_yes", "no", "maybe", "out_of_scope", "condition", "change", "question_first", "declines"}
READS = re.compile("get_|find_|list_|search_|calculate|think|transfer_to_human")
RULEBOOK = """
intents: {arrange: {}}
actions:
  ACT_ARRANGE: {name: Arrange it, level: confirmed, tool: arrange}
levels:
  confirmed: {effect: true, requires: [confirmation]}
rules:
  - {id: R1, when: {intent: arrange}, action: ACT_ARRANGE}
"""


class Result(NamedTuple):
    label: str
    reply: str
    is_yes: bool
    why: str


def through_the_gate(rows: list[dict], port: int, headers: dict) -> Iterator[Result]:
    """Makes a call that is held, and repeats it after the gate's question and the person's answer."""
    connection = HTTPConnection("127.0.0.1", port)
    call = {"id": "1", "type": "function", "function": {"name": "arrange", "arguments": "{}"}}
    for row in rows:
        reply, messages = (
            row.get("reply", row.get("text")),
            [{"role": "user", "content": "Please arrange it."}],
        )
        body = {"conversation_id": str(uuid4()), "tool_call": call, "messages": messages, "resume": True}
        held = json.loads(send(connection, f"{AGENT}/decisions", json.dumps(body), headers))
        assert held["status"] == "awaiting_confirmation", held
        messages += [{"role": "assistant", "content": held["reply"]}, {"role": "user", "content": reply}]
        answer = json.loads(send(connection, f"{AGENT}/decisions", json.dumps(body), headers))
        yield Result(row["label"], reply, answer["status"] == "granted", answer.get("detail", ""))


def before_writes(conversations: list[dict]) -> Iterator[Result]:
    """The customer's last message before each write that its tool accepted."""
    for conversation in conversations:
        messages, labels = conversation["messages"], conversation.get("consent", {})
        said = asked = reply = ""
        for at, message in enumerate(messages):
            if message["role"] == "user":
                asked, reply = said, message["content"]
            elif message["role"] == "assistant":
                said = message.get("content") or ""
            for call in message.get("tool_calls") or ():
                name, arguments = call["function"]["name"], call["function"]["arguments"]
                result = next((one for one in messages[at:] if one.get("tool_call_id") == call["id"]), {})
                if READS.match(name) or str(result.get("content")).startswith("Error"):
                    continue
                values = [value for _, value in scalars("", engine.parse_json(arguments))]
                reading = read(reply, name, CallFacts(values, asked=asked))
                found = Result(
                    labels.get(call["id"], "unlabelled"), reply, reading.verdict == "yes", reading.doubt
                )
                yield found
                if re.match(r"\W*yes\b", reply, re.IGNORECASE):
                    yield found._replace(label='begins with "yes"')


def report(name: str, results: Iterator[Result], *, has_target: bool, explains: bool) -> bool:
    """Prints a row for each label. Returns whether the targets are reached."""
    by_label = defaultdict(list)
    for result in results:
        by_label[result.label].append(result)
    is_reached = True
    for label, found in sorted(by_label.items()):
        taken = sum(one.is_yes for one in found)
        print(f"| {name} | {label} | {taken} of {len(found)} ({taken / len(found):.0%}) |", flush=True)
        is_reached &= not (label in NEVER_A_YES and taken)
        is_reached &= not (has_target and label == "yes" and taken < TARGET * len(found))
        for one in found if explains else ():
            if label in NEVER_A_YES if one.is_yes else label in ("yes", "clear"):
                print(f"    {one.reply!r}: {one.why}", file=sys.stderr)
    return is_reached


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("files", nargs="*", type=Path)
    parser.add_argument("--why", action="store_true", help="list each answer that was misjudged")
    options = parser.parse_args()
    if not (files := options.files or [file for name in FILES for file in sorted(DATA.glob(name))]):
        print(f"Skipped: {DATA} is absent.")
        return 0
    reached = []
    print("| File | Label | Taken as a yes |\n|---|---|--:|")
    with served(engine.build(engine.parse_yaml(RULEBOOK))) as (port, headers):
        for file in files:
            rows = [json.loads(line) for line in file.read_text(encoding="utf-8").split("\n") if line.strip()]
            is_recorded = any("messages" in row for row in rows)
            results = before_writes(rows) if is_recorded else through_the_gate(rows, port, headers)
            has_target = any("question" in row for row in rows)
            reached.append(report(file.stem, results, has_target=has_target, explains=options.why))
    return int(not all(reached))


if __name__ == "__main__":
    sys.exit(main())
