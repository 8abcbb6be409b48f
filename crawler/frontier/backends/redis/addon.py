"""Turns a crawl into one worker of a shared crawl."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from scrapy.crawler import Crawler
from scrapy.settings import BaseSettings

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.services import provide, service

# Each is one store that must hold the whole crawl, and a worker sees only its share of the pages.
_UNSHARED_ARGUMENTS = ("index", "mirror", "warc")


class Addon:
    def __init__(self, crawler: Crawler) -> None:
        options = service(crawler, Options)
        # The environment keeps a password off command lines, which scrapyd logs.
        url = crawler.settings["REDIS_URL"] or os.environ.get("REDIS_URL")
        if not options.crawl_id:
            raise CrawlError("REDIS_URL needs -a crawl_id=NAME, the name under which the workers share the crawl")
        if not url:
            raise CrawlError("crawl_id needs -s REDIS_URL=redis://HOST, the server through which the crawl is shared")
        for name in _UNSHARED_ARGUMENTS:
            if getattr(options, name, None):
                raise CrawlError(f"{name} cannot be used with REDIS_URL: each worker would keep only a part of it")
        _drop_jobdir(crawler)
        if not find_spec("redis"):
            raise CrawlError("REDIS_URL needs the redis extra: pip install 'site-crawler[redis]'")
        from crawler.frontier.backends.redis.worker import Worker

        provide(crawler, Worker(crawler, url, options.crawl_id))

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def update_settings(self, settings: BaseSettings) -> None:
        settings["DOWNLOADER_MIDDLEWARES"].set(
            "crawler.frontier.backends.redis.robots.SharedRobotsMiddleware", 110, "addon"
        )


def _drop_jobdir(crawler: Crawler) -> None:
    """A scrapyd with `jobs_dir` gives every job a JOBDIR, named after it, which the user did not ask for."""
    folder = crawler.settings["JOBDIR"]
    if folder and Path(folder).name != getattr(crawler.spider, "_job", None):
        raise CrawlError("JOBDIR cannot be used with REDIS_URL: the same crawl_id resumes the crawl without it")
    crawler.settings.set("JOBDIR", None, "cmdline")
