"""The audit of a real crawl, on a site with planted faults and their innocent look-alikes."""

import json
from contextlib import closing
from types import SimpleNamespace

import pytest
from scrapy.http import Response

from crawler.addons.index.schema import connect
from crawler.addons.linkcheck.results import Problem, Totals
from crawler.addons.linkcheck.stored import write_link_check
from crawler.core.validators import changes_headers
from crawler.extract.page import parse_page
from crawler.extract.parsed import Source
from crawler.report.audit import findings
from crawler.report.build import Report, write_report
from crawler.report.explain import explain
from tests.addons.support import quick_crawl
from tests.report.support import chromium, scrapy
from tests.support.pages import html, prose, sitemap
from tests.support.server import Reply
from tests.support.site import Site

PICTURES = "<img src=/bare.png><img src=/a.png alt><img src=/b.png alt=B><img src=/pixel.gif width=1 height=1>"


def canonical(target):
    return f'<link rel=canonical href="{target}">'


def translations(**targets):
    return "".join(f'<link rel=alternate hreflang={code} href="{target}">' for code, target in targets.items())


@pytest.fixture(scope="module")
def audited(module_crawl):
    site = Site()

    def page(target, links=(), head="", description=None, **content):
        head += f'<meta name=description content="{f"On {target}" if description is None else description}">'
        answer = Reply(html(content.pop("title", f"Page {target}"), links, head=head, **content), headers={"ETag": "1"})
        site.add(target, lambda request: Reply("", 304) if request.headers["If-None-Match"] else answer)

    linked = {
        "/untitled": {"title": "", "main": f"<h1>Named</h1><p>{prose(1)}</p>"},
        "/twin1": {"title": "Twin", "description": "Same", "text": prose(2)},
        "/twin2": {"title": "Twin", "description": "Same", "text": prose(3)},
        "/undescribed": {"description": ""},
        "/headless": {"main": f"<p>{prose(4)}</p>"},
        "/thin": {"text": prose(5, 20)},
        "/pictures": {"footer": PICTURES},
        "/to-dead": {"head": canonical("/dead-canonical")},
        "/to-moved": {"head": canonical("/moved")},
        "/to-chain": {"head": canonical("/middle")},
        "/to-sound": {"head": canonical("/only-canonical")},
        "/en": {"head": translations(en="/en", de="/de", fr="/fr", es="/es", en_GB="/en")},
        "/hidden": {"head": "<meta name=robots content=noindex>", "description": ""},
        "/two-canonicals": {"head": canonical("/two-canonicals") + canonical("/sound")},
        "/same-twice": {"head": canonical("/same-twice") * 2},
        "/late-canonical": {"footer": canonical("/sound")},
        "/not-for-google": {"head": "<meta name=GoogleBot content=none>"},
        "/not-for-news": {"head": "<meta name=googlebot-news content=noindex>"},
        "/it": {"head": translations(it="/it", nl="/nl")},
        "/sound": {"head": canonical("/sound")},
    }
    for target, content in linked.items():
        page(target, **content)
    page("/", [*linked, "/by-header", "/dead", "/file.zip", "https://other.test/"])
    page("/middle", head=canonical("/sound"))
    page("/only-canonical")
    page("/de", head=translations(de="/de", en="/en"))
    page("/fr")
    page("/nl")
    by_header = {"X-Robots-Tag": "googlebot: noindex", "Link": "</sound>; rel=canonical"}
    site.add("/by-header", Reply(html("By header", head=canonical("/by-header")), headers=by_header))
    page("/orphan", ["/orphans-child"])
    page("/orphans-child")
    site.redirect("/moved", "/sound", 301)
    listed = ["/", "/sound", "/orphan", "/hidden", "/dead", "/moved", "/to-sound", "/not-for-google"]
    alternates = "".join(
        f'<xhtml:link rel="alternate" hreflang="{it}" href="{site.origin}/{it}"/>' for it in ("it", "nl")
    )
    entries = sitemap(map(site.url, listed)).replace(
        "<url>", f"<url><loc>{site.url('/nl')}</loc>{alternates}</url><url>", 1
    )
    site.add("/sitemap.xml", Reply(entries, content_type="application/xml"))
    index = module_crawl.folder / "site.db"
    quick_crawl(site, index=index)
    first = Report(index)
    site.page(
        "/sound",
        title="Page /sound",
        head='<meta name=description content="On <b>">',
        text=f"{prose('Page /sound')} Fresh.",
    )
    module_crawl(site, index=index)
    yield SimpleNamespace(site=site, index=index, first=first)
    site.stop()


