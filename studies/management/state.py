from abc import ABC, abstractmethod
from argparse import ArgumentParser
from typing import Any

from studies import access
from studies.management import base
from studies.models import Study


class StateCommand(base.Command, ABC):
    """A command that changes a study's state, and prints the new one."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", metavar="SLUG")

    def handle(self, *, slug: str, **options: Any) -> None:
        study = access.study_for_operator(slug)
        self.change(study)
        self.stdout.write(f"{study.slug} is {study.state}")

    @abstractmethod
    def change(self, study: Study) -> None: ...
