"""The CPU for a page, from its bytes to its record, in one process and with default settings."""

import argparse
import gc
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.benchmarks import live, nginx
from tests.benchmarks.report import print_table
from tests.benchmarks.sample import by_size, evenly
from training.corpus import charset_of, url_of

source_of = partial(Source, agent="site-crawler", may_render=True)  # as a crawl with default settings has it


def sources_of(site, count):
    if site == nginx.REAL:
        return [source_of(url_of(case), case["html"], charset=charset_of(case)) for case in live.real_pages(count)]
    pages = evenly(by_size(nginx.installed(nginx.SITES[site])), count)
    return [source_of(f"https://manual.test{page}", live.dressed(page.read_bytes())) for page in pages]


def milliseconds(source):
    start = time.process_time()
    parse_page(source)
    return 1000 * (time.process_time() - start)


def row(site, count):
    sources = sources_of(site, count)
    for source in sources[::50]:  # Imports are not counted.
        parse_page(source)
    gc.freeze()  # A worker would not have the other pages for its collector to search.
    times = sorted(map(milliseconds, sources))
    return {
        "site": nginx.title(site),
        "pages": len(times),
        "mean kB": round(statistics.mean(len(source.body) for source in sources) / 1000),
        "mean, ms": statistics.mean(times),
        "median": statistics.median(times),
        "slowest": times[-1],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=nginx.LIVE_SITES, default=nginx.LIVE_SITES)
    parser.add_argument("--pages", type=int, default=500, help="how many of each site, of all sizes")
    options = parser.parse_args()
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # As in a worker. numpy reads it on import, hence the new process.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        print_table(__doc__, list(process.map(partial(row, count=options.pages), options.sites)))


if __name__ == "__main__":
    main()
