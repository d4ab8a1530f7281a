import re

import pytest
from playwright.sync_api import expect

from rules_app import engine
from rules_app.examples import RETAIL
from tests.agents import publish, run_jobs
from tests.authoring.transcripts.chats import EXAMPLE
from tests.ui.pages import click, follow, press, sign_in, type_in


@pytest.fixture
def desk(db):
    return publish(engine.load(RETAIL.rulebook).document)


def test_transcripts_are_uploaded_read_saved_as_a_scenario_and_compared_in_review(
    live_server, new_page, author
):
    page = sign_in(new_page(), live_server.url + "/agents/desk/v/1/simulator/", "ada")
    follow(page, "Transcripts")
    page.get_by_label("File").set_input_files(EXAMPLE)
    page.get_by_label("Name").fill("Last week")
    press(page, "Upload and replay")
    expect(page.locator("#replay-progress")).to_contain_text("0 of 9 conversations")
    run_jobs()
    expect(page.locator(".finding")).to_contain_text("never read order")

    follow(page, "R17 Refund to another method")
    expect(page).to_have_url(re.compile("rule=R17"))
    follow(page, "Return items")
    call = page.locator(".call:target")
    expect(call.locator("tbody.matched")).to_have_attribute("data-rule", "R17")
    expect(page.locator(".dialogue")).to_contain_text("My email is [masked:")
    call.get_by_text("The whole table").click()
    expect(call.locator('.whole tbody[data-rule="R16"]')).to_have_class(re.compile("missed"))
    click(call.get_by_role("button", name="Save as a scenario in a new draft"))
    expect(page.locator("#notices")).to_contain_text("in a new draft, version 2")

    follow(page, "Rules")
    type_in(page, "R22", "when:reason", "no longer needed, ordered by mistake, found it cheaper elsewhere")
    follow(page, "Review")
    expect(page.get_by_text("and none fails")).to_be_visible()
    press(page, "Replay the transcripts")
    expect(page.locator("#transcript-changes")).to_contain_text("0 of 9 conversations")
    run_jobs()
    expect(page.locator("#transcript-changes")).to_contain_text("looser")
    follow(page, "1 call")
    expect(page.locator(".conversations tbody th")).to_have_text(["cancel-for-a-better-price"])
    press(page, "Delete")
    expect(page.get_by_text("There are no transcripts yet")).to_be_visible()
