import json

import pytest

from console.cli import main
from rules_app import engine
from rules_app.integrations.keys.services import create_key
from rules_app.store.versions import rulebook_of
from tests.agents import person, publish, refund_desk, signed_in

TOOLS = [
    {"name": "wipe", "description": "Löscht", "input_schema": {"type": "object"}},
    {"name": "peek", "input_schema": {"type": "object", "properties": {"path": {"type": "string"}}}},
]


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(line):
        status = main(line.split())
        return status, "".join(capsys.readouterr())

    return command


@pytest.fixture
def console(live_server, desk, monkeypatch):
    monkeypatch.setenv("INTERLOCK_URL", live_server.url)
    monkeypatch.setenv("INTERLOCK_KEY", create_key(actor="operator", agent=desk, name="git", scope="draft"))
    return desk


def renamed(name):
    document = refund_desk()
    document["rules"][1]["name"] = name
    return document


def test_what_is_pulled_pushes_back_as_the_live_version(console, run):
    for ending in ("yaml", "json", "csv", "xlsx"):
        assert run(f"pull rules.{ending} --agent desk")[0] == 0
        status, said = run(f"push rules.{ending} --agent desk")
        assert (status, "nothing to add to version 1, which is live" in said) == (0, True), said
    assert engine.load("rules.yaml").digest == console.live.digest
    assert engine.build(engine.parse_yaml(run("pull --agent desk")[1])).digest == console.live.digest
    assert console.versions.count() == 1


def test_a_pull_keeps_comments_and_changes_that_were_not_pushed(console, run, tmp_path):
    path = tmp_path / "rules.yaml"
    path.write_text(text := "# Ours\n" + engine.write_document(renamed("Mine"), path.name))
    status, said = run("pull rules.yaml --agent desk")
    assert (status, "has changes that the console does not" in said, path.read_text()) == (1, True, text)
    answer = json.loads(run("push rules.yaml --agent desk --json")[1])
    assert (answer["version"], answer["created"], answer["url"].endswith("/2/review/")) == (2, True, True)
    assert run("pull rules.yaml --agent desk --version 2")[0] == 0
    assert path.read_text().startswith(f"{text}downloaded_from: ")
    publish(renamed("Theirs"))
    status, said = run("push rules.yaml --agent desk")
    assert (status, "rule R2" in said, "--force" in said) == (1, True, True)
    assert run("pull rules.yaml --agent desk")[0] == 0
    assert engine.load(path).document == renamed("Theirs")


def reordered(document):
    return document | {"fields": dict(reversed(document["fields"].items()))}


def test_a_pull_takes_the_consoles_new_order_of_the_fields(console, run):
    run("pull rules.yaml --agent desk")
    publish(document := reordered(refund_desk()))
    assert run("pull rules.yaml --agent desk")[0] == 0
    assert list(engine.load("rules.yaml").document["fields"]) == list(document["fields"])


@pytest.mark.parametrize("has_moved_on", [False, True])
def test_a_pull_keeps_an_order_of_the_fields_that_was_not_pushed(console, run, tmp_path, has_moved_on):
    run("pull rules.json --agent desk")
    path = tmp_path / "rules.json"
    path.write_text(mine := json.dumps(reordered(json.loads(path.read_text()))))
    if has_moved_on:
        publish(renamed("Theirs"))
    status, said = run("pull rules.json --agent desk")
    assert (status, "another order than version" in said, path.read_text()) == (1, True, mine)
    assert run("pull rules.json --agent desk --force")[0] == 0
    assert list(engine.load(path).document["fields"]) == list(refund_desk()["fields"])


def test_errors_name_their_cause(console, run, tmp_path, monkeypatch, gate):
    (tmp_path / "bad.yaml").write_text("fields: {}\nactions: {}\nrules: [{id: R1, action: ACT_NONE}]")
    status, said = run("push bad.yaml --agent desk")
    assert (status, "bad.yaml is not a valid rulebook" in said, "ACT_NONE" in said) == (2, True, True)
    assert run("pull --agent other") == (1, "interlock: This key belongs to another agent.\n")
    monkeypatch.setenv("INTERLOCK_KEY", gate.key)
    assert "takes a `draft` key" in run("pull --agent desk")[1]
    monkeypatch.delenv("INTERLOCK_URL")
    assert run("pull --agent desk") == (2, "interlock: set INTERLOCK_URL to the console's address\n")


def test_tools_go_to_a_draft(console, run, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS, ensure_ascii=False), encoding="utf-16")
    assert "Version 2 is a new draft, which adds wipe." in run("tools tools.json --agent desk --only wipe")[1]
    action = rulebook_of(console.versions.get(number=2)).document["actions"]["ACT_WIPE"]
    assert (action["description"], action["level"]) == ("Löscht", "irreversible")


def test_tools_go_to_a_file_with_no_console(run, tmp_path):
    (tmp_path / "tools.json").write_text(json.dumps(TOOLS))
    assert run("tools tools.json --to rules.yaml --only wipe") == (0, "Added 1 tool to rules.yaml.\n")
    assert run("tools tools.json --to rules.yaml")[0] == 2
    assert run("tools tools.json --to rules.yaml --base rules.yaml")[1].endswith("1 tool to rules.yaml.\n")
    actions = engine.load("rules.yaml").document["actions"].values()
    assert {one["tool"]: one["level"] for one in actions} == {"wipe": "irreversible", "peek": "irreversible"}
    assert "did you mean `wipe`" in run("tools tools.json --to new.yaml --only wip")[1]


def test_a_draft_key_has_its_authors_from_the_page_or_the_command(desk, reviewer, run, monkeypatch):
    def authors():
        return sorted(desk.keys.latest("pk").authors.values_list("username", flat=True))

    monkeypatch.setattr("console.startup.database.prepare", lambda **_: None)
    create = "key create --agent desk --scope draft"
    assert (run(create)[0], authors()) == (0, ["rex"])
    boss = signed_in(person("bo", desk, "administrator"))
    assert [run(create + more)[0] for more in ("", " --author nobody", " --author bo")] == [2, 2, 0]
    assert authors() == ["bo"]
    page = boss.post("/agents/desk/keys/", {"name": "git", "scope": "draft", "authors": reviewer.pk})
    assert (authors(), "INTERLOCK_KEY=ilk_" in page.text) == (["bo", "rex"], True)


def test_value_tables_are_pulled_and_pushed_in_every_format(console, run, tmp_path):
    rows = [{"id": "V1", "when": {"order_id": "A1001"}, "value": 4321}, {"id": "V2", "value": 0}]
    publish(refund_desk() | {"tables": {"fee": {"type": "number", "rows": rows}}})
    for ending in ("json", "csv", "xlsx", "dmn", "yaml"):
        assert run(f"pull rules.{ending} --agent desk")[0] == 0
        assert "nothing to add to version 2" in run(f"push rules.{ending} --agent desk")[1], ending
    (path := tmp_path / "rules.dmn").write_text(path.read_text().replace(">4321<", ">7<"))
    assert run("push rules.dmn --agent desk")[0] == 0
    pushed = rulebook_of(console.versions.get(number=3)).document
    assert [row["value"] for row in pushed["tables"]["fee"]["rows"]] == [7, 0]
