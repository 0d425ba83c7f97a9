from django.conf import settings
from django.http import HttpRequest


def sign_in(request: HttpRequest) -> dict[str, object]:
    """The ways in that the operator has set up, for templates."""
    return {
        "can_reset": settings.EMAIL_ENABLED,
        "oidc_name": settings.OIDC_NAME,
    }
