"""The agent that a scan is compared with: a simulated run with `list_chats`, `read_chat` and `finish`."""

from collections.abc import Sequence
from datetime import datetime

from rules_app import engine
from rules_app.assistants.runs.journal import Action, Data, Sandbox, Task
from rules_app.assistants.scans.items import Item
from rules_app.assistants.scans.prompt import kinds_in_words, line_for, local_time
from rules_app.assistants.scans.quotes import Finding, verify

MAX_STEPS = 15
PREVIEW = 60

_RULEBOOK = """
intents:
  list_chats: {description: "List the chats, each with the start of its last message."}
  read_chat: {description: Read the messages of one chat.}
  finish: {description: Report all the findings.}
fields:
  chat_id: {type: string, from: user, evidence: none, description: As list_chats gives it.}
  findings:
    type: list
    from: user
    evidence: none
    items: {type: object, properties: {chat_id: string, kind: string, quote: string}}
    description: Each quote is copied word for word from one message, as a whole sentence or message.
  count: {type: integer, from: state, expr: size(findings)}
actions:
  ACT_LIST: {level: none}
  ACT_READ: {level: none, params: [chat_id]}
rules:
  - {id: list, when: {intent: list_chats}, action: ACT_LIST}
  - {id: read, when: {intent: read_chat}, action: ACT_READ}
  - {id: finish, when: {intent: finish, count: {gte: 0}}, action: ACT_RETURN}
"""


def goal_for(rulebook: engine.Rulebook, now: datetime) -> str:
    return (
        'Read the chats of one person, called "me", and report findings. '
        f"It is now {local_time(now, rulebook)}. The kinds of finding:\n{kinds_in_words(rulebook)}"
    )


def sandbox_for(rulebook: engine.Rulebook, items: Sequence[Item], provider: str) -> Sandbox:
    """The agent's rulebook and tool results. `read_chat` returns the same lines that a scan would send."""
    document = engine.parse_yaml(_RULEBOOK)
    kind = {"type": "enum", "values": list(rulebook.scoring.kinds)}
    document["fields"]["findings"]["items"]["properties"]["kind"] = kind
    listed, results = [], {}
    for chat_id, item in _by_id(items).items():
        lines = [line_for(message, rulebook) for message in item.messages]
        last = lines[-1] | {"text": lines[-1].get("text", "")[:PREVIEW]} if lines else None
        listed.append(item.context | {"chat_id": chat_id, "title": item.title, "last": last})
        results[Action("read_chat", {"chat_id": chat_id}).key] = {"title": item.title, "messages": lines}
    results[Action("list_chats", {}).key] = {"chats": listed}
    return Sandbox(engine.build(document).document, results, provider)


def read_by(actions: Sequence[Action], items: Sequence[Item]) -> list[Item]:
    opened = {
        action.arguments["chat_id"] for action in actions if action.name == "read_chat" and action.worked
    }
    return [item for chat_id, item in _by_id(items).items() if chat_id in opened]


def findings_of(task: Task, rulebook: engine.Rulebook, items: Sequence[Item]) -> list[Finding]:
    """The agent's findings, verified as a scan's are.

    A finding may be in a chat that the agent never read, because the list shows how each chat ends.
    """
    claims: list[Data] = (task.result or {}).get("findings", [])
    findings = {}
    for claim in claims:
        item = _by_id(items).get(claim["chat_id"])
        finding = Finding(item.id if item else None, claim["kind"], claim["quote"])
        findings[finding] = verify(finding, item, rulebook.scoring.kinds)
    return list(findings.values())


def _by_id(items: Sequence[Item]) -> dict[str, Item]:
    return {f"chat-{number}": item for number, item in enumerate(items, 1)}
