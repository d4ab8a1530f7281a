import pytest
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from tests.effort import cases
from tests.engine.books import DESK, book, problems
from tests.engine.tables import tables

WORDS = ["no", "on", "007", "1.10", "1e3", "0x1F", "12:30", "1_000", "2026-03-31", "TRUE", ".inf", "="]
TEXTS = st.sampled_from(
    [*WORDS, "null", "~", "", "<<", " a\n", "a\n\n", "a\r\nb", "\ufeff", "# a"]
) | st.text(max_size=8)
NUMBERS = st.integers() | st.floats(-1e30, 1e30).filter(lambda n: n == 0 or abs(n) > 1e-30)
PLAIN = st.recursive(
    st.none() | st.booleans() | NUMBERS | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=6,
).map(engine.scrub)


def assert_survives_export(rulebook):
    for filename in ("book.yaml", "book.json"):
        text = engine.write_document(rulebook.document, filename)
        again = engine.build(engine.read_document(text.encode(), filename))
        assert (again.document, again.digest) == (rulebook.document, rulebook.digest)


@given(tables())
def test_a_table_survives_yaml_and_json(table):
    assert_survives_export(engine.build(table))


@cases(200)
@given(TEXTS.map(engine.scrub), PLAIN)
def test_any_text_and_any_constant_survive_yaml_and_json(text, constant):
    rule = {
        "id": "R1",
        "name": text,
        "when": {"word": text},
        "action": "ACT_RETURN",
        "params": {"k": constant},
    }
    scenario = {"given": {"facts": {"word": text}}, "expect": {"params": {"k": constant}}}
    assert_survives_export(engine.build({"rules": [rule], "scenarios": [scenario]}))


def test_a_whole_rulebook_survives_yaml_and_json():
    assert_survives_export(book(DESK))


def test_the_digest_follows_the_content_and_not_the_spelling():
    assert book(DESK.replace("approval: true", "approval: yes") + "# Note").digest == book(DESK).digest
    assert book(DESK.replace("gt: 500", "gte: 500")).digest != book(DESK).digest


@pytest.mark.parametrize("word", WORDS)
def test_an_unquoted_enum_value_is_the_text_that_was_typed(word):
    rulebook = book(f"""
    fields: {{answer: {{type: enum, values: [{word}, other], from: user}}}}
    rules: [{{id: {word}, when: {{answer: {word}}}, action: ACT_SEND_MESSAGE, params: {{content: {word}}}}}]
    scenarios:
      - given: {{entities: {{answer: {word}}}}}
        expect: {{rule: {word}, params: {{content: {word}}}}}
    """)
    decision = rulebook.decide({"answer": word})
    assert (decision.rule, decision.params) == (word, {"content": word})
    assert rulebook.run_scenarios()[0].failures == []
    assert_survives_export(rulebook)


def test_anchors_and_merges_are_followed():
    rulebook = book("rules: [&a {id: A, action: PAY, approval: true}, {<<: *a, id: B}]")
    assert rulebook.document["rules"][1] == {"id": "B", "action": "PAY", "approval": True}


def test_a_comma_does_not_silently_cut_a_message_short():
    (problem,) = problems("rules: [{id: R1, action: ACT_REFUSE, params: {content: Sorry, not today}}]")
    assert "line 1: `not today` has no value" in problem


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "gbk"]
)
@pytest.mark.parametrize("filename", ["book.yaml", "BOOK.JSON"])
def test_files_from_windows_are_read(encoding, filename):
    content = '{"name": "退款",\r\n "rules": []}\r\n'.encode(encoding)
    assert engine.read_document(content, filename) == {"name": "退款", "rules": []}


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(9))


@pytest.mark.parametrize(
    ("filename", "content", "hint"),
    [
        ("a.yaml", b"name: \x81\x8d\x98\xff", "save the file as UTF-8"),
        ("a.yaml", b"rules: []\x00", "save the file as UTF-8"),
        ("a.yaml", b"rules: []\nrules: []", "line 2: the key `rules` appears twice"),
        ("a.yaml", b"rules: []\n---\nrules: []", "several YAML documents"),
        ("a.yaml", b"rules: !!python/name:os.getcwd ''", "not supported"),
        ("a.yaml", b"rules:\n\t- a", "line 2.*not tabs"),
        ("a.yaml", b"```yaml\nrules: []\n```", "Markdown fence"),
        ("a.yaml", "format:\xa01\nrules: []".encode(), "no-break spaces"),
        ("a.yaml", b"rules: &a [*a]", "no anchor"),
        ("a.yaml", ALIAS_BOMB.encode(), "aliases expand"),
        ("a.yaml", b"[" * 100 + b"]" * 100, "nested more than"),
        ("a.json", b"[" * 5000 + b"]" * 5000, "nested more than"),
        ("a.json", b'{"rules": [], "rules": []}', "appears twice"),
        ("a.json", b'{"rules": NaN}', "not a JSON number"),
        ("a.json", b'{"rules": [],\n]', "line 2"),
    ],
    ids=lambda part: repr(part[:20]),
)
def test_a_file_that_could_be_misread_is_refused(filename, content, hint):
    with pytest.raises(engine.InvalidRulebook, match=hint):
        engine.read_document(content, filename)
