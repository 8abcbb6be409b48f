"""An outage costs no page, and a section that is really broken costs few requests."""

import secrets
import threading

from tests.support.one_crawl import OneCrawl
from tests.support.pages import html, sitemap
from tests.support.proxy import Proxy
from tests.support.server import Raw, Reply, redirect

NOTICE = "<title>Down for maintenance</title><h1>Down for maintenance</h1><p>We will be back soon.</p>"

amid_outages = OneCrawl(RETRY_BACKOFF=0.1, render="never")
without_retries = OneCrawl(RETRY_TIMES=0, RETRY_BACKOFF=0.1, render="never")
with_no_outage = OneCrawl(RETRY_BACKOFF=0.05)


def go_down(site, pages, failure, *, after, seconds=1.0, refusals=3, spared=(), is_cached=False):
    """Serve the pages, but for a spell that begins once `after` have been served, and lasts for at least `refusals`."""
    served, refused, lock = [], [], threading.Lock()

    def answer(request):
        with lock:
            is_over = len(refused) >= refusals and request.time - refused[0] >= seconds
            if len(served) < after or is_over or request.target in [*spared, *served * is_cached]:
                served.append(request.target)
                return html(request.target, pages[request.target])
            refused.append(request.time)
            return failure

    for target in pages:
        site.add(target, answer)


def meet_each_kind_of_outage(new_site):
    hub = {"/": [f"/p{number}" for number in range(12)], **{f"/p{number}": [] for number in range(12)}}
    chain = {"/": ["/a"], "/a": ["/b"], "/b": ["/c"], "/c": []}
    failures = [*(Reply(status=status) for status in (403, 500, 520, 521, 530)), NOTICE, Raw()]
    for_each = [(pages, failure, {"after": 2}) for pages in (hub, chain) for failure in failures]
    cached_home = [(hub, failure, {"after": 1, "spared": ["/"]}) for failure in failures]
    late_seed = [(chain, Reply(status=503), {"after": 0, "seconds": 0.5, "refusals": 1})]
    sites, expected = [], []
    for pages, failure, spell in [*for_each, *cached_home, *late_seed]:
        sites.append(site := new_site())
        go_down(site, pages, failure, **spell)
        expected += map(site.url, pages)

    run = yield sites

    assert [record["url"] for record in run.records if record["error"]] == []
    assert run.urls == sorted(expected)


@amid_outages
def test_no_kind_of_outage_costs_a_page(new_site):
    yield from meet_each_kind_of_outage(new_site)


@without_retries
def test_no_kind_of_outage_costs_a_page_without_retries(new_site):
    yield from meet_each_kind_of_outage(new_site)


def test_outage_that_ends_before_a_canary_can_meet_it_costs_no_page(new_site, crawl):
    failures = [Reply(status=403), Reply(status=530), NOTICE, redirect("/tila")]
    spells = [(redirect("/"), 1), *((failure, after) for failure in failures for after in (1, 6, 10))]
    pages, sites = hub_of(12), [new_site() for _ in spells]
    for site, (failure, after) in zip(sites, spells, strict=True):
        site.page("/tila")
        go_down(site, pages, failure, after=after, seconds=0, spared=["/"])

    run = crawl(*sites, CONCURRENT_REQUESTS_PER_DOMAIN=1, workers=1, render="never")

    assert (run.urls, run.failed) == (sorted(site.url(target) for site in sites for target in pages), [])


@amid_outages
def test_outage_that_redirects_to_a_notice_costs_no_page(new_site):
    pages = {"/": [f"/p{number}" for number in range(12)], **{f"/p{number}": [] for number in range(12)}}
    notices = [("/down", Reply(NOTICE, status=503)), ("/down", NOTICE), ("/down?since=noon", Reply(status=502))]
    sites = [new_site() for _ in notices]
    for site, (target, notice) in zip(sites, notices, strict=True):
        site.add(target, notice)
        go_down(site, pages, Reply(status=302, headers={"Location": target}), after=3, seconds=2.5)

    run = yield sites

    assert run.urls == sorted(site.url(target) for site in sites for target in pages)
    assert [(record["error"], record["redirects"]) for record in run.records] == [(None, [])] * len(run.records)


