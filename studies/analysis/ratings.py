"""Who said what about one question: the reads and labels of every panel, model and source."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from studies.analysis import labels as labelling
from studies.analysis.data import StudyData
from studies.analysis.labels import CLINICIANS, MODELS, Labels
from studies.analysis.preferred import Preferred, by_key, by_labels
from studies.analysis.units import Units
from studies.kinds import QuestionSpec
from studies.kinds.scoring import scorer_of
from studies.stats.consensus import RULES, Rule
from studies.stats.votes import EMPTY, Bools, Floats, Ints, Votes

Role = Literal["clinicians", "cohort", "models", "model", "source", "first_of"]
LABEL_COLUMNS = ["item", "question", "part", "rater", "value", "score", "status", "reads", "rule", "origin"]
LABEL_COLUMNS += ["ci_low", "ci_high", "ambiguity", "note"]


@dataclass(frozen=True, eq=False)
class Side:
    """A panel, a model or a source, as one side of a comparison."""

    name: str
    role: Role
    #: The answered, planned reads.
    reads: Votes
    #: None where the question's labels are no answers on its scale, or its rule is unavailable.
    labels: Votes | None
    #: The units that a model or source has finished with, and those on which it failed or abstained at least once.
    attempted: Bools
    failed: Bools
    #: The raters whose votes it holds, since nobody is scored against their own vote.
    holds: frozenset[str]
    #: A model's probability for each answer, in the shape of `reads`.
    stated: Floats | None = None

    @property
    def human(self) -> bool:
        return self.role in ("clinicians", "cohort")

    def take(self, rows: Ints) -> "Side":
        return replace(
            self,
            reads=self.reads.take(rows),
            labels=None if self.labels is None else self.labels.take(rows),
            attempted=self.attempted[rows],
            failed=self.failed[rows],
            stated=None if self.stated is None else self.stated[rows],
        )


class Ratings:
    def __init__(self, data: StudyData, question: QuestionSpec, scorer: "Ratings | None" = None) -> None:
        """`scorer` is for the question that this one is scored by."""
        self.data, self.question, self.scorer = data, question, scorer
        self.units = Units(data, question)
        self.rule = labelling.rule_of(self.units)
        answers = self.units.answers
        self.planned = answers[answers["purpose"] == "planned"]
        self.by_clinicians = self.planned[self.planned["rater_type"] == "clinician"]
        self.models, self.sources = self._named("model"), self._named("source")
        self.panel_models = [name for name in self.models if name not in data.outside_panel]
        reads = data.reads[(data.reads["rater_type"] == "clinician") & data.reads["purpose"].isin(labelling.COUNTED)]
        self.cohorts = sorted(set(reads["cohort"].unique()) - {""})

    def _named(self, rater_type: str) -> list[str]:
        wanted = rater_type, self.question.key
        return sorted({name for name, type_, _, question in self.data.coverage if (type_, question) == wanted})

    @cached_property
    def labels(self) -> dict[str, Labels]:
        """By rater or panel. Empty where the question's rule is unavailable."""
        units, rule = self.units, self.rule
        if rule is None:
            return {}
        found = {CLINICIANS: labelling.clinicians_labels(units, rule)}
        found |= {name: labelling.clinicians_labels(units, rule, name) for name in self.cohorts}
        found |= {name: labelling.raters_labels(units, rule, name) for name in self.models + self.sources}
        if len(self.panel_models) > 1 and units.relation != "rivals":
            found[MODELS] = labelling.models_labels(units, rule, {name: found[name] for name in self.panel_models})
        for panel in self.data.spec.panels:
            members = {}
            for name in self._members(panel.first_of):
                if name in found:
                    members[name] = found[name]
                elif name in self.data.rater_names:
                    members[name] = labelling.raters_labels(units, rule, name)
            if members:
                found[panel.name] = labelling.first_of(members)
        return found

    def _members(self, names: tuple[str, ...]) -> list[str]:
        """A lone model makes no panel, so it stands for `models` itself."""
        lone = self.panel_models if len(self.panel_models) == 1 else [MODELS]
        return [lone[0] if name == MODELS else name for name in names]

    @cached_property
    def under_other_rules(self) -> dict[Rule, Labels]:
        """The clinicians' labels as each other rule that suits the question would give them."""
        units = self.units
        others = [rule for rule in RULES.values() if rule is not self.rule and rule.suits(units.scale, units.relation)]
        return {rule: labelling.clinicians_labels(units, rule) for rule in others}

    @cached_property
    def preferred(self) -> Sequence[Preferred | None]:
        """For each item. A choice, and free text, go by their scorer; a choice then by its own key."""
        units, none = self.units, [None] * len(self.data.items)
        if units.relation == "rivals":
            return by_labels(units, self.labels[CLINICIANS]) if self.labels else none
        scored = self.scorer.preferred if self.scorer else none
        keyed = by_key(units) if units.scale.categorical else none
        return [first or second for first, second in zip(scored, keyed, strict=True)]

    def label_rows(self) -> pd.DataFrame:
        frames = [pd.DataFrame(columns=LABEL_COLUMNS)]
        for name, labels in self.labels.items():
            columns = (self.units.items, self.question.key, self.units.parts, name, labels.values, labels.scores)
            rest = (labels.statuses, labels.reads, labels.rule, labels.origins, *_of_the_fit(labels))
            frames.append(pd.DataFrame(dict(zip(LABEL_COLUMNS, columns + rest, strict=True)))[labels.listed])
        return pd.concat(frames[1:] or frames, ignore_index=True)

    @cached_property
    def sides(self) -> dict[str, Side]:
        """Clinicians first, then cohorts, models, their panel, sources and `first_of` panels."""
        human = self.by_clinicians
        sides = [self._panel(CLINICIANS, "clinicians", human)]
        sides += [self._panel(name, "cohort", human[human["cohort"] == name]) for name in self.cohorts]
        sides += [self._rater(name, "model") for name in self.models]
        if MODELS in self.labels:
            values = np.column_stack([self.labels[name].values for name in self.panel_models])
            sides.append(self._side(MODELS, "models", self.units.from_texts(values), frozenset(self.panel_models)))
        sides += [self._rater(name, "source") for name in self.sources]
        found = {side.name: side for side in sides}
        for panel in self.data.spec.panels:
            if (labels := self._label_votes(panel.name)) is not None:
                members = [found[name].holds if name in found else {name} for name in self._members(panel.first_of)]
                found[panel.name] = self._side(panel.name, "first_of", labels, frozenset().union(*members))
        return found

    def _label_votes(self, name: str) -> Votes | None:
        if name not in self.labels or self.units.relation == "rivals":
            return None
        return self.units.from_texts(self.labels[name].values)

    def _side(self, name: str, role: Role, reads: Votes, holds: frozenset[str]) -> Side:
        none, labels = np.zeros(len(reads), dtype=bool), self._label_votes(name)
        return Side(name, role, reads, labels, none if labels is None else labels.reads > 0, none, holds)

    def _panel(self, name: str, role: Role, answers: pd.DataFrame) -> Side:
        return self._side(name, role, self.units.votes(answers), frozenset(answers["rater"].unique()))

    def _rater(self, name: str, role: Role) -> Side:
        answers = self.planned[self.planned["rater"] == name]
        side = self._side(name, role, self.units.votes(answers, by="repeat"), frozenset({name}))
        side = replace(side, failed=self.units.count(answers[answers["outcome"] != "answered"]) > 0)
        if name in self.labels:
            labels = self.labels[name]
            side = replace(side, attempted=labels.listed & (labels.reads > 0) & (labels.statuses != "incomplete"))
        return replace(side, stated=self._probabilities(answers[answers["code"] != EMPTY], side.reads))

    def _probabilities(self, answers: pd.DataFrame, reads: Votes) -> Floats | None:
        """A sentence's score is an attribution, and so is no probability even when it looks like one."""
        scores = answers["score"].dropna()
        if scores.empty or not scores.between(0, 1).all() or self.units.relation != "separate":
            return None
        stated = np.full(reads.codes.shape, np.nan)
        stated[reads.given] = answers.sort_values(["unit", "repeat"], kind="stable")["score"].to_numpy()
        return stated


def ratings_of(data: StudyData) -> dict[str, Ratings]:
    """By question, in the study's order. Free text is there only if it is scored."""
    found: dict[str, Ratings] = {}

    def one(key: str) -> Ratings:
        if key not in found:
            scorer = scorer_of(question := data.spec.question(key))
            found[key] = Ratings(data, question, one(scorer) if scorer else None)
        return found[key]

    return {q.key: one(q.key) for q in data.spec.questions if q.measured_at() is not None or scorer_of(q)}


def _of_the_fit(labels: Labels) -> tuple[object, ...]:
    """The last four columns of the labels table, which only a Bradley-Terry rule fills."""
    if (fit := labels.preferences) is None:
        return None, None, None, ""
    scored, notes = ~np.isnan(labels.scores), np.full(len(labels.scores), "", dtype=object)
    for where, note in fit.notes:
        notes[where & scored] += np.where(notes[where & scored] == "", note, f" {note}").astype(object)
    numbers = (*fit.intervals, fit.ambiguity)
    return *(pd.Series(one, dtype=object).where(scored & ~np.isnan(one), None) for one in numbers), notes
