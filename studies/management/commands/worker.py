from argparse import ArgumentParser
from typing import Any

from annotator import launcher
from studies.management import base


class Command(base.Command):
    help = "Run one Celery worker. `serve` starts its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=launcher.QUEUES, default="default")
        parser.add_argument("--threads", type=int, default=4, help="jobs at once")
        parser.add_argument("--until-input-ends", action="store_true", help="stop when standard input is closed")

    def handle(self, *, queue: str, threads: int, until_input_ends: bool, **options: Any) -> None:
        launcher.work(queue, threads, until_input_ends=until_input_ends)