def hub_of(count):
    leaves = [f"/p{number}" for number in range(count)]
    return {"/": leaves, **{leaf: [] for leaf in leaves}}


def test_passing_redirects_and_notices_in_any_words_cost_no_page(new_site, crawl):
    elsewhere, chain = new_site(), {"/": ["/a"], "/a": ["/b"], "/b": ["/c"], "/c": []}
    troubles = [
        redirect("/tila"),
        redirect("/tila", 301),
        redirect("/"),
        redirect("/", headers={"Set-Cookie": "visit=1"}),
        redirect(elsewhere.url("/status"), 307),
        lambda request: redirect(elsewhere.url(request.target)),
        lambda request: redirect(f"/kirjaudu?seuraava={request.target}"),
        lambda request: redirect(f"/tila?vuoro={request.time}"),
    ]
    queue = lambda request: f"<title>Jono</title><p>Olet jonossa sijalla {int(request.time * 1000) % 999}.</p>"  # noqa: E731
    spells = [(hub_of(12), trouble, {"after": 5, "refusals": 9}) for trouble in [*troubles, queue]]
    spells += [(hub_of(12), troubles[number], {"after": 1, "spared": ["/"]}) for number in (0, 2, 4, 5, 6, 7)]
    spells += [(chain, troubles[0], {"after": 2})]
    spells += [(hub_of(14), troubles[number], {"after": after}) for number in (0, 2, 4) for after in (13, 14)]
    spells += [(hub_of(12), lambda request: redirect(f"/tila/{secrets.token_hex(6)}0"), {"after": 7})]
    spells += [({"/": ["/a", "/b"], "/a": ["/c"], "/b": [], "/c": []}, troubles[0], {"after": 1})]
    static = {f"/ohje-{number}": [] for number in range(4)}
    mixed = {**hub_of(12), **static, "/": [*hub_of(12)["/"], *static]}
    spells += [(mixed, troubles[0], {"after": 7, "spared": list(static)})]
    sites, expected = [], []
    for pages, trouble, spell in spells:
        sites.append(site := new_site())
        site.route("/(tila|kirjaudu).*", html("Palvelun tila", text="Palaamme pian."))
        go_down(site, pages, trouble, seconds=2.5, **spell)
        expected += map(site.url, pages)

    run = crawl(*sites, RETRY_BACKOFF=0.2, render="never")

    assert run.urls == sorted(expected)
    assert run.failed == []
    assert "incomplete" not in run.stderr


def test_redirects_that_outlast_the_crawl_are_named_and_wait_in_the_job(new_site, crawl):
    pages, job = hub_of(12), {"JOBDIR": crawl.folder / "job", "RETRY_BACKOFF": 0.02}
    site = new_site()
    go_down(site, pages, redirect("/"), after=1, seconds=600, spared=["/"])
    (crawl.folder / "out.jsonl").write_text('{"url": "earlier"}\n')

    first = crawl(site, **job)

    assert f"may be incomplete: hardly any page works: 12 URLs redirected for now to {site.url()}" in first.stderr
    assert [file.read_text() for file in crawl.folder.glob("out.jsonl.earlier*")] == ['{"url": "earlier"}\n']
    site.hub(12)
    assert crawl(site, **job).targets == sorted(pages)


def test_a_seed_that_leads_for_now_to_a_dead_end_is_named_and_waits_in_the_job(site, crawl):
    site.add("/", redirect("/tila"))
    site.add("/tila", "<title>Hetki</title><p>Palaamme pian.")
    (crawl.folder / "out.jsonl").write_text('{"url": "earlier"}\n')

    first = crawl(site, JOBDIR=crawl.folder / "job")

    assert f"may be incomplete: hardly any page works: 1 URL redirected for now to {site.url('/tila')}" in first.stderr
    assert [file.read_text() for file in crawl.folder.glob("out.jsonl.earlier*")] == ['{"url": "earlier"}\n']
    everything = site.hub(3)
    assert crawl(site, JOBDIR=crawl.folder / "job").targets == [*everything, "/tila"]


