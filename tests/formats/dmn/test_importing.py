from decimal import Decimal

import pytest

from rules_app import engine
from tests.agents import Gate, publish
from tests.formats.dmn.models import (
    column,
    decision,
    input_data,
    model,
    output,
    read,
    refusal,
    result,
    simple,
    table,
)

AGE = [column("age", "number")]
ADULT = table(AGE, [[">=18", '"adult"']])
PERSON = """
<itemDefinition name="tTier"><typeRef>feel:string</typeRef>
  <allowedValues><text>"gold", "basic"</text></allowedValues></itemDefinition>
<itemDefinition name="tPerson">
  <itemComponent name="Age in years"><typeRef>feel:number</typeRef></itemComponent>
  <itemComponent name="Tier"><typeRef>tns:tTier</typeRef></itemComponent>
  <itemComponent name="Pets" isCollection="true"><typeRef>string</typeRef></itemComponent>
  <itemComponent name="Parent"><typeRef>tPerson</typeRef></itemComponent>
</itemDefinition>""" + input_data("Co-signer", "tPerson", "p")
KNOWLEDGE = f"""<businessKnowledgeModel name="Age rules"><encapsulatedLogic>
  <formalParameter name="age" typeRef="number"/>{ADULT}</encapsulatedLogic></businessKnowledgeModel>"""


@pytest.mark.parametrize(
    "namespace",
    [
        "http://www.omg.org/spec/DMN/20151101/dmn.xsd",
        "http://www.omg.org/spec/DMN/20180521/MODEL/",
        "https://www.omg.org/spec/DMN/20191111/MODEL/",
        "https://www.omg.org/spec/DMN/20211108/MODEL/",
        "https://www.omg.org/spec/DMN/20230324/MODEL/",
    ],
)
def test_each_version_is_read(namespace):
    assert result(read(model(decision(ADULT), namespace=namespace)), {"age": 18}) == {"out": "adult"}


@pytest.mark.parametrize(
    ("test", "hit", "miss"),
    [
        ("]1..5[", 2, 5),
        ("[ -5 .. - 1 )", -5, -1),
        ("[.5..1.5]", Decimal("0.5"), 2),
        ("1,500", 500, 1500),
        ("= 007", 7, 8),
        ("!= 7", None, 7),
        ("> 1e3 // large", 1001, 1000),
        ("/* none */ null", None, "a"),
        ("not(< 5)", 5, None),
        ('not("a")', None, "a"),
        ("not(null)", "a", None),
        (r'"say \"\u00e9\"\n\uD83D\uDE00 // \d"', 'say "é"\n😀 // \\d', "say"),
        ('>= date("2026-02-28")', "2026-03-01", "2026-02-27"),
        ('< @"2026-02-28"', "2026-02-27", "2026-02-28"),
    ],
)
def test_an_input_entry_matches_what_feel_says(test, hit, miss):
    rulebook = read(simple([column("x")], [[test, "1"]]))
    assert (result(rulebook, {"x": hit}), result(rulebook, {"x": miss})) == ({"out": 1}, None)


@pytest.mark.parametrize(
    ("source", "value"),
    [
        ("", None),
        ("-", None),
        ("-0.10", Decimal("-0.10")),
        ('"{age}"', "{age}"),
        ('"no"', "no"),
        ('date("2026-01-31")', "2026-01-31"),
        ('[1, {a b: true, "c": []}]', [1, {"a b": True, "c": []}]),
    ],
)
def test_an_output_entry_is_returned_as_it_is_and_an_empty_input_entry_matches_null(source, value):
    assert result(read(simple(AGE, [["", source]], [output("content")])), {}) == {"content": value}


@pytest.mark.parametrize("name", ["a\u0302ge", "आयु वर्ग", "Line 2.Total"])
def test_an_undeclared_input_may_have_any_name_that_feel_allows(name):
    assert result(read(simple([column(name)], [["1", "2"]])), {name: 1}) == {"out": 2}


def test_a_single_unnamed_output_takes_the_decisions_name():
    assert result(read(simple(AGE, [["-", "1"]], [output("")])), {}) == {"Verdict": 1}


