"""The usual session and user of a signed-in browser, by prepared queries, since every autosave looks both up."""

from datetime import datetime

from allauth.account import auth_backends
from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from annotator.accounts.models import User
from annotator.prepared import prepared


class AuthenticationBackend(auth_backends.AuthenticationBackend):
    def get_user(self, user_id: int) -> User | None:
        return next(iter(_active_user(pk=user_id)), None)


class SessionStore(db.SessionStore):
    def _get_session_from_db(self) -> Session | None:
        key = self.session_key or ""
        for session in _live_session(key=key, now=timezone.now()) if key.isascii() and key.isalnum() else ():
            return session
        self._session_key = None
        return None


@prepared
def _active_user(pk: int) -> QuerySet[User]:
    return User.objects.filter(pk=pk, is_active=True)


@prepared
def _live_session(key: str, now: datetime) -> QuerySet[Session]:
    return Session.objects.filter(session_key=key, expire_date__gt=now)
