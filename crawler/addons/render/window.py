"""A browser's window in which a person logs in. Unlike a crawl's tabs, it goes wherever they take it."""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.sync_api import BrowserContext, Error, sync_playwright
from scrapy.settings import BaseSettings

from crawler.addons.render.launch import explain_failure, program_options
from crawler.config.dialect import option
from crawler.config.saved_login import from_json
from crawler.core.errors import CrawlError
from crawler.core.files import check_writable, write_privately
from crawler.fetch.proxy import EnvironmentProxies

_LOOK_EVERY_MS = 250
_STORAGE = "[location.origin, Object.entries(localStorage).map(([name, value]) => ({name, value}))]"


def save_login(url: str, path: Path, settings: BaseSettings) -> None:
    """Raises CrawlError or NoRendererError, and then leaves the file as it was."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise CrawlError(f"there is no display: log in on a desktop and copy the file, or crawl with {option('login')}")
    try:
        check_writable(path)
        state = _watch_window(url, settings)
        if not from_json(state, url):
            raise CrawlError("the browser held no cookie or stored data, so nothing was saved")
        write_privately(path, json.dumps(state, indent=2).encode())
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror}") from None


def _watch_window(url: str, settings: BaseSettings) -> dict[str, Any]:
    options = program_options(settings, has_window=True) | _proxy_options(url, settings)
    options |= settings.getdict("PLAYWRIGHT_LAUNCH_OPTIONS") | {"headless": False}
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(**options)
        except Error as error:
            raise explain_failure(error.message, options["executable_path"]) from None
        is_lax = not settings.getbool("DOWNLOAD_VERIFY_CERTIFICATES")
        context = browser.new_context(no_viewport=True, ignore_https_errors=is_lax)
        try:
            context.new_page().goto(url, wait_until="commit")
        except Error as error:
            raise CrawlError(f"cannot open {url}: {error.message.splitlines()[0]}") from None
        print("Log in in the window. Then press Enter here, or close the window.", file=sys.stderr, flush=True)
        return _last_state(context)


def _last_state(context: BrowserContext) -> dict[str, Any]:
    """Read again and again, since a browser that was closed can no longer be asked."""
    pressed = threading.Event()

    def await_enter() -> None:
        with suppress(OSError):
            if os.read(0, 1024):
                pressed.set()

    threading.Thread(target=await_enter, daemon=True).start()
    cookies: list[Any] = []
    storage: dict[str, Any] = {}
    is_last = False
    while not is_last:
        is_last = pressed.is_set() or not context.pages or not (context.browser and context.browser.is_connected())
        with suppress(Error):
            cookies = context.cookies()
        for page in context.pages:
            with suppress(Error):  # It is between two documents, or closed.
                origin, items = page.evaluate(_STORAGE)
                storage[origin] = items
        with suppress(Error, IndexError):
            context.pages[0].wait_for_timeout(_LOOK_EVERY_MS)
    origins = [{"origin": origin, "localStorage": items} for origin, items in storage.items() if items]
    return {"cookies": cookies, "origins": origins}


def _proxy_options(url: str, settings: BaseSettings) -> dict[str, Any]:
    """Chromium reads the proxy variables itself, but not a password in them."""
    proxy = urlsplit(EnvironmentProxies.from_settings(settings).for_url(url) or "")
    if not proxy.username:
        return {}
    server = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}"
    return {"proxy": {"server": server, "username": unquote(proxy.username), "password": unquote(proxy.password or "")}}
