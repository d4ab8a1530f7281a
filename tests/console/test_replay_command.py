import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from console.cli import main
from tests.examples.retail_data import read_db
from tests.gate.transcripts.recordings import CANCELLED, SHOP, agreed, call, cancel, conversation, read
from tests.processes import INTERLOCK

ROOT = Path(__file__).parents[2]
GOOD = conversation(read(), agreed(), cancel(), id="good")
UNASKED = conversation(read(), cancel(), id="unasked")
BAD = conversation(read(CANCELLED | {"status": "\x1b[2Jgone"}), cancel(), call("\x1b[2J"), id="bad\x1b[2J")


@pytest.fixture
def run(tmp_path, capsys):
    def run(lines, *options):
        (tmp_path / "shop.yaml").write_text(SHOP)
        text = "\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines)
        (tmp_path / "chats.jsonl").write_text(text)
        status = main(["replay", str(tmp_path / "shop.yaml"), str(tmp_path / "chats.jsonl"), *options])
        return status, *capsys.readouterr()

    return run


def test_json_has_a_line_for_each_call(run):
    status, out, err = run([GOOD, BAD], "--json")
    lines = [json.loads(line) for line in out.splitlines()]
    assert (status, err, len(lines)) == (0, "", 5)
    assert lines[1] == {
        "conversation": "good",
        "call_id": "c",
        "tool": "cancel",
        "verdict": "allowed",
        "rule": "CANCEL",
        "reason": "The customer agreed to “Cancel an order”, which the rules allow.",
    }


def test_the_summary_goes_by_rule_and_cannot_drive_the_terminal(run):
    _, out, _ = run([GOOD, *[BAD] * 5])
    words = " ".join(out.split())
    assert "Refused, by rule 5 CLOSED bad [2J: cancel (c)" in words and "It says: Closed." in words
    assert "and 2 more" in words and "17 tool calls in 6 conversations" in words and "refused 10 5" in words
    assert "\x1b" not in out and "more" not in run([BAD] * 5, "--all")[1]


def test_the_exit_status_says_whether_anything_was_found(run):
    assert [run(lines)[0] for lines in ([GOOD], [UNASKED], [BAD], [conversation(cancel())])] == [0, 0, 1, 1]
    assert run([UNASKED], "--json", "--fail-on", "unconfirmed")[0] == 1
    assert run([BAD], "--fail-on", "none")[0] == 0


def test_a_bad_line_is_named_and_loses_no_other(run):
    status, out, err = run(["{oops", GOOD | {"context": {"customer_id": []}}, GOOD], "--json")
    assert (status, len(out.splitlines())) == (2, 2)
    assert "chats.jsonl, line 1: it is not valid JSON" in err and "line 2: customer_id: " in err


def test_a_file_with_no_conversation_is_an_error(run, capsys, tmp_path):
    status, _, err = run([""])
    assert status == 2 and "has no conversation" in err
    assert "no tool call was found" in run([conversation()], "--json")[2]
    assert main(["replay", str(tmp_path / "shop.yaml"), str(tmp_path)]) == 2
    assert "cannot read" in capsys.readouterr().err


@pytest.mark.slow
def test_it_needs_no_database_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "shop.yaml").write_text(SHOP.replace("tool: cancel,", "tool: cancel, exclusive: [order_id],"))
    env = os.environ | {
        "HOME": str(tmp_path),
        "INTERLOCK_HOME": str(tmp_path / "home"),
        "DATABASE_URL": "none",
    }
    command = [INTERLOCK, "replay", "shop.yaml", "-"]
    out = subprocess.check_output(command, input=json.dumps(GOOD), text=True, cwd=tmp_path, env=env)
    assert "2 tool calls in 1 conversation" in out and len(list(tmp_path.iterdir())) == 1


@pytest.mark.sweep
def test_the_retail_recordings_are_judged_as_the_oracle_judges_them():
    read_db()
    out = subprocess.check_output([sys.executable, "-m", "benchmarks.replay"], text=True, cwd=ROOT)
    assert "| All | 97 of 97 | 0 of 4 | 0 of 24 |" in out
