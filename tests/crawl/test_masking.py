"""A token that the site repeats reaches no output, store or log, and its links are still fetched."""

import gzip
import json

from tests.crawl.test_login_form import PASSWORD, Members
from tests.support.crawl import SCRAPY, run_command
from tests.support.documents import docx
from tests.support.pages import html
from tests.support.server import Reply, redirect

OLD, NEW = "0ld9f8e7d6c5b4a39281706", "n3w0a1b2c3d4e5f60718293"
NOTES = ["/a", "/b", "/c"]


def echoing(request):
    """Each page but the first needs the token in its URL as well."""
    token = request.headers["Authorization"].split()[1]
    if request.path != "/" and request.query.get("key") != token:
        return Reply(status=404)
    if request.path == "/moved":
        return redirect(f"/d?key={token}")
    page = html(request.path, [f"{path}?key={token}" for path in [*NOTES, "/moved"]])
    return page.replace("<p>", f"<p>Your key is {token}. ", 1)


def bearer(token):
    return json.dumps({"Authorization": f"Bearer {token}"})


def leaks(folder, *secrets):
    files = [file for file in folder.rglob("*") if file.is_file()]
    contents = {
        file: gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes() for file in files
    }
    return [file for file, data in contents.items() for each in secrets if each.encode() in data + bytes(file)]


def test_a_token_is_kept_nowhere_and_a_new_one_resumes_the_job_and_is_no_change(site, crawl):
    site.route(r"/\w*(\?.*)?", echoing)
    folder = crawl.folder
    stores = {"index": folder / "site.db", "mirror": folder / "copy", "warc": folder / "site.warc.gz"}
    feeds = [part for name in ("sitemap.xml", "llms.txt", "chunks.jsonl:chunks") for part in ("-O", f"{folder}/{name}")]
    options = {"flags": ["-L", "DEBUG", *feeds], "articles": folder / "articles", "JOBDIR": folder / "job", **stores}

    crawl(site, headers=bearer(OLD), CLOSESPIDER_PAGECOUNT=2, **options)
    assert leaks(folder, OLD) == []
    resumed = crawl(site, headers=bearer(NEW), **options)

    assert ([target.partition("?")[0] for target in resumed.targets], resumed.failed) == (["/", *NOTES, "/d"], [])
    assert "Your key is MASKED" in resumed["/"]["article"]["text"]
    crawl(site, headers=bearer(OLD), index=stores["index"], HTTPCACHE_ENABLED=True, HTTPCACHE_DIR=folder / "cache")
    assert run_command(SCRAPY, "changes", stores["index"], "--json", status=0).stdout == ""
    assert leaks(folder, OLD, NEW) == []


def test_a_token_that_the_bytes_do_not_show_is_masked_too(site, crawl):
    site.add("/", html("Home", ["/key.docx", "/wide"]).replace("<p>", f"<p>Key {OLD[:9]}<wbr>{OLD[9:]}. ", 1))
    site.add("/key.docx", Reply(docx(f"Key {OLD}"), content_type="application/octet-stream"))
    site.add("/wide", Reply(html(f"Key {OLD}").encode("utf-16"), content_type="text/html"))
    site.add("/sitemap.xml", Reply(gzip.compress(site.url(f"/only?key={OLD}").encode()), content_type="text/xml"))
    site.page(f"/only?key={OLD}")

    run = crawl(site, headers=bearer(OLD), index=crawl.folder / "site.db", JOBDIR=crawl.folder / "job")

    assert (len(run.targets), run.failed, leaks(crawl.folder, OLD)) == (4, [], [])
    assert "Key MASKED" in run["/key.docx"]["article"]["text"]


def test_a_token_in_the_seed_is_sent_but_not_kept(site, crawl):
    site.route(r"/\w*(\?.*)?", echoing)

    run = crawl(site.url(f"/a?key={OLD}"), headers=bearer(OLD), index=crawl.folder / "site.db", DEPTH_LIMIT=-1)

    assert (run.failed, leaks(crawl.folder, OLD)) == ([], [])


def test_the_password_and_the_session_of_a_login_are_kept_nowhere(site, crawl):
    members = Members(site, crawl)
    site.add("/", lambda request: html("Home").replace("<p>", f"<p>{PASSWORD}: {request.headers['Cookie']}. ", 1))
    stores = {"warc": crawl.folder / "site.warc.gz", "JOBDIR": crawl.folder / "job"}

    run = crawl(site, login=site.url("/ovi"), flags=["-L", "DEBUG"], **stores)

    assert "sid=MASKED" in run["/"]["article"]["text"]
    assert leaks(crawl.folder, PASSWORD, "sana", *members.issued) == []
