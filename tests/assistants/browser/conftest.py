import threading

import pytest

from rules_app import engine
from rules_app.assistants.browser import browser_thread
from rules_app.assistants.browser.allowlist import Allowlist
from rules_app.assistants.browser.chromium import what_is_missing
from rules_app.assistants.browser.services import allow_origin
from rules_app.examples import web_shop
from rules_app.examples.web_shop.shop import WebShop
from rules_app.models import Browser
from tests.agents import publish
from tests.assistants.browser.sites import Site
from tests.assistants.browser.visitors import Visitor


@pytest.fixture
def close_browsers(transactional_db, settings):
    """Closes every browser as if its process had ended, now and after the test."""
    if missing := what_is_missing():
        pytest.skip(missing)
    settings.INTERLOCK_ACTION_SECONDS = 60

    def close():
        Browser.objects.update(lease=None, lease_ends=None, slot=None)
        for thread in threading.enumerate():
            if thread.name == browser_thread.THREAD:
                thread.join(60)

    yield close
    close()


@pytest.fixture
def tea_shop():
    with WebShop() as shop:
        yield shop


@pytest.fixture
def desk(db, tea_shop):
    agent = publish(engine.load(web_shop.RULEBOOK).document)
    allow_origin(actor="operator", agent=agent, origin=tea_shop.url)
    return agent


@pytest.fixture
def elsewhere():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def visitor():
    if missing := what_is_missing():
        pytest.skip(missing)
    one = Visitor()
    one.within(one.session.start)
    yield one
    one.within(one.session.close)
    one.thread.shutdown()


@pytest.fixture
def site():
    with Site() as made:
        yield made


@pytest.fixture
def web(visitor, site):
    visitor.site, visitor.session.allowlist = site, Allowlist(frozenset([site.url]), {})
    return visitor
