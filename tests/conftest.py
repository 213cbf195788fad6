import pytest

from archiventory.storage import retries
from tests.storage.web_server import WebServer


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(retries, "PAUSE_SECONDS", (0,) * len(retries.PAUSE_SECONDS))
    with WebServer() as server:
        yield server
        server.shutdown()
