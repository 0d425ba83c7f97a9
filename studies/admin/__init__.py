"""The admin: Django's own site, extended with a study's pages."""
