"""Overseeing clinicians: their work and agreement, reminders, pauses and withdrawals, flags, and payment."""

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.views.decorators.http import require_POST

from studies.admin.frame import Tab, caller, go_to, page_of, posted, refusals_on, refusals_said, render_page, study_page
from studies.admin.pages.results import freshness_context
from studies.admin.roster_lines import Line
from studies.analysis.wording import counted
from studies.models import Item, Read, Study
from studies.services import flags, members, payments, queues, reminders, roster
from studies.web.downloads import table_file

TEMPLATES = "admin/study/clinicians"
PAYMENT_FORMATS = ("xlsx", "csv")


class ReminderForm(forms.Form):
    note = forms.CharField(
        label="A line from you (optional)", required=False, max_length=2000, widget=forms.Textarea({"rows": 2})
    )


class WithdrawalForm(forms.Form):
    reason = forms.CharField(label="Reason", max_length=500, help_text="It is kept in the log. They aren't told it.")


class PeriodForm(forms.Form):
    first = forms.DateField(label="First day (optional)", required=False, widget=forms.DateInput({"type": "date"}))
    last = forms.DateField(
        label="Last day (optional)",
        required=False,
        help_text="Days are in UTC. Leave both empty for the whole study.",
        widget=forms.DateInput({"type": "date"}),
    )


def _compared_questions(study: Study) -> list[str]:
    return [q.key for q in study.spec.questions if "clinician" in q.asked_of and q.measured_at() is not None]


@study_page("clinicians/", "clinicians", tab=Tab("Clinicians", 35))
def clinicians(request: HttpRequest, study: Study) -> HttpResponse:
    keys = _compared_questions(study)
    chosen = [key for key in keys if key == request.GET.get("question")] or keys[:1]
    freshness = freshness_context(study)  # before the figures, so that none is newer than it is said to be
    page = page_of(request, roster.members_who_read(study), 100)
    records = roster.records(study, page)
    splits = queues.splits(study)
    context = {
        "page": page,
        "lines": [Line(record, chosen) for record in records],
        "questions": keys,
        "question": "".join(chosen),
        "has_keys": study.items.filter(use=Item.Use.CHECK).exists(),
        "has_repeats": study.spec.repeats or any(one.with_self for r in records for one in r.agreement.values()),
        "open_flags": queues.flags_of(study).count(),
        "splits": splits if any(splits) or any(question.escalate for question in study.spec.questions) else None,
    }
    return render_page(request, study, f"{TEMPLATES}/list.html", context | freshness, title="Clinicians")


@study_page("clinicians/<int:member_id>/", "clinician")
def clinician(request: HttpRequest, study: Study, member_id: int) -> HttpResponse:
    member = roster.member_who_reads(study, member_id)
    form = ReminderForm(posted(request))
    context = {"member": member, "emails": settings.EMAIL_ENABLED}
    if form.is_valid():
        with refusals_said(request):
            reminder = reminders.remind(member, caller(request), form.cleaned_data["note"])
            if reminder.emailed:
                return go_to(request, study, "clinician", member.pk, saying="The reminder has been sent.")
            context["reminder"] = reminder
            return render_page(request, study, f"{TEMPLATES}/reminder.html", context, title="A reminder to pass on")
    context |= freshness_context(study) | {
        "line": Line(roster.records(study, [member])[0], _compared_questions(study)),
        "page": page_of(request, roster.skips_of(member), 20),
        "form": form,
        "no_reminder": reminders.obstacle(member),
    }
    return render_page(request, study, f"{TEMPLATES}/clinician.html", context, title=member.user.email)


@study_page("clinicians/<int:member_id>/pause/", "pause_clinician")
@require_POST
def pause(request: HttpRequest, study: Study, member_id: int) -> HttpResponse:
    member, saying = roster.member_who_reads(study, member_id), ""
    with refusals_said(request):
        members.pause_member(member, caller(request))
        saying = "They are paused, and any item that they had open has gone back to the others."
    return go_to(request, study, "clinician", member.pk, saying=saying)


@study_page("clinicians/<int:member_id>/resume/", "resume_clinician")
@require_POST
def resume(request: HttpRequest, study: Study, member_id: int) -> HttpResponse:
    member, saying = roster.member_who_reads(study, member_id), ""
    with refusals_said(request):
        members.resume_member(member, caller(request))
        saying = "They can go on reading."
    return go_to(request, study, "clinician", member.pk, saying=saying)


@study_page("clinicians/<int:member_id>/withdraw/", "withdraw_clinician")
def withdraw(request: HttpRequest, study: Study, member_id: int) -> HttpResponse:
    member = roster.member_who_reads(study, member_id)
    form = WithdrawalForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            members.withdraw_member(member, caller(request), form.cleaned_data["reason"])
            return go_to(request, study, "clinician", member.pk, saying="They have been withdrawn.")
    reads = counted(Read.objects.submitted().filter(rater=member.rater_id).count(), "read")
    context = {
        "form": form,
        "consequence": (
            f"All the work of {member.user.email} ({reads}) will be left out of every label and metric, and other "
            "clinicians will be asked for those reads. It stays in the exports, marked as withdrawn, and in the sheet "
            "for payment. This can't be undone. To stop someone and keep their reads, pause them instead."
        ),
        "button": "Withdraw them",
        "back": reverse("admin:clinician", args=[study.slug, member.pk]),
    }
    return render_page(request, study, "admin/study/confirm.html", context, title="Withdraw this clinician?")


@study_page("clinicians/flags/", "flags")
def flag_queue(request: HttpRequest, study: Study) -> HttpResponse:
    resolved = request.GET.get("show") == "resolved"
    context = {"page": page_of(request, queues.flags_of(study, resolved=resolved), 20), "resolved": resolved}
    return render_page(request, study, f"{TEMPLATES}/flags.html", context, title="Flags")


@study_page("clinicians/flags/<int:flag_id>/resolve/", "resolve_flag")
@require_POST
def resolve_flag(request: HttpRequest, study: Study, flag_id: int) -> HttpResponse:
    flag, saying = queues.flag_in(study, flag_id), "That flag was already resolved."
    if flag.resolved_at is None:
        saying = ""
        with refusals_said(request):
            flags.resolve_flag(flag, request.POST.get("resolution", ""), caller(request))
            saying = "The flag is resolved."
    return go_to(request, study, "flags", saying=saying)


@study_page("clinicians/payment/", "payment")
def payment(request: HttpRequest, study: Study) -> HttpResponseBase:
    file_format = request.GET.get("format", "")
    form = PeriodForm(request.GET if file_format in PAYMENT_FORMATS else None)
    if form.is_valid():
        with refusals_on(form):
            sheet = payments.payment_sheet(study, caller(request), file_format, **form.cleaned_data)
            return table_file(b"".join(sheet), f"{study.slug}-payment", file_format)
    return render_page(request, study, f"{TEMPLATES}/payment.html", {"form": form}, title="Reads and hours for payment")
