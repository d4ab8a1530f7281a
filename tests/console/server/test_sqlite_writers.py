import pytest
from django.db import IntegrityError, OperationalError, connection

from console.server.sqlite.base import DatabaseWrapper, _writer


@pytest.fixture
def sqlite(tmp_path, django_db_blocker):
    options = {"transaction_mode": "IMMEDIATE", "timeout": 20}
    db = DatabaseWrapper(connection.settings_dict | {"NAME": tmp_path / "db", "OPTIONS": options}, "scratch")
    with django_db_blocker.unblock():
        db.cursor().execute("CREATE TABLE t (n INTEGER PRIMARY KEY)")
        yield db
        db.close()


@pytest.mark.parametrize("end", ["commit", "rollback", "close"])
def test_a_transaction_is_the_writer_until_it_ends(sqlite, end):
    sqlite._start_transaction_under_autocommit()
    sqlite.cursor().execute("INSERT INTO t VALUES (1)")
    assert _writer.locked()
    getattr(sqlite, end)()
    assert not _writer.locked()


def test_a_lone_statement_makes_way_even_if_it_fails(sqlite):
    sqlite.cursor().execute("INSERT INTO t VALUES (1)")
    with pytest.raises(IntegrityError):
        sqlite.cursor().execute("INSERT INTO t VALUES (1)")
    assert not _writer.locked()


def test_a_writer_gives_up_in_the_end_and_a_reader_never_waits(sqlite):
    sqlite.settings_dict["OPTIONS"]["timeout"] = 0.01
    with _writer:
        assert sqlite.cursor().execute("SELECT count(*) FROM t").fetchone() == (0,)
        with pytest.raises(OperationalError, match="locked"):
            sqlite.cursor().execute("DELETE FROM t")
