import signal

import pytest

from archiventory.cli.main import main
from tests.views import made


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    return made.save(tmp_path_factory.mktemp("views") / "town", made.collection())


@pytest.fixture
def run(capfdbinary):
    """Runs a command in this process, and gives its standard output, or its message if it must fail."""

    def run(*args, status=0):
        found = main(list(map(str, args)))
        out, err = capfdbinary.readouterr()
        assert found == status, err.decode()
        return (err if status else out).decode()

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)
