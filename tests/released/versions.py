"""What each released version left behind, in a folder named after it. `freeze` makes one."""

from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SCHEMA, DATABASE, BACKUP, BUNDLE, EXPORTS = "openapi.json", "database.sql.gz", "backup.zip", "bundle.zip", "exports.zip"
VERSIONS = sorted(path.parent for path in HERE.glob(f"*/{SCHEMA}"))


def call(installation, function, *arguments):
    """Calls a function of this package in a process of that installation, and returns the finished process."""
    module = f"tests.released.{function.partition('.')[0]}"
    installation.env["PYTHONPATH"] = str(ROOT)
    code = f"import {module}; tests.released.{function}(*{tuple(map(str, arguments))!r})"
    return installation.run("shell", "--verbosity", "0", "--command", code)
