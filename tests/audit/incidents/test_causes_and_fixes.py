"""An incident names the change that caused it, and takes as its fix only a version that changes something."""

import pytest

from audit_app.models.incidents import Incident
from rules_app.authoring.replay.backtests import start_backtest
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import Version
from tests.agents import publish, run_jobs, signed_in, words
from tests.authoring.replay.cases import APPROVES, CONFIRMS, with_a_new_lookup, with_limit
from tests.authoring.versions.steps import change, step
from tests.oversight.privacy.traces import erase


@pytest.fixture
def ada(author):
    return signed_in(author)


def released(source, limit, note, author, reviewer):
    draft = copy_version(source=source, user=author)
    change(draft, author, "R4", "when:total", limit)
    step("submit", draft, author, text=note), step("approve", draft, reviewer), step("publish", draft, author)
    return Version.objects.get(pk=draft.pk)


@pytest.fixture
def incident(ada, gate, author, reviewer):
    """Version 3 let a large refund through. The small one would have gone through anyway."""
    released(publish(with_limit(500)).live, "> 5000", "Fewer approvals", author, reviewer)
    gate.refund("A1002"), gate.refund("A1001")
    ada.post("/audit/incidents/gather/desk/", {"add": "", "title": "Too easy", "query": "rule=R5"})
    return Incident.objects.get()


def save(client, **fields):
    incident = Incident.objects.get()
    form = {
        "title": "Too easy",
        "revision": incident.revision,
        "caused_in": incident.caused_in or "",
    } | fields
    return words(client.post(f"{incident.get_absolute_url()}findings/", form, follow=True))


def both(client, incident):
    addresses = (f"/agents/desk/incidents/{incident.pk}/replay/", f"{incident.get_absolute_url()}report/")
    return [words(client.get(address)) for address in addresses]


def test_the_page_and_the_report_carry_the_cause_and_the_fix(ada, viewer, author, reviewer, incident):
    fix = released(Version.objects.get(number=3), "> 600", "Approvals are back", author, reviewer)
    start_backtest(version=fix, actor="rex", days=None), run_jobs()
    save(ada, mended_in=fix.number)
    for page in both(viewer, incident):
        cause, _, mend = page.partition("The fix Version 4")
        assert "Version 3 changed the decision of 1 of its 2 requests" in cause and APPROVES in cause
        assert "By ada; approved by rex; published by ada. Fewer approvals" in cause
        assert "changed rule R4 “Large refund”: Before After Total > 500 > 5000" in cause
        assert "Approvals are back" in mend and "Total > 5000 > 600" in mend
        assert f"1 request {CONFIRMS} → {APPROVES}" in mend and "1 request Goes just as it did" in mend
        assert "1 of 2 decisions changes" in mend and "rex ran it" in mend
        assert "ACT_" not in page and "not live" not in page


def test_the_cause_outlasts_the_erasure_of_the_requests(desk, viewer, incident):
    erase(desk, "c1")
    for page in both(viewer, incident):
        assert "Version 3 is named as the cause" in page and "Total > 500 > 5000" in page
        assert "A1002" not in page


def test_a_version_that_decides_the_same_is_refused_as_the_fix(ada, incident):
    publish(with_limit(4000))
    assert "Version 4 decides all 2 requests of this incident just as before" in save(ada, mended_in=4)
    assert "just as before" in save(ada, mended_in=4, cause="execution")
    assert "both the cause and the fix" in save(ada, mended_in=3)
    assert "just as before" in save(ada, mended_in=3, caused_in="")
    assert Incident.objects.get().mended_in is None


def test_a_fix_that_a_replay_cannot_see_is_taken_only_for_such_a_cause(ada, incident):
    document = with_limit(5000)
    document["actions"]["ACT_REFUND"]["run"]["post"] = "/v2/refunds"
    publish(document), publish(with_a_new_lookup())
    save(ada, mended_in=4, cause="execution")
    assert "just as before" in save(ada, mended_in=4, cause="rule")
    assert (Incident.objects.get().cause, Incident.objects.get().mended_in) == ("execution", 4)
    save(ada, mended_in=5, cause="rule")
    assert Incident.objects.get().mended_in == 5


def test_going_back_is_a_fix_that_undoes_the_edit(ada, incident):
    save(ada, mended_in=2)
    assert "undoes the change in version 3" in (page := both(ada, incident)[0])
    assert "Total > 5000 > 500" in page and "no backtest" in page and "The fix is not live" in page


def test_an_incident_with_no_fix_offers_an_author_a_draft(ada, viewer, incident):
    (page, report), (viewed, _) = both(ada, incident), both(viewer, incident)
    assert "Fix it in a new draft" in page and "new draft" not in report
    assert "An author can fix it" in viewed and "Fix it in" not in viewed
