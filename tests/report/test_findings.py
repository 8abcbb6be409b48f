import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.items import Article
from crawler.report import charts, link_table
from crawler.report.audit.language_codes import fault_of_code
from crawler.report.graph import Graph
from crawler.report.sections import site_map, tile_numbers
from crawler.report.survey import Excerpt
from tests.report.support import HOME, check, line, survey_of, urls


def test_a_broken_link_lists_each_page_that_holds_it_in_any_spelling():
    survey = survey_of(
        line("/listed", status=None, error="timed out", referrer=f"{HOME}/sitemap.xml"),
        line("/gone", status=404, error="HTTP 404", redirects=urls("/old"), links=urls("/gone")),
        line("/direct", links=urls("/gone", "/old")),
        line("/tracked", links=urls("/gone?utm_source=mail")),
        line("/redirected", links=urls("/old")),
        line("/detoured", links=urls("/older")),
        line("/sound", links=urls("/direct", "/gone?page=2")),
    )
    survey.locations = {f"{HOME}/older": f"{HOME}/gone"}

    broken = check("broken-link", survey).rows

    assert [(link.url, link.redirected_from, link.holders) for link in broken] == [
        (f"{HOME}/gone", urls("/old", "/older"), urls("/direct", "/tracked", "/redirected", "/detoured")),
        (f"{HOME}/listed", [], urls("/sitemap.xml")),
    ]


def test_a_link_that_was_mended_between_two_crawls_is_no_longer_broken():
    survey = survey_of(
        line("/", links=urls("/typo")),
        line("/typo", status=404, error="HTTP 404", referrer=f"{HOME}/"),
        line("/", fetched_at="2026-01-02T00:00:00Z"),
    )

    assert check("broken-link", survey).rows == []


def test_titles_are_asked_only_of_working_html_pages_that_copy_no_other():
    survey = survey_of(
        line("/a", title="Shop"),
        line("/list", title="List"),
        line("/list/page/2/", title="List"),
        line("/gb", title="Tea", hreflang={"en-GB": f"{HOME}/gb", "en-US": f"{HOME}/us"}),
        line("/us", title="Tea", hreflang={"en-GB": f"{HOME}/gb", "en-US": f"{HOME}/us"}),
        line("/hidden", title="Shop", noindex=True),
        line("/a?sort=1", title="Shop", canonical=f"{HOME}/a"),
        line("/b", title="Shop"),
        line("/copy", title="Shop", duplicate_of=f"{HOME}/a"),
        line("/failed", title="Shop", error="HTTP 404"),
        line("/unique"),
        line("/blank", title=" "),
        line("/none", title=None),
        line("/file", title=None, content_type="application/zip"),
    )

    assert check("repeated-title", survey).rows == [("Shop", urls("/a", "/b"))]
    assert [url for url, _ in check("missing-title", survey).rows] == urls("/blank", "/none")


def test_the_time_between_two_crawls_is_not_crawl_time():
    times = ["01T10:00:05", "01T10:00:00", "08T10:00:00", "08T10:00:02"]
    records = survey_of(*(line(f"/{time}", fetched_at=f"2026-01-{time}Z") for time in times)).records

    assert charts.arrivals(records) == [0, 5, 5, 7]


def test_a_crawl_that_follows_another_at_once_has_its_own_time():
    visits = [("/", "00:00"), ("/dropped", "00:30"), ("/", "05:00"), ("/new", "05:02")]
    survey = survey_of(*(line(target, fetched_at=f"2026-01-01T10:{time}Z") for target, time in visits))

    assert charts.arrivals(survey.records, survey.started_at) == [0, 2]


def test_inlinks_are_other_pages_each_counted_once():
    survey = survey_of(
        line("/a", redirects=urls("/old"), links=urls("/a", "/old", "/b")),
        line("/b", links=urls("/a", "/old", "/a?utm_source=b")),
        line("/c", links=urls("/old", "/a?utm_source=c")),
    )

    assert Graph(survey).inlinks == [2, 1, 0]


def test_links_keep_their_urls_across_batches_and_when_hashes_share_a_slot(monkeypatch):
    monkeypatch.setattr(link_table, "_SLOTS", 8)
    links = [urls(*(f"/p{page * step % 97}" for step in range(page))) for page in range(120)]
    graph = Graph(
        survey_of(line("/p5", links=urls("/superseded")), *(line(f"/p{at}", links=it) for at, it in enumerate(links)))
    )

    assert {page.url: graph.links_of(page) for page in graph.records} == {
        f"{HOME}/p{at}": it for at, it in enumerate(links)
    }
    assert f"{HOME}/superseded" not in graph.targets


def test_a_loop_has_no_number_of_hops_and_a_wall_is_no_broken_link():
    survey = survey_of(
        line("/", links=urls("/ping", "/members", "/busy", "/odd.pdf")),
        line("/pong", status=302, error="redirect loop", redirects=urls("/ping")),
        line("/members", error="login wall"),
        line("/busy", status=429, error="HTTP 429"),
        line("/odd.pdf", error="encrypted PDF"),
    )

    assert check("redirect", survey).rows == [(f"{HOME}/ping", None, urls("/pong"), "redirect loop", urls("/"))]
    assert [link.url for link in check("broken-link", survey).rows] == urls("/pong")
    assert [link.url for link in check("doubtful-link", survey).rows] == urls("/members", "/busy", "/odd.pdf")


