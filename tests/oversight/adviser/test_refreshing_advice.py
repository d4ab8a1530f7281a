import re

from rules_app.models.adviser import Advice, Example
from rules_app.oversight.adviser import advice
from rules_app.oversight.adviser.services import configure
from tests.agents import person, run_jobs, signed_in, words
from tests.oversight.adviser.cases import advice_on, decide, hold


def opened(client, request):
    """The advice as an approver's page shows it once it has finished polling."""
    address = f"/agents/{request.agent.slug}/requests/{request.pk}/advice/"
    client.get(address)
    run_jobs()
    return client.get(address)


def test_a_backlog_is_advised_from_the_verdicts_given_since(agent, browser_of_boss):
    first, second, last = (hold(agent) for _ in range(3))
    assert "Nobody has decided" in advice_on(last).explanation
    decide(first, "approve")
    assert "The only earlier request was approved" in words(opened(browser_of_boss, last))
    decide(second, "approve")
    assert "2 precedents: 2 approved" in words(opened(browser_of_boss, last))


def test_the_model_is_asked_again_only_if_it_would_be_told_something_new(
    agent, wise, browser_of_boss, monkeypatch
):
    monkeypatch.setattr(advice, "PRECEDENTS", 1)
    near, far = hold(agent, 30), hold(agent, 4000, words="a yacht")
    advice_on(waiting := hold(agent, 30))

    def questions(client=browser_of_boss):
        run_jobs()
        before = len(wise.requests)
        assert "It is small." in words(opened(client, waiting))
        return len(wise.requests) - before

    assert questions() == 0
    decide(near, "approve")
    assert questions(signed_in(person("vic", agent, "viewer"))) == 0
    assert questions() == 2
    decide(far, "approve")
    assert questions() == 0
    configure(agent=agent, actor="bo", values={"approval_criteria": "Be kind."})
    assert questions() == 2
    assert Advice.objects.get(pk=waiting.pk).tokens == 3 * 240


def test_a_verdict_is_not_judged_against_advice_that_its_giver_never_saw(agent, browser_of_boss):
    def token():
        return re.search(r'data-token="([^"]+)"', opened(browser_of_boss, waiting).text)[1]

    def approve(seen):
        sent = {"answer": "approve", "saw_advice": "yes", "advice_token": seen}
        return browser_of_boss.post(f"/agents/{agent.slug}/inbox/{waiting.pk}/", sent)

    decide(hold(agent), "approve")
    advice_on(waiting := hold(agent))
    old = token()
    decide(hold(agent), "approve")
    new = token()
    assert "The advice has changed" in words(approve(old))
    assert not Example.objects.filter(request_id=waiting.pk).exists()
    approve(new)
    assert Example.objects.get(request_id=waiting.pk).path == "accepted"
