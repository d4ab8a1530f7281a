import gc
import os

import pytest
from django.db.backends.base.operations import BaseDatabaseOperations

from audit_app.guards import lifting_and_restoring
from rules_app.authoring.versions.drafts import copy_version
from rules_app.examples import REFUND_DESK, start_shop
from tests.agents import Gate, connect, person, publish, refund_desk
from tests.effort import seed_hypothesis
from tests.language.model_server import ModelServer, words
from tests.processes import installation

seed_hypothesis()

# A test gets its markers from the fixtures that it uses.
MARKERS = {
    "db": ["database"],
    "transactional_db": ["database"],
    "live_server": ["database"],
    "browser": ["browser", "slow"],
    "close_browsers": ["browser", "slow"],
    "visitor": ["browser", "slow"],
    "install": ["database", "processes", "slow"],
    "empty_install": ["database", "processes", "slow"],
    "migrated": ["database", "processes", "slow"],
}


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        markers = {marker for name in item.fixturenames for marker in MARKERS.get(name, ())}
        markers |= {"database"} if item.get_closest_marker("django_db") else set()
        markers |= {"generated"} if item.get_closest_marker("hypothesis") else set()
        markers |= {"slow"} if item.get_closest_marker("sweep") else set()
        for marker in markers:
            item.add_marker(marker)
    result = yield
    # The slow ones start first, so that no process is left with one while the others have finished.
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)
    return result


def pytest_collection_finish():
    """The modules and tests live until the end, so the garbage collector need not keep looking at them."""
    gc.freeze()
    gc.set_threshold(20_000)


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    if skipped and os.environ.get("CI"):
        print(f"\nIn CI a skip is a failure, and {len(skipped)} tests were skipped.")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def flush_past_the_guards():
    """The database refuses to empty the record and published versions, so its triggers step aside."""
    flush = BaseDatabaseOperations.execute_sql_flush

    def unguarded(operations, statements):
        off, on = lifting_and_restoring()
        flush(operations, [*off, *statements, *on])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(BaseDatabaseOperations, "execute_sql_flush", unguarded)
        yield


@pytest.fixture
def shop_server():
    with start_shop(REFUND_DESK.make_shop()) as server:
        yield server


@pytest.fixture
def shop(shop_server):
    return shop_server.shop


@pytest.fixture
def desk(db, shop_server):
    """The refund desk, live, with its shop."""
    connect("shop", shop_server.url)
    return publish(refund_desk())


@pytest.fixture
def gate(desk):
    return Gate(desk)


@pytest.fixture
def model(settings):
    """A scripted model, configured as the environment would. Asked to word a reply, it says nothing."""
    with ModelServer(phrasing=[words("")]) as server:
        settings.INTERLOCK_MODEL = {"base_url": server.url, "api_key": "sk-loopback", "model": "scripted"}
        yield server


@pytest.fixture
def author(desk):
    return person("ada", desk, "author")


@pytest.fixture
def reviewer(desk):
    return person("rex", desk, "reviewer")


@pytest.fixture
def draft(desk, author):
    return copy_version(source=desk.live, user=author)


@pytest.fixture
def empty_install(tmp_path):
    """It has no home or tables yet."""
    with installation(tmp_path / "home") as made:
        yield made


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """Migrating takes seconds, so it is done once and copied."""
    with installation(tmp_path_factory.mktemp("migrated") / "home") as made:
        made.migrate()
        yield made


@pytest.fixture
def install(tmp_path, migrated):
    with installation(tmp_path / "home", copy_of=migrated) as made:
        yield made
