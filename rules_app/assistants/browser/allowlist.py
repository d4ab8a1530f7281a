"""What an administrator lets a browser reach and type."""

from dataclasses import dataclass
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Secret:
    value: str
    origins: frozenset[str]


@dataclass(frozen=True)
class Fence:
    origins: frozenset[str]
    secrets: dict[str, Secret]

    def allows(self, url: str) -> bool:
        return origin_of(url) in self.origins


def origin_of(url: str) -> str:
    """Of an address as Chromium spells it. It is empty for any scheme but HTTP's two."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in _PORTS or not host:
        return ""
    suffix = "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"
