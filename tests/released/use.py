"""Uses an installation that an earlier release made, with the clock set back to when it was stored."""

import json
import sys
from datetime import datetime
from pathlib import Path

import time_machine
from django.apps import apps
from django.test import Client
from django.test.utils import setup_test_environment

from console.startup.database import prepare


def main(folder):
    from rules_app.models import Version
    from rules_app.models.encryption import TOKEN_START, decrypt
    from rules_app.store.versions import rulebook_of
    from tests.agents import PASSWORD
    from tests.released import waiting

    then, browser = json.loads((folder / "readings.json").read_text()), Client()
    browser.post("/sign-in/", {"username": then["username"], "password": PASSWORD})
    assert [url for url in then["pages"] if browser.get(url).status_code != 200] == []

    caller = Client(headers={"Authorization": f"Bearer {then['key']}"})
    for request_id, decision in then["decisions"].items():
        now = caller.get(f"/api/v1/agents/desk/requests/{request_id}").json()["decision"]
        assert decision.items() <= now.items(), request_id

    assert rulebook_of(Version.objects.get(agent__slug="desk", number=1)).digest == then["digest"]
    rows = [row for model in apps.get_models() for row in model._base_manager.values_list()]
    opened = [decrypt(value) for row in rows for value in row if str(value).startswith(TOKEN_START)]
    assert "Bearer hush" in opened

    if (left := folder / "waiting.json").exists():
        waiting.finish(json.loads(left.read_text()))


if __name__ == "__main__":
    prepare()
    setup_test_environment()
    with time_machine.travel(datetime.fromisoformat(sys.argv[2])):
        main(Path(sys.argv[1]))
