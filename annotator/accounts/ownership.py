"""Keeping one study's link from opening another study.

Whoever sees a study's link can use it, and choose the account's password. So before such an account gains anything
else, its password is either shown to belong to whoever holds the new link, or ended.
"""

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from annotator.accounts.models import User
from annotator.accounts.users import claim

COOKIE = "chose_password"
COOKIE_SECONDS = 365 * 24 * 3600


def vouch_for(user: User) -> None:
    """The operator, an email or the organisation's sign-in says who this is. Nobody else keeps a way in."""
    claim(user)
    end_password_from_link(user)


def end_password_from_link(user: User) -> None:
    """Ends a password that was chosen through a study's link, with its sessions and the account's tokens."""
    if User.objects.filter(pk=user.pk, password_from_link=True).update(password_from_link=False):
        user.password_from_link = False
        user.set_unusable_password()
        user.save(update_fields=["password"])
        user.tokens.filter(revoked_at=None).update(revoked_at=timezone.now())


def may_be_shared(request: HttpRequest, user: User) -> bool:
    """Whether the password came from a study's link, in another browser than this one."""
    return user.password_from_link and not constant_time_compare(request.COOKIES.get(COOKIE, ""), _proof(user))


def remember_browser(response: HttpResponseBase, user: User) -> None:
    """This browser has just chosen the password, so its next invitation needn't ask for another."""
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(COOKIE, _proof(user), COOKIE_SECONDS, secure=secure, httponly=True, samesite="Lax")


def _proof(user: User) -> str:
    return salted_hmac(COOKIE, user.password, algorithm="sha256").hexdigest()
