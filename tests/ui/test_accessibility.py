"""axe-core and a phone's width, over every page that the routes lead to."""

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.showroom import Showroom
from tests.ui.pages import sign_in

EVERY_RULE = {"resultTypes": ["violations"]}
# Only colours differ between the two schemes.
COLOUR_RULES = EVERY_RULE | {"runOnly": ["color-contrast", "link-in-text-block"]}
STILL_LOADING = '.htmx-request, #findings[aria-busy], [hx-trigger="load"]:has([aria-busy])'


def serious_faults(page):
    expect(page.locator(STILL_LOADING)).to_have_count(0)
    page.evaluate("document.querySelectorAll('main details:not(.dropdown)').forEach(one => one.open = true)")
    page.evaluate(Axe().axe_script)
    for scheme, options in (("light", EVERY_RULE), ("dark", COLOUR_RULES)):
        page.emulate_media(color_scheme=scheme)
        violations = page.evaluate("async options => (await axe.run(options)).violations", options)
        for one in violations:
            if one["impact"] in ("serious", "critical"):
                yield f"{page.url}, {scheme}: {one['id']} in {one['nodes'][0]['html'][:200]}"
    page.emulate_media(color_scheme="light")


def faults_on_a_phone(page):
    usual = page.viewport_size
    page.set_viewport_size({"width": 390, "height": 800})
    if page.evaluate("document.documentElement.scrollWidth") > 390:
        yield f"{page.url}: wider than a phone"
    if page.evaluate("[...document.querySelectorAll('.tabs')].some(row => row.offsetHeight > 60)"):
        yield f"{page.url}: its tabs wrap on a phone"
    page.set_viewport_size(usual)


def test_pages_fit_a_phone_and_axe_finds_nothing_serious_in_light_or_dark(live_server, new_page, shop_server):
    showroom = Showroom(shop_server)
    showroom.add_rows()
    # With less motion, Pico changes its colours at once.
    page, pages = new_page(reduced_motion="reduce"), showroom.pages()
    page.goto(live_server.url)
    faults = [*serious_faults(page)]
    sign_in(page, live_server.url, "root")
    for address in (*pages, "/no-such-page/"):
        page.goto(live_server.url + address)
        if "/v/" not in address:  # A version's editor is for a wide screen.
            faults += faults_on_a_phone(page)
        faults += serious_faults(page)
    assert len(pages) > 80
    assert not faults, "\n".join(faults)

    page.locator("h1").evaluate("heading => heading.style.color = 'light-dark(black, #222)'")
    assert [fault.split(", ")[1].split(" in ")[0] for fault in serious_faults(page)] == [
        "dark: color-contrast"
    ]
