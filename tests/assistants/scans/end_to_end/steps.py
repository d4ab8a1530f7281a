"""Starting a scan through the API, and seeing what it sent."""

from rules_app.assistants.scans import model_call
from rules_app.models import Scan
from tests.agents import (
    publish,
    run_jobs,
)
from tests.assistants.scans.scans import CHATS, document

EXPORT = "03/04/2026, 09:00 - Robin: Hello\n03/04/2026, 09:01 - Bo: Are you coming tonight?\n"


def start(gate, **changes):
    return Scan.objects.get(pk=gate.ok("scans", CHATS | changes)["scan_id"])


def report(gate, scan):
    run_jobs()
    return gate.ok(f"scans/{scan.pk}")


def with_chats(model):
    """The requests that held a chat. Of a scan that waits for approval, the adviser asks the model too."""
    return sum("spreadsheet" in request.text for request in model.requests)


def guarded(**demands):
    """The example, where more than five chats need more than a rule's word."""
    book = document()
    book["fields"]["scan_items"] = {"type": "integer", "from": "context"}
    book["rules"].insert(
        0, {"id": "R0", "when": {"scan_items": {"gt": 5}}, "action": "ACT_EXTRACT"} | demands
    )
    return publish(book | {"scenarios": []})


def during_the_call(monkeypatch, happening):
    extract = model_call.extract

    def then(*arguments):
        result = extract(*arguments)
        happening()
        return result

    monkeypatch.setattr(model_call, "extract", then)
