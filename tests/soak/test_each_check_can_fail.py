"""Each test starts from a sound history, plants one fault, and expects the soak to name it."""

from dataclasses import replace

import pytest

from audit_app.models.index import Term
from benchmarks.soak import checks
from benchmarks.soak.calls import API, Exchange, Journal
from benchmarks.soak.memory import Samples
from rules_app.examples import REFUND_DESK
from rules_app.models import Job, Lock, Request
from rules_app.worker.chores import start_chores
from tests.agents import run_jobs
from tests.audit.sealing.test_audit_command import edit_first_event


@pytest.fixture
def refund(inside):
    """The effect of a large refund that was confirmed, approved and run."""
    inside.visit(by_console=False).large_refund()
    (effect,) = inside.shop.effects
    trail = checks.read_trail()
    assert not [*checks.missing(inside.journal, trail), *wrong(inside, trail), *checks.stuck()]
    return effect


def wrong(inside, trail=None):
    return list(checks.wrong_effects(inside.shop.effects, inside.journal, trail or checks.read_trail()))


def without(kind):
    return {key: [one for one in events if one.kind != kind] for key, events in checks.read_trail().items()}


def test_a_missing_event(inside, refund):
    def missing(trail):
        return set(checks.missing(inside.journal, trail))

    assert (
        missing({})
        == missing(without("decision"))
        == {f"{refund.request_id} was answered, and has 0 decisions"}
    )
    assert missing(without("execution")) == {
        f"{refund.request_id} was answered as succeeded, and no event says so"
    }


def test_a_doubled_effect(inside, refund):
    inside.shop.apply("refund", refund.params, refund.request_id, 0)
    assert wrong(inside) == ["L0000000 got its refund 2 times"]


def test_an_effect_that_lacks_something_in_the_trail(inside, refund):
    lacks = {"decision": "a decision for it", "confirmation": "the customer's yes", "approval": "an approval"}
    for kind, lack in lacks.items():
        assert wrong(inside, without(kind)) == [f"{refund.request_id} had its refund without {lack}"]


def test_an_effect_that_nobody_agreed_to_whatever_the_trail_says(inside, refund):
    inside.journal.yeses.clear()
    inside.journal.approvals.clear()
    assert [one.partition("without ")[2] for one in wrong(inside)] == ["the customer's yes", "an approval"]


def test_an_effect_that_came_too_early_or_with_other_values_or_not_at_all(inside, refund):
    inside.shop.effects = [replace(refund, at=inside.journal.approvals[refund.request_id])]
    assert [one.partition("without ")[2] for one in wrong(inside)] == ["a grant", "an approval"]
    inside.shop.effects = [replace(refund, params=refund.params | {"total": 901})]
    assert wrong(inside) == [f"{refund.request_id} had its refund without a decision for it"]
    inside.shop.effects = []
    assert wrong(inside) == [f"{refund.request_id} is succeeded, with 0 of its 1 effects"]


def test_a_stuck_request_lock_or_job(refund):
    Request.objects.update(status="checking")
    Lock.objects.create(key="k", request_id=refund.request_id, outlasts_unknown=True)
    Job.objects.create(kind="index", due_at=None)
    assert checks.stuck() == [
        f"{refund.request_id} is still checking",
        f"{refund.request_id} still holds an exclusive value",
        "the job index  was given up",
    ]


def test_a_request_that_the_index_lacks(inside, refund):
    def unfindable():
        return list(checks.unfindable(inside.journal, checks.read_trail()))

    assert unfindable() == ["the index has not caught up"]
    start_chores()
    run_jobs()
    assert unfindable() == []
    Term.objects.all().delete()
    assert unfindable() == [f"a search for customer-0 lists {refund.request_id} as nothing"]


def test_an_edited_record(install):
    install.output("load", REFUND_DESK.rulebook, "--agent", "desk", "--publish")
    edit_first_event(install)
    assert "Event 1 was edited" in list(checks.unverified(install))[-1]


@pytest.mark.parametrize(
    ("path", "at", "status", "body", "sensible"),
    [
        (API, 15, 503, {"error": "The database is unavailable.", "code": "unavailable"}, True),
        (API, 25, 503, {"error": "The database is unavailable.", "code": "unavailable"}, False),
        (API, 15, 503, "Service Unavailable", False),
        (API, 15, 500, {"error": "Something went wrong.", "code": "server_error"}, False),
        (API, 25, 409, {"error": "Send it again.", "code": "in_progress"}, True),
        (API, 25, 409, {"error": "Use a new one.", "code": "key_reused"}, False),
        ("/inbox/", 15, 503, "<h1>Error 503</h1>", True),
        ("/inbox/", 15, 500, "<h1>Error 500</h1>", False),
    ],
)
def test_an_error_that_makes_no_sense(path, at, status, body, sensible):
    journal = Journal([Exchange(path, at, at + 1, status, body)], outages=[(10, 20)])
    assert bool(list(checks.bad_answers(journal))) != sensible


def test_memory_that_grows_but_not_memory_that_only_warms_up():
    samples = Samples([])
    samples.taken["server", 1] = [(at, min(100 + 5 * at, 200)) for at in range(100)]
    samples.taken["worker", 2] = [(at, 100 + at / 5) for at in range(100)]
    assert samples.growing() == ["a worker grew from 107 to 117 MB"]