def test_no_match_with_no_default_is_the_fallback():
    decided = read(model(decision(ADULT))).decide({"age": 3})
    assert (decided.rule, decided.action, decided.reason) == (None, None, "no_match")


def test_a_default_that_nothing_reaches_does_not_become_a_dead_rule():
    rulebook = read(simple(AGE, [["-", "1"]], [output(default="2")]))
    assert [rule.id for rule in rulebook.rules] == ["R1"]


def test_a_structured_input_gives_typed_fields_by_path_read_or_not():
    logic = table([column("Co-signer.Age in  years"), column("Co-signer.Tier")], [[">1", '"gold"', "1"]])
    rulebook = read(model(PERSON, decision(logic, needs=["p"])))
    assert rulebook.catalog.fields["Co-signer.Tier"].values == ["gold", "basic"]
    facts = {"Co-signer.Age in years": 2, "Co-signer.Tier": "gold", "Co-signer.Pets": ["cat"]}
    assert result(rulebook, facts) == {"out": 1}


def test_priority_may_come_from_the_result_type_and_keeps_row_numbers_as_ids():
    logic = table(AGE, [["-", '"basic"'], [">5", '"gold"']], [output(kind="tTier")], "PRIORITY")
    assert [rule.id for rule in read(model(PERSON, decision(logic))).rules] == ["R2", "R1"]


def test_a_rules_description_and_annotations_are_kept():
    notes = "<description>Grown up</description><annotationEntry><text>By law</text></annotationEntry></rule>"
    (rule,) = read(model(decision(ADULT.replace("</rule>", notes)))).rules
    assert (rule.spec.name, rule.spec.description) == ("Grown up", "By law")


@pytest.mark.parametrize(
    "call",
    [
        "<literalExpression><text>Age rules(Co-signer.Age in years)</text></literalExpression>",
        "<literalExpression><text>Age rules(age: Co-signer.Age in years)</text></literalExpression>",
        """<invocation><literalExpression><text>Age rules</text></literalExpression>
        <binding><parameter name="age"/>
        <literalExpression><text>Co-signer.Age in years</text></literalExpression></binding></invocation>""",
    ],
)
def test_a_table_in_a_knowledge_model_is_read_through_the_decision_that_calls_it(call):
    rulebook = read(model(PERSON, KNOWLEDGE, decision(call, needs=["p"])))
    assert result(rulebook, {"Co-signer.Age in years": 40}) == {"out": "adult"}


def test_one_of_several_decisions_must_be_chosen():
    source = model(decision(ADULT, "One"), decision(table(AGE, [["-", "2"]]), "Two"), KNOWLEDGE)
    assert "2 decisions" in refusal(source) and "`One`, `Two`, `Age rules`" in refusal(source)
    assert result(read(source, "Two"), {}) == {"out": 2}
    assert result(read(source, "Age rules"), {"age": 20}) == {"out": "adult"}
    assert "did you mean `Two`?" in refusal(source, "Twoo")


def test_a_broken_promise_is_shown_by_an_input():
    source = simple(AGE, [["<=18", "1"], [">30", "2"], [">=18", "3"]], policy="UNIQUE")
    assert 'Verdict, rules 1 and 3: both match {"age": 18}' in refusal(source)


