"""One-time links, which invite to a study or just sign in."""

from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from annotator.accounts.models import Invitation, User
from annotator.accounts.secrets import digest, new_secret
from annotator.accounts.users import claim
from studies.errors import NotFound

LIFETIME = timedelta(days=14)
SPENT = "This link has been used or has expired. Sign in with your password, or ask for a new link."


def invite(
    user: User, *, subject: str = "", leads_to: str = "/", by_operator: bool = False, asks_password: bool = True
) -> tuple[Invitation, str]:
    """The invitation and its link, which can't be had again."""
    secret = new_secret()
    invitation = Invitation.objects.create(
        user=user,
        digest=digest(secret),
        subject=subject,
        leads_to=leads_to,
        by_operator=by_operator,
        asks_password=asks_password,
        expires_at=timezone.now() + LIFETIME,
    )
    if by_operator:
        claim(user)
    return invitation, settings.SITE_URL + reverse("join", args=[secret])


def sign_in_link(user: User, leads_to: str = "/") -> str:
    return invite(user, leads_to=leads_to, by_operator=True, asks_password=False)[1]


def find(secret: str) -> Invitation:
    usable = Invitation.objects.filter(used_at=None, expires_at__gt=timezone.now(), user__is_active=True)
    invitation = usable.select_related("user").filter(digest=digest(secret)).first()
    if invitation is None:
        raise NotFound(SPENT)
    return invitation


def signs_in(invitation: Invitation) -> bool:
    """Whether the link is enough, or its holder must already be signed in as the invited user."""
    return invitation.by_operator or not invitation.user.claimed


@transaction.atomic
def accept(invitation: Invitation, password: str = "") -> User:
    if not Invitation.objects.filter(pk=invitation.pk, used_at=None).update(used_at=timezone.now()):
        raise NotFound(SPENT)
    user = invitation.user
    if not user.claimed and not User.objects.filter(pk=user.pk, claimed=False).update(claimed=True):
        raise NotFound(SPENT)
    if password:
        user.set_password(password)
        user.save(update_fields=["password"])
    return user
