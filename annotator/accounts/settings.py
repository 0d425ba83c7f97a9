"""Settings for signing in: see SECURITY.md."""

from annotator import environment

AUTH_USER_MODEL = "accounts.User"
AUTHENTICATION_BACKENDS = ["annotator.accounts.backends.AuthenticationBackend"]
SESSION_ENGINE = "annotator.accounts.backends"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/"
SESSION_COOKIE_AGE = 60 * environment.whole_number("SECONDREAD_IDLE_MINUTES", 8 * 60, least=1)
ACCOUNT_ADAPTER = "annotator.accounts.adapter.InvitationOnlyAdapter"
ACCOUNT_LOGIN_METHODS = {"email"}
ACCOUNT_SIGNUP_FIELDS = ["email*", "password1*"]
ACCOUNT_USER_MODEL_USERNAME_FIELD = None
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_SUBJECT_PREFIX = "Second Read: "
ACCOUNT_SESSION_REMEMBER = True

REQUIRE_TOTP = environment.flag("SECONDREAD_REQUIRE_TOTP")
MFA_ADAPTER = "annotator.accounts.adapter.TotpAdapter"
MFA_ALLOW_UNVERIFIED_EMAIL = True  # nobody signs up, so nobody can squat on an address
MFA_TOTP_ISSUER = "Second Read"
MFA_TOTP_TOLERANCE = 1

OIDC_URL = environment.web_address("SECONDREAD_OIDC_URL", may_have_path=True)
OIDC_NAME = environment.text("SECONDREAD_OIDC_NAME", "your organisation") if OIDC_URL else ""
SOCIALACCOUNT_ADAPTER = "annotator.accounts.adapter.OidcAdapter"
SOCIALACCOUNT_EMAIL_AUTHENTICATION = SOCIALACCOUNT_EMAIL_AUTHENTICATION_AUTO_CONNECT = True
SOCIALACCOUNT_LOGIN_ON_GET = True  # the content policy lets no form lead to another site
SOCIALACCOUNT_PROVIDERS = {}
if OIDC_NAME:
    SOCIALACCOUNT_PROVIDERS["openid_connect"] = {
        "OAUTH_PKCE_ENABLED": True,
        "APP": {
            "provider_id": "organisation",
            "name": OIDC_NAME,
            "client_id": environment.required("SECONDREAD_OIDC_CLIENT_ID", by="SECONDREAD_OIDC_URL"),
            "secret": environment.required("SECONDREAD_OIDC_CLIENT_SECRET", by="SECONDREAD_OIDC_URL"),
            "settings": {
                "server_url": OIDC_URL,
                "verified_email": environment.flag("SECONDREAD_OIDC_TRUST_EMAIL"),
            },
        },
    }
