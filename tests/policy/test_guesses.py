"""What is learnt from pages, and the order that follows from it."""

import asyncio

import pytest

from crawler.extract.figures import figures
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.policy.doubts import Doubts
from crawler.policy.traps import OpenTrials, Traps
from tests.support.pages import html
from tests.support.parts import open_backend

SITE = "http://a.test"


@pytest.fixture
def notes():
    backend = open_backend()
    yield backend.notes
    backend.close()


def doubts_with(notes, known=()):
    doubts = Doubts(notes, {SITE + target for target in known}.__contains__)
    asyncio.run(doubts.load("a.test"))
    return doubts


def doubted(doubts, targets):
    return [target for target in targets if doubts.of(SITE + target, 0)]


def test_variants_are_told_from_pages_that_a_query_names(notes):
    doubts = doubts_with(notes, ["/", "/a", "/b", "/c", "/wiki.php", "/wiki.php?id=oak", "/git.cgi?p=x;a=tree"])
    variants = ["/a?rev=1", "/b?rev=1", "/c?rev=2", "/d?rev=1", "/wiki.php?id=oak&do=diff", "/git.cgi?p=x;a=tree;h=1"]
    pages = ["/a", "/a?page=2", "/?post=oak", "/wiki.php?id=elm", "/wiki.php?id=oak&start=20", "/item?id=4"]

    assert doubted(doubts, variants + pages) == variants


def test_a_name_alone_chooses_a_page_though_the_address_is_one_too(notes):
    doubts = doubts_with(notes, ["/wiki", "/wiki?name=Oak", "/ticket", "/file"])
    variants = ["/wiki?name=Oak&p", "/wiki?all=1", f"/file?id={'5e' * 20}"]

    assert doubted(doubts, [*variants, "/wiki?name=Oak", "/wiki?title=Elm", "/ticket?id=12"]) == variants


def test_one_version_of_each_page_comes_before_the_others(notes):
    first, second = "5e" * 20, "a7" * 20
    targets = [f"/git?f=a;at={first}", f"/git?f=b;at={second}", f"/item?id={first}", f"/item?id={second}"]

    assert doubted(doubts_with(notes), [*targets, f"/git?f=a;at={second}"]) == [f"/git?f=a;at={second}"]


@pytest.mark.parametrize(
    ("content", "waste"),
    [
        ("/wiki/{}", "/wiki/Spezial:Linkliste/{}"),
        ("/wiki/{}", "/wiki/Diskussion:{}"),
        ("/blog/{}/", "/blog/{}/drucken/"),
        ("/x.php?do=show&id={}", "/x.php?do=log&id={}"),
        ("/forum/topic.php?t={}", "/forum/profile.php?t={}"),
    ],
)
def test_waste_is_told_from_content_also_in_a_later_run(notes, content, waste):
    first_run = doubts_with(notes)
    for name in ("oak", "elm", "ash"):
        first_run.learn(SITE + content.format(name), None, is_useful=True)
        first_run.learn(SITE + waste.format(name), None, is_useful=False)

    for doubts in (first_run, doubts_with(notes)):
        assert doubted(doubts, [content.format("fir"), waste.format("fir")]) == [waste.format("fir")]


def test_lists_that_lead_to_content_are_no_waste(notes):
    doubts = doubts_with(notes)
    doubts.learn(f"{SITE}/about", None, is_useful=True)
    for tag in "abc":
        doubts.learn(f"{SITE}/tag/{tag}", None, is_useful=False)
    assert doubted(doubts, ["/tag/d"])

    doubts.learn(f"{SITE}/a-post", f"{SITE}/tag/a", is_useful=True)

    assert not doubted(doubts, ["/tag/d"])


def test_a_site_that_is_noindex_throughout_keeps_its_order(notes):
    doubts = doubts_with(notes)
    for number in range(20):
        doubts.learn(f"{SITE}/p/{number}", None, is_useful=False)

    assert not doubted(doubts, ["/p/21"])


@pytest.mark.parametrize("target", ["/story", "/story?id=1234567"])
def test_a_page_that_is_fetched_again_is_no_copy_of_itself(notes, target):
    async def judged(url):
        traps, parsed = Traps(notes, OpenTrials()), parse_page(Source(url, html("Story").encode()))
        trial = await traps.trial(url, None, 0)
        await traps.judge(trial, parsed, parsed.fingerprints)
        return trial.is_barren, trial.novelty.is_copy, trial.session_score > 0

    assert [asyncio.run(judged(SITE + target)) for _ in range(2)] == [(False, False, False)] * 2
    assert asyncio.run(judged(f"{SITE}{target}8")) == (True, True, "?" in target)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Total: 312.50 for 7 items", [312, 50, 7]),
        ("最高气温23度，降水量8毫米", [23, 8]),
        ("3 May 2021, June 14, 2021-06-15, 16.6.2021, 2021年6月17日 at 12:30:05", []),
        ("1 2 3 4 5 6 7", []),
        ("Back to page 40. Results 801-820. Took 0.031 s. Request 9f86d081.", []),
    ],
)
def test_figures_are_data_and_not_dates_or_counters(text, found):
    assert figures(text, "/list?page=41") == found
