"""Chooses the crawl's backend."""

from importlib.util import find_spec
from pathlib import Path

from scrapy import Spider
from scrapy.settings import BaseSettings

from crawler.config.dialect import named
from crawler.config.identity import Identity
from crawler.config.options import Options
from crawler.core.engine import Engine
from crawler.core.errors import CrawlError
from crawler.core.files import length_of
from crawler.core.install import install_command
from crawler.core.outcome import Outcome
from crawler.frontier.backend import Backend
from crawler.frontier.backends.sqlite.backend import SqliteBackend
from crawler.frontier.backends.sqlite.codec import PickleCodec
from crawler.frontier.entry import Order
from crawler.frontier.seen import SeenSet
from crawler.output.spool import spool_path, wacz_spool
from crawler.policy.credentials import Credentials


def order_of(options: Options, settings: BaseSettings) -> Order:
    if options.about:
        if options.crawl_id and settings.getint("DEPTH_LIMIT"):
            depth, about = named("depth"), named("about")
            raise CrawlError(f"a shared crawl with {depth} goes level by level: leave out that limit, or {about}")
        return Order.BEST
    if not settings.getint("DEPTH_LIMIT"):
        return Order.DEPTH if options.order == "depth" else Order.BREADTH
    # Correcting depths afterwards takes several steps, between which a worker of a shared crawl may die.
    return Order.DEPTH if options.order == "depth" and not options.crawl_id else Order.LEVEL_BY_LEVEL


def open_backend(
    spider: Spider,
    options: Options,
    settings: BaseSettings,
    credentials: Credentials,
    seen: SeenSet,
    engine: Engine,
    outcome: Outcome,
) -> Backend:
    identity, order = Identity(options, settings, type(spider).name), order_of(options, settings)
    if not options.crawl_id:
        folder = Path(settings["JOBDIR"]) if settings["JOBDIR"] else None
        codec = PickleCodec(spider, credentials, must_last=folder is not None)
        return SqliteBackend(folder, identity, order, codec, outcome)
    if not find_spec("redis"):
        raise CrawlError(f"REDIS_URL needs the extra `redis`: {install_command('redis', 'redis')}")
    from crawler.frontier.backends.redis.backend import RedisBackend
    from crawler.frontier.backends.redis.codec import PlainCodec

    plain = PlainCodec(spider, credentials, outcome)
    spools = spool_path(settings, spider, options.crawl_id), options.warc and wacz_spool(options.warc)
    has_spool = any(length_of(path) for path in spools if path)
    return RedisBackend(options.crawl_id, settings, identity, order, plain, seen, engine, outcome, has_spool=has_spool)
