"""Crashes, full disks and files that are not ours."""

import os
import random
import time

import pytest

from crawler import api
from tests.addons.index.support import check_integrity, committed_pages, found, query, stored
from tests.addons.support import quick_crawl, refusal
from tests.support.pages import html, prose
from tests.support.server import Reply

KILLS = int(os.environ.get("CRASH_KILLS", "3"))


def test_kills_flip_no_mark_and_lose_no_page(site, crawl, index):
    rng = random.Random(5)
    leaves = site.hub(60 * KILLS)[1:]
    changed, gone, copies, added = leaves[::4], leaves[1::8], leaves[2::8], [f"/new{n}" for n in range(10 * KILLS)]
    for target in copies:
        site.page(target, title="Copy")
    original = quick_crawl(site, index=index)[copies[-1]]["duplicate_of"]
    for target in changed + added:
        site.page(target, text=prose(f"new {target}"))
    for target in gone:
        site.add(target, Reply("", 404))
    linked = rng.sample(leaves, len(leaves) * 2 // 3) + added
    site.page("/", rng.sample(linked, len(linked)))
    site.delay = 0.01
    options = {"index": index, "JOBDIR": crawl.folder / "job"}
    for _ in range(KILLS):
        run, goal = crawl.start(site, **options), len(site.requests) + rng.randint(10, 55)
        run.reaches(lambda goal=goal: len(site.requests) >= goal)
        time.sleep(rng.uniform(0, 0.02))
        run.kill()

    run = crawl(site, **options)

    expected = dict.fromkeys(["/", *leaves], "unchanged") | dict.fromkeys(changed, "changed")
    expected |= dict.fromkeys(gone, "gone") | dict.fromkeys(added, "new")
    assert run.targets == sorted(expected)
    assert run.column("change") == stored(index, "change") == expected
    assert {run[target]["duplicate_of"] for target in copies if site.url(target) != original} == {original}
    assert query(index, "SELECT count(*) FROM crawls") == [(2,)]
    check_integrity(index)


def test_a_job_that_is_behind_its_index_gives_the_same_marks(site, crawl, index):
    everything, job = site.hub(4), crawl.folder / "job"
    crawl(site, index=index, JOBDIR=job, CLOSESPIDER_PAGECOUNT=1)
    checkpoint = {path: path.read_bytes() for path in (job / "job.db", crawl.folder / "out.jsonl")}
    crawl(site, index=index, JOBDIR=job)
    for path, content in checkpoint.items():
        path.write_bytes(content)

    assert crawl(site, index=index, JOBDIR=job).column("change") == dict.fromkeys(everything, "new")
    assert "is not the index that the job" in refusal(site, index=f"{index}2", JOBDIR=job)
    assert "use of an index" in refusal(site, JOBDIR=job)


def test_a_running_crawl_admits_searches_but_no_second_crawl_and_reports_a_full_disk(site, crawl, index):
    site.page("/", ["/p0"], title="Lighthouse")
    site.route(r"/p\d+", lambda request: html(request.path, [f"/p{int(request.path[2:]) + 1}"]))
    site.delay = 0.02
    run = crawl.start(site, index=index, output=None)
    run.reaches(lambda: site.fetched and committed_pages(index))

    assert found(index, "lighthouse") == ["/"]
    assert "in use by another crawl" in refusal(site, index=index)

    run.fill_disk_at(index.with_name("site.db-wal").stat().st_size)
    assert f"cannot write {index}" in run.fails().stderr
    check_integrity(index)


def test_files_that_are_not_ours_are_refused_and_left_alone(site, crawl, index):
    site.page("/")
    quick_crawl(site, index=index)
    query(index, "PRAGMA user_version = 99")
    text, foreign = crawl.folder / "notes.txt", crawl.folder / "foreign.db"
    text.write_text("Dear diary")
    query(foreign, "CREATE TABLE pages (url)")
    site.requests.clear()

    for path, cause in {index: "from a newer release", text: "is not an index", foreign: "is not an index"}.items():
        before = path.read_bytes()
        assert cause in refusal(site, index=path)
        with pytest.raises(api.CrawlError, match=cause):
            found(path, "word")
        assert path.read_bytes() == before
        assert list(crawl.folder.glob(f"{path.name}*")) == [path]
    assert "from a newer release" in crawl.start(site, index=index).fails().stderr
    assert site.requests == []
