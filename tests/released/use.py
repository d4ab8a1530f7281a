"""Uses an installation that an earlier release made. No job runs, so nothing in it expires meanwhile."""

import json
import sys
from pathlib import Path

from django.apps import apps
from django.test import Client
from django.test.utils import setup_test_environment

from console.database import prepare


def main(folder):
    from rules_app.models import Version
    from rules_app.models.encryption import TOKEN_START, decrypt
    from rules_app.storage import rulebook_of
    from tests.agents import PASSWORD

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


if __name__ == "__main__":
    prepare()
    setup_test_environment()
    main(Path(sys.argv[1]))
