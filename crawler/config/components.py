"""Puts the crawler's defaults and components under the user's, so that a subclass works in any project."""

import logging
import os
from pathlib import Path

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name

from crawler import settings as defaults
from crawler.config.dialect import named, option
from crawler.config.formats import prepare_feeds
from crawler.config.options import Options
from crawler.config.setting_typos import typo_warnings
from crawler.config.settings import SWITCHED_COMPONENTS, is_changed
from crawler.core.errors import CrawlError
from crawler.core.install import check_sqlite

logger = logging.getLogger(__name__)

_COMPONENT_LISTS = ("DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "SPIDER_MIDDLEWARES")
_KNOWN_MIDDLEWARES = ("crawler.run.", "crawler.pipelines.", "crawler.addons.", "scrapy.")
_IRREPLACEABLE = ("DOWNLOADER", "SCHEDULER")
# Slow to import, so left out until they are switched on.
_ON_DEMAND = {
    "scrapy.extensions.remote_control.RemoteControl": "REMOTE_CONTROL_ENABLED",
    "scrapy.extensions.telnet.TelnetConsole": "TELNETCONSOLE_ENABLED",
}
# These must hold the whole crawl, and a worker of a shared crawl sees only some of the pages.
_UNSHARED_ARGUMENTS = ("index", "mirror")


def install_components(settings: BaseSettings, options: Options, scrapyd_job: str | None) -> None:
    for warning in typo_warnings(settings):
        logger.warning("%s", warning)
    for name in ("index", "mirror"):
        if getattr(options, name):
            check_sqlite(named(name))
    for name, value in vars(defaults).items():
        if name.isupper():
            settings.set(name, value, "addon")
    _replace_stock(settings)
    prepare_feeds(settings, options)
    # scrapyd overwrites the setting before it starts us, so whether the job gave one cannot be known.
    if scrapyd_job and any(str(uri).endswith(f"/{scrapyd_job}.jl") for uri in settings.getdict("FEEDS")):
        logger.info("Records go to scrapyd's items_dir, which replaces any FEEDS that the job was given")
    if options.crawl_id or settings["REDIS_URL"]:
        _prepare_sharing(settings, options, scrapyd_job)
    if options.login:
        _merge(settings, "DOWNLOADER_MIDDLEWARES", {"crawler.fetch.login.LoginMiddleware": 10})
    _enable_addons(settings, options)


def reads_requests(settings: BaseSettings) -> bool:
    """Whether a user's component decides about requests before they are queued, and so must see each link as one."""
    middlewares = (_path(each) for each, order in settings["SPIDER_MIDDLEWARES"].items() if order is not None)
    return (
        any(not path.startswith(_KNOWN_MIDDLEWARES) for path in middlewares)
        or settings["DUPEFILTER_CLASS"] != defaults.SITE_COMPONENTS["DUPEFILTER_CLASS"]
        or is_changed(settings, "REQUEST_FINGERPRINTER_CLASS")
    )


def has_own_pipelines(settings: BaseSettings) -> bool:
    return any(not _path(each).startswith("crawler.") for each in settings.getwithbase("ITEM_PIPELINES"))


def _replace_stock(settings: BaseSettings) -> None:
    for name in _COMPONENT_LISTS:
        _remove_replaced(settings, name)
    for name, value in defaults.SITE_COMPONENTS.items():
        if isinstance(value, dict):
            _merge(settings, name, value)
        elif name in _IRREPLACEABLE and settings.getpriority(name) and _path(settings[name]) != value:
            logger.warning("%s has no effect in this spider, which needs its own", name)
            _override(settings, name, value)
        elif name == "ITEM_PROCESSOR" and settings.getpriority(name) and _path(settings[name]) != value:
            # Ours writes the records that still wait when a crawl is stopped, so the user's cannot replace it.
            _override(settings, name, type("Pipelines", (load_object(str(value)), load_object(settings[name])), {}))
        else:
            settings.set(name, value, "addon")
    if settings.getbool("HTTPCACHE_ENABLED"):
        settings.set("HTTPCACHE_INNER_STORAGE", settings["HTTPCACHE_STORAGE"], "addon")
        _override(settings, "HTTPCACHE_STORAGE", "crawler.fetch.cache.RedactingStorage")


def _merge(settings: BaseSettings, name: str, components: dict[str, object]) -> None:
    for component, value in components.items():
        if component not in settings[name]:
            settings[name].set(component, value, "project")


def _remove_replaced(settings: BaseSettings, name: str) -> None:
    """Where the user names a stock component that the crawler replaces, keep a None that turns it off; else warn."""
    wanted = {path for path, switch in _ON_DEMAND.items() if settings.getbool(switch)}
    replaced = set(defaults.REPLACED_COMPONENTS) - wanted
    for path in replaced:
        settings[f"{name}_BASE"].pop(path, None)
    for component, order in list(settings[name].items()):
        if (path := _path(component)) not in replaced:
            continue
        del settings[name][component]
        if order is None and path in {*SWITCHED_COMPONENTS.values(), *_ON_DEMAND}:
            settings[name][path] = None
        elif order is None:
            logger.warning("Setting %s to None has no effect in this spider, which does that job itself", path)
        elif path not in _ON_DEMAND:
            logger.warning("%s is left out of %s: this spider does that job itself", path, name)


def _override(settings: BaseSettings, name: str, value: object) -> None:
    settings.set(name, value, settings.maxpriority())


def _path(component: object) -> str:
    return component if isinstance(component, str) else global_object_name(component)


def _enable_addons(settings: BaseSettings, options: Options) -> None:
    """Each optional feature is a Scrapy add-on, so a crawl imports and runs only those that it uses."""
    features: dict[str, object] = {
        "crawler.addons.sitemaps.addon.Addon": True,  # A seed may be a sitemap.
        "crawler.addons.index.addon.Addon": options.index,
        "crawler.addons.render.middleware.Addon": options.render != "never",
        "crawler.addons.assets.Addon": options.keeps_files,
        "crawler.addons.mirror.addon.Addon": options.mirror,
        "crawler.addons.warc.addon.Addon": options.warc,
    }
    for order, (addon, is_wanted) in enumerate(features.items()):
        if is_wanted:
            settings["ADDONS"].set(addon, order, "project")


def _prepare_sharing(settings: BaseSettings, options: Options, scrapyd_job: str | None) -> None:
    # The environment keeps a password off command lines, which scrapyd logs.
    url = settings["REDIS_URL"] or os.environ.get("REDIS_URL")
    if not options.crawl_id:
        raise CrawlError(f"{named('REDIS_URL')} needs {option('crawl_id')}, a name for the shared crawl")
    if not url:
        server = option("REDIS_URL", "redis://HOST")
        raise CrawlError(f"{named('crawl_id')} needs {server}, the server through which the crawl is shared")
    for name in _UNSHARED_ARGUMENTS:
        if getattr(options, name):
            raise CrawlError(f"{named(name)} cannot be used with REDIS_URL: each worker would keep only a part of it")
    # A scrapyd with `jobs_dir` gives every job a JOBDIR, named after it, which the user did not ask for.
    if settings["JOBDIR"] and Path(settings["JOBDIR"]).name != scrapyd_job:
        raise CrawlError(f"{named('job')} cannot be used with REDIS_URL: the same {named('crawl_id')} resumes it")
    settings.set("JOBDIR", None, "cmdline")
    settings.set("REDIS_URL", url, "cmdline")
