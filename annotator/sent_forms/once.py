"""Decorators for views whose forms must act once, however often a double click or a reload sends them."""

import time
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.middleware.csrf import rotate_token
from django.template.response import SimpleTemplateResponse
from django.views.decorators.csrf import csrf_exempt, csrf_protect

from annotator.sent_forms.sending import TOKEN, Reply, Sending

View = Callable[..., HttpResponseBase]

#: For this long, the sender is taken not to have seen the first reply.
DOUBLE_CLICK_SECONDS = 60
ALREADY_SENT = "That form had already been sent, so nothing was done again."


def once(view: View) -> View:
    """A form that is sent again gets the first reply again, and the view doesn't run.

    A reply is forgotten if the view failed, or showed a page and wrote nothing: such a form can be tried again.
    """

    @wraps(view)
    def guarded(request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponseBase:
        if request.method != "POST" or TOKEN not in request.POST:
            return view(request, *arguments, **named)
        sending = Sending(request)
        if earlier := sending.earlier_reply():
            return _repeat(request, earlier)

        session_before, writes = request.session.session_key, _Writes()
        try:
            with connection.execute_wrapper(writes):
                response = view(request, *arguments, **named)
            if isinstance(response, SimpleTemplateResponse):
                response.render()
        except Exception:
            with suppress(DatabaseError):  # The view's own error says more.
                sending.forget()
            raise
        if _is_page_or_redirect(response) and (writes.seen or "Location" in response):
            assert isinstance(response, HttpResponse)
            sending.keep(_reply(request, response, session_before))
        else:
            sending.forget()
        return response

    return guarded


def signs_in_once(view: View) -> View:
    """`once`, for a view that signs someone in: a double click ends signed in too.

    Signing in replaces the CSRF cookie, perhaps between the two clicks, so only the first is checked against it.
    """
    return csrf_exempt(once(csrf_protect(view)))


class _Writes:
    """Notes whether any statement was meant to change the database."""

    seen = False

    def __call__(self, execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        if sql.lstrip().upper().startswith(("INSERT", "UPDATE", "DELETE")):
            self.seen = True
        return execute(sql, *rest)


def _is_page_or_redirect(response: HttpResponseBase) -> bool:
    return isinstance(response, HttpResponse) and response.get("Content-Type", "").startswith("text/html")


def _reply(request: HttpRequest, response: HttpResponse, session_before: str | None) -> Reply:
    session_key = None
    if request.session.session_key != session_before:
        request.session.save()  # before the second sending can ask for it
        session_key = request.session.session_key
    waiting = messages.get_messages(request)
    said = []
    if "Location" in response:
        said = [(message.level, str(message)) for message in waiting]
        waiting.used = False  # type: ignore[union-attr]  # They are still to be shown.
    return Reply(
        status=response.status_code,
        headers=dict(response.items()),
        cookies=[cookie.OutputString() for cookie in response.cookies.values()],
        content=response.text,
        messages=said,
        session_key=session_key,
        made_at=time.time(),
    )


def _repeat(request: HttpRequest, reply: Reply) -> HttpResponse:
    is_redirect = "Location" in reply.headers
    if is_redirect:
        response: HttpResponse = HttpResponseRedirect(reply.headers["Location"], status=reply.status)
    else:
        response = HttpResponse(reply.content, status=reply.status, headers=reply.headers)
    if time.time() - reply.made_at < DOUBLE_CLICK_SECONDS:
        _restore_cookies(request, response, reply)
    elif is_redirect:
        messages.info(request, ALREADY_SENT)
    return response


def _restore_cookies(request: HttpRequest, response: HttpResponse, reply: Reply) -> None:
    """At the second click a browser may drop the first reply, with its cookies, its messages and its session."""
    for cookie in reply.cookies:
        response.cookies.load(cookie)
    arrived = [(message.level, str(message)) for message in messages.get_messages(request)]
    for level, text in dict.fromkeys(arrived + [(level, text) for level, text in reply.messages]):
        messages.add_message(request, level, text)
    if reply.session_key:
        request.session = import_module(settings.SESSION_ENGINE).SessionStore(reply.session_key)
        request.session.modified = True
        rotate_token(request)
