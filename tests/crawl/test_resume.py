"""With JOBDIR the same command goes on where it stopped, however it was stopped."""

import gzip
import json
import os
import random
import shutil
import sqlite3
import threading
import time
from contextlib import closing, suppress
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import pytest

from tests.support.crawl import read_records, wait_until
from tests.support.pages import html, prose

KILLS = int(os.environ.get("CRASH_KILLS", "4"))
# What one stop may cost in pages fetched again: those in flight, being parsed, or not yet committed.
REFETCHED_PER_STOP = 40


@pytest.fixture
def job(crawl):
    return {"JOBDIR": crawl.folder / "job"}


def start_and_reach(crawl, site, requests, **options):
    run = crawl.start(site, **options)
    run.reaches(lambda: len(site.requests) >= requests)
    return run


def test_kills_at_random_moments_lose_and_repeat_no_record(site, crawl, job):
    rng = random.Random(1)
    everything = site.tree(60 * KILLS)
    site.delay = 0.01
    table = crawl.folder / "out.csv"
    options = {"flags": ["-O", table], **job}
    for number in range(KILLS):
        if number % 4 == 1:  # while it starts up, or mends what the last kill left
            run, due, goal = crawl.start(site, **options), time.monotonic() + rng.uniform(0.05, 0.4), len(site.requests)
            run.reaches(lambda due=due, goal=goal: time.monotonic() > due or len(site.requests) > goal)
        else:
            run = start_and_reach(crawl, site, len(site.requests) + rng.randint(1, 45), **options)
            time.sleep(rng.uniform(0, 0.02))
        run.kill()

    run = crawl(site, **options)

    assert run.targets == everything
    assert run.failed == []
    assert sorted((row["url"], row["error"]) for row in read_records(table)) == [(url, "") for url in run.urls]
    assert len(site.fetched) - len(everything) <= REFETCHED_PER_STOP * KILLS


def test_ctrl_c_fetches_nothing_twice_and_a_finished_job_keeps_its_output(site, crawl, job):
    everything = site.tree(120)
    site.delay = 0.02
    interrupted = start_and_reach(crawl, site, 20, **job)
    interrupted.interrupt()
    assert len(interrupted.wait().records) < len(everything)

    finished = crawl(site, **job)
    output = finished.output.read_bytes()
    assert finished.targets == everything

    assert crawl(site, **job).output.read_bytes() == output
    assert sorted(site.fetched) == everything


def test_full_disk(site, crawl, job):
    everything = site.tree(250)
    full = crawl.start(site, **job)
    full.fill_disk_at(300_000)
    full.fails()

    assert crawl(site, **job).targets == everything


def test_page_limit_and_depths_span_resumes(site, crawl, job):
    site.tree(200, fanout=3)
    site.delay = 0.03
    options = {"CLOSESPIDER_PAGECOUNT": 80, "DEPTH_LIMIT": 4, **job}
    start_and_reach(crawl, site, 40, **options).kill()

    run = crawl(site, **options)

    assert len(set(run.targets)) == len(run.records) == 80
    for record in run.records:
        assert record["depth"] == (run[record["referrer"]]["depth"] + 1 if record["referrer"] else 0)


def has_committed(job, query, *values):
    """Whether a kill at this moment would leave such a row. The job is locked, so this reads a copy."""
    time.sleep(0.1)
    with TemporaryDirectory() as copy, suppress(OSError, sqlite3.Error):
        shutil.copytree(job, copy, dirs_exist_ok=True)
        with closing(sqlite3.connect(f"{copy}/job.db")) as database:
            return database.execute(query, values).fetchone() is not None
    return False


