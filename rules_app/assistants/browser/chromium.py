"""Finding and starting Chromium. Playwright is optional, so it is imported only when it is used."""

import logging
import os
import shutil
from contextlib import ExitStack
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.sync_api import Browser

_NAMES = ("chromium", "chromium-browser", "google-chrome")
_ENVIRONMENT = ("PATH", "HOME", "TMPDIR", "LANG", "TZ", "LD_LIBRARY_PATH", "FONTCONFIG_PATH")

logger = logging.getLogger(__name__)


def find_chromium() -> str | None:
    named = os.environ.get("INTERLOCK_CHROMIUM")
    return next(filter(None, map(shutil.which, [named] if named else _NAMES)), None)


def what_is_missing() -> str:
    """What must be installed before a browser can start, or "" if nothing."""
    if find_spec("playwright") is None:
        return "Playwright is not installed. Install Interlock with its extra: pip install '.[browser]'."
    if find_chromium():
        return ""
    if named := os.environ.get("INTERLOCK_CHROMIUM"):
        return f"INTERLOCK_CHROMIUM is {named}, which is not a program."
    return "Chromium was not found. Put it on PATH, or name it in INTERLOCK_CHROMIUM."


def launch(stack: ExitStack, arguments: list[str]) -> "Browser":
    """Starts Chromium without the server's environment variables, which may hold keys.

    It uses Chromium's sandbox where it can. Root cannot, and nor can many containers.
    """
    from playwright.sync_api import Error, sync_playwright

    chromium = stack.enter_context(sync_playwright()).chromium

    def start(sandbox: bool) -> "Browser":
        return chromium.launch(
            executable_path=find_chromium(),
            args=[*arguments, "--disable-gpu"],
            env={name: os.environ[name] for name in _ENVIRONMENT if name in os.environ},
            chromium_sandbox=sandbox,
        )

    try:
        browser = start(sandbox=True) if os.geteuid() else None
    except Error as error:
        if "sandbox" not in error.message.lower():
            raise
        browser = None
    if browser is None:
        logger.warning("Chromium's sandbox is not available to this user, so Chromium runs without it")
        browser = start(sandbox=False)
    stack.callback(browser.close)
    return browser
