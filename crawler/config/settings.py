"""Checks the settings."""

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from crawler import settings as defaults
from crawler.config.dialect import named
from crawler.core.errors import CrawlError

# The type and the least value of each number that the crawl depends on.
_NUMBERS: dict[str, tuple[type[int] | type[float], float]] = {
    "CHUNK_SIZE": (int, 50),
    "CLOSESPIDER_PAGECOUNT": (int, 0),
    "CONCURRENT_REQUESTS": (int, 0),
    "CONCURRENT_REQUESTS_PER_DOMAIN": (int, 1),
    "DEPTH_LIMIT": (int, -1),
    "DOWNLOAD_DELAY": (float, 0),
    "DOWNLOAD_MAXSIZE": (int, 0),
    "DOWNLOAD_TIMEOUT": (float, 0),
    "HOST_OUTAGE_LIMIT": (float, 0),
    "INDEX_VERSIONS": (int, 0),
    "MCP_TIME_LIMIT": (float, 0.001),
    "PARSE_TIMEOUT": (float, 0.001),
    "REDIS_OUTAGE_LIMIT": (float, 0),
    "RENDER_PAGES_PER_BROWSER": (int, 1),
    "RENDER_TABS": (int, 0),
    "RENDER_TIMEOUT": (float, 1),
    "RETRY_BACKOFF": (float, 0.001),
    "RETRY_TIMES": (int, 0),
    "ROBOTSTXT_EXPIRY": (float, 0),
    "WORKER_TIMEOUT": (float, 1),
}
# Scrapy's users also turn each of these off by setting its component to None.
SWITCHED_COMPONENTS = {
    "COMPRESSION_ENABLED": "scrapy.downloadermiddlewares.httpcompression.HttpCompressionMiddleware",
    "COOKIES_ENABLED": "scrapy.downloadermiddlewares.cookies.CookiesMiddleware",
    "DOWNLOADER_STATS": "scrapy.downloadermiddlewares.stats.DownloaderStats",
    "HTTPPROXY_ENABLED": "scrapy.downloadermiddlewares.httpproxy.HttpProxyMiddleware",
    "REDIRECT_ENABLED": "scrapy.downloadermiddlewares.redirect.RedirectMiddleware",
    "REFERER_ENABLED": "scrapy.spidermiddlewares.referer.RefererMiddleware",
    "RETRY_ENABLED": "scrapy.downloadermiddlewares.retry.RetryMiddleware",
    "ROBOTSTXT_OBEY": "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware",
}


def is_enabled(settings: BaseSettings, name: str) -> bool:
    """For one of `SWITCHED_COMPONENTS`. The setting stays on, for a user's component in the stock one's place."""
    listed = {**settings["DOWNLOADER_MIDDLEWARES"], **settings["SPIDER_MIDDLEWARES"]}
    return settings.getbool(name) and listed.get(SWITCHED_COMPONENTS[name], 0) is not None


def hide_scrapys_chatter(settings: BaseSettings) -> None:
    """Its lines below WARNING show only when a log level is asked for."""
    if not is_set_by_user(settings, "LOG_LEVEL"):
        chosen = settings.getdict("LOG_LEVELS")
        settings.set("LOG_LEVELS", {"scrapy": "WARNING", "scrapy-playwright": "WARNING", **chosen}, "cmdline")
        if "scrapy" not in chosen:
            settings.set("LOG_VERSIONS", [], "addon")  # They are slow to look up, and would not be shown.


def check_settings(settings: BaseSettings) -> None:
    for name, (kind, least) in _NUMBERS.items():
        try:
            is_valid = kind(settings[name]) >= least
        except (TypeError, ValueError):
            is_valid = False
        if not is_valid:
            noun = "a whole number" if kind is int else "a number"
            raise CrawlError(f"bad {named(name)}: {settings[name]!r} is not {noun} of {least:g} or more")
    for name, default in (vars(default_settings) | vars(defaults)).items():
        if name.isupper() and settings.getpriority(name) and settings[name] is not None:
            _check_kind(settings, name, default)


def _check_kind(settings: BaseSettings, name: str, default: object) -> None:
    """A setting is read as its default is, and would otherwise fail with a traceback, perhaps much later."""
    try:
        if isinstance(default, bool):
            fault = "neither True nor False"
            settings.getbool(name)
        elif isinstance(default, int) and name not in _NUMBERS and not name.endswith("_TIMEOUT"):
            fault = "not a whole number"
            settings.getint(name)
        elif isinstance(default, int | float):
            fault = "not a number"
            settings.getfloat(name)
        elif name.endswith("_CODES"):
            fault = "not a list of status codes"
            list(map(int, settings.getlist(name)))
    except (TypeError, ValueError):
        raise CrawlError(f"bad {named(name)}: {settings[name]!r} is {fault}") from None


def is_changed(settings: BaseSettings, name: str) -> bool:
    """Whether the setting differs from the crawler's default, or else from Scrapy's."""
    is_set = bool(settings.getpriority(name))
    return is_set and settings[name] != vars(defaults).get(name, vars(default_settings).get(name))


def is_set_by_user(settings: BaseSettings, name: str) -> bool:
    priority = settings.getpriority(name) or 0
    return priority > SETTINGS_PRIORITIES["project"] or bool(settings[name] != getattr(defaults, name))
