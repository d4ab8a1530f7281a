import pytest

from rules_app import engine
from rules_app.engine.compile.lookback import actions_read

ALL = 36_500
D = "duration('2160h')"
ONCE = "history.exists(h, h.params.order_id == order_id)"


def rulebook_with(*exprs, **settings):
    fields = {f"x{n}": {"type": "boolean", "from": "state", "expr": expr} for n, expr in enumerate(exprs)}
    fields["order_id"] = {"type": "string", "from": "user"}
    return engine.build({"fields": fields, "rules": []} | settings)


@pytest.mark.parametrize(
    ("expr", "days"),
    [
        ("order_id == ''", 31),
        ("history.exists(h, now - h.at < duration('24h'))", 31),
        (f"history.exists(h, h.action == 'A' && now - h.at < {D})", 90),
        (f"history.exists(h, h.at >= now - {D})", 90),
        (f"history.exists_one(h, {D} > now - h['at'])", 90),
        (f"history.exists(h, h.at + {D} + duration('1s') > now)", 91),
        (f"history.exists(h, !(now - h.at > {D}))", 90),
        (f"history.all(h, h.action != 'A' || now - h.at > {D})", 90),
        ("history.exists(h, (now - h.at).getHours() <= 2160)", 91),
        ("history.exists(h, (now - h.at).getHours() < 90 * 24)", 91),
        (f"sum(history.filter(h, h.action == 'A').filter(p, now - p.at < {D}).map(h, h.params.n)) > 1", 90),
        (f"sum(history.map(h, now - h.at < {D}, h.params.n)) > 1", 90),
        (f"cel.bind(since, now - {D}, cel.bind(past, history, past.exists(h, h.at > since)))", 90),
        (f"history.exists(h, now - h.at < duration('1h') || now - h.at < {D})", 90),
        ("history.exists(h, now - h.at < duration('17520h'))", 730),
        (ONCE, ALL),
        ("size(history) > 0", ALL),
        (f"history.exists(h, now - h.at > {D})", ALL),
        (f"history.all(h, now - h.at < {D})", ALL),
        (f"history.exists(h, h.action == 'A' || now - h.at < {D})", ALL),
        (f"history.exists(h, now - h.at < {D} && size(history) > 1)", ALL),
        (f"size(history.filter(h, now - h.at < {D} && history.exists(p, p.action == h.action))) > 0", ALL),
        (f"history.exists(h, history.exists(p, now - h.at < {D}))", ALL),
        (f"history.exists(now, now.at > now.at - {D})", ALL),
        ("history.exists(h, now - h.at < duration(order_id))", ALL),
        ("history.exists(h, h.at.getFullYear() == now.getFullYear())", ALL),
    ],
)
def test_history_reaches_as_far_as_an_expression_reads(expr, days):
    assert rulebook_with(expr).catalog.history_days == days


@pytest.mark.parametrize(
    ("expr", "days"),
    [
        (ONCE, 10),
        (f"history.exists(h, now - h.at < {D})", 90),
        ("history.exists(h, h.at.getFullYear() == now.getFullYear())", ALL),
    ],
)
def test_a_setting_limits_only_an_expression_that_says_nothing_of_time(expr, days):
    assert rulebook_with(expr, history_days=10).catalog.history_days == days


def test_a_precheck_counts_too_and_the_document_stays_as_it_was_written():
    action = {"level": "none", "prechecks": [{"expr": f"!history.exists(h, now - h.at < {D})"}]}
    rulebook = rulebook_with(actions={"A": action})
    assert rulebook.catalog.history_days == 90
    assert "history_days" not in rulebook.document


