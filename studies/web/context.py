from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from studies import access


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {"may_use_admin": SimpleLazyObject(lambda: hasattr(request, "user") and access.may_use_admin(request.user))}
