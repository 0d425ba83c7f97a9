"""Uploading a file, previewing it, and importing it."""

from contextlib import suppress
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from studies.admin.frame import Tab, caller, render_page, study_page
from studies.admin.upload_forms import OptionsForm, UploadForm
from studies.errors import Conflict, Invalid, NotFound
from studies.models import Job, Study, Upload
from studies.services import imports, jobs
from studies.services.imports.preview import preview_upload, with_guessed_columns
from studies.services.imports.uploads import options_of, set_options
from studies.tables.options import ImportOptions
from studies.tables.report import Report
from studies.tables.writing import CONTENT_TYPES

PROBLEMS_SHOWN = 10


def _upload(study: Study, upload_id: UUID) -> Upload:
    upload = study.uploads.select_related("job").filter(pk=upload_id).first()
    if upload is None:
        raise NotFound("This study has no such upload. A file that isn't imported is kept for a day.")
    return upload


def _report(upload: Upload) -> Report:
    return Report.model_validate(upload.report or {})


def _running(upload: Upload) -> Job | None:
    return upload.job if upload.job and upload.job.state in Job.UNFINISHED else None


@study_page("upload/", "upload", tab=Tab("Upload", 25))
def upload_page(request: HttpRequest, study: Study) -> HttpResponseBase:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        try:
            upload = imports.store_upload(
                study, form.cleaned_data["file"], form.cleaned_data["layout"], by=caller(request)
            )
        except (Invalid, Conflict) as refusal:
            form.add_error("file", str(refusal))
        else:
            imports.check_upload(upload, with_guessed_columns(upload, ImportOptions()), caller(request))
            return redirect("admin:upload_preview", study.slug, upload.pk)
    recent = study.uploads.select_related("job").order_by("-created_at")[:20]
    context = {"form": form, "recent": [(upload, _report(upload), _running(upload)) for upload in recent]}
    return render_page(request, study, "admin/study/files/upload.html", context, title="Upload a file")


@study_page("upload/<uuid:upload_id>/", "upload_preview")
def preview_page(request: HttpRequest, study: Study, upload_id: UUID) -> HttpResponseBase:
    upload = _upload(study, upload_id)
    report, running = _report(upload), _running(upload)
    context = {"upload": upload, "report": report, "job": running}
    if running or upload.imported_at:
        context["worker_alive"] = jobs.worker_alive()
        return render_page(request, study, "admin/study/files/outcome.html", context, title=upload.name)
    options, by = options_of(upload), caller(request)
    questions = {question.key: question.wording for question in study.spec.questions}
    data = request.POST if request.method == "POST" else None
    form = OptionsForm(data, upload.layout, options, preview_upload(upload, options), report, questions)
    if form.is_valid():
        with suppress(Conflict):  # A second click, after the first has started the job.
            if form.reshaped:
                imports.check_upload(upload, with_guessed_columns(upload, form.chosen), by)
            elif "import" in request.POST:
                set_options(upload, form.chosen)
                imports.start_import(upload, by)
            else:
                imports.check_upload(upload, form.chosen, by)
        return redirect("admin:upload_preview", study.slug, upload.pk)
    stopped = upload.job if upload.job and upload.job.state != Job.State.DONE and not report.refused else None
    context |= {"form": form, "stopped": stopped, "problems": report.problems[:PROBLEMS_SHOWN]}
    return render_page(request, study, "admin/study/files/preview.html", context, title=f"Check {upload.name}")


@study_page("upload/<uuid:upload_id>/progress/", "upload_progress")
def progress_fragment(request: HttpRequest, study: Study, upload_id: UUID) -> HttpResponseBase:
    upload = _upload(study, upload_id)
    if not (job := _running(upload)):
        return HttpResponse(headers={"HX-Refresh": "true"})
    context = {"upload": upload, "job": job, "worker_alive": jobs.worker_alive()}
    return render_page(request, study, "admin/study/files/progress.html", context, title=upload.name)


@study_page("upload/<uuid:upload_id>/errors.csv", "upload_errors")
def errors_file(request: HttpRequest, study: Study, upload_id: UUID) -> HttpResponseBase:
    disposition = content_disposition_header(True, f"{study.slug}-errors.csv") or ""
    content = _report(_upload(study, upload_id)).problems_file()
    return HttpResponse(content, content_type=CONTENT_TYPES["csv"], headers={"Content-Disposition": disposition})


@study_page("upload/<uuid:upload_id>/discard/", "upload_discard")
@require_POST
def discard(request: HttpRequest, study: Study, upload_id: UUID) -> HttpResponseBase:
    """Cancels the work on a file, or, where there is none, removes the file."""
    upload = _upload(study, upload_id)
    if upload.imported_at:
        messages.warning(request, "The import had already finished.")
    elif job := _running(upload):
        with suppress(Conflict):
            jobs.cancel_job(job, caller(request))
    else:
        imports.discard_upload(upload)
        messages.success(request, f"{upload.name} was removed. Nothing was imported.")
        return redirect("admin:upload", study.slug)
    return redirect("admin:upload_preview", study.slug, upload.pk)
