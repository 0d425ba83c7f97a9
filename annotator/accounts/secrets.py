"""Secrets that are shown once and stored as hashes. They are random, so a fast hash is enough."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
