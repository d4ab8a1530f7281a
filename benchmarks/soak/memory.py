"""Each process's resident memory, over the part of the soak in which none is killed."""

import os
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from statistics import median

from .services import Service

# The growth allowed from the second quarter of the samples to the last. The first quarter is warm-up.
MOST_GROWTH = 0.05


class Samples:
    def __init__(self, services: list[Service]) -> None:
        self._services = services
        self.taken: dict[tuple[str, int], list[tuple[int, float]]] = defaultdict(list)

    def take(self, answered: int) -> None:
        for service in self._services:
            children = dict.fromkeys(service.children(), f"{service.role}, child")
            for pid, role in ({service.process.pid: service.role} | children).items():
                with suppress(OSError):
                    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
                    self.taken[role, pid].append((answered, pages * os.sysconf("SC_PAGE_SIZE") / 1e6))

    def quarters(self) -> list[tuple[str, list[float]]]:
        """For each process, its role and its median MB in each quarter of the answers."""
        found = []
        for (role, _), samples in sorted(self.taken.items()):
            first, span = samples[0][0], samples[-1][0] - samples[0][0] + 1
            parts = [[size for at, size in samples if 4 * (at - first) // span == n] for n in range(4)]
            if all(parts):
                found.append((role, [median(part) for part in parts]))
        return found

    def growing(self) -> list[str]:
        return [
            f"a {role} grew from {sizes[1]:.0f} to {sizes[3]:.0f} MB"
            for role, sizes in self.quarters()
            if sizes[3] > (1 + MOST_GROWTH) * sizes[1]
        ]
