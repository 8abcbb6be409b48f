"""Picks the renderer. Each stands on a library that is an optional extra."""

from importlib.util import find_spec

from scrapy.crawler import Crawler

from crawler.addons.render.renderer import NoRendererError, Renderer


def choose_renderer(crawler: Crawler) -> Renderer:
    if crawler.settings["SPLASH_URL"]:
        _require("scrapy_splash", "pip install scrapy-splash")
        from crawler.addons.render.splash import Splash

        return Splash(crawler)
    _require("scrapy_playwright", "pip install scrapy-playwright && playwright install chromium")
    from crawler.addons.render.chromium import Chromium

    return Chromium(crawler)


def _require(module: str, command: str) -> None:
    if find_spec(module) is None:
        cause = f"needs a browser, and {module.replace('_', '-')} is not installed"
        raise NoRendererError(cause, f"Some pages need a browser. Install one with: {command}")
