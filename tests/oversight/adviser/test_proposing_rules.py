import random
from decimal import Decimal

import pytest
from django.urls import reverse
from hypothesis import given
from hypothesis import strategies as st

from rules_app import engine
from rules_app.authoring.review.publication import publish_version
from rules_app.authoring.versions.drafts import discard_draft
from rules_app.engine import Cell, Range
from rules_app.errors import Refused
from rules_app.models.adviser import Example, ProposedRule
from rules_app.oversight.adviser.proposals import propose
from rules_app.oversight.adviser.regions import find_boxes, inside, lies_within, within
from rules_app.oversight.adviser.services import (
    accept_proposal,
    dismiss_proposal,
    reconsider_proposal,
    set_retired,
)
from rules_app.store.versions import analysis_of, rulebook_of
from tests.agents import last_change, person, publish, run_jobs, signed_in, words
from tests.oversight.adviser.cases import claims, decide, hold

FIELDS = {"amount": True, "category": False}
HOLD = claims()["rules"][1]


def proposals(agent):
    propose(str(agent.pk))
    return list(ProposedRule.objects.filter(agent=agent, state="open"))


def meals(agent, answer="approve", count=14):
    return [decide(hold(agent, 20 + number, employee=f"emp-{number}"), answer) for number in range(count)]


def outcome(version, amount, category="meals"):
    facts = {"intent": "claim", "amount": amount, "category": category, "employee": "e", "card": None}
    decision = rulebook_of(version).decide(facts)
    return decision.outcome, *decision.requires


def random_rows(dice, count):
    return [{"amount": dice.randrange(1000), "category": dice.choice("abc")} for _ in range(count)]


def test_thirteen_approvals_are_too_few_and_the_fourteenth_gives_a_rule_no_wider_than_them(agent):
    meals(agent, count=13)
    assert proposals(agent) == []
    decide(hold(agent, 33), "approve")
    run_jobs()
    proposal = ProposedRule.objects.get()
    assert proposal.cells == {"intent": "claim", "amount": {"gte": 20, "lte": 33}, "category": "meals"}
    assert (proposal.held_by, proposal.evidence["support"], proposal.evidence["against"]) == ("R2", 14, 0)


def test_accepting_opens_a_draft_that_passes_analysis_and_still_needs_review(agent, boss):
    meals(agent)
    person("rex", agent, "reviewer")
    (proposal,) = proposals(agent)
    draft = accept_proposal(proposal=proposal, user=boss)
    assert [rule.id for rule in rulebook_of(draft).rules] == ["R1", "R3", "R2"]
    assert [outcome(draft, amount) for amount in (25, 34)] == [("execute",), ("hold", "approval")]
    assert outcome(draft, 25, "gifts") == outcome(agent.live, 25) == ("hold", "approval")
    assert not analysis_of(draft).blocking
    assert [one.intended is not None for one in analysis_of(draft).findings if one.rules == ["R3", "R2"]] == [
        True
    ]
    with pytest.raises(Refused):
        publish_version(version=draft, actor="bo", revision=str(draft.revision))
    with pytest.raises(Refused, match="bo has already accepted"):
        accept_proposal(proposal=proposal, user=boss)
    assert proposals(agent) == []
    discard_draft(version=draft, user=boss)
    assert len(proposals(agent)) == 1


def test_repeated_rejections_give_a_rule_that_refuses(agent, boss):
    meals(agent, "reject")
    assert outcome(accept_proposal(proposal=proposals(agent)[0], user=boss), 25) == ("reply",)


