from playwright.sync_api import expect

from rules_app.examples import start_shop
from tests.agents import connect, person, publish, run_jobs
from tests.assistants.runs.library import FINISH, LIST, READ_BOTH, RULEBOOK, call, following, make_shop
from tests.ui.pages import press, sign_in


def test_a_runs_page_follows_it_live_and_takes_the_confirmation(live_server, new_page, model):
    with start_shop(make_shop()) as server:
        connect("shop", server.url)
        person("bo", publish(RULEBOOK), "administrator")
        model.script(following(LIST, FINISH, call("shred", note_id="plans"), READ_BOTH, FINISH), phrasing=[])
        page = sign_in(new_page(), f"{live_server.url}/agents/desk/runs/", "bo")
        press(page, "Start a run")
        page.get_by_label("Goal").fill("Shred my plans, and read the rest")
        page.get_by_label("User id").fill("u1")
        press(page, "Start")
        expect(page.get_by_text("Working…")).to_be_visible()
        run_jobs()
        expect(page.get_by_text("Read every note first.")).to_be_visible()
        press(page, "Yes, go ahead")
        expect(page.get_by_text("Working…")).to_be_visible()
        run_jobs()
        expect(page.get_by_text("It finished.")).to_be_visible()
        assert [effect.name for effect in server.shop.effects] == ["shred"]
