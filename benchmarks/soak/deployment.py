"""Starting and stopping everything that the soak runs against, on loopback."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from console.startup.database import prepare
from rules_app import engine
from rules_app.examples import start_shop
from tests.processes import Install, Redis

from .calls import AGENT
from .disk import Disk
from .model import Model
from .postgres import Postgres
from .services import Service
from .shop import DEADLINE, CountingShop

RULEBOOK = Path(__file__).with_name("rulebook.yaml")
_SETTINGS = ("INTERLOCK_", "OPENAI_", "CELERY_", "EMAIL_", "DATABASE_URL")


@dataclass
class Deployment:
    """The running services. There is either `postgres` and `redis`, or SQLite on `disk`."""

    shop: CountingShop
    model: Model
    install: Install = field(init=False)
    key: str = ""
    cookies: dict[str, str] = field(default_factory=dict)
    services: list[Service] = field(default_factory=list)
    postgres: Postgres | None = None
    redis: Redis | None = None
    disk: Disk | None = None

    def of_role(self, role: str) -> list[Service]:
        return [service for service in self.services if service.role == role]


@contextmanager
def deployed(database: str, directory: Path, seed: int) -> Iterator[Deployment]:
    """Start a deployment. Django in this process uses the same database, for the checks."""
    for name in [name for name in os.environ if name.startswith(_SETTINGS)]:
        del os.environ[name]
    with ExitStack() as stack:
        site, roles = Deployment(CountingShop(seed), stack.enter_context(Model(seed))), ["server"]
        if database == "postgresql":
            site.postgres, site.redis = stack.enter_context(Postgres()), stack.enter_context(Redis())
            os.environ.update(DATABASE_URL=site.postgres.url, CELERY_BROKER_URL=site.redis.url)
            roles = ["server", "server", "worker", "worker", "scheduler"]
        else:
            site.disk = stack.enter_context(Disk(directory / "home"))
        os.environ.update(
            {f"INTERLOCK_{what}_SECONDS": str(DEADLINE) for what in ("LOOKUP", "ACTION", "TURN")}
        )
        os.environ.update(INTERLOCK_HOME=str(directory / "home"), INTERLOCK_KEY_RATE="1e9")
        os.environ.update(INTERLOCK_MODEL="scripted", OPENAI_BASE_URL=site.model.url)
        site.install = Install(directory / "home")
        stack.callback(site.install.kill_all)
        prepare()
        site.key, site.cookies = open_agent(stack.enter_context(start_shop(site.shop)).url)
        site.services = [Service(site.install, role) for role in roles]
        for service in site.services:
            service.start()
        for service in site.services:
            service.wait_until_up()
        yield site


def open_agent(shop_url: str) -> tuple[str, dict[str, str]]:
    """The agent's key, and the cookies of an approver who is signed in."""
    from tests.agents import Gate, connect, person, publish, signed_in

    connect("shop", shop_url)
    agent = publish(engine.load(RULEBOOK).document, AGENT)
    session = signed_in(person("approver", agent, "approver")).cookies["sessionid"].value
    return Gate(agent).key, {"sessionid": session, "csrftoken": secrets.token_hex(16)}
