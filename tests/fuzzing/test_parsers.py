"""Whatever a parser is given, it reads it or raises one of the product's own errors, which says why."""

import csv
import io
from collections import Counter
from functools import cache
from random import Random

import pytest
import simplejson
from hypothesis import given, note
from hypothesis import strategies as st

from console.commands.decide import _decide
from rules_app import engine, formats
from rules_app.assistants.scans.items import prepare_items
from rules_app.assistants.scans.uploads import Reader
from rules_app.authoring.evaluations.labelled_messages import read_labelled
from rules_app.engine.compile.templates import PathTemplate, Template
from rules_app.errors import Refused
from rules_app.examples import REFUND_DESK, waiting
from rules_app.formats.tools import merge, read_tools
from tests.assistants.scans.scans import CHATS
from tests.effort import unshrunk_cases
from tests.formats.dmn import models as dmn
from tests.formats.tools.definitions import SHOP_API, TEXT, WHOLE, function, record
from tests.fuzzing import damage

DESK, WAITING = engine.load(REFUND_DESK.rulebook), engine.load(waiting.RULEBOOK)
ORDER = {"customer_id": "c1", "status": "paid", "total": 20, "refunded": False, "at": "2026-03-01 10:00"}
LINE = {
    "intent": "refund",
    "entities": {"order_id": "A1001", "note": "thanks"},
    "context": {"customer_id": "c1"},
    "state": {"order": ORDER},
    "now": "2026-03-31T12:00:00Z",
    "history": [{"action": "ACT_REFUND", "params": {"total": 5}, "at": "2026-03-31T08:00:00Z"}],
    "conversation": {"turns": 1},
    "facts": {"order_exists": True},
}
CELLS = {
    "number": ["> 1.5", "[1..5), 7", "not(1, 2)", "<= -9, null"],
    "integer": ["]1..5[", ">= 3"],
    "date": ["[2026-01-01..2026-12-31]", '< date("2026-03-04")'],
    "string": ['paid, "a, \\"b"', "not(a, null)"],
    "boolean": ["true", "not(false)"],
}
EXPRESSIONS = [
    "round(sum([order.total, 1.5]), 2) > 10.0",
    'now - local_time(order.at) < duration("720h") && now.getHours("Europe/Paris") > 1',
    "history.filter(h, h.action == 'ACT_REFUND').map(h, h.params.total).exists(t, t % 2 == 1)",
    'order.?note.orValue("a").substring(0, 1).matches(r"^[a-z]{1}$")',
    "cel.bind(x, int(order.total), lists.range(3)[1] + x / 2 > math.abs(-1))",
]
FOREIGN_DMN = dmn.model(
    '<itemDefinition name="tier"><typeRef>string</typeRef>',
    dmn.entry("allowedValues", '"gold","plain"') + "</itemDefinition>",
    dmn.input_data("Tier", "tier", "i1"),
    dmn.decision(
        dmn.table(
            [dmn.column("Tier"), dmn.column("Age", "number", "[0..120]"), dmn.column("Day", "date")],
            [
                ['"gold"', "[18..65)", '< date("2026-03-04")', '"yes"', "0.5"],
                ['not("gold")', ">= 65, < 18", "-", '"no"', "2"],
            ],
            [dmn.output("answer", "string", '"yes","no"', '"no"'), dmn.output("rate", "number")],
            policy="PRIORITY",
        ),
        needs=["i1"],
    ),
).encode()
TOOLS = [
    function(
        "refund",
        ["lines"],
        order=TEXT | {"pattern": "^A[0-9]{4}$", "maxLength": 5, "description": "Which"},
        amount={"type": ["number", "null"], "minimum": 0, "exclusiveMaximum": 9, "multipleOf": 2},
        why={"anyOf": [{"enum": ["late", "broken"]}, {"const": "other"}], "default": "late"},
        lines={"type": "array", "minItems": 1, "items": record(count=WHOLE, day=TEXT | {"format": "date"})},
    ),
    {
        "name": "track",
        "annotations": {"readOnlyHint": True},
        "inputSchema": record(order={"$ref": "#/$defs/id"}) | {"$defs": {"id": TEXT}},
    },
]
EXPORTS = [
    "25/03/2024, 21:05 - Ada: Hello\nagain\n26/03/2024, 09:06 - Bo: <Media omitted>\n",
    "[3/25/24, 9:05:33\u202fPM] Ada: Hello\n[3/26/24, 12:06:00\u202fAM] Bo: Hi?\n",
]


def as_json(value):
    return simplejson.dumps(value).encode()


@cache
def exported(rulebook, ending):
    return formats.write(rulebook.document, ending).content


def used(rulebook):
    rulebook.run_scenarios()
    assert decided(as_json(LINE), rulebook)


def decided(line, rulebook=DESK):
    answer = _decide(rulebook, line.decode(errors="surrogateescape"), "", trace=True)
    assert ("error" in answer) != ("outcome" in answer)
    return engine.parse_json(engine.dump_json(engine.scrub(answer)).encode())


def read_file(name, content):
    used(formats.read(formats.Source(name, content, base=DESK)).rulebook)


def read_line(content):
    if error := decided(content).get("error"):
        raise Refused(error)


def read_cell(kind, source):
    field = engine.FieldSpec.model_validate({"type": kind, "from": "user", "optional": True})
    cell = engine.parse_cell(field, source)
    assert engine.parse_cell(field, engine.format_cell(cell)) == cell


