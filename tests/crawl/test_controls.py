"""A logged-in crawl leaves controls alone, and stops at the first link that acts all the same."""

import re
import shlex
from collections import Counter
from uuid import uuid4

import pytest

from tests.support.crawl import SCRAPY, run_command
from tests.support.server import Reply, redirect

LOGIN = '{"Cookie": "session=1"}'


def html(body):
    return Reply(f"<title>Garden</title><h1>Garden</h1>{body}")


def test_controls_wait_for_a_voucher_or_the_printed_force(site, crawl):
    invoices = ["/orders/7/lasku", "/orders/8/lasku"]
    controls = [*invoices, "/listed", "/cited", "/orders/7/peruuta"]
    site.add("/", html("".join(f'<a class=btn href="{url}">Tee</a>' for url in controls) + '<a href="/a">Oak</a>'))
    site.add("/a", html('<p>The oak is <a href="/cited">described</a> elsewhere.</p>'))
    site.add("/sitemap.xml", Reply(site.url("/listed"), content_type="text/plain"))
    site.pages(*controls)
    options = {"headers": LOGIN, "JOBDIR": crawl.folder / "job"}

    first = crawl(site, **options)

    assert sorted(site.fetched) == ["/", "/a", "/cited", "/listed"]
    assert first.skipped == {"control": 3}

    [force] = shlex.split(re.search(r"2  /orders/\*/lasku  -a force=(.*)", first.stderr)[1])
    crawl(site, force=force, **options)

    assert sorted(site.fetched[4:]) == invoices


def test_linkcheck_tells_of_a_change_and_prints_a_force_that_works(site):
    site.add("/", html('<a class=btn href="/orders/7/r%C3%BCck.b+c?a=it\'s">Tee</a> <a href="/kiinnita/1">Oak</a>'))
    site.add("/kiinnita/1", redirect("/", headers={"Set-Cookie": "flash=1"}))
    command = [SCRAPY, "linkcheck", site.url("/"), "-a", f"headers={LOGIN}"]

    lines = run_command(*command, status=0).stderr.splitlines()
    run_command(*command, *shlex.split(lines[-1])[-2:])

    assert any(line.startswith("Something may have changed") for line in lines)
    assert sum(target.startswith("/orders/") for target in site.fetched) == 1


def test_an_answer_of_an_action_closes_its_shape(site, crawl):
    messages = []

    def leave_message(_):
        messages.append("<p class=meldung>Tehty</p>")
        return redirect("/")

    answers = {
        "cookie": redirect("/", headers={"Set-Cookie": "viesti=1"}),
        "query": redirect("/?msg=tehty"),
        "session": leave_message,
        "silent": redirect("/"),
    }
    links = [f"/{name}/{n}" for name in [*answers, "notes"] for n in range(1, 5)]
    menu = "".join(f'<a href="{link}">{link}</a> ' for link in links)
    site.add("/", lambda _: html((messages.pop() if messages else "") + menu))
    site.add("/?msg=tehty", html("Tehty"))
    for name, answer in answers.items():
        site.route(rf"/{name}/\d", answer)
    site.pages("/notes/1", "/notes/3", "/notes/4")
    site.add("/notes/2", redirect("/", headers={"Set-Cookie": "flash=forbidden"}))

    run = crawl(site, headers=LOGIN, CONCURRENT_REQUESTS=1, LOGSTATS_INTERVAL=0)

    asked = {name: sum(target.startswith(f"/{name}/") for target in site.fetched) for name in [*answers, "notes"]}
    assert asked == {"cookie": 1, "query": 1, "session": 1, "silent": 4, "notes": 4}
    assert run.skipped == {"action": 9}
    opening = next(line for line in run.stderr.splitlines() if "crawler.output.progress" in line)
    assert "Something may have changed" in opening
    assert sorted(re.findall(r"/\w+/\d\b", opening)) == ["/cookie/1", "/notes/2", "/query/1", "/session/1"]


@pytest.mark.parametrize("is_shared", [False, True], ids=["alone", "redis"])
def test_a_shape_is_tried_alone_and_needs_two_answers_if_pages_may_have_it(site, crawl, request, is_shared):
    named = [f"/{folder}/{name}" for folder in ("merkitse", "blog") for name in ("oak", "elm", "yew", "fir")]
    links = [*(f"/kiinnita/{n}" for n in range(9)), *named, "/orders/7/peruuta"]
    shared = {"crawl_id": uuid4().hex, "REDIS_URL": request.getfixturevalue("redis").url} if is_shared else {}
    site.page("/", links)
    site.route(r"/(kiinnita|merkitse|blog)/\w+", redirect("/", headers={"Set-Cookie": "flash=done"}, delay=0.1))

    run = crawl(site, headers=LOGIN, DOWNLOAD_DELAY=0, RETRY_ENABLED=False, **shared)

    assert Counter(target.split("/")[1] for target in site.fetched) == {"": 1, "kiinnita": 1, "merkitse": 1, "blog": 2}
    assert run.skipped == {"action": 13, "control": 1}
    assert "/orders/*/peruuta  -a force=" in run.stderr
