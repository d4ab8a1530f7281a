"""A result that is too large to send, of which the gate sees only an outline."""

import json

import pytest

from console.client.results import forms_of
from rules_app import engine
from rules_app.gate.identity import customer_in
from rules_app.gate.outcomes import judge
from tests.agents import publish
from tests.client.guard.chats import call

LONG = "word " * 1000
WIDE = {f"line_{number}": number for number in range(1500)}


def rulebook(success="", identifies="result.id"):
    return {
        "intents": {"pay": {}, "find": {}},
        "fields": {"customer_id": {"type": "string", "from": "context", "subject": True, "optional": True}},
        "actions": {
            "ACT_PAY": {"level": "reversible", "tool": "pay", "success": success},
            "ACT_FIND": {"level": "none", "tool": "find", "identifies": identifies},
        },
        "rules": [
            {"id": "R1", "when": {"intent": "pay"}, "action": "ACT_PAY"},
            {"id": "R2", "when": {"intent": "find"}, "action": "ACT_FIND"},
        ],
    }


def outline(result):
    return list(forms_of(result))[-1]


def status_of(result, success=""):
    action = engine.build(rulebook(success)).catalog.actions["ACT_PAY"]
    return judge(action, {}, outline(result), by_http=False)[0]


def rows(is_ok, **more):
    return [{"id": number, "ok": is_ok or number != 77, **more} for number in range(120)]


SHAPES = {
    "late row": rows,
    "late row in text": lambda is_ok: " " + json.dumps({"data": rows(is_ok)}),
    "late block": lambda is_ok: {
        "content": [{"type": "text", "text": json.dumps(one)} for one in rows(is_ok)]
    },
    "large rows": lambda is_ok: rows(is_ok, **{"x" * length: "v" * 150 for length in range(1, 40)}),
    "late key": lambda is_ok: WIDE | {"ok": is_ok},
    "long message": lambda is_ok: {"message": ("Sent: " if is_ok else "Error: ") + LONG},
    "late tag": lambda is_ok: f"<!-- {LONG[:500]} -->{'<receipt>' if is_ok else '<html>'}{LONG}",
    "vast number": lambda is_ok: {"data": f'{{"count": {"9" * 5000}, "ok": {json.dumps(is_ok)}}}'},
}


@pytest.mark.parametrize("shape", SHAPES)
def test_an_outline_keeps_a_success_and_an_error_apart(shape):
    assert status_of(SHAPES[shape](True)) == "succeeded"
    assert status_of(SHAPES[shape](False)) in ("failed", "unknown")


@pytest.mark.parametrize(
    ("success", "status"),
    [
        ("result.state == 'paid'", "succeeded"),
        ("result['state'].startsWith('paid') && !has(result.problem)", "succeeded"),
        ("result.codes[2] == 2", "succeeded"),
        ("result.codes[50] != 50", "unknown"),
        ("!(77 in result.codes)", "unknown"),
        ("result.codes.size() < 100", "unknown"),
        ("!has(result.lines.line_1400)", "unknown"),
        ("!result.log.contains('DENIED')", "unknown"),
    ],
)
def test_success_is_met_only_by_what_was_sent(success, status):
    result = {"state": "paid", "codes": list(range(120)), "lines": WIDE, "log": LONG + "DENIED"}
    assert status_of(result, success) == status


def test_an_outline_has_no_half_of_a_personal_value():
    for value in ("zed.quill@example.com", "+44 7700 900123"):
        for length in range(170, 200):
            opening = outline({"note": f"{'x' * length}, {value} {LONG}"})["note"]
            assert value in opening or value[:4] not in opening


def test_json_text_with_nan_identifies_its_customer():
    catalog = engine.build(rulebook()).catalog
    assert customer_in(catalog, catalog.actions["ACT_FIND"], '{"id": "ada", "score": NaN}') == "ada"


def test_a_result_is_withheld_if_its_outline_cannot_tell_whom_it_names(chat):
    publish(rulebook(identifies="result.ids.filter(id, id.startsWith('c')).size() == 1 ? result.ids[0] : ''"))
    many = ["c1", *(f"guest{number}" for number in range(100)), "c2"]
    for ids, status in ((many, "failed"), (["c1"], "succeeded")):
        chat.functions = {"find": lambda ids=ids: {"ids": ids, "photo": "x" * 1_100_000}}
        (told,) = chat.propose(call("find"), conversation_id=status, context={})
        assert (told["status"], "c1" in json.dumps(told.get("result"))) == (status, status == "succeeded")
        assert "guest" not in json.dumps(told) and "only one customer" not in told.get("reply", "")
