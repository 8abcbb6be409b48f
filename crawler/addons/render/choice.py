"""Picks the renderer. Each needs a library from an optional extra."""

from importlib.util import find_spec

from scrapy.crawler import Crawler

from crawler.addons.render.renderer import NoRendererError, NotSetUpError, Renderer
from crawler.addons.render.routes import Routes
from crawler.addons.render.subrequests import Subrequests
from crawler.config.options import Options
from crawler.core.install import install_command


def choose_renderer(crawler: Crawler, routes: Routes, subrequests: Subrequests, options: Options) -> Renderer:
    if crawler.settings["SPLASH_URL"]:
        _require("splash", "scrapy-splash", NoRendererError)
        from crawler.addons.render.splash import Splash

        return Splash(crawler, routes, subrequests, options)
    require_chromium()
    from crawler.addons.render.chromium import Chromium

    return Chromium(crawler, routes, subrequests)


def require_chromium() -> None:
    _require("render", "scrapy-playwright python-socks", NotSetUpError)


def _require(extra: str, packages: str, error: type[NoRendererError]) -> None:
    for package in packages.split():
        if find_spec(package.replace("-", "_")) is None:
            advice = f"Some pages need a browser. Add the extra `{extra}` with: {install_command(extra, packages)}"
            raise error(f"needs a browser, and {package} is not installed", advice)
