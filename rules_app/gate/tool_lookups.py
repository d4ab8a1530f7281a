"""Lookups through the agent's own read tools. The gate names the calls, and its caller runs them.

Nothing waits in the console: an evaluation that lacks a result is abandoned, and made again from the start
when the caller sends it.
"""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from rules_app import engine
from rules_app.integrations.connections.lookups import LiveLookups
from rules_app.integrations.connections.tool_results import value_of_tool

from .instructions import Data

NEEDS_LOOKUPS = "needs_lookups"


@dataclass(frozen=True)
class ToolResults:
    """What a caller has read: by the id of each call, its `result` or its `error`.

    If they `are_final`, the caller is not asked for more, and a result that is missing is unavailable.
    """

    by_id: Mapping[str, Data] = field(default_factory=dict)
    are_final: bool = False


class LookupsNeeded(Exception):
    """Nothing can be decided until the caller has run `calls`, which are as the API names them.

    `version` is the id of the version that needs them.
    """

    def __init__(self, calls: list[Data], version: int) -> None:
        super().__init__("the caller must run lookups")
        self.calls, self.version = calls, version


class ToolLookups:
    """`World.fetch` for a live call. It answers tools from `results`, and leaves the rest to `others`.

    `results` is None if there is no caller that can run a tool, and such lookups are then unavailable.
    Otherwise a missing result raises `LookupsNeeded`. To save a round trip, that also names the other calls
    which `foresee` makes through the fetch that it is given. `reads` are the declared read tools.
    """

    def __init__(
        self,
        others: LiveLookups,
        results: ToolResults | None,
        version: int,
        foresee: Callable[[engine.World], None],
        reads: Container[str],
    ) -> None:
        self._others, self._results, self._foresee = others, results, foresee
        self._version, self._reads = version, reads
        self._by_id = results.by_id if results else {}

    def __call__(self, calls: Sequence[engine.Call]) -> Sequence[Any]:
        if self._results is None:
            return self._others(calls)
        if not self._results.are_final and (missing := self._missing(calls)):

            def at_hand(later: Sequence[engine.Call]) -> list[Any]:
                missing.extend(self._missing(later))
                known = self._others.answers | self._given(later)
                return [known.get(call, engine.Unavailable("it has not been read")) for call in later]

            self._foresee(engine.World(at_hand))
            raise LookupsNeeded(named(missing, self._reads), self._version)
        answers = self._given(calls)
        if rest := [call for call in calls if call not in answers]:
            answers |= zip(rest, self._others(rest), strict=True)
        self._others.answers |= answers
        return [answers[call] for call in calls]

    def _missing(self, calls: Sequence[engine.Call]) -> list[engine.ToolCall]:
        return [tool for tool in tools_among(calls) if _id_of(tool) not in self._by_id]

    def _given(self, calls: Sequence[engine.Call]) -> dict[engine.Call, Any]:
        answers = {}
        for call in calls:
            if (
                call.tool
                and not call.connection
                and (given := self._by_id.get(_id_of(call.tool))) is not None
            ):
                failed = "error" in given
                value = value_of_tool(call.tool, given["error" if failed else "result"], is_error=failed)
                answers[call] = engine.plain_answer(value)
        return answers


def tools_among(calls: Iterable[engine.Call]) -> list[engine.ToolCall]:
    """The calls that only the agent can make. One that also has a connection is made over that."""
    return [call.tool for call in calls if call.tool and not call.connection]


def tools_called(evaluation: engine.Evaluation) -> list[engine.ToolCall]:
    return tools_among(call for calls in evaluation.facts.calls.values() for call in calls)


def named(tools: Iterable[engine.ToolCall], reads: Container[str]) -> list[Data]:
    """Calls as the API names them, each once. `not_found` has the words that mark an error as a null."""
    calls: dict[str, Data] = {}
    for tool in tools:
        new = {"id": _id_of(tool), "tool": tool.name, "arguments": tool.arguments, "not_found": []}
        words = calls.setdefault(_id_of(tool), new | {"declared": tool.name in reads})["not_found"]
        if tool.not_found and tool.not_found not in words:
            words.append(tool.not_found)
    return list(calls.values())


def asking_for(needed: LookupsNeeded) -> Data:
    """The answer to a call that cannot be decided yet. No request has been made, so it has no id."""
    decision = engine.Decision(None, "reply", None, {}, [], "state_unavailable", []).to_data()
    return {
        "request_id": None,
        "status": NEEDS_LOOKUPS,
        "decision": {key: value for key, value in decision.items() if key != "trace"} | {"tool": None},
        "executions": [],
        "reply": "",
        "expires_at": None,
        "lookups": needed.calls,
    }


def why_unread(evaluation: engine.Evaluation) -> str:
    """For an evaluation with no caller to run tools: why state was unavailable, if that is the cause."""
    if evaluation.decision.reason != "state_unavailable":
        return ""
    names = ", ".join(dict.fromkeys(engine.quote(tool.name) for tool in tools_called(evaluation)))
    return names and (
        f"The rules read state through the agent's own tools ({names}), which Interlock cannot run. "
        "Make the call through the guard or the MCP proxy, or send `lookups` to `decisions` without "
        "`execute`; or else give the lookup a `connection`."
    )


def _id_of(tool: engine.ToolCall) -> str:
    return sha256(engine.dump_json([tool.name, tool.written]).encode()).hexdigest()[:24]
