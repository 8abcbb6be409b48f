"""The real sites that look most like traps are crawled whole, and what is cut is named."""

import random
from datetime import date, timedelta
from string import ascii_lowercase

from tests.support.one_crawl import OneCrawl
from tests.support.pages import html, prose, sitemap
from tests.support.server import Reply

together = OneCrawl()


def chain(site, targets, page):
    """Each page is the only way to the next."""
    site.page("/", targets[:1])
    for number, target in enumerate(targets):
        site.add(target, page(number, targets[number + 1 : number + 2]))
    return {site: targets}


def reports_with_views(site):
    numbers = range(7_000_000, 7_000_030)
    views = ["/report?no={}", "/report/text?no={}", "/report/mobile?no={}"]
    site.page("/", [views[0].format(number) for number in numbers])
    for number in numbers:
        for view in views:
            site.add(view.format(number), html(f"Report {number}", [other.format(number) for other in views]))
    return {site: [view.format(number) for number in numbers for view in views]}


def entries_with_three_parameters(site):
    targets = [f"/w.cgi?book=terms&skin=plain&entry={prose(number, 1)[:-1]}" for number in range(130)]
    return chain(site, targets, lambda number, links: html("Glossary", links, text=prose(number, 12)))


def invoices(site):
    def invoice(number, links):
        return html(f"Invoice {number}", links, text=f"Amount due: {random.Random(number).randrange(500, 9000)} EUR")

    return chain(site, [f"/invoice/{number}" for number in range(170)], invoice)


def tide_tables(site):
    days = [date(2021, 1, 1) + timedelta(number) for number in range(130)]

    def tides(number, links):
        heights = ", ".join(f"{height} cm" for height in random.Random(number).sample(range(40, 600), 4))
        return html(f"Tides on {days[number]:%B %d, %Y}", links, text=f"High and low water: {heights}.")

    return chain(site, [f"/tides?date={day}" for day in days], tides)


def comic(site):
    def strip(number, links):
        return html("Daily Otter", links, main=f'<h1>Daily Otter</h1><img src="/strips/{number}.png" alt="Strip">')

    return chain(site, [f"/strip/{number}" for number in range(170)], strip)


def identical_pages(site):
    shelves = {f"/shelf/{shelf}": [f"/shelf/{shelf}/{box}" for box in range(3)] for shelf in range(40)}
    site.page("/", shelves)
    site.route("/shelf/.*", lambda request: html("Store", shelves.get(request.path, ())))
    return {site: [box for boxes in shelves.values() for box in boxes]}


def repeating_names(site):
    city = "/in/luxembourg/luxembourg/luxembourg"
    hotels = [f"{city}/luxembourg/{prose(number, 1)[:-1]}" for number in range(20)]
    site.page("/", [city])
    site.page(city, [f"{city}/luxembourg"])
    site.page(f"{city}/luxembourg", hotels)
    site.pages(*hotels)
    return {site: hotels}


@together
def test_sites_that_look_like_traps_are_whole(new_site):
    builders = reports_with_views, entries_with_three_parameters, invoices, tide_tables, comic
    sites = {}
    for build in (*builders, identical_pages, repeating_names):
        sites |= build(new_site())

    run = yield list(sites)

    assert [missed[0] for site, real in sites.items() if (missed := sorted({*real} - {*site.fetched}))] == []
    assert "incomplete" not in run.stderr


def under_cursors(site, form, answer_to_unknown, *, names=("feed",), alphabet="0123456789abcdef"):
    """Chains of identical pages, whose URLs tell nothing of their order."""
    chains = [
        [form.format("".join(random.Random(f"{name}{number}").choices(alphabet, k=16)), name) for number in range(60)]
        for name in names
    ]
    site.page("/", [targets[0] for targets in chains])
    for targets in chains:
        for number, target in enumerate(targets):
            site.add(target, html("Feed", targets[number + 1 : number + 2], text="Go on."))
    site.route("/(?!robots|sitemap).+", answer_to_unknown(html("Feed", chains[0][1:2], text="Go on.")))
    return {site: [target for targets in chains for target in targets]}


