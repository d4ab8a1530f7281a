"""Keeps what this release stores, from an installation with rows in every table and work still open.

python -m tests.released.make [FOLDER]
"""

import json
import lzma
import os
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.test.utils import setup_test_environment

from console.startup.database import prepare
from tests.processes import Install


def tell_the_story():
    from rules_app.examples import REFUND_DESK, start_shop
    from tests.fuzzing.story import Story
    from tests.language.model_server import ModelServer, words
    from tests.released.filling import fill_the_rest

    class Plain(Story):
        def name(self, label):
            self.labels.add(label)
            return f"</{label}>"

        text = name

    with start_shop(REFUND_DESK.make_shop()) as shop, ModelServer(phrasing=[words("")]) as model:
        settings.INTERLOCK_MODEL = {"base_url": model.url, "api_key": "sk-loopback", "model": "scripted"}
        story = Plain(shop, model).tell()
        fill_the_rest(shop, model)
    settings.INTERLOCK_MODEL = None
    return story


def keep_readings(story, folder):
    from rules_app import formats
    from rules_app.models import Request
    from tests.console.test_who_may_do_what import ROUTES

    for ending in formats.FORMATS:
        exported = story.client.get(story.url("download", number=1, ending=ending))
        assert exported.status_code == 200
        (folder / f"rulebook.{ending}").write_bytes(exported.getvalue())
    # An upload that waits to be imported is kept only for a time.
    routes = [one for one in ROUTES if one[0] != "+" and one not in ("import", "pick-tools")]
    urls = dict.fromkeys(url for route in routes if "root" in ROUTES[route] for url in story.urls(route))
    readings = {
        "username": story.other.get("/").wsgi_request.user.username,
        "key": story.gate.key,
        "digest": story.agent.versions.get(number=1).digest,
        "pages": [url for url in urls if story.other.get(url).status_code == 200],
        "decisions": {
            str(pk): story.gate.send(f"requests/{pk}").json()["decision"]
            for pk in Request.objects.filter(agent=story.agent).values_list("pk", flat=True)
        },
    }
    (folder / "readings.json").write_text(json.dumps(readings, indent=1) + "\n")


def keep_the_proofs(install, folder):
    install.output("audit", "seal")
    for name, command in (
        ("checkpoint.json", "checkpoint"),
        ("key.pem", "public-key"),
        ("bundle.jsonl", "export"),
    ):
        (folder / name).write_text(install.output("audit", command))


def keep_the_installation(install, folder):
    """Its newest events are neither sealed nor indexed, as those of one that was in use would be."""
    from tests.released import filling, waiting

    (folder / "waiting.json").write_text(json.dumps(waiting.leave(), indent=1) + "\n")
    assert not filling.empty_tables(), filling.empty_tables()
    # An open browser goes on renewing its lease, so the backup and the database both come from one snapshot.
    still = Install(install.home / "still")
    still.home.mkdir()
    with connection.cursor() as cursor:
        cursor.execute("VACUUM INTO %s", [str(snapshot := still.home / "interlock.sqlite3")])
    for place in (still.home, folder):
        shutil.copy(install.home / "secret.key", place)
    still.output("backup", folder / "backup.zip")
    with closing(sqlite3.connect(snapshot)) as database:
        database.execute("VACUUM INTO ?", [str(copy := install.home / "copy")])
    (folder / "interlock.sqlite3.xz").write_bytes(lzma.compress(copy.read_bytes()))


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name(version("interlock"))
    folder.mkdir()
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ |= {"INTERLOCK_HOME": home, "LOGNAME": "operator"}
        (install := Install(Path(home))).output("audit", "verify")  # A command also notes the secret key.
        prepare()
        setup_test_environment()
        keep_readings(tell_the_story(), folder)
        keep_the_proofs(install, folder)
        keep_the_installation(install, folder)


if __name__ == "__main__":
    main()
