"""Version 0.1.0 wrote doubtful cells with no quotes or `any of`, just as a person would type them."""

import pytest

from rules_app import engine
from tests.formats.books import questions, read

STORED = engine.build(
    {
        "rules": [
            {
                "id": "R1",
                "when": {"total": [{"gt": 10}, {"lt": 50}], "code": "not M1"},
                "action": "ACT_REFUSE",
            },
            {"id": "R2", "when": {"code": "any"}, "action": "ACT_HANDOFF"},
        ]
    }
)
WRITTEN = (
    "\ufeffid,name,total,code,action,confirm,approval,fallback,params.content,intent\r\n"
    'R1,,"> 10, < 50",not M1,ACT_REFUSE,,,,,\r\n'
    "R2,,,any,ACT_HANDOFF,,,,,\r\n"
)


@pytest.mark.parametrize("base", [None, STORED])
def test_it_opens_whole_with_a_finding(base):
    rulebook = read("a.csv", WRITTEN, base).rulebook
    assert rulebook.digest == STORED.digest
    assert any(one.kind == "mistyped_test" and one.blocks for one in engine.analyze(rulebook).findings)


@pytest.mark.parametrize(
    ("text", "base"),
    [
        (WRITTEN.replace("> 10, < 50", "> 20, < 50"), STORED),
        (WRITTEN.removeprefix("\ufeff"), None),
        (WRITTEN.replace("\r\n", "\n"), None),
        (WRITTEN.replace("confirm,approval", "approval,confirm"), None),
        (WRITTEN.replace("intent\r\n", f"interlock-base-{'0' * 32}\r\n"), None),
    ],
    ids=["unlike its base", "no byte order mark", "other line ends", "other columns", "a later download"],
)
def test_the_same_cells_are_asked_about_where_a_person_typed_them(text, base):
    assert any(key.endswith("0, < 50") for key in questions("a.csv", text, base))
