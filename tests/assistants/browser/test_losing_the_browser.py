"""An outside agent takes the steps here, so that the test can act between them."""

import threading

import pytest

from rules_app import engine
from rules_app.assistants.browser import browser_thread
from rules_app.assistants.browser.services import allow_origin, remove_origin
from rules_app.examples import web_shop
from rules_app.models import Browser
from tests.agents import at_once, publish, run_jobs
from tests.assistants.browser.sites import Site, number_of

FORM = "<form method=post action=/orders><p id=price>£5</p><button>Buy</button></form>"


@pytest.fixture
def site(close_browsers, desk):
    with Site() as made:
        allow_origin(actor="operator", agent=desk, origin=made.url)
        yield made


@pytest.fixture
def step(gate, site):
    run = gate.ok("runs", {"goal": "Buy it", "drive": False, "conversation_id": "chat"})
    return lambda intent, **entities: gate.decide(intent, entities, run_id=run["run_id"], execute=True)


def hold_the_order(step, site):
    page = step("open", url=site.url)["executions"][0]["result"]["page"]
    held = step("click", element=number_of(page, "Buy"))
    assert held["status"] == "awaiting_confirmation"
    return held


def test_a_page_that_changes_during_a_hold_makes_it_stale(gate, site, step):
    raise_it, raised = threading.Event(), threading.Event()
    script = "fetch('/news').then(() => { price.textContent = '£6'; fetch('/done') })"
    site.pages = {
        "/": f"{FORM}<script>{script}</script>",
        "/news": lambda _: raise_it.wait(120) and "",
        "/done": lambda _: raised.set() or "",
    }
    held = hold_the_order(step, site)
    raise_it.set()
    assert raised.wait(60)
    assert (gate.confirm(held)["status"], site.writes) == ("stale", [])


def test_an_origin_that_is_removed_during_a_hold_is_not_used_again(gate, desk, site, step):
    site.pages["/"] = FORM
    held = hold_the_order(step, site)
    remove_origin(actor="operator", agent=desk, origin=site.url)
    assert (gate.confirm(held)["status"], site.writes) == ("stale", [])


def test_a_click_whose_browser_is_lost_is_unknown_and_is_not_repeated_even_if_idempotent(gate, site, step):
    document = engine.load(web_shop.RULEBOOK).document
    document["actions"]["ACT_ORDER"]["idempotent"] = True
    publish(document)
    answer = threading.Event()

    def lose_it(handler):
        at_once(1, lambda _: Browser.objects.update(lease=None, lease_ends=None, slot=None))
        return answer.wait(120) and ""

    site.pages = {"/": (200, {"Set-Cookie": "who=me"}, FORM), "/orders": lose_it}
    held = hold_the_order(step, site)
    assert gate.confirm(held)["status"] == "unknown"
    answer.set()
    site.pages["/"] = lambda handler: FORM + handler.headers.get("Cookie", "")
    run_jobs()
    assert (gate.get(held)["status"], len(site.writes)) == ("unknown", 1)
    assert "who=me" in step("read")["executions"][0]["result"]["text"]


def test_a_page_that_hangs_costs_its_browser_and_not_the_run(site, step, settings):
    site.pages["/"] = '<button onclick="for (;;);">Spin</button>'
    page = step("open", url=site.url)["executions"][0]["result"]["page"]
    (thread,) = [one for one in threading.enumerate() if one.name == browser_thread.THREAD]
    settings.INTERLOCK_ACTION_SECONDS = 2
    assert step("click", element=number_of(page, "Spin"))["status"] == "failed"
    thread.join(45)
    assert not thread.is_alive()
    settings.INTERLOCK_ACTION_SECONDS = 60
    assert step("open", url=f"{site.url}/search")["status"] == "succeeded"
