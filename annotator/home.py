"""The data folder, and the two facts that an installation remembers there."""

import os
import secrets
from pathlib import Path

DEFAULT_ADDRESS = "http://127.0.0.1:8000"


def data_folder() -> Path:
    folder = Path(os.environ.get("SECONDREAD_HOME") or Path.home() / ".secondread").expanduser().resolve()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def secret_key(folder: Path) -> str:
    """Made on first use. Processes that start together must agree, so the file only ever appears whole."""
    path = folder / "secret-key"
    if not path.exists():
        mine = folder / f"secret-key.{secrets.token_hex(8)}"
        mine.touch(mode=0o600)
        mine.write_text(secrets.token_urlsafe(50))
        try:
            os.link(mine, path)
        except FileExistsError:
            pass
        except OSError:  # a file system without links
            mine.replace(path)
        mine.unlink(missing_ok=True)
    return path.read_text().strip()


def last_address(folder: Path) -> str:
    """Where `serve` last listened, so that links printed by other commands lead there."""
    path = folder / "address"
    return path.read_text().strip() if path.exists() else DEFAULT_ADDRESS


def remember_address(folder: Path, address: str) -> None:
    (folder / "address").write_text(address)
