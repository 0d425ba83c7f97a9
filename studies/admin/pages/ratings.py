"""“I already have ratings”: upload a sheet, confirm how it is read, and get its statistics."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.core.cache import cache
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from studies.admin.frame import caller, posted, refusals_on, site_page
from studies.admin.results_forms import RatingsFileForm, SheetForm
from studies.admin.results_frame import block_response, file_response
from studies.analysis.rows import MetricRow
from studies.errors import Invalid, NotFound
from studies.services import rating_files
from studies.services.dashboard import downloads
from studies.services.dashboard.content import Block
from studies.tables.faults import Ambiguous

if TYPE_CHECKING:
    from studies.services.agree import RatingSheet

TITLE = "I already have ratings"
KEEP_SECONDS = 600


@dataclass(frozen=True)
class Report:
    rows: list[MetricRow]
    block: Block
    methods: str


@site_page("ratings/", "ratings")
def upload(request: HttpRequest) -> HttpResponse:
    form = RatingsFileForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect("admin:ratings_sheet", rating_files.store(caller(request), form.cleaned_data["file"]))
    return render(request, "admin/results/ratings.html", {"form": form, "title": TITLE})


@site_page("ratings/<slug:token>/", "ratings_sheet")
def sheet_page(request: HttpRequest, token: str) -> HttpResponse:
    if request.method == "POST":
        rating_files.discard(caller(request), token)
        messages.success(request, "The sheet is deleted.")
        return redirect("admin:ratings")
    with rating_files.on_disk(caller(request), token) as path:
        return _sheet_page(request, path)


def _sheet_page(request: HttpRequest, path: Path) -> HttpResponse:
    form = _form(request, path)
    context: dict[str, Any] = {"form": form, "title": TITLE, "files": request.path, "query": request.GET.urlencode()}
    try:
        if not form.is_bound:
            context["sheet"] = sheet = _read(path, {})
            levels = {question.measured_at() for question in sheet.data.spec.questions}
            form.initial["level"] = levels.pop() if len(levels) == 1 else ""
        elif form.is_valid():
            context["sheet"] = sheet = _read(path, form.options())
            context["report"] = _report(path, sheet)
    except Ambiguous as doubt:
        context["fault"] = f"{doubt} Choose the {doubt.option} below: {', '.join(doubt.choices)}."
    except Invalid as refusal:
        context["fault"] = str(refusal)
    return render(request, "admin/results/ratings_sheet.html", context)


@site_page("ratings/<slug:token>/<slug:key>.<slug:file_format>", "ratings_file")
def sheet_file(request: HttpRequest, token: str, key: str, file_format: str) -> HttpResponse:
    with rating_files.on_disk(caller(request), token) as path:
        form = _form(request, path)
        if not form.is_valid() or key not in ("agreement", "metrics"):
            raise NotFound("There is no such download.")
        report = _report(path, _read(path, form.options()))
    if key == "metrics":
        content = downloads.metrics_file(report.rows, file_format, simulated=False)
        return file_response(content, "ratings-metrics", file_format, simulated=False)
    return block_response(request, report.block, file_format, "ratings")


# These import on use, so that other pages don't load pandas.


def _form(request: HttpRequest, path: Path) -> SheetForm:
    from studies.services.dashboard.sheet import headings_of

    return SheetForm(request.GET or None, headings_of(path, request.GET.get("sheet", "")))


def _read(path: Path, options: dict[str, Any]) -> "RatingSheet":
    from studies.services import agree

    return agree.read_ratings(path, agree.SheetOptions(**options))


def _report(path: Path, sheet: "RatingSheet") -> Report:
    from studies.services import agree
    from studies.services.dashboard.sheet import sheet_block

    key = f"ratings:{hashlib.sha256(repr((path.name, sheet.options)).encode()).hexdigest()}"
    if (report := cache.get(key)) is None:
        rows = agree.sheet_metrics(sheet)
        report = Report(rows, sheet_block(sheet, rows), agree.methods_paragraph(sheet, rows))
        cache.set(key, report, KEEP_SECONDS)
    return report
