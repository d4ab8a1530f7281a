"""What each page, API call and command for a rulebook costs, on a small one and on one ten times as large.

    python benchmarks/authoring.py                          # every part grows
    python benchmarks/authoring.py --grow fields intents    # only these do

It makes a database of its own. Commands run in this process, so starting Python is not counted.
"""

import argparse
import io
import json
import os
import random
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

from django.test import Client
from django.utils import timezone
from matching import as_zen_graph, make_conditions

from console import cli
from console.startup import collect_garbage_less_often
from console.startup.database import prepare
from rules_app import engine, formats

Data = dict[str, Any]
Step = tuple[str, str, Callable[[], object]]

SMALL = {"rules": 100, "fields": 20, "actions": 10, "intents": 10, "values": 20, "rows": 200}
SMALL |= {"scenarios": 50, "invariants": 5, "clauses": 30, "versions": 5, "transcripts": 10, "calls": 4}
WORDS = re.findall(r"\w+", "an order may be refunded or changed when its owner asks within the days allowed")
SECTIONS = ("fields", "actions", "intents", "scenarios", "invariants")


def field(number: int) -> Data:
    if number % 4 == 0:
        return {"type": "enum", "values": ["new", "open", "paid", "closed"], "from": "context"}
    if number % 4 == 3:
        return {"type": "boolean", "from": "state", "expr": f"order.total > f{number - 1}"}
    return {"type": ("boolean", "number")[number % 4 - 1], "from": "context"}


def rulebook(size: dict[str, int]) -> Data:
    """Each intent's rules test a few of the fields, a listed country, and a limit from a value table."""
    chance, countries = random.Random(1), [f"country {number}" for number in range(size["values"])]
    intents, actions = ([f"{kind}_{n}" for n in range(size[f"{kind}s"])] for kind in ("intent", "action"))
    tested = {intent: chance.sample(range(size["fields"]), 8) for intent in intents}

    def cell(number: int) -> Any:
        choices = chance.sample(field(0)["values"], 2), chance.random() < 0.5, {"gt": chance.randrange(900)}
        return choices[(0, 1, 2, 1)[number % 4]]

    def rule(number: int) -> Data:
        intent = intents[number * len(intents) // size["rules"]]
        when = {"intent": intent, "country": chance.sample(countries, 3)}
        when |= {f"f{column}": cell(column) for column in chance.sample(tested[intent], 3)}
        when |= {"limit": {"gt": chance.randrange(400)}} if number % 5 == 0 else {}
        action = f"ACT_{chance.choice(actions).upper()}" if number % 3 else "ACT_REFUSE"
        cites = [f"C{chance.randrange(size['clauses'])}"]
        return {"id": f"R{number}", "when": when, "action": action, "cites": cites}

    def row(number: int) -> Data:
        band, place = divmod(number, len(countries))
        weight = {"gte": 10 * band, "lt": 10 * band + 10}
        return {"when": {"country": countries[place], "f2": weight}, "value": chance.randrange(50) * 10}

    def scenario(number: int) -> Data:
        facts = {"intent": chance.choice(intents), "country": chance.choice(countries), "order_id": "A1"}
        return {"name": f"Case {number}", "given": {"facts": facts | context(tested[facts["intent"]])}}

    document: Data = {
        "intents": {name: {"aliases": [f"do_{name}"], "examples": [f"I want {name}"]} for name in intents},
        "lookups": {"order": {"tool": "get_order", "arguments": {"order_id": "{order_id}"}}},
        "fields": {f"f{number}": field(number) for number in range(size["fields"])}
        | {"order_id": {"type": "string", "from": "user"}}
        | {"country": {"type": "enum", "values": countries, "from": "context"}},
        "tables": {"limit": {"type": "number", "rows": [*map(row, range(size["rows"])), {"value": 0}]}},
        "actions": {f"ACT_{a.upper()}": {"level": "irreversible", "params": ["order_id"]} for a in actions},
        "rules": [*map(rule, range(size["rules"]))],
        "invariants": [
            {"name": f"Check {n}", "action": f"ACT_ACTION_{n % len(actions)}", "requires": ["confirmation"]}
            for n in range(size["invariants"])
        ],
        "policy": [
            {"id": f"C{n}", "text": " ".join(chance.choices(WORDS, k=50)).capitalize() + "."}
            for n in range(size["clauses"])
        ],
    }
    dead = {one.rules[0] for one in engine.analyze(engine.build(document)).blocking}
    document["rules"] = [one | {"disabled": one["id"] in dead} for one in document["rules"]]
    decide, scenarios = engine.build(document).decide, [*map(scenario, range(size["scenarios"]))]
    expected = [one | {"expect": {"rule": decide(one["given"]["facts"]).rule}} for one in scenarios]
    return document | {"scenarios": expected}


def context(columns: Any) -> Data:
    return {f"f{number}": ("paid", True, 55, False)[number % 4] for number in columns}


def transcript(number: int, size: dict[str, int]) -> str:
    messages: list[Data] = []
    for turn in range(size["calls"]):
        order, intent = f"A{number}x{turn // 2}", f"do_intent_{(number + turn) % size['intents']}"
        call = {"id": str(turn), "name": intent if turn % 2 else "get_order", "args": {"order_id": order}}
        messages += [
            {"role": "user", "content": f"Please look at order {order}."},
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": str(turn), "content": json.dumps({"id": order, "total": 70})},
        ]
    given = context(n for n in range(size["fields"]) if n % 4 != 3) | {"country": "country 1"}
    return json.dumps({"id": number, "context": given, "messages": messages})


def edited(document: Data, start: int) -> Data:
    """Every 50th rule needs approval, and a row of the value table gives more."""
    rules, table = document["rules"], document["tables"]["limit"]
    rows = [row | {"value": 495} if n == start else row for n, row in enumerate(table["rows"])]
    rules = [rule | {"approval": True} if n % 50 == start else rule for n, rule in enumerate(rules)]
    return document | {"rules": rules, "tables": {"limit": table | {"rows": rows}}}


def command(*words: object) -> None:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()) as errors:
        status = cli.main([*map(str, words)])
    assert status < 2 and "interlock:" not in errors.getvalue(), errors.getvalue()


