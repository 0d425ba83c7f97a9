"""Which of a stored study's models have no vote in the panel `models`. It loads no pandas."""

from studies.analysis.versions import version_of
from studies.models import Study


def outside_panel(study: Study) -> frozenset[str]:
    """The models that have no vote in the panel `models`: those that are set so, those that were removed, and the
    versions that were given up for an earlier one."""
    voting = {model.name: model.identity() for model in study.spec.models if model.panel}
    raters = study.raters.filter(settings__isnull=False).order_by("pk")
    up_to_date = raters.exclude(briefing__outdated=True).values_list("name", "identity")
    current = dict(version_of(name) for name, identity in up_to_date if identity == voting.get(version_of(name)[0]))
    outside = set(study.raters.filter(in_panel=False, settings__isnull=True).values_list("name", flat=True))
    for name in raters.values_list("name", flat=True):
        model, number = version_of(name)
        if model not in voting or number > current.get(model, number):
            outside.add(name)
    return frozenset(outside)
