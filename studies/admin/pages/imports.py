"""Past imports, and undoing one."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse

from studies.admin.frame import caller, go_to, page_of, refusals_said, render_page, study_page
from studies.models import Study
from studies.services.imports import undoing


@study_page("upload/imports/", "imports")
def past_imports(request: HttpRequest, study: Study) -> HttpResponse:
    context = {"page": page_of(request, undoing.undoable(study))}
    return render_page(request, study, "admin/study/files/imports.html", context, title="Undo an import")


@study_page("upload/imports/<uuid:import_id>/undo/", "undo_import")
def undo_import(request: HttpRequest, study: Study, import_id: UUID) -> HttpResponse:
    job = undoing.import_in(study, import_id)
    if request.method == "POST":
        saying = ""
        with refusals_said(request):
            undoing.undo_import(job, caller(request))
            saying = "The import has been undone."
        return go_to(request, study, "imports", saying=saying)
    context = {"job": job, "undoing": undoing.preview(job)}
    return render_page(request, study, "admin/study/files/undo.html", context, title="Undo this import?")
