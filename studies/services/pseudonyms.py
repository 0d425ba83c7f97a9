"""What researchers and releases call the clinicians who were imported under their names."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count

from studies import access
from studies.analysis.rows import CheckRow, MetricRow
from studies.models import Rater, Study
from studies.services.raters import names_in_use
from studies.spec import StudySpec

_LOOKS_LIKE_ONE = re.compile(r"[A-Z]\d{1,4}")
#: No rater has it, since no name holds a line break.
NOBODY = "\n"


def of_study(study: Study) -> dict[str, str]:
    """By name. Those that aren't stored yet follow in order of arrival. A name such as C07 needs none."""
    imported = study.raters.filter(type=Rater.Type.CLINICIAN, user=None).order_by("pk")
    stored = dict(imported.values_list("name", "pseudonym"))
    given = {name: pseudonym for name, pseudonym in stored.items() if pseudonym}
    in_use = set(given.values())
    lacking = [name for name in stored if name not in given and (name in in_use or not _LOOKS_LIKE_ONE.fullmatch(name))]
    if not lacking:
        return given
    released: dict[str, str] = {}
    for renamed in study.releases.order_by("pk").values_list("pseudonyms", flat=True):
        released |= renamed
    in_use |= names_in_use(study)
    taken = in_use | set(released.values())
    free = (name for number in count(1) if (name := f"R{number:02}") not in taken)
    for name in lacking:
        given[name] = released[name] if name in released and released[name] not in in_use else next(free)
        in_use.add(given[name])
    return given


def store(study: Study) -> None:
    """Fixes them, so that they hold when other raters come and go. Call it with the study locked."""
    given = of_study(study)
    new = [rater for rater in study.raters.filter(user=None, pseudonym="") if rater.name in given]
    for rater in new:
        rater.pseudonym = given[rater.name]
    Rater.objects.bulk_update(new, ["pseudonym"], batch_size=500)


@dataclass(frozen=True)
class Names:
    """Raters' names as one user may see them. With nothing in `renamed`, all are shown as they are stored."""

    renamed: Mapping[str, str] = field(default_factory=dict)

    def shown(self, name: str) -> str:
        return self.renamed.get(name, name)

    def stored(self, shown: str) -> str:
        """For a filter. A real name finds nobody, or a filter could be used to test a guess."""
        return self._real.get(shown, NOBODY if shown in self.renamed else shown)

    @cached_property
    def _real(self) -> dict[str, str]:
        return {pseudonym: name for name, pseudonym in self.renamed.items()}

    def metric(self, row: MetricRow) -> MetricRow:
        if row.rater not in self.renamed and row.versus not in self.renamed:
            return row
        note = self._within(row.note, row.rater, row.versus)
        return row._replace(rater=self.shown(row.rater), versus=self.shown(row.versus), note=note)

    def check(self, row: CheckRow) -> CheckRow:
        if row.subject not in self.renamed:
            return row
        return row._replace(subject=self.shown(row.subject), message=self._within(row.message, row.subject))

    def spec(self, spec: StudySpec) -> StudySpec:
        panels = [one.model_copy(update={"first_of": tuple(map(self.shown, one.first_of))}) for one in spec.panels]
        return spec.model_copy(update={"panels": tuple(panels)}) if self.renamed else spec

    def _within(self, text: str, *names: str) -> str:
        """A rater whose name is a number is left alone in a sentence, where it can't be told from a count."""
        hidden = [name for name in names if name in self.renamed and not name.isdecimal()]
        if not hidden:
            return text
        either = "|".join(map(re.escape, sorted(hidden, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({either})(?!\w)", lambda found: self.shown(found[0]), text)


def for_viewer(user: access.Caller | None, study: Study) -> Names:
    """Coordinators see the names, and so does the operator at the command line, who is None."""
    if user is None or access.has_role(user, study, access.MANAGE):
        return Names()
    return Names(of_study(study))
