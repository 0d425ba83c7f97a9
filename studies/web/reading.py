"""Reading: a study's entry, and all that can be done with the read in hand."""

from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from studies import access
from studies.errors import Invalid
from studies.models import Flag, Membership, Purpose, Read, Role
from studies.services import claims, drafts, flags, gates, onboarding, sheets, submits
from studies.services.gates import NoRead
from studies.services.submits import Submission
from studies.web import fields, screens, welcome
from studies.web.guard import from_script, go_to, member_page, plain
from studies.web.screens import Showing

LATE = "Your last read is kept, but it came too late to be counted: the item no longer needed it."
PASSED = "You passed the qualification test. The study's own items begin here."


@member_page("GET", "POST")
def entry(request: HttpRequest, slug: str) -> HttpResponse:
    member = access.member(request.user, slug, access.RATE)
    if not member.is_clinician:
        return go_to(request, _entry_url(member, adjudicating=True))
    return _enter(request, member, adjudicating=False)


@member_page("GET", "POST")
def adjudicate(request: HttpRequest, slug: str) -> HttpResponse:
    return _enter(request, access.member(request.user, slug, (Role.ADJUDICATOR,)), adjudicating=True)


@member_page("POST")
def submit(request: HttpRequest, read_id: UUID) -> HttpResponse:
    member, read = access.own_read(request.user, read_id)
    submission = fields.submission_in(request.POST)
    try:
        counted = submits.submit(member, read, submission)
    except Invalid as fault:
        return _show_faults(request, member, read, submission, fault)
    if feedback := sheets.feedback_on(read):
        return screens.show_feedback(request, member, read, feedback)
    return _go_on(request, member, read, "Read saved.", "" if counted else LATE)


@member_page("POST")
def stage(request: HttpRequest, read_id: UUID) -> HttpResponse:
    member, read = access.own_read(request.user, read_id)
    submission = fields.submission_in(request.POST)
    try:
        drafts.lock_stage(
            member, read, submission.answers, fields.number_in(request.POST, "stage", int), submission.seconds
        )
    except Invalid as fault:
        return _show_faults(request, member, read, submission, fault)
    sheet = sheets.sheet_for(read)
    while sheet.open_stage < sheet.last_stage and not screens.open_questions(sheet, sheet.open_stage):
        drafts.lock_stage(member, read, {}, sheet.open_stage, submission.seconds)
        sheet = sheets.sheet_for(read)
    if not from_script(request) or gates.barred(member):
        return go_to(request, _entry_url(member, adjudicating=False))
    return screens.show_read(request, member, read, Showing(said="Answer locked.", flag=_flag_on(read)))


@member_page("POST")
def skip(request: HttpRequest, read_id: UUID) -> HttpResponse:
    member, read = access.own_read(request.user, read_id)
    reason = ": ".join(filter(None, (request.POST.get(name, "").strip() for name in ("reason", "detail"))))
    if not reason:
        raise Invalid("Say why you are skipping this item.")
    submits.skip(member, read, reason)
    return _go_on(request, member, read, "Item skipped.")


@member_page("POST")
def draft(request: HttpRequest, read_id: UUID) -> HttpResponse:
    """Replies with the draft's new version."""
    member, read = access.own_read(request.user, read_id)
    submission = fields.submission_in(request.POST)
    version = fields.number_in(request.POST, "version", int) or 0
    return plain(str(drafts.save_draft(member, read, fields.as_draft(submission), version, submission.seconds)))


@member_page("POST")
def flag(request: HttpRequest, read_id: UUID) -> HttpResponse:
    _, read = access.own_read(request.user, read_id)
    flags.flag_item(read, request.POST.get("reason", ""))
    return plain("Flagged for the coordinator.")


def _enter(request: HttpRequest, member: Membership, *, adjudicating: bool) -> HttpResponse:
    step = onboarding.next_step(member) if gates.barred(member) in (None, NoRead.NEEDS_CONSENT) else None
    if step:
        return go_to(request, request.path) if from_script(request) else welcome.take_step(request, member, step)
    if request.method == "POST":
        return go_to(request, request.path)
    read, news = _claim(member, adjudicating)
    if isinstance(read, Read):
        return screens.show_read(request, member, read, Showing(notice=news, flag=_flag_on(read)))
    if from_script(request):
        return go_to(request, request.path)
    return welcome.show_no_read(request, member, read, adjudicating=adjudicating)


def _go_on(request: HttpRequest, member: Membership, ended: Read, said: str, notice: str = "") -> HttpResponse:
    """The next item in the same response; or, where there is none, the entry, which says why."""
    adjudicating = ended.purpose == Purpose.ADJUDICATION
    if from_script(request):
        read, news = _claim(member, adjudicating)
        if isinstance(read, Read):
            return screens.show_read(request, member, read, Showing(said=said, notice=notice or news))
    messages.add_message(request, messages.WARNING if notice else messages.SUCCESS, notice or said)
    return go_to(request, _entry_url(member, adjudicating=adjudicating))


def _claim(member: Membership, adjudicating: bool) -> tuple[Read | NoRead, str]:
    """The next read, and any news that comes with it."""
    before = member.qualification
    read = claims.claim_adjudication(member) if adjudicating else claims.claim(member)
    return read, PASSED if before != member.qualification == Membership.Qualification.PASSED else ""


def _show_faults(
    request: HttpRequest, member: Membership, read: Read, sent: Submission, fault: Invalid
) -> HttpResponse:
    drafts.require_under_way(read)
    if member.state == Membership.State.WITHDRAWN or not fault.fields:
        raise fault
    return screens.show_read(request, member, read, Showing(typed=sent, errors=fault.fields, flag=_flag_on(read)))


def _flag_on(read: Read) -> str:
    return Flag.objects.filter(read=read).values_list("reason", flat=True).first() or ""


def _entry_url(member: Membership, *, adjudicating: bool) -> str:
    return reverse("adjudicate" if adjudicating else "study_entry", args=[member.study.slug])
