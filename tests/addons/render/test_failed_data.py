"""An apology is told from a short page by the requests behind it."""

import json

import pytest

from crawler.addons.render.failed_data import DataRequest, data_error
from crawler.extract.parsed import SOFT_404, Gap, Parsed
from tests.addons.render.shells import shell
from tests.addons.support import quick_crawl
from tests.support.server import Reply

SITE = "https://www.trees.test"
SHELL = Parsed(gap=Gap("root", is_whole_page=True))
SORRY = "Jokin meni pieleen. Yritä myöhemmin uudelleen."


def asked(target, status=200, answer=b"", body=b""):
    url = SITE + target if target.startswith("/") else target
    return DataRequest(url, body, status, f"HTTP {status}" if status >= 400 else None, answer)


def error(*requests, text=SORRY, sent=SHELL):
    return data_error(f"{SITE}/notes/oak", sent, Parsed(text=text, words=len(text.split())), requests)


def blames(url, status):
    return f"scripts left the page empty: {url}: HTTP {status}"


@pytest.mark.parametrize(
    ("requests", "expected"),
    [
        ([asked("/api/me", 401), asked("/api/list?key=1", 503)], blames(f"{SITE}/api/list", 503)),
        ([asked("/api/ads", 500), asked("/api/oak.json", 502)], blames(f"{SITE}/api/oak.json", 502)),
        ([asked("https://api.trees.test/list", 429)], blames("https://api.trees.test/list", 429)),
        ([asked("https://cms.test/notes/oak", 503)], blames("https://cms.test/notes/oak", 503)),
        ([asked("/api/notes/oak", 401)], blames(f"{SITE}/api/notes/oak", 401)),
        ([asked("/api/note?slug=oak", 404)], SOFT_404),
        ([asked("/graphql", answer=b'{"data": {"note": null}}', body=b'{"slug":"oak"}')], SOFT_404),
        ([asked("/graphql", answer=b'{"data": {"user": null}}')], None),
        ([asked("/api/me", 401), asked("/config.json", 404), asked("/api/oak-leaves", 404)], None),
        ([asked("https://counter.test/hit?page=/notes/oak", 503)], None),
        ([DataRequest(f"{SITE}/log", b"/notes/oak", None, "may change something", was_refused=True)], None),
        ([asked("/api/ads", 503), asked("/api/notes/oak", answer=json.dumps(SORRY).encode())], None),
    ],
)
def test_the_request_at_fault_is_named_in_whatever_order_the_answers_came(requests, expected):
    assert error(*requests) == error(*reversed(requests)) == expected


def test_a_page_that_says_much_is_no_apology():
    assert [bool(error(asked("/api", 503), text="sana " * words)) for words in (60, 61)] == [True, False]


def test_an_apology_may_come_from_a_file_of_translations():
    def is_apology(words):
        translations = asked("/fi.json", answer=" ".join(["Voi", *(f"sana{n}" for n in range(words - 1))]).encode())
        return bool(error(translations, asked("/api", 503), text="Voi"))

    assert [is_apology(20), is_apology(21)] == [False, True]


def test_a_page_that_the_server_filled_fails_only_with_its_own_data():
    sent = Parsed(gap=Gap("list"), text=SORRY)
    requests = [asked("/api/basket", 503), asked("/api/comments/oak", 404), asked("/api/notes/oak", 503)]

    assert [bool(error(request, sent=sent)) for request in requests] == [False, False, True]


def test_an_apology_replaces_nothing_stored(crawl, site, chromium, tmp_path):
    code = "get('/api' + location.pathname, function (text) { show(text || " + json.dumps(f"<h1>{SORRY}</h1>") + ") })"
    site.page("/", ["/oak", "/gone"])
    for target in ("/oak", "/gone"):
        site.add(target, shell(f"get('/api/me'); {code}"))
    site.add("/api/me", Reply("", 401))
    site.add("/api/gone", Reply("", 404))
    tree, runs = Reply("<h1>Oak</h1><p>An old tree.</p>"), []
    for answer, way in [(tree, quick_crawl), (Reply("", 503), crawl), (tree, quick_crawl)]:
        site.add("/api/oak", answer)
        runs.append(way(site, index=tmp_path / "site.db", RETRY_TIMES=0))

    assert [run["/oak"]["error"] for run in runs] == [None, blames(site.url("/api/oak"), 503), None]
    assert runs[2]["/oak"]["content_hash"] == runs[0]["/oak"]["content_hash"]
    assert not runs[2]["/oak"]["changed_fields"]
    assert runs[0]["/gone"]["error"] == SOFT_404
