import pkgutil
from importlib import import_module
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, reverse

from studies import access
from studies.admin import frame, pages
from studies.errors import NotFound


class Site(admin.AdminSite):
    site_header = site_title = "Second Read"
    enable_nav_sidebar = False
    final_catch_all_view = False

    def has_permission(self, request: HttpRequest) -> bool:
        return access.may_use_admin(request.user)

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """There is one sign-in page, with its rate limits."""
        if request.user.is_authenticated and not self.has_permission(request):
            raise NotFound("This page is for a study's coordinators and researchers.")
        return redirect_to_login(request.GET.get("next") or reverse("admin:index"))

    def get_urls(self) -> list[URLPattern | URLResolver]:
        for module in pkgutil.iter_modules(pages.__path__, f"{pages.__name__}."):
            import_module(module.name)
        return [*frame.url_patterns(self.admin_view), *super().get_urls()]


site = Site()
