"""The console's settings, on a scratch home. DATABASE_URL still chooses the database."""

import atexit
import os
import shutil
import tempfile

_home = tempfile.mkdtemp(prefix="interlock-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
for _name in [
    name
    for name in os.environ
    if name.startswith(("INTERLOCK_", "OPENAI_", "CELERY_")) and name != "INTERLOCK_CHROMIUM"
]:
    del os.environ[_name]
os.environ["INTERLOCK_HOME"] = _home

from console.settings import *  # noqa: E402, F403
from console.settings import DATABASES  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise each test's client lists every static file before its first request.
WHITENOISE_AUTOREFRESH = True
DATABASES["default"]["CONN_MAX_AGE"] = 0
if "sqlite" in DATABASES["default"]["ENGINE"]:
    # Threads must share a real file, as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": f"{_home}/test.sqlite3"}
else:
    DATABASES["default"]["TEST"] = {"NAME": f"interlock_test_{os.getpid()}"}
