from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from annotator.accounts import invitations, ownership
from annotator.accounts.models import User
from annotator.sent_forms.once import signs_in_once


class JoinForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        help_text="At least 10 characters. You need it to come back, or to go on from another device.",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password", "autofocus": True}),
        validators=[password_validation.validate_password],
    )

    def __init__(self, data: Any, user: User, *, asks_password: bool, replaces: bool) -> None:
        super().__init__(data, label_suffix="")
        self.user, self.replaces = user, replaces
        if replaces:
            self.fields["password"].label = "Choose a new password"
            self.fields["password"].help_text = (
                "Your password was set through another invitation, in another browser. A new one makes sure that only "
                "you can open this study. It is for all your studies, and ends any API tokens. At least 10 characters."
            )
        elif not asks_password:
            del self.fields["password"]

    def clean_password(self) -> str:
        password: str = self.cleaned_data["password"]
        if self.replaces and self.user.check_password(password):
            raise forms.ValidationError("Choose one that differs from your present password.")
        return password


@never_cache
@signs_in_once
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, since mail scanners open every address in a message."""
    if isinstance(request.user, User) and (used := invitations.used_by(request.user, secret)):
        return redirect(used.leads_to)
    invitation = invitations.find(secret)
    user, to_a_study = invitation.user, bool(invitation.subject)
    signed_in = request.user == user
    if not signed_in and not invitations.signs_in(invitation):
        if request.user.is_authenticated:
            return render(request, "account/join_as_other.html", {"invitation": invitation}, status=403)
        return redirect_to_login(request.path)
    form = JoinForm(
        request.POST if request.method == "POST" else None,
        user,
        asks_password=invitation.asks_password and not signed_in and (to_a_study or not user.has_usable_password()),
        replaces=signed_in and to_a_study and ownership.may_be_shared(request, user),
    )
    if not form.is_valid():
        return render(request, "account/join.html", {"invitation": invitation, "form": form})
    password = form.cleaned_data.get("password", "")
    user = invitations.accept(invitation, password, signed_in=signed_in)
    response = perform_login(request, user, redirect_url=invitation.leads_to)
    if password:
        ownership.remember_browser(response, user)
    return response
