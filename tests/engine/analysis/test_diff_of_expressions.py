from copy import deepcopy

import pytest

from console.cli import main
from rules_app import engine
from tests.engine.books import book

AIRLINE = book("""
history_days: 30
lookups:
  trip: {connection: shop, get: "/trips/{trip_id}"}
  sky: {connection: shop, get: /weather}
fields:
  customer: {type: string, from: context, subject: true}
  agent: {type: string, from: context}
  trip_id: {type: string, from: user}
  bags: {type: integer, from: user}
  kind: {type: enum, values: [soft], from: user}
  allowance: {type: integer, from: state, expr: 'trip.tier == "gold" ? 4 : 1'}
  too_many: {type: boolean, from: state, expr: bags > allowance}
  fee: {type: number, from: state, expr: bags * 50}
  no_fee: {type: number, from: state, expr: "0"}
  open: {type: boolean, from: state, expr: now < local_time(trip.leaves)}
  added: {type: integer, from: state, expr: 'history.filter(h, h.action == "ACT_ADD").size()'}
  verified: {type: boolean, from: state, expr: conversation.stage == "verified"}
  known: {type: boolean, from: state, expr: trip.owner == customer}
  rainy: {type: boolean, from: state, expr: sky.rain > 0}
  late: {type: boolean, from: state, expr: trip.delay > 0}
  greeting: {type: string, from: state, expr: '"Dear " + trip.name'}
actions:
  ACT_ADD:
    level: reversible
    params: [trip_id, bags, fee, kind]
    prechecks: [{expr: open && added < 3}]
    say: {done: "{greeting}, done."}
  ACT_FORECAST: {level: none}
rules:
  - {id: R1, when: {intent: weather, rainy: true}, action: ACT_FORECAST}
  - {id: R2, when: {intent: hello, known: true}, action: ACT_SEND_MESSAGE, stage: verified}
  - {id: R3, when: {intent: add, too_many: true}, action: ACT_REFUSE}
  - {id: R4, when: {intent: add, verified: true}, action: ACT_ADD}
  - {id: R5, when: {late: true}, action: ACT_HANDOFF}
""").document


def edited(path, value, document=AIRLINE):
    document = place = deepcopy(document)
    *parents, last = (int(key) if key.isdigit() else key for key in path.split("."))
    for key in parents:
        place = place[key]
    place[last] = value
    return document


def diff(new, old=AIRLINE):
    return engine.diff(engine.build(old), engine.build(new))


def test_raising_an_allowance_from_4_to_40_fails_on_loosening(tmp_path, capsys):
    raised = edited("fields.allowance.expr", 'trip.tier == "gold" ? 40 : 1')
    for name, document in (("old", AIRLINE), ("new", raised)):
        (tmp_path / f"{name}.json").write_text(engine.dump_json(document))
    assert main(["diff", f"{tmp_path}/old.json", f"{tmp_path}/new.json", "--fail-on", "loosening"]) == 1
    assert "an effect depends on it" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("fields.too_many.expr", "bags > allowance + 1"),
        ("fields.fee.expr", "bags * 5"),
        ("fields.fee.expr", "bags * 50.0"),
        ("fields.open.expr", "true"),
        ("fields.known.expr", "true"),
        ("fields.allowance.expr", 'trip.tier == " gold" ? 4 : 1'),
        ("fields.kind.values", ["soft", "piano"]),
        ("lookups.trip.get", "/drafts/{trip_id}"),
        ("lookups.trip.connection", "staging"),
        ("actions.ACT_ADD.prechecks.0.expr", "open && added < 30"),
        ("actions.ACT_ADD.params", ["trip_id", "bags", "no_fee", "kind"]),
        ("rules.0.stage", "verified"),
        ("history_days", 7),
        ("history_days", 60),
        ("timezone", "Pacific/Honolulu"),
    ],
)
def test_a_change_that_an_effect_depends_on_may_loosen(path, value):
    assert diff(edited(path, value)).loosens


def test_keeping_history_by_another_field_may_loosen():
    other = edited("fields.agent.subject", True, edited("fields.customer.subject", False))
    assert diff(other).loosens


def test_a_lookup_that_becomes_a_field_may_loosen():
    new = edited("fields.trip", {"type": "object", "from": "context"})
    del new["lookups"]["trip"]
    assert diff(new).loosens


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("fields.rainy.expr", "sky.rain > 5"),
        ("fields.late.expr", "trip.delay > 60"),
        ("fields.greeting.expr", '"Hello " + trip.name'),
        ("fields.no_fee.expr", "1"),
        ("lookups.sky.get", "/v2/weather"),
    ],
)
def test_a_change_that_no_effect_depends_on_is_listed_but_does_not_loosen(path, value):
    assert [change.loosens for change in diff(edited(path, value)).changes] == [False]


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("fields.allowance.expr", "40"),
        ("history_days", 7),
        ("timezone", "Asia/Tokyo"),
        ("rules.0.stage", "x"),
    ],
)
def test_nothing_depends_on_the_rule_of_an_effect_that_is_disabled(path, value):
    old = edited("rules.3.disabled", True)
    assert [change.loosens for change in diff(edited(path, value, old), old).changes] == [False]


def test_an_effect_depends_on_the_rule_of_an_action_that_it_looks_for_in_history():
    old = edited("fields.added.expr", 'history.filter(h, h.action == "ACT_FORECAST").size()')
    assert diff(edited("fields.rainy.expr", "true", old), old).loosens


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("fields.allowance.expr", "(trip.tier=='gold')\n  ? 4 // the most\n  : 1"),
        ("fields.added.expr", 'history.filter(past, past.action == "ACT_ADD").size()'),
        ("actions.ACT_ADD.prechecks.0.expr", "open&&added<3"),
    ],
)
def test_another_way_of_writing_an_expression_is_no_change(path, value):
    assert diff(edited(path, value)).changes == []


@pytest.mark.parametrize(("section", "name"), [("fields", "allowance"), ("lookups", "trip")])
def test_a_rename_inside_expressions_does_not_loosen(section, name):
    new = engine.rename(AIRLINE, section, name, "fresh")
    new[section]["fresh"] = new[section].pop(name)
    assert [(change.after, change.loosens) for change in diff(new).changes] == [({"name": "fresh"}, False)]


@pytest.mark.parametrize(
    ("action", "run", "loosens"),
    [
        ("ACT_ADD", {"connection": "shop", "post": "/refunds"}, True),
        ("ACT_ADD", {"connection": "bank", "get": "/old"}, True),
        ("ACT_ADD", {"python": "pay"}, True),
        ("ACT_FORECAST", {"connection": "shop", "delete": "/old"}, True),
        ("ACT_FORECAST", {"connection": "sky", "get": "/new"}, False),
    ],
)
def test_an_action_that_may_now_change_something_else_loosens(action, run, loosens):
    old = edited(f"actions.{action}.run", {"connection": "shop", "get": "/old"})
    assert diff(edited(f"actions.{action}.run", run), old).loosens == loosens
