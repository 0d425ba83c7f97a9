"""API tokens."""

from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotator.accounts.models import Token, User
from annotator.accounts.secrets import digest, new_secret
from annotator.accounts.users import claim
from annotator.prepared import prepared

DEFAULT_DAYS = 90
# Noting every use would add a write to every request.
USE_NOTED_EVERY = timedelta(hours=1)


def issue_token(user: User, name: str, *, days: int = DEFAULT_DAYS, read_only: bool = False) -> tuple[Token, str]:
    """The token and its secret, which can't be had again."""
    secret = f"sr_{new_secret()}"
    expires_at = timezone.now() + timedelta(days=days)
    token = Token.objects.create(
        user=user, name=name, digest=digest(secret), read_only=read_only, expires_at=expires_at
    )
    claim(user)
    return token, secret


def usable_tokens(now: datetime | None = None) -> QuerySet[Token]:
    return Token.objects.filter(revoked_at=None, expires_at__gt=now or timezone.now(), user__is_active=True)


@prepared
def _with_digest(digest: str, now: datetime) -> QuerySet[Token]:
    return usable_tokens(now).select_related("user").filter(digest=digest)


def find_token(secret: str) -> Token | None:
    now = timezone.now()
    token = next(iter(_with_digest(digest=digest(secret), now=now)), None)
    if token and (token.last_used_at is None or now - token.last_used_at > USE_NOTED_EVERY):
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token


def revoke_token(token: Token) -> None:
    Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now())
