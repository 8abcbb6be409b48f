"""Nights of a watch: pages that break and return, crawls that fail, counters, and two sites side by side."""

import itertools
import json
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

from crawler.extract.parsed import Parsed
from crawler.report.build import Report
from tests.addons.index.support import changes, listing, printed_changes, query, run_changes, status
from tests.addons.support import quick_crawl, refusal
from tests.benchmarks.index import write
from tests.support.crawl import SCRAPY, run_command, without_proxies
from tests.support.needs import ROOT
from tests.support.pages import html, prose
from tests.support.server import Reply

FAST = {"RETRY_TIMES": 0, "HOST_OUTAGE_LIMIT": 1}
FORM = "<title>Sign in</title><form method=post><input name=user><input type=password name=word></form>"


def kinds(index, **options):
    return {target: row["change"] for target, row in changes(index, **options).items()}


def test_pages_break_and_return(site, crawl, index):
    broken = ["/fails", "/edited", "/locked", "/members", "/moved-in", "/sso"]
    site.page("/", ["/login", *broken, "/detour", "/about", "/terms"])
    site.pages(*broken, "/detour", "/about", "/terms")
    site.add("/login", FORM)
    first = quick_crawl(site, index=index)
    for target, code in [("/fails", 500), ("/edited", 500), ("/locked", 401)]:
        site.add(target, Reply("No", code))
    site.redirect("/members", "/login")
    site.redirect("/moved-in", "/login", 301)
    site.redirect("/sso", "http://accounts.test/login")
    site.redirect("/detour", "/about")

    crawl(site, index=index, **FAST)

    rows = printed_changes(index, "--exit-code", status=1)
    causes = ["HTTP 500", "HTTP 500", "HTTP 401", *["login wall"] * 3]
    assert {target: (row["change"], row["error"]) for target, row in rows.items()} == {
        target: ("broken", cause) for target, cause in zip(broken, causes, strict=True)
    }
    assert (rows["/fails"]["text"], rows["/fails"]["diff"]) == (first["/fails"]["article"]["text"], None)

    quick_crawl(site, index=index, **FAST)
    assert status(index) == 0

    site.pages(*broken)
    site.page("/edited", text=f"{prose('/edited')} Walrus.")
    quick_crawl(site, index=index)

    assert kinds(index) == dict.fromkeys(broken, "restored") | {"/edited": "changed"}
    assert changes(index)["/fails"]["text"] == rows["/fails"]["text"]
    assert "(article; it works again)" in run_changes(index).stdout
    assert set(kinds(index, since="1970-01-01").values()) == {"new"}


def test_a_failed_crawl_is_not_the_one_before_and_its_findings_are_not_lost(site, crawl, index):
    site.page("/", ["/a"])
    site.page("/a")
    quick_crawl(site, index=index)
    site.add("/", Reply("No", 500))
    site.page("/a", text=f"{prose('/a')} Walrus.")
    crawl.start(site, index=index, output=None, **FAST).fails()
    assert (kinds(index), status(index)) == ({"/": "broken", "/a": "changed"}, 1)

    site.page("/", ["/a"])
    quick_crawl(site, index=index)
    assert kinds(index) == {"/": "restored", "/a": "changed"}
    query(index, "UPDATE crawls SET finish_reason = 'closespider_timeout'")  # A limit of the user's is no failure.
    assert kinds(index) == {"/": "restored"}

    site.stop()
    refusal(site, index=index, **FAST)
    result = run_changes(index, "--exit-code")
    assert result.returncode == 2
    assert "The last crawl failed" in result.stdout
    assert "restored" not in result.stdout
    assert run_changes(crawl.folder / "missing.db", "--exit-code").returncode == 2


