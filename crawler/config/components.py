"""Puts the crawler's defaults and components under the user's, so that a subclass works in any project."""

import logging
import os
from pathlib import Path

from scrapy.settings import BaseSettings

from crawler import settings as defaults
from crawler.config.options import Options
from crawler.config.slips import slips
from crawler.core.errors import CrawlError
from crawler.core.install import check_sqlite

logger = logging.getLogger(__name__)

# Each is one store that must hold the whole crawl, and a worker sees only its share of the pages.
_UNSHARED_ARGUMENTS = ("index", "mirror")


def install_components(settings: BaseSettings, options: Options, scrapyd_job: str | None) -> None:
    for slip in slips(settings):
        logger.warning("%s", slip)
    for name in ("index", "mirror"):
        if getattr(options, name):
            check_sqlite(name)
    for name, value in vars(defaults).items():
        if name.isupper():
            settings.set(name, value, "addon")
    for name, value in defaults.SITE_COMPONENTS.items():
        if isinstance(value, dict):
            _merge(settings, name, value)
        else:
            settings.set(name, value, "addon")
    if options.crawl_id or settings["REDIS_URL"]:
        _prepare_sharing(settings, options, scrapyd_job)
    _enable_addons(settings, options)


def _merge(settings: BaseSettings, name: str, components: dict[str, object]) -> None:
    for component, value in components.items():
        if component not in settings[name]:
            settings[name].set(component, value, "project")
    for component in defaults.REPLACED_COMPONENTS:
        settings[f"{name}_BASE"].pop(component, None)


def _enable_addons(settings: BaseSettings, options: Options) -> None:
    """Each optional feature is a Scrapy add-on, so a crawl imports and runs only those that it uses."""
    features: dict[str, object] = {
        "crawler.addons.sitemaps.Addon": options.sitemaps != "no",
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
        raise CrawlError("REDIS_URL needs -a crawl_id=NAME, the name under which the workers share the crawl")
    if not url:
        raise CrawlError("crawl_id needs -s REDIS_URL=redis://HOST, the server through which the crawl is shared")
    for name in _UNSHARED_ARGUMENTS:
        if getattr(options, name):
            raise CrawlError(f"{name} cannot be used with REDIS_URL: each worker would keep only a part of it")
    # A scrapyd with `jobs_dir` gives every job a JOBDIR, named after it, which the user did not ask for.
    if settings["JOBDIR"] and Path(settings["JOBDIR"]).name != scrapyd_job:
        raise CrawlError("JOBDIR cannot be used with REDIS_URL: the same crawl_id resumes the crawl without it")
    settings.set("JOBDIR", None, "cmdline")
    settings.set("REDIS_URL", url, "cmdline")
