"""The stored similarities of free-text answers, as an analysis takes them."""

from collections.abc import Sequence

from studies.analysis.data import ItemRow
from studies.analysis.rows import SimilarityRow
from studies.kinds.scoring import ScoredText
from studies.models import Similarity, Study


def load_similarities(study: Study, items: Sequence[ItemRow]) -> Sequence[SimilarityRow]:
    keys = [one.key for one in study.spec.questions if isinstance(one, ScoredText) and one.scored_by]
    positions = {item.id: position for position, item in enumerate(items)}
    stored = Similarity.objects.filter(item__study=study, question__in=keys).order_by("item", "rater__name", "method")
    rows = stored.values_list("item", "rater__name", "question", "scores", "fault")
    return [SimilarityRow(positions[row[0]], *row[1:]) for row in rows if row[0] in positions]