def found(objects, site):
    pages = {}
    for each in objects:
        pages.setdefault(each["check"], []).append(each["url"].removeprefix(site.origin))
    return {check: sorted(targets) for check, targets in pages.items()}


def test_each_planted_fault_is_found_and_nothing_else_also_from_stored_records(audited):
    done = scrapy("report", audited.index, "--format", "json", "--fail-on", "mixed-content,orphan")

    objects = [json.loads(line) for line in done.stdout.splitlines()]
    assert found(objects, audited.site) == {
        "broken-link": ["/dead", "/es"],
        "bad-canonical": ["/by-header", "/late-canonical", "/to-chain", "/to-dead", "/to-moved", "/two-canonicals"],
        "googlebot-noindex": ["/by-header", "/not-for-google"],
        "missing-title": ["/untitled"],
        "bad-hreflang": ["/en"] * 3,
        "bad-sitemap-entry": ["/dead", "/hidden", "/moved", "/not-for-google", "/to-sound"],
        "orphan": ["/orphan", "/orphans-child"],
        "repeated-title": ["/twin1", "/twin2"],
        "repeated-description": ["/twin1", "/twin2"],
        "repeated-h1": ["/twin1", "/twin2"],
        "missing-description": ["/undescribed"],
        "missing-h1": ["/headless"],
        "missing-alt": ["/pictures"],
        "thin-page": ["/thin"],
    }
    assert found(findings(audited.first.results), audited.site) == found(objects, audited.site)
    assert [each["detail"].replace(audited.site.origin, "") for each in objects if each["check"] == "bad-hreflang"] == [
        "its alternate for fr, /fr, has no return link",
        "its alternate for es, /es, is broken (HTTP 404)",
        "its alternate for en_GB, /en, has no valid language code",
    ]
    assert objects[0]["severity"] == "error"
    assert "not checked: broken-link: 1 file, 1 outside link, all images" in done.stderr
    assert (done.returncode, done.stderr.splitlines()[-1]) == (1, "error: the site fails orphan")


def test_other_findings_pass_a_build_and_a_mistyped_check_does_not(audited, tmp_path):
    assert scrapy("report", audited.index, "-o", tmp_path / "r.html", "--fail-on", "duplicate").returncode == 0
    done = scrapy("report", audited.index, "--format", "json", "--fail-on", "orphans")
    assert (done.returncode, done.stdout) == (2, "")
    assert "no check is called 'orphans'" in done.stderr


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("/only-canonical", "That last step is a canonical, not a link"),
        ("/to-sound", "Its canonical is /only-canonical"),
        ("/sound", "Listed in /sitemap.xml"),
        ("/de", "Translations: de /de, en /en"),
        ("/en", "Linked from /, /de"),
        ("/headless", "Warning, missing-h1:"),
        ("/pictures", "has an image with no alt text: /bare.png"),
    ],
)
def test_explain_knows_what_the_audit_does(audited, target, line):
    lines = explain(audited.index, audited.site.url(target))

    assert line in [each.replace(audited.site.origin, "").strip() for each in lines]


