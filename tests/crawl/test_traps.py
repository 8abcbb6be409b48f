"""Traps end by themselves, with no limit set, and every real page is still found."""

import calendar
import random
import secrets
from datetime import date, timedelta
from urllib.parse import urlencode

from tests.support.needs import size
from tests.support.one_crawl import OneCrawl
from tests.support.pages import anchors, html, prose
from tests.support.server import Reply

ARCHIVE_PAGES = size(220, at_length=400)  # More than the 200 plain pages that may read the same.
together = OneCrawl(scope="domain", DOWNLOAD_DELAY=0)
with_calendars = OneCrawl()  # Only the calendars have URLs to turn away.


def requests_under(site, prefix):
    return sum(target.startswith(prefix) for target in site.fetched)


@together
def test_paths_that_grow_or_repeat(site):
    def growing(request):
        return html("Browse", [f"{secrets.token_hex(3)}/"], text=prose("browse"))

    def login(request):
        return html("Sign in", [f"/login?{urlencode({'next': request.target})}"])

    real = ["/docs/api/docs/api", "/a/b/c/d/e/f/g/h/i/j/deep", "/2020/01/01/01"]
    site.page("/", ["/nest/", "/pair/", "/echo/", "/grow/", "/query?a=1", "/login", *real])
    site.pages(*real)
    site.route("/nest/.*", html("Nest", ["more/"]))
    site.route("/pair/.*", html("Pair", ["images/", "styles/"]))
    site.route("/echo/.*", lambda request: html(request.path, ["left/right/"]))
    site.route("/grow/.*", growing)
    site.route("/query.*", lambda request: html("Query", [f"{request.target}&a=1"]))
    site.route("/login.*", login)

    run = yield site

    spent = {trap: requests_under(site, trap) for trap in ["/nest", "/pair", "/echo", "/grow", "/query", "/login"]}
    assert max(spent.values()) <= 30, spent
    assert set(real) <= set(run.targets)
    assert run.skipped["repeating-path"] > 0


@together
def test_session_ids_in_urls(new_site):
    styles = ["/{}?PHPSESSID={}", "/{};jsessionid={}", "/{}?lang=en&sid={}", "/{}?visit={}", "/s/{1}/{0}"]
    names = ["home", "about", "prices", "team", "contact"]

    def shop(style):
        def page(request):
            session = secrets.token_hex(16)
            name = next((name for name in names if name in request.target), "home")
            return html(f"{name} {style}", [style.format(other, session) for other in names])

        site = new_site()
        site.route(r"/(?!robots|sitemap).*", page)
        return site

    sites = {style: shop(style) for style in styles}

    run = yield list(sites.values())

    spent = {style: len(site.fetched) for style, site in sites.items()}
    assert max(spent.values()) <= 30, spent
    assert {record["title"] for record in run.records} == {f"{n} {style}" for n in names for style in styles}


@with_calendars
def test_endless_calendars(new_site):
    by_month, by_day = new_site(), new_site()
    events = {(2024, 3): "/event/fair", (2024, 8): "/event/concert", (2025, 1): "/event/ball"}

    def month(request):
        year, number = int(request.query["year"]), int(request.query["month"])
        around = [divmod(year * 12 + number - 1 + step, 12) for step in (-1, 1)]
        links = [f"/calendar?year={y}&month={m + 1}" for y, m in around]
        event = anchors([events[year, number]]) if (year, number) in events else "No events this month."
        grid = calendar.HTMLCalendar().formatmonth(year, number)
        return html(f"Events in {calendar.month_name[number]} {year}", links, main=f"{grid}<p>{event}</p>")

    def day(request):
        shown = date.fromisoformat(request.path.removeprefix("/agenda/").replace("/", "-"))
        links = [f"/agenda/{shown + timedelta(days):%Y/%m/%d}" for days in (-30, -7, -1, 1, 7, 30)]
        return html(f"Agenda for {shown:%A, %d %B %Y}", links, text=f"Nothing is planned for {shown:%d %B %Y}.")

    by_month.page("/", ["/calendar?year=2024&month=6"])
    by_month.route(r"/calendar\?.*", month)
    by_month.pages(*events.values())
    by_day.page("/", ["/agenda/2024/06/15"])
    by_day.route("/agenda/.*", day)

    run = yield [by_month, by_day]

    assert requests_under(by_month, "/calendar") <= 300
    assert requests_under(by_day, "/agenda") <= 300
    assert set(events.values()) <= set(run.targets)
    assert run.skipped["barren-pattern"] > 0


