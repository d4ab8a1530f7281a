import json
import subprocess
import sys

import pytest

from console.cli import main
from rules_app import engine
from rules_app.examples import REFUND_DESK

DESK = str(REFUND_DESK.rulebook)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_csv_with_its_base_and_a_workbook_are_equivalent_to_the_rulebook(capfd):
    assert main(["convert", DESK, "rules.CSV"]) == 0
    assert "A CSV holds only the rules" in capfd.readouterr().err
    assert main(["convert", "rules.CSV", "again.xlsx", "--base", DESK]) == 0
    assert main(["diff", DESK, "again.xlsx", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["equivalent"] is True
    assert main(["analyze", "again.xlsx"]) == 0


def test_an_unclear_file_writes_nothing_until_the_flags_that_it_names_are_given(tmp_path, capfd):
    (tmp_path / "a.csv").write_text('id,Order total,action\nR1,"> 1,500",ACT_REFUSE')
    command = ["convert", "a.csv", "a.yaml", "--base", "base.json"]
    (tmp_path / "base.json").write_text(
        '{"rules": [{"id": "A", "when": {"total": 1}, "action": "ACT_REFUSE"}]}'
    )
    for shown, flag in [
        ("--column 'Order total=when.total'", ["--column", "Order total=total"]),
        ("--comma thousands  1500", ["--comma", "thousands"]),
    ]:
        assert main(command) == 2
        assert shown in capfd.readouterr().err
        assert not (tmp_path / "a.yaml").exists()
        command += flag
    assert main(command) == 0
    assert engine.load("a.yaml").document["rules"][0]["when"] == {"total": {"gt": 1500}}


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ([DESK, "a.xls"], "did you mean `xlsx`"),
        (["absent.csv", "a.json"], "cannot read"),
        ([DESK, "no/such/a.json"], "cannot write"),
        ([DESK, "a.json", "--encoding", "klingon"], "unknown encoding"),
    ],
)
def test_what_cannot_be_done_exits_2_and_says_why(arguments, hint, capfd):
    assert main(["convert", *arguments]) == 2
    assert hint in capfd.readouterr().err


def test_converting_loads_no_django():
    script = (
        "import sys; from console.cli import main;"
        f"assert main(['convert', {DESK!r}, 'a.xlsx']) == main(['convert', 'a.xlsx', 'a.csv']) == 0;"
        "assert 'django' not in sys.modules"
    )
    environment = {"PYTHONPATH": str(REFUND_DESK.rulebook.parents[3])}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment, capture_output=True)