@pytest.mark.parametrize("past", ["#r1005 ", "＃Ｒ１００５"])
@pytest.mark.parametrize(
    ("expr", "holds"),
    [
        (ONCE, True),
        ("history.all(h, order_id != h['params'].?order_id.orValue(''))", False),
        ("order_id in history.map(h, h.params.order_id)", True),
        ("history.exists(h, h.params.order_id in {order_id: 1})", True),
        ("size((history.map(h, h.params.order_id) + [order_id]).distinct()) == 1", True),
        ("order_id in past_ids", True),
        ("history.exists(h, h.result.number == '1005')", True),
        ("history.exists(h, h.action == 'cancel')", False),
        ("size(history) == 1 && order_id == '#r1005'", False),
    ],
)
def test_values_of_past_actions_are_compared_whatever_their_spelling(expr, holds, past):
    document = rulebook_with("true").document
    document["fields"]["x0"]["expr"] = expr
    document["fields"]["past_ids"] = {
        "type": "list",
        "from": "state",
        "expr": "history.map(h, h.params.order_id)",
    }
    rulebook = engine.build(document)
    entry = {"action": "CANCEL", "params": {"order_id": past}, "result": {"number": 1005}}
    facts = rulebook.facts(rulebook.situation({"entities": {"order_id": "#R1005"}, "history": [entry]}))
    facts.resolve(["x0", "past_ids"])
    assert (facts.values["x0"], facts.values["past_ids"]) == (holds, [past])


@pytest.mark.parametrize(
    ("exprs", "settings", "severities"),
    [
        ([f"history.exists(h, now - h.at < {D})"], {"history_days": 10}, []),
        ([ONCE], {}, ["note"]),
        ([ONCE], {"history_days": 10}, ["note"]),
        ([ONCE, f"history.exists(h, now - h.at < {D})"], {"history_days": 10}, ["error"]),
    ],
)
def test_a_setting_that_another_expression_would_stretch_blocks_publishing(exprs, settings, severities):
    findings = engine.analyze(rulebook_with(*exprs, **settings)).findings
    assert [one.severity for one in findings if one.kind == "history_window"] == severities


def test_setting_a_number_of_days_where_all_were_read_loosens():
    def once_per_order(**settings):
        rules = [{"id": "R1", "when": {"x0": False}, "action": "PAY"}]
        return rulebook_with(ONCE, rules=rules, **settings)

    assert engine.diff(once_per_order(), once_per_order(history_days=60)).loosens


@pytest.mark.parametrize(
    ("past", "limit"),
    [
        ("history.filter(h, h.action == 'A')", f"past.exists(h, now - h.at < {D})"),
        ("history.map(h, h.params.day)", "past.exists(day, local_time(day) > since)"),
        ("history.filter(h, local_time(h.params.day) > since)", "size(past) > 0"),
    ],
)
def test_a_limit_in_time_that_stands_in_another_field_is_not_cut_short_by_the_setting(past, limit):
    made = {"since": ("date", f"now - {D}"), "past": ("list", past), "over": ("boolean", limit)}
    fields = {name: {"type": kind, "from": "state", "expr": expr} for name, (kind, expr) in made.items()}
    assert engine.build({"history_days": 60, "fields": fields, "rules": []}).catalog.history_days >= 90


@pytest.mark.parametrize(
    ("source", "actions"),
    [
        ("history.exists(h, h.action == 'A' && h.facts.x)", {"A"}),
        ("size(history.filter(h, h.action in ['A', 'B']).map(h, h.params)) > 1", {"A", "B"}),
        ("history.all(h, h.action != 'A' || h.facts.x)", {"A"}),
        ("history.exists(h, 'A' == h.action) || history.exists(h, !(h.action != 'B'))", {"A", "B"}),
        ("history.exists(h, h.action == 'A' || h.facts.x)", None),
        ("history.exists(h, h.action != 'A')", None),
        ("history.all(h, h.action == 'A')", None),
        ("history.exists(h, h.params.action == 'A')", None),
        ("history.exists(h, h.action == 'A') && size(history) > 1", None),
        ("true in history.map(h, h.action == 'A')", None),
        (f"history.filter(h, now - h.at < {D} && h.status != 'failed').exists(p, p.action == 'A')", {"A"}),
        ("history.filter(h, h.params.amount > 0).exists(h, h.action == 'A')", None),
        ("history.filter(h, size(history) > 1).exists(h, h.action == 'A')", None),
    ],
)
def test_an_expression_reads_only_the_actions_that_its_tests_let_through(source, actions):
    fields = {"seen": {"type": "boolean", "from": "state", "expr": source}}
    assert actions_read(engine.build({"fields": fields, "rules": []}).catalog.expressions["seen"]) == actions