@together
def test_shops_with_fourteen_combinable_filters(new_site):
    filters = "red blue green small large wool silk new sale cheap local vegan light warm".split()  # noqa: SIM905
    products = {f"/product/{number}": {*filters[number % 5 :: number % 3 + 1]} for number in range(60)}

    def shop(url_of):
        def listing(request):
            chosen = [name for name in filters if name in request.target]
            matching = [product for product, traits in products.items() if traits >= set(chosen)]
            start = 12 * int(request.query.get("page", 0))
            links = [url_of(sorted(set(chosen) ^ {name})) for name in filters]
            if start + 12 < len(matching):
                base = url_of(sorted(chosen))
                links.append(f"{base}{'&' if '?' in base else '?'}page={start // 12 + 1}")
            cards = (f'<li><a href="{p}">{prose(p, 3)}</a> {prose(p, 15)}' for p in matching[start : start + 12])
            heading = f"{len(matching)} results for {', '.join(chosen) or 'all'}"
            return html(heading, links, main=f"<h1>{heading}</h1><ul>{''.join(cards)}</ul>")

        site = new_site()
        site.page("/", ["/shop"])
        site.route("/shop.*", listing)
        site.pages(*products)
        return site

    shops = [
        shop(lambda chosen: f"/shop?{urlencode(dict.fromkeys(chosen, 1))}".removesuffix("?")),
        shop(lambda chosen: "/".join(["/shop", *chosen])),
    ]

    run = yield shops

    for site in shops:
        assert requests_under(site, "/shop") <= 500
        assert {site.url(product) for product in products} <= set(run.urls)


@together
def test_soft_404s_and_lists_past_their_end(site):
    def sorry(request):
        suggestions = [f"/wiki/{secrets.token_hex(4)}" for _ in range(3)]
        return html("Page not found", suggestions, text=f"Sorry, {request.path} is not here. {prose(404, 40)}")

    def results(request):
        number = int(request.query["page"])
        text = prose(number) if number <= 5 else "No more results."
        return html(f"Results, page {number}", [f"/results?page={number + 1}"], text=text)

    real = [f"/wiki/topic-{letter}" for letter in "abcdefghij"]
    site.page("/", ["/wiki/gone", "/results?page=1", real[0]])
    for number, target in enumerate(real):
        site.page(target, real[number + 1 : number + 2], delay=0.05)
    site.route("/wiki/.*", sorry)
    site.route(r"/results\?.*", results)

    run = yield site

    assert requests_under(site, "/wiki") <= 300
    assert requests_under(site, "/results") <= 300
    assert {*real, "/results?page=5"} <= set(run.targets)


@together
def test_endless_subdomains(proxy):
    def parked(request):
        neighbours = [f"http://{secrets.token_hex(4)}.farm.test/" for _ in range(2)]
        return html(f"Welcome to {request.headers['Host']}", neighbours, text=prose("parked"))

    home, blog, wildcard = proxy.site("farm.test"), proxy.site("blog.farm.test"), proxy.site("*.farm.test")
    home.page("/", ["http://start.farm.test/", blog.url()])
    posts = blog.tree(10, fanout=1)
    wildcard.add("/", parked)

    yield home

    assert len(wildcard.fetched) <= 300
    assert sorted(blog.fetched) == posts


