import pytest

from tests.oversight.privacy.erasing.nora import NORA


@pytest.fixture(autouse=True)
def her_order(shop):
    order = {"customer_id": NORA, "status": "paid", "total": 31, "refunded": False, "street": "Quince Lane"}
    shop.data["orders"]["A7001"] = order
