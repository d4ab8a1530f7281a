"""The real commands, with secret keys that are not the database's."""

import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.processes import Redis, free_port, wait_for

OLD, NEW, OTHER = "o" * 50, "n" * 50, "x" * 50


def add(install, name, *keys):
    return install.run("connection", "add", name, "http://127.0.0.1:1", INTERLOCK_SECRET_KEY=" ".join(keys))


def test_other_keys_are_refused_before_anything_is_written(install):
    assert [add(install, "a", OLD).returncode, add(install, "b", NEW, OLD).returncode] == [0, 0]
    for keys, cause in (
        ([OTHER], "was made under another secret key"),
        ([], "secret.key: this database was made under another secret key"),
        ([OLD], "is missing"),
        ([NEW], "is missing"),
        ([OTHER, OLD], "is missing"),
        ([OLD, NEW], "out of order"),
        ([NEW, OLD, OTHER], "out of order"),
    ):
        refused = add(install, "c", *keys)
        assert (refused.returncode, cause in refused.stderr) == (2, True), keys
    assert install.count("Connection") == 2
    install.output("audit", "verify", INTERLOCK_SECRET_KEY=f"{NEW} {OLD}")


def test_an_older_database_is_not_migrated_under_another_key(empty_install):
    empty_install.environment.pop("DATABASE_URL", None)
    empty_install.home.mkdir()
    stored = lzma.decompress((Path(__file__).parents[1] / "released/0.1.0/interlock.sqlite3.xz").read_bytes())
    (database := empty_install.home / "interlock.sqlite3").write_bytes(stored)
    assert "another secret key" in add(empty_install, "a", OTHER).stderr
    with closing(sqlite3.connect(database)) as opened:
        assert opened.execute("SELECT count(*) FROM rules_app_lock").fetchone() == (1,)


def test_neither_a_server_nor_a_backup_starts_under_another_key(install, tmp_path):
    add(install, "a", OLD)
    for command in (
        ["serve", "--port", free_port()],
        ["backup", tmp_path / "backup.zip"],
        ["audit", "verify"],
    ):
        refused = install.run(*command)
        assert (refused.returncode, "another secret key" in refused.stderr) == (2, True)
    assert not (tmp_path / "backup.zip").exists()


@pytest.mark.parametrize("role", ["server", "worker"])
def test_a_key_is_added_only_once_every_process_has_stopped(install, role):
    with Redis() as redis:
        if role == "server":
            install.serve()
        else:
            install.output("audit", "seal")
            install.start("worker", "--concurrency", "1", CELERY_BROKER_URL=redis.url)
        wait_for(lambda: install.count("Process"))
        key = (install.home / "secret.key").read_text()
        for refused in (install.run("secret", "rotate"), add(install, "a", NEW, key)):
            assert (refused.returncode, "Stop every server and worker" in refused.stderr) == (1, True)
        assert (install.home / "secret.key").read_text() == key
        install.processes[0].terminate()
        install.processes[0].wait(60)
    install.output("secret", "rotate")
    install.output("secret", "reencrypt")
    install.output("audit", "verify")
