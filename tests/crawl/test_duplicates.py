"""Duplicates by content. Pages link in a chain, so that it is certain which came first."""

from tests.support.pages import prose

TEXT = prose("the original", 400)


def chain(site, pages):
    targets = list(pages)
    for number, (target, content) in enumerate(pages.items()):
        site.page(target, targets[number + 1 : number + 2], **content)


def test_copies_and_near_copies(site, crawl):
    story = {"title": "Story", "text": f"{TEXT} It costs 10 euros."}
    chain(
        site,
        {
            "/": {},
            "/original": {**story, "footer": "Served at 10:00:01"},
            "/copy": {**story, "footer": "<a href='/'>Another menu</a> Served at 10:00:02"},
            "/repriced": {**story, "text": f"{TEXT} It costs 12 euros."},
            "/same-title": {**story, "text": prose("another", 400)},
            "/third-copy": story,
        },
    )

    run = crawl(site)

    original = site.url("/original")
    assert {target: url for target, url in run.column("duplicate_of").items() if url} == {
        "/copy": original,
        "/third-copy": original,
    }
    assert run["/copy"]["content_hash"] == run["/original"]["content_hash"] != run["/repriced"]["content_hash"]
    assert run["/copy"]["article"] is None
    assert run["/repriced"]["similar_to"] == original
    assert "12 euros" in run["/repriced"]["article"]["text"]
    assert run["/original"]["similar_to"] is run["/same-title"]["similar_to"] is None


def test_what_is_never_an_original(site, crawl):
    story, empty = {"title": "Story", "text": TEXT}, {"title": "Gallery", "main": ""}
    noindex = {**story, "head": "<meta name=robots content=noindex>"}
    chain(site, {"/": empty, "/empty": empty, "/print": noindex, "/story": story})
    site.page("/story", ["/missing1", "/missing2"], **story)

    run = crawl(site)

    assert run["/story"]["article"]
    for target in ["/", "/empty", "/story", "/missing1", "/missing2"]:
        assert (run[target]["duplicate_of"], run[target]["similar_to"]) == (None, None), target
