from audit_app.models import Selected
from rules_app.authoring.review.publication import restore_version
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import Backtest, Version
from tests.agents import publish, refund_desk, run_jobs, signed_in, words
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
    assert "By ada; approved by rex; published by ada." in page and "This version changed rule R4" in page
    assert "Rule R5 has not changed since version 1" in page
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
    assert "Before version 2" in page and "Rule G has not changed since version 4" in page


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

    client = signed_in(author)
    page = client.post(desk.live.url("start-backtest"), {"only": 2}).url
    run_jobs()
    found = {str(one) for one in Selected.objects.values_list("request", flat=True)}
    assert found == {one["request_id"] for one in affected}
    page = words(client.get(page))
    assert (
        "2 of 4 requests since then had a different decision because of the change, from 1 customer." in page
    )
    assert "Everyone Total 800.00 in 1 request Total 800.00 in 1 request" in page


def test_only_a_release_is_compared_with_the_version_before_it(desk, author, draft):
    publish(with_limit(5000))
    for version, only in ((desk.live, draft.number), (Version.objects.get(number=3), 1)):
        page = signed_in(author).post(version.url("start-backtest"), {"only": only}, follow=True)
        assert "was not released as a change to" in words(page)
    assert not Backtest.objects.exists()
