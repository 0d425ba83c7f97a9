"""A PostgreSQL and a Redis of the fault script's own, which it may kill."""

import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self, folder: Path) -> None:
        found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
        if found is None:
            raise SystemExit("This needs PostgreSQL's pg_ctl on the PATH.")
        self.program, self.folder, self.port = found, folder, free_port()
        self.user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self.user:
            shutil.chown(folder, self.user)
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self._control("init", "-o", "--username=postgres --auth=trust --encoding=UTF8 --no-sync")

    def start(self) -> None:
        self._control("start", "-l", "log", "-o", f"-h 127.0.0.1 -p {self.port} -k {self.folder}")

    def crash(self) -> None:
        self._control("stop", "--mode", "immediate")

    def _control(self, *words: str) -> None:
        command = [str(self.program), "--silent", "--pgdata", "data", *words]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True)


class Redis:
    """It keeps nothing on disk, so each crash loses all its data."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def start(self) -> None:
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)

    def crash(self) -> None:
        self.process.kill()
        self.process.wait()


@contextmanager
def own_servers() -> Iterator[tuple[Postgres, Redis]]:
    with tempfile.TemporaryDirectory() as folder:
        postgres, redis = Postgres(Path(folder)), Redis(Path(folder))
        redis.start()
        try:
            postgres.start()
            yield postgres, redis
        finally:
            redis.crash()
            postgres.crash()
