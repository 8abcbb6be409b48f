"""One page, by a crawl that follows no link."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from crawler.config.dialect import Dialect, speaking
from crawler.config.job_file import read_job_file
from crawler.core.errors import CrawlError
from crawler.embed.pages import Pages
from crawler.items import Page

_SPIDER = "crawler.spiders.one_page.OnePageSpider"
_ALONE = {"depth": 0, "limit": 1, "sitemaps": "no"}


class OnePage:
    def __init__(
        self, url: str, arguments: Mapping[str, Any], settings: Mapping[str, Any] | None, dialect: Dialect
    ) -> None:
        if len(url.split()) != 1:
            raise CrawlError(f"{url!r} is not one URL")
        given = {name: value for name, value in arguments.items() if name != "config" and value is not None}
        with speaking(dialect):
            job = read_job_file(arguments.get("config")).without_outputs()
            dialect = job.dialect()
        given = job.under({**given, **_ALONE, "seed": [url]})
        self._url = url
        self._pages = Pages(_SPIDER, given, {**job.settings, **(settings or {})}, dialect)

    def get(self) -> Page:
        with naming_url_alone():
            return self._only(list(self._pages))

    async def aget(self) -> Page:
        with naming_url_alone():
            return self._only([page async for page in self._pages])

    def _only(self, pages: list[Page]) -> Page:
        if not pages:
            raise CrawlError(f"{self._url} gave no record: a pipeline dropped it, or the job has it already")
        return pages[0]


@contextmanager
def naming_url_alone() -> Iterator[None]:
    """For a caller who gave one URL, and knows nothing of seeds."""
    try:
        yield
    except CrawlError as error:
        error.args = (str(error).removeprefix("no seed could be fetched: "),)
        raise