@together
def test_a_finite_chain_of_like_pages_is_read_to_its_end(new_site):
    def step(request):
        number = int(request.query["n"])
        return html(f"Schritt {number}", [f"/weg?n={number + 5}"] * (number < 800), text="Bitte weitergehen.")

    def like(number, links):
        return html(f"Step {number}", links, text="Go on.")

    any_number = new_site()
    any_number.page("/", ["/weg?n=0"])
    any_number.route("/weg.*", step)
    sites = {any_number: [f"/weg?n={number}" for number in range(0, 801, 5)]}
    sites |= chain(new_site(), [f"/step-{number:03}.html" for number in range(160)], like)
    sites |= chain(new_site(), [f"/step/{number}" for number in range(160, 0, -1)], like)
    sites |= under_cursors(new_site(), "/feed?cursor={}", lambda _: Reply(status=400))
    sites |= under_cursors(new_site(), "/feed/{}", lambda _: Reply(status=500))
    sites |= under_cursors(new_site(), "/{1}?ab={0}", lambda first_page: first_page, names=["alt", "neu"])
    sites |= under_cursors(new_site(), "/feed?on={}", lambda _: html("Feed", text="No more."), alphabet=ascii_lowercase)

    run = yield list(sites)

    assert {site.url(target) for site, targets in sites.items() for target in targets} <= set(run.urls)
    assert "incomplete" not in run.stderr


def test_numbers_and_labels_do_not_keep_a_trap_alive(new_site, crawl):
    def diary(request):
        day = date.fromisoformat(request.query["on"])
        around = [day + timedelta(step) for step in (-1, 1)]
        text = f"0 bookings. See {around[0]:%d %B} or {around[1]:%b %d, %Y}. Made in 0.{day.toordinal()} seconds."
        return html(f"Bookings for {day}", [f"/t?on={other}" for other in around], text=text)

    def filters(request):
        chosen = set(request.query["f"].split(","))
        links = [f"/t?f={','.join(sorted(chosen ^ {str(number)}))}" for number in range(1, 13)]
        return html("Shop", links, text=f"Nothing matches {' '.join(prose(item, 1) for item in sorted(chosen))}")

    def quotes(request):
        return html("Gallery", ["new/", "top/", "all/"], text=prose(request.path))

    most = {}
    for start, answer, limit in [("/t?on=2024-06-01", diary, 130), ("/t?f=0", filters, 150), ("/t/", quotes, 450)]:
        site = new_site()
        site.page("/", [start])
        site.route("/t.*", answer)
        most[site] = limit

    crawl(*most, CLOSESPIDER_PAGECOUNT=1000)

    assert [len(site.fetched) for site, limit in most.items() if len(site.fetched) > limit] == []


def test_what_is_cut_is_named_unless_it_is_listed_or_forced(site, crawl, tmp_path):
    def visit(request):
        token = random.Random(request.target).getrandbits(100)
        return html(request.path, [f"/shop/{name}?sid={token:x}" for name in "abcde"])

    listed = ["/shop/a?sid=0123456789abcdef", "/loop" * 14, "/day?date=2020-01-01"]
    site.page("/", ["/shop/a", "/loop/", "/day?date=2020-06-01", *listed[:2], "/keep" * 14])
    site.add("/sitemap.xml", Reply(sitemap(map(site.url, listed)), content_type="application/xml"))
    site.route("/shop/.*", visit)
    site.route("/loop.*", lambda request: html(request.path, ["loop/"]))
    site.route("/keep.*", html("Kept"))

    def day(request):
        return html("Nothing on", [f"/day?date={date.fromisoformat(request.query['date']) + timedelta(1)}"])

    site.route("/day.*", day)

    for _ in range(2):  # The second run has nothing left to fetch, and still says what is missing.
        run = crawl(site, force="/keep", JOBDIR=tmp_path / "job")

        [gaps] = [line for line in run.stderr.splitlines() if "cut as a trap" in line]
        assert [name for name in ("session ids at", "repeating paths under", "dates under") if name not in gaps] == []
        assert "TRAPS_ENABLED" not in run.stderr
    assert {*listed, "/keep" * 14} <= set(site.fetched)

    site.requests.clear()
    crawl(site, force="/keep|date=2020", JOBDIR=tmp_path / "job")

    assert "/day?date=2020-12-31" in site.fetched


@together
def test_a_login_form_under_many_ways_back_is_cut_without_alarm(site):
    pages = [f"/wiki/Page_{number}_of_many" for number in range(20)]
    site.page("/", pages)
    for page in pages:
        site.page(page, [f"/{form}?returnto={page[6:]}" for form in ("join", "enter", "reset")])
    site.route(r"/(join|enter|reset).*", lambda request: html(request.path))

    run = yield site

    assert set(pages) <= set(run.targets)
    assert sum("returnto" in target for target in site.fetched) < 2 * len(pages)
    assert "incomplete" not in run.stderr
