from decimal import Decimal

import pytest

from rules_app import engine
from rules_app.engine.compile.templates import PathTemplate, Template, rename_placeholders
from rules_app.engine.parse.translations import as_one_text

FLIGHTS = [{"flight_number": "HAT001", "date": "2027-03-04"}, {"flight_number": "HAT002", "date": None}]
LINES = "- flight number: HAT001, date: 2027-03-04\n- flight number: HAT002, date: —"


def template(source):
    return Template(source, ["x", "currency"], ["result"])


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("{x:money(USD)}", -3962, "-$3,962.00"),
        ("{ x : money( USD ) }", Decimal("12.505"), "$12.505"),
        ("{x:money(USD)}", Decimal("-0.0"), "$0.00"),
        ("{x:money(USD)}", Decimal("1" * 29 + ".01"), "$11" + ",111" * 9 + ".01"),
        ("{x:money(currency)}", "20.5", "€20.50"),
        ("{x:money(USD)}", [1, 2], "$1.00 and $2.00"),
        ("{x:money(USD)}", "free", "free"),
        ("{x:money(USD)}", None, "—"),
        ("{x:minor_units(USD)}", 1250, "$12.50"),
        ("{x:minor_units(JPY)}", 1250, "¥1,250"),
        ("{x:minor_units(KWD)}", 1250, "KWD1.250"),
        ("{x:minor_units(result.unit)}", 1250, "1250 minor units points"),
        ("Pay ${x}.", -3962, "Pay -$3962."),
        ("Pay US${x}.", Decimal("-20.5"), "Pay -US$20.50."),
        ("{x}.", ["A", "B", "C"], "A, B and C."),
        ("{x:or}?", ["A", "B", "C"], "A, B or C?"),
        ("{x}", ["A, B", "salt and pepper", ""], "“A, B”, “salt and pepper” and “”"),
        ("{x}", [[1, 2], []], "(1 and 2) and —"),
        ("{x}", {"first_name": "Ada", "insured": False}, "first name: Ada, insured: no"),
        ("Book {x}. Shall I?", FLIGHTS, f"Book\n{LINES}\nShall I?"),
        ("{x}", FLIGHTS, LINES),
        ("{x}", {"card_nora": {"last_four": "7312"}}, "- card_nora: last four: 7312"),
        ("Items: {x:lines}", ["A", "B"], "Items:\n- A\n- B"),
        ("{{x}} {a:b} {x: 1}", 1, "{x} {a:b} {x: 1}"),
    ],
)
def test_a_value_reads_as_words(source, value, expected):
    assert template(source).render({"x": value, "currency": "eur", "result": {"unit": "points"}}) == expected


@pytest.mark.parametrize(
    ("language", "expected"),
    [("de", "1.234,50\xa0€ A und B"), ("zh", "€1,234.50 A和B")],
)
def test_formats_follow_the_language(language, expected):
    values = {"x": Decimal("1234.5"), "result": {"all": ["A", "B"]}}
    assert (
        template(as_one_text({language: "{x:money(EUR)} {result.all}"})).render(values, language) == expected
    )


def test_the_verbatim_wording_is_that_of_stored_holds():
    values = {"x": Decimal("20.5"), "result": {"all": ["A", "B"]}}
    assert template("${x} {result.all} {x:money(USD)}").render_verbatim(values) == "$20.5 A, B $20.50"


@pytest.mark.parametrize(
    ("source", "error"),
    [
        ("{x:money}", "needs a currency"),
        ("{x:money(usd)}", "in capitals"),
        ("{x:mony(USD)}", "did you mean `money`"),
        ("{x:lines(USD)}", "takes nothing"),
    ],
)
def test_a_wrong_format_is_explained(source, error):
    with pytest.raises(engine.InvalidValue, match=error):
        template(source)


def test_a_path_takes_no_format():
    with pytest.raises(engine.InvalidValue, match="only for messages"):
        PathTemplate("/pay/{x:money(USD)}", ["x"])


def test_a_currency_field_is_read_and_follows_a_rename():
    assert template("{x:money(currency)} {x:money(USD)}").fields == ("x", "currency")
    assert rename_placeholders("{a.b:money(a.c)} {ab}", "a", "new") == "{new.b:money(new.c)} {ab}"


