from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from rules_app.examples import REFUND_DESK, Effect, start_shop
from tests.examples.shop_client import connect, open_desk

REFUND = {"order_id": "A1001", "total": 20.5}


@pytest.fixture
def desk():
    with open_desk(REFUND_DESK) as desk:
        yield desk


def refund(desk, key=None, **changes):
    return desk.client.post(
        "/refunds", json=REFUND | changes, headers={"Idempotency-Key": key} if key else {}
    )


def test_a_refund_changes_the_order_and_is_on_record(desk):
    assert desk.run(desk.decide("c1", "refund", order_id="A1001")) == "Order A1001 is refunded."
    assert desk.shop.effects == [Effect("refund_order", REFUND)]
    assert [(r.method, r.path) for r in desk.shop.requests] == [
        ("GET", "/orders/A1001"),
        ("POST", "/refunds"),
    ]
    assert desk.decide("c1", "refund", order_id="A1001").decision.reason == "precheck_failed"


def test_each_shop_has_data_of_its_own(desk):
    assert refund(desk).status_code == 200
    assert REFUND_DESK.make_shop().data["orders"]["A1001"]["refunded"] is False


def test_a_repeated_key_gets_the_first_answer_and_no_second_effect(desk):
    first, second = refund(desk, "k1"), refund(desk, "k1")
    assert (second.status_code, second.json()) == (200, first.json())
    assert len(desk.shop.effects) == 1


def test_a_key_cannot_be_used_for_another_request(desk):
    refund(desk, "k1")
    assert refund(desk, "k1", order_id="A1004").status_code == 422
    assert len(desk.shop.effects) == 1


def test_simultaneous_refunds_of_one_order_apply_once(desk):
    with ThreadPoolExecutor(16) as pool:
        statuses = sorted(pool.map(lambda number: refund(desk, f"k{number}").status_code, range(16)))
    assert statuses == [200] + [409] * 15


@pytest.mark.parametrize(("total", "status"), [(20.51, 409), (-1, 409), ("20.5", 400), (None, 400)])
def test_an_impossible_amount_is_refused(desk, total, status):
    assert refund(desk, total=total).status_code == status
    assert desk.shop.effects == []


@pytest.mark.parametrize("content", [b"{", b"[]", b"\xff"])
def test_a_body_that_is_no_json_object_is_refused(desk, content):
    assert desk.client.post("/refunds", content=content).status_code == 400


@pytest.mark.parametrize("path", ["/orders/A9999", "/orders/A1001/more", "/", "/refunds"])
def test_what_does_not_exist_is_a_404(desk, path):
    assert desk.client.get(path).status_code == 404


def test_an_id_is_percent_decoded_within_its_segment(desk):
    desk.shop.data["orders"]["#1/二"] = {"status": "paid"}
    assert desk.client.get("/orders/%231%2F%E4%BA%8C").json() == {"status": "paid"}


def test_a_connection_is_kept_alive(desk):
    first, second = (desk.client.get("/orders/A1001").extensions["network_stream"] for _ in range(2))
    assert first is second


def test_a_stopped_shop_is_down_even_for_a_kept_connection():
    with start_shop(REFUND_DESK.make_shop()) as server, connect(server) as client:
        assert client.get("/orders/A1001").status_code == 200
        server.stop()
        with pytest.raises(httpx2.TransportError):
            client.get("/orders/A1001")
