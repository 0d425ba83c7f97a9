"""The one namespace that a study's raters, cohorts and panels share."""

from itertools import count

from annotator.accounts.models import User
from studies.errors import Conflict
from studies.models import Rater, Study
from studies.spec import RESERVED_NAMES
from studies.spec.models import ModelSpec
from studies.text.names import first_free


def group_names(study: Study) -> set[str]:
    """The names that no rater may take."""
    spec = study.spec
    cohorts = study.members.exclude(cohort="").values_list("cohort", flat=True)
    return {*RESERVED_NAMES, *cohorts, *(c.name for c in spec.cohorts), *(p.name for p in spec.panels)}


def names_in_use(study: Study) -> set[str]:
    return group_names(study) | set(study.raters.values_list("name", flat=True))


def require_cohort_name(study: Study, name: str) -> None:
    taken = name in RESERVED_NAMES or any(panel.name == name for panel in study.spec.panels)
    if taken or study.raters.filter(name=name).exists():
        raise Conflict(f"{name!r} can't be a cohort: a rater or a panel has that name.")


def rater_for_user(study: Study, user: User) -> Rater:
    """The member's pseudonym. Call it with the study locked."""
    if rater := study.raters.filter(user=user).first():
        return rater
    taken = names_in_use(study)
    name = next(name for number in count(1) if (name := f"C{number:02}") not in taken)
    return study.raters.create(name=name, type=Rater.Type.CLINICIAN, user=user)


def versions_of(study: Study, name: str) -> list[Rater]:
    """`NAME`, `NAME@2` and so on, oldest first."""
    raters = study.raters.filter(name__startswith=name).order_by("pk")
    return [rater for rater in raters if rater.name.partition("@")[0] == name]


def rater_for_model(study: Study, model: ModelSpec) -> Rater:
    """The rater with these settings. Reads stay with the settings that made them, so an edit makes `NAME@2`."""
    versions = versions_of(study, model.name)
    if model.name in group_names(study) or any(rater.type != Rater.Type.MODEL for rater in versions):
        raise Conflict(f"{model.name!r} can't name a model: another rater or a cohort has that name.")
    same = [rater for rater in versions if rater.identity == model.identity()]
    if same:
        rater = same[-1]
    elif versions and not versions[-1].reads.exists():
        rater = versions[-1]
    else:
        name = first_free(model.name, {rater.name for rater in versions}, "@")
        rater = Rater(study=study, name=name, type=Rater.Type.MODEL)
    rater.settings, rater.identity = model.model_dump(mode="json"), model.identity()
    rater.save()
    return rater
