"""crawlberg_markdown.py SEED IN_FLIGHT [stream]: a crawl with no browser and no delay, saving Markdown.

One way holds every page in memory until the end. The other streams them, but gives each only as JSON, with its HTML.
"""

import asyncio
import json
import sys
from pathlib import Path

from crawlberg import BrowserConfig, CrawlConfig, SsrfPolicy, crawl, crawl_stream, create_engine

seed, in_flight, *streams = sys.argv[1:]


async def main(output):
    config = CrawlConfig(
        max_concurrent=int(in_flight),
        stay_on_domain=True,
        rate_limit_ms=0,
        browser=BrowserConfig(mode="never"),
        ssrf=SsrfPolicy(deny_private=False),
        ssrf_deny_private_explicit=False,
    )
    if streams:
        async for event in crawl_stream(create_engine(config), seed):
            print(event, file=output)
    else:
        for page in (await crawl(create_engine(config), seed)).pages:
            print(json.dumps({"url": page.url, "text": page.markdown and page.markdown.content}), file=output)


with Path("out.jsonl").open("w") as file:
    asyncio.run(main(file))
