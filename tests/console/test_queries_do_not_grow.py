import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from rules_app.gate import controls
from tests.showroom import Showroom


def queries_by_page(showroom):
    """Finding the addresses has visited each once, so what a process keeps is warm."""
    counts = {}
    for name, address in showroom.addresses().items():
        with CaptureQueriesContext(connection) as queries:
            response = showroom.client.get(address)
            response.getvalue()
        assert response.status_code in (200, 302), name
        counts[name] = len(queries)
    return counts


@pytest.mark.sweep
def test_no_page_makes_more_queries_for_more_rows(transactional_db, shop_server, monkeypatch):
    # A conversation that fell into the canary by chance would give pages one more version to read.
    monkeypatch.setattr(controls, "keyed_hash", lambda _: f"{99:x}")
    showroom = Showroom(shop_server)
    for _ in range(2):
        showroom.add_rows()
    few = queries_by_page(showroom)
    for _ in range(2):
        showroom.add_rows()
    more = queries_by_page(showroom)
    del more["bundle"]  # This download reads the whole record, a sealed batch at a time.
    assert len(few) > 90
    assert {name: (few[name], count) for name, count in more.items() if count > few[name]} == {}
