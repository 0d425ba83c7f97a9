"""What a signed-in browser must keep up: activity, and a second factor where the operator requires one."""

import time

from allauth.mfa.utils import is_mfa_enabled
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import urlencode
from django_htmx.http import HttpResponseClientRedirect

# Renewing at every request would add a write to each.
RENEW_EVERY_SECONDS = 60
OPEN_BEFORE_ENROLMENT = {"mfa_activate_totp", "account_reauthenticate", "account_logout", "join", "healthz"}


class SessionRules(MiddlewareMixin):
    def process_view(self, request: HttpRequest, *view: object) -> HttpResponse | None:
        if settings.SESSION_COOKIE_NAME not in request.COOKIES or SESSION_KEY not in request.session:
            return None
        _note_activity(request)
        if settings.REQUIRE_TOTP and request.user.is_authenticated and not _enrolled(request):
            return _to_enrolment(request)
        return None


def _note_activity(request: HttpRequest) -> None:
    """A session ends when it hasn't been saved for the idle time. A page that polls by itself is no activity."""
    polling = request.method == "GET" and "HX-Request" in request.headers
    if not polling and time.time() - request.session.get("active_at", 0) >= RENEW_EVERY_SECONDS:
        request.session["active_at"] = int(time.time())


def _enrolled(request: HttpRequest) -> bool:
    if not request.session.get("enrolled") and is_mfa_enabled(request.user):
        request.session["enrolled"] = True
    return request.session.get("enrolled", False)


def _to_enrolment(request: HttpRequest) -> HttpResponse | None:
    if request.resolver_match and request.resolver_match.view_name in OPEN_BEFORE_ENROLMENT:
        return None
    address = reverse("mfa_activate_totp")
    if "HX-Request" in request.headers:
        return HttpResponseClientRedirect(address)
    if request.method != "GET" or request.path.startswith("/api/"):
        return HttpResponse(f"Set up two-step sign-in first, at {address}", "text/plain", status=403)
    return HttpResponseRedirect(f"{address}?{urlencode({'next': request.get_full_path()})}")
