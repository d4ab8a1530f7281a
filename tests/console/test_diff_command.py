import argparse
import json

import pytest

from console.commands import CommandFailed, diff

OLD = """
rules:
  - {id: R1, when: {total: {gt: 500}}, action: ACT_REFUND, approval: true}
  - {id: R2, action: ACT_REFUND}
"""
LOOSER, STRICTER = OLD.replace("500", "800"), OLD.replace("500", "300")
GUARDED = OLD + "invariants: [{action: ACT_REFUND, requires: [confirmation]}]"


@pytest.fixture
def run(tmp_path, capsys):
    def run(old, new, *options):
        paths = [tmp_path / "old.yaml", tmp_path / "new.yaml"]
        for path, text in zip(paths, (old, new), strict=True):
            path.write_text(text, encoding="utf-8")
        parser = argparse.ArgumentParser()
        diff.add_parser(parser.add_subparsers())
        parsed = parser.parse_args(["diff", *map(str, paths), *options])
        return parsed.run(parsed), capsys.readouterr().out

    return run


def test_json_gives_each_change_with_its_region_and_both_outcomes(run):
    status, output = run(OLD, LOOSER, "--json")
    answer = json.loads(output)
    (change,) = answer["changes"]
    assert (status, answer["equivalent"], change["when"]) == (0, False, {"total": {"gt": 500, "lte": 800}})
    assert ("approval" in change["before"]["requires"], "approval" in change["after"]["requires"]) == (
        True,
        False,
    )
    assert 500 < change["example"]["total"] <= 800


def test_the_report_leads_with_what_loosens(run):
    lines = run(OLD, LOOSER)[1].splitlines()
    assert (lines[0], lines[-1]) == ("Loosens", "1 change, 1 loosening.")
    assert "no longer needs approval when Total is over 500 but at most 800" in lines[1]


def test_the_report_says_when_nothing_changes(run):
    assert run(OLD, OLD.replace("R1", "Large"))[1].startswith("Equivalent")


@pytest.mark.parametrize(
    ("old", "new", "options", "statuses"),
    [
        (OLD, OLD, [], [0, 0]),
        (OLD, STRICTER, [], [1, 0]),
        (OLD, LOOSER, [], [1, 1]),
        (GUARDED, OLD, [], [1, 1]),
        (OLD, STRICTER, ["--budget", "0"], [1, 1]),
    ],
)
def test_fail_on_sets_the_exit_status(run, old, new, options, statuses):
    assert [run(old, new, *options, "--fail-on", level)[0] for level in ("change", "loosening")] == statuses


def test_an_invalid_rulebook_exits_2(run):
    with pytest.raises(CommandFailed) as failure:
        run(OLD, "rules: 5")
    assert failure.value.status == 2


def test_the_report_gives_an_example_in_each_sides_names(run):
    old = OLD + "fields: {total: {type: number, from: context}}"
    new = LOOSER.replace("total", "due") + "fields: {due: {type: number, from: context, formerly: [total]}}"
    output = run(old, new)[1]
    assert 'Example: {"facts": {"due": 600}}\n    In the old names: {"facts": {"total": 600}}' in output
