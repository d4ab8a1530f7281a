"""The menus write expressions, and open again from them."""

import pytest

from rules_app import engine
from rules_app.authoring.editor.menus.controls import Control
from rules_app.authoring.editor.menus.kinds import CEL, Menus
from rules_app.examples import EXAMPLES
from tests.agents import signed_in, words
from tests.engine.books import book

CATALOG = book("""
lookups:
  trip:
    sample:
      status: booked
      made: "2025-01-15T12:00:00"
      legs: [{price: 10, flown: true}]
      cards: {id_1: {source: gift_card}}
  bare: {}
fields:
  customer: {type: string, from: context, subject: true}
  card: {type: string, from: user}
  trip_id: {type: string, from: user}
  amount: {type: number, from: user}
  day: {type: date, from: user}
  twice: {type: number, from: state, expr: amount * 2}
  more: {type: number, from: state, expr: twice + 1}
tables: {fee: {type: integer, value: 50}}
actions: {ACT_PAY: {level: irreversible, params: [card, amount]}}
rules: []
""").catalog
PAID = 'past.action == "ACT_PAY" && past.status != "failed" && now - past.at < duration("168h")'


def controls(menus):
    return {one.name: one for _, line in menus.board.lines for one in line if isinstance(one, Control)}


def as_posted(menus):
    return {name: control.value for name, control in controls(menus).items()}


def offered(menus, name):
    return [value for _, options in controls(menus)[name].groups for value, _ in options]


def built(choices, **options):
    return Menus(CATALOG, dict(choice.split("=", 1) for choice in choices.split()), "", **options)


@pytest.mark.parametrize(
    ("choices", "expr", "kind"),
    [
        ("kind=copy value=name:trip value.0=key:cards value.1=by value.1.by=name:card value.2=key:source",
         "trip.cards[card].source", "string"),
        ("kind=copy value=name:bare value.0=other value.0.key=first-name", 'bare["first-name"]', None),
        ("kind=exists value=name:trip value.0=whole", "trip != null", "boolean"),
        ("kind=compare if0=name:day if0.with=date if0.with.date=2027-01-31",
         'local_time(day) < local_time("2027-01-31")', "boolean"),
        ("kind=compare if0=name:card if0.with=text if0.with.text=5 if2=name:amount if2.with=name:fee join=or",
         'card == "5" || amount == fee', "boolean"),
        ("kind=among if0=name:card if0.with=list if0.with.list=007,no", 'card in ["007", "no"]', "boolean"),
        ("kind=among if0=name:card if0.with=name:trip if0.with.0=key:cards", "card in trip.cards", "boolean"),
        ("kind=time unit=hours time=name:trip time.0=key:made limit=<= bound=name:fee",
         "(now - local_time(trip.made)).getSeconds() / 3600.0 <= fee", "boolean"),
        ("kind=list items=name:trip items.0=key:legs how=sum taken=name: taken.0=key:price"
         " if0=name: if0.0=key:flown",
         "sum(trip.legs.filter(item, item.flown).map(item, item.price))", "number"),
        ("kind=arithmetic first=name:amount step0=- step0.by=name:fee"
         " step1=/ step1.by=number step1.by.number=2",
         "(amount - fee) / 2.0", "number"),
        ("kind=past action0=ACT_PAY days=7 same0=card same1=trip_id",
         f"size(history.filter(past, {PAID} && past.params.card == card && past.facts.trip_id == trip_id))",
         "integer"),
    ],
)  # fmt: skip
def test_choices_write_an_expression_that_opens_as_the_same_menus(choices, expr, kind):
    menus = built(choices)
    assert (menus.recipe.written(), next(iter(menus.field_types), None)) == (expr, kind)
    opened = Menus(CATALOG, {}, expr)
    assert opened.kind == menus.kind
    assert Menus(CATALOG, as_posted(opened), "").recipe == menus.recipe


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
def test_every_recipe_of_an_example_opens_in_the_menus(example):
    catalog = engine.load(example.rulebook).catalog
    for name, expression in catalog.all_expressions:
        if recipe := engine.recipe_of(catalog, expression.source):
            posted = as_posted(Menus(catalog, {}, expression.source, own=name or ""))
            assert Menus(catalog, posted, "", own=name or "").recipe == recipe, expression.source


@pytest.mark.parametrize(
    "expr", ["amount > 1 ? 1 : 2", r'card == "two\nlines"', 'day == "2027-01-31"', "amont"]
)
def test_what_the_menus_cannot_show_exactly_opens_as_it_was_written(expr):
    assert Menus(CATALOG, {}, expr).kind == CEL


@pytest.mark.parametrize(
    ("choices", "fault"),
    [
        ("kind=compare", ""),
        ("kind=compare if0=name:amount", ""),
        ("kind=copy value=name:nobody", ""),
        ("kind=list items=name:trip items.0=key:legs how=any", ""),
        ("kind=arithmetic first=name:amount", ""),
        ("kind=compare if0=name:amount if0.with=number if0.with.number=1,5", "expected a number"),
        ("kind=compare if0=name:day if0.with=date if0.with.date=tomorrow", "is not a time"),
        ("kind=past action0=ACT_PAY days=0", "from 1 to 3,660"),
    ],
)
def test_unfinished_or_wrong_choices_write_nothing(choices, fault):
    menus = built(choices)
    assert menus.recipe is None
    assert fault in " ".join(menus.board.faults)


def test_a_precheck_needs_a_limit_on_its_number():
    choices = "kind=time time=name:day"
    assert built(choices).recipe and not built(choices, is_test=True).recipe


def test_only_values_of_a_fitting_type_that_make_no_cycle_are_offered():
    menus = built("kind=arithmetic", own="twice")
    assert offered(menus, "first") == ["number", "name:trip", "name:bare", "name:amount", "name:fee"]


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("order.total > 20", "The order’s total is more than 20. On the sample it is yes."),
        ("order.totl", "does not have. Did you mean total"),
        ("order.total = 20", "is not an operator here"),
        ("order.status == '<b>'", "The order’s status is “<b>”."),
    ],
)
def test_the_page_reads_an_expression_back(draft, author, source, said):
    response = signed_in(author).post(draft.url("menus"), {"source": source, "field": ""})
    assert said in words(response)
    assert "<b>" not in response.text
