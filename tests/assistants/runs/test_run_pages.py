import pytest

from audit_app.models import Event
from rules_app.authoring.editor.entries import save_entry
from rules_app.authoring.replay.recorded import decisions_of
from rules_app.models import Request, Run
from tests.agents import person, rule_in, run_jobs, signed_in, words
from tests.assistants.runs.library import FINISH, LIST, READ_BOTH, call, following

FORM = {
    "goal": "Tidy <b>up</b>",
    "field:user_id": "u1",
    "max_steps": 9,
    "max_tokens": 9999,
    "max_seconds": 99,
    "max_repeats": 3,
}
SHRED = call("shred", note_id="plans")


@pytest.fixture
def boss(desk):
    return signed_in(person("bo", desk, "administrator"))


def start(client, url, model, *steps):
    model.script(following(*steps), phrasing=[])
    page = client.post(url, FORM)["Location"]
    run_jobs()
    return page


def test_only_whoever_started_a_run_confirms_its_actions(boss, desk, model, shop):
    page = start(boss, "/agents/desk/runs/new/", model, LIST, SHRED, READ_BOTH, FINISH)
    other, answer = (
        signed_in(person("al", desk, "administrator")),
        f"{page}requests/{Request.objects.latest('created_at').pk}/",
    )
    assert "Waiting for bo to confirm" in words(other.get(page))
    assert "Only the person who started" in words(other.post(answer, {"answer": "yes"}, follow=True))
    assert ("Please confirm: Shred" in words(boss.get(page)), shop.effects) == (True, [])
    held = words(boss.get(page))
    assert held.index("Yes, go ahead") < held.index("Tidy <b>up</b>")
    assert "Shred Note id plans" in held and "note_id" not in held.partition("Tidy")[0]
    assert [f'href="{page}"' in client.get("/inbox/").text for client in (boss, other)] == [True, False]
    boss.post(answer, {"answer": "yes"})
    run_jobs()
    assert page not in boss.get("/inbox/").text
    shown = words(boss.get(page))
    assert all(
        text in shown
        for text in ("Tidy <b>up</b>", "It finished.", "Model requests 8", "Tool calls 5", "Read (3)")
    )
    assert ("07700900123" not in shown, len(shop.effects)) == (True, 1)
    assert "finished" in words(boss.get("/agents/desk/runs/"))


def test_a_requests_timeline_leads_to_its_run(boss, model):
    page = start(boss, "/agents/desk/runs/new/", model, LIST, READ_BOTH, FINISH)
    timeline = boss.get(f"/audit/requests/{Request.objects.earliest('created_at').pk}/")
    assert (page in timeline.text, "The next thing." in words(timeline)) == (True, True)


def test_every_action_of_a_run_replays_to_its_decision(drive, desk):
    drive(LIST, FINISH, READ_BOTH, call("send_mail", text="Hi"), FINISH)
    recorded = list(decisions_of(desk, Request.objects.values_list("pk", flat=True)))
    assert len(recorded) == 6
    assert all(one.rulebook.evaluate(one.situation).decision == one.decision for one in recorded)


def test_a_simulation_reads_live_state_under_the_drafts_rules_and_does_nothing(draft, author, model, shop):
    rule = rule_in(draft, "private")
    data = rule.data | {"params": {"content": "The draft says no."}}
    save_entry(version=draft, user=author, section="rules", name="private", data=data, entry_id=rule.pk)
    draft.refresh_from_db()
    before, client = Event.objects.count(), signed_in(author)
    steps = (
        LIST,
        [SHRED, call("send_mail", text="A")],
        FINISH,
        READ_BOTH,
        call("send_mail", text="B"),
        FINISH,
    )
    shown = words(client.get(start(client, draft.url("simulate-run"), model, *steps)))
    assert "It would wait for confirmation. It was only simulated." in shown
    assert all(
        text in shown
        for text in ("Read every note first.", "Buy milk.", "The draft says no.", "It finished.")
    )
    assert "07700900123" not in shown
    assert (shop.effects, Request.objects.count(), Event.objects.count()) == ([], 0, before)


def test_a_wrong_form_starts_nothing(boss):
    assert "No model is configured" in words(boss.post("/agents/desk/runs/new/", FORM))
    assert "less than or equal to 200" in words(
        boss.post("/agents/desk/runs/new/", FORM | {"max_steps": 999})
    )
    assert not Run.objects.exists()


def test_the_list_shows_each_goal_masked_and_a_simulated_one_only_to_those_who_may_open_it(
    boss, desk, draft, model
):
    model.script(following(LIST, READ_BOTH, FINISH), phrasing=[])
    boss.post("/agents/desk/runs/new/", FORM | {"goal": "Ring 07700900123 about it"})
    boss.post(draft.url("simulate-run"), FORM | {"goal": "Only pretend"})
    run_jobs()
    assert "Only pretend" in words(boss.get("/agents/desk/runs/"))
    listed = words(signed_in(person("vi", desk, "viewer")).get("/agents/desk/runs/"))
    assert [text in listed for text in ("about it", "07700900123", "Only pretend")] == [True, False, False]
