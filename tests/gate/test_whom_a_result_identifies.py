from pathlib import Path

import pytest

from rules_app import engine, examples, formats
from rules_app.gate.identity import customer_in

EITHER = "type(result) == map ? result.user_id : result"


def book(field=(), more=(), **keys):
    return engine.build(
        {
            "fields": {"customer": {"type": "string", "from": "context", "subject": True, **dict(field)}},
            "actions": {"ACT_FIND": {"level": "none", "identifies": EITHER, **keys}, **dict(more)},
            "rules": [{"id": "R1", "action": "ACT_FIND"}],
        }
    )


def found(result, field=(), **keys):
    catalog = book(field, **keys).catalog
    return customer_in(catalog, catalog.actions["ACT_FIND"], result)


@pytest.mark.parametrize(
    "result", ["ada_1", " ada_1\n", '"ada_1"', {"user_id": "ada_1"}, '{"user_id": "ada_1", "error": null}']
)
def test_an_id_is_read_from_data_or_from_text(result):
    assert found(result) == "ada_1"


def test_a_failed_empty_or_doubtful_result_identifies_nobody():
    errors = ["Error: user not found", "User not found", "NOT_FOUND", "no_match", "<html>502</html>", "Error"]
    errors += [{"error": "not found"}, {"ok": False, "user_id": "ada_1"}, {"isError": True, "user_id": "a1"}]
    empty = [None, "", " ", "None", "null", "N/A", {}, [], "[]", "{}", {"user_id": None}, {"user_id": ""}]
    others = [True, False, 0, -1, ["ada_1", "bob_2"], {"user_id": ["ada_1"]}, '{"user_id": "ada', "a" * 300]
    assert [
        result for result in (*errors, *empty, *others, "用户不存在。") if found(result) is not None
    ] == []


def test_an_id_takes_the_type_and_must_fit_the_pattern_of_its_field():
    assert [found(42), found("007"), found("42", {"type": "integer"})] == ["42", "007", 42]
    assert found("ada", {"type": "integer"}) is None
    assert [found(text, {"pattern": "C [0-9]+"}) for text in ("C 12", "nobody")] == ["C 12", None]


def test_the_test_of_success_must_pass():
    results = [{"user_id": "ada_1", "verified": verified} for verified in (True, False, None)]
    assert [found(result, success="result.verified") for result in results] == ["ada_1", None, None]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"identifies": "'ada'"}, "must read `result`"),
        ({"level": "reversible"}, "only an action with no effect"),
        ({"field": {"subject": False}}, "no field can hold the customer"),
        ({"field": {"from": "user"}}, "no field can hold the customer"),
        (
            {
                "more": {
                    "ACT_A": {"level": "none"},
                    "ACT_B": {"level": "none", "steps": ["ACT_FIND", "ACT_A"]},
                }
            },
            "none can identify",
        ),
    ],
)
def test_a_rulebook_that_cannot_identify_safely_is_refused(keys, words):
    with pytest.raises(engine.InvalidRulebook, match=words):
        book(**keys)


@pytest.mark.parametrize("name", ["book.yaml", "book.json", "book.xlsx", "book.dmn"])
def test_the_key_comes_back_from_a_file(name):
    content = formats.write(book().document, formats.ending_of(name)).content
    assert formats.read(formats.Source(name, content)).rulebook.document == book().document


@pytest.mark.parametrize(
    ("before", "after", "loosens"),
    [("", "result", True), ("result", "result.id", True), ("result", "", False)],
)
def test_a_new_way_to_be_identified_is_a_loosening(before, after, loosens):
    (change,) = engine.diff(book(identifies=before), book(identifies=after)).changes
    assert (change.loosens, change.rules) == (loosens, ["R1"])


def test_the_retail_example_identifies_by_email_and_by_name():
    catalog = engine.load(Path(examples.__file__).parent / "retail" / "rulebook.yaml").catalog
    for name in ("ACT_FIND_BY_EMAIL", "ACT_FIND_BY_NAME"):
        for result in ("nora_quill", {"user_id": "nora_quill"}):
            assert customer_in(catalog, catalog.actions[name], result) == "nora_quill"
