import json
import subprocess
import sys

import pytest

from rules_app.examples import RETAIL
from tests.formats.dmn.models import column, decision, model, table


def interlock(*arguments, stdin=""):
    command = [
        sys.executable,
        "-c",
        "import sys, console.cli; sys.exit(console.cli.main())",
        *map(str, arguments),
    ]
    return subprocess.run(command, input=stdin, capture_output=True, text=True, check=False)


def test_a_chosen_decision_is_converted_and_decides_under_its_inputs_own_names(tmp_path):
    logic = table([column("Applicant.Monthly Income")], [["> 100", '"no"']], policy="UNIQUE")
    source, target = tmp_path / "model.dmn", tmp_path / "out.yaml"
    source.write_text(model(decision(logic, "Risk level"), decision(logic, "Other")))
    asked = interlock("convert", source, target)
    assert (asked.returncode, target.exists()) == (2, False)
    assert "--decision 'Risk level'" in asked.stderr
    assert interlock("convert", source, target, "--decision", "Risk level").returncode == 0
    decided = interlock("decide", target, stdin='{"facts": {"Applicant.Monthly Income": 100.5}}')
    assert json.loads(decided.stdout)["params"] == {"out": "no"}


@pytest.mark.slow
def test_diff_finds_an_exported_rulebook_equivalent(tmp_path):
    assert interlock("convert", RETAIL.rulebook, tmp_path / "retail.dmn").returncode == 0
    compared = interlock("diff", RETAIL.rulebook, tmp_path / "retail.dmn", "--json")
    assert json.loads(compared.stdout)["equivalent"] is True
