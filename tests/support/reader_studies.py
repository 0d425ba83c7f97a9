"""A small reader study of each design, whose advice is a marker that tests can look for."""

from studies.services.setup import lifecycle
from tests.support.factories import make_item, make_study

ADVICE = "ZEBRAFISH"


def reader_study(design, *, cases=2, open=True, **fields):
    if design == "parallel":
        fields.setdefault("seed", 7)  # With the default, each run would have another allocation.
    study = make_study(reader_study={"design": design}, ask_profile=False, **fields)
    for number in range(1, cases + 1):
        for arm in dict.fromkeys(["baseline", study.spec.advice_arm]):
            make_item(
                study,
                f"c{number}",
                arm=arm,
                text=f"Patient {number} has a cough.",
                keys={"visit": "yes"},
                # Also where it is never to be shown, so that there is something to leak.
                named={"advice": f"{ADVICE} Send patient {number} home."},
                attributes={"advice_answer": "No", "advice_altered": "yes" if number == 1 else "no"},
            )
    if open:
        lifecycle.open_study(study, None)
    return study
