"""What the Results pages share: their own row of tabs, and how a block is downloaded."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.http import content_disposition_header

from annotator.errors import Invalid
from studies.admin.frame import render_page
from studies.analysis.figures.charts import Look
from studies.dashboard import downloads
from studies.dashboard.content import Block
from studies.models import Job, Study
from studies.reports.blocks import document_of
from studies.reports.document import WORD
from studies.services.jobs import control
from studies.services.results import metrics

CONTENT_TYPES = downloads.CONTENT_TYPES | {"docx": WORD}
MOST_WORD_LINES = 2000
LINKS = {
    "results": "Overview",
    "results_disputed": "Most disputed",
    "results_metrics": "All metrics",
    "results_compare": "Compare models",
    "results_sample": "Sample",
    "results_planning": "Planning",
}


def render_results(
    request: HttpRequest, study: Study, template: str, context: dict[str, Any], *, title: str, status: int = 200
) -> TemplateResponse:
    """Renders a template that extends `admin/results/base.html`. A name without a folder is looked for there."""
    links = [(label, reverse(f"admin:{name}", args=[study.slug])) for name, label in LINKS.items()]
    current = max((url for _, url in links if request.path.startswith(url)), key=len, default="")
    context = {"result_links": links, "current_link": current, "items_url": items_url(study), **context}
    return render_page(
        request,
        study,
        template if "/" in template else f"admin/results/{template}",
        context,
        title=title,
        status=status,
    )


def items_url(study: Study) -> str:
    return reverse("admin:results_items", args=[study.slug])


def freshness_context(study: Study) -> dict[str, Any]:
    """For `freshness.html`. It asks the worker for whatever is stale."""
    fresh = metrics.freshness(study)
    if fresh.current:
        return {"fresh": fresh}
    metrics.request_refresh(study)
    ended = (
        study.jobs.filter(kind__in=["aggregate", "metrics"], finished_at__isnull=False).order_by("finished_at").last()
    )
    failure = ended.error if ended and ended.state == Job.State.FAILED else ""
    return {"fresh": fresh, "no_worker": not control.worker_alive(), "failure": failure}


def block_response(
    request: HttpRequest, block: Block, file_format: str, name: str, scope: str = "", simulated: bool = False
) -> HttpResponse:
    """A download; or, with `look` in the query, the figure as a page shows it."""
    if file_format == "docx":
        return file_response(_for_word(block, scope, simulated), f"{name}-{block.key}", file_format, simulated)
    look = request.GET.get("look")
    shown = Look(dark="dark" in look, narrow="narrow" in look, column="column" in look) if look else Look()
    content = downloads.block_file(block, file_format, shown, scope, simulated)
    return file_response(content, f"{name}-{block.key}", file_format, simulated, attachment=not look)


def _for_word(block: Block, scope: str, simulated: bool) -> bytes:
    from studies.reports import word  # Here, so that other pages don't load python-docx.

    if sum(len(group.lines) for group in block.table.groups) > MOST_WORD_LINES:
        raise Invalid(
            f"A table for Word can have {MOST_WORD_LINES:,} lines. Narrow it down, or take it as Excel or CSV."
        )
    return word.as_word(document_of(block, scope, simulated), len(block.table.headers) > word.NARROW_COLUMNS)


def file_response(
    content: bytes, name: str, file_format: str, simulated: bool, attachment: bool = True
) -> HttpResponse:
    disposition = content_disposition_header(attachment, f"{'simulated-' if simulated else ''}{name}.{file_format}")
    return HttpResponse(content, CONTENT_TYPES[file_format], headers={"Content-Disposition": str(disposition)})
