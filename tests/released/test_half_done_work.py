"""Release 0.1.0 stored each kind of progress in its own way. This restores a row in each of its states."""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from uuid import uuid4

import pytest

BACKUP = Path(__file__).parent / "0.1.0" / "backup.zip"
CANCELLED = "ada cancelled it."

# Prints each row's progress before and after the stored jobs have run.
FINISH = """
import json
from console.startup.database import prepare
prepare()
from audit_app.models.progress import Progress
from rules_app.models import Job
from rules_app.worker.runner import run_job

def show():
    print(json.dumps({
        row.started_by: [getattr(row, "stage", row.status), row.done, row.total, row.note]
        for model in Progress.__subclasses__() for row in model.objects.all()
    }))

show()
for job in Job.objects.filter(pk__gte=1000).order_by("pk"):
    for _ in range(10):
        run_job(job.pk)
show()
"""


class OldBackup:
    def __init__(self):
        with zipfile.ZipFile(BACKUP) as file:
            self.manifest = json.loads(file.read("manifest.json"))
            self.tables = {
                label: [
                    dict(zip(table["columns"], json.loads(line), strict=True))
                    for line in file.read(f"{label}.jsonl").splitlines()
                ]
                for label, table in self.manifest["tables"].items()
            }

    def rows(self, name):
        return self.tables.get(f"rules_app.{name}") or self.tables[f"audit_app.{name}"]

    def add(self, name, job=None, like=None, **changes):
        """Adds a changed copy of a row, and with `job`, a job of that kind for it. Returns its id."""
        rows = self.rows(name)
        row = (like or rows[0]) | changes
        row["id"] = 1000 + len(rows) if isinstance(row["id"], int) else str(uuid4())
        rows.append(row)
        if job:
            self.add("Job", kind=job, subject=str(row["id"]), due_at="2020-01-01T00:00:00+00:00")
        return row["id"]

    def write(self, path):
        with zipfile.ZipFile(path, "w") as file:
            for label, rows in self.tables.items():
                self.manifest["tables"][label]["rows"] = len(rows)
                file.writestr(f"{label}.jsonl", "".join(json.dumps([*row.values()]) + "\n" for row in rows))
            file.writestr("manifest.json", json.dumps(self.manifest))


def add_backtests(old):
    until = old.rows("Backtest")[0]["until"]
    traffic = [row for row in old.rows("RequestSummary") if row["status"] != "dry_run" and row["at"] <= until]
    fifth = sorted((row for row in traffic if row["agent"] == "desk"), key=lambda row: row["at"])[-5]
    half = {"finished": False, "done": 5, "reached": fifth["request_id"], "reached_at": fifth["at"]}
    old.add("Backtest", started_by="backtest done")
    old.add("Backtest", "backtest", started_by="backtest running", **half)
    old.add("Backtest", "backtest", started_by="backtest cancelled", stopped=CANCELLED, **half)
    old.add("Backtest", started_by="backtest failed", stopped="The draft was edited.", **half)


def add_evaluations(old):
    for name, stopped in {"done": "", "running": "", "cancelled": CANCELLED, "failed": "No answer."}.items():
        pk = old.add("Evaluation", "evaluate", created_by=f"evaluation {name}", stopped=stopped, provider="")
        for done in (True, True, name == "done"):
            old.add("EvaluatedMessage", evaluation_id=pk, done=done)


def add_scans(old):
    items = [row for row in old.rows("ScanItem") if row["scan_id"] == old.rows("Scan")[0]["id"]]
    unsent = {"digest": "", "provider": ""}
    pk = old.add("Scan", "scan", started_by="scan scoring", status="scoring", scored=1, **unsent)
    for item in items:
        old.add("ScanItem", like=item, scan_id=pk, verdict="", comparison_id=None)
    old.add("Scan", started_by="scan waiting", status="waiting", **unsent)
    for status, note in {"extracting": "", "done": "", "stopped": "Paused.", "cancelled": CANCELLED}.items():
        old.add("Scan", started_by=f"scan {status}", status=status, note=note)


