"""Finds the Chromium that is installed. It needs none of the extras."""

import shlex
import shutil
import sys

from scrapy.settings import Settings

INSTALL_CHROMIUM = f"{shlex.quote(sys.executable)} -m playwright install --with-deps chromium"
# The headless shells come first: they start and load pages faster.
_PROGRAMS = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "chrome",
)


def installed_chromium(settings: Settings) -> str | None:
    """None leaves it to Playwright, which may have one of its own."""
    return settings["CHROMIUM_PATH"] or next(filter(None, map(shutil.which, _PROGRAMS)), None)