def test_outage_behind_a_cache_that_has_every_fetched_page_and_does_not_say_so_costs_no_page(new_site, crawl):
    pages, failures = hub_of(24), [Reply(status=403), Reply(status=500), redirect("/tila")]
    sites = [new_site() for _ in failures]
    for site, failure in zip(sites, failures, strict=True):
        site.page("/tila")
        site.route(r"/p\d+\?_=\d+", failure)
        go_down(site, pages, failure, after=9, seconds=3, is_cached=True)

    run = crawl(*sites, RETRY_BACKOFF=0.2)

    assert (run.urls, run.failed) == (sorted(site.url(target) for site in sites for target in pages), [])


def test_closed_pages_among_open_ones_are_recorded_once_a_url_that_no_cache_has_works(site, crawl):
    everything = site.hub(24)
    closed = [f"/p{number}" for number in range(12, 24)]
    for target in closed:
        site.add(target, Reply(status=403))
    site.route(r"/p\d+\?_=\d+", html("Open"))

    run = crawl(site, RETRY_BACKOFF=100, CONCURRENT_REQUESTS_PER_DOMAIN=1)  # Any wait for an outage would time out.

    assert (run.targets, run.failed) == (everything, closed)


def test_outage_that_hits_one_url_is_found_while_another_request_hangs(site, crawl):
    is_back, pages = threading.Event(), {"/a": ["/b"], "/b": ["/c"], "/c": []}
    site.page("/", ["/slow", "/a"])
    site.page("/slow")
    site.hold("/slow", is_back)
    go_down(site, pages, Reply(status=403), after=1, refusals=2)
    site.add("/c", lambda request: is_back.set() or html("Last"))

    run = crawl(site, RETRY_BACKOFF=0.1)

    assert (run.targets, run.failed) == (["/", *pages, "/slow"], [])


def test_links_that_lead_back_to_their_page_are_not_rechecked(site, crawl):
    votes = [f"/vote-{number}/daumen" for number in range(8)]
    site.page("/", ["/a", "/b", "/c", "/list"])
    site.pages("/a", "/b", "/c")
    site.page("/list", votes)
    site.route(r".*/daumen", redirect("/list"))

    crawl(site)

    assert [site.fetched.count(target) for target in votes] == [1] * len(votes)


@amid_outages
def test_the_home_page_renews_a_cookie_that_has_run_out(site):
    pages, served = hub_of(12), []

    def answer(request):
        cookie = f"visit={len(served) >= 6}"
        if request.target == "/":
            return Reply(html("Home", pages["/"]), headers={"Set-Cookie": cookie})
        return served.append(1) or html(request.target) if request.headers["Cookie"] == cookie else redirect("/")

    site.route(r"/(p\d+)?", answer)

    run = yield site

    assert run.targets == sorted(pages)


def test_moves_short_links_closed_sections_and_actions_are_no_outage(new_site, crawl):
    many = [f"/x/{number}" for number in range(10)]
    moved, short, closed, acting = sites = [new_site() for _ in range(4)]
    for site in sites:
        open_pages = ["/a", "/b", "/c"] if site in {closed, acting} else []
        site.page("/", [*many, *open_pages])
        site.pages("/new", "/login", *open_pages)
    moved.route(r"/x/\d", redirect("/new", 301))
    short.route(r"/x/\d", lambda request: redirect(f"/view?id={request.path[3:]}"))
    short.route(r"/view.*", lambda request: html(request.target))
    closed.route(r"/x/\d", redirect("/login"))
    acting.route(r"/x/\d", redirect("/", headers={"Set-Cookie": "message=done"}))

    run = crawl(*sites)

    assert "incomplete" not in run.stderr
    assert "is down" not in run.stderr
    assert len(run.records) == 2 + 11 + 5 + 4
    for site in (moved, short, acting):
        assert {site.fetched.count(target) for target in many} == {1}
    assert max(closed.fetched.count(target) for target in many) <= 2


@with_no_outage
def test_temporary_redirect_to_a_page_that_is_really_broken_is_recorded(site):
    site.page("/", ["/about"])
    site.page("/about", ["/old", "/older"])
    for target in ("/old", "/older"):
        site.add(target, Reply(status=302, headers={"Location": "/broken"}))
    site.add("/broken", Reply(status=502))

    run = yield site

    assert run.targets == ["/", "/about", "/broken"]
    assert run[site.url("/broken")]["status"] == 502
    assert site.fetched.count("/broken") <= 6


