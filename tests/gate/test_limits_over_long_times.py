from copy import deepcopy
from datetime import timedelta

import pytest
from django.utils import timezone

from rules_app.models import Request
from rules_app.oversight.privacy.removal import history_span
from tests.agents import Gate, publish
from tests.gate.test_exclusive import VOUCHERS

IN_90_DAYS = "sum(history.filter(h, now - h.at < duration('2160h')).map(h, h.params.amount)) + amount"
EVER = "sum(history.map(h, h.params.amount)) + amount"


@pytest.mark.parametrize(
    ("expr", "settings", "day", "status"),
    [
        (IN_90_DAYS, {}, 40, "replied"),
        (IN_90_DAYS, {"history_days": 10}, 89, "replied"),
        (IN_90_DAYS, {}, 91, "granted"),
        (EVER, {}, 400, "replied"),
        (EVER, {"history_days": 10}, 11, "granted"),
    ],
)
def test_a_limit_holds_for_as_long_as_its_expression_says(db, expr, settings, day, status):
    document = deepcopy(VOUCHERS) | settings
    document["fields"]["today"]["expr"] = expr
    agent = publish(document)
    gate = Gate(agent)
    gate.report(gate.decide("voucher", {"amount": 150}))
    Request.objects.update(granted_at=timezone.now() - timedelta(days=day))
    assert gate.decide("voucher", {"amount": 150})["status"] == status
    agent.refresh_from_db()
    assert (history_span(agent).days > day) == (status == "replied")
