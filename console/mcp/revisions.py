"""Translating between MCP's two styles: 2026-07-28 is *modern*, and earlier revisions are *legacy*."""

from collections.abc import Mapping
from typing import Any

from mcp_types import (
    CLIENT_CAPABILITIES_META_KEY,
    CLIENT_INFO_META_KEY,
    LOG_LEVEL_META_KEY,
    PROTOCOL_VERSION_META_KEY,
    SERVER_INFO_META_KEY,
)
from mcp_types.methods import CACHEABLE_METHODS
from mcp_types.version import (
    HANDSHAKE_PROTOCOL_VERSIONS,
    LATEST_HANDSHAKE_VERSION,
    LATEST_MODERN_VERSION,
    MODERN_PROTOCOL_VERSIONS,
)

from console.client.answers import Data

ENVELOPE = (PROTOCOL_VERSION_META_KEY, CLIENT_CAPABILITIES_META_KEY, CLIENT_INFO_META_KEY, LOG_LEVEL_META_KEY)
PROXY = {"name": "interlock", "version": "1"}
_TASKS = "io.modelcontextprotocol/tasks"


def without(data: Mapping[str, Any], *keys: str) -> Data:
    return {key: value for key, value in data.items() if key not in keys}


def object_at(data: Mapping[str, Any], key: str) -> Data:
    """The object under a key, or an empty one, since a peer may have sent anything there."""
    return dict(value) if isinstance(value := data.get(key), Mapping) else {}


def with_meta(data: Mapping[str, Any], meta: Data) -> Data:
    return without(data, "_meta") | ({"_meta": meta} if meta else {})


def without_tasks(capabilities: Data) -> Data:
    """A call that ran as a task would end after its answer, so its outcome could not be recorded."""
    kept = without(capabilities, "tasks")
    if _TASKS in (extensions := object_at(kept, "extensions")):
        kept["extensions"] = without(extensions, _TASKS)
    return kept


def hello_in(meta: Mapping[str, Any]) -> Data:
    """What a modern request says of its client, as the parameters of `initialize`."""
    return {
        "protocolVersion": LATEST_HANDSHAKE_VERSION,
        "capabilities": without_tasks(object_at(meta, CLIENT_CAPABILITIES_META_KEY)),
        "clientInfo": object_at(meta, CLIENT_INFO_META_KEY) or PROXY,
    }


def envelope_of(hello: Data) -> Data:
    return {
        PROTOCOL_VERSION_META_KEY: LATEST_MODERN_VERSION,
        CLIENT_CAPABILITIES_META_KEY: hello["capabilities"],
        CLIENT_INFO_META_KEY: hello["clientInfo"],
    }


def as_discovered(initialized: Data) -> Data:
    """The result of `server/discover`, from that of `initialize`."""
    return without(initialized, "protocolVersion", "serverInfo") | {
        "supportedVersions": list(MODERN_PROTOCOL_VERSIONS)
    }


def as_initialized(discovered: Data, asked_for: str) -> Data:
    """The result of `initialize`, from that of `server/discover`."""
    return legacy_result(without(discovered, "supportedVersions")) | {
        "protocolVersion": asked_for
        if asked_for in HANDSHAKE_PROTOCOL_VERSIONS
        else LATEST_HANDSHAKE_VERSION,
        "serverInfo": server_of(discovered),
    }


def server_of(introduction: Data) -> Data:
    meta = object_at(introduction, "_meta")
    return object_at(introduction, "serverInfo") or object_at(meta, SERVER_INFO_META_KEY) or PROXY


def modern_result(method: str, result: Data, server: Data) -> Data:
    """Adds what a modern client requires. A legacy server promised nothing about caching."""
    required = {"resultType": "complete"}
    caching = {"ttlMs": 0, "cacheScope": "private"} if method in CACHEABLE_METHODS else {}
    return with_meta(required | caching | result, {SERVER_INFO_META_KEY: server} | object_at(result, "_meta"))


def legacy_result(result: Data) -> Data:
    """Removes what only a modern client knows, including structured output that is not an object."""
    kept = without(result, "resultType", "ttlMs", "cacheScope")
    if not isinstance(kept.get("structuredContent", {}), dict):
        del kept["structuredContent"]
    if isinstance(tools := kept.get("tools"), list):
        kept["tools"] = [
            tool if object_at(tool, "outputSchema").get("type") == "object" else without(tool, "outputSchema")
            for tool in tools
        ]
    return with_meta(kept, without(object_at(kept, "_meta"), SERVER_INFO_META_KEY))
