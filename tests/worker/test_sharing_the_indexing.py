import pytest

from audit_app.models import RequestSummary
from audit_app.sealing.whole_index import check_whole_index
from audit_app.search import indexer
from rules_app.models import Job
from rules_app.worker import chores
from tests.agents import at_once, run_jobs


@pytest.fixture
def backlog(gate, monkeypatch):
    monkeypatch.setattr(indexer, "BATCH", 3)
    return {gate.decide("chitchat", conversation=str(number))["request_id"] for number in range(24)}


def shares_queued():
    return sorted(Job.objects.filter(kind="index").exclude(due_at=None).values_list("subject", flat=True))


def test_with_no_broker_one_job_goes_on(backlog):
    assert (chores.index(""), shares_queued()) == (0, [])


def test_a_backlog_becomes_one_job_for_each_share(backlog, settings):
    settings.CELERY_BROKER_URL = "redis://127.0.0.1/0"
    Job.objects.create(kind="index", subject="01", due_at=None)
    assert [chores.index(""), chores.index("")] == [None, None]
    assert shares_queued() == list(indexer.SHARES)
    run_jobs()
    assert not indexer.is_behind() and not Job.objects.filter(kind="index").exists()


def test_a_share_is_the_requests_whose_ids_end_in_its_digits(backlog):
    share = next(share for share in indexer.SHARES if min(backlog)[-1] in share)
    while indexer.index_some(share) is not None:
        pass
    indexed = {str(pk) for pk in RequestSummary.objects.filter(stale=False).values_list("pk", flat=True)}
    assert indexed == {request_id for request_id in backlog if request_id[-1] in share}


@pytest.mark.django_db(transaction=True)
def test_indexers_that_work_at_once_count_each_request_once(backlog):
    shares = ["", "", *indexer.SHARES]

    def work(number):
        while indexer.index_some(shares[number]) is not None:
            pass

    at_once(len(shares), work)
    indexer.index_some()
    assert not indexer.is_behind() and list(check_whole_index()) == []
