import asyncio
import os

import pytest

from assent import Assent, AsyncAssent
from gates import Gate, Scripted, Server

os.environ["LANGSMITH_TRACING"] = "false"
os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "true"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    if "ASSENT_BIN" not in os.environ:
        pytest.fail("set ASSENT_BIN to the path of an assent binary")
    running = Server(tmp_path_factory.mktemp("home"))
    yield running
    running.stop()


@pytest.fixture
def gate(server, monkeypatch):
    """A real gate, which ASSENT_URL and ASSENT_TOKEN name."""
    own = Gate(server)
    monkeypatch.setenv("ASSENT_URL", own.url)
    monkeypatch.setenv("ASSENT_TOKEN", own.token)
    yield own
    own.close()


@pytest.fixture
def scripted():
    """Starts scripted servers."""
    servers = []

    def start(**replies):
        servers.append(Scripted(**replies))
        return servers[-1]

    yield start
    for one in servers:
        one.shutdown()
        one.server_close()


class RunOnLoop:
    """Lets a test call the async client as it does the sync one."""

    def __init__(self, *args, **kwargs):
        self._client = AsyncAssent(*args, **kwargs)
        self._connection = self._client._connection

    def __getattr__(self, name):
        return lambda *args, **kwargs: asyncio.run(getattr(self._client, name)(*args, **kwargs))


@pytest.fixture(params=[Assent, RunOnLoop], ids=["sync", "async"])
def connect(request):
    """Makes each kind of client in turn."""
    return lambda url, token="the-token", **options: request.param(url, token, **options)
