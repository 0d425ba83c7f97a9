"""waitress, set up so that a clinician's request doesn't wait behind an export in the same process."""

import os
import sys
from typing import Any

from django.conf import settings
from waitress.channel import HTTPChannel
from waitress.server import BaseWSGIServer, create_server

from annotator import home
from studies.errors import Refusal
from studies.tables import limits

WEB_THREADS = 8
#: A request takes Python's lock back about fifty times, and beside a thread that computes it waits this long each time.
SWITCH_SECONDS = 0.0005


class Channel(HTTPChannel):
    def handle_write(self) -> None:
        """Waits for a request's thread to finish sending. waitress would spin, and keep that thread from running."""
        with self.outbuf_lock:
            super().handle_write()


def listen(host: str, port: int) -> tuple[Any, str]:
    """Binds the port before anything else starts, and returns the server with its public address."""
    from annotator.wsgi import application

    BaseWSGIServer.channel_class = Channel
    sys.setswitchinterval(SWITCH_SECONDS)
    # Behind a TLS proxy the scheme comes from SECONDREAD_URL, and only the caller's address from a header.
    proxied: dict[str, Any] = {
        "trusted_proxy": "*",
        "trusted_proxy_count": settings.PROXIES,
        "trusted_proxy_headers": {"x-forwarded-for"},
    }
    try:
        server: Any = create_server(
            application,
            host=host,
            port=port,
            threads=WEB_THREADS,
            url_scheme="https" if settings.TLS else "http",
            connection_limit=1000,
            asyncore_use_poll=os.name != "nt",
            max_request_body_size=limits.FILE_BYTES + 1_000_000,
            ident="",
            **(proxied if settings.PROXIES else {}),
        )
    except (OSError, ValueError, OverflowError) as error:
        raise Refusal(f"Can't listen on {host}, port {port}: {error}. Try another --port.") from None
    if not os.environ.get("SECONDREAD_URL"):
        bound = getattr(server, "effective_port", None) or server.effective_listen[0][1]
        name = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        settings.SITE_URL = f"http://{name}:{bound}"
        settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, name]
        home.remember_address(settings.HOME, settings.SITE_URL)
    return server, settings.SITE_URL
