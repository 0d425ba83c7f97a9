from typing import ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.models import PermissionsMixin
from django.db import models
from django.utils import timezone


class User(AbstractBaseUser, PermissionsMixin):
    """An operator is a superuser. Everyone else's rights come from their roles in studies."""

    email = models.EmailField(unique=True)
    is_active = models.BooleanField(default=True)
    is_staff = models.BooleanField("may create studies", default=False)
    # Until an account is claimed it opens nothing, so a coordinator's invitation may sign in to it.
    claimed = models.BooleanField(default=False, editable=False)
    # Chosen through a study's link, which others may have seen: see `ownership`.
    password_from_link = models.BooleanField(default=False, editable=False)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    clinical_role = models.CharField(max_length=100, blank=True)
    specialty = models.CharField(max_length=100, blank=True)
    years_in_practice = models.PositiveSmallIntegerField(null=True, blank=True)

    objects: ClassVar[BaseUserManager[Self]] = BaseUserManager()

    USERNAME_FIELD = "email"


class Invitation(models.Model):
    """A one-time link. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="invitations")
    digest = models.CharField(max_length=64, unique=True)
    subject = models.CharField(max_length=200, blank=True)  # the study's name; empty if the link only signs in
    study_id = models.BigIntegerField(null=True)  # no foreign key, since accounts come before studies
    leads_to = models.CharField(max_length=200, default="/")
    # A coordinator can copy the links that they make, so only the operator's may sign in to a claimed account.
    by_operator = models.BooleanField(default=False)
    asks_password = models.BooleanField(default=True)
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)


class Token(models.Model):
    """An API token. Only its hash is stored."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()
    last_used_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
