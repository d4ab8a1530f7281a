import argparse
import json

import pytest

from console.commands import CommandFailed, analyze
from rules_app import engine
from tests.engine.analysis.books import EXAMPLES

DEAD = """
rules:
  - {id: R1, when: {total: {gt: 0.1}}, action: ACT_A}
  - {id: R2, name: 大额, when: {total: {gt: 0.100000000000000000000000000000001}}, action: ACT_B}
"""
CONFLICT = """
rules:
  - {id: R1, when: {a: true}, action: ACT_A, MARK}
  - {id: R2, when: {b: true}, action: ACT_B}
"""


@pytest.fixture
def run(tmp_path, capsys):
    def run(text, *options):
        path = tmp_path / "book.yaml"
        path.write_text(text, encoding="utf-8")
        parser = argparse.ArgumentParser()
        analyze.add_parser(parser.add_subparsers())
        parsed = parser.parse_args(["analyze", str(path), *options])
        return parsed.run(parsed), capsys.readouterr().out

    return run


def test_a_blocking_finding_exits_1_and_its_example_keeps_every_digit(run):
    status, output = run(DEAD, "--json")
    finding = engine.parse_json(output)["findings"][0]
    assert (status, finding["kind"], finding["rules"]) == (1, "dead_rule", ["R2", "R1"])
    dead = engine.build(engine.parse_yaml(DEAD)).rules[1]
    assert dead.cells["total"].matches(finding["example"]["total"])


def test_the_report_says_what_is_wrong_and_gives_a_line_for_decide(run):
    _, output = run(DEAD)
    assert "R2 (大额) can never fire" in output
    assert "total" in json.loads(output.split("Example: ")[1].splitlines()[0])["facts"]
    assert output.splitlines()[-1].startswith("Cannot be published: 1 error.")


def test_warnings_alone_exit_0_and_the_report_lists_what_is_proved(run):
    status, output = run((EXAMPLES / "refund_desk" / "rulebook.yaml").read_text(encoding="utf-8"))
    assert status == 0
    assert "✓ Only the owner is refunded" in output
    assert "R4 is an exception to R5." in output


def test_the_verbose_report_gives_a_mark_that_settles_a_conflict(run):
    _, output = run(CONFLICT.replace(", MARK", ""), "--verbose")
    mark = output.split("add to R1: ")[1].splitlines()[0].replace("...", "On purpose")
    assert "R1 is meant to override R2." in run(CONFLICT.replace("MARK", mark))[1]


def test_an_invariant_that_the_budget_does_not_settle_exits_1(run):
    status, output = run(DEAD + "invariants: [{never: [ACT_B]}]", "--json", "--budget", "0")
    assert (status, json.loads(output)["findings"][1]["kind"]) == (1, "undecided")


def test_an_invalid_rulebook_or_budget_exits_2(run):
    with pytest.raises(CommandFailed) as failure:
        run("rules: [{id: R1}]")
    with pytest.raises(SystemExit) as refusal:
        run(DEAD, "--budget", "lots")
    assert failure.value.status == refusal.value.code == 2


def test_rules_below_one_with_no_conditions_are_told_once_but_each_is_a_finding(run):
    rules = [{"id": f"R{n}", "when": {"n": n} if n else {}, "action": "ACT_A"} for n in range(4)]
    text = json.dumps({"rules": rules})
    report = run(text)[1]
    assert (report.count("Give R0 conditions"), "these never fire: R2, R3." in report) == (1, True)
    assert run(text, "--verbose")[1].count("Give R0 conditions") == 3
    assert [one["rules"][0] for one in json.loads(run(text, "--json")[1])["findings"]] == ["R1", "R2", "R3"]
