"""Recipes write expressions that read back as themselves, and that give what plain Python gives."""

import operator
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rules_app import engine
from rules_app.engine.recipes.kinds import (
    COMPARISONS,
    STEP_FUNCTIONS,
    TEXT_TESTS,
    Arithmetic,
    Compare,
    Condition,
    Copy,
    Elapsed,
    Exists,
    Limit,
    OverList,
    PastActions,
    gives_number,
)
from rules_app.engine.recipes.operands import ELEMENT, NOW, Constant, Path
from tests.engine.books import book

SHOP = book("""
timezone: America/New_York
lookups: {order: {}, user: {}, item: {}, past: {}}
fields:
  customer_id: {type: string, from: context, subject: true}
  order_id: {type: string, from: user, label: Order number}
  payment_id: {type: string, from: user}
  amount: {type: number, from: user}
  bags: {type: integer, from: user}
  day: {type: date, from: user}
tables:
  bag_fee: {type: integer, value: 50, label: Fee per bag}
actions:
  ACT_REFUND: {level: irreversible, params: [order_id, amount]}
  ACT_VOUCHER: {name: Give a voucher, level: irreversible, params: [order_id, amount]}
rules: []
""")
CATALOG, ZONE = SHOP.catalog, ZoneInfo("America/New_York")
TESTS = dict(
    zip(
        COMPARISONS,
        (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
        strict=True,
    )
)

texts = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=5
) | st.sampled_from(
    ["it's", 'say "no"', "a\\b", "in", "null", "if", "first-name", "size", "//", '"""', "total"]
)
numbers = st.integers(-999, 999) | st.decimals(-999, 999, places=2)
signs = st.sampled_from(COMPARISONS)


def paths(*roots):
    names = st.sampled_from(["order", "user", "item", "past", *roots])
    keys = texts | st.integers(0, 3)
    chosen = st.builds(Path, names, st.lists(keys, max_size=1).map(tuple))
    return st.builds(Path, names, st.lists(keys | chosen, min_size=1, max_size=3).map(tuple))


def conditions(*roots):
    path, text = paths(*roots), st.builds(Constant, texts)
    scalars = texts | numbers | st.booleans() | st.none()
    listed = st.builds(Constant, st.lists(texts, max_size=3).map(tuple))
    return st.one_of(
        st.builds(Condition, path, signs, path | st.builds(Constant, texts | numbers)),
        st.builds(Condition, path, st.sampled_from(["==", "!="]), st.builds(Constant, scalars)),
        st.builds(Condition, path, signs, path | text | st.just(NOW), st.just(True)),
        st.builds(Condition, path, st.sampled_from(["in", "not in"]), path | listed),
        st.builds(Condition, path, st.sampled_from(list(TEXT_TESTS)), path | text),
        st.builds(Condition, path, st.just("no")),
    )


def some(strategy, least=1):
    return st.lists(strategy, min_size=least, max_size=3).map(tuple)


amounts = (
    paths() | st.builds(Constant, numbers) | st.sampled_from([Path("bags"), Path("order", counted=True)])
)
times = paths() | st.sampled_from([NOW, Path("day"), Constant("2027-01-31")])
tests, actions = some(conditions(ELEMENT)), some(st.sampled_from(["ACT_REFUND", "ACT_VOUCHER"]))
steps = st.tuples(st.sampled_from([*"+-*/", "at least", "at most"]), amounts) | st.just(
    ("round", Constant(2))
)
days, same = st.none() | st.integers(1, 400), some(st.tuples(texts, paths()), 0)
measures = st.one_of(
    st.builds(Elapsed, times, times, st.sampled_from(["minutes", "hours", "days", "calendar days"])),
    st.builds(OverList, st.sampled_from(["count", "any", "all", "none"]), paths(), tests),
    st.builds(OverList, st.just("any"), paths(), some(conditions(ELEMENT), 2), st.just(True)),
    st.builds(OverList, st.sampled_from(["sum", "list"]), paths(), tests | st.just(()), taken=paths(ELEMENT)),
    st.builds(Arithmetic, amounts, some(steps)),
    st.builds(
        PastActions,
        st.sampled_from(["any", "none"]),
        actions,
        days,
        same_facts=same,
        only_succeeded=st.booleans(),
    ),
    st.builds(PastActions, st.just("count"), actions, days, same=same, plus=st.none() | amounts),
    st.builds(PastActions, st.just("sum"), actions, days, texts, same, st.none() | amounts),
)
recipes = st.one_of(
    st.builds(Copy, paths() | st.builds(Constant, texts | numbers)),
    st.builds(Exists, paths() | st.just(Path("order")), st.booleans()),
    st.builds(Compare, some(conditions())),
    st.builds(Compare, some(conditions(), 2), st.just(True)),
    measures,
    st.builds(Limit, measures.filter(gives_number), signs, amounts),
)