def test_one_canonical_for_a_whole_site_is_a_fault():
    pages = [line(f"/p{number}", canonical=f"{HOME}/") for number in range(5)]
    survey = survey_of(line("/"), line("/?sort=1", canonical=f"{HOME}/"), *pages)

    assert [url for url, *_ in check("bad-canonical", survey).rows] == urls("/p0", "/p1", "/p2", "/p3", "/p4")


def test_canonicals_on_another_host_are_not_checked_and_excuse_no_page():
    survey = survey_of(line("/", canonical="https://live.test/"))

    assert check("bad-canonical", survey)[:2] == ([], "1 URL that the crawl did not read")
    assert len(check("missing-description", survey).rows) == 1


@pytest.mark.parametrize(
    ("code", "language_of_page", "fault"),
    [
        *((code, None, None) for code in ("de", "en-GB", "zh-Hant", "zh-Hans-US", "X-Default", "uk", "eu", "se")),
        ("uk", "uk-UA", None),
        ("de", "en", None),
        ("cz", None, "has no valid language code: cz is a country"),
        ("eng", None, "has no valid language code"),
        ("en-UK", None, "has no valid country code: uk is not in ISO 3166-1, use gb"),
        ("es-419", None, "has no valid country code: 419 is not in ISO 3166-1"),
        ("se", "sv-SE", "has a country for its language code: the page is in sv"),
    ],
)
def test_hreflang_codes_are_those_that_google_reads(code, language_of_page, fault):
    assert fault_of_code(code, language_of_page) == fault


def test_a_translation_must_list_itself():
    both = {"en": f"{HOME}/en", "de": f"{HOME}/de"}
    survey = survey_of(line("/en", h1=[], hreflang=both), line("/de", h1=[], hreflang={"en": f"{HOME}/en"}))

    assert [(url, fault[:10]) for url, *_, fault in check("bad-hreflang", survey).rows] == [
        (f"{HOME}/de", "is missing")
    ]


def test_lists_tables_of_contents_and_reference_entries_are_neither_thin_nor_copies():
    def page(target, text, kind="article", **fields):
        article = Article(title=None, author=None, published=None, text=text, words=9)
        return line(target, article=article, kind=kind, h1=["A"], **fields)

    survey = survey_of(
        page("/stub", "# Soon\n\nSee [this](/a) or [that](/b)."),
        page("/chapter", "# Tea\n\n- [Green](/a)\n- [Black](/b)"),
        page("/abs", "# abs\n\n```\nabs(x)\n```\n\nThe absolute value."),
        page("/limits", "# Limits\n\n| name | value |\n|---|---|\n| size | 9 |"),
        page("/tag", "One post", "listing"),
        page("/may", "One post", "listing", similar_to=f"{HOME}/tag"),
    )

    assert [url for url, *_ in check("thin-page", survey).rows] == urls("/stub")
    assert check("duplicate", survey).rows == []


def test_the_opening_is_words_without_the_headline_pictures_and_link_targets():
    text = "# Tea\n\n[![Logo](/logo.png)](/) See [the \\[new\\] list](/list). " + "x" * 300

    assert Excerpt(400, text).text == "See the \\[new\\] list. ".ljust(200, "x") + "…"


def test_sections_skip_shared_folders_and_a_flat_site_is_divided_by_name():
    def outline(*targets):
        site = site_map(survey_of(*map(line, targets)).records)
        return site.name, [(part.name, part.pages) for part in site.parts]

    assert outline("/docs/", "/docs/api/v1/a", "/docs/api/v1/b", "/docs/x?to=a/b", "/docs/x?to=a/c") == (
        "shop.test/docs/",
        [("single pages", 3), ("api/v1/", 2)],
    )
    assert outline("/sql-a", "/sql-b", "/index") == ("shop.test/", [("sql-", 2), ("single pages", 1)])
    assert outline("/%D0%BD", "/%D0%BD/a/b", "/x/y", "/go?to=shop.test/%D0%BD/") == (
        "shop.test/",
        [("н/", 2), ("smaller folders", 1), ("single pages", 1)],
    )


PAGES = st.fixed_dictionaries(
    {
        "url": st.builds("https://{}.test/{}".format, st.sampled_from("ab"), st.text("ab/-?", max_size=6)),
        "status": st.none() | st.integers(100, 599),
        "depth": st.integers(0, 5000),
        "elapsed_ms": st.integers(0, 10**6),
    }
)


@settings(max_examples=50)
@given(st.lists(PAGES, min_size=1, max_size=40))
def test_every_chart_and_the_map_count_each_page_once(pages):
    records = survey_of(*(line("", **page) for page in pages)).records

    for bars in charts.statuses(records), charts.depths(records), charts.response_times(records):
        assert sum(bar.pages for bar in bars) == len(records)
        assert len(bars) <= 10
    sections = [site_map(records)]
    numbers = tile_numbers(sections[0])
    for section in sections:
        sections += section.parts
        assert sum(part.pages for part in section.parts) in {0, section.pages}
        chosen = [r.url for r, number in zip(records, numbers, strict=True) if section.first <= number <= section.last]
        assert len(chosen) == section.pages
        if not section.is_rest:
            assert all(f"{url}/".startswith(f"https://{section.label}") for url in chosen)