@with_calendars
def test_tracking_parameters_do_not_make_a_page_new(site):
    tracked = [
        "/a?utm_source=mail&utm_medium=x",
        "/a?fbclid=1",
        "/a",
        "/b?id=1&gclid=2",
        "/b?utm_term=t&id=1",
    ]
    site.page("/", [*tracked, "/b?id=2"])
    site.route("/[ab].*", lambda request: html(f"{request.path} {request.query.get('id')}"))

    run = yield site

    assert len(site.fetched) == 4
    assert {record["title"] for record in run.records} >= {"/a None", "/b 1", "/b 2"}


@with_calendars
def test_long_archives_are_no_trap(site):
    def archive(request):
        number = int(request.query["page"])
        older = [f"/archive?page={number + 1}"] if number < ARCHIVE_PAGES else []
        return html("Archive", older, main=f'<h1>Archive</h1><a href="/item/{number}">Item {number}</a>')

    days = [f"/diary/{date(2020, 1, 1) + timedelta(number):%Y/%m/%d}" for number in range(ARCHIVE_PAGES)]
    parts = [f"/part?id={secrets.token_hex(16)}" for _ in range(100)]
    site.page("/", ["/archive?page=1", days[0], *parts])
    site.route(r"/archive\?.*", archive)
    site.route(r"/item/\d+", lambda request: html(request.path))
    for number, day in enumerate(days):
        site.page(day, days[number + 1 : number + 2])
    site.pages(*parts)

    run = yield site

    assert len(run.records) == 1 + 3 * ARCHIVE_PAGES + 100


@together
def test_traps_that_their_urls_do_not_give_away(new_site):
    def trap(start, answer):
        site = new_site()
        site.page("/", [start])
        site.route(r"/t.*", answer)
        return site

    def month(request):
        number = int(request.query["m"])
        title = f"{date(2000, number % 12 + 1, 1):%B} {2025 + number // 12}"
        return html(title, [f"/t?m={number - 1}", f"/t?m={number + 1}"], text="No events.")

    def named_month(request):
        names = "sty lut mrz kwi mai cze lip sie wrz paz lis gru".split()  # noqa: SIM905
        name, year = request.path.removeprefix("/t/").split("-")
        if name not in names:
            return Reply(status=404)
        year, number = divmod(int(year) * 12 + names.index(name) + 1, 12)
        return html(f"Plan: {name}", [f"/t/{names[number]}-{year}"], text="Brak.")

    def sorry(request):
        links = [f"/t/{random.Random(f'{request.path}{n}').randrange(10**6)}" for n in range(3)]
        return html("Sorry", links, text=f"We have nothing at {request.path}.")

    def counter(request):
        number = int(request.path.removeprefix("/t/"))
        return html(f"Page {number}", [f"/t/{number + 1}"], text="No more posts.")

    def session(request):
        visit = random.Random(request.target).randrange(10**6, 10**9)
        return html(request.path, [f"/t/{name}?v={visit}" for name in "abcdefgh"])

    def cursor(request):
        return html("Feed", [f"/t?next={random.Random(request.target).getrandbits(96):x}"], text="Go on.")

    most = {trap("/t?m=0", month): 300, trap("/t/1", sorry): 40, trap("/t/1", counter): 200, trap("/t/a", session): 30}
    most[trap("/t", cursor)] = 40
    most[trap("/t/mai-2025", named_month)] = 300

    yield list(most)

    assert [len(site.fetched) for site, limit in most.items() if len(site.fetched) > limit] == []


@with_calendars
def test_an_archive_whose_lists_all_read_the_same_loses_no_item(site):
    def listing(request):
        number = int(request.query["page"])
        older = [f"/archive?page={number + 1}"] if number < ARCHIVE_PAGES else []
        return html("Archive", [f"/item/{number:08x}a1b2", *older], text="Older posts.")

    site.page("/", ["/archive?page=1"])
    site.route(r"/archive\?.*", listing)
    site.route("/item/.*", lambda request: html(request.path))

    run = yield site

    assert len(run.records) == 1 + 2 * ARCHIVE_PAGES
