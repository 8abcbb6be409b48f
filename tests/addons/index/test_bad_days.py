"""Only a conclusive answer replaces what an index or a mirror holds."""

import itertools
import threading
import time

from tests.addons.index.support import found, stored, tagged
from tests.addons.mirror.support import files
from tests.addons.support import quick_crawl, refusal
from tests.support.pages import html, prose
from tests.support.server import Reply

MENU = ["/", "/story/0", "/story/1"]
CLOCK = itertools.count(1000)


def notice(request):
    text = f"Tutuko kahvilla, palaamme pian. Emme voi nyt avata sivua {request.path}. Tunnus {next(CLOCK)}."
    return html("Hetkinen | Kauppa", MENU, text=text)


def test_notices_empty_bodies_and_detours_replace_nothing(site, crawl, index):
    noticed, others = (
        [f"/story/{number}" for number in range(4)],
        ["/empty", "/blank", "/queue", "/detour", "/rewritten"],
    )
    for target in noticed + others:
        site.page(target, MENU, text=f"{prose(target)} Zebra.")
    site.page("/", [*noticed, *others, "/alias"])
    site.redirect("/alias", "/story/0", 301)
    mirror = crawl.folder / "copy"
    first = quick_crawl(site, index=index, mirror=mirror)
    before = files(mirror)
    for target in noticed:
        site.add(target, notice)
    site.add("/empty", Reply(""))
    site.add("/blank", Reply("<html><body> </body></html>"))
    site.add("/queue", "<title>Jono</title><h1>Olet jonossa</h1><p>Odotusaika on 12 minuuttia.</p>")
    site.redirect("/detour", "/elsewhere")
    site.page("/elsewhere")
    site.page("/rewritten", MENU, text=prose("all new"))

    run = crawl(site, index=index, mirror=mirror, RETRY_BACKOFF=0.05)

    errors = (
        dict.fromkeys(noticed, "same page under many URLs")
        | {"/queue": "stand-in page"}
        | dict.fromkeys(["/empty", "/blank"], "empty body")
    )
    assert {target: error for target, error in run.column("error").items() if error} == errors
    assert run["/rewritten"]["change"] == "changed"
    assert sorted(found(index, "zebra")) == sorted([*errors, "/detour"])
    after = files(mirror)
    assert [name for name in before if before[name] != after[name]] == [first["/rewritten"]["file"]]

    for target in ["/", *others]:
        site.add(target, notice)
    assert "stand-in page" in refusal(site, mirror=mirror, RETRY_BACKOFF=0.05)
    assert files(mirror) == after


def test_a_notice_replaces_no_mirrored_text_file(site, crawl):
    busy, edited, replaced = ["/notes.txt", "/README", "/guide.md"], "/news.txt", [f"/{n}.txt" for n in range(4)]
    site.page("/", [*busy, edited, *replaced])
    for target in [*busy, edited, *replaced]:
        site.add(target, Reply(f"a < b. {prose(target, 200)}", content_type="text/plain"))
    mirror = crawl.folder / "copy"
    first = quick_crawl(site, mirror=mirror)
    before = files(mirror)
    for target in busy:
        site.add(target, Reply(f"Palvelin on ruuhkainen: {target}", content_type="text/plain"))
    for target in replaced:
        site.add(target, Reply(prose("one long notice", 60), content_type="text/plain"))
    site.add(edited, Reply(prose("all new", 60), content_type="text/plain"))

    run = crawl(site, mirror=mirror, RETRY_BACKOFF=0.02)

    assert [run[target]["error"] for target in busy] == ["stand-in page"] * 3
    assert {name for name, _ in files(mirror).items() ^ before.items()} == {first[edited]["file"]}


def test_a_stopped_recrawl_writes_the_records_that_wait(site, crawl, index):
    copies, released = [f"/copy{number}" for number in range(5)], threading.Event()
    site.page("/", ["/a", *copies, "/slow"])
    for target in ["/a", *copies]:
        tagged(site, target, title="Same")
    site.page("/slow")
    quick_crawl(site, index=index, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    site.page("/", [*copies, "/slow"])
    site.hold("/slow", released)
    site.requests.clear()

    run = crawl.start(site, index=index, CONCURRENT_REQUESTS_PER_DOMAIN=1)
    run.reaches(lambda: "/slow" in site.fetched)
    run.interrupt()
    time.sleep(0.5)
    released.set()
    run.wait()

    assert [run[target]["duplicate_of"] for target in copies] == [site.url("/a")] * 5
    assert run.stats["pages/records"] == len(run.records) >= 7
    assert stored(index, "duplicate_of")["/a"] is None


def test_a_lone_watched_page_is_compared_with_its_neighbours_when_it_shrinks(new_site, crawl, index):
    busy, edited, aliased = sites = new_site(), new_site(), new_site()
    for site in sites:
        site.page("/hours", MENU, title="Hetkinen | Kauppa", text=f"{prose(site.url())} Zebra.")
        site.pages(*MENU[1:])
    watch = {"index": index, "mirror": crawl.folder / "copy", "DEPTH_LIMIT": -1, "RETRY_BACKOFF": 0.02}
    seeds = [site.url("/hours") for site in sites]
    quick_crawl(*seeds, **watch)
    for target in ("/hours", *MENU[1:]):
        busy.add(target, notice)
    edited.add("/hours", notice)
    for target in ("/hours", MENU[1]):
        aliased.add(target, notice)

    run = crawl(*seeds, **watch)

    assert [(run[seed]["error"], run[seed]["change"]) for seed in seeds[1:]] == [(None, "changed")] * 2
    assert run[seeds[0]]["error"] == "same page under many URLs"
    assert [b"Zebra" in body for name, body in sorted(files(crawl.folder / "copy").items()) if "hours" in name].count(
        True
    ) == 1
    assert edited.fetched == ["/hours", "/hours", "/story/0"]