def test_an_overlap_is_found_among_thousands_of_rules():
    rows = [[f"[{n}..{n + 1})", "1"] for n in range(2000)]
    assert len(read(simple(AGE, rows, policy="UNIQUE")).rules) == 2000
    rows = [["1000.5", "1"], ["(10..1900)", "2"], *([str(-n), "3"] for n in range(300))]
    rows += [[f"{n}.25", "2"] for n in range(11, 1800, 3)]
    assert refusal(simple(AGE, rows, policy="ANY")).count("both match") == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (simple(AGE, [], policy="RANDOM"), "unknown hit policy `RANDOM`"),
        (simple(AGE, [["> log(a)", "1"]]), "Verdict, rule 1, input `age`: the function `log`"),
        (simple(AGE, [['"5"', "1"]]), '`"5"` is not a number'),
        (simple(AGE, [["[5..1]", "1"]]), "nothing lies in the range"),
        (simple(AGE, [["-", "Gold"]]), "put it in double quotes"),
        (simple(AGE, [["-", r'"\u0000"']]), "holds a NUL"),
        (simple(AGE, [["-", "[" * 5000]]), "nested more than 64"),
        (simple(AGE, [["-", "3"]], [output(values="1,2")]), "`3` is not among this output's values"),
        (simple(AGE, [["-", "1"], ["-", "2"]], policy="PRIORITY"), "no output values to rank them by"),
        (simple(AGE, [["-"]]), "rule 1: it has 1 input and 0 output entries"),
        (simple([column("x")], [['< "m"', "1"]]), "only numbers and dates can be compared"),
        (simple([column("x")], [['date("2026-02-30")', "1"]]), "not a day of the calendar"),
        (simple([column("x")], [['date and time("2026-02-01T00:00:00")', "1"]]), "is FEEL that"),
        (simple([column("a[1]")], []), "input 1: `a[1]` is FEEL that cannot be imported"),
        (simple([column("t", "time")], []), "`t` is of type `time`"),
        (simple([column("now")], []), "`now` is built in"),
        (simple([column(f"s{n}") for n in range(7)], [['not("a")'] * 7 + ["1"]]), "too many text inputs"),
        (
            simple(AGE, [["1", "1"]]).replace("<inputEntry ", '<inputEntry expressionLanguage="juel"'),
            "`juel`",
        ),
        (model(decision("<context/>")), "no decision table: `Verdict` is a boxed context"),
        (model(), "it holds no decision"),
        ("<html/>", "not a DMN model"),
        ("rules: []", "not well-formed XML"),
        ("", "it is empty"),
        ('<!DOCTYPE d [<!ENTITY a "b">]>' + model(), "XML entities, which are not allowed"),
        (b" " * (engine.MAX_FILE_BYTES + 1), "larger than 20 MB"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_what_cannot_be_represented_is_refused_by_name_and_place(source, message):
    assert message in refusal(source)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_a_file_is_read_in_the_encoding_that_it_declares(encoding):
    source = f'<?xml version="1.0" encoding="{encoding}"?>' + simple([column("年龄")], [[">1", '"好"']])
    assert result(read(source.encode(encoding)), {"年龄": 2}) == {"out": "好"}


def co_signer():
    logic = table([column("Co-signer.Age in years"), column("Co-signer.Tier")], [[">=18", '"gold"', '"ok"']])
    return read(model(PERSON, decision(logic, needs=["p"])))


@pytest.mark.parametrize("part", ["facts", "context"])
def test_a_structured_input_may_be_given_nested(part):
    rulebook, person = co_signer(), {"Age in years": 30, "Tier": "gold", "Pets": ["cat"]}
    assert result(rulebook, {"Co-signer": person}) == {"out": "ok"}
    for given, rule in [(person, "R1"), (person | {"Tier": "basic"}, None), (None, None)]:
        assert rulebook.evaluate(rulebook.situation({part: {"Co-signer": given}})).decision.rule == rule


@pytest.mark.parametrize(
    ("facts", "hint"),
    [
        ({"Co-signer": {"Teir": "gold"}}, "did you mean `Co-signer.Tier`"),
        ({"Co-signer": {"Tier": "gold"}, "Co-signer.Tier": "basic"}, "Co-signer.Tier: it is given twice"),
        ({"Co-signer": "Ann"}, "Co-signer: expected a map"),
    ],
)
def test_a_nested_input_is_checked(facts, hint):
    with pytest.raises(engine.InvalidInput, match=hint):
        co_signer().decide(facts)


@pytest.mark.django_db
def test_the_gate_takes_a_structured_input_nested():
    gate, person = Gate(publish(co_signer().document)), {"Age in years": 30, "Tier": "gold"}
    body = {"conversation_id": "c", "intent": "check", "context": {"Co-signer": person}}
    assert gate.ok("decisions", body)["decision"]["params"] == {"out": "ok"}
