import asyncio
import os

import agents
import pytest

from tests.agents import Gate, publish
from tests.bookshop import bookshop
from tests.language.model_server import ModelServer


@pytest.fixture
def scripted(monkeypatch, tmp_path):
    """A model on loopback. The SDKs get none of this machine's settings, and send nothing anywhere else."""
    agents.set_tracing_disabled(True)
    with ModelServer() as model:
        for name in set(os.environ) - {"PATH", "PYTEST_CURRENT_TEST"}:
            monkeypatch.delenv(name)
        here = model.url.rsplit("/", 2)[0]
        settings = {
            "HOME": str(tmp_path),
            "OPENAI_BASE_URL": model.url,
            "OPENAI_API_KEY": "sk-loopback",
            "ANTHROPIC_BASE_URL": here,
            "ANTHROPIC_API_KEY": "sk-loopback",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "HTTP_PROXY": here,
            "HTTPS_PROXY": here,
            "NO_PROXY": "127.0.0.1,localhost",
        }
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        monkeypatch.chdir(tmp_path)
        yield model


@pytest.fixture
def agent(transactional_db):
    return publish(bookshop())


@pytest.fixture
def talk(kind, live_server, agent, scripted):
    key = Gate(agent).key
    with asyncio.Runner() as runner:
        yield kind(scripted, runner, live_server.url, key)
