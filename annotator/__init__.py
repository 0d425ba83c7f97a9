"""The site: settings, URLs, the Celery app, and the `secondread` command."""
