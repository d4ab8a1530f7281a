"""Generated cases are the same on every run. `FUZZ=20` tries 20 times as many, and new ones each time."""

import os

from hypothesis import HealthCheck, Phase, settings

TIMES = int(os.environ.get("FUZZ", "1"))


def seed_hypothesis():
    settings.register_profile(
        "interlock",
        max_examples=100 * TIMES,
        derandomize=TIMES == 1,
        database=None,
        deadline=None,
        print_blob=True,
        suppress_health_check=list(HealthCheck),
    )
    settings.load_profile("interlock")


def cases(count):
    return settings(max_examples=count * TIMES)


def unshrunk_cases(count):
    """For those that cost too much to shrink."""
    return settings(cases(count), phases=[Phase.generate])
