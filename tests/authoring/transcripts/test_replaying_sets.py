from rules_app.authoring.transcripts import replays
from rules_app.authoring.versions.drafts import copy_version
from rules_app.models import CallVerdict, Job, TranscriptReplay
from tests.agents import run_jobs, signed_in, words
from tests.authoring.transcripts.chats import keep, refund, verdicts
from tests.authoring.versions.steps import change


def four(desk):
    blind = refund("blind")
    del blind["messages"][1:3]
    others = refund("others", who="c2") | {"context": {"customer_id": "c1"}}
    return keep(desk, refund("small"), refund("large", total=600), others, blind)


def replayed(user, version, kept):
    client = signed_in(user)
    client.post(version.url("replay-set", kept.pk))
    run_jobs()
    return lambda query="": client.get(f"{version.url('transcript-set', kept.pk)}?{query}")


def listed(page):
    return [name for _, name, _ in page.context["rows"]]


def test_totals_findings_and_filters(desk, author):
    page = replayed(author, desk.live, four(desk))
    assert page().context["totals"].verdicts == [
        ("allowed", 2),
        ("unconfirmed", 2),
        ("refused", 2),
        ("unknown", 1),
    ]
    assert page("writes=1").context["totals"].verdicts[::2] == [("allowed", 0), ("refused", 1)]
    assert "Refund an order: in 1 call , the agent had never read order" in words(page())
    wanted = {
        "": ["small", "large", "others", "blind"],
        "verdict=unconfirmed": ["small", "large"],
        "verdict=unconfirmed&rule=R4": ["large"],
        "unread=1&tool=refund_order": ["blind"],
        "verdict=allowed&writes=1": [],
        "rule=%00&changed=1": [],
    }
    assert {query: listed(page(query)) for query in wanted} == wanted
    assert page("against=99").status_code == page("against=x").status_code == 404


def test_what_a_draft_changes_is_on_its_page_and_in_its_review(desk, draft, author):
    kept = four(desk)
    change(draft, author, "R2", "when:intent", "track")
    page = replayed(author, draft, kept)
    (changed,) = page().context["standing"].changes
    assert (changed["was"], changed["verdict"], changed["loosens"]) == ("refused", "unconfirmed", True)
    assert listed(page(changed["query"])) == listed(page("changed=1")) == ["others"]
    review = words(signed_in(author).get(draft.url("transcript-changes")))
    assert "1 call is decided differently from version 1" in review and "looser" in review
    assert "Under version 1 it is refused" in words(
        signed_in(author).get(draft.url("transcript", kept.pk, 3))
    )


def test_results_are_not_shown_once_the_draft_is_edited(desk, draft, author):
    change(draft, author, "R4", "when:total", "> 700")
    page = replayed(author, draft, four(desk))
    assert "totals" in page().context
    change(draft, author, "R4", "when:total", "> 10")
    assert "totals" not in page().context and "edited since these were replayed" in words(page())
    assert "have not been replayed" in words(signed_in(author).get(draft.url("transcript-changes")))
    assert "Not replayed yet" in words(signed_in(author).get(draft.url("transcripts")))


def test_a_version_that_decides_alike_has_the_results_at_once(desk, author):
    kept = four(desk)
    replayed(author, desk.live, kept)
    copy = copy_version(source=desk.live, user=author)
    assert "Every call is decided as under version 1" in words(
        signed_in(author).get(copy.url("transcript-changes"))
    )


def test_an_edit_or_a_cancel_stops_the_job_and_no_part_of_the_totals_is_shown(
    desk, draft, author, monkeypatch
):
    monkeypatch.setattr(replays, "BATCH", 1)
    monkeypatch.setattr("rules_app.store.jobs.slices.SLICE_SECONDS", 0)
    kept, client = four(desk), signed_in(author)
    change(draft, author, "R4", "when:total", "> 700")
    client.post(draft.url("replay-transcripts"))
    for job in Job.objects.filter(kind="replay-transcripts"):
        replays.replay_some(job.subject)
    change(draft, author, "R4", "when:total", "> 10")
    page = client.post(desk.live.url("replay-set", kept.pk), {"cancel": ""}, follow=True)
    run_jobs()
    assert (
        "Stopped after 1 of 4 conversations. ada cancelled it." in words(page)
        and "totals" not in page.context
    )
    assert sorted(TranscriptReplay.objects.values_list("status", "done")) == [("cancelled", 1), ("failed", 1)]
    replayed(author, desk.live, kept)
    assert len(verdicts(desk.live)) == 7


def test_a_batch_that_two_processes_replay_counts_once(desk):
    replays.start_replays(transcripts=four(desk), versions=[desk.live], actor="ada")
    for work in [TranscriptReplay.objects.get() for _ in range(2)]:
        replays._step(work)
    assert (TranscriptReplay.objects.get().done, CallVerdict.objects.count()) == (4, 7)


def test_a_context_that_the_version_does_not_accept_is_named(desk, draft, author):
    kept = keep(desk, refund("good"), refund("odd") | {"context": {"customer_id": ["c1"]}})
    assert "leave out 1 conversation, whose context" in words(replayed(author, desk.live, kept)())
    page = words(signed_in(author).get(desk.live.url("transcript", kept.pk, 2)))
    assert "does not accept its context: customer_id" in page and "Please refund order" in page
    review = words(signed_in(author).get(draft.url("transcript-changes")))
    assert "Not compared: 1 conversation" in review and "Every other call is decided" in review
