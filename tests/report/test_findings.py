from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.report import charts, findings
from crawler.report.feed import read_feed
from crawler.report.sections import site_map
from tests.report.support import HOME, line


def survey_of(*lines):
    return read_feed(lines, "out.jsonl")


def urls(*targets):
    return [HOME + target for target in targets]


def test_a_broken_link_lists_each_page_that_holds_it_in_any_spelling():
    survey = survey_of(
        line("/listed", error="timed out", referrer=f"{HOME}/sitemap.xml"),
        line("/gone", error="HTTP 404", redirects=urls("/old"), links=urls("/gone")),
        line("/direct", links=urls("/gone", "/old")),
        line("/tracked", links=urls("/gone?utm_source=mail")),
        line("/redirected", links=urls("/old")),
        line("/detoured", links=urls("/older")),
        line("/sound", links=urls("/direct", "/gone?page=2")),
    )
    survey.locations = {f"{HOME}/older": f"{HOME}/gone"}

    broken = findings.broken_links(survey, findings.redirect_chains(survey))

    assert [(page.url, starts, holders) for page, starts, holders in broken] == [
        (f"{HOME}/gone", urls("/old", "/older"), urls("/direct", "/tracked", "/redirected", "/detoured")),
        (f"{HOME}/listed", [], urls("/sitemap.xml")),
    ]


def test_a_link_that_was_mended_between_two_crawls_is_no_longer_broken():
    survey = survey_of(
        line("/", links=urls("/typo")),
        line("/typo", error="HTTP 404", referrer=f"{HOME}/"),
        line("/", fetched_at="2026-01-02T00:00:00Z"),
    )

    assert findings.broken_links(survey, []) == []


def test_titles_are_asked_only_of_working_html_pages_that_copy_no_other():
    records = survey_of(
        line("/a", title="Shop"),
        line("/b", title="Shop"),
        line("/copy", title="Shop", duplicate_of=f"{HOME}/a"),
        line("/failed", title="Shop", error="HTTP 404"),
        line("/unique"),
        line("/blank", title=" "),
        line("/none", title=None),
        line("/file", title=None, content_type="application/zip"),
    ).records

    assert findings.repeated_titles(records) == [("Shop", urls("/a", "/b"))]
    assert [record.url for record in findings.untitled(records)] == urls("/blank", "/none")


def test_the_time_between_two_crawls_is_not_crawl_time():
    times = ["01T10:00:05", "01T10:00:00", "08T10:00:00", "08T10:00:02"]
    records = survey_of(*(line(f"/{time}", fetched_at=f"2026-01-{time}Z") for time in times)).records

    assert charts.arrivals(records) == [0, 5, 5, 7]


def test_sections_skip_shared_folders_and_a_flat_site_is_divided_by_name():
    def outline(*targets):
        site = site_map(survey_of(*map(line, targets)).records)
        return site.name, [(part.name, part.pages) for part in site.parts]

    assert outline("/docs/", "/docs/api/v1/a", "/docs/api/v1/b", "/docs/x?to=a/b", "/docs/x?to=a/c") == (
        "shop.test/docs/",
        [("api/v1/", 2), ("other", 3)],
    )
    assert outline("/sql-a", "/sql-b", "/index") == ("shop.test/", [("sql-", 2), ("other", 1)])


PAGES = st.fixed_dictionaries(
    {
        "url": st.builds("https://{}.test/{}".format, st.sampled_from("ab"), st.text("ab/-?", max_size=6)),
        "status": st.none() | st.integers(100, 599),
        "depth": st.integers(0, 5000),
        "elapsed_ms": st.integers(0, 10**6),
    }
)


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(PAGES, min_size=1, max_size=40))
def test_every_chart_and_the_map_count_each_page_once(pages):
    records = survey_of(*(line("", **page) for page in pages)).records

    for bars in charts.statuses(records), charts.depths(records), charts.response_times(records):
        assert sum(bar.pages for bar in bars) == len(records)
        assert len(bars) <= 10
    sections = [site_map(records)]
    for section in sections:
        sections += section.parts
        assert sum(part.pages for part in section.parts) in {0, section.pages}
        if section.prefix is not None:
            assert section.pages == sum(f"://{section.prefix}" in record.url for record in records)
