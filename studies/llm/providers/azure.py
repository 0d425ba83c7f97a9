"""Azure OpenAI: the model's name is its deployment, and a call is signed with a key or a Microsoft Entra token."""

import os
import threading
import time
from urllib.parse import quote

import httpx2
import openai

from studies.llm.exchange import Connection, Exchange, Fault, Request
from studies.llm.providers.openai_style import OpenAIStyle
from studies.llm.providers.remote import secret_from

AUTHORITY = "https://login.microsoftonline.com"
SCOPE = "https://cognitiveservices.azure.com/.default"
RENEW_EARLY = 300


class Azure(OpenAIStyle):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._token = self.key
        self._sign_in = _ClientCredentials(self.new_http()) if connection.entra and not connection.key_env else None
        if self._sign_in:
            self.secrets.append(self._sign_in.secret)

    def new_client(self) -> openai.OpenAI:
        """For the v1 API, unless the operator named a dated version."""
        connection = self.connection
        resource = connection.url.rstrip("/").removesuffix("/v1").removesuffix("/openai")
        if connection.api_version in ("", "v1") or connection.url.rstrip("/").endswith("/v1"):
            return openai.OpenAI(
                base_url=f"{resource}/openai/v1",
                api_key=lambda: self._token,
                http_client=self.new_http(),
                timeout=connection.timeout,
                max_retries=0,
            )
        return openai.AzureOpenAI(
            azure_endpoint=resource,
            api_version=connection.api_version,
            api_key=None if connection.entra else self.key,
            azure_ad_token_provider=(lambda: self._token) if connection.entra else None,
            http_client=self.new_http(),
            timeout=connection.timeout,
            max_retries=0,
        )

    def context_length(self, model: str) -> None:
        """Azure doesn't state it, and refuses a prompt that is too long."""

    def send(self, request: Request) -> Exchange:
        if request.mode == "likelihood":
            return Exchange({}, Fault("fatal", "Azure's chat deployments don't score a prompt."))
        if self._sign_in:
            token = self._sign_in.token()
            if isinstance(token, Fault):
                return Exchange({}, Fault(token.kind, self.without_secrets(token.message)))
            if token != self._token:
                self.secrets.append(token)
                self._token = token
        return super().send(request)


class _ClientCredentials:
    """Tokens for a service principal. They last about an hour, which a run outlives, so they are renewed."""

    def __init__(self, http: httpx2.Client) -> None:
        authority = os.environ.get("AZURE_AUTHORITY_HOST") or AUTHORITY
        authority = authority if "://" in authority else f"https://{authority}"
        self._url = f"{authority.rstrip('/')}/{quote(secret_from('AZURE_TENANT_ID'), safe='')}/oauth2/v2.0/token"
        self._client_id = secret_from("AZURE_CLIENT_ID")
        self.secret = secret_from("AZURE_CLIENT_SECRET")
        self._http = http
        self._lock = threading.Lock()
        self._token, self._renew_at = "", 0.0

    def token(self) -> str | Fault:
        with self._lock:
            if time.time() < self._renew_at:
                return self._token
            form = {"client_id": self._client_id, "client_secret": self.secret, "scope": SCOPE}
            try:
                response = self._http.post(self._url, data=form | {"grant_type": "client_credentials"})
                body = response.json()
                if response.status_code in (400, 401, 403):
                    return Fault("fatal", f"Entra refused the sign-in. {body.get('error_description', '')[:300]}")
                self._token = body["access_token"]
                self._renew_at = time.time() + float(body["expires_in"]) - RENEW_EARLY
            except (httpx2.HTTPError, ValueError, LookupError) as error:
                return Fault("transient", f"Entra gave no token: {error}")
            return self._token
