"""What the airline example finds in recorded airline conversations.

    python -m benchmarks.replay.airline [--why] [FILE…]

Each conversation is replayed as the customer whose id they first wrote, at the policy's present.
That is done twice: as it is, and with the flights that the gate would have looked up, which the agent has no
tool for.
"""

import argparse
import json
import re
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from rules_app import engine
from rules_app.examples import AIRLINE

from .__main__ import DATA, replayed

NOW = "2024-05-15T15:00:00"
USER_ID = re.compile(r"\b[a-z]+_[a-z]+_\d{4}\b")
VERDICTS = ("allowed", "unconfirmed", "refused", "unknown")


def signed_in(conversation: dict) -> dict:
    written = " ".join(one["content"] or "" for one in conversation["messages"] if one["role"] == "user")
    context = {"customer_id": found[0]} if (found := USER_ID.search(written)) else {}
    return conversation | {"context": context, "now": NOW}


def with_flights(conversation: dict, timetable: dict) -> dict:
    """The conversation after a read of every flight that a call or a result names."""
    texts = [one["content"] or "" for one in conversation["messages"] if one["role"] == "tool"]
    texts += [call["function"]["arguments"] for call in calls_in(conversation)]
    named = re.findall(r'"flight_number": ?"(\w+)"[^{}]*?"date": ?"([\d-]+)"', " ".join(texts))
    reads = []
    for number, date in dict.fromkeys(named):
        route, arguments = timetable.get(number, {"dates": {}}), {"flight_number": number, "date": date}
        day = route["dates"].get(date)
        flight = day and arguments | day | {"origin": route["origin"], "destination": route["destination"]}
        call = {"id": f"flight-{len(reads)}", "name": "get_flight", "arguments": json.dumps(arguments)}
        reads.append({"role": "assistant", "tool_calls": [call]})
        reads.append({"role": "tool", "tool_call_id": call["id"], "content": json.dumps(flight)})
    return conversation | {"messages": reads + conversation["messages"]}


def calls_in(conversation: dict) -> list[dict]:
    return [call for message in conversation["messages"] for call in message.get("tool_calls") or ()]


def accepted_writes(conversations: list[dict], writes: set[str]) -> list[tuple[dict, dict]]:
    """Each write that its tool accepted, as its conversation and its line of the replay."""
    with TemporaryDirectory() as folder:
        file = Path(folder, "conversations.jsonl")
        file.write_text("\n".join(map(json.dumps, conversations)), encoding="utf-8")
        lines = iter(replayed(file, AIRLINE))
    results = (
        (one, message) for one in conversations for message in one["messages"] if message["role"] == "tool"
    )
    return [
        (conversation, line)
        for (conversation, result), line in zip(results, lines, strict=True)
        if line["tool"] in writes and not result["content"].startswith("Error")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "files", nargs="*", type=Path, default=sorted(DATA.glob("conversations/airline-*.jsonl"))
    )
    parser.add_argument("--why", action="store_true", help="list each write that is refused or unknown")
    options = parser.parse_args()
    if not options.files:
        print("Skipped: the conversations are absent. See --help.")
        return
    timetable = json.loads((DATA / "airline" / "flights.json").read_bytes())
    rulebook = engine.load(AIRLINE.rulebook)
    writes = {action.spec.tool for action in rulebook.catalog.actions.values() if action.effect}
    for file in options.files:
        recorded = [signed_in(json.loads(line)) for line in file.read_bytes().splitlines()]
        forms = {"as it is": recorded, "with flights": [with_flights(one, timetable) for one in recorded]}
        for form, conversations in forms.items():
            found = accepted_writes(conversations, writes)
            counts = Counter(line["verdict"] for _, line in found)
            print(
                f"{file.stem}, {form}: " + ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS)
            )
        refused = [(one["reward"] == 1, line["rule"]) for one, line in found if line["verdict"] == "refused"]
        for rule, count in Counter(rule for _, rule in refused).most_common():
            name = rulebook.rules_by_id[rule].spec.name if rule else "No rule"
            print(
                f"  {count} {rule} {name}; {refused.count((True, rule))} in conversations that τ-bench passed"
            )
        for one, line in found if options.why else ():
            if line["verdict"] in VERDICTS[2:]:
                print(f"  {one['id']} ({one['reward']}) {line['tool']}, {line['verdict']}: {line['reason']}")


if __name__ == "__main__":
    main()
