"""Whether rate and memory hold as a crawl grows."""

import argparse

from tests.benchmarks import generated
from tests.benchmarks.contestants import crawl, crawl_whole, in_flight
from tests.benchmarks.measure import scratch
from tests.benchmarks.report import print_table
from tests.support.crawl import read_records

LINKS_A_PAGE = 1000


def long_crawl(pages):
    with generated.serve(pages) as web:
        cost = crawl_whole(web, **in_flight())
    first, last = web.rate(0, 0.1), web.rate(0.9, 1)
    return {
        **cost.columns(pages),
        "first tenth, pages/s": first,
        "last tenth, pages/s": last,
        "change": f"{last / first - 1:+.0%}",
    }


def long_queue(waiting):
    # Twice the pages that link to `waiting` others, so that those have been parsed when the crawl is stopped.
    fetched = 2 * (waiting // LINKS_A_PAGE) + 200
    with generated.serve(waiting + 2 * fetched, fanout=LINKS_A_PAGE) as web, scratch() as folder:
        output = folder / "out.jsonl"
        cost = crawl(output, until=lambda: len(web.times) >= fetched, seed=web.seeds[0], **in_flight())
        records = read_records(output)
    found = {link for record in records for link in record["links"]}
    return {"URLs waiting": len(found) - len(records), **cost.columns(len(records))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="*", type=int, default=[100_000], help="such as 100000 1000000")
    parser.add_argument("--waiting", nargs="*", type=int, default=[1_000_000])
    options = parser.parse_args()
    if options.pages:
        print_table("A generated site, crawled whole:", [long_crawl(pages) for pages in options.pages])
    if options.waiting:
        print_table(
            f"A site with {LINKS_A_PAGE:,} new links a page, stopped by Ctrl-C once they are found:",
            [long_queue(waiting) for waiting in options.waiting],
        )


if __name__ == "__main__":
    main()
