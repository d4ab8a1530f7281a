"""A transaction that is rolled back stands for all that a restore loses. The shop forgets nothing."""

from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from rules_app.models import Request, StoredReply
from rules_app.worker.sweep import sweep
from tests.agents import publish, refund_desk
from tests.scripted_shop import Writes


def keys_sent(shop, *works):
    """The keys that each piece of work sends to the shop, with the database restored in between."""
    writes, sent = Writes(shop), []
    for work in works:
        before = len(writes.seen)
        shop.data["orders"]["A1001"]["refunded"] = False
        with transaction.atomic():
            work()
            transaction.set_rollback(True)
        sent.append([request.idempotency_key for request in writes.seen[before:]])
    return sent


def refund(gate, key="a", **more):
    return gate.confirm(gate.refund(execute=True, once=key, **more), once=f"{key} yes")


def test_a_retried_decision_reaches_the_shop_under_the_same_key(gate, shop):
    first, again, other_key, other_call = keys_sent(
        shop,
        *[lambda: refund(gate)] * 2,
        lambda: refund(gate, "b"),
        lambda: refund(gate, conversation="other"),
    )
    assert first == again
    assert len({*first, *other_key, *other_call}) == 3


def test_so_does_a_retried_turn(gate, shop):
    def talk():
        gate.say("I want a refund for A1001", once="a")
        gate.say("yes", once="b")

    (first,), (again,) = keys_sent(shop, talk, talk)
    assert (first, len(shop.effects)) == (again, 1)


def test_so_does_each_step_of_a_sequence(gate, shop):
    document = refund_desk()
    document["actions"] |= {
        "ACT_NOTE": {"level": "reversible", "run": {"connection": "shop", "post": "/notes"}},
        "ACT_BOTH": {"level": "none", "steps": ["ACT_REFUND", "ACT_NOTE"]},
    }
    document["rules"][-1]["action"] = "ACT_BOTH"
    publish(document)
    first, again = keys_sent(shop, *[lambda: refund(gate)] * 2)
    assert (first, len(set(first))) == (again, 2)


@pytest.mark.parametrize("erased", [False, True])
def test_a_key_that_is_used_again_after_seven_days_makes_a_new_request(gate, erased):
    ids = set()
    for _ in range(3):
        answer = gate.decide("track", {"order_id": "A1001"}, once="daily")
        assert answer["status"] == "granted"
        ids.add(answer["request_id"])
        StoredReply.objects.update(lease_ends=timezone.now() - timedelta(days=8))
        sweep()
        if erased:
            Request.objects.all().delete()
    assert len(ids) == 3