def named(name: str, content: bytes) -> io.BytesIO:
    file = io.BytesIO(content)
    file.name = name
    return file


def steps(size: dict[str, int], user: Any, folder: Path) -> Iterator[Step]:
    """One author's work on a new agent. What lies between the steps is not timed."""
    from rules_app.authoring.editor.entries import save_entry
    from rules_app.authoring.transcripts.replays import replay_some
    from rules_app.authoring.versions.drafts import copy_version
    from rules_app.integrations.keys.services import create_key
    from rules_app.models import Agent, TranscriptReplay

    client, slug, document = Client(SERVER_NAME="localhost"), f"agent-{Agent.objects.count()}", rulebook(size)
    client.force_login(user, "console.accounts.permissions.RoleBackend")

    def visit(url: str, data: Data | None = None, **more: Any) -> Any:
        answer = (client.get if data is None else client.post)(url, data, follow=True, **more)
        assert answer.status_code == 200 and b"errorlist" not in answer.content, (url, answer.content[-2000:])
        return answer

    old, new, talks = folder / "old.json", folder / "new.json", folder / "talks.jsonl"
    old.write_text(json.dumps(document))
    new.write_text(json.dumps(edited(document, 1)))
    talks.write_text("\n".join(transcript(number, size) for number in range(size["transcripts"])))
    schemas = (
        {"type": "object", "properties": {f"p{n}": {"type": "string"}}} for n in range(size["actions"])
    )
    tools = [{"name": f"tool_{number}", "inputSchema": schema} for number, schema in enumerate(schemas)]
    yield "`analyze`", "command", partial(command, "analyze", old)
    yield "`diff`", "command", partial(command, "diff", old, new)
    yield "`replay`", "command", partial(command, "replay", old, talks, "--json")
    for ending in formats.FORMATS:
        file = folder / f"converted.{ending}"
        yield f"`convert` to {ending}", "command", partial(command, "convert", old, file)
        yield f"`convert` from {ending}", "command", partial(command, "convert", file, folder / "back.json")
    graph = folder / "gorules.json"
    graph.write_text(json.dumps(as_zen_graph(make_conditions(size["rules"], random.Random(1)), [])))
    yield "`convert` from GoRules", "command", partial(command, "convert", graph, folder / "back.json")
    yield "`load --publish`", "command", partial(command, "load", old, "--agent", slug, "--publish")

    agent = Agent.objects.get(slug=slug)
    Agent.objects.filter(pk=agent.pk).update(approvals_needed=0)
    for number in range(size["versions"]):  # Half were published, and half are open drafts.
        draft = copy_version(source=agent.live, user=user)
        draft.entries.filter(section="settings").update(body=json.dumps({"name": f"Copy {number}"}))
        if number < size["versions"] // 2:
            published = {"status": "published", "published_at": timezone.now(), "digest": str(number)}
            agent.versions.filter(pk=draft.pk).update(**published)
    url, home = draft.url, f"/agents/{slug}/"
    yield "Versions", "page", partial(visit, home)
    yield "Review of a first version", "page", partial(visit, agent.live.url("review"))
    yield "Start a draft", "page", partial(visit, agent.live.url("copy"), {})
    for title, page in {"Rules": "rules", "Findings": "findings", "Value tables": "values"}.items():
        yield title, "page", partial(visit, url(page))
    entries = [draft.entries.filter(section=section)[0] for section in SECTIONS]
    lists = [url("entries", section) for section in SECTIONS]
    yield "The five lists of entries", "pages", lambda: [*map(visit, lists)]
    yield (
        "…and a form of each",
        "pages",
        lambda: [visit(url("entry", one.section, one.pk)) for one in entries],
    )
    first = draft.entries.get(name="f0")
    given = {"section": "fields", "name": "status", "data": first.data, "entry_id": first.pk}
    yield "Rename a field", "function", partial(save_entry, version=draft, user=user, **given)
    yield "…and the findings", "page", partial(visit, url("findings"))
    yield "…and undo it", "page", partial(visit, url("undo"), {"next": url("banner")})
    rule = draft.entries.get(section="rules", name="R4")
    cell = {"operation": "set", "entry": rule.pk, "token": rule.token, "column": "when:f2", "text": "> 7"}
    yield "Save a cell", "page", partial(visit, url("edit-rules"), cell)
    yield "Read as text", "page", partial(visit, url("as-text"))
    yield "Policy", "page", partial(visit, url("policy"))
    yield "…one clause", "page", partial(visit, url("clause", draft.entries.get(name="C1").pk))
    yield "…as a document", "page", partial(visit, url("policy-document"))
    yield "Simulator", "page", partial(visit, url("simulator") + "?scenario=1")
    yield "Matrix", "page", partial(visit, url("matrix"))
    yield "Upload transcripts", "page", partial(visit, url("transcripts"), {"file": talks.open("rb")})
    work = TranscriptReplay.objects.filter(version=draft).get()
    yield "…replay them", "job", lambda: list(iter(partial(replay_some, str(work.pk)), None))
    yield "…their results", "page", partial(visit, url("transcript-set", work.set_id))
    yield "…one conversation", "page", partial(visit, url("transcript", work.set_id, 1))
    yield "Download a workbook", "page", partial(visit, url("download", "xlsx"))
    upload = {"file": named("a.xlsx", visit(url("download", "xlsx")).content), "base": agent.live_id}
    yield "…upload it, to the preview", "page", partial(visit, home, upload)
    upload = {"definitions": named("tools.json", json.dumps(tools).encode()), "base": agent.live_id}
    yield "Upload a tool list", "page", partial(visit, f"{home}tools/", upload)
    upload = {"file": named("a.json", new.read_bytes()), "base": agent.live_id}
    yield "Upload a file that was not downloaded", "page", partial(visit, home, upload)
    renamed = re.sub(rb"\bf(\d+)\b", rb"field_\1", old.read_bytes())
    upload = {"file": named("a.json", renamed), "base": agent.live_id}
    yield "…and one that renames every field", "page", partial(visit, home, upload)

    key = create_key(actor="benchmark", agent=agent, name="pushes", scope="draft")
    api = {"headers": {"Authorization": f"Bearer {key}"}, "content_type": "application/json"}
    pull = partial(visit, f"/api/v1/agents/{slug}/rulebook?digest={'0' * 64}", **api)
    pushed = {"rulebook": edited(pull().json()["rulebook"], 2)}
    yield "Pull", "API", pull
    yield "Push tools", "API", partial(visit, f"/api/v1/agents/{slug}/drafts/tools", {"tools": tools}, **api)
    yield "Push", "API", partial(visit, f"/api/v1/agents/{slug}/drafts", pushed, **api)
    other = agent.versions.latest("number")
    yield "Review", "page", partial(visit, other.url("review"))
    yield "Publish", "page", partial(visit, other.url("publish"), {"revision": other.revision})
    yield "See what is behind", "page", partial(visit, url("update"))
    draft.refresh_from_db()
    seen = {"revision": draft.revision, "live": other.number}
    yield "Bring up to date", "page", partial(visit, url("update"), seen)
    draft.refresh_from_db()
    assert draft.base == other
    clauses = (one["text"].replace("owner", "buyer", n % 2) for n, one in enumerate(document["policy"]))
    yield (
        "Paste a revised policy",
        "page",
        partial(visit, url("paste-policy"), {"text": "\n\n".join(clauses)}),
    )
    block = {"block": "\n".join(f"{9000 + n}\t{n}" for n in range(size["rows"] // 4)), "extend": True}
    block |= {"columns": "when:f2\nvalue", "group": "limit"}
    yield "Paste a quarter more value rows", "page", partial(visit, url("edit-values"), block)
    yield "History", "page", partial(visit, f"/audit/changes/?agent={slug}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--grow", nargs="+", choices=list(SMALL), default=list(SMALL))
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    large = SMALL | {part: SMALL[part] * given.times for part in given.grow}
    costs: dict[tuple[str, str], tuple[list[float], list[float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["INTERLOCK_HOME"] = folder
        collect_garbage_less_often()  # As in a server.
        prepare()
        from console.models import User

        user = User.objects.create_superuser("benchmark")
        for size in [SMALL, *[large, SMALL] * given.rounds]:  # The first pass also imports and warms up.
            for name, interface, step in steps(size, user, Path(folder)):
                start = time.process_time()
                step()
                costs.setdefault((name, interface), ([], []))[size is large].append(
                    time.process_time() - start
                )
    print("| Work | Through | Small, ms | Large, ms | Ratio |\n|---|---|--:|--:|--:|")
    for (name, interface), times in costs.items():
        few, many = (1000 * min(some) for some in times)
        print(f"| {name} | {interface} | {few:,.0f} | {many:,.0f} | {many / few:.1f}× |")


if __name__ == "__main__":
    main()
