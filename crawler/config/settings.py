"""Applies and checks the settings."""

from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, default_settings

from crawler import settings as defaults
from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.policy.robots import product_token

_COMPONENT_LISTS = (
    "DOWNLOADER_MIDDLEWARES",
    "DOWNLOAD_HANDLERS",
    "EXTENSIONS",
    "FEED_EXPORTERS",
    "FEED_STORAGES",
    "ITEM_PIPELINES",
    "SPIDER_MIDDLEWARES",
)
# The type and the least value of each number that the crawl depends on.
_NUMBERS: dict[str, tuple[type[int] | type[float], float]] = {
    "CLOSESPIDER_PAGECOUNT": (int, 0),
    "CONCURRENT_REQUESTS": (int, 0),
    "CONCURRENT_REQUESTS_PER_DOMAIN": (int, 1),
    "DEPTH_LIMIT": (int, -1),
    "DOWNLOAD_DELAY": (float, 0),
    "DOWNLOAD_MAXSIZE": (int, 0),
    "DOWNLOAD_TIMEOUT": (float, 0),
    "HOST_OUTAGE_LIMIT": (float, 0),
    "PARSE_TIMEOUT": (float, 0.001),
    "REDIS_OUTAGE_LIMIT": (float, 0),
    "RENDER_PAGES_PER_BROWSER": (int, 1),
    "RENDER_TABS": (int, 1),
    "RENDER_TIMEOUT": (float, 1),
    "RETRY_BACKOFF": (float, 0.001),
    "RETRY_TIMES": (int, 0),
    "ROBOTSTXT_EXPIRY": (float, 0),
    "WORKER_TIMEOUT": (float, 1),
}
_SWITCHES = ("DOWNLOAD_VERIFY_CERTIFICATES", "NOFOLLOW_OBEY", "ROBOTSTXT_OBEY", "TRAPS_ENABLED")


def apply_defaults(settings: BaseSettings) -> None:
    """Put our defaults under the user's, so that a subclass works in any project and with its own components."""
    for name, value in vars(defaults).items():
        if name in _COMPONENT_LISTS:
            for component, order in value.items():
                if component not in settings[name]:
                    settings[name].set(component, order, "project")
            for component in defaults.REPLACED_COMPONENTS:
                settings[f"{name}_BASE"].pop(component, None)
        elif name.isupper():
            settings.set(name, value, "addon")


def enable_features(settings: BaseSettings, options: Options) -> None:
    """Each optional feature is a Scrapy add-on, so a crawl imports and runs only those that it uses."""
    features: dict[str, object] = {
        "crawler.frontier.backends.redis.addon.Addon": options.crawl_id or settings["REDIS_URL"],
        "crawler.addons.index.pipeline.Addon": options.index,
        "crawler.addons.render.middleware.Addon": options.render != "never",
        "crawler.fetch.assets.Addon": options.mirror or options.warc,
        "crawler.addons.mirror.pipeline.Addon": options.mirror,
        "crawler.addons.warc.middleware.Addon": options.warc,
    }
    for order, (addon, is_wanted) in enumerate(features.items()):
        if is_wanted:
            settings["ADDONS"].set(addon, order, "project")


class OtherSpiders:
    """An add-on that gives Scrapy's own components back to `scrapy shell`, `fetch` and spiders that are not ours."""

    def __init__(self, crawler: Crawler) -> None:
        self._is_ours = isinstance(getattr(crawler.spider, "options", None), Options)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        if self._is_ours:
            return
        for name, value in vars(defaults).items():
            if name in _COMPONENT_LISTS:
                for component in value:
                    settings[name].pop(component, None)
            elif name in {"SCHEDULER", "DUPEFILTER_CLASS", "DOWNLOADER"}:
                settings.set(name, getattr(default_settings, name), "project")


def quieten(settings: BaseSettings) -> None:
    """Scrapy's own chatter shows only when a log level is asked for."""
    if not is_set_by_user(settings, "LOG_LEVEL"):
        settings.set(
            "LOG_LEVELS",
            {"scrapy": "WARNING", "scrapy-playwright": "WARNING", **settings.getdict("LOG_LEVELS")},
            "cmdline",
        )


def check_settings(settings: BaseSettings) -> None:
    for name, (kind, least) in _NUMBERS.items():
        try:
            is_valid = kind(settings[name]) >= least
        except (TypeError, ValueError):
            is_valid = False
        if not is_valid:
            noun = "a whole number" if kind is int else "a number"
            raise CrawlError(f"bad {name}: {settings[name]!r} is not {noun} of {least:g} or more")
    for name in _SWITCHES:
        try:
            settings.getbool(name)
        except ValueError:
            raise CrawlError(f"bad {name}: {settings[name]!r} is neither True nor False") from None


def is_set_by_user(settings: BaseSettings, name: str) -> bool:
    priority = settings.getpriority(name) or 0
    return priority > SETTINGS_PRIORITIES["project"] or bool(settings[name] != getattr(defaults, name))


def robots_agent(settings: BaseSettings) -> str:
    return product_token(settings["ROBOTSTXT_USER_AGENT"] or settings["USER_AGENT"] or "")
