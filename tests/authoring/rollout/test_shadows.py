import re
import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from rules_app.authoring.rollout.shadows import start_shadow
from rules_app.authoring.versions.drafts import discard_draft
from rules_app.errors import Refused
from rules_app.gate.versions import shadow as shadowing
from rules_app.models import Agent, Comparison, Request, Version
from tests.agents import database_dump, events, last_change, publish, refund_desk, run_jobs, signed_in, words
from tests.authoring.replay.cases import CONFIRMS, draft_of, guarded, with_a_new_lookup, with_limit
from tests.authoring.versions.steps import change, status, step
from tests.oversight.privacy.traces import erase

LIMITS = {"share": 10, "most_failures": 5, "most_fallbacks": 50, "least_requests": 20}


def shadow(document):
    return start_shadow(version=draft_of(document), actor="ada")


def seen(answer):
    return Comparison.objects.get(request_id=answer["request_id"])


def post(user, trial, what, **fields):
    return words(signed_in(user).post(f"/agents/desk/rollout/shadow/{trial.pk}/{what}/", fields, follow=True))


def days_ago(days, *answers):
    day = timezone.localdate() - timedelta(days=days)
    Comparison.objects.filter(request_id__in=[one["request_id"] for one in answers]).update(day=day)
    return day


@pytest.fixture
def trial(draft, author):
    """Its version wants staff to approve a refund above 100."""
    change(draft, author, "R4", "when:total", "> 100")
    assert "Version 2 in shadow" in step("start-shadow", draft, author)
    return draft.trials.get()


def test_a_shadow_runs_holds_and_asks_nothing_of_its_own(gate, shop, author):
    document = with_limit(5000) | {"scenarios": []}
    document["levels"]["irreversible"]["requires"] = []
    document["rules"][4] |= {"confirm": False, "when": {"intent": "refund"}}
    shadow(document)
    answer = gate.refund("A1003", execute=True)
    run_jobs()
    assert (answer["status"], shop.effects, len(shop.requests), Request.objects.count()) == (
        "replied",
        [],
        1,
        1,
    )
    assert seen(answer).change == "Gives the fallback reply → Runs “Refund an order” at once"
    page = words(signed_in(author).get(f"/audit/requests/{answer['request_id']}/"))
    assert "Version 2 also decided this request, in shadow, and ran nothing. different" in page


def test_it_decides_turns_and_makes_the_lookups_that_only_it_needs_but_skips_dry_runs(gate, shop):
    shadow(with_a_new_lookup())
    answer = gate.say("please refund my purchase A1001")
    assert (answer["status"], seen(answer).change) == ("awaiting_confirmation", f"{CONFIRMS} → Refuses")
    assert [one.path for one in shop.requests] == ["/orders/A1001", "/orders/A1007"]
    gate.refund(dry_run=True)
    assert Comparison.objects.count() == 1


def test_a_lookup_of_its_own_that_hangs_is_given_up_and_is_unknown(gate, shop, settings):
    settings.INTERLOCK_LOOKUP_SECONDS = 120
    shadow(with_a_new_lookup())
    released, answer_to = threading.Event(), shop.answer
    shop.answer = lambda request: (request.path.endswith("A1007") and released.wait(30), answer_to(request))[
        1
    ]
    answer = gate.refund()
    released.set()
    assert (answer["status"], seen(answer).result) == ("awaiting_confirmation", "unknown")


def test_a_shadow_that_crashes_or_rejects_the_call_leaves_the_live_decision_alone(gate, monkeypatch):
    document = refund_desk() | {"scenarios": []}
    document["fields"]["customer_id"]["type"] = "integer"
    shadow(document)
    rejected = gate.refund()
    monkeypatch.setattr(shadowing, "try_under", lambda *_: 1 / 0)
    crashed = gate.refund()
    assert rejected["status"] == crashed["status"] == "awaiting_confirmation"
    assert seen(rejected).change.endswith("Rejects the call as invalid") and seen(crashed).result == "unknown"


def test_what_either_version_calls_sensitive_is_masked(gate, shop):
    shop.data["orders"]["A1001"]["email"] = "maria@example.com"
    document = refund_desk()
    document["fields"]["note"]["sensitive"] = False
    document["fields"]["email"] = {
        "type": "string",
        "from": "state",
        "expr": "order.email",
        "sensitive": True,
    }
    document["actions"]["ACT_REFUND"]["params"].append("email")
    shadow(document)
    answer = gate.decide("refund", {"order_id": "A1001", "note": "flat 9b"})
    assert events(answer["request_id"])[0].data["shadow_params"].keys() >= {"email", "note"}
    assert "maria@" not in database_dump() and "flat 9b" not in database_dump()


def test_disagreements_are_marked_singly_or_by_kind_but_never_unseen(gate, trial, reviewer):
    first, second, third, late = (seen(gate.refund("A1006")) for _ in range(4))
    post(reviewer, trial, "mark", comparison_id=first.pk, right="no")
    assert last_change()["summary"] == f"Marked the shadow of version 2 wrong on request {first.request_id}"
    post(reviewer, trial, "mark", comparison_id=second.pk, alike_up_to=third.pk, right="yes")
    assert list(Comparison.objects.order_by("pk").values_list("right", flat=True)) == [
        False,
        True,
        True,
        None,
    ]
    assert "people marked 1 of its decisions wrong" in words(
        signed_in(reviewer).get(trial.version.url("review"))
    )
    agreed = seen(gate.refund())
    assert "no such disagreement" in post(reviewer, trial, "mark", comparison_id=agreed.pk, right="no")
    assert "valid choice" in post(reviewer, trial, "mark", comparison_id=late.pk, right="maybe")