def test_the_new_rule_keeps_the_customers_confirmation_and_drops_both_approvers(db):
    agent = publish(claims(), "claims")
    meals(agent)
    agent = publish(claims(rules=[HOLD | {"confirm": True, "approvers": 2}]), "claims")
    draft = accept_proposal(proposal=proposals(agent)[0], user=person("bo", agent, "author"))
    assert outcome(draft, 25) == ("hold", "confirmation")


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"levels": {"money": {"effect": True, "requires": ["approval"]}}}, "no rule can waive"),
        (
            {"invariants": [{"name": "Staff see all", "action": "ACT_PAY", "requires": ["approval"]}]},
            "Staff see all",
        ),
    ],
)
def test_what_could_not_be_published_says_why_and_cannot_be_accepted(db, change, why):
    agent = publish(claims(**change), "claims")
    meals(agent)
    (proposal,), boss = proposals(agent), person("bo", agent, "author")
    page = words(signed_in(boss).get(reverse("adviser", args=["claims"])))
    assert why in page and "Open a draft" not in page
    with pytest.raises(Refused, match=why):
        accept_proposal(proposal=proposal, user=boss)
    assert agent.versions.count() == 1


def test_a_rule_that_the_proposal_uses_up_is_disabled_and_a_scenario_in_it_is_updated(db):
    given = {"intent": "claim", "entities": {"amount": 25, "category": "meals"}}
    document = claims(
        rules=[HOLD | {"when": {"amount": {"gte": 20, "lte": 33}, "category": "meals"}}],
        scenarios=[
            {"name": "Lunch", "given": given, "expect": {"outcome": "hold", "requires": ["approval"]}}
        ],
    )
    meals(agent := publish(document, "claims"))
    (proposal,) = proposals(agent)
    assert len(proposal.evidence["consequences"]) == 2
    draft = accept_proposal(proposal=proposal, user=person("bo", agent, "author"))
    assert not analysis_of(draft).blocking and outcome(draft, 25) == ("execute",)
    assert draft.entries.get(section="rules", position=0).data["name"] == "Allowed without staff"


def test_a_dismissal_is_remembered_until_it_is_taken_back(agent):
    meals(agent)
    (proposal,) = proposals(agent)
    dismiss_proposal(proposal=proposal, actor="bo")
    assert last_change()["summary"].startswith("Dismissed")
    meals(agent, count=16)
    assert proposals(agent) == []
    reconsider_proposal(proposal=proposal, actor="bo")
    assert proposals(agent)[0].evidence["support"] == 30


def test_a_proposal_is_checked_again_when_it_is_accepted(agent, boss):
    first, *_ = meals(agent)
    (proposal,) = proposals(agent)
    set_retired(row=first, actor="bo", retired=True)
    with pytest.raises(Refused, match="no longer support"):
        accept_proposal(proposal=proposal, user=boss)
    set_retired(row=first, actor="bo", retired=False)
    publish(claims(rules=[HOLD | {"when": {"amount": {"gt": 25}}}]), "claims")
    with pytest.raises(Refused, match="rules have changed"):
        accept_proposal(proposal=proposal, user=boss)


def test_the_page_shows_support_counter_examples_and_the_work_saved(agent, browser_of_boss):
    decide(hold(agent, 30), "reject", "A <b>forged</b> receipt.")
    meals(agent, count=15), meals(agent, count=15)
    proposals(agent)
    page = words(browser_of_boss.get(reverse("adviser", args=["claims"])))
    for said in (
        "from 20 to 34",
        "30 approvals",
        "Counter-examples 1",
        "<b>forged</b>",
        "of the 31 verdicts",
    ):
        assert said in page


def test_a_rule_on_a_masked_field_keeps_its_cell_and_no_new_one_is_made(db):
    agent = publish(claims(rules=[HOLD | {"when": {"employee": {"not": ["boss"]}}}]), "claims")
    for _ in range(14):
        decide(hold(agent, card="4111111111111111"), "approve")
    (proposal,) = proposals(agent)
    assert proposal.cells == {"amount": 40, "category": "meals", "employee": {"not": ["boss"]}}
    assert accept_proposal(proposal=proposal, user=person("bo", agent, "author"))


def test_another_agents_verdicts_support_nothing(agent):
    meals(agent)
    assert Example.objects.count() == 14 and proposals(publish(claims(), "other")) == []


