"""The origins that an agent's browser may reach, and the secrets that it may type."""

from dataclasses import dataclass
from urllib.parse import urlsplit

_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Secret:
    value: str
    origins: frozenset[str]


@dataclass(frozen=True)
class Allowlist:
    origins: frozenset[str]
    secrets: dict[str, Secret]

    def allows(self, url: str) -> bool:
        return origin_of(url) in self.origins


def origin_of(url: str) -> str:
    """The origin of a URL that Chromium has normalised, or "" unless it is HTTP or HTTPS."""
    try:
        parts = urlsplit(url)
        host, port = parts.hostname, parts.port
    except ValueError:
        return ""
    if parts.scheme not in _PORTS or not host:
        return ""
    suffix = "" if port in (None, _PORTS[parts.scheme]) else f":{port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{suffix}"
