"""What an archive holds, as warcio reads it."""

import gzip
import json
import subprocess
import zipfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from warcio.archiveiterator import ArchiveIterator

from tests.addons.mirror.support import PIXEL, css, serve_images
from tests.addons.support import quick_crawl
from tests.addons.warc.pywb import python_with
from tests.support.crawl import SCRAPY
from tests.support.pages import html
from tests.support.server import Reply
from tests.support.site import target_of


@dataclass
class Record:
    fields: Any
    head: Any
    payload: bytes


def read(path):
    """The records by type, each as (target, record). The file must pass `warcio check`."""
    check = subprocess.run([SCRAPY.with_name("warcio"), "check", "-v", path], capture_output=True, text=True)
    assert (check.returncode, check.stderr) == (0, ""), check.stdout
    gzip.decompress(path.read_bytes())  # warcio overlooks a torn end
    found = {"warcinfo": [], "request": [], "response": [], "revisit": [], "resource": []}
    with path.open("rb") as file:
        for record in ArchiveIterator(file):
            assert record.rec_headers.protocol == "WARC/1.1"
            assert found["warcinfo"] or record.rec_type == "warcinfo"
            target = target_of(record.rec_headers["WARC-Target-URI"] or "")
            found[record.rec_type].append(
                (target, Record(record.rec_headers, record.http_headers, record.raw_stream.read()))
            )
    assert check.stdout.count("digest pass") == sum(map(len, found.values())) - len(found["revisit"])
    return found


@pytest.fixture
def warc(crawl):
    return crawl.folder / "site.warc.gz"


def test_every_exchange_is_archived_with_headers_that_fit_its_payload(site, crawl, warc):
    page = html("Packed").encode()
    packed = gzip.compress(page)
    site.page("/", ["/packed", "/chunked", "/old", "/away", "/flaky", "/gone"], head="<link rel=stylesheet href=s.css>")
    site.add("/packed", Reply(packed, headers={"Content-Encoding": "gzip", "Content-MD5": "of-gzip"}))
    site.add("/chunked", Reply([page[:50], page[50:]]))
    site.redirect("/old", site.url("/café"), 301)
    site.redirect("/away", "http://elsewhere.test/")
    site.page("/caf%C3%A9")
    site.add("/flaky", Reply("Oops", 500), html("Flaky"))
    site.add("/s.css", css("a { background: url(a.png) }"))
    site.robots("User-agent: *\nAllow: /")
    serve_images(site)

    crawl(site, warc=warc, RETRY_BACKOFF=0.01)

    found = read(warc)
    responses = dict(found["response"])
    assert sorted(target for target, _ in found["response"]) == sorted(set(site.targets))
    statuses = {target: record.head.get_statuscode() for target, record in responses.items()}
    assert [statuses[target] for target in ("/old", "/away", "/flaky", "/gone")] == ["301", "302", "200", "404"]
    assert responses["/old"].head["Location"] == site.url("/café")
    assert (responses["/packed"].payload, responses["/chunked"].payload) == (packed, page)
    assert [responses["/packed"].head[name] for name in ("Content-Encoding", "Content-MD5")] == ["gzip", "of-gzip"]
    assert responses["/s.css"].payload == b"a { background: url(a.png) }"
    assert responses["/a.png"].payload.startswith(PIXEL)
    for record in responses.values():
        assert record.head["Content-Length"] == str(len(record.payload))
        assert record.head["Transfer-Encoding"] is None
    assert {
        target: (record.fields["WARC-Concurrent-To"], record.head.statusline) for target, record in found["request"]
    } == {target: (record.fields["WARC-Record-ID"], f"{target} HTTP/1.1") for target, record in responses.items()}


