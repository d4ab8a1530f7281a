import pytest
from django.urls import reverse

from console.operations.rotation import reencrypt
from rules_app import engine
from rules_app.assistants.browser import chromium
from rules_app.assistants.browser.services import (
    allowlist_of,
    check_origin,
    open_web_shop,
    remove_origin,
    save_secret,
)
from rules_app.errors import Refused
from rules_app.examples import web_shop
from rules_app.models import Browser, Run, Screenshot
from rules_app.models.encryption import decrypt, encrypt
from tests.agents import connect, database_dump, last_change, person, run_jobs, signed_in, words

PAGE = "/agents/desk/browser/"


def test_an_origin_is_stored_as_a_browser_spells_it():
    given = ["HTTPS://Shop.Example.com:443/", " http://[::1]:8080", "https://bücher.example"]
    stored = ["https://shop.example.com", "http://[::1]:8080", "https://xn--bcher-kva.example"]
    assert [check_origin(text) for text in given] == stored


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a.example",
        "https://*.example",
        "https://a.example/b",
        "file:///",
        "http://a:b@c",
        "http://a:99999",
        "http://a\0",
    ],
)
def test_what_is_not_an_origin_is_refused(text):
    with pytest.raises(Refused, match="is not an origin"):
        check_origin(text)


def test_origins_and_secrets_are_set_on_a_page_and_logged_without_the_value(desk, tea_shop):
    root, origin = signed_in(person("root", is_superuser=True)), "https://shop.example"
    root.post(reverse("allow-origin", args=["desk"]), {"origin": f"{origin}/"})
    assert last_change()["summary"] == f"Let the browser reach {origin}"
    secret = {"name": "login", "value": "hunter22", "origins": [origin]}
    assert "4 to 500 characters" in words(root.post(PAGE, secret | {"value": "abc"}))
    assert "hunter22" not in root.post(PAGE, secret | {"origins": ["https://other.example"]}).text
    assert "hunter22" not in root.post(PAGE, secret, follow=True).text + database_dump()
    assert last_change()["summary"] == "Stored the browser's secret login"
    assert allowlist_of(desk.pk).secrets["login"].origins == {origin}
    for gone in ({"origin": origin}, {"secret": "login"}, {"origin": "\0"}):
        root.post(reverse("remove-from-browser", args=["desk"]), gone)
    assert (allowlist_of(desk.pk).origins, allowlist_of(desk.pk).secrets) == ({tea_shop.url}, {})


@pytest.mark.parametrize("lacking", ["Playwright is not installed", "INTERLOCK_CHROMIUM is", "No origin is"])
def test_a_run_that_cannot_have_a_browser_ends_and_says_why(desk, gate, model, monkeypatch, lacking):
    if "Playwright" in lacking:
        monkeypatch.setattr(chromium, "find_spec", lambda name: None)
    elif "CHROMIUM" in lacking:
        monkeypatch.setenv("INTERLOCK_CHROMIUM", "no-such-program")
    else:
        desk.origins.all().delete()
    started = gate.ok("runs", {"goal": "Order a kettle"})
    run_jobs()
    run = gate.ok(f"runs/{started['run_id']}")
    assert (run["ending"], run["detail"].startswith(lacking), model.requests) == ("failed", True, [])


def test_outside_a_run_there_is_no_browser_and_no_connection_can_stand_in(gate, tea_shop):
    assert (
        gate.decide("open", {"url": tea_shop.url}, execute=True)["decision"]["reason"] == "state_unavailable"
    )
    with pytest.raises(Refused, match="built in"):
        connect("browser", tea_shop.url)


def test_the_demo_origin_follows_its_shop_until_someone_removes_it(desk):
    with (
        open_web_shop(actor="operator", agent=desk, is_new=True),
        open_web_shop(actor="operator", agent=desk, is_new=False) as moved,
    ):
        assert desk.origins.get(demo=True).origin == moved.url
    remove_origin(actor="root", agent=desk, origin=moved.url)
    assert open_web_shop(actor="operator", agent=desk, is_new=False) is None


def test_the_example_s_scenarios_pass():
    assert [result.failures for result in engine.load(web_shop.RULEBOOK).run_scenarios()] == [[], [], []]


def test_screenshots_cookies_and_secrets_outlast_a_change_of_key(desk, gate, tea_shop, settings):
    gate.ok("runs", {"goal": "Order a kettle", "drive": False, "conversation_id": "chat"})
    save_secret(actor="operator", agent=desk, name="login", value="hunter22", origins=[tea_shop.url])
    Browser.objects.create(run=Run.objects.get(), encrypted=encrypt("cookies"))
    Screenshot.objects.create(run=Run.objects.get(), step=1, encrypted=encrypt("picture"))
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "another key", [settings.SECRET_KEY]
    reencrypt(actor="operator")
    settings.SECRET_KEY_FALLBACKS = []
    assert [decrypt(model.objects.get().encrypted) for model in (Browser, Screenshot)] == [
        "cookies",
        "picture",
    ]
    assert allowlist_of(desk.pk).secrets["login"].value == "hunter22"
