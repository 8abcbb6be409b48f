"""A report on a large made-up site: the time to build it, open it in Chromium, use its table and explain a page."""

import argparse
import random
import sqlite3
import time
from contextlib import closing
from datetime import datetime, timedelta

from crawler.addons.index.migration import upgrade
from crawler.addons.index.schema import MORE_KEYS, PAGE_KEYS
from crawler.addons.index.versions import Version
from crawler.addons.index.writer import as_json
from crawler.items import Article, Page
from crawler.output.exporters import json_line
from tests.benchmarks.measure import measure, scratch
from tests.benchmarks.report import print_table
from tests.report.support import chromium
from tests.support.crawl import SCRAPY
from tests.support.needs import ROOT
from tests.support.pages import prose

SECTIONS = ["docs/api", "docs/api", "docs/guide", "docs/old", "blog/2025", "blog/2026", "shop", "shop", "help"]
MENU_LINKS, OWN_LINKS, WORDS = 30, 20, 500
START = "2026-01-01T00:00:00Z"
PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def pages(count):
    """One page in 50 fails, and one that does is in every page's menu. As many redirect, and as many are copies."""
    rng = random.Random(0)
    urls = [f"https://www.example.com/{rng.choice(SECTIONS)}/a-page-on-topic-{number}.html" for number in range(count)]
    text, start = prose("text", WORDS), datetime.fromisoformat(START)
    for number, url in enumerate(urls):
        page = Page(
            url=url,
            status=200,
            depth=len(f"{number:o}") if number else 0,
            referrer=urls[number // 8] if number else None,
            fetched_at=(start + timedelta(seconds=number / 10)).isoformat(),
            elapsed_ms=round(rng.lognormvariate(5, 1)),
            content_type="text/html",
            size=round(rng.lognormvariate(10, 1)),
            title=prose(rng.randrange(count * 10), 7),
            description=prose(-number, 20) if number % 4 else None,
            canonical=url,
            kind="article",
            h1=[f"Topic {number}"],
            hreflang={},
            metadata={"json_ld": [], "open_graph": {}},
            links=urls[:MENU_LINKS] + rng.choices(urls, k=OWN_LINKS),
            article=Article(title=None, author=None, published=None, text=text, words=WORDS),
        )
        if number % 50 == 10:
            page.status, page.error, page.links, page.article = 404, "HTTP 404", [], None
        elif number % 50 == 20:
            page.redirects = [url.removesuffix(".html")]
        elif number % 50 == 30:
            page.duplicate_of, page.article = urls[number - 1], None
        yield page


def write_index(path, count):
    """As two crawls would leave it, but with no text to search, which a report never reads."""
    with closing(sqlite3.connect(path)) as index, index:
        upgrade(index)
        index.execute("INSERT INTO crawls VALUES (2, '', ?, '2026-01-02', 'finished', '[]', '{}', NULL)", [START])
        for number, page in enumerate(pages(count)):
            row = {key: getattr(page, key) for key in PAGE_KEYS}
            row |= {"id": number, "identity": page.url, "redirects": as_json(page.redirects)}
            row |= {"first_crawl": 1, "crawl": 2, "changed_at": "", "revisit_seconds": 0, "recipe": ""}
            row["change"] = "unchanged" if number % 10 else "changed"
            index.execute(f"INSERT INTO pages ({', '.join(row)}) VALUES (:{', :'.join(row)})", row)
            more = as_json({key: getattr(page, key) for key in MORE_KEYS})
            flaws = as_json({} if number % 10 else {"images_without_alt": [f"{page.url}.png"]})
            contents = number, as_json(page.links), page.article and as_json(page.article), more, flaws
            index.execute("INSERT INTO contents VALUES (?, 0, '', ?, ?, '', '', ?, ?, '')", contents)
            index.execute("INSERT INTO listed VALUES (?, 'https://www.example.com/sitemap.xml', 2)", [page.url])
            if row["change"] == "changed" and page.article:
                before = Version(page.title, article=page.article.text.replace(" the ", " a ", 2)).packed()
                event = page.url, page.url, START, as_json(["article"]), before
                index.execute("INSERT INTO changes VALUES (?, ?, 2, ?, 'changed', ?, NULL, NULL, ?)", event)
            index.execute("INSERT INTO skipped VALUES (?, 'scope', 1, ?, NULL)", (f"https://{number}.test/", page.url))


def seconds_until_painted(page, action):
    start = time.perf_counter()
    action()
    page.evaluate(PAINTED)
    return time.perf_counter() - start


def use(report):
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        return {
            "open, s": seconds_until_painted(page, lambda: page.goto(report.as_uri())),
            "search, s": seconds_until_painted(page, lambda: page.fill("#pages input", "topic-7")),
            "sort by title, s": seconds_until_painted(page, lambda: page.click("#pages th >> text=Title")),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=100_000)
    count = parser.parse_args().pages
    rows = []
    with scratch() as folder:
        feed, index, report = folder / "out.jsonl", folder / "site.db", folder / "report.html"
        with feed.open("wb") as file:
            file.writelines(map(json_line, pages(count)))
        write_index(index, count)
        for name, source in {"feed": feed, "index": index}.items():
            cost = measure([SCRAPY, "report", source, "-o", report], ROOT)
            sizes = {"source, MB": source.stat().st_size / 1e6, "report, MB": report.stat().st_size / 1e6}
            build = {"build, s": cost.wall, "CPU, s": cost.cpu, "peak MB": round(cost.memory)}
            rows.append({"source": name, **sizes, **build, **use(report)})
        cost = measure([SCRAPY, "explain", index, next(pages(count)).url], ROOT)
        rows.append({"source": "index, for `explain`", "CPU, s": cost.cpu, "peak MB": round(cost.memory)})
    print_table(f"{count:,} pages of {MENU_LINKS + OWN_LINKS} links and {WORDS} words, one run each.", rows)


if __name__ == "__main__":
    main()
