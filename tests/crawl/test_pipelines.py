"""A user's pipelines lose no page and stall no other, and what they download obeys the crawl's rules."""

import io
import json

import pytest
from PIL import Image

from tests.support.crawl import read_records
from tests.support.server import Reply
from tests.support.site import mean_gap, target_of

MODULE = "tests.crawl.pipeline_spiders"


def pipeline(name):
    return {"ITEM_PIPELINES": json.dumps({f"{MODULE}.{name}": 500})}


@pytest.mark.parametrize("backend", ["job", "redis"])
def test_a_page_whose_pipeline_raised_is_fetched_again_by_a_resume_within_the_limit(site, crawl, backend, request):
    site.page("/", ["/old", "/a", "/b"])
    site.redirect("/old", "/new", 301)
    site.pages("/new", "/a", "/b")
    options = {"CLOSESPIDER_PAGECOUNT": 4, "sitemaps": "no", **pipeline("Database")}
    if backend == "job":
        options["JOBDIR"] = crawl.folder / "job"
    else:
        options |= {"crawl_id": "failing-pipeline", "REDIS_URL": request.getfixturevalue("redis").url}
    crawl.env["FAILS_AT"] = site.url("/new")
    first = crawl.start(site, **options).wait()
    assert (first.status, first.targets) == (1, ["/", "/a", "/b"])
    assert "the database is down" in first.stderr.splitlines()[-1]
    del crawl.env["FAILS_AT"]
    site.requests.clear()

    resumed = crawl(site, **options)

    assert resumed.targets == ["/", "/a", "/b", "/new"]
    assert site.fetched == ["/new"]


def test_a_slow_item_stalls_no_other_page_of_a_job(site, crawl):
    everything = site.hub(30)

    run = crawl(site, JOBDIR=crawl.folder / "job", **pipeline("Overtaken"))

    assert run.targets == everything
    assert [record["url"] for record in run.records].index(site.url("/p0")) >= 20


def test_a_resume_with_what_the_summary_advised_fetches_what_is_now_allowed(site, new_site, crawl):
    other = new_site()
    other.page("/outside")
    site.robots("User-agent: *\nDisallow: /private")
    long, repeating = "/long" + "x" * 300, "/r" * 12
    late = ["/private", "/denied", "/file.zip", "/posts/1/delete", long, repeating]
    site.page("/", [*late, "/closed", "/one", other.url("/outside")])
    site.page("/closed", ["/behind"], headers={"X-Robots-Tag": "nofollow"})
    site.page("/one", ["/two"])
    site.page("/two", ["/three"])
    site.pages(*late, "/behind", "/three")
    job = {"JOBDIR": crawl.folder / "job"}
    first = crawl(site, deny="denied", DEPTH_LIMIT=2, URLLENGTH_LIMIT=200, **job)
    reasons = {"robots", "denied", "binary-file", "action", "long-url", "repeating-path", "nofollow", "depth", "scope"}
    assert first.skipped.keys() == reasons
    done = first.targets
    site.requests.clear()

    advised = {"ROBOTSTXT_OBEY": False, "NOFOLLOW_OBEY": False, "TRAPS_ENABLED": False, "DEPTH_LIMIT": 3}
    run = crawl(site, scope="any", force="zip|delete", ALLOWED_NETWORKS="127.0.0.0/24", **advised, **job)

    assert sorted(site.fetched) == sorted([*late, "/behind", "/three"])
    assert run.targets == sorted([*done, *site.fetched, "/outside"])


def test_files_images_and_awaited_requests_obey_robots_the_pace_and_the_action_rule(site, crawl):
    image = io.BytesIO()
    Image.new("RGB", (8, 8)).save(image, "PNG")
    site.robots("User-agent: *\nDisallow: /private")
    site.route(r".*\.png", Reply(image.getvalue(), content_type="image/png"))
    site.route(r"/.+", Reply("data", content_type="text/plain"))
    site.redirect("/detour", "/private/c.txt")
    files = [*(f"/{number}.txt" for number in range(6)), "/private/a.txt", "/files/1/delete", "/detour"]
    awaited = ["/open", "/private/b", "/files/2/delete", "/post/3/delete"]
    markup = "".join(f"<p data-file={path}>File" for path in files) + "<img src=/a.png><img src=/private/b.png>"
    site.page("/", footer=markup + "".join(f"<p data-awaited={path}>Link" for path in awaited))
    stores = {"FILES_STORE": crawl.folder / "files", "IMAGES_STORE": crawl.folder / "images"}

    run = crawl.start(site, spider="files", SPIDER_MODULES=MODULE, DOWNLOAD_DELAY=0.1, **stores).wait()

    [item] = read_records(run.output)
    assert run.status == 0
    assert [target_of(file["url"]) for file in item["files"] + item["images"]] == [*files[:6], "/a.png"]
    refusals = ["disallowed by robots.txt", "may change something on the site"]
    assert [item[site.url(path)] for path in awaited] == [200, *refusals, 200]
    assert sorted(site.fetched) == sorted(["/", *files[:6], "/detour", "/a.png", "/open", "/post/3/delete"])
    assert mean_gap(site.page_requests) >= 0.1
