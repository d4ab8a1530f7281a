from datetime import timedelta

from django.utils import timezone

from audit_app.models import RequestSummary
from rules_app.authoring.review.publication import restore_version
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import Backtest, Version
from tests.agents import person, publish, refund_desk, run_jobs, signed_in, words
from tests.audit.lists import ids_of, ids_on
from tests.authoring.replay.cases import APPROVES, address, guarded, with_limit
from tests.authoring.versions.steps import change, release


def origin(user, answer):
    return words(signed_in(user).get(address(answer, "origin/")))


def test_a_request_names_the_change_of_another_rule_that_let_it_through(gate, author, reviewer):
    draft = copy_version(source=publish(with_limit(500)).live, user=author)
    change(draft, author, "R4", "when:total", "> 5000")
    release(draft, author, reviewer)
    publish(with_limit(5000) | {"name": "Later"})
    page = origin(author, gate.refund("A1002"))
    assert f"Before version 3 the decision would have been different: {APPROVES}." in page
    assert (
        "By ada; approved by rex; published by ada." in page
        and "This version changed rule R4 “Large refund”" in page
    )
    assert "Rule R5 “Ordinary refund” has not changed since version 1" in page
    assert "Before version" not in origin(author, gate.refund("A1001"))


def test_a_rule_dates_from_its_last_change_of_substance(gate, author):
    document = guarded(refund_desk(), total={"lt": 30})
    publish(document)
    document["rules"][3]["name"] = "Too small"
    publish(document)
    assert "This version added rule G" in origin(author, gate.refund())
    document["rules"][3]["when"]["total"] = {"lt": 40}
    publish(document)
    page = origin(author, gate.refund())
    assert "Before version 2" in page and "Rule G “Too small” has not changed since version 4" in page


def test_a_request_that_no_rule_decided_says_so(gate, author):
    for answer in (gate.refund("A1003"), gate.decide("no_such_tool")):
        assert "No rule decided this request." in origin(author, answer)


def test_everyone_affected_is_found_under_later_versions_too_and_nobody_else(gate, desk, author):
    gate.refund("A1002")
    publish(with_limit(5000))
    affected = [gate.refund("A1002")]
    gate.report(gate.confirm(affected[0]))
    gate.refund("A1001")
    publish(guarded(with_limit(5000), total={"lt": 30}))
    affected.append(gate.refund("A1002"))
    gate.refund("A1001")
    restore_version(version=desk.live, actor="rex", replacing="3")
    gate.refund("A1002")

    client = signed_in(person("vic", desk, "viewer"))
    lasting = client.get(f"/audit/requests/{affected[1]['request_id']}/who-else/").url
    assert lasting == "/agents/desk/v/2/affected/" and "Starting" in words(client.get(lasting))
    run_jobs()
    assert ids_on(client.get(f"/audit/?{client.get(lasting).context['query']}")) == ids_of(*affected)
    page = words(client.get(lasting))
    assert "2 would have gone the same way without it" in page and "A1002 Order id" in page
    assert (
        "2 of 4 requests since then had a different decision because of the change, from 1 customer." in page
    )
    assert "Everyone Total 800.00 in 1 request Total 800.00 in 1 request" in page


def test_the_list_of_those_affected_keeps_its_address_and_takes_in_later_requests(gate, author):
    publish(with_limit(5000))
    client, affected = signed_in(author), [gate.refund("A1002")]

    def found():
        client.get("/agents/desk/v/2/affected/"), run_jobs()
        page = client.get("/agents/desk/v/2/affected/")
        assert page.context["counts"]["changed"] == len(affected)
        assert ids_on(client.get(f"/audit/?{page.context['query']}")) == ids_of(*affected)
        return page.context["query"], page.context["backtest"].pk

    first = found()
    affected.append(gate.refund("A1002")), gate.refund("A1001")
    assert found() == first
    affected.insert(0, gate.refund("A1002"))  # As if its commit had come late.
    RequestSummary.objects.filter(pk=affected[0]["request_id"]).update(at=timezone.now() - timedelta(hours=1))
    assert found()[0] == first[0]


def test_only_a_release_is_compared_with_the_version_before_it(desk, author, draft):
    publish(with_limit(5000))
    for version, only in ((desk.live, draft.number), (Version.objects.get(number=3), 1)):
        page = signed_in(author).post(version.url("start-backtest"), {"only": only}, follow=True)
        assert "was not released as a change to" in words(page)
    assert "affected nobody" in words(signed_in(author).get(draft.url("affected"), follow=True))
    assert not Backtest.objects.exists()