def test_a_lone_outlier_or_category_does_not_widen_a_box():
    rows = [{"amount": amount, "category": "a"} for amount in (*range(20, 40), 4000)]
    (box,) = find_boxes([*rows, {"amount": 30, "category": "b"}], [True] * 22, FIELDS)
    assert box.cells == {"amount": Cell((Range(20, 39, True, True),)), "category": Cell(("a",))}


def test_cheap_meals_and_dear_laptops_are_no_evidence_about_dear_meals():
    rows = [{"amount": n + 20, "category": "meals"} for n in range(15)]
    rows += [{"amount": 10 * n + 900, "category": "laptops"} for n in range(20)]
    boxes = list(find_boxes(rows, [True] * 35, FIELDS))
    assert [len(box.support) for box in boxes] == [20, 15]
    assert not any(inside(box.cells, {"amount": 900, "category": "meals"}) for box in boxes)


def test_a_hidden_region_is_found_and_not_overstepped():
    rows = random_rows(random.Random(1), 300)
    policy = [row["amount"] < (600 if row["category"] == "a" else 200) for row in rows]
    boxes = list(find_boxes(rows, policy, FIELDS))
    assert sum(any(inside(box.cells, row) for box in boxes) for row in rows) > 0.85 * sum(policy)
    assert not any(box.against for box in boxes)


def test_verdicts_that_follow_no_field_rarely_give_a_box():
    found = 0
    for dice in map(random.Random, range(40)):
        rows = random_rows(dice, 200)
        found += any(find_boxes(rows, [dice.random() < 0.7 for _ in rows], FIELDS))
    assert found <= 2


def test_recent_dissent_stops_a_proposal():
    rows = [{"amount": 5, "category": "a"}] * 100
    assert list(find_boxes(rows, [False] * 2 + [True] * 98, FIELDS))
    assert not list(find_boxes(rows, [True] * 98 + [False] * 2, FIELDS))


ENDS = st.lists(st.integers(0, 12), min_size=2, max_size=2, unique=True).map(sorted)
TERMS = st.integers(0, 12) | st.builds(
    lambda ends, a, b: Range(*ends, a, b), ENDS, st.booleans(), st.booleans()
)


@given(ENDS, st.lists(TERMS, min_size=1, max_size=3), st.booleans())
def test_a_narrowed_cell_matches_exactly_what_both_cells_do(ends, terms, negated):
    found, outer = Cell((Range(*ends, True, True),)), Cell(tuple(terms), negated)
    narrowed = within(found, outer)
    for value in (Decimal(half) / 2 for half in range(-2, 28)):
        assert narrowed.matches(value) == (found.matches(value) and outer.matches(value))
    assert lies_within(narrowed, outer), engine.format_cell(narrowed)


def test_an_obstacle_goes_once_the_live_rulebook_no_longer_has_it(db):
    agent = publish(claims(levels={"money": {"effect": True, "requires": ["approval"]}}), "claims")
    meals(agent)
    run_jobs()
    assert ProposedRule.objects.get().obstacle
    publish(claims(), "claims")
    signed_in(person("bo", agent, "viewer")).get(reverse("adviser", args=["claims"]))
    run_jobs()
    assert not ProposedRule.objects.get().obstacle


def test_one_verdict_without_an_amount_does_not_lift_the_limit_on_amounts(agent):
    *_, last = meals(agent, count=15)
    Example.objects.filter(pk=last.pk).update(facts='{"intent": "claim", "category": "meals"}')
    assert proposals(agent)[0].cells["amount"] == {"gte": 20, "lte": 33}


def test_a_number_that_is_hidden_from_the_adviser_is_said_to_have_no_limit(db):
    document = claims(rules=[HOLD])
    document["fields"]["amount"]["sensitive"] = True
    meals(agent := publish(document, "claims"))
    proposals(agent)
    page = signed_in(person("bo", agent, "viewer")).get(reverse("adviser", args=["claims"]))
    assert "no limit on Amount" in words(page)