def test_no_credential_is_archived(proxy, crawl, warc):
    site = proxy.site("shop.test")
    crawl.env["http_proxy"] = proxy.url.replace("//", "//proxy:secret-0@")
    site.page(
        "/", ["/product/1", "/product/2", "/product/3"], headers={"Set-Cookie": "id=secret-1", "X-Key": "secret-2"}
    )
    site.pages("/product/1")
    echo = html("secret-2", ["/next?session=secret-1"], text="secret-0 secret-5").encode()
    site.add(
        "/product/1/reviews", Reply(gzip.compress(echo), headers={"Content-Encoding": "gzip", "X-Seen": "secret-1"})
    )
    site.redirect("/product/2", "/product/1?from=secret-2")
    site.redirect("/product/3", "http://user:secret-3@shop.test/product/1")
    headers = json.dumps({"X-Key": "secret-2", "Accept-Language": "secret-4"})
    own = {"spider": "reviews", "SPIDER_MODULES": "tests.crawl.own_spiders", "DOWNLOAD_DELAY": 0}

    crawl("http://user:secret-5@shop.test/", warc=warc, headers=headers, **own)

    assert all(name in site.requests_for("/product/1")[0].headers for name in ("Cookie", "Authorization", "X-Key"))
    responses = dict(read(warc)["response"])
    assert {"/product/1/reviews", "/product/3"} <= responses.keys()
    assert b"XXXXXXXX XXXXXXXX" in responses["/product/1/reviews"].payload
    archived = gzip.decompress(warc.read_bytes()).lower()
    assert [word for word in (b"secret", b"cookie", b"authorization", b"x-marked") if word in archived] == []


def test_a_killed_job_resumes_to_a_valid_archive_with_each_page_once(site, crawl, warc):
    everything = site.tree(150)
    site.delay = 0.01
    job = {"warc": warc, "JOBDIR": crawl.folder / "job"}
    for _ in range(2):
        goal = len(site.requests) + 50
        run = crawl.start(site, **job)
        run.reaches(lambda goal=goal: len(site.requests) >= goal)
        run.kill()
        with warc.open("ab") as file:
            file.write(gzip.compress(b"WARC/1.1\r\n")[:15])  # as if the kill had come in mid-record

    crawl(site, **job)

    counts = Counter(target for target, _ in read(warc)["response"])
    assert [counts[target] for target in everything] == [1] * len(everything)


def test_a_crawl_that_cannot_start_spares_the_archive(site, crawl, warc):
    warc.write_bytes(b"earlier")

    crawl.start(site, warc=warc).fails()

    assert site.fetched == ["/"]
    assert warc.read_bytes() == b"earlier"


def test_a_second_crawl_adds_to_the_archive_and_a_damaged_one_is_refused(site, crawl, warc):
    site.hub(2)
    quick_crawl(site, warc=warc)
    first = warc.read_bytes()
    warc.write_bytes(first + first[:40])  # as if a crawl had been killed
    site.page("/p1", title="Edited")

    crawl(site, warc=warc)

    assert warc.read_bytes().startswith(first)
    found = read(warc)
    assert Counter(target for target, _ in found["response"] if target.startswith("/p")) == {"/p0": 1, "/p1": 2}
    revisit, original = dict(found["revisit"])["/p0"], dict(found["response"])["/p0"]
    assert (revisit.payload, revisit.fields["WARC-Refers-To"]) == (b"", original.fields["WARC-Record-ID"])

    warc.write_bytes(b"notes" + first)
    assert "cannot add to" in crawl.start(site, warc=warc).fails().stderr
    assert warc.read_bytes() == b"notes" + first


def test_a_wacz_survives_a_stop_and_a_kill_and_lists_every_page(site, crawl):
    validate = [Path(python_with("wacz==0.6.0")).with_name("wacz"), "validate", "-f"]
    everything = site.tree(100)
    site.delay = 0.02
    wacz = crawl.folder / "site.wacz"
    job = {"warc": wacz, "JOBDIR": crawl.folder / "job"}
    for stop in ("interrupt", "kill"):
        goal = len(site.requests) + 25
        run = crawl.start(site, **job)
        run.reaches(lambda goal=goal: len(site.requests) >= goal)
        getattr(run, stop)()
        run.wait()

    crawl(site, **job)

    with zipfile.ZipFile(wacz) as package:
        _, *pages = map(json.loads, package.read("pages/pages.jsonl").splitlines())
        data = package.read("archive/data.warc.gz")
        index = [json.loads(line.split(b" ", 2)[2]) for line in package.read("indexes/index.cdx").splitlines()]
    assert sorted(target_of(page["url"]) for page in pages) == everything
    assert {entry["url"] for entry in index} >= set(map(site.url, everything))
    for entry in index:
        record = gzip.decompress(data[int(entry["offset"]) :][: int(entry["length"])])
        assert f"WARC-Target-URI: {entry['url']}\r\n".encode() in record
    assert list(crawl.folder.glob("site.*")) == [wacz]
    verdict = subprocess.run([*validate, wacz], env=crawl.env, capture_output=True, text=True)
    assert "Validation succeeded" in verdict.stdout, verdict
