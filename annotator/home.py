"""The data folder, and the two facts that an installation remembers there."""

import errno
import os
import secrets
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from annotator import scratch

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
SCRATCH = "scratch"


def data_folder() -> Path:
    """Made if need be. Temporary files go there from now on. If it is unusable, the program stops with one line."""
    given = os.environ.get("SECONDREAD_HOME") or "~/.secondread"
    folder = Path(os.path.expanduser(given)).resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / SCRATCH).mkdir(mode=0o700, exist_ok=True)
        tempfile.tempdir = str(folder / SCRATCH)  # for a full disk, where the rest fails
        tempfile.TemporaryFile(dir=folder).close()
        scratch.adopt(folder / SCRATCH)
    except FileExistsError as error:
        raise _unusable(folder, f"{error.filename} is a file") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):  # On a full disk, what is stored can still be read.
            raise _unusable(folder, error.strerror) from None
    return folder


def _unusable(folder: Path, reason: str | None) -> SystemExit:
    return SystemExit(f"The data folder {folder} can't be used: {reason}. Set SECONDREAD_HOME to a writable folder.")


def keep_private(folder: Path) -> None:
    """Takes other users' access to our files away. The folder itself is left, since it may hold more than ours."""
    for path in [*folder.glob("secondread.sqlite3*"), folder / "files", folder / "backups"]:
        with suppress(OSError):  # It isn't there, or its file system has no such modes.
            path.chmod(path.stat().st_mode & 0o700)


def secret_key(folder: Path) -> str:
    """Made on first use."""
    path = folder / "secret-key"
    try:
        if not path.exists():
            _make_secret_key(path)
        key = path.read_text(errors="replace").strip()
    except OSError as error:
        raise _unusable(folder, f"{path.name}: {error.strerror}") from None
    if not key:
        raise SystemExit(f"{path} is empty. Delete it to get a new key; everybody will have to sign in again.")
    return key


def _make_secret_key(path: Path) -> None:
    """Processes that start together must agree, so the file only ever appears whole."""
    mine = path.with_name(f"{path.name}.{secrets.token_hex(8)}")
    mine.touch(mode=0o600)
    mine.write_text(secrets.token_urlsafe(50))
    try:
        os.link(mine, path)
    except FileExistsError:
        pass
    except OSError:  # a file system without links
        mine.replace(path)
    mine.unlink(missing_ok=True)


def last_address(folder: Path) -> str:
    """Where `serve` listens, or last did, so that links printed by other commands lead there."""
    path = folder / "address"
    if not path.exists():
        return DEFAULT_ADDRESS
    return path.read_text().strip() or DEFAULT_ADDRESS


#: Held until the process ends.
_address_locks: list[FileLock] = []


def remember_address(folder: Path, address: str) -> None:
    """Of several servers on one data folder, the first gives the address. When it stops, another takes over."""
    lock = FileLock(folder / "address.lock", thread_local=False)
    _address_locks.append(lock)

    def take_over(timeout: float) -> None:
        lock.acquire(timeout, poll_interval=0.5)
        (folder / "address").write_text(address)

    try:
        take_over(timeout=0)
    except Timeout:
        threading.Thread(target=take_over, kwargs={"timeout": -1}, daemon=True).start()
