from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest

from annotator.accounts.models import User
from annotator.accounts.users import claim


class InvitationOnlyAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def login(self, request: HttpRequest, user: User) -> None:
        """A password reset by email is also a way to a first sign-in."""
        claim(user)
        super().login(request, user)

    def add_message(self, *args: Any, **kwargs: Any) -> None:
        """Signing in and out needs no banner; a changed password does."""
        if "password" in str(args[2:3] or kwargs.get("message_template")):
            super().add_message(*args, **kwargs)
