"""What the exporters of these formats share."""

from typing import IO, Any, Self

from scrapy.crawler import Crawler
from scrapy.exporters import BaseItemExporter

from crawler.config.options import Options
from crawler.core.errors import CrawlError
from crawler.core.outcome import Outcome
from crawler.core.root import crawl_of


class Exporter(BaseItemExporter):
    def __init__(self, file: IO[bytes], options: Options, outcome: Outcome, **kwargs: Any) -> None:
        super().__init__(dont_fail=True, **kwargs)
        self._file = file
        self._options = options
        self._outcome = outcome

    @classmethod
    def from_crawler(cls, crawler: Crawler, file: IO[bytes], **kwargs: Any) -> Self:
        crawl = crawl_of(crawler)
        return cls(file, crawl.options, crawl.outcome, **kwargs)

    def write_rest(self) -> None:
        """After the last item."""

    def finish_exporting(self) -> None:
        """Scrapy calls it in a task whose error nobody reads."""
        try:
            self.write_rest()
        except CrawlError as error:
            self._outcome.abort(str(error))
        except Exception as error:  # noqa: BLE001 - the Parquet library raises Exception itself
            self._outcome.abort(f"cannot write the feed: {error}")
