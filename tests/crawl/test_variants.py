"""Copies are sampled, and every way to have them all works."""

import re

import pytest

from crawler.config.options import parse_options
from crawler.report.index import read_index
from tests.commands.conftest import command, run  # noqa: F401
from tests.support.pages import html, prose, sitemap
from tests.support.server import Reply

POSTS = [f"/post-{number}" for number in range(90)]
COPIES = [f"{post}/print" for post in POSTS]


def publish(site, own_text=()):
    site.page("/", POSTS)
    for post, copy in zip(POSTS, COPIES, strict=True):
        site.add(post, html(post, [copy]))
        site.add(copy, html(post, text=prose(copy if copy in own_text else post)))


def left_out(site):
    return sorted(set(COPIES) - set(site.fetched))


def test_copies_are_sampled_and_named_and_a_job_lets_them_in_later(site, crawl, tmp_path):
    publish(site)
    site.add("/sitemap.xml", Reply(sitemap(map(site.url, COPIES[-5:])), content_type="application/xml"))
    job = {"JOBDIR": tmp_path / "job", "index": tmp_path / "site.db"}

    crawl(site, CLOSESPIDER_PAGECOUNT=115, **job)
    resumed = crawl(site, **job)

    assert resumed.skipped == {"variant": len(left_out(site))}
    assert len(left_out(site)) > 25
    assert set(left_out(site)).isdisjoint(COPIES[-5:])
    assert re.search(r"Only sampled.*/\*/print", resumed.stderr)
    assert [line for line in read_index(job["index"]).caveats if re.match(r"Only sampled.*/\*/print", line)]

    crawl(site, force=r"/post-\d*[02468]/", **job)
    assert {copy[-7] for copy in left_out(site)} <= set("13579")
    crawl(site, TRAPS_ENABLED=False, **job)
    assert left_out(site) == []


def test_one_useful_sample_brings_back_all_that_were_turned_away(proxy, crawl):
    site = proxy.site("news.test")  # URLs decide what is sampled, so a random port would leave it to chance.
    publish(site, own_text=COPIES[45:])

    assert crawl(site, DOWNLOAD_DELAY=0).skipped == {}
    assert left_out(site) == []


def test_a_crawl_that_keeps_files_has_every_copy(site, crawl, tmp_path):
    publish(site)

    crawl(site, warc=tmp_path / "site.warc.gz")

    assert left_out(site) == []


@pytest.mark.parametrize(("argument", "keeps_files"), [("mirror", True), ("warc", True), ("index", False)])
def test_a_mirror_and_an_archive_keep_files(tmp_path, argument, keeps_files):
    assert parse_options({argument: str(tmp_path / "site.warc.gz")}).keeps_files is keeps_files


def test_a_link_check_reads_every_copy(site, command):  # noqa: F811
    publish(site)

    command("linkcheck", site.url("/"), status=0)

    assert left_out(site) == []


def test_a_variant_that_the_index_knows_as_content_is_fetched_again(site, crawl, tmp_path):
    publish(site, own_text=COPIES[-3:])
    crawl(site, index=tmp_path / "site.db", TRAPS_ENABLED=False)
    site.requests.clear()

    crawl(site, index=tmp_path / "site.db", revisit_after=0)

    assert set(left_out(site)).isdisjoint(COPIES[-3:])
