"""The soak leaves the moment of a fault to chance. Here a visit is cut short after each commit in turn."""

from itertools import count

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from benchmarks.soak import checks
from benchmarks.soak.visits import Visit
from rules_app.models import Request, StoredReply, Ticket
from rules_app.worker.sweep import sweep
from tests.agents import run_jobs

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]


class Outage:
    """After `commits`, every write fails until the call has ended. Its leases have then run out."""

    def __init__(self, commits, send):
        self.left, self.struck, self._writing, self._send = commits, False, False, send

    def send(self, *arguments):
        if self.struck:
            return self._send(*arguments)
        with connection.execute_wrapper(self._execute):
            exchange = self._send(*arguments)
        if self.struck:
            StoredReply.objects.update(lease_ends=timezone.now())
            Ticket.objects.update(expires_at=timezone.now())
        return exchange

    def _execute(self, execute, sql, *rest):
        if not sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE", "WITH")):
            return execute(sql, *rest)
        if not self.left:
            self.struck = True
            raise OperationalError("database or disk is full")
        result = execute(sql, *rest)
        if not self._writing:
            self._writing = True
            transaction.on_commit(self._committed)
        return result

    def _committed(self):
        self.left, self._writing = self.left - 1, False


def finish_open_requests(staff):
    for _ in range(2):
        run_jobs()
        Request.objects.exclude(expires_at=None).update(expires_at=timezone.now())
        sweep()
        for request in Request.objects.filter(status="unknown"):
            staff.settle(str(request.pk))
    run_jobs()


@pytest.mark.parametrize(
    ("visit", "by_console"),
    [
        pytest.param(Visit.large_refund, True, id="an approved refund, run by the console"),
        pytest.param(Visit.recall, False, id="a sequence, run by its caller"),
        pytest.param(Visit.chat, True, id="a refund in two turns"),
    ],
)
def test_the_soaks_checks_hold(inside, visit, by_console):
    send = inside.caller.send
    for commits in count():
        outage = Outage(commits, send)
        inside.caller.send = outage.send
        visit(inside.visit(by_console=by_console))
        if not outage.struck:
            break
    inside.caller.send = send
    finish_open_requests(inside.staff)
    journal, trail = inside.journal, checks.read_trail()
    journal.outages = [(0, float("inf"))]
    assert commits > 5 and len(inside.shop.effects) > 5
    assert list(checks.missing(journal, trail)) == []
    assert list(checks.wrong_effects(inside.shop.effects, journal, trail)) == []
    assert checks.stuck() == []
    assert list(checks.bad_answers(journal)) == []
