"""The commands `get`, `map` and `extract`, and the Python interface against the command."""

import argparse

from tests.benchmarks import generated, peers
from tests.benchmarks.measure import measure, median_run, scratch
from tests.benchmarks.report import print_table
from tests.support.pages import sitemap
from tests.support.site import Site

LOOP = """import sys, msgspec
from crawler.api import crawl
with open("out.jsonl", "wb") as out:
    for page in crawl(sys.argv[1]):
        out.write(msgspec.json.encode(page))
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    parser.add_argument("--urls", type=int, default=50_000)
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    command, python = map(peers.our_scrapy().with_name, ("site-crawler", "python"))
    site = Site()
    site.page("/")
    site.add("/sitemap.xml", sitemap(site.url(f"/articles/{number}") for number in range(arguments.urls)))
    with scratch() as folder, generated.serve(arguments.pages) as web:
        measure([command, "crawl", *web.seeds, "--warc", "site.warc.gz"], folder)
        jobs = {
            "get": (1, [command, "get", site.url()]),
            "map, from a sitemap": (arguments.urls, [command, "map", site.url()]),
            "extract, from a WARC": (arguments.pages, [command, "extract", "site.warc.gz", "-O", "out.jsonl"]),
            "crawl": (arguments.pages, [command, "crawl", *web.seeds, "-O", "out.jsonl"]),
            "crawler.api.crawl": (arguments.pages, [python, "-c", LOOP, *web.seeds]),
        }
        rows = [
            {"job": name, **median_run([measure(words, folder) for _ in range(arguments.runs)]).columns(pages)}
            for name, (pages, words) in jobs.items()
        ]
    site.stop()
    print_table(__doc__, rows)


if __name__ == "__main__":
    main()