def read_template(kind, source):
    text = kind(source, ["total", "order id"], ["result"]).render({"total": 5, "order id": "/{total}"})
    assert kind is Template or (text.startswith("/") and not text.startswith("//"))


def read_expression(source):
    fields = DESK.document["fields"] | {"own_order": {"type": "boolean", "from": "state", "expr": source}}
    used(engine.build(DESK.document | {"fields": fields}))


def read_definitions(content):
    tools = [tool for tool in read_tools(content).tools if not tool.fault]
    used(merge(DESK, tools, connection="shop").rulebook)


def read_chats(name, content):
    batch = Reader("Europe/London").add_files([(name, io.BytesIO(content))])
    prepare_items(batch.items, [*batch.me, "Ada"])


def some_cell(random):
    kind = random.choice(list(CELLS))
    return kind, damage.text(random, random.choice(CELLS[kind]))


def some_csv(random):
    rows = list(csv.reader(io.StringIO(exported(DESK, "csv").decode("utf-8-sig"))))
    row = random.choice(rows)
    at = random.randrange(len(row))
    row[at] = random.choice([damage.text(random, row[at]), random.choice(damage.WORDS), random.choice(row)])
    csv.writer(text := io.StringIO(), delimiter=random.choice(",;\t")).writerows(rows)
    return "a.csv", damage.encoded(text.getvalue())


def some_bytes(random):
    ending = random.choice(list(formats.FORMATS))
    return f"a.{ending}", damage.raw(random, exported(DESK, ending))


def either(random):
    return random.choice([DESK, WAITING])


def some_text(random, *originals):
    return damage.encoded(damage.text(random, random.choice(originals)))


# By name: how many cases, the parser, and what makes its arguments.
PARSERS = {
    "cell": (300, read_cell, some_cell),
    "template": (
        200,
        read_template,
        lambda r: (r.choice([Template, PathTemplate]), damage.text(r, "/a/{total}/{order id}?b={result.c}")),
    ),
    "expression": (100, read_expression, lambda r: (damage.text(r, r.choice(EXPRESSIONS)),)),
    "yaml": (60, read_file, lambda r: ("a.yaml", some_text(r, exported(either(r), "yaml").decode()))),
    "json": (100, read_file, lambda r: ("a.json", as_json(damage.tree(r, either(r).document)))),
    "csv": (80, read_file, some_csv),
    "xlsx": (50, read_file, lambda r: ("a.xlsx", damage.archive(r, exported(either(r), "xlsx"), damage.xml))),
    "our dmn": (60, read_file, lambda r: ("a.dmn", damage.xml(r, exported(DESK, "dmn")))),
    "others' dmn": (150, read_file, lambda r: ("a.dmn", damage.xml(r, FOREIGN_DMN))),
    "bytes of a file": (80, read_file, some_bytes),
    "tools": (80, read_definitions, lambda r: (as_json(damage.tree(r, TOOLS)),)),
    "openapi": (60, read_definitions, lambda r: (some_text(r, SHOP_API),)),
    "openapi's shape": (
        60,
        read_definitions,
        lambda r: (as_json(damage.tree(r, engine.parse_yaml(SHOP_API.replace("E+308", "")))),),
    ),
    "chat export": (200, read_chats, lambda r: ("a.txt", some_text(r, *EXPORTS))),
    "chats": (
        150,
        read_chats,
        lambda r: ("a.json", as_json(damage.tree(r, CHATS | {"items": CHATS["items"][:2]}))),
    ),
    "archive of chats": (
        100,
        read_chats,
        lambda r: ("a.zip", damage.raw(r, damage.zipped({"a.txt": EXPORTS[0].encode()}))),
    ),
    "labelled messages": (
        100,
        lambda source: read_labelled(source, DESK.catalog),
        lambda r: (
            damage.text(r, r.choice(['text,intent\n"a, b",track', '{"text": "a", "intent": "track"}'])),
        ),
    ),
    "line to decide": (200, read_line, lambda r: (as_json(damage.tree(r, LINE)),)),
    "bytes of a line": (100, read_line, lambda r: (damage.raw(r, as_json(LINE)),)),
}


def outcome(read, *arguments):
    note(repr(arguments))
    try:
        read(*arguments)
    except (engine.InvalidRulebook, engine.InvalidValue, Refused) as refusal:
        assert str(refusal).strip()
        return "refused"
    return "read"


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused(name):
    (count, read, make), outcomes = PARSERS[name], Counter()

    @unshrunk_cases(count)
    @given(st.integers(0, 2**64))
    def attempt(seed):
        outcomes[outcome(read, *make(Random(seed)))] += 1

    attempt()
    assert outcomes["read"] and outcomes["refused"], "the damage is too light or too heavy to show anything"


@unshrunk_cases(50)
@given(st.text(st.characters()), st.binary())
def test_so_is_anything_at_all(text, content):
    for kind in CELLS:
        outcome(read_cell, kind, text)
    outcome(read_template, Template, text)
    outcome(read_expression, text)
    for source in (content, damage.encoded(text)):
        for ending in formats.FORMATS:
            outcome(read_file, f"a.{ending}", source)
        for ending in ("txt", "json", "zip"):
            outcome(read_chats, f"a.{ending}", source)
        outcome(read_definitions, source)
        outcome(read_line, source)
