import pytest

from identifiers import Content, Payload
from identifiers.downloads import CACHE_VARIABLE
from identifiers.tools.droid import Droid
from tests.pronom.build import write_release


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


def start_droid(**options):
    """A function from bytes and a name to each property's values."""
    tool = Droid(Droid.Options(**options))
    tool.prepare()
    tool.load()

    def examine(data, name="", is_url=False):
        found = {}
        for key, value in tool.examine(Payload(Content(data), name, is_url)):
            found.setdefault(key, []).append(value)
        return found

    return examine


@pytest.fixture(scope="session")
def droid():
    """On the release in use."""
    return start_droid()


@pytest.fixture
def droid_with(tmp_path, own_cache):
    return lambda *files, **options: start_droid(signatures=write_release(tmp_path / "release", *files), **options)
