"""crawl4ai_markdown.py SEED IN_FLIGHT: a deep crawl with no browser and no delay, saving Markdown."""

import asyncio
import json
import sys
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

import aiohttp
from crawl4ai import (
    AsyncWebCrawler,
    BFSDeepCrawlStrategy,
    CacheMode,
    CrawlerRunConfig,
    FilterChain,
    URLFilter,
)
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy

seed, in_flight = sys.argv[1], int(sys.argv[2])
# It has no switch to obey the proxy variables, which keep every contestant to the site.
aiohttp.ClientSession = partial(aiohttp.ClientSession, trust_env=True)


class SameOrigin(URLFilter):
    def apply(self, url):
        return url.startswith(urljoin(seed, "/"))


async def main(output):
    config = CrawlerRunConfig(
        deep_crawl_strategy=BFSDeepCrawlStrategy(100, FilterChain([SameOrigin()])),
        cache_mode=CacheMode.BYPASS,
        semaphore_count=in_flight,
        mean_delay=0,
        max_range=0,
        stream=True,
        verbose=False,
    )
    async with AsyncWebCrawler(AsyncHTTPCrawlerStrategy(max_connections=in_flight)) as crawler:
        async for result in await crawler.arun(seed, config):
            print(json.dumps({"url": result.url, "text": str(result.markdown)}), file=output)


with Path("out.jsonl").open("w") as file:
    asyncio.run(main(file))
