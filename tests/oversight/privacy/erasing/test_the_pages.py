from django.urls import reverse

from audit_app.models import Event
from audit_app.search.indexer import index_some
from console.models import Membership
from rules_app.models import Erasure, Request
from rules_app.oversight.privacy.retention import retain
from tests.agents import (
    Gate,
    person,
    publish,
    refund_desk,
    run_jobs,
    signed_in,
    words,
)
from tests.oversight.privacy.erasing.nora import NORA, is_erased, refunded
from tests.oversight.privacy.traces import erase, everything, look


def test_the_page_erases_on_every_agent_that_is_mine_and_names_a_version_that_holds_her(desk, gate):
    other, foreign = publish(refund_desk(), "other"), publish(refund_desk(), "foreign")
    asked = [Gate(agent).decide("chitchat") for agent in (desk, other, foreign)]
    user = person("ann", desk, "administrator")
    Membership.objects.create(user=user, agent=other, role="administrator")
    client = signed_in(user)
    url = client.post(reverse("privacy", args=["desk"]), {"customer": " c1 ", "everywhere": "on"}).url
    assert "not waiting to be confirmed" in words(client.post(url, {"erase": ""}, follow=True))
    run_jobs()
    assert "Version 1 holds a value of theirs" in words(client.get(url))
    client.post(url, {"erase": ""})
    run_jobs()
    assert [is_erased(one) for one in asked] == [True, True, False]
    assert "c1" not in words(client.get(url)).split()
    assert Event.objects.filter(agent="desk", kind="change").latest("pk").data["actor"] == "ann"


def test_on_every_agent_only_those_that_hold_something_are_shown(desk, gate):
    publish(refund_desk() | {"name": "Quiet"}, "quiet")
    refunded(gate)
    root = signed_in(person("root", is_superuser=True))
    hers, nobodys = (
        root.post(reverse("privacy", args=["desk"]), {"customer": customer, "everywhere": "on"}).url
        for customer in (NORA, "customer-404")
    )
    run_jobs()
    assert "Nothing of theirs was found on any of the 2 agents" in words(root.get(nobodys))
    for page in (root.get(hers), root.post(hers, {"erase": ""}, follow=True)):
        assert [row.agent for row, *_ in page.context["parts"]] == [desk]
        assert "Nothing of theirs was found on 1 other agent." in words(page)


def test_cancelling_keeps_the_record_and_forgets_who_was_looked_for(desk, admin):
    url = admin.post(reverse("privacy", args=["desk"]), {"customer": NORA}).url
    run_jobs()
    assert "Nothing of theirs was found" in words(admin.get(url))
    admin.post(url)
    assert NORA not in everything()


def test_the_pages_of_erased_requests_still_open(desk, gate, admin):
    asked = refunded(gate), gate.decide("track", {"order_id": "A7001"}, customer="c2")
    erase(desk, NORA)
    index_some()
    urls = [
        reverse(name, args=[one["request_id"]])
        for one in asked
        for name in ("audit-request", "audit-conversation")
    ]
    urls += [reverse("replay", args=["desk", one["request_id"]]) for one in asked]
    urls += [reverse(name) for name in ("audit", "changes", "reconciliation")] + [
        reverse("dashboard", args=["desk"])
    ]
    assert {admin.get(url).status_code for url in urls} == {200}


def test_an_erasure_that_keeps_failing_says_so_and_is_taken_up_again(desk, gate, admin):
    refunded(gate)
    encrypted = Request.objects.get().encrypted
    Request.objects.update(encrypted="under another key")
    url = reverse("erasure", args=["desk", look(desk, NORA).group])
    assert "keeps failing with WrongKey" in words(admin.get(url))
    Request.objects.update(encrypted=encrypted)
    retain()
    run_jobs()
    assert Erasure.objects.get().stage == "not confirmed"