def test_changed_words_are_marked(audited, tmp_path):
    write_report(audited.index, tmp_path / "report.html")

    with chromium() as browser:
        page = browser.new_page(offline=True)
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("#changes del").all_inner_texts()[0] == "/sound"
        assert [text.strip() for text in page.locator("#changes ins").all_inner_texts()] == ["<b>", "Fresh."]

        told = " ".join(
            " ".join(explain(audited.index, audited.site.url("/sound"))).replace(audited.site.origin, "").split()
        )
        page.click("#changes td a")
        page.wait_for_selector("#page .links")
        facts = page.eval_on_selector_all(
            "#page .card:not(.finding) > dl:not(.summary) > div", "all => all.map(each => each.innerText)"
        )
        assert [fact.split("\n")[0] for fact in facts] == [
            "Last change",
            "Description",
            "Listed in",
            "Content",
            "Outline",
            "Opening",
        ]
        for fact in facts:
            assert " ".join(fact.split()).replace(":", "") in told.replace(":", "")
        assert page.locator("#page ins").count() == 2


def test_a_link_check_adds_its_results_until_a_later_crawl(audited, tmp_path):
    url, index = audited.site.url, tmp_path / "checked.db"
    index.write_bytes(audited.index.read_bytes())
    problems = [
        Problem(url(), url("/dead"), "Dead", "a", 404, "HTTP 404", "error"),
        Problem(url(), url("/file.zip"), "Get it", "a", 404, "HTTP 404", "error"),
        Problem(url(), "https://other.test/", "Them", "a", 403, "HTTP 403", "warning"),
        Problem(url(), url("/logout"), "Out", "a", None, "not checked: would log out", "warning"),
    ]
    with closing(connect(index, writable=True)) as database:
        write_link_check(database, Totals(unchecked={"would log out": 1}), problems)

        results = Report(index).results
        assert found(findings(results), audited.site)["broken-link"] == ["/dead", "/es", "/file.zip"]
        assert found(findings(results), audited.site)["doubtful-link"] == ["https://other.test/"]
        assert [result.gap for check, result in results if check.name == "broken-link"] == ["1 link (would log out)"]
        assert "HTTP 404" in explain(index, url("/file.zip"))[-1]

        database.execute("UPDATE link_check SET crawl = 1")
        assert "doubtful-link" not in found(findings(Report(index).results), audited.site)


@pytest.mark.parametrize(
    ("markup", "insecure"),
    [
        ("<script src=HTTP://cdn.test/a></script><img alt srcset='/a 1x, http://cdn.test/b 2x'>", ["a", "b"]),
        ("<link rel=stylesheet href=http://cdn.test/a><form action=http://cdn.test/b></form>", ["a", "b"]),
        ("<p style='background: url(http://cdn.test/a)'><style>@import 'http://cdn.test/b'</style>", ["a", "b"]),
        ("<base href=http://cdn.test/><iframe src=a></iframe>", ["a"]),
        ("<a href=http://cdn.test/a>A</a><link rel=canonical href=http://cdn.test/><img src=//cdn.test/b>", []),
        ("<img src=http://localhost:3000/a><img src='/proxy?to=http://cdn.test/'>", []),
        ("<meta http-equiv=Content-Security-Policy content=upgrade-insecure-requests><img src=http://cdn.test/a>", []),
    ],
)
def test_mixed_content_is_what_an_https_page_loads_over_http(markup, insecure):
    def flaws(url, **options):
        return parse_page(Source(url, markup.encode(), **options)).flaws

    assert flaws("https://shop.test/", keeps_text=True).mixed_content == [
        f"http://cdn.test/{name}" for name in insecure
    ]
    assert flaws("http://shop.test/", keeps_text=True).mixed_content == []
    assert flaws("https://shop.test/") is None


@pytest.mark.parametrize(
    ("name", "policy", "upgrades"),
    [
        ("content-security-policy", "default-src *; Upgrade-Insecure-Requests ;", True),
        ("Content-Security-Policy", "img-src *, upgrade-insecure-requests", True),
        ("Content-Security-Policy", "report-uri /upgrade-insecure-requests", False),
        ("Content-Security-Policy-Report-Only", "upgrade-insecure-requests", False),
    ],
)
def test_a_policy_that_upgrades_requests_is_seen_also_in_a_304(name, policy, upgrades):
    assert changes_headers(Response("https://shop.test/", 304, {name: policy}), {}) == upgrades
