"""What a recrawl downloads and costs, and how long a search of a large index takes."""

import argparse
import itertools
import json
import random
import sqlite3
import time
from contextlib import closing

from crawler.addons.index.schema import open_index
from crawler.addons.index.search import search
from crawler.addons.index.writer import Batch, Writer
from crawler.extract.parsed import Parsed
from tests.benchmarks import nginx
from tests.benchmarks.contestants import crawl, in_flight, only_host_of
from tests.benchmarks.measure import scratch
from tests.benchmarks.report import print_table
from tests.support.crawl import read_records

WORDS_A_PAGE, VOCABULARY = 300, 50_000
QUERIES = {
    "a rare word": "w20000",
    "a word of middling rank": "w500",
    "a common word": "w50",
    "the commonest word": "w1",
    "the three commonest words": "w1 w2 w3",
    "common and rare words": "w1 w50 w500",
    "a question": "how do I w3 w40 the w150 w900 w2500",
    "a phrase": '"w20 w30"',
    "a phrase of the two commonest words": '"w1 w2"',
}


def forget_validators(path):
    """As if the server had sent none, so that it sends each page again."""
    with closing(sqlite3.connect(path)) as index, index:
        index.execute("UPDATE pages SET etag = NULL, last_modified = NULL")


def recrawl(site):
    rows = []
    with nginx.serve_live(site) as server, scratch() as folder, only_host_of(server.seed) as env:
        for name in ("no index", "first crawl", "recrawl", "recrawl without validators"):
            if name == "recrawl without validators":
                forget_validators(folder / "site.db")
            index = {} if name == "no index" else {"index": folder / "site.db"}
            cost = crawl(folder / "out.jsonl", seed=server.seed, env=env, **index, **in_flight())
            changes = [record["change"] for record in read_records(folder / "out.jsonl")]
            row = {"crawl": name, **cost.columns(len(changes)), "unchanged": changes.count("unchanged")}
            rows.append(row | {"bytes": server.take_bytes()})
    for row in rows:
        row["share of bytes"] = f"{row['bytes'] / rows[0]['bytes']:.1%}"
        row["share of CPU"] = f"{row['CPU, s'] / rows[0]['CPU, s']:.0%}"
    print_table(f"{nginx.title(site)}. The bytes are the server's count, with headers.", rows)


def build(path, pages):
    """Pages of words drawn by Zipf's law."""
    rng = random.Random(0)
    ranks = range(1, VOCABULARY + 1)
    words, weights = [f"w{rank}" for rank in ranks], list(itertools.accumulate(1 / rank for rank in ranks))

    def page(number):
        drawn = rng.choices(words, cum_weights=weights, k=WORDS_A_PAGE)
        return f"https://example.com/{number}", Parsed(title=" ".join(drawn[:6]), text=" ".join(drawn))

    write(path, map(page, range(pages)))


def write(path, pages):
    """Write an iterator's pairs of a URL and its `Parsed` with the crawl's own writer."""
    row = {"id": 1, "token": "", "started_at": "", "seeds": json.dumps([]), "options": json.dumps({})}
    writer = Writer(path, row, durably=False)
    blank = dict.fromkeys(["fetched_at", "changed_at", "recipe"], "") | {"redirects": "[]", "crawl": 1}
    blank |= dict.fromkeys(["depth", "noindex", "rendered", "revisit_seconds"], 0) | {"first_crawl": 1}
    while some := list(itertools.islice(pages, 500)):
        batch = Batch()
        for url, parsed in some:
            batch.pages[url] = {**blank, "url": url, "title": parsed.title}
            batch.contents[url] = parsed, json.dumps({"outline": parsed.outline})
        writer.write(batch)
    writer.close()


def timed(path, query):
    started = time.process_time()
    with open_index(path) as index:
        hits = search(index, query, 10)
    return 1000 * (time.process_time() - started), len(hits)


def searches(pages):
    rows = []
    with scratch() as folder:
        build(folder / "site.db", pages)
        for name, query in QUERIES.items():
            times, hits = zip(*(timed(folder / "site.db", query) for _ in range(3)), strict=True)
            rows.append({"query": name, "hits shown": hits[0], "ms of CPU": min(times)})
    caption = f"Opening and searching {pages:,} generated pages of {WORDS_A_PAGE} words, the least of 3 runs."
    print_table(caption, rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", choices=nginx.LIVE_SITES, default="postgresql")
    parser.add_argument("--pages", type=int, default=100_000)
    options = parser.parse_args()
    recrawl(options.site)
    searches(options.pages)


if __name__ == "__main__":
    main()
