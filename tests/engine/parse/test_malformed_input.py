"""Whatever is done to a file or a line, the engine answers or raises one of its own errors."""

from copy import deepcopy
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases
from tests.engine.books import DESK, book, refund

WORDS = [
    "",
    " ",
    "a\x00",
    "\ud800",
    "intent",
    "now",
    "history",
    "each",
    "result",
    "order",
    "total",
    "content",
]
WORDS += ["not", "gt", "items", "properties", "type", "values", "expr", "params", "at", "when", "fallback"]
WORDS += ["list", "object", "date", "state", "ASK_", "ASK_INTENT", "ACT_RETURN", "{", "{x}", "/{order.id}"]
WORDS += ["now > order.at", "size(history) > 0", "[order]", "2026-01-01 10:00", "0001-01-01T00:00+14:00"]
NUMBERS = [0, -1, 2**64, 10**300, 0.5, float("inf"), Decimal("1e-400")]
UNQUOTED = [engine.Unquoted(text) for text in ("no", "true", "1.10", "1e999")]
JUNK = st.recursive(
    st.sampled_from([None, True, *WORDS, *NUMBERS, *UNQUOTED]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=2),
    max_leaves=3,
)
LINE = refund() | {
    "now": "2026-03-31T12:00:00Z",
    "facts": {"note": "thanks"},
    "history": [{"action": "ACT_REFUND", "params": {"total": 5}, "at": "2026-03-31T08:00:00Z"}],
    "conversation": {"turns": 1},
}
CHECK = "conversation.turns < 9 && history.all(h, h.at < now && h.params.total < order.total)"
WHOLE = DESK.replace("!order.refunded", CHECK).replace(
    "{intent: track, c", "{now: 2026-01-01, intent: track, c"
)
FULL = engine.parse_yaml(WHOLE)
BARE = {"rules": FULL["rules"], "scenarios": FULL["scenarios"]}
desk = book(WHOLE)


def spots(value):
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from spots(value[key])


@st.composite
def mutations(draw, original):
    mutant = deepcopy(original)
    for _ in range(draw(st.integers(1, 2))):
        found = list(spots(mutant))
        owner, key = found[draw(st.integers(0, len(found) - 1))]
        change = draw(st.sampled_from(["replace", "replace", "remove", "rename", "add"]))
        if change == "replace" or isinstance(owner, list):
            owner[key] = draw(JUNK)
        elif change == "remove":
            del owner[key]
        else:
            owner[draw(st.sampled_from(WORDS))] = owner.pop(key) if change == "rename" else draw(JUNK)
    return mutant


def assert_answers_or_names_the_fault(rulebook, line):
    try:
        decision = rulebook.evaluate(rulebook.situation(line), trace=True).decision
    except engine.InvalidInput as error:
        assert error.field
    else:
        assert engine.parse_json(engine.dump_json(decision.to_data()))["outcome"] == decision.outcome


def assert_works_or_is_refused(read):
    try:
        rulebook = engine.build(read())
    except engine.InvalidRulebook as refusal:
        assert refusal.problems
        assert engine.scrub(str(refusal)) == str(refusal)
        return
    assert len(rulebook.run_scenarios()) == len(rulebook.scenarios)
    assert_answers_or_names_the_fault(rulebook, LINE)
    assert book(engine.write_document(rulebook.document, "book.yaml")).digest == rulebook.digest


@cases(500)
@given(mutations(FULL) | mutations(BARE))
def test_a_damaged_document_works_or_is_refused(document):
    assert_works_or_is_refused(lambda: document)


FILES = {"book.yaml": WHOLE.encode(), "book.json": engine.write_document(desk.document, "book.json").encode()}
SPLINTERS = st.sampled_from(
    [b"", b"&a ", b"*a", b"!", b"<<: ", b"? ", b"\n---\n", b"\\ud800", b"\\U99999999"]
)


@cases(300)
@given(st.sampled_from(list(FILES)), st.randoms(), SPLINTERS | st.binary(max_size=3))
def test_a_damaged_file_works_or_is_refused(filename, random, splinter):
    content = FILES[filename]
    at = random.randrange(len(content))
    damaged = content[:at] + splinter + content[at + random.randrange(4) :]
    assert_works_or_is_refused(lambda: engine.read_document(damaged, filename))


@cases(500)
@given(mutations(LINE) | JUNK)
def test_a_damaged_line_is_decided_or_refused(line):
    assert_answers_or_names_the_fault(desk, line)
