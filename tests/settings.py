"""The real settings, with a scratch data folder. DATABASE_URL and REDIS_URL are honoured."""

import atexit
import gc
import os
import shutil
import tempfile

gc.set_threshold(100_000)  # At Python's 700, collecting garbage takes a tenth of the time.
os.environ["SECONDREAD_HOME"] = tempfile.mkdtemp(prefix="secondread-tests-")
atexit.register(shutil.rmtree, os.environ["SECONDREAD_HOME"], ignore_errors=True)

system_temp = tempfile.gettempdir()

from annotator.settings import *  # noqa: E402, F403
from annotator.settings import DATABASES, HOME  # noqa: E402

os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", system_temp)  # or `tmp_path` would lie in the data folder

# In a file, and not in memory, so that threads meet the same locks as in use.
if DATABASES["default"]["ENGINE"].endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True
