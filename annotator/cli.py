"""The `secondread` command: the project's management commands, under a help page of their own."""

import gc
import os
import sys
from importlib.metadata import version

import django
from django.core.management import execute_from_command_line, get_commands, load_command_class


def main() -> None:
    gc.set_threshold(10_000)  # At Python's 700, a seventh of a command's start goes on looking for garbage.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
    os.umask(0o077)  # Whatever is written may hold patients' texts, so it is for its owner alone.
    words = sys.argv[1:]
    if words in (["--version"], ["version"]):
        print(version("secondread"))
    elif words in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    else:
        execute_from_command_line(["secondread", *words])


def overview() -> str:
    django.setup()
    names = sorted(name for name, app in get_commands().items() if app == "studies")
    lines = [f"  {name:<10} {load_command_class('studies', name).help}" for name in names]
    return "\n".join(["usage: secondread COMMAND ...", "", *lines, "", "`secondread COMMAND --help` says more."])
