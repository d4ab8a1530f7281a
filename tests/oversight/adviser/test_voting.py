from django.urls import reverse

from rules_app.store.jobs.queue import enqueue
from tests.agents import publish, run_jobs, words
from tests.oversight.adviser.cases import advice_on, claims, decide, hold


def test_with_no_precedent_there_is_no_recommendation(agent):
    advice = advice_on(hold(agent))
    assert (advice.state, advice.answer) == ("ready", "")
    assert "no precedent" in advice.explanation


def test_numbers_are_compared_by_nearness(agent):
    for amount in (11, 23, 35, 48, 52, 67, 910, 1020, 1130, 1240, 1350, 1460):
        decide(hold(agent, amount), "approve" if amount < 100 else "reject")
    small, large = advice_on(hold(agent, 41)), advice_on(hold(agent, 1100))
    assert (small.answer, large.answer) == ("approve", "reject")
    assert small.precedents.count() == 10
    assert small.precedents.first().example.values["amount"] in (35, 48)


def test_another_agents_examples_are_never_precedents(agent):
    decide(hold(publish(claims(), "other")), "approve")
    assert not advice_on(hold(agent)).precedents.exists()


def test_verdicts_on_other_actions_have_no_vote(agent):
    document = claims()
    document["actions"]["ACT_GIVE"] = document["actions"]["ACT_PAY"] | {"tool": "give"}
    gifts = {"id": "R3", "when": {"category": "gifts"}, "action": "ACT_GIVE", "approval": True}
    document["rules"].insert(0, gifts)
    publish(document, agent.slug)
    decide(hold(agent), "approve")
    advice = advice_on(hold(agent, category="gifts"))
    assert (advice.answer, "other actions" in advice.explanation) == ("", True)
    assert advice_on(hold(agent)).answer == "approve"
    for amount in (11, 12, 13, 14, 910, 920, 930):
        decide(hold(agent, amount), "approve" if amount < 100 else "reject")
    decide(hold(agent, 900, category="gifts"), "reject")
    assert advice_on(hold(agent, 12, category="gifts")).answer == "reject"


def test_the_fragment_polls_and_then_says_that_it_is_a_vote(agent, browser_of_boss):
    decide(hold(agent), "reject", "No receipt.")
    request = hold(agent)
    enqueue("advise", request.pk)
    url = reverse("advice", args=["claims", request.pk])
    assert b"hx-trigger" in browser_of_boss.get(url).content
    run_jobs()
    page = browser_of_boss.get(url)
    assert b"hx-trigger" not in page.content
    for said in ("recommends reject", "a vote of precedents", "0 approved, 1 rejected", "No receipt."):
        assert said in words(page)


def test_it_learns_which_fields_matter_and_reads_words_in_any_script(agent):
    for number in range(24):
        private = number % 2
        said = ("客户会议的车票", "给家人的生日礼物")[private]
        decide(hold(agent, 10 * number + 5, words=f"{said} {number}"), ("approve", "reject")[private])
    assert advice_on(hold(agent, 5, words="买了生日礼物")).answer == "reject"
    assert advice_on(hold(agent, 15, words="去开客户会议")).answer == "approve"


def test_the_tally_of_a_vote_is_not_kept_as_a_reason(agent):
    decide(hold(agent), "approve")
    advice = advice_on(request := hold(agent))
    example = decide(request, "approve", advice.explanation)
    assert (example.path, example.explanation) == ("accepted", "")
