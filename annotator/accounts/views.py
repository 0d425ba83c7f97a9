from typing import Any

from allauth.account.utils import perform_login
from django import forms
from django.contrib.auth import password_validation
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from annotator.accounts import invitations


class JoinForm(forms.Form):
    password = forms.CharField(
        label="Choose a password",
        help_text="At least 10 characters. You need it to come back, or to go on from another device.",
        strip=False,
        widget=forms.PasswordInput(attrs={"autocomplete": "new-password", "autofocus": True}),
        validators=[password_validation.validate_password],
    )

    def __init__(self, data: Any, *, asks_password: bool) -> None:
        super().__init__(data, label_suffix="")
        if not asks_password:
            del self.fields["password"]


@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Only a POST spends the link, since mail scanners open every address in a message."""
    invitation = invitations.find(secret)
    signed_in = request.user == invitation.user
    if not signed_in and not invitations.signs_in(invitation):
        if request.user.is_authenticated:
            return render(request, "account/join_as_other.html", {"invitation": invitation}, status=403)
        return redirect_to_login(request.path)
    asks_password = invitation.asks_password and not signed_in and not invitation.user.has_usable_password()
    form = JoinForm(request.POST if request.method == "POST" else None, asks_password=asks_password)
    if form.is_valid():
        user = invitations.accept(invitation, form.cleaned_data.get("password", ""))
        return perform_login(request, user, redirect_url=invitation.leads_to)
    return render(request, "account/join.html", {"invitation": invitation, "form": form})
