from itertools import product
from random import Random

import pytest

from rules_app import engine
from tests.engine.books import book, evaluate


def rulebook_with(expr, *, precheck=False, **more):
    fields = {name: {"type": "integer", "from": "user"} for name in "abc"}
    if precheck:
        action = {"prechecks": [{"expr": expr}]}
    else:
        fields["x"], action = {"type": "boolean", "from": "state", "expr": expr}, {"params": ["x"]}
    return engine.build(
        {
            "lookups": {name: {"connection": "shop", "get": f"/{name}"} for name in ("one", "two", "down")},
            "fields": fields | more,
            "actions": {"DO": {"level": "reversible"} | action},
            "rules": [{"id": "R1", "action": "DO"}],
        }
    )


def shop(batches):
    def fetch(calls):
        batches.append(sorted(call.path for call in calls))
        return [
            engine.Unavailable("down") if c.path == "/down" else {"n": 1, "email": "a@b.c"} for c in calls
        ]

    return engine.World(fetch)


@pytest.mark.parametrize("precheck", [False, True])
@pytest.mark.parametrize(
    ("expr", "missing"),
    [
        ("(intent == 'book' ? a : b) == 1", []),
        ("(intent == 'change' ? a : b) == 1", ["b"]),
        ("(c == 1 ? a : b) == 1", ["c"]),
        ("a == 1 || b == 1", []),
        ("b == 1 || a == 1", []),
        ("!(b == 1 && a == 2)", []),
        ("a == 1 && b == 1", ["b"]),
        ("b == 1 && c == 1", ["b", "c"]),
        ("b + c == 1", ["b", "c"]),
        ("size([b, c]) == 2", ["b", "c"]),
        ("b == b", ["b"]),
        ("[].all(n, n == b)", []),
        ("[2, 1].exists(n, n == a || b == 1)", []),
        ("[1, 2].map(n, n == 1 ? b : c) == []", ["b", "c"]),
        ("[1].map(n, n > 1, b) == []", []),
        ("cel.bind(n, b, a == 1 || n == 1)", []),
        ("optional.of(a).orValue(b) == 1", []),
        ("a == 1 || down.n == 1", []),
        ("down.n == 1 || a == 1", []),
    ],
)
def test_only_what_is_really_read_can_be_missing(expr, missing, precheck):
    rulebook = rulebook_with(expr, precheck=precheck)
    decision = evaluate(rulebook, shop([]), intent="book", entities={"a": 1}).decision
    assert (decision.outcome, decision.missing) == ("ask" if missing else "execute", missing)


@pytest.mark.parametrize(
    ("expr", "made", "reason"),
    [
        ("(a == 1 ? one.n : down.n) == 1", [["/one"]], "matched"),
        ("a == 1 || one.n == 1", [], "matched"),
        ("one.n == two.n", [["/one", "/two"]], "matched"),
        ("one.n == 1 && two.n == 1", [["/one", "/two"]], "matched"),
        ("one.n == 1 ? two.n == 1 : down.n == 1", [["/one"], ["/two"]], "matched"),
        ("down.n == 1 || one.n == 1", [["/down", "/one"]], "matched"),
        ("down.n == 1 && one.n == 1", [["/down", "/one"]], "state_unavailable"),
    ],
)
def test_lookups_are_made_only_if_they_may_be_read_and_then_side_by_side(expr, made, reason):
    batches = []
    decision = evaluate(rulebook_with(expr), shop(batches), entities={"a": 1}).decision
    assert (batches, decision.reason) == (made, reason)


def test_the_lookups_of_several_prechecks_run_side_by_side():
    document, batches = rulebook_with("one.n == 1", precheck=True).document, []
    document["actions"]["DO"]["prechecks"].append({"expr": "two.n == 1"})
    assert evaluate(engine.build(document), shop(batches)).decision.outcome == "execute"
    assert batches == [["/one", "/two"]]


def test_a_long_chain_of_fields_is_derived():
    chain = {f"f{n}": {"type": "integer", "from": "state", "expr": f"f{n + 1} + 1"} for n in range(250)}
    chain["f250"] = {"type": "integer", "from": "state", "expr": "one.n"}
    batches = []
    decision = evaluate(rulebook_with("f0 + two.n == 252", **chain), shop(batches)).decision
    assert (decision.params, batches) == ({"x": True}, [["/one", "/two"]])


