import re
from decimal import Decimal
from html import unescape

import pytest
from django.shortcuts import render

from audit_app.models import RequestSummary
from rules_app import engine
from rules_app.authoring.grid.traced import traced_grid
from rules_app.examples import EXAMPLES
from tests.agents import document_of, person, publish, signed_in, words
from tests.authoring.versions.steps import change

WHO = {"intent": "refund", "field:order_id": "A1001", "field:customer_id": "c1", "run": ""}
BY_HAND = WHO | {
    "field:order_exists": "true",
    "field:own_order": "true",
    "field:status": "paid",
    "field:total": "500.01",
}


@pytest.fixture
def client(author):
    return signed_in(author)


def decision(response):
    return response.context["run"].evaluation.decision


def test_state_set_by_hand_lights_the_winner_and_is_explained(client, draft, shop):
    response = client.post(draft.url("simulator"), BY_HAND)
    assert "“Refund an order” is held until the customer confirms and then staff approve" in words(response)
    assert "assumed to pass" in words(response)
    assert [row.state for row in response.context["run"].grid.rows] == ["missed"] * 3 + [
        "matched",
        "not_reached",
    ]
    assert shop.requests == []


def test_an_empty_input_has_no_value_and_a_wrong_one_is_named(client, draft):
    assert decision(client.post(draft.url("simulator"), BY_HAND | {"field:total": ""})).missing == ["total"]
    assert decision(client.post(draft.url("simulator"), {"intent": "track", "run": ""})).outcome == "ask"
    assert "expected a number" in words(
        client.post(draft.url("simulator"), BY_HAND | {"field:total": "lots"})
    )


def test_state_can_be_derived_from_a_sample_lookup(client, draft):
    sample = "customer_id: c1\nstatus: paid\ntotal: 5\nrefunded: true"
    assert (
        decision(client.post(draft.url("simulator"), WHO | {"lookup:order": sample})).reason
        == "precheck_failed"
    )


def test_live_state_is_only_read_and_only_by_those_who_may(client, desk, draft, shop):
    assert decision(client.post(draft.url("simulator"), WHO | {"mode": "live"})).params["total"] == Decimal(
        "20.5"
    )
    assert ([request.method for request in shop.requests], shop.effects) == (["GET"], [])
    assert not RequestSummary.objects.exists()
    viewer = signed_in(person("vic", desk, "viewer"))
    assert viewer.post(draft.url("simulator"), WHO | {"mode": "live"}).status_code == 403


@pytest.mark.parametrize("inputs", [BY_HAND, WHO | {"mode": "live", "field:note": "my private note"}])
def test_a_saved_run_passes_with_the_shop_down_and_fails_when_the_rules_change(
    client, draft, author, shop_server, inputs
):
    run = client.post(draft.url("simulator"), inputs).context["saveable"]
    shop_server.stop()
    for _ in range(2):
        assert "Saved the scenario" in words(
            client.post(draft.url("save-scenario"), {"run": run, "name": "Kept"})
        )
    assert "my private note" not in str(document_of(draft))
    assert [result.passed for result in engine.build(document_of(draft)).run_scenarios()] == [True, True]
    change(draft, author, "R2", "when:own_order", "")
    assert "Kept Refund Held, Refund an order fails" in words(client.get(draft.url("entries", "scenarios")))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.slug)
@pytest.mark.sweep
def test_every_scenario_of_an_example_opens_in_the_simulator_with_its_own_result(db, example):
    rulebook = engine.load(example.rulebook)
    agent = publish(rulebook.document)
    client = signed_in(person("vic", agent, "viewer"))
    for number, result in enumerate(rulebook.run_scenarios(), 1):
        assert decision(client.get(agent.live.url("simulator"), {"scenario": number})) == result.decision


def test_every_findings_example_opens_on_what_it_claims(client, draft, author):
    change(draft, author, "R4", "when:total", "> 800")
    page = client.get(draft.url("findings"))
    findings = [one for one in page.context["analysis"].findings if one.example]
    links = re.findall(r'href="([^"]+)">Open the example', page.content.decode())
    assert {"invariant", "gap", "overlap"} <= {one.kind for one in findings}
    for finding, link in zip(findings, links, strict=True):
        assert decision(client.get(unescape(link))).rule == (finding.rules[0] if finding.rules else None)


def test_the_matrix_tries_a_range_at_its_boundary_and_each_cell_opens_in_the_simulator(client, draft):
    held = {"intent": "refund", "when:order_exists": "= true", "when:own_order": "= true"}
    page = client.get(draft.url("matrix"), held | {"when:status": "vary", "when:total": "vary"})
    rows = {tuple(values): cell.rule and cell.rule.id for values, cell in page.context["matrices"][0].rows}
    assert len(rows) == 12
    assert [rows["paid", total] for total in ("499.99", "500", "500.01")] == ["R5", "R5", "R4"]
    assert rows["shipped", "500"] is None
    links = re.findall(r'href="([^"]+\?facts=[^"]+)"', page.content.decode())
    assert [decision(client.get(unescape(link))).rule for link in links] == list(rows.values())


def test_each_intents_matrix_has_only_its_own_fields_and_the_rules_for_every_intent(client, draft):
    matrices = {one.intent: one for one in client.get(draft.url("matrix")).context["matrices"]}
    assert [axis.name for axis in matrices["track"].axes] == ["order_exists", "own_order"]
    assert {cell.rule.id for _, cell in matrices["track"].rows} == {"R1", "R2", "R3"}
    assert "total" in [axis.name for axis in matrices["refund"].varied]


@pytest.mark.parametrize(
    ("source", "more", "said"),
    [
        ("order.total > 10", {}, "The result is true"),
        ("order.total", {"lookup:order": "total: 0.58"}, "The result is 0.58"),
        ("order.total", {"mode": "live"}, "The result is 20.5"),
        ("order.nothing", {}, "no value"),
        ("total * 2", {}, "The result is 40.0"),
        ("ordr.total", {}, "did you mean `order`"),
        ("order.total", {"field:order_id": ""}, "order_id has no value"),
    ],
)
def test_an_expression_is_tried_on_sample_state(client, draft, source, more, said):
    assert said in words(client.post(draft.url("try-expression"), {"source": source} | more))


def test_a_lit_grid_has_its_own_intents_rules_and_only_so_many_cells_of_others():
    def rule(intent, number):
        return {
            "id": f"{intent}{number}",
            "when": {"intent": intent, f"f{number}": 1},
            "action": "ACT_REFUSE",
        }

    def shown(grid):
        return words(render(None, "authoring/grid/lit.html", {"grid": grid}))

    rulebook = engine.build({"rules": [rule(intent, n) for intent in ("mine", "other") for n in range(70)]})
    reading = engine.Reading({"intent": "mine"}, {}, {}, {})
    grid = traced_grid(rulebook, reading, None)
    assert (len(grid.rows), grid.elsewhere, grid.left_out) == (70, 0, 0)
    assert "70 rules for other intents are not shown" in shown(grid) and "could apply" not in shown(grid)
    for rule, which in ((None, "the first ones"), ("mine60", "those nearest the deciding rule")):
        grid = traced_grid(rulebook, reading, rule, most=5)
        assert f"Of the 70 rules that could apply, only {which} are shown" in shown(grid)
    grid = traced_grid(engine.with_rules(rulebook, rulebook.rules[:9] + rulebook.rules[70:79]), reading, None)
    assert (len(grid.rows), grid.elsewhere, grid.left_out_elsewhere) == (18, 9, 0)
