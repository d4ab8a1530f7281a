"""`interlock mcp`."""

import argparse
import logging
import os
import re
import shutil
import signal
import socket
import sys
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from . import CommandFailed, Subparsers

if TYPE_CHECKING:
    from console.mcp.upstreams import Upstream

_HEADER = re.compile(r"[-\w!#$%&'*+.^`|~]+", re.ASCII)
MIN_KEY_LENGTH = 16


def add_parser(commands: Subparsers) -> None:
    parser = commands.add_parser(
        "mcp",
        description="Stand between an MCP client and a server. It reads INTERLOCK_URL and INTERLOCK_KEY.",
    )
    add = parser.add_argument
    pairs = {"type": _pair, "action": "append", "default": []}
    add("--agent", required=True, metavar="SLUG")
    add("--context", metavar="NAME=VALUE", help="a value of a `context` field", **pairs)  # type: ignore[arg-type]
    add("--conversation", default="", metavar="ID", help="keep one conversation across restarts")
    add("--draft", action="store_true", help="send the server's tools to a draft, and exit")
    add("--state", type=Path, metavar="FOLDER", help="where to note the calls that are waiting")
    add("--upstream", metavar="URL", help="the server's Streamable HTTP endpoint, in place of COMMAND")
    add("--upstream-header", metavar="HEADER=VARIABLE", help="send it this environment variable", **pairs)  # type: ignore[arg-type]
    add("--port", type=int, metavar="N", help="serve Streamable HTTP, in place of stdio")
    add("--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1)")
    add("--origin", action="append", default=[], metavar="URL", help="a web origin that may call")
    add("--context-header", metavar="NAME=HEADER", help="take a `context` field from a header", **pairs)  # type: ignore[arg-type]
    add("--conversation-header", default="", metavar="HEADER", help="the header that names a conversation")
    add("command", nargs="*", metavar="COMMAND", help="after `--`, the command that starts the server")
    parser.set_defaults(run=run)


def run(options: argparse.Namespace) -> int:
    _check(options)
    logging.basicConfig(format="interlock: %(message)s", level=logging.WARNING)
    import anyio

    from console.client.tracing import exporting
    from console.mcp.upstreams import Upstream

    headers = {header: _variable(name) for header, name in options.upstream_header}
    upstream = Upstream(options.command, options.upstream or "", headers)
    if options.draft:
        return _draft(options.agent, upstream)
    with exporting():
        anyio.run(_serve, options, upstream)
    return 0


async def _serve(options: argparse.Namespace, upstream: "Upstream") -> None:
    from console.client import AsyncClient
    from console.mcp.proxy import Settings, running
    from console.mcp.sessions import Caller

    url, key = _variable("INTERLOCK_URL"), _variable("INTERLOCK_KEY")
    try:
        gate = AsyncClient(url, options.agent, key)
    except ValueError as error:
        raise CommandFailed(str(error), 2) from None
    home = Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))  # noqa: PTH111
    caller = Caller(context=dict(options.context), conversation=options.conversation)
    state = options.state or home / "interlock" / "mcp"
    settings = Settings(options.agent, key, upstream, state, caller, _context_names(options))
    if options.port is None:
        async with gate, running(settings, gate) as proxy:
            await proxy.serve_stdio()
        return

    from console.mcp.http import PATH, Access, serve_http

    keys = os.environ.get("INTERLOCK_MCP_KEYS", "").replace(",", " ").split() or [key]
    if min(map(len, keys)) < MIN_KEY_LENGTH:
        raise CommandFailed(f"each of INTERLOCK_MCP_KEYS must have at least {MIN_KEY_LENGTH} characters", 2)
    access = Access(keys, caller, dict(options.context_header), options.conversation_header, options.origin)
    with _listen(options.host or "127.0.0.1", options.port) as listener:
        host, port = listener.getsockname()[:2]
        print(f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{port}{PATH}", file=sys.stderr)
        # Uvicorn raises the signal again once it has stopped, which would cut the proxy's closing short.
        signal.signal(signal.SIGTERM, lambda *_: None)
        async with gate, running(settings, gate) as proxy:
            await serve_http(proxy, access, listener)


def _draft(agent: str, upstream: "Upstream") -> int:
    import anyio
    from mcp import MCPError

    from console.mcp.proxy import tools_of

    from .remote import console_drafts, report

    with console_drafts(agent) as drafts:
        try:
            name, tools = anyio.run(tools_of, upstream)
        except MCPError as error:
            raise CommandFailed(f"the server's tools cannot be listed: {error}") from None
        report(drafts.add_tools({"tools": tools}, source=name))
    return 0


def _check(options: argparse.Namespace) -> None:
    if bool(options.command) == bool(options.upstream):
        raise CommandFailed("name one server: either `-- COMMAND` or `--upstream URL`", 2)
    if options.command and not shutil.which(options.command[0]):
        raise CommandFailed(f"cannot start the server: `{options.command[0]}` is not a program on PATH", 2)
    if options.upstream and not _is_address(options.upstream):
        raise CommandFailed(
            "--upstream must be an http or https address, such as http://127.0.0.1:3000/mcp", 2
        )
    if options.upstream_header and not options.upstream:
        raise CommandFailed("--upstream-header needs --upstream", 2)
    for flag in ("host", "origin", "context_header", "conversation_header"):
        if options.port is None and getattr(options, flag):
            raise CommandFailed(f"--{flag.replace('_', '-')} needs --port", 2)
    for origin in options.origin:
        if not re.fullmatch(r"[a-z][-+.a-z\d]*://[^/\s]+", origin):
            raise CommandFailed(f"--origin {origin} is not an origin, such as https://chat.example.com", 2)
    names = _context_names(options)
    if repeated := [name for name in names if names.count(name) > 1]:
        raise CommandFailed(f"the context field `{repeated[0]}` is given twice", 2)
    sent, read = dict(options.upstream_header), dict(options.context_header)
    for header in filter(None, (*sent, *read.values(), options.conversation_header)):
        if not _HEADER.fullmatch(header):
            raise CommandFailed(f"`{header}` is not the name of a header", 2)
    if "authorization" in (one.lower() for one in (*read.values(), options.conversation_header)):
        raise CommandFailed("Authorization holds the client's key, which must stay out of the record", 2)
    if not all(re.fullmatch(r"\w+", name) and name != "INTERLOCK_KEY" for name in sent.values()):
        raise CommandFailed("--upstream-header takes the name of a variable, other than INTERLOCK_KEY", 2)


def _context_names(options: argparse.Namespace) -> list[str]:
    return [name for name, _ in (*options.context, *options.context_header)]


def _is_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise CommandFailed(f"cannot listen on {host}, port {port}: {error}") from None
    # Connections inherit this. Without it, each answer waits 40 ms for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise CommandFailed(f"the environment variable {name} is not set", 2)
    return value


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError("expected a name, `=` and a value")
    return name, value
