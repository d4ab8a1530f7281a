"""The faults to inject. Each one ends by restarting whatever it stopped."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from random import Random

from tests.processes import wait_for

from .calls import Journal
from .deployment import Deployment
from .model import Model
from .services import Service
from .shop import DEADLINE, CountingShop

Named = dict[str, Callable[[], None]]

KILLS = [
    kill.format(role)
    for role in ("server", "worker")
    for kill in ("SIGKILL to a {}", "SIGTERM to a {}", "SIGKILL to a {}'s children")
]
OUTAGES = ["PostgreSQL crashes", "PostgreSQL restarts", "Redis is killed", "Redis hangs", "the disk is full"]


class Faults:
    def __init__(self, site: Deployment, journal: Journal, seed: int) -> None:
        self._site, self._journal, self._chance = site, journal, Random(seed)

    def possible(self) -> Named:
        named: Named = {}
        for role in ("server", "worker") if self._site.redis else ("server",):
            named[f"SIGKILL to a {role}"] = partial(self._restart, role, Service.kill)
            named[f"SIGTERM to a {role}"] = partial(self._restart, role, Service.terminate)
            named[f"SIGKILL to a {role}'s children"] = partial(self._kill_children, role)
        if self._site.disk:
            return named | {"the disk is full": self._fill_disk}
        return named | {
            "PostgreSQL crashes": partial(self._restart_postgres, "immediate"),
            "PostgreSQL restarts": partial(self._restart_postgres, "fast"),
            "Redis is killed": self._restart_redis,
            "Redis hangs": self._freeze_redis,
        }

    def troubles(self) -> Named:
        return {
            f"a {trouble} {name}": partial(self._trouble, other, trouble)
            for name, other in (("shop", self._site.shop), ("model", self._site.model))
            for trouble in ("slow", "broken")
        }

    def _restart(self, role: str, stop: Callable[[Service], None]) -> None:
        service = self._at_the_worst_moment(role)
        stop(service)
        service.start()
        service.wait_until_up()

    def _kill_children(self, role: str) -> None:
        service = self._at_the_worst_moment(role)
        killed = set(service.children())
        service.kill_children()
        wait_for(lambda: service.process.poll() is not None or set(service.children()) - killed, 300)
        service.wait_until_up()

    def _at_the_worst_moment(self, role: str) -> Service:
        """Return one of the role's services, once the shop has done a write but not yet answered."""
        self._site.shop.catch_a_write(retry=role == "worker")
        return self._chance.choice(self._site.of_role(role))

    def _restart_postgres(self, mode: str) -> None:
        self._site.shop.catch_a_write(retry=False)
        with self._outage():
            self._site.postgres.stop(mode)
            self._wait_for_refusals()
            self._site.postgres.start()

    def _fill_disk(self) -> None:
        (server,) = self._site.services
        with self._outage(), self._site.disk.full(server.children()):
            self._wait_for_refusals()

    def _restart_redis(self) -> None:
        self._site.redis.stop()
        time.sleep(DEADLINE)
        self._site.redis.start()

    def _freeze_redis(self) -> None:
        with self._site.redis.frozen():
            time.sleep(3 * DEADLINE)

    def _trouble(self, other: CountingShop | Model, trouble: str) -> None:
        other.trouble = trouble
        time.sleep(DEADLINE)
        other.trouble = ""

    @contextmanager
    def _outage(self) -> Iterator[None]:
        began = time.time()
        yield
        self._journal.outages.append((began, time.time()))

    def _wait_for_refusals(self) -> None:
        """Wait until a client has seen the outage. An unnoticed fault would prove nothing."""
        exchanges, since = self._journal.exchanges, len(self._journal.exchanges)
        wait_for(lambda: any(exchange.status >= 500 for exchange in exchanges[since:]), 300)
        time.sleep(self._chance.uniform(0.5, DEADLINE))
