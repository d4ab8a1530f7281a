"""Replaying a stream of conversations outside the console, in order, on one core or several."""

import multiprocessing
import os
import secrets
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from threading import Thread
from typing import Any

from django.conf import settings

from rules_app import engine

from .files import BadLine, Transcript
from .replay import Verdict, replay

_WAITING_PER_PROCESS = 8

_worker: dict[str, engine.Rulebook] = {}


@dataclass(frozen=True)
class Finding:
    """A replayed call without its plan, so that it can pass between processes."""

    conversation: str
    call_id: str | None
    tool: str
    verdict: Verdict
    rule: str | None
    reason: str
    is_write: bool

    def to_data(self) -> dict[str, Any]:
        """Its line of `interlock replay --json`."""
        return {name: value for name, value in vars(self).items() if name != "is_write"}


def replay_all(
    rulebook: engine.Rulebook, lines: Iterable[Transcript | BadLine], processes: int = 1
) -> Iterator[list[Finding] | BadLine]:
    """Each line's findings, or why it has none. Only a few lines are read ahead."""
    if processes == 1:
        _configure()
        yield from (_findings(rulebook, line) for line in lines)
        return
    waiting: deque[Future[list[Finding] | BadLine]] = deque()
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(processes, spawn, _start_worker, (rulebook.document,)) as pool:
        for line in lines:
            waiting.append(pool.submit(_work, line))
            if len(waiting) > processes * _WAITING_PER_PROCESS:
                yield waiting.popleft().result()
        yield from (one.result() for one in waiting)


def _findings(rulebook: engine.Rulebook, line: Transcript | BadLine) -> list[Finding] | BadLine:
    if isinstance(line, BadLine):
        return line
    try:
        calls = replay(rulebook, line)
    except engine.InvalidInput as error:
        return BadLine(line.line, str(error))
    return [
        Finding(line.id, one.call.id, one.call.tool, one.verdict, one.rule, one.reason, one.is_write)
        for one in calls
    ]


def _configure() -> None:
    if not settings.configured:
        # A plan's locks and masks are keyed hashes. Nothing is stored here, so any key will do.
        settings.configure(SECRET_KEY=secrets.token_hex())


def _start_worker(document: dict[str, Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    Thread(target=_end_with_parent, daemon=True).start()
    _configure()
    _worker["rulebook"] = engine.build(document)


def _end_with_parent() -> None:
    """A worker whose parent is killed would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work(line: Transcript | BadLine) -> list[Finding] | BadLine:
    return _findings(_worker["rulebook"], line)
