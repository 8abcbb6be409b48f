"""crawlberg_markdown.py SEED IN_FLIGHT: a crawl with no browser and no delay, saving Markdown."""

import asyncio
import json
import sys
from pathlib import Path

from crawlberg import BrowserConfig, CrawlConfig, SsrfPolicy, crawl, create_engine


async def main(seed, in_flight, output):
    config = CrawlConfig(
        max_concurrent=in_flight,
        stay_on_domain=True,
        rate_limit_ms=0,
        browser=BrowserConfig(mode="never"),
        ssrf=SsrfPolicy(deny_private=False),
        ssrf_deny_private_explicit=False,
    )
    # Quicker than its stream of events, though it holds every page in memory.
    for page in (await crawl(create_engine(config), seed)).pages:
        print(json.dumps({"url": page.url, "text": page.markdown and page.markdown.content}), file=output)


with Path("out.jsonl").open("w") as file:
    asyncio.run(main(sys.argv[1], int(sys.argv[2]), file))
