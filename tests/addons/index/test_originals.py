"""Duplicates and near copies from one crawl to the next."""

from tests.addons.index.support import check_integrity, found, stored, tagged
from tests.addons.support import quick_crawl
from tests.support.pages import prose
from tests.support.server import Reply
from tests.support.site import target_of

ONE_BY_ONE = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1, "RETRY_TIMES": 0}


def story(site, target, word, extra=""):
    tagged(site, target, title=word, text=f"{prose(word, 300)} {extra}")


def marks(column):
    return {target: target_of(url) for target, url in column.items() if url}


def test_an_original_keeps_its_place_until_it_changes_or_goes(site, crawl, index):
    words = ["stays", "changes", "goes", "fails"]
    originals, copies = [f"/{word}" for word in words], [f"/{word}-copy" for word in words]
    for word in words:
        story(site, f"/{word}", word)
        story(site, f"/{word}-copy", word)
    story(site, "/near", "stays", "One more.")
    site.page("/", [*originals, *copies, "/near"])
    first = quick_crawl(site, index=index, **ONE_BY_ONE)
    assert marks(first.column("duplicate_of")) == dict(zip(copies, originals, strict=True))
    story(site, "/changes", "other")
    site.add("/goes", Reply("", 404))
    site.add("/fails", Reply("", 500))
    story(site, "/new-copy", "stays")
    story(site, "/new-near", "stays", "Two more.")
    site.page("/", ["/new-copy", "/new-near", "/near", *copies, *originals])

    second = crawl(site, index=index, **ONE_BY_ONE)

    expected = {"/stays-copy": "/stays", "/new-copy": "/stays", "/fails-copy": "/fails"}
    assert marks(second.column("duplicate_of")) == marks(stored(index, "duplicate_of")) == expected
    assert marks(second.column("similar_to")) == {"/near": "/stays", "/new-near": "/stays"}
    assert len(second.records) == 12
    for word in ("changes", "goes"):
        assert second[f"/{word}-copy"]["article"] == first[f"/{word}"]["article"]
        assert found(index, word) == [f"/{word}-copy"]
    assert (found(index, "stays"), found(index, "stays two")) == (["/stays"], ["/new-near"])
    check_integrity(index)


def test_a_duplicate_that_the_crawl_does_not_reach_takes_the_place_in_the_index(site, crawl, index):
    site.page("/", ["/a", "/b", "/c"])
    for target in ("/a", "/b", "/c"):
        story(site, target, "heron")
    quick_crawl(site, index=index, **ONE_BY_ONE)
    site.add("/a", Reply("", 410))

    crawl(site, index=index, CLOSESPIDER_PAGECOUNT=2, **ONE_BY_ONE)

    assert marks(stored(index, "duplicate_of")) == {"/c": "/b"}
    assert stored(index, "article")["/b"] is not None
    assert found(index, "heron") == ["/b"]
    check_integrity(index)
