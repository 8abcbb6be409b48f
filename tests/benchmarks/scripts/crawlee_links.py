"""crawlee_links.py SEED IN_FLIGHT: follows links and keeps nothing, with its queue in memory."""

import asyncio
import sys

from crawlee import ConcurrencySettings
from crawlee.crawlers import ParselCrawler
from crawlee.storage_clients import MemoryStorageClient


async def main(seed, in_flight):
    crawler = ParselCrawler(
        concurrency_settings=ConcurrencySettings(
            min_concurrency=in_flight, desired_concurrency=in_flight, max_concurrency=in_flight
        ),
        storage_client=MemoryStorageClient(),
        configure_logging=False,
    )

    @crawler.router.default_handler
    async def follow(context):
        await context.enqueue_links(strategy="same-origin")

    await crawler.run([seed])


asyncio.run(main(sys.argv[1], int(sys.argv[2])))
