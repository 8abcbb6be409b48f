"""crawlee_adaptive.py SEED TABS CHROMIUM: Crawlee's adaptive crawler, told which element to wait for."""

import asyncio
import json
import os
import sys
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import AdaptivePlaywrightCrawler
from crawlee.storage_clients import MemoryStorageClient


async def crawl(seed, tabs, chromium):
    launch = {"executable_path": chromium, "chromium_sandbox": os.geteuid() != 0}
    crawler = AdaptivePlaywrightCrawler.with_parsel_static_parser(
        concurrency_settings=ConcurrencySettings(min_concurrency=tabs, desired_concurrency=tabs, max_concurrency=tabs),
        playwright_crawler_specific_kwargs={"browser_launch_options": launch},
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def read(context):
        article = await context.query_selector_one("article")
        await context.push_data({"url": context.request.url, "text": " ".join(article.css("::text").getall())})
        await context.enqueue_links(strategy="same-origin")

    await crawler.run([seed])
    return (await crawler.get_data()).items


items = asyncio.run(crawl(sys.argv[1], int(sys.argv[2]), sys.argv[3]))
Path("out.jsonl").write_text("".join(f"{json.dumps(item)}\n" for item in items))
