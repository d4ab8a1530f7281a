"""Giving a guarded function the answers to its own LangGraph interrupts, and no others.

LangGraph runs a resumed node from its start, and matches answers to interrupts by their order. The guard
skips the calls that have finished, which would shift that order. So a paused function's answers are saved
after a label at the end of the node's list, and are taken out again when its call is resumed.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from typing import Any

from .functions import is_langgraph

# LangGraph has no public way to reach a node's answers.
_SCRATCHPAD, _SEND, _RESUME = "__pregel_scratchpad", "__pregel_send", "__resume__"


class Interrupts:
    """The interrupts of one call, for as long as it is handled. Outside a graph's node this does nothing."""

    def __init__(self, call: str) -> None:
        self._label = f"interlock call {call} "
        self._current: Any = getattr(
            sys.modules.get("langchain_core.runnables.config"), "var_child_runnable_config", None
        )
        self._config = (self._current and self._current.get()) or {}
        self._node = self._config.get("configurable", {}).get(_SCRATCHPAD)
        self._saved: list[Any] = []

    def __enter__(self) -> "Interrupts":
        answers = self._node.resume if self._node else []
        for place, answer in enumerate(answers):
            if isinstance(answer, str) and answer.startswith(self._label):
                self._saved = answers[place:]
                del answers[place:]
                break
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._saved and not (isinstance(error, Exception) and is_langgraph(error, "GraphInterrupt")):
            # If the call could no longer run, its answer is unused, and must not go to the next interrupt.
            self._node.get_null_resume(True)
            self._save(self._node.resume)

    @contextmanager
    def of_step(self, request_id: str, step: int | None) -> Iterator[None]:
        """Within this, `interrupt()` sees only the answers that were given to this step of the request."""
        if not self._node:
            yield
            return
        label, before = f"{self._label}{request_id} {step}", list(self._node.resume)
        is_resumed = self._saved[:1] == [label]
        own = replace(
            self._node,
            resume=before + (self._saved if is_resumed else [label]),
            interrupt_counter=count(len(before) + 1).__next__,
            get_null_resume=self._node.get_null_resume if is_resumed else lambda consume=False: None,
        )
        configurable = self._config["configurable"] | {_SCRATCHPAD: own}
        token = self._current.set(self._config | {"configurable": configurable})
        try:
            yield
        except Exception as error:
            if is_langgraph(error, "GraphInterrupt"):
                self._save(own.resume)
            raise
        finally:
            self._current.reset(token)

    def _save(self, answers: list[Any]) -> None:
        self._config["configurable"][_SEND]([(_RESUME, answers)])
