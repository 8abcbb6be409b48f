"""What a crawl's thread sends to the reader's."""

import asyncio
from typing import NamedTuple

from crawler.items import Page


class Delivery(NamedTuple):
    page: Page
    is_taken: asyncio.Future[bool] | None  # Set only if the crawl waits until the reader has taken the page.


class End(NamedTuple):
    error: BaseException | None


Message = Delivery | End
