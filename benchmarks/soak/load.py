"""Sending a steady stream of visits while faults are injected."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import count
from random import Random

from tests.processes import wait_for

from .calls import Caller
from .deployment import Deployment
from .faults import Faults, Named
from .memory import Samples
from .staff import Staff
from .visits import Visit

CLIENTS = 12
# After these seconds a client starts another visit, as the first may be waiting out a dead server's lease.
IMPATIENCE, MOST_VISITS = 2, 4 * CLIENTS
# The share of the requests during which processes are killed. Memory is watched over the rest.
KILLING = 0.4


class Load:
    def __init__(self, site: Deployment, caller: Caller, staff: Staff, seed: int) -> None:
        self.struck: Counter[str] = Counter()
        self.memory = Samples(site.services)
        self._site, self._caller, self._staff, self._seed = site, caller, staff, seed
        self._faults, self._chance = Faults(site, caller.journal, seed), Random(seed)
        self._numbers, self._ended = count(), threading.Event()
        self._threads: list[Future] = []

    def run(self, requests: int, first: Sequence[str], then: Sequence[str]) -> None:
        """Run until `requests` have been answered and every fault has happened. `then` must have no kills."""
        faults = self._faults
        with (
            ThreadPoolExecutor(MOST_VISITS) as rivals,
            ThreadPoolExecutor(MOST_VISITS) as visits,
            ThreadPoolExecutor(CLIENTS + 3) as pool,
        ):
            try:
                self._threads = [pool.submit(self._run_visits, visits, rivals) for _ in range(CLIENTS)]
                self._threads.append(pool.submit(self._staff.settle_until, self._ended))
                self._threads.append(pool.submit(self._keep_troubling, faults.troubles()))
                self._strike(first, KILLING * requests)
                self._threads.append(pool.submit(self._watch_memory))
                self._strike(then, (1 - KILLING) * requests)
                self._wait(lambda: faults.troubles().keys() <= self.struck.keys())
            finally:
                self._ended.set()
        for thread in self._threads:
            thread.result()

    def _strike(self, names: Sequence[str], requests: float) -> None:
        """Inject these faults, spaced by answers and not by time, so that machine speed does not matter."""
        possible = self._faults.possible()
        faults = [(name, possible[name]) for name in names if name in possible]
        self._chance.shuffle(faults)
        journal, gap = self._caller.journal, requests / (len(faults) + 1)
        began = journal.answered
        for number, (name, fault) in enumerate(faults, 1):
            due = max(began + number * gap, journal.answered + gap / 4)
            self._wait(lambda due=due: journal.answered >= due)
            print(f"{time.strftime('%X')}, after {journal.answered:,} answers: {name}", flush=True)
            fault()
            self.struck[name] += 1
        due = max(began + requests, journal.answered + gap / 4)
        self._wait(lambda: journal.answered >= due)

    def _wait(self, condition: Callable[[], bool]) -> None:
        """Wait for the condition. If a background thread has failed, its error is raised here."""
        wait_for(
            lambda: any(thread.done() and thread.result() for thread in self._threads) or condition(), 900
        )

    def _run_visits(self, visits: ThreadPoolExecutor, rivals: ThreadPoolExecutor) -> None:
        slow: set[Future] = set()
        while not self._ended.is_set():
            number = next(self._numbers)
            chance = Random(f"{self._seed}-{number}")
            visit = visits.submit(
                Visit(number, chance, self._caller, self._site.shop, self._staff, rivals).run
            )
            wait([visit], IMPATIENCE if len(slow) < MOST_VISITS / CLIENTS - 1 else None)
            ended, slow = wait({visit, *slow}, 0)
            for visit in ended:
                visit.result()
        for visit in slow:
            visit.result()

    def _keep_troubling(self, troubles: Named) -> None:
        """Keep making the shop and the model slow or broken, alongside the other faults."""
        chance = Random(self._seed)
        while not self._ended.is_set():
            for name in chance.sample(list(troubles), len(troubles)):
                if not self._ended.wait(chance.uniform(1, 3)):
                    troubles[name]()
                    self.struck[name] += 1

    def _watch_memory(self) -> None:
        while not self._ended.is_set():
            self.memory.take(self._caller.journal.answered)
            time.sleep(0.5)
