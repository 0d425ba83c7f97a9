"""A study's derive steps, the screen of the gender arms, and its child studies."""

from collections import defaultdict
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from annotator.errors import Invalid, NotFound
from studies.admin.encoding_question import asks_for_encodings
from studies.admin.forms.step import StepForm
from studies.admin.frame import Tab, caller, go_to, page_of, posted, refusals_on, refusals_said, render_page, study_page
from studies.models import Item, Job, Study
from studies.services import derive
from studies.services.derive import review, screen
from studies.services.derive.overview import Overview, overviews
from studies.services.setup import children
from studies.spec.steps import STEP_KINDS, StepSpec
from studies.spec.steps.perturb import ByModel
from studies.spec.steps.written_replies import WrittenReplies

CASES_NAMED = 30


def render_section(
    request: HttpRequest, study: Study, name: str, context: dict[str, Any], title: str
) -> HttpResponseBase:
    frame = {"waiting": review.queue(study).count(), "screens": bool(screen.gender_steps(study))}
    return render_page(request, study, f"admin/study/derive/{name}.html", frame | context, title=title)


@study_page("derive/", "derive", tab=Tab("Derive", 27))
def steps(request: HttpRequest, study: Study) -> HttpResponseBase:
    context = {
        "steps": [(one, _heading(study, one.spec), _lacks_model(one.spec)) for one in overviews(study)],
        "children": study.children.order_by("pk"),
        "to_add": len(children.clinicians_to_add(study)),
    }
    return render_section(request, study, "steps", context, "Derive")


def _heading(study: Study, step: StepSpec) -> str:
    """What the results call its arm. A step that is named only for its kind goes by that kind's label."""
    arm = study.spec.arm(step.name)
    return step.label if step.name == step.kind and not arm.title else arm.heading


@study_page("derive/add/", "add_step")
@asks_for_encodings
def add(request: HttpRequest, study: Study) -> HttpResponseBase:
    kind = request.GET.get("kind")
    if kind is None:
        kinds = [(name, settings.label, settings.about) for name, settings in STEP_KINDS.items()]
        return render_section(request, study, "kinds", {"kinds": kinds}, "Add a step")
    if kind not in STEP_KINDS:
        raise NotFound("There is no such kind of step.")
    return _settings_page(request, study, kind, None)


@study_page("derive/steps/<str:step>/", "step")
def one_step(request: HttpRequest, study: Study, step: str) -> HttpResponseBase:
    overview = Overview(study, derive.listed_step(study, step))
    job, standing = overview.job, overview.standing
    left_out: dict[str, list[Item]] = defaultdict(list)
    for one in standing.left_out if standing else ():
        left_out[one.reason].append(one.source)
    context = {
        "overview": overview,
        "heading": _heading(study, overview.spec),
        "lacks_model": _lacks_model(overview.spec),
        "summary": derive.summary(job) if job and job.state == Job.State.DONE else "",
        "left_out": [(reason, len(items), items[:CASES_NAMED]) for reason, items in left_out.items()],
    }
    return render_section(request, study, "step", context, f"Step {step}")


@study_page("derive/steps/<str:step>/settings/", "step_settings")
@asks_for_encodings
def settings(request: HttpRequest, study: Study, step: str) -> HttpResponseBase:
    spec = derive.listed_step(study, step)
    return _settings_page(request, study, spec.kind, spec)


@study_page("derive/steps/<str:step>/run/", "run_step")
@require_POST
def run(request: HttpRequest, study: Study, step: str) -> HttpResponseBase:
    name, model = derive.listed_step(study, step).name, request.POST.get("model")
    with refusals_said(request):
        name = derive.start_derivation(
            study, name, model, replace_all="replace_all" in request.POST, by=caller(request)
        ).subject
    return go_to(request, study, "step", name)


@study_page("derive/steps/<str:step>/remove/", "remove_step")
@require_POST
def remove(request: HttpRequest, study: Study, step: str) -> HttpResponseBase:
    with refusals_said(request):
        derive.remove_step(study, step, caller(request))
        return go_to(request, study, "derive", saying=f"The step {step} is removed. The items that it made are kept.")
    return go_to(request, study, "step", step)


@study_page("derive/screen/", "sex_screen")
def sex_screen(request: HttpRequest, study: Study) -> HttpResponseBase:
    if request.method == "POST":
        case, left_out = request.POST.get("case", ""), "put_back" not in request.POST
        with refusals_said(request):
            try:
                screen.decide(study, case, left_out=left_out, by=caller(request))
            except NotFound as refusal:  # It was typed.
                raise Invalid(str(refusal)) from None
            done = (
                "is left out." if left_out else "is put back. Run the gender steps to make any variant that it lacks."
            )
            messages.success(request, f"Case {case} {done}")
        return redirect(request.get_full_path())
    rows = screen.screened(study)
    context = {"page": page_of(request, rows), "left_out": sum(row.left_out for row in rows)}
    return render_section(request, study, "screen", context, "Cases where sex matters")


@study_page("derive/clinicians/", "add_parents_clinicians")
@require_POST
def add_parents_clinicians(request: HttpRequest, study: Study) -> HttpResponseBase:
    with refusals_said(request):
        count = children.add_clinicians(study, caller(request))
        return go_to(request, study, "people", saying=f"{count:,} clinician{pluralize(count)} added.")
    return go_to(request, study, "derive")


def _settings_page(request: HttpRequest, study: Study, kind: str, step: StepSpec | None) -> HttpResponseBase:
    form = StepForm(posted(request), request.FILES, study, kind, step)
    if form.is_valid():
        with refusals_on(form):
            derive.save_step(study, form.entry(), caller(request), new=step is None)
            return go_to(request, study, "step", form.entry()["name"], saying="Saved.")
    context = {"form": form, "step": step, "about": STEP_KINDS[kind].about}
    return render_section(request, study, "settings", context, STEP_KINDS[kind].label)


def _lacks_model(spec: StepSpec) -> bool:
    if isinstance(spec, WrittenReplies):
        return not spec.models
    return isinstance(spec, ByModel) and spec.model is None