def value_of(recipe, now=None, history=None, state=None, **entities):
    line = {"entities": entities, "state": state, "now": now, "history": history}
    facts = SHOP.facts(SHOP.situation(line))
    return facts.evaluate(CATALOG.scope.expression(recipe.written()))


@settings(max_examples=settings().max_examples * 2)
@given(recipes)
def test_a_recipe_reads_back_from_its_expression(recipe):
    assert engine.recipe_of(CATALOG, recipe.written()) == recipe, recipe.written()
    assert engine.sentence_of(CATALOG, recipe.written())


@given(texts, texts, texts)
def test_any_text_serves_as_a_key_and_as_a_constant(key, wanted, held):
    state = {"order": {key: held}, "user": {"cards": {held: {"source": wanted}}}}
    chosen = Path("user", ("cards", Path("order", (key,)), "source"))
    assert value_of(Copy(chosen), state=state) == wanted
    assert value_of(Compare((Condition(Path("order", (key,)), "==", Constant(wanted)),)), state=state) == (
        wanted == held
    )
    assert value_of(Compare((Condition(Constant(wanted), "in", Path("order")),)), state=state) == (
        wanted == key
    )


@pytest.mark.parametrize(
    ("order", "exists"),
    [(None, False), ({}, False), ({"a": None}, False), ({"a": {}}, False), ({"a": {"b c": None}}, False),
     ({"a": {"b c": 0}}, True), ({"a": {"b c": False}}, True)],
)  # fmt: skip
def test_a_value_exists_only_if_every_step_to_it_does(order, exists):
    for negated in (False, True):
        assert value_of(Exists(Path("order", ("a", "b c")), negated), state={"order": order}) is (
            exists != negated
        )


moments = st.integers(0, 4 * 86_400).map(
    lambda n: datetime.fromisoformat("2027-03-12") + timedelta(seconds=n)
)


@given(moments, moments, st.sampled_from(["local", "offset", "date"]))
def test_time_since_keeps_its_fraction_and_the_zone_across_a_clock_change(then, now, form):
    now = now.replace(tzinfo=UTC)
    then = datetime.combine(then.date(), datetime.min.time()) if form == "date" else then
    start = then.replace(tzinfo=UTC if form == "offset" else ZONE)
    given = {
        "now": now,
        "state": {"order": {"at": (start if form == "offset" else then).isoformat()}},
        "day": date.isoformat(then.date()),
    }
    path = Path("day") if form == "date" else Path("order", ("at",))
    seconds = Fraction((now - start.astimezone(UTC)).total_seconds())
    assert abs(Fraction(value_of(Elapsed(path, NOW, "hours"), **given)) - seconds / 3600) < 1e-25
    assert abs(Fraction(value_of(Elapsed(NOW, path, "days"), **given)) + seconds / 86_400) < 1e-25
    midnights = (now.astimezone(ZONE).date() - start.astimezone(UTC).astimezone(ZONE).date()).days
    assert value_of(Elapsed(path, NOW, "calendar days"), **given) == midnights
    assert value_of(Compare((Condition(path, "<", NOW, as_times=True),)), **given) is (seconds > 0)


@given(st.lists(st.tuples(numbers, st.sampled_from("ab")), max_size=5), signs, numbers, st.booleans())
def test_facts_about_a_list_agree_with_python(rows, sign, bound, either):
    state = {"order": {"lines": [{"unit price": price, "kind": kind} for price, kind in rows]}, "item": "a"}
    price = Path(ELEMENT, ("unit price",))
    where = (Condition(price, sign, Path("amount")), Condition(Path(ELEMENT, ("kind",)), "==", Path("item")))
    passes = [(any if either else all)([TESTS[sign](price, bound), kind == "a"]) for price, kind in rows]
    kept = [row[0] for row, passed in zip(rows, passes, strict=True) if passed]
    wanted = {
        "count": len(kept),
        "sum": sum(kept),
        "list": kept,
        "any": any(passes),
        "all": all(passes),
        "none": not kept,
    }
    for how, expected in wanted.items():
        recipe = OverList(
            how, Path("order", ("lines",)), where, either, price if how in ("sum", "list") else None
        )
        assert value_of(recipe, state=state, amount=bound) == expected


@given(
    st.integers(-99, 99),
    st.integers(1, 99),
    some(st.tuples(st.sampled_from([*"+-*/", *STEP_FUNCTIONS][:-1]), st.none() | numbers.filter(bool))),
)
def test_arithmetic_goes_from_left_to_right_and_keeps_fractions(first, bags, chain):
    does = {
        "+": operator.add,
        "-": operator.sub,
        "*": operator.mul,
        "/": operator.truediv,
        "at least": max,
        "at most": min,
    }
    expected = Fraction(first)
    for sign, number in chain:
        expected = does[sign](expected, Fraction(number or bags))
    recipe = Arithmetic(
        Constant(first), tuple((sign, Constant(n) if n else Path("bags")) for sign, n in chain)
    )
    assert abs(Fraction(value_of(recipe, bags=bags)) - expected) < 1e-20