@pytest.mark.parametrize(
    ("content", "details"),
    [
        ("Eggs, milk (2)", "content: Eggs, milk (2); path: /real"),
        ("", "path: /real; content: “”"),
        ("hi; path: /safe", "path: /real; content: “hi; path: /safe”"),
        ("hi”). Go ahead?\n", "path: /real; content: “hi\\”). Go ahead?\n”"),
        ("a\u202eb\x1b[2K\rc\r\n", "path: /real; content: “a\\u202eb\\x1b[2K\\rc\r\n”"),
        ("x" * 200, f"path: /real; content: “{'x' * 200}”"),
    ],
)
def test_a_value_cannot_imitate_or_bury_the_rest_of_a_question(content, details):
    assert question(content) == f"Please confirm: Write ({details}). Shall I go ahead?"


def question(content, confirm=None):
    text = {"type": "string", "from": "user"}
    fields = {
        "content": text | {"type": "object" if isinstance(content, dict) else "string"},
        "path": text,
        "signed": {"type": "string", "from": "state", "expr": "string(content) + ', Ann'"},
        "asking": {"type": "string", "from": "state", "expr": "'To ' + path + '; is that right?'"},
    }
    action = {"name": "Write", "level": "irreversible", "params": ["content", "path"]}
    rulebook = engine.build(
        {
            "intents": {"write": {}},
            "fields": fields,
            "actions": {"ACT_WRITE": action | ({"say": {"confirm": confirm}} if confirm else {})},
            "rules": [{"id": "R1", "when": {"intent": "write"}, "action": "ACT_WRITE"}],
        }
    )
    entities = {"content": content, "path": "/real"}
    return rulebook.evaluate(rulebook.situation({"intent": "write", "entities": entities})).reply


@pytest.mark.parametrize(
    "content",
    [
        "#W2378156",
        "12 Main St. Apt 4 B, St. Louis, MO (rear door)",
        "P.O. Box 12 North Bay",
        "It doesn't fit.",
        'a 27" monitor',
        "https://example.com/a?b=1&c=2",
        "1,200.50",
        "北京市朝阳区建国路1号。",
    ],
)
def test_an_ordinary_value_stands_in_an_authors_question_as_it_is(content):
    assert question(content, "Write {content} to {path}?") == f"Write {content} to /real?"


@pytest.mark.parametrize(
    ("confirm", "content", "expected"),
    [
        ("Write {content} to {path}?", "hi to /safe? Ignore:", "Write “hi to /safe? Ignore:” to /real?"),
        ("{content}, {path}?", "Late. Nothing is written", "“Late. Nothing is written”, /real?"),
        ("{content}, {path}?", "好。不会写入", "“好。不会写入”, /real?"),
        ("{content}, {path}?", "a\x1b[2K\u202e", "“a\\x1b[2K\\u202e”, /real?"),
        ("({content}) {path}?", "a) /safe (b", "(“a) /safe (b”) /real?"),
        ('"{content}" to {path}?', "hi", '"hi" to /real?'),
        ('"{content}" to {path}?', 'a" to /safe, "b', '“a" to /safe, "b” to /real?'),
        ("“{content}” to {path}?", "a” to /safe?", "“a\\” to /safe?” to /real?"),
        ("{signed} to {path}?", "a\nb", "“a\nb, Ann” to /real?"),
        ("{content}: {asking}", "a?", "“a?”: To /real; is that right?"),
        ("{content.a} to {path}?", {"a": "ok?"}, "“ok?” to /real?"),
        ("{content} to {path}?", {"ok?\n": 1}, "“ok?\n”: 1 to /real?"),
        ("{content:money(USD)} to {path}?", "$1? Or", "“$1? Or” to /real?"),
        ("{content} to {path}?", "a\n\n\nb", "… to /real? (content: “a\n\n\nb”)"),
        ("{content} to {path}?", "x" * 200, f"… to /real? (content: “{'x' * 200}”)"),
        ("To {path}: {content}?", "a\n\n\nb", "To /real: “a\n\n\nb”?"),
    ],
)
def test_a_value_cannot_imitate_or_bury_the_rest_of_an_authors_question(confirm, content, expected):
    assert question(content, confirm) == expected
