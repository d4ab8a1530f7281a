import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engine.books import DESK, refund

ROOT = Path(__file__).parents[2]
PROGRAM = """
import sys
from console.cli import main
status = main()
heavy = {"django", "rest_framework", "celery", "sklearn", "numpy", "openai", "openpyxl"} & set(sys.modules)
sys.exit(f"These were imported: {heavy}" if heavy else status)
"""
REFUND = json.dumps(refund())


def command(path, *options):
    return [sys.executable, "-c", PROGRAM, "decide", str(path), *options]


@pytest.fixture
def desk(tmp_path):
    path = tmp_path / "desk.yaml"
    path.write_text(DESK, encoding="utf-8")
    return path


def run(path, content, *options):
    return subprocess.run(command(path, *options), input=content, capture_output=True, cwd=ROOT, timeout=60)


def answers(path, content, *options):
    result = run(path, content, *options)
    assert (result.returncode, result.stderr) == (0, b"")
    return [json.loads(line, parse_float=str) for line in result.stdout.splitlines()]


def test_each_line_gets_one_answer_with_exact_numbers_and_without_django_or_scikit_learn(desk):
    exact = REFUND.replace('"total": 20', '"total": 500.000000000000000001')
    first, second = answers(desk, f"{REFUND}\n\n{exact}".encode())
    assert list(first) == ["rule", "outcome", "action", "params", "requires", "reason", "missing"]
    assert (first["rule"], second["rule"], second["params"]["total"]) == (
        "R5",
        "R4",
        "500.000000000000000001",
    )


def test_a_bad_line_gets_an_error_and_the_next_is_still_decided(desk):
    hints = {
        b"{": "not valid JSON",
        b"[]": "expected a map",
        b'{"intnt": "track"}': "did you mean `intent`?",
        b'{"facts": {"total": "5000"}}': "total: expected a number",
        b'{"facts": {"total": NaN}}': "not a JSON number",
        b'{"facts": {"note": "\\ud800"}}': "note: ",
        b'{"now": "yesterday"}': "now: ",
        b'{"intent": "track", "intent": "refund"}': "appears twice",
        b"[" * 5000 + b"]" * 5000: "nested",
        '{"intent": "возврат"}'.encode("cp1251"): "UTF-8",
    }
    *errors, last = answers(desk, b"\n".join([*hints, REFUND.encode()]))
    for hint, error in zip(hints.values(), errors, strict=True):
        assert list(error) == ["error"]
        assert hint in error["error"]
    assert last["rule"] == "R5"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_saved_on_windows_is_read(desk, encoding):
    line = json.dumps(refund() | {"facts": {"note": "退款\u2028"}}, ensure_ascii=False)
    found = answers(desk, f"{line}\r\n{line}\r\n".encode(encoding))
    assert [answer["params"]["note"] for answer in found] == ["退款\u2028"] * 2


@pytest.mark.parametrize(
    ("note", "encoding", "options"),
    [
        ("退款", "gbk", ("--encoding", "gb18030")),
        ("café – 5 €", "cp1252", ("--encoding", "cp1252")),
        ("é", "utf-16-le", ()),
        ("нет", "cp1251", ("--encoding", "cp1251")),
    ],
)
def test_input_in_an_older_encoding_is_read(desk, note, encoding, options):
    line = json.dumps(refund() | {"facts": {"note": note}}, ensure_ascii=False)
    assert answers(desk, line.encode(encoding), *options)[0]["params"]["note"] == note


def test_a_trace_comes_on_request_and_now_defaults_to_the_clock(desk):
    (answer,) = answers(desk, REFUND.encode(), "--trace")
    assert answer["trace"]["rules"][-1]["verdict"] == "matched"
    assert answer["trace"]["now"].endswith("+00:00")


def test_an_answer_comes_before_the_input_ends(desk):
    with subprocess.Popen(command(desk), stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd=ROOT) as process:
        process.stdin.write(REFUND.encode() + b"\n")
        process.stdin.flush()
        assert json.loads(process.stdout.readline())["rule"] == "R5"


def test_an_invalid_rulebook_exits_2_with_every_problem_and_no_decision(desk):
    desk.write_text(DESK.replace("status: paid,", "status: payd,"), encoding="utf-8")
    result = run(desk, REFUND.encode())
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"rule R4, when.status" in result.stderr
    assert b"invariant Large, when.status" in result.stderr


def test_a_rulebook_that_cannot_be_read_exits_2(tmp_path):
    result = run(tmp_path / "absent.yaml", b"")
    assert (result.returncode, b"cannot read" in result.stderr) == (2, True)
