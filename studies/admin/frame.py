"""The frame of a study's admin pages. A module in `pages/` declares its routes with `@study_page`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core import paginator
from django.http import HttpRequest, HttpResponseBase, HttpResponseRedirect, QueryDict
from django.template.response import TemplateResponse
from django.urls import URLPattern, path, reverse

from annotator.accounts.models import User
from studies import access
from studies.errors import Conflict, Forbidden, Invalid
from studies.models import Role, Study

View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Tab:
    label: str
    position: int
    """Also decides its group in the menu: see `GROUPS`."""
    #: Whether a study has use for the tab.
    applies: Callable[[Study], bool] = lambda study: True


@dataclass(frozen=True)
class Page:
    route: str
    name: str
    view: View
    roles: tuple[Role, ...] | None
    """None: the page belongs to no study."""
    tab: Tab | None = None


PAGES: list[Page] = []
#: The menu's headings, each with the first position under it. They follow a study's life.
GROUPS = {0: "", 10: "Prepare", 30: "Collect reads", 50: "Use the results", 70: "Manage"}


def study_page(
    route: str, name: str, *, roles: tuple[Role, ...] = access.MANAGE, tab: Tab | None = None
) -> Callable[[View], View]:
    """Serves `view(request, study, ...)` at /admin/studies/SLUG/`route`, as `admin:name`, to these roles alone."""

    def register(view: View) -> View:
        def scoped(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            return view(request, access.study(request.user, slug, roles), **arguments)

        PAGES.append(Page(f"studies/<slug:slug>/{route}", name, scoped, roles, tab))
        return view

    return register


def site_page(route: str, name: str) -> Callable[[View], View]:
    """Serves `view(request, ...)` at /admin/`route`, as `admin:name`, to anyone who may use the admin."""

    def register(view: View) -> View:
        PAGES.append(Page(route, name, view, None))
        return view

    return register


def operator_page(route: str, name: str) -> Callable[[View], View]:
    """A site page for operators alone."""

    def register(view: View) -> View:
        def scoped(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
            if not access.is_operator(request.user):
                raise Forbidden("This page is for whoever runs the site.")
            return view(request, **arguments)

        site_page(route, name)(scoped)
        return view

    return register


def url_patterns(guard: Callable[[View], View]) -> list[URLPattern]:
    ordered = sorted(PAGES, key=lambda page: page.roles is not None)
    return [path(page.route, guard(page.view), name=page.name) for page in ordered]


def caller(request: HttpRequest) -> User:
    if not isinstance(request.user, User):
        raise Forbidden("Sign in first.")
    return request.user


def render_page(
    request: HttpRequest, study: Study, template: str, context: dict[str, Any], *, title: str, status: int = 200
) -> TemplateResponse:
    """Renders a template that extends `admin/study/base.html`."""
    manages = access.has_role(request.user, study, access.MANAGE)
    frame = {"study": study, "manages": manages, "title": title, **_menu(request, study, manages)}
    return TemplateResponse(request, template, frame | context, status=status)


def _menu(request: HttpRequest, study: Study, manages: bool) -> dict[str, Any]:
    shown = [(page.tab, page) for page in PAGES if page.tab and (manages or Role.RESEARCHER in (page.roles or ()))]
    # A researcher prepares and collects nothing, and has few enough pages to do without headings.
    tabs = [
        {
            "label": tab.label,
            "url": reverse(f"admin:{page.name}", args=[study.slug]),
            "group": GROUPS[max(first for first in GROUPS if first <= tab.position)] if manages else "",
        }
        for tab, page in sorted(shown, key=lambda pair: pair[0].position)
        if tab.applies(study)
    ]
    above = (tab for tab in tabs if request.path.startswith(tab["url"]))
    return {"tabs": tabs, "current_tab": max(above, key=lambda tab: len(tab["url"]), default=None)}


def posted(request: HttpRequest) -> QueryDict | None:
    """A form's data: None, which leaves it unbound, unless this is a POST."""
    return request.POST if request.method == "POST" else None


def go_to(request: HttpRequest, study: Study, name: str, *arguments: Any, saying: str = "") -> HttpResponseRedirect:
    """Redirects to one of the study's pages, with a message of success."""
    if saying:
        messages.success(request, saying)
    return HttpResponseRedirect(reverse(f"admin:{name}", args=[study.slug, *arguments]))


def page_of(request: HttpRequest, rows: Any, size: int = 50, parameter: str = "page") -> paginator.Page:
    """For `{% include "admin/partials/pages.html" %}`, which expects it as `page`."""
    return paginator.Paginator(rows, size).get_page(request.GET.get(parameter))


@contextmanager
def refusals_on(form: forms.BaseForm) -> Iterator[None]:
    """Turns a service's refusal into the form's errors, so that the page comes back with what was typed."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        faults = refusal.fields if isinstance(refusal, Invalid) else {}
        for name, fault in faults.items():
            if field := _field_at(form, name):
                form.add_error(field, fault[:1].upper() + fault[1:])
            else:
                form.add_error(None, f"{name}: {fault}")
        if not faults:
            form.add_error(None, str(refusal))


@contextmanager
def refusals_said(request: HttpRequest) -> Iterator[None]:
    """Turns the refusal of a button's action into a message on the next page."""
    try:
        yield
    except (Invalid, Conflict) as refusal:
        messages.error(request, str(refusal))


def _field_at(form: forms.BaseForm, fault_path: str) -> str | None:
    """The field that a path into the study file, such as `questions.visit.options.2.code`, runs through."""
    steps = fault_path.split(".")
    starts = (0, 2) if len(steps) > 2 else (0,)
    names = ("__".join(steps[start:end]) for start in reversed(starts) for end in range(len(steps), start, -1))
    return next((name for name in names if name in form.fields), None)
