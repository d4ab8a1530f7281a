"""The real commands. Where the tests run on PostgreSQL, a backup of SQLite moves there."""

import json
import stat
import zipfile
from contextlib import ExitStack

import pytest

from console.operations.archive import Unreadable, opened
from rules_app import engine
from rules_app.examples import REFUND_DESK, start_shop
from tests.agents import refund_desk
from tests.processes import api, installation, wait_for

NOTE = "card 4929 1234 5678 9012"


def refund(gate, order):
    body = {"conversation_id": order, "intent": "refund", "entities": {"order_id": order, "note": NOTE}}
    return gate.post("decisions", json=body | {"context": {"customer_id": "c1"}}).json()


def tables(path):
    with zipfile.ZipFile(path) as file:
        return {name: sorted(file.read(name).splitlines()) for name in file.namelist() if name.endswith("l")}


@pytest.fixture
def install(empty_install):
    return empty_install


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A backup of a running SQLite installation with two secret keys, its API key, and a waiting request."""
    folder = tmp_path_factory.mktemp("backed-up")
    with installation(folder / "home") as old, start_shop(REFUND_DESK.make_shop()) as shop:
        old.environment.pop("DATABASE_URL", None)
        (folder / "desk.json").write_text(engine.dump_json(refund_desk()))
        old.output("connection", "add", "shop", shop.url, "--credential-from", "TOKEN", TOKEN="Bearer hush")
        old.output("load", folder / "desk.json", "--agent", "desk", "--publish")
        key = old.output("key", "create", "--agent", "desk").strip()
        old.output("audit", "seal")
        old.output("secret", "rotate")
        gate = api(old.serve()[0], "desk", key)
        held = refund(gate, "A1001")
        wait_for(lambda: not old.count("Job"))
        old.output("backup", folder / "backup.zip")
        yield folder / "backup.zip", key, held


def test_a_restored_backup_is_whole_verifies_and_serves_with_its_agents_paused(made, install, tmp_path):
    backup, key, held = made
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "Every agent is paused" in install.output("restore", backup)
    install.output("backup", tmp_path / "again.zip")
    before, after = tables(backup), tables(tmp_path / "again.zip")
    grown = {name for name in before if before[name] != after[name]}
    assert grown == {f"{name}.jsonl" for name in ("audit_app.Event", "audit_app.Unsealed", "rules_app.Pause")}
    assert all(set(before[name]) < set(after[name]) for name in grown)
    install.output("audit", "seal")
    install.output("audit", "verify")
    gate = api(install.serve()[0], "desk", key)
    assert gate.get(f"requests/{held['request_id']}").json()["status"] == "awaiting_confirmation"
    assert refund(gate, "A1006")["decision"]["reason"] == "paused"
    again = install.run("restore", backup)
    assert (again.returncode, "This database is in use" in again.stderr) == (1, True)


def test_a_backup_that_cannot_be_used_restores_nothing(made, install, tmp_path):
    backup = made[0]

    def altered(name, change):
        with zipfile.ZipFile(backup) as whole, zipfile.ZipFile(tmp_path / "altered.zip", "w") as file:
            for member in whole.namelist():
                file.writestr(member, change(whole.read(member)) if member == name else whole.read(member))
        return install.run("restore", tmp_path / "altered.zip").stderr

    def later(text):
        return json.dumps(json.loads(text) | {"migrations": {"rules_app": "9999_later"}})

    assert "a later release made it" in altered("manifest.json", later)
    assert "0 of the 1 rows of rules_app.Request" in altered("rules_app.Request.jsonl", lambda text: b"")
    assert "cannot take a row of rules_app.Agent" in altered("rules_app.Agent.jsonl", lambda text: text * 2)
    assert install.count("Agent") == 0
    (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:2000])
    assert "it is damaged" in install.run("restore", tmp_path / "cut.zip").stderr
    assert "does not end with" in install.run("restore", backup, INTERLOCK_SECRET_KEY="k" * 50).stderr
    assert "exists" in install.run("backup", backup).stderr


def test_an_empty_database_is_not_backed_up_and_can_still_be_restored_into(made, install, tmp_path):
    refused = install.run("backup", tmp_path / "nothing.zip", INTERLOCK_SECRET_KEY="k" * 50)
    assert (refused.returncode, "is empty. Check DATABASE_URL" in refused.stderr) == (1, True)
    assert not (tmp_path / "nothing.zip").exists()
    install.output("restore", made[0])
    install.output("audit", "verify")


@pytest.mark.slow
def test_damage_anywhere_is_found_before_a_row_is_read(made, tmp_path):
    def read(content):
        (path := tmp_path / "damaged.zip").write_bytes(content)
        with ExitStack() as stack:
            try:
                archive = stack.enter_context(opened(path))
            except Unreadable:
                return None
            return archive.manifest, [list(archive.rows(label)) for label in archive.manifest.tables]

    content = made[0].read_bytes()
    whole, places = read(content), range(0, len(content), len(content) // 100)
    results = [read(content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]) for at in places]
    assert whole and all(result in (None, whole) for result in results)
    assert results.count(None) > len(results) / 2
    assert not any(read(content[:at]) for at in places)
