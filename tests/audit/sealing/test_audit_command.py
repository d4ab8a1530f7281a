import sqlite3
from contextlib import closing

import psycopg
import pytest

from console.cli import main
from rules_app.examples import REFUND_DESK


def edit_first_event(install):
    url = install.environment.get("DATABASE_URL")
    with closing(
        psycopg.connect(url) if url else sqlite3.connect(install.home / "interlock.sqlite3")
    ) as database:
        database.execute("DROP TRIGGER audit_app_event_guard_update" + " ON audit_app_event" * bool(url))
        database.execute("UPDATE audit_app_event SET content = '{}' WHERE id = 1")
        database.commit()


def test_the_command_seals_exports_and_names_a_change(install, tmp_path):
    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    assert install.output("audit", "seal").endswith("events in 1 batch.\n")
    checkpoint, key, bundle = files = [tmp_path / name for name in ("checkpoint", "public-key", "export")]
    for file in files:
        file.write_text(install.output("audit", file.name), "utf-16", newline="\r\n")
    assert "The record is intact" in install.output("audit", "verify", "--checkpoint", checkpoint)

    nowhere = {"INTERLOCK_HOME": str(tmp_path / "nowhere"), "DATABASE_URL": "none"}
    offline = ["audit", "verify", "--bundle", bundle, "--public-key", key, "--checkpoint", checkpoint]
    assert "It is complete" in install.output(*offline, **nowhere)
    assert not (tmp_path / "nowhere").exists()
    bundle.write_text(install.output("audit", "export", "--agent", "desk", "--since", "2020-01-01"))
    assert "not that there were no others" in install.output(*offline[:-2], **nowhere)
    bundle.write_text(bundle.read_text().replace('"kind":"change"', '"kind":"reply"', 1))
    result = install.run(*offline[:-2], **nowhere)
    assert (result.returncode, "Event 1 was edited" in result.stdout) == (1, True)

    edit_first_event(install)
    result = install.run("audit", "verify")
    assert (result.returncode, "Event 1 was edited" in result.stdout) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ("verify --bundle junk", "used together"),
        ("verify --bundle junk --public-key missing", "cannot read missing"),
        ("verify --bundle junk --public-key junk", "junk: expected whole PUBLIC KEY blocks"),
        ("export --since 2026-02-01 --until 2026-01-01", "must be before"),
    ],
)
def test_bad_arguments_exit_2_and_say_why(arguments, why, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "junk").write_bytes(b"\xff\x00junk")
    assert main(["audit", *arguments.split()]) == 2
    assert why in capsys.readouterr().err