def add_comparisons(old):
    first, second = old.rows("Contest")[0]["rounds"]
    half = [first, {"way": second["way"], "id": second["id"]}]
    old.add("Contest", started_by="comparison done")
    old.add("Contest", "contest", started_by="comparison running", rounds=half, ended_at=None)
    old.add("Contest", "contest", started_by="comparison cancelled", rounds=half, note=CANCELLED)
    old.add("Contest", started_by="comparison failed", rounds=half, note="Erased.")


def add_erasures(old):
    old.add("Erasure", "erase", actor="erasure looking", status="looking")
    old.add("Erasure", "erase", actor="erasure found", status="found")
    old.add("Erasure", "erase", actor="erasure erasing", status="erasing")
    old.add("Erasure", actor="erasure waiting", status="waiting")
    old.add("Erasure", actor="erasure done", status="done", sealed="")
    old.add("Erasure", actor="erasure cancelled", status="cancelled", sealed="", report={})


@pytest.mark.slow
def test_every_stored_state_keeps_its_meaning_and_half_done_work_finishes(empty_install, tmp_path):
    old = OldBackup()
    old.add("Verification", actor="verification done")
    old.add("Verification", "verify-as-asked", actor="verification running", finished_at=None, problems=None)
    for add in (add_backtests, add_evaluations, add_scans, add_comparisons, add_erasures):
        add(old)
    old.write(tmp_path / "old.zip")
    empty_install.output("restore", tmp_path / "old.zip")
    command = [sys.executable, "-c", FINISH]
    finished = subprocess.run(command, env=empty_install.environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
    before, after = map(json.loads, finished.stdout.splitlines())
    del before["</user>"], after["</user>"]

    assert before == {
        "verification done": ["done", 0, None, ""],
        "verification running": ["running", 0, None, ""],
        "backtest done": ["done", 14, 14, ""],
        "backtest running": ["running", 5, 14, ""],
        "backtest cancelled": ["cancelled", 5, 14, CANCELLED],
        "backtest failed": ["failed", 5, 14, "The draft was edited."],
        "evaluation done": ["done", 3, 3, ""],
        "evaluation running": ["running", 2, 3, ""],
        "evaluation cancelled": ["cancelled", 2, 3, CANCELLED],
        "evaluation failed": ["failed", 2, 3, "No answer."],
        "scan scoring": ["scoring", 1, 2, ""],
        "scan waiting": ["waiting", 2, 2, ""],
        "scan extracting": ["extracting", 2, 2, ""],
        "scan done": ["done", 2, 2, ""],
        "scan stopped": ["stopped", 2, 2, "Paused."],
        "scan cancelled": ["cancelled", 2, 2, CANCELLED],
        "comparison done": ["done", 2, 2, ""],
        "comparison running": ["running", 1, 2, ""],
        "comparison cancelled": ["cancelled", 1, 2, CANCELLED],
        "comparison failed": ["failed", 1, 2, "Erased."],
        "erasure looking": ["looking", 176, 175, ""],
        "erasure found": ["not confirmed", 176, 175, ""],
        "erasure erasing": ["erasing", 176, 175, ""],
        "erasure waiting": ["waiting", 176, 175, ""],
        "erasure done": ["erased", 176, 175, ""],
        "erasure cancelled": ["cancelled", 0, None, ""],
    }, finished.stderr
    assert {name: row[0] for name, row in after.items() if row != before[name]} == {
        "verification running": "done",
        "backtest running": "done",
        "evaluation running": "done",
        "scan scoring": "done",
        "comparison running": "done",
        "erasure looking": "not confirmed",
        "erasure erasing": "waiting",  # One of the customer's requests is still open.
    }, finished.stderr
    counted = ("backtest running", "evaluation running", "scan scoring", "comparison running")
    assert [after[name][1] for name in counted] == [14, 3, 2, 2]
