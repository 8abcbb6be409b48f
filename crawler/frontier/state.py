"""Scrapy's `spider.state`, saved so that a kill or a full disk cannot leave half a file."""

import pickle
from contextlib import suppress
from pathlib import Path

from scrapy import Spider
from scrapy.extensions import spiderstate

from crawler.core.errors import CrawlError
from crawler.output.files import write_atomically
from crawler.run.outcome import Outcome
from crawler.services import service


class SpiderState(spiderstate.SpiderState):
    def _persist_state(self, spider: Spider) -> None:
        path, state = Path(self.statefn), getattr(spider, "state", None)
        if state or path.exists():
            # The outcome has the cause.
            with suppress(CrawlError), service(spider.crawler, Outcome).writing(path):
                write_atomically(path, pickle.dumps(state))