def test_a_day_is_reviewed_once_when_it_is_over_and_marked_and_not_by_an_editor(
    gate, trial, author, reviewer
):
    answer = gate.refund("A1006")
    assert "not over yet" in post(reviewer, trial, "review", day=timezone.localdate())
    day = days_ago(1, answer)
    assert "no real request" in post(reviewer, trial, "review", day=day - timedelta(days=1))
    assert "First mark each" in post(reviewer, trial, "review", day=day)
    post(author, trial, "mark", comparison_id=seen(answer).pk, right="yes")
    author.memberships.create(agent=trial.agent, role="reviewer")
    assert "someone else must review" in post(author, trial, "review", day=day)
    assert "It has 1 reviewed day" in post(reviewer, trial, "review", day=day)
    assert "already been reviewed" in post(reviewer, trial, "review", day=day)
    assert "its marks can no longer be changed" in post(
        reviewer, trial, "mark", comparison_id=seen(answer).pk, right="no"
    )


@pytest.mark.parametrize("way", ["publish", "start-canary"])
def test_a_version_decides_for_real_only_after_its_reviewed_days(gate, trial, draft, author, reviewer, way):
    Agent.objects.update(shadow_days=2)
    step("submit", draft, author), step("approve", draft, reviewer)
    for lacking in (2, 1):
        assert f"This version needs {lacking} more reviewed day" in step(way, draft, author, **LIMITS)
        post(reviewer, trial, "review", day=days_ago(lacking, gate.refund()))
    step(way, draft, author, **LIMITS)
    trial.refresh_from_db()
    assert (status(draft), trial.promoted, Agent.objects.get().shadow) == ("published", True, None)


def test_the_operator_cannot_publish_past_the_days_in_shadow(desk):
    Agent.objects.update(shadow_days=7)
    with pytest.raises(Refused, match="only what has been reviewed in shadow"):
        publish(with_limit(5))
    assert Version.objects.count() == 1


def test_a_day_counts_once_however_often_the_shadow_was_started(gate, trial, draft, author, reviewer):
    for _ in range(2):
        page = post(reviewer, trial, "review", day=days_ago(1, gate.refund()))
        post(author, trial, "stop")
        trial = start_shadow(version=draft, actor="ada")
    assert "That day now counts" in page and "It has 1 reviewed day" in page


def test_an_edit_stops_the_shadow_and_its_days_no_longer_count(gate, trial, draft, author, reviewer):
    Agent.objects.update(shadow_days=1)
    post(reviewer, trial, "review", day=days_ago(1, gate.refund()))
    change(draft, author, "R4", "when:total", "> 200")
    gate.refund()
    assert Comparison.objects.count() == 1
    step("submit", draft, author), step("approve", draft, reviewer)
    assert "This version needs 1 more reviewed day" in step("publish", draft, author)
    assert "It has 0 reviewed days of the 1" in step("start-shadow", draft, author)


def test_there_is_one_shadow_at_a_time_and_it_ends_with_its_draft(gate, trial, draft, author):
    other = draft_of(with_limit(5))
    assert "The shadow of version 2 is running" in step("start-shadow", other, author)
    discard_draft(version=draft, user=author)
    gate.refund()
    assert not Comparison.objects.exists() and "has already ended" in post(author, trial, "stop")
    assert "Version 3 in shadow" in step("start-shadow", other, author)


def test_disagreements_are_grouped_by_their_rules_with_what_is_needed_to_judge_them(gate, desk, reviewer):
    document = guarded(guarded(refund_desk(), total={"lt": 30}), total={"gte": 100, "lt": 600})
    document["rules"][3] |= {"id": "MID", "name": "Middling"}
    trial = shadow(document)
    small, middling = gate.refund("A1001"), gate.refund("A1004", customer="c2", conversation="other")
    assert seen(small).change == seen(middling).change
    address, client = f"/agents/desk/rollout/shadow/{trial.pk}/", signed_in(reviewer)
    page = words(client.get(address))
    assert "Live Ordinary refund (R5)" in page and "Shadow Middling (MID)" in page
    assert (
        "Total is at least 100 but under 600" in page and "c2 A1004 Order id Status paid Total 135.00" in page
    )
    post(reviewer, trial, "mark", comparison_id=seen(small).pk, alike_up_to=seen(middling).pk, right="yes")
    assert (seen(small).right, seen(middling).right) == (True, None)
    erase(desk, "c2")
    page = words(client.get(address, {"day": timezone.localdate(), "group": seen(middling).pk}))
    assert "A1001" in page and not re.search("c2|A1004|135", page)


def test_a_disagreement_shows_no_value_that_the_record_masks(gate, reviewer):
    documents = refund_desk(), with_limit(100)
    for document in documents:
        document["fields"]["total"]["sensitive"] = True
    publish(documents[0])
    trial = shadow(documents[1])
    gate.refund("A1004", customer="c2")
    page = words(signed_in(reviewer).get(f"/agents/desk/rollout/shadow/{trial.pk}/"))
    assert "Total [masked]" in page and "135" not in page


def test_a_disagreement_is_not_shown_beside_a_rule_that_was_edited_since(gate, trial, draft, author):
    gate.refund("A1006")
    address, client = f"/agents/desk/rollout/shadow/{trial.pk}/", signed_in(author)
    assert "Total is over 100" in words(client.get(address))
    change(draft, author, "R4", "when:total", "> 900")
    assert "Shadow Rule R4, as it was before an edit" in words(client.get(address))
