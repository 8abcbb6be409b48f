"""What each release stored goes on working."""

import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import asdict
from uuid import uuid4

import pytest

from crawler.api import read
from crawler.core.notes import note_key
from crawler.report.build import write_report
from crawler.report.explain import explain
from tests.addons.index.support import changes, check_integrity, committed_pages, found, query, stored
from tests.addons.mirror.support import files, follow, serve_images, values
from tests.crawl.test_resume import has_committed
from tests.support.crawl import read_records
from tests.support.pages import prose
from tests.support.server import Reply
from tests.support.site import target_of

REVIEWS = {"spider": "reviews", "SPIDER_MODULES": "reviews", "CONCURRENT_REQUESTS_PER_DOMAIN": 1}


def publish_products(site):
    products = site.hub(8)[1:]
    reviews = [target.replace("p", "r") for target in products]
    site.pages(*reviews)
    site.page("/p7", title="Last", footer="<img src=/logo.png>")
    serve_images(site)
    return sorted(["/", *products, *reviews])


def check_items(items, everything):
    assert sorted(target_of(item["url"]) for item in items) == everything
    assert all(item["of"] == item["url"].replace("/r", "/p") for item in items if "/r" in item["url"])


def test_a_job_that_was_killed_half_way(version, site, release, crawl):
    everything, released = publish_products(site), threading.Event()
    index, mirror, job = (crawl.folder / name for name in ("site.db", "copy", "job"))
    options = {"index": index, "mirror": mirror, "JOBDIR": job, "output": crawl.folder / "out.jsonl", **REVIEWS}
    site.hold("/p5", released)
    run = release.start(site, **options)
    run.reaches(lambda: "/p5" in site.fetched and committed_pages(index) == 6)
    # A checkpoint commits the index first. Killed between the two, the job would rightly fetch those pages again.
    run.reaches(lambda: (job / "job.db-wal").stat().st_mtime_ns >= index.with_name("site.db-wal").stat().st_mtime_ns)
    run.kill()
    released.set()
    assert query(index, "PRAGMA user_version") == [(1 if version == "0.1" else 2,)]

    resumed = crawl(site, **options)

    check_items(resumed.records, everything)
    assert site.fetched.count("/p0") == 1
    assert stored(index, "change") == {target: "new" for target in everything if "/r" not in target}
    home = mirror / resumed["/"]["file"]
    assert len({follow(home, href) for href in values(home, "//a/@href")}) == 8
    check_integrity(index)


