"""Runs MCP's official conformance suite on a server, directly and then through `interlock mcp`.

    python benchmarks/mcp_conformance.py

It needs Node.js 22 or later, and `npm ci` in tests/mcp/node. The gate enforces rules that allow every tool.
It exits with 1 if a scenario that passes directly fails through the proxy to the same server.
"""

import argparse
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx2
import uvicorn
import yaml
from mcp_fixture import ARGUMENTS, TOOLS
from serving import free_port, served
from starlette.requests import Request
from starlette.responses import StreamingResponse

from rules_app import engine

HERE = Path(__file__).resolve().parent
SUITE = HERE.parent / "tests/mcp/node/node_modules/@modelcontextprotocol/conformance"
FIXTURE = [sys.executable, str(HERE / "mcp_fixture.py")]
INTERLOCK = str(Path(sys.executable).with_name("interlock"))
OTHER_STYLE = {"2025-11-25": "modern", "2026-07-28": "legacy"}


def rulebook() -> engine.Rulebook:
    def action(tool):
        return {"level": "none", "tool": tool, "params": [ARGUMENTS[tool]] if tool in ARGUMENTS else []}

    return engine.build(
        {
            "intents": {tool: {} for tool in TOOLS},
            "fields": {name: {"type": "string", "from": "user"} for name in ARGUMENTS.values()},
            "actions": {f"ACT_{tool.upper()}": action(tool) for tool in TOOLS},
            "rules": [
                {"id": tool, "when": {"intent": tool}, "action": f"ACT_{tool.upper()}"} for tool in TOOLS
            ],
        }
    )


def start(stack: ExitStack, command: list[str], after: list[str] | None = None) -> str:
    port = free_port()
    process = stack.enter_context(subprocess.Popen([*command, "--port", str(port), *(after or ())]))
    stack.callback(process.terminate)
    while process.poll() is None:
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return f"http://127.0.0.1:{port}/mcp"
        time.sleep(0.1)
    sys.exit(f"{command} stopped.")


def with_key(stack: ExitStack, url: str) -> str:
    """The suite cannot send a key. This adds one to each request, and changes nothing else."""
    http = httpx2.AsyncClient(trust_env=False, timeout=None, limits=httpx2.Limits(max_connections=None))

    async def relay(scope, receive, send):
        request = Request(scope, receive)
        headers = [*request.headers.raw, (b"authorization", f"Bearer {os.environ['INTERLOCK_KEY']}".encode())]
        async with http.stream(request.method, url, headers=headers, content=await request.body()) as answer:
            await StreamingResponse(answer.aiter_raw(), answer.status_code, answer.headers)(
                scope, receive, send
            )

    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server = uvicorn.Server(uvicorn.Config(relay, lifespan="off", log_level="critical"))
    threading.Thread(target=server.run, args=([listener],), daemon=True).start()
    stack.callback(setattr, server, "should_exit", True)
    return f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"


def failures_at(url: str, revision: str, required: list[str]) -> dict[str, list[str]]:
    """The required scenarios that failed, each with its failed checks."""
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--url", url, "--requirements", revision, "--output-dir", folder]
        run = subprocess.run(
            ["node", SUITE / "dist/index.js", "server", *flags], capture_output=True, text=True
        )
        checks = {
            re.sub(r"^server-|-\d{4}-\d\d-\d\dT.*", "", file.parent.name): json.loads(file.read_text())
            for file in Path(folder).glob("*/checks.json")
        }
    if missing := [name for name in required if name not in checks]:
        sys.exit(f"The suite did not run {missing[0]}. Is Node.js 22 or later on PATH?\n{run.stderr[-500:]}")
    failed = {
        name: [
            f"{one['id']}: {one.get('errorMessage')}" for one in checks[name] if one["status"] == "FAILURE"
        ]
        for name in required
    }
    return {name: faults for name, faults in failed.items() if faults}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--revision", choices=OTHER_STYLE, action="append")
    regressions = 0
    with served(rulebook()) as (port, headers), tempfile.TemporaryDirectory() as state:
        os.environ["INTERLOCK_URL"] = f"http://127.0.0.1:{port}"
        os.environ["INTERLOCK_KEY"] = headers["Authorization"].removeprefix("Bearer ")
        proxy = [INTERLOCK, "mcp", "--agent", "bench", "--state", state]
        for revision in parser.parse_args().revision or OTHER_STYLE:
            required = yaml.safe_load((SUITE / f"requirements/{revision}.yaml").read_text())["server"]
            other = [*FIXTURE, "--only", OTHER_STYLE[revision]]
            ways = {
                "directly": lambda stack: start(stack, FIXTURE),
                "through the proxy, to HTTP": lambda stack: start(
                    stack, proxy, ["--upstream", start(stack, FIXTURE)]
                ),
                "through the proxy, to stdio": lambda stack: start(stack, proxy, ["--", *FIXTURE]),
                "through the proxy, to the other revision": lambda stack, other=other: start(
                    stack, proxy, ["--upstream", start(stack, other)]
                ),
            }
            direct: dict[str, list[str]] = {}
            for way, serve in ways.items():
                with ExitStack() as stack:
                    url = serve(stack)
                    failed = failures_at(
                        url if way == "directly" else with_key(stack, url), revision, required
                    )
                print(f"{revision}, {way}: {len(required) - len(failed)} of {len(required)}", flush=True)
                for name, faults in failed.items():
                    print(f"  {name}", *(f"    {fault[:300]}" for fault in faults), sep="\n")
                direct = failed if way == "directly" else direct
                regressions += 0 if "other" in way else len(failed.keys() - direct.keys())
    return int(regressions > 0)


if __name__ == "__main__":
    sys.exit(main())
