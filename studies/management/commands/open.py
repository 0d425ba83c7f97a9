from studies.management.state import StateCommand
from studies.models import Study
from studies.services import lifecycle


class Command(StateCommand):
    help = "Let clinicians in."

    def change(self, study: Study) -> None:
        lifecycle.open_study(study, None)