def test_duplicates_an_incomplete_crawl_and_a_link_check(site, crawl, index):
    def publish(word):
        for target in ("/t", "/t?post=1"):
            site.page(target, title="Thread", text=f"{prose('thread')} {word}.")

    site.page("/", ["/t", "/t?post=1", "/late"])
    site.page("/late")
    publish("Walrus")
    quick_crawl(site, index=index, CLOSESPIDER_PAGECOUNT=3, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    publish("Narwhal")
    check = [SCRAPY, "linkcheck", site.url(), "--index", index, "--no-external", "-s", "DOWNLOAD_DELAY=0"]

    run_command(*check, status=0)
    quick_crawl(site, index=index)
    run_command(*check, status=0)

    rows = changes(index)
    assert {target: (row["change"], bool(row["diff"]), row["duplicate_of"]) for target, row in rows.items()} == {
        "/t": ("changed", True, None),
        "/t?post=1": ("changed", False, site.url("/t")),
        "/late": ("new", True, None),
    }
    assert all(row["text"] for row in rows.values())
    shown = run_changes(index).stdout
    assert shown.count("Narwhal") == 1
    assert "Not shown: 1 duplicate of" in shown
    assert "may only be newly reached" in shown
    assert "may only be newly reached" in "".join(Report(index).survey.caveats)


def test_a_second_look_shows_counters_in_words_that_no_list_has(site, crawl, index):
    topics, views, stock = [f"/t/{number}" for number in range(8)], Counter(), itertools.count(90, -1)

    def article(name, line, links=()):
        return html(name, links, main=f"<article><h1>{name}</h1><p>{prose(name)}</p><p>{line}</p></article>")

    def topic(request):
        views[request.path] += 5
        return article(request.path, f"Ikusaldiak: {views[request.path]}")

    def forum(_):
        rows = "".join(f'<tr><td><a href="{each}">{prose(each)[:60]}</a><td>{views[each]}' for each in topics)
        return html("Foroa", ["/shop/a", "/rules"], main=f"<table><tr><th>Gaia<th>Ikusaldiak{rows}</table>")

    site.add("/", forum)
    site.route(r"/t/\d", topic)
    site.add("/shop/a", lambda _: article("Sagardoa", f"12,50 €</p><p>Biltegian: {next(stock)}"))
    site.add("/rules", article("Arauak", "Gehienez: 5"))
    quick_crawl(site, index=index)
    site.add("/rules", article("Arauak", "Gehienez: 6"))
    site.requests.clear()

    run = crawl(site, index=index, CLOSESPIDER_PAGECOUNT=11)

    assert kinds(index) == {"/rules": "changed", "/shop/a": "changed"}
    assert Counter(run.column("change").values()) == {"unchanged": 9, "changed": 2}
    again = [target for target, count in Counter(site.fetched).items() if count > 1]
    assert sorted(target[:3] for target in again) == ["/", "/ru", "/t/"]


def test_one_site_against_another(site, new_site, crawl, index):
    staging, other = new_site(), crawl.folder / "live.db"
    targets = ["/same?id=1", "/edited", "/missing", "/deleted", "/fails", "/old", "/dead-end"]
    for each, views in ((site, 20), (staging, 3)):
        for target in targets:
            each.page(target, title=target)
        links = f'<a href="{site.url("/edited")}">One</a> and <a href="/old">two</a>'
        main = f"<article><h1>Same</h1><p>{prose('same')} {links}.</p><p>{views} views</p></article>"
        each.page("/same?id=1", title="Same", main=main, head=f'<link rel=canonical href="{each.url("/same?id=1")}">')
        each.page("/", [target for target in targets if each is site or target != "/missing"], title="Home")
    staging.page("/edited", title="/edited", text=f"{prose('/edited')} Walrus.")
    staging.add("/deleted", Reply("No", 404))
    staging.add("/fails", Reply("No", 500))
    staging.redirect("/old", "/new", 301)
    staging.redirect("/dead-end", "/deleted", 301)
    staging.page("/new")
    quick_crawl(site, index=other)
    quick_crawl(staging, index=index, **FAST)

    rows = printed_changes(index, "--against", other, "--exit-code", status=1)

    assert {target: row["change"] for target, row in rows.items()} == {
        **dict.fromkeys(["/missing", "/deleted", "/dead-end"], "gone"),
        "/edited": "changed",
        "/fails": "broken",
        "/old": "moved",
        "/new": "new",
    }
    assert (rows["/old"]["moved_to"], rows["/fails"]["error"]) == (staging.url("/new"), "HTTP 500")
    assert "Walrus" in rows["/edited"]["diff"]
    assert printed_changes(index, "--against", index, "--exit-code", status=0) == {}


def test_a_staging_site_that_is_noindex_throughout(site, new_site, crawl, index):
    staging, live, hidden = new_site(), crawl.folder / "live.db", "<meta name=robots content=noindex>"
    for each, head in ((site, ""), (staging, hidden)):
        each.page("/", ["/same", "/edited", "/deleted", "/basket"], title="Home", head=head)
        each.page("/same", title="Same", text=f'{prose("same")} <a href="/edited">More</a>.', head=head)
        each.page("/edited", title="Edited", text=f"{prose('edited')} {'Walrus' if head else 'Narwhal'}.", head=head)
        each.page("/basket", title="Basket", head=hidden)
    site.page("/deleted")
    quick_crawl(site, index=live)
    quick_crawl(staging, index=index)

    rows = changes(index, against=live)

    assert {target: (row["change"], row["changed_fields"]) for target, row in rows.items()} == {
        "/edited": ("changed", ["article"]),
        "/deleted": ("gone", None),
    }
    assert rows["/edited"]["diff"] is None
    assert kinds(live, against=index) == {"/edited": "changed", "/deleted": "new"}
    with listing(index, against=live) as listed:
        assert "noindex throughout" in "".join(listed.caveats())


def test_links_to_the_sites_other_hosts_are_the_same(tmp_path):
    def indexed(host, pictures, partner):
        texts = {"/a": f"![](https://{pictures}/oak.png) [Odd](http://[x)", "/b": f"[Partner](https://{partner}/)"}
        pages = [(f"https://{host}{path}", Parsed(title=path, text=text)) for path, text in texts.items()]
        write(tmp_path / host, iter(pages))
        query(tmp_path / host, "UPDATE pages SET fetched_at = '2030-06-14T00:00:00.000Z'")
        return tmp_path / host

    live = indexed("www.shop.test", "cdn.shop.test", "one.test")
    staging = indexed("shop.preview.test", "files.preview.test", "two.test")

    assert kinds(staging, against=live) == {"/b": "changed"}


def test_further_samples_of_copies_are_not_new(site, crawl, index):
    posts = [f"/post-{number}" for number in range(50)]
    for post in posts:
        site.page(post, [f"{post}/print"], title=post)
        site.page(f"{post}/print", title=post)
    site.page("/", posts)
    quick_crawl(site, index=index)
    assert ("variant",) in query(index, "SELECT reason FROM skipped")
    site.page("/", [*posts, "/added"])
    site.page("/added")

    run = crawl(site, index=index, force="print")

    assert list(run.column("change").values()).count("new") > 1
    assert kinds(index) == {"/added": "new"}


def test_the_manuals_line_sends_changes_and_nothing_else(site, new_site, crawl):
    [line] = re.findall(r"(?m)^site-crawler .*apprise .*", (ROOT / "docs/watching.md").read_text())
    chat = new_site()
    chat.add("/hook", Reply("Sent"))
    (crawl.folder / "site.toml").write_text(f'seed = "{site.url()}"\nindex = "site.db"')
    path = f"{Path(SCRAPY).parent}{os.pathsep}{os.environ['PATH']}"
    env = without_proxies() | {"PATH": path, "NOTIFY": chat.url("/hook").replace("http:", "json:")}

    for price in (19, 19, 24):
        site.page("/", text=f"{prose('shop')} It costs {price} €.")
        subprocess.run(line, shell=True, cwd=crawl.folder, env=env, check=True)

    first, second = (json.loads(request.body)["message"] for request in chat.requests)
    assert first.startswith(f"new     {site.url()}")
    assert re.search(r"-.*19 €.\s+\+.*24 €", second)
