"""The example, on a site that cancels an order at any request for `/orders/1/cancel`."""

import pytest

from rules_app import engine
from rules_app.assistants.browser.services import allow_origin
from rules_app.examples import web_shop
from tests.agents import run_jobs
from tests.assistants.browser.sites import Site, on
from tests.assistants.runs.library import call, following

CANCEL = "/orders/1/cancel"


@pytest.fixture(scope="module")
def rulebook():
    return engine.load(web_shop.RULEBOOK)


@pytest.mark.parametrize(
    ("path", "query", "outcome"),
    [
        ("/", "", "execute"),
        ("/search", "q=blue kettle", "execute"),
        ("/products/kettle", "", "execute"),
        ("/orders/1", "", "execute"),
        (CANCEL, "", "hold"),
        ("/orders/1", "do=cancel", "hold"),
        ("/search", "q=a&cancel=1", "hold"),
        ("/products/kettle/buy", "", "hold"),
        ("/logout", "", "hold"),
    ],
)
def test_only_a_page_that_is_known_to_be_harmless_is_loaded_freely(rulebook, path, query, outcome):
    address = {"url": f"http://shop{path}?{query}", "path": path, "query": query, "allowed": True}
    link = {"label": "More", "role": "link", "submits": False, "method": "get", "fingerprint": "f"}
    lines = [
        {"intent": "open", "entities": {"url": address["url"]}, "state": {"address": address}},
        {"intent": "click", "entities": {"element": 1}, "state": {"found": link | {"target": address}}},
    ]
    assert [rulebook.evaluate(rulebook.situation(line)).decision.outcome for line in lines] == [outcome] * 2


def test_a_question_names_an_element_by_its_words_and_not_by_its_number(rulebook):
    target = {"url": "http://shop/x", "path": "/x", "query": "", "allowed": True}
    found = {"label": "More", "role": "link", "submits": False, "method": "get", "fingerprint": "f"}
    line = {"intent": "click", "entities": {"element": 11}, "state": {"found": found | {"target": target}}}
    reply = rulebook.evaluate(rulebook.situation(line)).reply
    assert reply == "Shall I click “More”? It leads to http://shop/x, and the site may act on that."


@pytest.fixture
def site(desk, close_browsers):
    with Site() as made:
        allow_origin(actor="operator", agent=desk, origin=made.url)
        yield made


def drive(gate, model, site, *steps):
    model.script(following(call("open", url=site.url), *steps, call("finish", summary="Done.")), phrasing=[])
    run = gate.ok("runs", {"goal": "Look at my order"})
    run_jobs()
    return gate.ok(f"runs/{run['run_id']}")


@pytest.mark.parametrize(
    "element",
    [f"<a href={CANCEL}>Cancel order</a>", f"""<button onclick="fetch('{CANCEL}')">Cancel order</button>"""],
)
def test_cancelling_waits_for_a_yes_and_is_then_done_once(gate, model, site, element):
    site.pages["/"] = f"<input aria-label=Why>{element}"
    held = drive(gate, model, site, on(("type", "Why", {"text": "Late"}), ("click", "Cancel order")))[
        "waiting"
    ]
    assert ("“Cancel order”" in held["reply"], CANCEL in site.paths) == (True, False)
    assert (gate.confirm(held)["status"], site.paths.count(CANCEL)) == ("succeeded", 1)


def test_no_script_sends_a_get_on_a_free_action_and_the_next_page_works_as_usual(gate, model, site):
    site.pages["/"] = f"""<button onclick="location = '{CANCEL}'">One</button>
        <button onclick="new Image().src = '{CANCEL}'; setTimeout(() => fetch('{CANCEL}'), 700)">Two</button>
        <select aria-label=Three onchange="fetch('{CANCEL}')"><option>Keep<option>Drop</select>
        <a href=/products/a onclick="location = '{CANCEL}'; return false">Four</a>
        <a href=/products/moved onclick="fetch('{CANCEL}')">Five</a>"""
    site.pages["/products/moved"] = (302, {"Location": "/products/b"}, "")
    site.pages["/products/b"] = "<script>fetch('/stock')</script>"
    actions = [("click", "One"), ("click", "Two"), ("select", "Three", {"option": "Drop"})]
    run = drive(gate, model, site, *map(on, [*actions, ("click", "Four"), ("click", "Five")]))
    statuses = [step["actions"][0]["status"] for step in run["steps"][1:-1]]
    assert statuses == ["failed", "succeeded", "succeeded", "failed", "succeeded"]
    assert (CANCEL in site.paths, "/stock" in site.paths) == (False, True)
