import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from console.server import one_core

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores on Linux"
)
DECISIONS = "/api/v1/agents/shop/decisions"


def cores():
    return os.sched_getaffinity(0)


def cores_of_a_new_thread():
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(cores).result()


@pytest.fixture
def call(monkeypatch):
    """Answers a request with what `view` gives, always in the same thread."""
    monkeypatch.setattr(one_core, "SECONDS_ON_A_CORE", 3600)
    before, application = threading.getprofile(), one_core.on_one_core(lambda environ, _: environ["view"]())
    with ThreadPoolExecutor(1) as thread:
        yield lambda path, view=cores: thread.submit(
            application, {"PATH_INFO": path, "view": view}, None
        ).result()
    threading.setprofile(before)


def test_the_gates_calls_follow_the_first_to_one_core_and_a_page_may_use_any(call):
    first, second, report = (
        call(DECISIONS),
        call(DECISIONS),
        call("/api/v1/agents/shop/requests/1/executions"),
    )
    assert (first, len(second), report) == (cores(), 1, second)
    assert (call("/agents/shop/decisions"), call(DECISIONS)) == (cores(), second)


def test_a_thread_that_a_call_starts_may_use_any_core(call):
    call(DECISIONS)
    assert call(DECISIONS, lambda: (len(cores()), cores_of_a_new_thread())) == (1, cores())


def test_cores_that_are_taken_from_a_running_server_are_not_used_again(call):
    every = cores()
    call(DECISIONS)
    rest = every - call(DECISIONS)
    os.sched_setaffinity(0, rest)
    try:
        assert [call(DECISIONS), call("/"), call(DECISIONS, cores_of_a_new_thread)] == [rest] * 3
    finally:
        os.sched_setaffinity(0, every)


def test_the_core_is_chosen_again_when_its_time_is_up(call, monkeypatch):
    monkeypatch.setattr(one_core, "SECONDS_ON_A_CORE", 0)
    assert [call(DECISIONS), call(DECISIONS)] == [cores()] * 2


def test_a_system_that_refuses_the_choice_still_answers(call, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "sched_setaffinity", refuse)
    assert [call(DECISIONS), call(DECISIONS)] == [cores()] * 2
