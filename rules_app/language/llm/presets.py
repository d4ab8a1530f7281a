"""What the common providers need in a request, and how to recognise one from its address."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qs, urlsplit

USUAL_ROOM = 4096
# Reasoning counts against the token cap, and OpenAI advises leaving this much.
ROOM_TO_THINK = 25_000
DEPLOYMENTS = "/openai/deployments/"

_OLD_CAP_FIRST = ("max_tokens", "max_completion_tokens")


@dataclass(frozen=True)
class Preset:
    """A provider's defaults. `formats` and `cap_names` are in the order in which they are tried."""

    label: str
    address: str = ""
    hosts: tuple[str, ...] = ()
    key_header: str = "Authorization"
    formats: tuple[str, ...] = ("json_schema", "json_object", "text")
    cap_names: tuple[str, ...] = ("max_completion_tokens", "max_tokens")
    room: int = USUAL_ROOM
    temperature: float | None = 0
    extra_body: Mapping[str, Any] = field(default_factory=dict)


OTHER = Preset("Another OpenAI-compatible service")
AZURE = Preset(
    "Azure OpenAI",
    hosts=("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
    key_header="api-key",
    room=ROOM_TO_THINK,
)
PRESETS = {
    "openai": Preset("OpenAI", "https://api.openai.com/v1", ("api.openai.com",), room=ROOM_TO_THINK),
    "azure": AZURE,
    "anthropic": Preset(
        "Anthropic",
        "https://api.anthropic.com/v1",
        ("api.anthropic.com",),
        formats=("json_schema", "text"),
        cap_names=_OLD_CAP_FIRST,
    ),
    "gemini": Preset(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        ("generativelanguage.googleapis.com",),
        room=ROOM_TO_THINK,
        temperature=None,
    ),
    "groq": Preset("Groq", "https://api.groq.com/openai/v1", ("api.groq.com",)),
    "dashscope": Preset(
        "DashScope",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        ("dashscope.aliyuncs.com", "dashscope-intl.aliyuncs.com", "dashscope-us.aliyuncs.com"),
        cap_names=_OLD_CAP_FIRST,
        extra_body={"enable_thinking": False},
    ),
    "deepseek": Preset(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        ("api.deepseek.com",),
        formats=("json_object", "text"),
        cap_names=_OLD_CAP_FIRST,
        extra_body={"thinking": {"type": "disabled"}},
    ),
    "openrouter": Preset(
        "OpenRouter", "https://openrouter.ai/api/v1", ("openrouter.ai",), cap_names=_OLD_CAP_FIRST
    ),
    "ollama": Preset("Ollama", "http://localhost:11434/v1", ("ollama.com",), cap_names=_OLD_CAP_FIRST),
    "vllm": Preset(
        "vLLM", "http://localhost:8000/v1", extra_body={"chat_template_kwargs": {"enable_thinking": False}}
    ),
    "other": OTHER,
}


def recognise(address: str) -> Preset:
    url = urlsplit(address)
    for preset in PRESETS.values():
        if any(f".{url.hostname}".endswith(f".{host}") for host in preset.hosts):
            return preset
    if DEPLOYMENTS in url.path or "api-version" in parse_qs(url.query):
        return AZURE
    return PRESETS["ollama"] if url.netloc.endswith(":11434") else OTHER