def test_duplicates_and_trap_knowledge_span_resumes(site, new_site, crawl, job):
    def endless(request):
        return html("Calendar", [f"/calendar?day={int(request.query['day']) + 1}"], text="No events.")

    text = prose("story", 400)
    site.page("/", ["/calendar?day=1"], title="Story", text=text)
    site.route(r"/calendar\?.*", endless)
    gate = new_site()  # Nearly empty pages would wait for an answer that their own host still owes.
    gate.page("/", delay=60)
    first = crawl.start(site, gate, **job)
    first.reaches(lambda: has_committed(job["JOBDIR"], "SELECT 1 FROM urls WHERE skip = 'barren-pattern'"))
    first.kill()
    gate.page("/", map(site.url, ["/copy", "/near-copy", *(f"/calendar?day={1000 * n}" for n in range(1, 50))]))
    site.page("/copy", title="Story", text=text)
    site.page("/near-copy", title="Story", text=f"{text} Updated.")
    spent, site.requests = len(site.fetched), []

    run = crawl(site, gate, **job)

    requests_to_calendar = sum(target.startswith("/calendar") for target in site.fetched)
    assert run["/copy"]["duplicate_of"] == run["/near-copy"]["similar_to"] == site.url()
    assert spent < 150
    assert requests_to_calendar == 49, "links from a page with content are followed, and no more"


def test_feeds_that_cannot_be_continued_hold_each_page_once(site, crawl, job):
    everything = [site.url(target) for target in site.tree(120)]
    site.delay = 0.02
    folder = crawl.folder / "feeds"
    folder.mkdir()
    (folder / "out.json").write_text("[1]")
    (folder / "live.jsonl").write_text("[2]")
    (folder / "all.gz").write_bytes(gzip.compress(b'{"url": "earlier"}\n'))
    feeds = {
        "out.json": {"mode": "overwrite"},
        "live.jsonl": {"mode": "overwrite"},
        "out.xml": {},
        "all.gz": {"format": "jsonl", "postprocessing": ["scrapy.extensions.postprocessing.GzipPlugin"]},
        "batch-%(batch_time)s.csv": {"batch_item_count": 25},
    }
    options = {"FEEDS": json.dumps({f"{folder}/{name}": feed for name, feed in feeds.items()}), "output": None, **job}
    start_and_reach(crawl, site, 30, **options).kill()
    stopped = start_and_reach(crawl, site, len(site.requests) + 30, **options)
    stopped.interrupt()
    stopped.fails()
    assert 30 <= len(json.loads((folder / "out.json").read_text())) < 120
    assert sorted(path.read_text() for path in folder.glob("*.earlier-*")) == ["[1]", "[2]"]

    crawl(site, **options)

    def urls(records):
        return sorted(record["url"] for record in records)

    assert urls(json.loads((folder / "out.json").read_text())) == everything
    assert urls(read_records(folder / "live.jsonl")) == everything
    assert sorted(item.findtext("url") for item in ElementTree.parse(folder / "out.xml").getroot()) == everything
    assert urls(map(json.loads, gzip.decompress((folder / "all.gz").read_bytes()).splitlines())) == [
        "earlier",
        *everything,
    ]
    assert urls(row for path in folder.glob("batch-*") for row in read_records(path)) == everything
    assert len(list(folder.iterdir())) == 4 + 5


def test_job_in_use_or_of_other_seeds_is_refused(site, new_site, crawl, job):
    other = new_site()
    site.page("/", ["/slow"])
    site.page("/slow", delay=60)
    first = crawl.start(site, **job)
    first.reaches(lambda: "/slow" in site.fetched)

    assert "in use" in crawl.start(site, **job).fails().stderr
    first.kill()
    output = first.output.read_bytes()

    assert "seed" in crawl.start(other, **job).fails().stderr
    assert other.requests == []
    assert first.output.read_bytes() == output


def test_a_seed_killed_in_the_middle_of_its_move_keeps_its_new_host(proxy, crawl, job):
    other, old, new = (proxy.site(f"{name}.test") for name in ("other", "old", "new"))
    everything = new.hub(2)
    released = threading.Event()
    new.hold("/", released)
    old.redirect("/", new.url())
    other.add("/", lambda request: wait_until(lambda: new.fetched) or html("Other"))
    run = crawl.start(other, old, **job)
    run.reaches(lambda: run.output.exists() and run.output.stat().st_size and other.requests_for("/sitemap.xml"))
    run.kill()
    released.set()
    old.delay = 0.3

    assert crawl(other, old, **job).urls == [*map(new.url, everything), other.url()]
