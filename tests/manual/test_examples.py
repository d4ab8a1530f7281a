"""The reference's examples give what it says. Those of other pages are run beside their subjects' tests."""

import doctest
import os
import subprocess
from pathlib import Path

import pytest

from rules_app import engine
from tests.manual.pages import ROOT, blocks_of
from tests.processes import INTERLOCK

RULEBOOKS = blocks_of("rulebook.md", "yaml")


@pytest.fixture
def beside_the_desk(tmp_path, monkeypatch):
    (tmp_path / "desk.yaml").write_text(RULEBOOKS[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(INTERLOCK).parent), prepend=os.pathsep)


@pytest.mark.parametrize(
    "text",
    [*RULEBOOKS, *blocks_of("scans.md", "yaml"), *blocks_of("identity.md", "yaml")],
    ids=lambda text: text[:24],
)
def test_each_piece_of_a_rulebook_is_valid_and_could_be_published(text):
    rulebook = engine.build({"rules": []} | engine.parse_yaml(text))
    assert [finding.message for finding in engine.analyze(rulebook).findings if finding.blocks] == []


def test_the_command_prints_what_is_shown(beside_the_desk):
    (session,) = blocks_of("deciding.md", "console")
    command, end, shown = session.removeprefix("$ ").partition("\nEND\n")
    assert subprocess.check_output(["sh", "-c", command + end], text=True) == shown


def test_the_readmes_first_command_prints_what_is_shown(beside_the_desk):
    (session,) = blocks_of("../README.md", "console")
    command, end, shown = session.removeprefix("$ .venv/bin/").partition("\nEND\n")
    assert subprocess.check_output(["sh", "-c", command + end], text=True, cwd=ROOT) == shown


def test_the_dmn_example_decides_as_shown(beside_the_desk):
    (session,) = blocks_of("dmn.md", "console")
    *commands, shown = session.replace("docs/", f"{ROOT}/docs/").splitlines(keepends=True)
    script = "".join(command.removeprefix("$ ") for command in commands)
    assert subprocess.check_output(["sh", "-ec", script], text=True) == shown


def test_python_gives_what_is_shown(beside_the_desk):
    failed, attempted = doctest.testfile(str(ROOT / "docs/deciding.md"), module_relative=False)
    assert attempted and not failed
