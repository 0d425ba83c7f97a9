"""Who is calling. What they may do in a study is for `studies.access` to say."""

from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from annotator.accounts.models import Token, User
from annotator.accounts.tokens import find_token


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        if scheme.lower() != "bearer":  # A proxy's Basic sign-in may come with the browser's own.
            return None
        token = find_token(secret.strip())
        if token is None:
            raise AuthenticationFailed("This token is unknown, expired or revoked. Make another under API tokens.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SignedIn(BasePermission):
    message = "This token is read-only."

    def has_permission(self, request: Request, view: object) -> bool:
        read_only = isinstance(request.auth, Token) and request.auth.read_only
        return request.user.is_authenticated and (request.method in SAFE_METHODS or not read_only)
