"""Times tool calls to the published filesystem server over stdio, directly and through `interlock mcp`.

    python benchmarks/mcp_latency.py [--calls 300]

It needs Node.js, and `npm ci` in tests/mcp/node. The two clients take turns, so both see the same machine.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path
from subprocess import DEVNULL

import anyio
from growth import prose
from mcp import Client, StdioServerParameters, stdio_client
from serving import served

from rules_app import engine

SERVER = Path(__file__).resolve().parents[1] / "tests/mcp/node/node_modules/.bin/mcp-server-filesystem"
RULEBOOK = """
intents: {read_text_file: {}, write_file: {}}
fields:
  path: {type: string, from: user}
  content: {type: string, from: user}
actions:
  ACT_READ: {level: none, tool: read_text_file, params: [path]}
  ACT_WRITE: {level: reversible, tool: write_file, params: [path, content]}
rules:
  - {id: R1, when: {intent: read_text_file}, action: ACT_READ}
  - {id: R2, when: {intent: write_file}, action: ACT_WRITE}
"""


async def measure(folder: Path, env: dict[str, str], calls: int) -> None:
    direct = [str(SERVER), str(folder)]
    proxy = [str(Path(sys.executable).with_name("interlock")), "mcp", "--agent", "bench"]
    path, large = str(folder / "note.txt"), folder / "large.txt"
    large.write_text(prose(2300), encoding="utf-8")
    steps = {
        "write_file": lambda client: client.call_tool("write_file", {"path": path, "content": "x" * 1000}),
        "read_text_file": lambda client: client.call_tool("read_text_file", {"path": path}),
        "read_text_file, 100 kB": lambda client: client.call_tool("read_text_file", {"path": str(large)}),
        "ping, which is not gated": lambda client: client.session.send_ping(),
    }
    taken = {name: ([], []) for name in ("Starting", *steps)}
    for round_number in range(5):
        async with AsyncExitStack() as stack:
            clients = []
            for side, (program, *arguments) in enumerate(
                [direct, [*proxy, "--state", f"{folder}/state", "--", *direct]]
            ):
                server = stdio_client(
                    StdioServerParameters(command=program, args=arguments, env=env), DEVNULL
                )
                started = time.perf_counter()
                clients.append(await stack.enter_async_context(Client(server, mode="legacy")))
                taken["Starting"][side].append(time.perf_counter() - started)
            for name, step in steps.items():
                for _ in range(calls if round_number == 4 else 0):
                    for side, client in enumerate(clients):
                        started = time.perf_counter()
                        result = await step(client)
                        taken[name][side].append(time.perf_counter() - started)
                        assert not getattr(result, "is_error", False), result
    print("| Median, ms | Direct | Through the proxy | Added | Ratio |\n|---|--:|--:|--:|--:|")
    for name, sides in taken.items():
        alone, gated = (1000 * statistics.median(side) for side in sides)
        print(f"| {name} | {alone:.1f} | {gated:.1f} | {gated - alone:.1f} | {gated / alone:.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=300)
    options = parser.parse_args()
    rulebook = engine.build(engine.parse_yaml(RULEBOOK))
    with served(rulebook) as (port, headers), tempfile.TemporaryDirectory() as home:
        key = headers["Authorization"].removeprefix("Bearer ")
        variables = os.environ | {"INTERLOCK_URL": f"http://127.0.0.1:{port}", "INTERLOCK_KEY": key}
        anyio.run(measure, Path(home), variables, options.calls)
