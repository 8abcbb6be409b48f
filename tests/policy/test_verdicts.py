import pytest

from crawler.extract.page import parse_page
from crawler.extract.parsed import Parsed, Source
from crawler.policy.verdicts import Verdict, is_bare, is_dead_end, may_be_stand_in, stand_in_error, verdict_of
from tests.support.pages import anchors, html, prose

MENU = [f"/section{number}" for number in range(8)]


def read(markup):
    return parse_page(Source("http://a.test/page", markup.encode(), keeps_text=True))


def themed(title, words, links=MENU, seed="new"):
    return html(title, links, text=prose(seed, words))


def unthemed(title, words, links=()):
    return f"<title>{title}</title><div class=box><p>{prose('notice', words)}</p>{anchors(links)}</div>"


@pytest.mark.parametrize(
    ("status", "error", "verdict"),
    [
        (200, None, Verdict.PAGE),
        (410, "HTTP 410", Verdict.GONE),
        (200, "soft 404", Verdict.SOFT_404),
        (522, "HTTP 522", Verdict.UNAVAILABLE),
        (200, "stand-in page", Verdict.UNAVAILABLE),
        (403, "HTTP 403", Verdict.FAILED),
        (None, "timed out", Verdict.FAILED),
        (401, "HTTP 401", Verdict.NEEDS_LOGIN),
        (403, "bot challenge", Verdict.BLOCKED),
        (400, "HTTP 400", Verdict.UNUSABLE),
        (200, "more than 1,000,000 tags", Verdict.UNUSABLE),
        (302, "redirect loop", Verdict.UNUSABLE),
    ],
)
def test_only_the_page_and_its_absence_are_conclusive(status, error, verdict):
    assert verdict_of(status, error) is verdict
    assert verdict.is_conclusive == (status == 410 or error is None)


@pytest.mark.parametrize(
    ("markup", "error"),
    [
        ("", "empty body"),
        ("<title>Hours | Museum</title><body></body>", "empty body"),
        (html("Hours | Museum", MENU, main="", footer="All rights reserved"), "empty body"),
        (html("Hours | Museum", MENU, main=f"<p>{prose('new', 24)}</p>"), "empty body"),
        (html("Hours | Museum", MENU, main=f"<p>{prose('new', 25)}</p>"), None),
        (unthemed("Odotushuone", 40), "stand-in page"),
        (unthemed("Odotushuone", 250), "stand-in page"),
        (unthemed("Hours | Museum", 40, ["/section0"]), "stand-in page"),
        (themed("Odotushuone", 40, links=[]), "stand-in page"),
        ("<meta name=robots content=noindex><body></body>", None),
        ("<meta name=robots content=noindex><meta http-equiv=refresh content=20><body></body>", "empty body"),
        (unthemed("Visits", 105, ["/a", "/b", "/c"]), None),
        (unthemed("Visits", 95, ["/a", "/b", "/c"]), "stand-in page"),
        (unthemed("Visits", 105, ["/a", "/b", "http://status.test/"]), "stand-in page"),
        (themed("Hours | Museum", 20), None),
        (themed("Closed for good", 20), None),
        (themed("Odotushuone", 20).replace("<head>", "<head><meta http-equiv=refresh content=30>"), "stand-in page"),
        (themed("Visits", 200, links=["/new"]), None),
        (f"<title>Redesigned</title><div class=new><p>{prose('old', 200)}</p></div>", None),
    ],
)
def test_a_stand_in_has_neither_the_text_nor_the_frame(markup, error):
    assert stand_in_error(read(markup), read(themed("Hours | Museum", 200, seed="old"))) == error


def test_a_notice_with_the_sites_name_and_the_pages_length_still_lacks_its_frame():
    stored = read(themed("Hours | Museum", 30, seed="old"))

    assert stand_in_error(read(unthemed("Odotushuone | Museum", 30)), stored) == "stand-in page"


def test_a_menu_is_three_links_and_a_length_is_kept_down_to_half():
    stored = read(themed("Hours", 200, seed="old"))

    assert stand_in_error(read(themed("Other", 20, MENU[:3])), stored) is None
    assert stand_in_error(read(themed("Other", 20, MENU[:2])), stored) == "stand-in page"
    assert stand_in_error(read(themed("Other", 105, [])), stored) is None
    assert stand_in_error(read(themed("Other", 95, [])), stored) == "stand-in page"


@pytest.mark.parametrize(("words", "error"), [(18, "stand-in page"), (22, None)])
def test_a_text_file_may_shrink_to_a_tenth(words, error):
    new, old = (parse_page(Source("http://a.test/a", prose(n, n).encode(), "text/plain")) for n in (words, 200))

    assert stand_in_error(new, old) == error


def test_a_dead_end_has_no_link_and_few_words():
    pages = [unthemed("Odota", 45), unthemed("Odota", 55), unthemed("Odota", 5, ["/"])]

    assert [is_dead_end(read(page)) for page in pages] == [True, False, False]


def test_a_page_that_was_blank_may_stay_so():
    assert stand_in_error(read("<title>New</title>"), read("<body></body>")) is None


def test_a_notice_is_short_and_a_bare_page_has_few_links_too():
    assert [may_be_stand_in(Parsed(words=words)) for words in (300, 301)] == [True, False]
    sizes = [(100, 5), (101, 5), (100, 6)]
    pages = [Parsed(is_html=True, words=words, links=MENU[:links]) for words, links in sizes]
    assert list(map(is_bare, pages)) == [True, False, False]
