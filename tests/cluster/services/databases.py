"""PostgreSQL and MariaDB, from the system's packages. Each gives the SQLAlchemy URL of an empty database."""

import contextlib
import glob
import os
import shutil
import signal

from tests.cluster.services.daemons import HOST, Daemons, free_port

USER, PASSWORD = "tester", "not-a-real-secret"


def _program(name):
    folders = [os.environ["PATH"], "/usr/sbin", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True)]
    found = shutil.which(name, path=os.pathsep.join(folders))
    assert found, f"{name} is not installed; tests/cluster/run installs it"
    return found


def _unprivileged(folder):
    """Options for a process that refuses to run as root."""
    if os.geteuid():
        return {}
    shutil.chown(folder, "nobody")
    return {"user": "nobody"}


@contextlib.contextmanager
def postgresql():
    with Daemons("postgresql") as daemons:
        port, user = free_port(), _unprivileged(daemons.folder)
        (daemons.folder / "password").write_text(PASSWORD)
        login = [f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"]
        daemons.run([_program("initdb"), "--no-sync", "--encoding=UTF8", "--locale=C", *login, "data"], **user)
        server = [_program("postgres"), "-D", "data", "-F", "-h", HOST, "-p", port, "-k", ""]
        daemons.start("postgres", server, ending=signal.SIGQUIT, **user)
        daemons.wait_until(lambda: "ready to accept connections" in daemons.log_text("postgres"))
        yield f"postgresql+psycopg://{USER}:{PASSWORD}@{HOST}:{port}/postgres"


@contextlib.contextmanager
def mariadb():
    with Daemons("mariadb") as daemons:
        folder, port, user = daemons.folder, free_port(), _unprivileged(daemons.folder)
        (folder / "init.sql").write_text(
            f"CREATE DATABASE inventory;\nGRANT ALL ON *.* TO '{USER}'@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n"
        )
        common = ["--no-defaults", f"--datadir={folder}/data", "--skip-name-resolve"]
        daemons.run([_program("mariadb-install-db"), *common, "--skip-test-db"], **user)
        listen = [f"--bind-address={HOST}", f"--port={port}", f"--socket={folder}/socket"]
        daemons.start("mariadb", [_program("mariadbd"), *common, *listen, f"--init-file={folder}/init.sql"], **user)
        daemons.wait_until(lambda: "ready for connections" in daemons.log_text("mariadb"))
        yield f"mysql+pymysql://{USER}:{PASSWORD}@{HOST}:{port}/inventory"
