"""Each folder beside this is what one release stored. None is ever edited, and its keys guard nothing."""

import json
import lzma
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.test import override_settings

from console.operations.archive import opened
from rules_app import engine
from rules_app.models import Erasure, Scan
from rules_app.models.encryption import decrypt

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup.zip"))
each_release = pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
# What migrations rewrite, with the names of a request's locks. Finishing the waiting work shows that the
# locks still hold, and verifying the record checks the index.
WORKED_OUT_AGAIN = {"rules_app.Lock": {"id", "key"}, "audit_app.RequestSummary": {"flags", "stale"}}
# Models and a field that have new names in Python. Their tables and columns are as they were.
RENAMED = {
    "rules_app.Contest": "rules_app.ScanComparison",
    "rules_app.Errand": "rules_app.BrowserCommand",
    "encrypted": "sealed",
}


# Each column of progress that a release had, as it is read from the columns that all long work has now.
FORMER_PROGRESS = {
    "rules_app.Backtest": lambda row: {"finished": row["status"] == "done", "stopped": row["note"]},
    "rules_app.Evaluation": lambda row: {
        "created_by": row["started_by"],
        "created_at": row["started_at"],
        "stopped": row["note"],
    },
    "rules_app.Scan": lambda row: {
        "created_at": row["started_at"],
        "scored": row["done"],
        "status": Scan(status=row["status"], digest=row["digest"]).stage,
    },
    "rules_app.Erasure": lambda row: {
        "actor": row["started_by"],
        "status": {"not confirmed": "found", "erased": "done"}.get(
            stage := Erasure(status=row["status"], confirmed=row["confirmed"]).stage, stage
        ),
        "report": row["report"] and row["report"] | {"done": row["done"], "total": row["total"] or 0},
    },
    "audit_app.Verification": lambda row: {
        "actor": row["started_by"],
        "asked_at": row["started_at"],
        "finished_at": row["ended_at"],
    },
}


@pytest.fixture
def install(empty_install):
    return empty_install


def rows(archive, label, columns):
    """Keys are sorted because PostgreSQL's jsonb keeps an object's keys in an order of its own."""
    found, label = set(), label if label in archive.manifest.tables else RENAMED[label]
    names = [RENAMED.get(name, name) for name in archive.manifest.tables[label]["columns"]]
    columns = [RENAMED.get(name, name) for name in columns]
    for values in archive.rows(label):
        row = dict(zip(names, values, strict=True))
        if label in FORMER_PROGRESS and "ended_at" in row:
            row |= FORMER_PROGRESS[label](row)
        if label == "rules_app.Request":
            with override_settings(SECRET_KEY=archive.manifest.secret_keys[0]):
                case = decrypt(row["sealed"])
            row["sealed"] = engine.dump_json(case | {"locks": bool(case["locks"])})
        kept = [row[column] for column in columns if column not in WORKED_OUT_AGAIN.get(label, ())]
        found.add(json.dumps(kept, sort_keys=True))
    return found


def assert_whole(install, folder):
    install.output("backup", backup := install.home / "now.zip")
    with opened(folder / "backup.zip") as then, opened(backup) as now:
        for label, table in then.manifest.tables.items():
            assert rows(then, label, table["columns"]) <= rows(now, label, table["columns"]), label
    install.output("audit", "verify", "--checkpoint", folder / "checkpoint.json")
    command = [sys.executable, "-m", "tests.released.use", folder, then.manifest.made_at]
    used = subprocess.run(
        command, env=install.environment, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert used.returncode == 0, used.stderr
    install.output("audit", "verify", "--checkpoint", folder / "checkpoint.json")


def test_every_release_is_kept():
    assert {"0.1.0", "0.1.0-waiting", "0.2.0"} <= {folder.name for folder in RELEASES}


@each_release
def test_its_database_opens_whole_and_verifies_against_its_checkpoint(folder, install):
    install.environment.pop("DATABASE_URL", None)
    install.home.mkdir()
    shutil.copy(folder / "secret.key", install.home)
    content = lzma.decompress((folder / "interlock.sqlite3.xz").read_bytes())
    (install.home / "interlock.sqlite3").write_bytes(content)
    assert_whole(install, folder)


@each_release
def test_its_backup_restores_whole(folder, install):
    install.output("restore", folder / "backup.zip")
    assert_whole(install, folder)


@each_release
def test_its_bundle_verifies(folder, install):
    proof = ("--public-key", folder / "key.pem", "--checkpoint", folder / "checkpoint.json")
    install.output("audit", "verify", "--bundle", folder / "bundle.jsonl", *proof)


@each_release
@pytest.mark.parametrize("ending", ["yaml", "json", "xlsx", "csv", "dmn"])
def test_its_rulebook_keeps_its_digest(folder, ending, install, tmp_path):
    base = ("--base", folder / "rulebook.yaml") if ending == "csv" else ()
    install.output("convert", folder / f"rulebook.{ending}", tmp_path / "now.json", *base)
    then = json.loads((folder / "readings.json").read_text())
    assert engine.load(tmp_path / "now.json").digest == then["digest"]