def test_a_job_that_was_killed_with_a_record_held_back(site, release, crawl):
    """The copy waits to learn whether its stored original has changed."""
    index, mirror, job = (crawl.folder / name for name in ("site.db", "copy", "job"))
    options = {"index": index, "mirror": mirror, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    site.page("/", ["/a"])
    site.page("/a", title="Twice")
    release(site, **options)
    site.page("/", ["/b/copy"])
    site.page("/b/copy", ["/a"], title="Twice")
    site.hold("/a", released := threading.Event())
    options |= {"JOBDIR": job, "output": crawl.folder / "out.jsonl"}
    run = release.start(site, **options)
    run.reaches(lambda: site.fetched.count("/a") == 2)
    run.reaches(lambda: has_committed(job, "SELECT 1 FROM notes WHERE key = ?", note_key("held", "1")))
    run.kill()
    released.set()

    resumed = crawl(site, **options)

    assert resumed.targets == ["/", "/a", "/b/copy"]
    assert site.fetched.count("/b/copy") == 1
    assert resumed["/b/copy"]["duplicate_of"] == site.url("/a")
    assert (mirror / resumed["/b/copy"]["file"]).is_file()
    check_integrity(index)


@pytest.mark.parametrize("version", ["0.2"], indirect=True)  # The first release kept no login.
def test_a_job_whose_subclass_has_logged_in(site, release, crawl):
    site.hub(3)
    site.page("/session", ["/p0", "/p1", "/p2"], headers={"Set-Cookie": "sid=members-only"})
    options = {**REVIEWS, "spider": "members", "JOBDIR": crawl.folder / "job"}
    release(site, CLOSESPIDER_PAGECOUNT=2, **options)
    assert "/p2" not in site.fetched

    crawl(site, **options)

    assert len(site.requests_for("/session")) == 1
    assert site.requests_for("/p2")[0].headers["Cookie"] == "sid=members-only"


def test_a_shared_crawl_that_was_stopped_half_way(site, release, crawl, redis):
    everything = publish_products(site)
    options = {"crawl_id": uuid4().hex, "REDIS_URL": redis.url, **REVIEWS}
    site.hold("/p2", released := threading.Event())
    run = release.start(site, **options)
    run.reaches(lambda: "/p2" in site.fetched)
    run.interrupt()
    released.set()
    earlier = read_records(run.wait().output)

    later = crawl(site, **options).records

    assert earlier
    assert later
    check_items(earlier + later, everything)


@pytest.mark.parametrize("version", ["0.2"], indirect=True)
def test_a_job_that_wrote_its_chunks_as_it_went(site, release, crawl):
    everything, file = site.hub(8), crawl.folder / "chunks.jsonl"
    options = {"JOBDIR": crawl.folder / "job", "flags": ["-O", f"{file}:chunks"], "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    site.hold("/p1", released := threading.Event())
    run = release.start(site, **options)
    run.reaches(lambda: "/p1" in site.fetched)
    run.interrupt()
    released.set()
    run.wait()
    assert 0 < len(read_records(file)) < len(everything)

    for _ in range(2):
        crawl(site, **options)

        assert sorted(chunk["url"] for chunk in read_records(file)) == sorted(map(site.url, everything))


def publish_manual(site, *, is_edited):
    """The first release read a formula as its digits, and dropped what is collapsed."""
    fraction = "<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>"
    tabs = f"<div role=tabpanel hidden><p>{prose('tab', 30)} Okapi.</p></div>"
    edits = {
        "/same": ("", ""),
        "/price": ("19 euros", "24 euros"),
        "/longer": ("</article>", "<p>We have moved to another town.</p></article>"),
        "/shorter": ("<p>Ask at the desk.</p>", ""),
        "/link": ("tool-1.zip", "tool-2.zip"),
    }
    for target, edit in edits.items():
        main = (
            f"<article><h1>Part {target}</h1><p>{prose(target)} Add {fraction} cup and x<sup>2</sup>.</p>{tabs}"
            '<p>It costs 19 euros, with <a href="/tool-1.zip">the tool</a>.</p><p>Ask at the desk.</p></article>'
        )
        site.page(target, main=main.replace(*edit) if is_edited else main, footer=f"Served in 0.{99 + is_edited} s")
    for target in ("/b/copy", "/a"):
        site.page(target, title="Twice")
    site.page("/deleted")
    site.page("/", [*edits, "/b/copy", "/a", "/deleted"])
    if is_edited:
        site.add("/deleted", Reply("", 404))


def test_the_first_recrawl_finds_the_edits_and_nothing_else(version, site, release, crawl):
    index, mirror, articles = (crawl.folder / name for name in ("site.db", "copy", "articles"))
    options = {"index": index, "mirror": mirror, "articles": articles, "CONCURRENT_REQUESTS_PER_DOMAIN": 1}
    publish_manual(site, is_edited=False)
    old = release(site, **options)
    names = set(files(mirror))
    assert {row["change"] for row in changes(index).values()} == {"new"}
    assert len(write_report(index, crawl.folder / "report.html").survey.records) == len(old.records)
    assert "HTTP 200" in "".join(explain(index, site.url("/price")))
    assert "/price" in found(index, "how many euros does it cost?")
    exported = {page.url: page.article and asdict(page.article) for page in read(index)}
    assert exported == {record["url"]: record["article"] for record in old.records}
    check_a_killed_migration(index)
    publish_manual(site, is_edited=True)

    new = crawl(site, **options)

    news = dict.fromkeys(["/price", "/longer", "/shorter", "/link"], "changed") | {"/deleted": "gone"}
    assert new.column("change") == dict.fromkeys(old.targets, "unchanged") | news
    assert {target: row["change"] for target, row in changes(index).items()} == news
    assert version != "0.1" or new["/same"]["content_hash"] != old["/same"]["content_hash"]
    assert "frac{1}{2}" in stored(index, "article")["/same"]
    assert new.column("duplicate_of") == old.column("duplicate_of")
    assert any(old.column("duplicate_of").values())
    assert found(index, '"24 euros"') == ["/price"]
    assert set(files(mirror)) == names
    assert len(list(articles.rglob("*.md"))) == len([record for record in new.records if record["article"]])
    check_integrity(index)


KILLED_MIGRATION = """
import os, signal, sys
from pathlib import Path
from crawler.addons.index.migration import upgrade
from crawler.addons.index.schema import connect
index = connect(Path(sys.argv[1]), writable=True)
index.execute("PRAGMA cache_size = 1")
index.set_trace_callback(lambda sql: "user_version =" in sql and os.kill(os.getpid(), signal.SIGKILL))
upgrade(index)
"""


def check_a_killed_migration(index):
    def dump():
        with closing(sqlite3.connect(index)) as database:
            tables = ("sqlite_master", "records", "pragma_user_version")
            return [database.execute(f"SELECT * FROM {table}").fetchall() for table in tables]

    before = dump()
    assert subprocess.run([sys.executable, "-c", KILLED_MIGRATION, index]).returncode == -signal.SIGKILL
    assert dump() == before
