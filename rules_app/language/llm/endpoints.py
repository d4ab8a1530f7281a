"""A model's endpoint: its address, its key, and the request options that an administrator has set."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal
from urllib.parse import parse_qsl, quote, urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator

from .presets import AZURE, DEPLOYMENTS, PRESETS, Preset, recognise

CHAT, EMBEDDINGS = "/chat/completions", "/embeddings"
AZURE_API_VERSION = "2024-10-21"

_SHORTEST_KEY = 4
_RESERVED_PARAMETERS = {
    *("model", "messages", "response_format", "stream", "n", "tools", "tool_choice", "functions"),
    *("temperature", "max_tokens", "max_completion_tokens"),
}
_RESERVED_HEADER = re.compile("host|connection|accept.*|content-.*|transfer-.*|proxy-.*", re.IGNORECASE)


class Options(BaseModel):
    """A provider's own request options. Whatever is not set comes from its preset.

    With no `preset`, it is recognised from the address. A null in `extra_body` removes a preset's parameter.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preset: str = ""
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None
    token_cap: Annotated[int, Field(gt=0, le=1_000_000)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | Literal["none"] | None = None
    key_header: str = ""
    extra_body: dict[str, Any] = {}

    @field_validator("preset")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name and name not in PRESETS:
            raise ValueError(f"expected one of {', '.join(PRESETS)}")
        return name

    @field_validator("key_header")
    @classmethod
    def _can_carry_a_key(cls, name: str) -> str:
        if not re.fullmatch("[A-Za-z0-9_-]{0,100}", name) or _RESERVED_HEADER.fullmatch(name):
            raise ValueError("expected the name of a header that can carry a key, such as api-key")
        return name

    @field_validator("extra_body")
    @classmethod
    def _only_adds(cls, body: dict[str, Any]) -> dict[str, Any]:
        if reserved := sorted(body.keys() & _RESERVED_PARAMETERS):
            raise ValueError(f"leave out {', '.join(reserved)}, which Interlock sets itself")
        return body


@dataclass(frozen=True)
class Endpoint:
    """`base_url` is the address as it was pasted, so it may end in `/chat/completions` and have a query."""

    name: str
    base_url: str
    api_key: str = field(repr=False)
    model: str
    options: Options = field(default_factory=Options, hash=False)

    @property
    def preset(self) -> Preset:
        return PRESETS.get(self.options.preset) or recognise(self.base_url)

    @property
    def credentials(self) -> dict[str, str]:
        """The header that carries the key, if there is a key."""
        header = self.options.key_header or self.preset.key_header
        scheme = "Bearer " if header.lower() == "authorization" else ""
        return {header: scheme + self.api_key} if self.api_key else {}

    def redact(self, text: str) -> str:
        return text.replace(self.api_key, "[key]") if len(self.api_key) >= _SHORTEST_KEY else text

    def address(self, operation: str = CHAT) -> tuple[str, dict[str, str]]:
        """The address to which `operation` is appended, and the query's parameters."""
        url, preset = urlsplit(self.base_url), self.preset
        path, query = url.path.rstrip("/").removesuffix(CHAT), dict(parse_qsl(url.query, True))
        if preset is AZURE:
            path = self._azure_path(path, query, operation)
            if DEPLOYMENTS in path:
                query.setdefault("api-version", AZURE_API_VERSION)
        return f"{url.scheme}://{url.netloc}{path or urlsplit(preset.address).path}", query

    def _azure_path(self, path: str, query: dict[str, str], operation: str) -> str:
        """Azure names a model by its deployment, which a dated API version expects in the path."""
        deployment = DEPLOYMENTS + quote(self.model, safe="")
        if path.removesuffix("/responses") in ("", "/openai"):
            return deployment if "api-version" in query else "/openai/v1"
        if operation == EMBEDDINGS and DEPLOYMENTS in path:
            return path.partition(DEPLOYMENTS)[0] + deployment
        return path
