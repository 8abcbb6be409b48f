"""Duplicates by content. Pages link in a chain, so that it is certain which came first."""

import json
import threading
from dataclasses import dataclass
from uuid import uuid4

from crawler.items import Page
from crawler.spiders.site import SiteSpider
from tests.support.one_crawl import OneCrawl
from tests.support.pages import prose
from tests.support.site import target_of

TEXT = prose("the original", 400)
ONE_BY_ONE = {"CONCURRENT_REQUESTS_PER_DOMAIN": 1}

together = OneCrawl(**ONE_BY_ONE)


def chain(site, pages):
    targets = list(pages)
    for number, (target, content) in enumerate(pages.items()):
        site.page(target, targets[number + 1 : number + 2], **content)


@together
def test_copies_and_near_copies(site):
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

    run = yield site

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


@together
def test_what_is_never_an_original(site):
    story, empty = {"title": "Story", "text": prose("a story", 400)}, {"title": "Gallery", "main": ""}
    noindex = {**story, "head": "<meta name=robots content=noindex>"}
    chain(site, {"/": empty, "/empty": empty, "/print": noindex, "/story": story})
    site.page("/story", ["/missing1", "/missing2"], **story)

    run = yield site

    assert run["/story"]["article"]
    for target in ["/", "/empty", "/story", "/missing1", "/missing2"]:
        assert (run[target]["duplicate_of"], run[target]["similar_to"]) == (None, None), target


def publish_copies_first(site):
    """Returns each copy's original. The copies are linked first, and the crawl takes one URL at a time."""
    families = {
        "/news/2030/a-long-name": ["/s/1", "/s/2"],
        "/guide": ["/guide?ref=menu", "/print/guide", "/old/2019/guide"],
        "/docs/": ["/docs/index.html"],
        "/far": ["/far/amp"],
    }
    for original, copies in families.items():
        for target in (original, *copies):
            head = f'<link rel=canonical href="{original}">' if target == "/s/1" else ""
            site.page(target, [original], title=f"On {original}", head=head)
    site.page("/alone", head='<link rel=canonical href="/never-linked">')
    site.page("/differs", head='<link rel=canonical href="/guide">')
    originals = {copy: original for original, copies in families.items() for copy in copies}
    site.page("/", [*originals, "/alone", "/differs", "/docs/", "/guide"])
    return originals


def marks(records):
    assert all((record["article"] is None) == bool(record["duplicate_of"]) for record in records)
    assert len({record["url"] for record in records}) == len(records) == 14
    return {target_of(each["url"]): target_of(each["duplicate_of"]) for each in records if each["duplicate_of"]}


@together
def test_the_original_is_the_canonical_or_the_plainest_whichever_came_first(site):
    originals = publish_copies_first(site)

    run = yield site

    assert marks(run.records) == originals
    assert target_of(run.records[-1]["url"]) == "/alone"


@dataclass(kw_only=True)
class Headed(Page):
    heading: str


class HeadedSpider(SiteSpider):
    name = "headed"

    def parse_page(self, response):
        yield self.page(response, Headed, heading=response.css("h1::text").get())


class ReadsBodies:
    def process_item(self, item):
        item.heading += f" / {item.response.css('title::text').get()}"
        return item


def test_a_record_of_a_users_class_waits_and_their_pipeline_gets_its_body(site, crawl):
    originals = publish_copies_first(site)
    own = {"SPIDER_MODULES": __name__, "ITEM_PIPELINES": json.dumps({f"{__name__}.ReadsBodies": 300})}

    run = crawl(site, spider="headed", **own, **ONE_BY_ONE)

    assert marks(run.records) == originals
    assert run["/print/guide"]["heading"] == "On /guide / On /guide"


def test_records_that_wait_survive_a_kill(site, crawl):
    originals, released = publish_copies_first(site), threading.Event()
    site.hold("/docs/", released)
    site.page("/alone")  # With an index, a canonical that nothing links to would be fetched.
    options = {"JOBDIR": crawl.folder / "job", "index": crawl.folder / "site.db", **ONE_BY_ONE}
    run = crawl.start(site, **options)
    run.reaches(lambda: "/docs/" in site.fetched)
    run.kill()
    released.set()

    assert marks(crawl(site, **options).records) == originals


def test_workers_agree_on_the_original(site, crawl, redis):
    originals = publish_copies_first(site)
    options = {"crawl_id": uuid4().hex, "REDIS_URL": redis.url, "workers": 1, **ONE_BY_ONE}
    # Or another worker might record it before /s/1 has given a reason to wait.
    site.page("/s/2", title="On /news/2030/a-long-name", head='<link rel=canonical href="/news/2030/a-long-name">')
    site.delay = 0.05

    runs = [crawl.start(site, output=f"{number}.jsonl", **options) for number in range(2)]

    assert marks([record for run in runs for record in run.succeeds().records]) == originals


def test_a_copy_keeps_its_article_if_the_limit_cuts_its_original_off(site, crawl):
    publish_copies_first(site)
    options = {"JOBDIR": crawl.folder / "job", **ONE_BY_ONE}

    cut = crawl(site, CLOSESPIDER_PAGECOUNT=3, **options)

    assert cut.column("duplicate_of") == {"/": None, "/s/1": site.url("/s/2"), "/s/2": None}
    assert crawl(site, **options)["/news/2030/a-long-name"]["article"] == cut["/s/2"]["article"] is not None
