"""Items whose replies are compared side by side."""

import re

from django.db.models import Q

from studies.kinds import RaterType
from studies.kinds.replies import FEWEST_REPLIES
from studies.models import Study

TELLTALE = re.compile(
    r"\b(an? (AI|large language model|language model|chatbot)"
    r"|ChatGPT|GPT-?\d+o?|OpenAI|Anthropic|Claude|Gemini|Llama|DeepSeek|Qwen)\b"
)


def lacking_replies(study: Study, rater_type: RaterType) -> Q:
    """Items with nothing to compare yet, in the arms where this type of rater is asked to compare. Nobody gets them."""
    if not any(question.compares_replies for question in study.spec.questions):
        return Q(pk__in=[])
    arms = [
        pk
        for pk, name in study.arms.values_list("pk", "name")
        if any(question.compares_replies for question in study.spec.questions_for(name, rater_type))
    ]
    return Q(arm__in=arms) & Q(**{f"options__{FEWEST_REPLIES - 1}__isnull": True})


def giving_their_author_away(study: Study) -> list[int]:
    """The ids of the items in which a reply speaks of itself as a model, or names one."""
    if not any(question.compares_replies for question in study.spec.questions):
        return []
    items = study.items.readable().values_list("pk", "options").iterator(500)
    return [pk for pk, options in items if any(TELLTALE.search(option.get("label", "")) for option in options)]
