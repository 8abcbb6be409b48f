"""A crawl that makes no articles still tells pages from traps and stand-ins."""

import secrets

import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from tests.support.pages import anchors, html, prose

MENU = ["/", "/a", "/b", "/c"]
ACCEPT = "<button>Accept all</button>"


@pytest.mark.parametrize(
    ("words", "links", "footer", "is_skimmed"),
    [
        (150, MENU, "", False),
        (151, MENU, "", True),
        (301, MENU[:3], "", False),
        (151, MENU, ACCEPT, True),
        (501, MENU, '<div id="root"></div>', False),
        (501, MENU, '<input type="password">', False),
        (501, MENU, "<h1>Page not found</h1>", False),
        (501, MENU, "<h1>Down for maintenance</h1>", False),
        (20, MENU, f"<p>{prose('terms', 600)}</p>", False),
    ],
    ids=["notice", "prose", "few links", "banner", "app", "login", "missing", "down", "footer"],
)
def test_only_a_page_that_can_be_no_stand_in_is_skimmed(words, links, footer, is_skimmed):
    body = html("Tides", links, text=prose("tides", words), footer=footer).encode()

    assert parse_page(Source("https://site.test/x", body, text_format="none", may_skim=True)).is_skimmed == is_skimmed


@pytest.mark.parametrize(
    ("part", "count", "is_skimmed"),
    [
        ("<div>{}</div>", 10, False),
        ("<div>{}</div>", 11, True),
        ("<div>{:.40}</div>", 200, False),
        ("<div>{:.40}..</div>", 200, True),
        *((f"<{tag}>{{}}</{tag}>", 40, False) for tag in ("a", "aside", "script")),
    ],
)
def test_prose_in_many_parts_is_skimmed_but_labels_and_links_are_none(part, count, is_skimmed):
    body = html("Tides", MENU, main="".join(part.format(prose(number, 15)) for number in range(count))).encode()

    assert parse_page(Source("https://site.test/x", body, text_format="none", may_skim=True)).is_skimmed == is_skimmed


@pytest.mark.parametrize(("sentences", "is_skimmed"), [(50, False), (51, True)])
def test_a_request_for_consent_is_not_skimmed(sentences, is_skimmed):
    body = html("Tides", MENU, text="We and our partners keep cookies on your own device. " * sentences).encode()

    assert parse_page(Source("https://a.test/x", body, may_skim=True)).is_skimmed == is_skimmed


@pytest.mark.parametrize(("words", "is_skimmed"), [(300, False), (301, True)])
def test_a_page_that_a_store_might_take_for_a_notice_is_not_skimmed(words, is_skimmed):
    body = html("Tides", MENU, text=prose("tides", words)).encode()

    assert parse_page(Source("https://a.test/x", body, may_skim=True, may_replace=True)).is_skimmed == is_skimmed


@pytest.mark.parametrize(
    ("page", "line", "is_skimmed"),
    [
        ("{}", '<div class="block"><p>{}</p></div>', True),
        ("{}", "<div><p>{}</p></div>", False),
        ("<article>{}</article>", "<li>{}</li>", True),
        ("{}", "<li>{}</li>", False),
        ("<aside><article>{}</article></aside>", "<li>{}</li>", False),
    ],
)
def test_prose_is_a_run_of_paragraphs_or_what_the_main_part_says(page, line, is_skimmed):
    body = anchors(MENU) + page.format("".join(line.format(prose(number, 40)) for number in range(5)))

    assert parse_page(Source("https://a.test/x", body.encode(), may_skim=True)).is_skimmed == is_skimmed


def test_a_mirror_with_no_feed_ends_traps_and_sees_past_long_small_print(site, crawl, tmp_path):
    def with_terms(title, links, text):
        page = html(title, [*MENU, *links], text=text)
        return page.replace("<footer>", f'<div style="display: none"><p>{terms}</p></div><footer>')

    terms, last = prose("terms", 400), 60
    site.add("/", with_terms("Home", ["/grow/", "/missing", "/0.html"], prose("home")))
    for target in MENU[1:]:
        site.page(target, MENU, text=prose(target, 400))
    site.add("/missing", with_terms("Page not found", [], "Sorry, this page was not found."))
    site.route("/grow/.*", lambda _: html("Browse", [*MENU, f"{secrets.token_hex(3)}/"], text=prose("browse", 400)))
    for number in range(last + 1):
        site.add(f"/{number}.html", with_terms(f"Part {number}", [f"/{min(number + 1, last)}.html"], prose(number)))

    run = crawl(site, mirror=tmp_path / "copy", output=None)

    assert sum(target.startswith("/grow") for target in site.fetched) <= 30
    assert f"/{last}.html" in site.fetched
    assert "soft 404" in run.stderr
    assert "pages/articles" not in run.stats

    with_feed = crawl(site, mirror=tmp_path / "other")

    assert with_feed["/a"]["article"]["words"] >= 400


def test_duplicates_are_counted_in_full_or_not_at_all(site, crawl, tmp_path):
    site.page("/", MENU)
    for target in MENU[1:]:
        site.add(target, html("Tides", MENU, text=prose("tides", 400)))

    assert "pages/duplicates" not in crawl(site, mirror=tmp_path / "copy", output=None).stats
    assert crawl(site, mirror=tmp_path / "other").stats["pages/duplicates"] == 2