@with_no_outage
def test_section_that_is_really_closed_is_recorded_after_few_requests(new_site):
    sites = {403: new_site(), 502: new_site()}
    closed = [f"/staff/{number}" for number in range(30)]
    for status, site in sites.items():
        site.page("/", ["/about"])
        site.page("/about", closed)
        site.route(r"/staff/\d+", Reply(status=status))

    run = yield list(sites.values())

    for status, site in sites.items():
        assert {run[site.url(target)]["status"] for target in closed} == {status}
        tries = [site.fetched.count(target) - (1 if status == 403 else 3) for target in closed]
        assert set(tries) <= {0, 1}
        assert sum(tries) <= len(closed) // 3  # Those that are rechecked.
        assert site.fetched.count("/about") <= 1 + len(closed) // 3
    assert "is down" not in run.stderr


@without_retries
def test_short_spell_of_errors_loses_neither_robots_txt_nor_a_sitemap(site):
    busy = [Reply(status=503)] * 4
    site.add("/robots.txt", *busy, Reply(f"Sitemap: {site.url('/map.xml')}"))
    site.add("/map.xml", *busy, sitemap([site.url("/orphan")]))
    site.pages("/", "/orphan")

    run = yield site

    assert run.targets == ["/", "/orphan"]
    assert "incomplete" not in run.stderr


def test_page_that_fails_while_we_stop_is_fetched_on_resume(site, crawl, tmp_path):
    stopping = threading.Event()
    site.page("/", ["/error", "/hang-up"])
    site.add("/error", lambda request: stopping.wait(60) and Reply(status=500), html("Error no more"))
    site.add("/hang-up", lambda request: stopping.wait(60) and Raw(), html("Hung up no more"))
    job = {"JOBDIR": tmp_path / "job", "RETRY_TIMES": 0, "LOG_LEVEL": "INFO"}
    run = crawl.start(site, **job)
    run.reaches(lambda: len(site.fetched) == 3)

    run.interrupt()
    run.reaches(lambda: "SIGINT" in run.stderr or "stopping" in run.stderr.lower())
    stopping.set()
    run.wait()

    resumed = crawl(site, **job)
    assert (resumed.targets, resumed.failed) == (["/", "/error", "/hang-up"], [])


def test_hosts_that_never_answer_give_up_their_download_slots(new_site, crawl):
    released = threading.Event()
    silent, healthy = [new_site()], new_site()
    for site in silent:
        site.page("/")
        site.add("/robots.txt", lambda request: released.wait(60) and Reply(""))
    everything = healthy.hub(3)
    run = crawl.start(*silent, healthy, CONCURRENT_REQUESTS=1)

    run.reaches(lambda: sorted(healthy.fetched) == everything)
    released.set()

    assert (len(run.succeeds().records), run.failed) == (5, [])


def test_requests_on_a_pages_behalf_take_its_own_proxy_and_headers(proxy, crawl, tmp_path):
    site = proxy.site("api.test")
    site.route(r"/open\d", lambda request: html(request.path) if request.headers["X-Key"] else Reply(status=403))
    site.add("/closed", Reply(status=403))
    refusing = Proxy(new_site=None)
    spider = f"""
import scrapy
from crawler.spiders.site import SiteSpider

class Keyed(SiteSpider):
    name = "keyed"

    async def start(self):
        for path in ("open1", "open2", "closed"):
            meta = {{"proxy": "{proxy.url.replace("//", "//ann:secret@")}"}}
            yield scrapy.Request(f"http://api.test/{{path}}", self.parse_page, headers={{"X-Key": "1"}}, meta=meta)
"""
    (tmp_path / "keyed.py").write_text(spider)
    crawl.env |= {"PYTHONPATH": str(tmp_path), "http_proxy": refusing.url}

    run = crawl(spider="keyed", SPIDER_MODULES="keyed", HOST_OUTAGE_LIMIT=2)

    assert run.column("status") == {"/open1": 200, "/open2": 200, "/closed": 403}
    assert {"/robots.txt", "/sitemap.xml"} <= set(site.targets)
    assert len(set(proxy.logins)) == 1
    assert None not in proxy.logins
    assert refusing.hosts == []
    refusing.server.stop()
