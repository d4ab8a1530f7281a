from uuid import uuid4

from playwright.sync_api import expect

from rules_app import engine
from rules_app.authoring.review import services as review
from rules_app.authoring.review.publication import publish_version
from rules_app.examples import EXPENSES, start_shop
from rules_app.models import Agent
from rules_app.oversight.inbox.staff_requests import FIELD, RequestForm, submit_form
from rules_app.oversight.inbox.verdicts import give_verdict
from rules_app.store.versions import rulebook_of
from tests.agents import connect, person, publish, run_jobs
from tests.ui.pages import expect_order, follow, press, sign_in


def claim(user, amount, receipt="yes"):
    agent = Agent.objects.get(slug="expenses")
    fields = {"category": "travel", "amount": amount, "receipt": receipt}
    data = {"text": "A train ticket", "token": uuid4()} | {
        FIELD + name: value for name, value in fields.items()
    }
    form = RequestForm(data, rulebook_of(agent.live).catalog)
    assert form.is_valid()
    return submit_form(agent=agent, user=user, form=form)


def test_repeated_approvals_of_expenses_become_a_published_rule(live_server, new_page):
    with start_shop(EXPENSES.make_shop()) as payroll:
        connect("payroll", payroll.url)
        agent = publish(engine.load(EXPENSES.rulebook).document, "expenses")
        sam, ann = person("sam"), person("ann", agent, "approver")
        ada, rex = person("ada", agent, "author"), person("rex", agent, "reviewer")
        for amount in range(30, 100, 5):
            held = claim(sam, amount)
            run_jobs()
            give_verdict(request_id=held["request_id"], user=ann, answer="approve", explanation="")
        run_jobs()

        page = sign_in(new_page(), f"{live_server.url}/agents/expenses/", "ada")
        follow(page, "Adviser")
        expect(page.get_by_role("img", name="Agreement over time")).to_be_visible()
        for said in ("from 30 to 95", "14 approvals", "came from one requester"):
            expect(page.locator("main")).to_contain_text(said)
        press(page, "Open a draft")
        expect_order(page, "E1", "E2", "E3", "R1", "E4")
        assert claim(sam, 60)["status"] == "awaiting_approval"

        draft = agent.versions.get(number=2)
        review.submit(version=draft, user=ada, note="From the adviser.")
        review.approve(version=draft, user=rex, revision=str(draft.revision))
        publish_version(version=draft, actor="ada", revision=str(draft.revision))
        assert claim(sam, 60)["status"] == "succeeded"
        assert {claim(sam, 96)["status"], claim(sam, 60, "no")["status"]} == {"awaiting_approval"}