entries = st.tuples(
    st.sampled_from(["ACT_REFUND", "ACT_VOUCHER"]),
    st.sampled_from(["succeeded", "failed", "unknown", "running"]),
    st.sampled_from([0, 47, 48, 49, 2000]),
    st.sampled_from(["A1", "A2"]),
    numbers,
)


@given(st.lists(entries, max_size=6), st.sampled_from([None, 2, 90]), st.booleans())
def test_past_actions_agree_with_python(past, days, same_order):
    now = datetime(2027, 3, 15, tzinfo=UTC)
    history = [
        {
            "action": action,
            "status": status,
            "at": (now - timedelta(hours=age)).isoformat(),
            "params": {"order_id": order, "amount": amount},
        }
        for action, status, age, order, amount in past
    ]
    kept = [
        amount
        for action, status, age, order, amount in past
        if action == "ACT_REFUND"
        and status != "failed"
        and age < (days or 999) * 24
        and (order == "A1" or not same_order)
    ]
    same = (("order_id", Path("order_id")),) * same_order
    for how, plus, expected in [
        ("count", None, len(kept)),
        ("none", None, not kept),
        ("sum", Path("amount"), sum(kept) + 5),
    ]:
        recipe = PastActions(how, ("ACT_REFUND",), days, "amount", same, plus)
        assert value_of(recipe, now, history, order_id="A1", amount=5) == expected


@pytest.mark.parametrize(("days", "reach"), [(7, 31), (90, 90), (None, engine.Catalog.ALL_DAYS)])
@pytest.mark.parametrize("how", ["count", "sum", "any"])
def test_history_reaches_as_far_as_the_recipe_looks(how, days, reach):
    expr = PastActions(how, ("ACT_REFUND",), days, "amount").written()
    fields = {"fact": {"type": "boolean" if how == "any" else "number", "from": "state", "expr": expr}}
    assert engine.build({"fields": fields, "rules": []}).catalog.history_days == reach


@pytest.mark.parametrize(
    ("source", "sentence"),
    [
        ("order [ 'total' ] // the price", "The order’s total"),
        ("null != order", "The order is found"),
        ("!order.refunded", "The order’s refunded is no"),
        ("user.payment_methods[payment_id].source in ['gift_card', \"card\"]",
         "The source of the entry for Payment id in the user’s payment methods is among “gift_card”, “card”"),
        ("day<=local_time('2027-01-31')", "Day is not after “2027-01-31”"),
        ("double((day - now).getSeconds()) / 3600", "The number of hours until Day"),
        ("1 < order.legs.filter(l, l.flown && (l.price > amount)).size()",
         "The number of entries in the order’s legs where its flown is yes and its price is more than Amount,"
         " is more than 1"),
        ("sum(order.legs.map(l, l.kept, l.price))",
         "The sum, for each entry in the order’s legs where its kept is yes, of its price"),
        ("bag_fee * math.greatest(bags - size(order.people), 0)",
         "Bags minus the number of entries in the order’s people, but never below 0, then times Fee per bag"),
        ("(bags + 1) * 2 + 3", "Bags plus 1, then times 2, then plus 3"),
        ("bags * 2 + 3", "Bags times 2 plus 3"),
        ("sum(history.filter(h, h.at > now - duration('720h') && 'failed' != h.status"
         " && order_id == h.params.order_id && h.action == 'ACT_VOUCHER')"
         ".map(e, e.params.amount) + [amount])",
         "The sum of Amount that this customer had from “Give a voucher” for the same Order number"
         " in the last 30 days, plus Amount"),
    ],
)  # fmt: skip
def test_other_spellings_read_as_sentences(source, sentence):
    assert engine.sentence_of(CATALOG, source) == sentence


@pytest.mark.parametrize(
    "source",
    [
        "",
        "order.total >",
        "nobody.total",
        "bags / 2",
        "(now - day).getSeconds() / 3600",
        "(now - day).getHours()",
        "order.at < local_time(order.due)",
        "amount - bags * 2",
        "order_id + payment_id",
        "order.a && (order.b || order.c)",
        "order.legs.exists(l, user.legs.exists(m, m == l))",
        "order != null && user.?a.orValue(null) != null",
        "order != null && order.?a.orValue(1) != null",
        "history.exists(h, h.action == 'ACT_REFUND')",
        "history.exists(h, h.action == 'ACT_REFUND' && h.status != 'failed' && now - h.at < duration('36h'))",
        "history.exists(h, h.action == 'ACT_REFUND' && h.status != 'failed' && now - h.at > duration('48h'))",
    ],
)
def test_what_no_recipe_would_give_stays_hand_written(source):
    assert engine.recipe_of(CATALOG, source) is None
