"""Which of our own feed formats a file's name stands for, and what each of them needs."""

from importlib.util import find_spec
from pathlib import PurePath
from typing import TYPE_CHECKING, Any

from crawler.config.dialect import option
from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.install import install_command

if TYPE_CHECKING:
    from scrapy.settings import BaseSettings

OWN_FORMATS = ("chunks", "llms", "llms-full", "parquet", "sitemap")
SINGLE_DOCUMENTS = frozenset({"llms", "parquet", "sitemap"})  # Two of them in one file are no valid one.

_BY_NAME = {"llms.txt": "llms", "llms-full.txt": "llms-full", "sitemap.xml": "sitemap"}


def format_named_by(uri: object) -> str | None:
    path = PurePath(str(uri).lower())
    return "parquet" if path.suffix == ".parquet" else _BY_NAME.get(path.name)


def prepare_feeds(settings: "BaseSettings", options: Options) -> None:
    """Give a format to each feed that has only its name, and refuse one that could not be written."""
    feeds: dict[Any, dict[str, Any]] = settings.getdict("FEEDS")
    for uri, feed in feeds.items():
        if "format" not in feed and (name := format_named_by(uri)):
            settings["FEEDS"].set(uri, feed := {**feed, "format": name}, settings.maxpriority())
        if feed.get("format") in {"chunks", "llms", "llms-full"} and options.text_format == "none":
            raise CrawlError(f"the {feed['format']} format needs text: leave out {option('text_format', 'none')}")
        is_ours = str(settings["FEED_EXPORTERS"].get("parquet")).startswith("crawler.")
        if feed.get("format") == "parquet" and is_ours and not (find_spec("arro3") and find_spec("arro3.io")):
            raise CrawlError(f"the parquet format needs an extra: {install_command('parquet', 'arro3-io')}")
