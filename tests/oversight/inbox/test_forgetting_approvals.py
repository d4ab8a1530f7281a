from rules_app.models.approvals import Ignored, Referral, Submission, Verdict
from rules_app.oversight.privacy.retention import set_retention
from tests.agents import person, run_jobs, signed_in, words
from tests.oversight.inbox.steps import approve, page_of, post, reject
from tests.oversight.inbox.test_free_standing_requests import fill, newest
from tests.oversight.privacy.traces import days_pass, erase, everything, verifies


def decided_claim(expenses):
    fay = person("fay", expenses, "approver")
    fill(person("sam.quist"), "A ferry to Zanzibar")
    post(newest(), fay, "ignore", "expenses")
    reject(newest(), fay, "Zanzibar is a holiday.")
    return fay


def test_erasure_takes_a_requesters_words_and_verdicts_and_mentions_in_others(expenses):
    fay = decided_claim(expenses)
    fill(person("kim"))
    other = newest()
    approve(other, fay, "They travelled with sam.quist too.")
    erase(expenses, "sam.quist")
    assert "zanzibar" not in everything()
    assert [model.objects.count() for model in (Referral, Verdict, Submission, Ignored)] == [1, 1, 1, 0]
    assert "They travelled with [erased] too." in words(signed_in(fay).get(page_of(other, "expenses")))
    assert verifies()


def test_retention_takes_them_too(expenses, monkeypatch):
    decided_claim(expenses)
    days_pass(monkeypatch, 11)
    set_retention(actor="root", agent=expenses, days=10)
    run_jobs()
    assert "zanzibar" not in everything()
    assert not any(model.objects.exists() for model in (Referral, Verdict, Submission, Ignored))
