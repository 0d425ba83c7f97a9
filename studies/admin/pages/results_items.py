"""The items behind a number, and the most disputed ones."""

from django.http import HttpRequest, HttpResponse

from studies import access
from studies.admin.frame import study_page
from studies.admin.results_frame import render_results
from studies.analysis import wording
from studies.models import Study
from studies.services import metrics, pseudonyms
from studies.services.dashboard.board import Board, name_of
from studies.services.dashboard.content import IDENTITY, Number


@study_page("results/items/", "results_items", roles=access.ANALYSE)
def items_behind(request: HttpRequest, study: Study) -> HttpResponse:
    from studies.services.dashboard import listing  # Here, so that other pages don't load pandas.

    wanted = {name: request.GET.get(name, "") for name in IDENTITY}
    row, found = listing.behind_number(
        study, wanted, request.GET.get("page"), pseudonyms.for_viewer(request.user, study)
    )
    context = {
        "number": Number(row),
        "term": wording.term(row.metric),
        "subject": wording.heading(study.spec.question(row.question), row.part),
        "raters": " against ".join(name_of(name) for name in (row.rater, row.versus) if name),
        "listing": found,
        "fresh": metrics.freshness(study),
    }
    return render_results(request, study, "items.html", context, title="The items behind a number")


@study_page("results/disputed/", "results_disputed", roles=access.ANALYSE)
def disputed(request: HttpRequest, study: Study) -> HttpResponse:
    board, with_models = Board(study, request.GET.dict()), request.GET.get("between") == "models"
    context = {"board": board, "with_models": with_models, "listing": None}
    if board.questions:
        from studies.services.dashboard import listing

        scope = board.questions[0].key, board.arm, board.stratum
        context["listing"] = listing.most_disputed(study, *scope, with_models, request.GET.get("page"))
    return render_results(request, study, "disputed.html", context, title="Most disputed")
