from decimal import Decimal

import pytest

from audit_app.search.exports import csv_lines, json_lines
from audit_app.search.summaries import forget
from tests.agents import Gate, publish, refund_desk, words
from tests.audit.lists import exported, ids_of


@pytest.fixture
def refund(gate, shop):
    """Holds a refund of a new order."""

    def hold(total, customer="c1", **more):
        order = f"A{2000 + len(shop.data['orders'])}"
        shop.data["orders"][order] = shop.data["orders"]["A1001"] | {"customer_id": customer, "total": total}
        return gate.refund(order, customer=customer, conversation=order, **more)

    return hold


def sums(totals):
    return {
        fate: (one.requests, one.sums.get("total")) for fate, one in totals.shares.items() if one.requests
    }


def who_else(client, answer):
    return client.get(f"/audit/requests/{answer['request_id']}/who-else/", follow=True)


def test_who_else_sums_exactly_and_by_what_became_of_each(gate, refund, viewer):
    first = gate.report(gate.confirm(refund(0.1)))
    gate.report(gate.confirm(refund(0.2, "c2")))
    gate.report(gate.confirm(refund(4)), "failed")
    gate.confirm(refund(8), "no")
    gate.confirm(refund(16, "c2"))
    refund(32)
    refund(64, dry_run=True)
    refund(900)
    page = who_else(viewer, first)
    assert sums(page.context["totals"]) == {
        "succeeded": (2, Decimal("0.3")),
        "never_ran": (2, 12),
        "unknown": (1, 16),
        "waiting": (1, 32),
        "dry_run": (1, None),
    }
    assert "7 requests from 2 customers, on version 1" in words(page)
    assert sums(page.context["customers"][1]) == {"succeeded": (1, Decimal("0.2")), "unknown": (1, 16)}


def test_who_else_keeps_to_the_version_and_a_fallback_to_other_fallbacks(gate, refund, viewer):
    held, fallen = refund(1), gate.decide("chitchat")
    gate.refund("A1003")
    gate.decide("refund")
    gate.decide("no_such_tool")
    publish(refund_desk() | {"name": "Renamed"})
    refund(2)
    assert sums(who_else(viewer, held).context["totals"]) == {"waiting": (1, 1)}
    assert who_else(viewer, fallen).context["totals"].requests == 2
    assert who_else(viewer, Gate(publish(refund_desk(), "other")).refund()).status_code == 404


def test_amounts_that_are_masked_or_erased_are_said_to_be_left_out(refund, viewer):
    refund(1)
    forget([refund(2)["request_id"]])
    document = refund_desk()
    document["fields"]["total"]["sensitive"] = True
    publish(document)
    refund(4)
    page = viewer.get("/audit/totals/")
    assert sums(page.context["totals"]) == {"waiting": (3, 1)}
    assert all(f"leave out the {why} amounts of 1 request" in words(page) for why in ("masked", "erased"))


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
def test_an_export_has_every_page_of_the_list_and_nothing_else(refund, viewer, monkeypatch, ending):
    monkeypatch.setattr("audit_app.search.pages.PAGE_SIZE", 2)
    wanted = [refund(total, '顾客, "Jo"\nB') for total in (0.58, 2, 3)]
    refund(900)
    Gate(publish(refund_desk(), "other")).refund()
    lines = exported(viewer, f"/audit/requests.{ending}", rule="R5", older=wanted[1]["request_id"])
    assert [line["request_id"] for line in lines] == ids_of(*wanted)
    assert (lines[2]["customer"], str(lines[2]["amount"])) == ('顾客, "Jo"\nB', "0.58")
    [line] = exported(viewer, f"/audit/totals.{ending}", rule="R5")
    assert (str(line["waiting"]), str(line["waiting_requests"])) == ("5.58", "3")
    assert {line["agent"] for line in exported(viewer, f"/audit/changes.{ending}")} == {"desk"}


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "\u200b=1", "\uff1d1"])
def test_a_formula_stays_text_in_csv_and_is_untouched_in_json(text):
    assert list(csv_lines(["a", "b"], [[text, Decimal("-1.50")]]))[-1] == f'"\'{text}",-1.50\r\n'
    assert "'" not in next(json_lines(["a"], [[text]]))


def test_a_customers_formula_stays_text_in_each_export(refund, viewer):
    refund(1, "=cmd()")
    for name in ("requests", "totals"):
        assert exported(viewer, f"/audit/{name}.csv")[0]["customer"] == "'=cmd()"


@pytest.mark.parametrize("name", ["requests", "totals", "changes"])
def test_an_export_with_a_bad_filter_or_ending_is_refused(viewer, name):
    assert viewer.get(f"/audit/{name}.csv", {"version": "one"}).status_code == 400
    assert viewer.get(f"/audit/{name}.xls").status_code == 404
