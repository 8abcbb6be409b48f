"""Picks the renderer. Each stands on a library that is an optional extra."""

from importlib.util import find_spec

from scrapy.crawler import Crawler

from crawler.addons.render.renderer import NoRendererError, Renderer
from crawler.addons.render.routes import Routes
from crawler.addons.render.subrequests import Subrequests
from crawler.config.options import Options


def choose_renderer(crawler: Crawler, routes: Routes, subrequests: Subrequests, options: Options) -> Renderer:
    if crawler.settings["SPLASH_URL"]:
        _require("scrapy_splash", "pip install scrapy-splash")
        from crawler.addons.render.splash import Splash

        return Splash(crawler, routes, subrequests, options)
    _require("scrapy_playwright", "pip install scrapy-playwright && playwright install chromium")
    from crawler.addons.render.chromium import Chromium

    return Chromium(crawler, routes, subrequests)


def _require(module: str, command: str) -> None:
    if find_spec(module) is None:
        cause = f"needs a browser, and {module.replace('_', '-')} is not installed"
        raise NoRendererError(cause, f"Some pages need a browser. Install one with: {command}")
