import pytest
from django.test import Client

from rules_app.errors import Refused
from rules_app.oversight.inbox.verdicts import give_verdict
from tests.agents import (
    Gate,
    at_once,
    connect,
    events,
    person,
    publish,
    refund_desk,
    run_out_of_time,
    signed_in,
    words,
)


def link(gate, held, **options):
    return gate.ok(f"requests/{held['request_id']}/link", options)["url"]


@pytest.fixture
def held(gate):
    return gate.refund(resume=True)


@pytest.fixture
def pat(desk):
    return signed_in(person("pat", desk, "approver"))


def test_a_yes_on_the_page_lets_the_repeated_call_run_once(gate, held, pat):
    url = link(gate, held)
    assert held["reply"] in words(pat.get(f"{url}?answer=yes"))
    assert gate.refund(resume=True) == held
    assert "ask the assistant to go ahead" in words(pat.post(url, {"answer": "yes"}, follow=True))
    assert gate.get(held)["status"] == "ready"
    assert [gate.refund(resume=True)["status"], gate.claim(held)["status"]] == ["granted", "running"]
    timeline = words(pat.get(f"/audit/requests/{held['request_id']}/"))
    assert "pat answered yes on the confirmation page." in timeline


@pytest.mark.parametrize(("first", "second", "status"), [("yes", "no", "ready"), ("no", "yes", "declined")])
def test_a_link_is_used_once_and_then_shows_no_question(gate, held, pat, first, second, status):
    url = link(gate, held)
    pat.post(url, {"answer": first})
    page = words(pat.post(url, {"answer": second}, follow=True))
    assert "changed nothing" in page and "A1001" not in page
    assert gate.get(held)["status"] == status
    assert gate.send(f"requests/{held['request_id']}/link", {}).status_code == 409


def test_the_link_alone_shows_and_confirms_nothing(gate, desk, held):
    url = link(gate, held)
    with_key = Client(headers={"Authorization": f"Bearer {gate.key}"})
    outsider = person("out", publish(refund_desk(), "other"), "administrator")
    visitors = [Client(), with_key, signed_in(outsider), signed_in(person("vi", desk, "viewer"))]
    for visitor, code in zip(visitors, (302, 302, 403, 403), strict=True):
        for response in (visitor.get(url), visitor.post(url, {"answer": "yes"})):
            assert response.status_code == code and "A1001" not in response.text
    assert gate.get(held)["status"] == "awaiting_confirmation"


def test_a_link_that_needs_no_sign_in_still_needs_its_own_form(gate, held):
    url, visitor = link(gate, held, sign_in=False), Client(enforce_csrf_checks=True)
    assert visitor.post(url, {"answer": "yes"}).status_code == 403
    token = visitor.get(url).context["csrf_token"]
    visitor.post(url, {"csrfmiddlewaretoken": token})
    assert gate.get(held)["status"] == "awaiting_confirmation"
    visitor.post(url, {"answer": "yes", "csrfmiddlewaretoken": token})
    assert gate.claim(held)["status"] == "granted"


def test_a_link_is_for_its_own_request_and_its_own_kind(gate, held, pat):
    other = gate.refund("A1002", conversation="another")
    signature = link(gate, held).rpartition(":")[2]
    for url in (link(gate, other), link(gate, held, sign_in=False)):
        assert pat.post(f"{url.rpartition(':')[0]}:{signature}", {"answer": "yes"}).status_code == 404
    assert pat.get("/confirm/cut-short/").status_code == 404
    assert [gate.get(one)["status"] for one in (held, other)] == ["awaiting_confirmation"] * 2


def test_a_link_expires_with_its_hold(gate, held, pat):
    url = link(gate, held)
    run_out_of_time(held["request_id"])
    page = words(pat.get(url))
    assert "has expired" in page and "A1001" not in page and len(events(held["request_id"])) == 1
    pat.post(url, {"answer": "yes"})
    assert gate.get(held)["status"] == "expired"
    assert gate.refund(resume=True)["request_id"] != held["request_id"]


def test_whoever_confirms_cannot_also_approve(gate, desk, shop):
    shop.data["orders"]["A1001"]["total"] = 900
    held, (pat, sam) = gate.refund(), (person(name, desk, "approver") for name in ("pat", "sam"))
    assert "staff must now approve" in words(
        signed_in(pat).post(link(gate, held), {"answer": "yes"}, follow=True)
    )
    assert "pat said yes on the" in words(signed_in(sam).get(f"/agents/desk/inbox/{held['request_id']}/"))
    with pytest.raises(Refused):
        give_verdict(request_id=held["request_id"], user=pat, answer="approve", explanation="Fine.")
    give_verdict(request_id=held["request_id"], user=sam, answer="approve", explanation="Fine.")
    assert gate.claim(held)["status"] == "granted"


@pytest.mark.django_db(transaction=True)
def test_of_answers_given_at_once_one_counts(shop_server):
    connect("shop", shop_server.url)
    gate = Gate(publish(refund_desk()))
    url = link(gate, held := gate.refund(), sign_in=False)
    at_once(4, lambda number: Client().post(url, {"answer": "yes" if number % 2 else "no"}))
    assert [event.kind for event in events(held["request_id"])] == ["decision", "confirmation"]
