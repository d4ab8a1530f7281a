"""Finding things on the console's pages."""

from playwright.sync_api import expect

from tests.agents import PASSWORD


def sign_in(page, url, username, password=PASSWORD):
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def click(target):
    """Lets the page that it opens load. Polling by `expect` would hold up that page's scripts."""
    target.click()
    target.page.wait_for_load_state()


def press(page, name):
    click(page.get_by_role("button", name=name, exact=True))


def follow(page, name):
    click(page.get_by_role("link", name=name, exact=True).first)


def row(page, rule):
    return page.locator(f'tbody[data-rule="{rule}"]')


def cell(page, rule, column):
    return row(page, rule).locator(f'td[data-column="{column}"]')


def type_in(page, rule, column, text):
    expect(page.locator("#grid-tally")).to_contain_text("publishing")
    expect(row(page, rule)).to_be_visible()
    if not cell(page, rule, column).count():
        group = page.locator(".group", has=row(page, rule))
        group.get_by_text("Add a column").click()
        group.locator(f'[data-show="{column.removeprefix("when:")}"]').click()
    cell(page, rule, column).click()
    page.keyboard.type(text)
    page.keyboard.press("Enter")
    expect(page.locator("td.saving, #rules[data-loading]")).to_have_count(0)


def expect_order(page, *rules):
    expect(page.locator("tbody.rule td.id")).to_have_text(list(rules))


def fill(page, **inputs):
    for name, value in inputs.items():
        control = page.locator(f"#id_{name}")
        control.evaluate("control => control.closest('details')?.setAttribute('open', '')")
        if control.evaluate("control => control.tagName") == "SELECT":
            control.select_option(value)
        else:
            control.fill(value)


def choose(place, *choices):
    """Each choice is a menu's label and the words of an option, as in "Unit: days"."""
    for choice in choices:
        label, _, words = choice.rpartition(": ")
        place.get_by_label(label, exact=True).select_option(label=words)
        expect(place.locator(".menus[aria-busy]")).to_have_count(0)


def start(page, noun):
    if noun != "connection":
        follow(page, "Definitions")
    follow(page, f"{noun.capitalize()}s")
    press(page, f"New {noun}")


def add(page, noun, **inputs):
    start(page, noun)
    fill(page, **inputs)
    press(page, "Save")
    expect(page.locator("#notices")).to_contain_text("Saved")