def test_whatever_an_expression_gives_on_partial_data_is_what_every_completion_gives():
    random, settled = Random(0), 0
    forms = ["({} && {})", "({} || {})", "!{}", "({} ? {} : {})", "({} == {})", "[0, 1].all(n, n == a || {})"]

    def test(depth):
        if not depth:
            return random.choice(["(a == 1)", "(b == 1)", "(c == 1)", "(1 / b == 1)", "([true][c])"])
        return random.choice(forms).format(*(test(random.randrange(depth)) for _ in range(3)))

    for _ in range(80):
        rulebook = rulebook_with(test(3))
        for given in ({"a": 0}, {"a": 1, "b": 1}, {"c": 0}):
            if (partial := rulebook.decide(given)).outcome == "execute":
                settled += 1
                for values in product((0, 1), repeat=3):
                    assert rulebook.decide(dict(zip("abc", values, strict=True)) | given) == partial
    assert settled > 40


@pytest.mark.parametrize(
    ("check", "missing"),
    [
        ("intent == 'book' ? a > 0 : b > 0", ["a"]),
        ("intent == 'book' || b > 0", []),
        ("order.paid ? a > 0 : b > 0", ["a", "b"]),
        ("order.lines.all(line, line > b)", ["b"]),
        ("limit > 0", ["a"]),
    ],
)
def test_a_sequence_asks_first_for_what_a_later_precheck_may_read_and_no_more(check, missing):
    rulebook = book(f"""
    lookups: {{order: {{}}}}
    fields:
      a: {{type: integer, from: user}}
      b: {{type: integer, from: user}}
      limit: {{type: number, from: state, expr: "intent == 'book' ? order.total - a : b"}}
    actions:
      FIRST: {{level: reversible}}
      SECOND: {{level: reversible, prechecks: [{{expr: "{check}"}}]}}
      BOTH: {{level: reversible, steps: [FIRST, SECOND]}}
    rules: [{{id: R1, action: BOTH}}]
    """)
    decision = evaluate(rulebook, intent="book").decision
    assert (decision.outcome, decision.missing) == ("ask" if missing else "execute", missing)


def test_a_sensitive_value_in_a_lookup_is_known_whichever_branch_was_taken():
    emails = {"type": "list", "from": "state", "expr": "[one.email, two.email]", "sensitive": True}
    rulebook = rulebook_with("(a == 1 ? one.n : two.n) == 1", emails=emails)
    assert evaluate(rulebook, shop([]), entities={"a": 1}).facts.values["emails"] == ["a@b.c", "a@b.c"]


def test_a_fact_that_history_looks_for_is_kept_whichever_branch_was_taken():
    total = {"type": "number", "from": "state", "expr": "a * 10"}
    spent = {"type": "number", "from": "state", "expr": "sum(history.map(h, h.facts.total))"}
    rulebook = rulebook_with("a == 1 || total + spent < 100", total=total, spent=spent)
    assert evaluate(rulebook, entities={"a": 1}).facts.field_values()["total"] == 10


def test_missing_names_both_a_missing_field_and_a_null_one_that_is_needed():
    rulebook = book("""
    fields:
      shown: {type: string, from: context}
      needed: {type: string, from: user, optional: true}
    actions: {DO: {level: none, shows: [shown], needs: [needed]}}
    rules: [{id: R1, action: DO}]
    """)
    decision = rulebook.decide({})
    assert (decision.outcome, decision.missing) == ("ask", ["shown", "needed"])


@pytest.mark.parametrize(
    ("expr", "is_stuck"),
    [("never > a", True), ("cel.bind(n, never, n > 1)", True), ("a == 1 || never > 1", False)],
)
def test_the_analysis_calls_a_field_unsuppliable_only_if_no_branch_can_give_it(expr, is_stuck):
    rulebook = rulebook_with(expr, never={"type": "integer", "from": "state"})
    assert ("unsuppliable_param" in {one.kind for one in engine.analyze(rulebook).findings}) == is_stuck
    assert (rulebook.decide({"a": 1}).outcome != "execute") == is_stuck
