"""Graded replies: a judge grades what models wrote, in a child study, and clinicians check the judge."""

from studies.registry import Method

METHOD = Method(
    package=__name__,
    metrics={"rejections": "metrics.requests"},
    arm_metrics={"rejections": "metrics.shifts"},
    checks={"related_judge": "checks.related_judge", "unchecked_list": "checks.unchecked_list"},
    check_titles={
        "related_judge": "The judge may favour a related model",
        "unchecked_list": "No clinician has confirmed the facts behind the requests",
    },
    terms=["terms.TERMS"],
    plan_rules=["plan_rules.RULES"],
    sections={"grades": "section.SECTION"},
    report={"Cases": "report.from_the_parent"},
    demos=["demo.PARENT_DEMO", "demo.CHILD_DEMO"],
)
