"""Subclasses with pipelines, awaited requests and logins, for test_pipelines.py, test_memory.py and test_logins.py."""

import asyncio
import os
import re
from pathlib import Path
from typing import ClassVar

from scrapy import FormRequest, Request
from scrapy.exceptions import IgnoreRequest

from crawler.spiders.site import SiteSpider


class Database:
    """Fails for the URL that `FAILS_AT` names."""

    def process_item(self, item):
        if item.url == os.environ.get("FAILS_AT"):
            raise OSError("the database is down")
        return item


class Overtaken:
    """Holds one item until twenty others have passed."""

    def __init__(self):
        self.passed = 0

    async def process_item(self, item):
        while item.url.endswith("/p0") and self.passed < 20:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        self.passed += 1
        return item


class Stalled:
    """Holds every item but the seeds' until the file that `GATE` names exists."""

    held = most = 0

    async def process_item(self, item):
        self.held += 1
        self.most = max(self.most, self.held)
        while item.depth and not Path(os.environ["GATE"]).exists():  # noqa: ASYNC110, ASYNC240
            await asyncio.sleep(0.02)
        self.held -= 1
        return item

    def close_spider(self):
        # `ru_maxrss` would start from the peak of the test's own process.
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
        print(self.most, int(peak[1]) // 1024)


class FilesSpider(SiteSpider):
    name = "files"
    custom_settings: ClassVar = {
        "ITEM_PIPELINES": {"scrapy.pipelines.files.FilesPipeline": 1, "scrapy.pipelines.images.ImagesPipeline": 2}
    }

    async def parse_start_url(self, response):
        def urls(css):
            return [response.urljoin(path) for path in response.css(css).getall()]

        outcomes = {}
        for url in urls("[data-awaited]::attr(data-awaited)"):
            try:
                outcomes[url] = (await Request(url, method="POST" if "post" in url else "GET")).status
            except IgnoreRequest as refusal:
                outcomes[url] = str(refusal)
        yield {"file_urls": urls("[data-file]::attr(data-file)"), "image_urls": urls("img::attr(src)"), **outcomes}


async def fetch(url):
    return await Request(url)


class AttachmentSpider(SiteSpider):
    name = "attachments"

    async def parse_page(self, response):
        await asyncio.gather(*(fetch(f"{seed}note") for seed in self.start_urls))
        yield {"size": len((await Request(response.urljoin("/attachment"))).body)}


class LoginSpider(SiteSpider):
    name = "login"
    home = how = None

    async def start(self):
        if self.how == "cookies":
            yield Request(self.home, cookies={"session": "open-sesame"})
        elif self.how == "basic":
            yield Request(self.home)
        else:
            yield Request(self.home + "signin", self.log_in)

    def log_in(self, response):
        if self.how == "form":
            yield FormRequest(self.home + "session/create", formdata={"user": "ann", "password": "pw"})
        else:
            yield Request(self.home + "session/create?csrf_token=0123456789abcdef")
