"""Two crawls never write one file."""

import threading

import pytest

from crawler.core.errors import CrawlError
from crawler.core.locks import Lock


def test_a_lock_holds_under_any_name_until_it_is_released_and_leaves_no_file(tmp_path):
    path, link = tmp_path / "new/out.jsonl", tmp_path / "link"
    link.symlink_to(path)
    lock = Lock(path)

    with pytest.raises(CrawlError, match="link is in use"):
        Lock(link)
    lock.release()
    Lock(link).release()

    assert list(path.parent.iterdir()) == []


def test_a_lock_that_is_passed_around_never_has_two_holders(tmp_path):
    holders, counts = [], []

    def compete():
        for _ in range(300):
            try:
                lock = Lock(tmp_path / "out")
            except CrawlError:
                continue
            holders.append(lock)
            tmp_path.stat()  # Lets another thread run.
            counts.append(len(holders))
            holders.remove(lock)
            lock.release()

    threads = [threading.Thread(target=compete) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()

    assert set(counts) == {1}


def test_a_second_crawl_is_refused_each_file_of_the_first(site, crawl):
    everything, go_on, folder = site.hub(3), threading.Event(), crawl.folder / "out"
    site.hold("/", go_on)
    outputs = {"articles": folder / "b.jsonl", "warc": folder / "c.wacz"}
    first = crawl.start(site, output="out/a.jsonl", flags=["-O", folder / "llms.txt"], **outputs)
    first.reaches(lambda: site.fetched)

    others = [
        crawl.start(site, output=None, flags=["-o", first.output]),
        crawl.start(site, output="out/llms.txt"),
        crawl.start(site, output="out/b.jsonl", JOBDIR=crawl.folder / "job"),
        crawl.start(site, output=None, warc=outputs["warc"]),
    ]

    assert ["is in use by another crawl" in other.fails().stderr for other in others] == [True] * 4
    go_on.set()
    assert first.succeeds().targets == sorted(site.fetched) == everything
    assert sorted(path.name for path in folder.iterdir()) == ["a.jsonl", "b.jsonl", "c.wacz", "llms.txt"]
