"""`crawler.api`, each way in which a program may call it."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest

from crawler.api import CrawlError, extract
from tests.support.crawl import TIMEOUT
from tests.support.needs import require
from tests.support.pages import html, prose

EVERY_WAY = """
import asyncio, json, logging, os, signal, sys, threading
from concurrent.futures import ThreadPoolExecutor

def state():
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    root = logging.root
    return dict(os.environ), handlers, root.level, list(root.handlers), root.manager.disable, threading.active_count()

before = state()
from crawler.api import CrawlError, aget, crawl, get
url, counts = sys.argv[1], {}

counts["plain"] = len(list(crawl(url)))
counts["again"] = len(list(crawl(url, limit=3, settings={"DOWNLOAD_DELAY": 0.01})))
counts["at once"] = len(list(zip(crawl(url), crawl(url, depth=0))))
with ThreadPoolExecutor(1) as thread:
    counts["thread"] = thread.submit(lambda: get(url).status).result()

async def main():
    async def count():
        return len([page async for page in crawl(url)])
    counts["async"] = await asyncio.gather(count(), count())
    counts["plain in a loop"] = get(url).status, (await aget(url)).status
    async for page in crawl(url):
        break
asyncio.run(main())

for name, call in {"404": lambda: get(url + "gone"), "argument": lambda: list(crawl(url, scoop="path"))}.items():
    try:
        call()
    except CrawlError as error:
        counts[name] = str(error)
assert state() == before
print(json.dumps(counts))
unfinished = iter(crawl(url))
next(unfinished)
"""

FIRST_PAGE = """
import sys
from crawler.api import crawl
next(iter(crawl(sys.argv[1], delay=1)))
"""

JOB = '{"JOBDIR": "job"}'
SLOW_READER = """
import json, os, sys, time
from crawler.api import crawl
url, job = sys.argv[1], json.loads(sys.argv[2])
urls = []
for page in crawl(url, settings=job):
    urls.append(page.url)
    if len(urls) == 5:
        time.sleep(1.5)
        break
try:
    os.waitpid(-1, os.WNOHANG)
    sys.exit("a worker is left")
except ChildProcessError:
    pass
if sys.argv[3:]:
    urls += [page.url for page in crawl(url, settings=job)]
print(json.dumps(urls))
"""


def test_every_way_of_calling_leaves_the_caller_alone(site, script):
    site.tree(6)

    done = script(EVERY_WAY, site.url())

    assert done.stderr == ""
    assert json.loads(done.stdout) == {
        "plain": 6,
        "again": 3,
        "at once": 1,
        "thread": 200,
        "async": [6, 6],
        "plain in a loop": [200, 200],
        "404": f"{site.url('/gone')}: HTTP 404",
        "argument": "unknown argument 'scoop'; did you mean 'scope'?",
    }


@pytest.mark.parametrize("settings", [JOB, "{}"])
def test_a_slow_reader_holds_the_crawl_back_and_leaving_stops_it(site, script, settings):
    site.hub(400)

    assert len(json.loads(script(SLOW_READER, site.url(), settings).stdout)) == 5
    assert len(site.fetched) < 100


def test_a_job_gives_the_next_loop_what_the_last_did_not_get(site, script):
    everything = site.hub(60)

    urls = json.loads(script(SLOW_READER, site.url(), JOB, "resume").stdout)

    assert sorted(urls) == sorted(map(site.url, everything))


def test_a_page_does_not_wait_for_later_ones(site, script):
    site.hub(20)

    script(FIRST_PAGE, site.url())

    assert len(site.fetched) < 5


def test_both_forms_work_in_a_jupyter_kernel(site, crawl):
    require(find_spec("ipykernel"), "ipykernel")
    from jupyter_client.manager import start_new_kernel

    site.tree(4)
    cell = f"""
from crawler.api import aget, crawl, get
url = {site.url()!r}
print(len(list(crawl(url))), len([page async for page in crawl(url)]), get(url).status, (await aget(url)).status)
"""
    manager, kernel = start_new_kernel(env=crawl.env | {"IPYTHONDIR": str(crawl.folder)}, cwd=str(crawl.folder))
    messages = []
    try:
        reply = kernel.execute_interactive(cell, timeout=TIMEOUT, output_hook=messages.append)
    finally:
        kernel.stop_channels()
        manager.shutdown_kernel(now=True)

    assert reply["content"]["status"] == "ok", reply["content"]
    assert "".join(message["content"].get("text", "") for message in messages) == "4 4 200 200\n"


def test_extract_takes_text_or_bytes():
    page = html("Café", ["next"], head="<meta charset=latin1>", text=prose(1)).replace("utf-8", "latin1")

    for given in (page, page.encode("latin-1")):
        record = extract(given, url="https://a.test/docs/")
        assert (record.title, record.links) == ("Café", ["https://a.test/docs/next"])
        assert prose(1) in record.article.text
    assert extract(page, select="h1", text_format="plain").article.text == "Café"
    assert extract("").article is None
    with pytest.raises(CrawlError, match="bad select"):
        extract(page, select="p[")


FAILURES = """
import io, logging
from scrapy.extensions.feedexport import StdoutFeedStorage
import sys
from crawler.api import CrawlError, crawl
from crawler.output.summary import Summary

class Middleware: ...

def attempt(**settings):
    try:
        print(len(list(crawl(sys.argv[1], settings=settings))))
    except CrawlError as error:
        print(error)

attempt(PRIVATE_SEEDS_ALLOWED=False, SPIDER_MIDDLEWARES={Middleware: 500})  # Its seeds become requests.
attempt(FEEDS={"out.x": {"format": "x"}})
beside = iter(crawl(sys.argv[1], settings={"FEEDS": {"good.jl": {"format": "jl"}}}))
next(beside)
attempt(FEEDS={"%(y)s.jl": {"format": "jl"}})
print(1 + len(list(beside)))

class Refusing(StdoutFeedStorage):
    def open(self, spider):
        return io.BytesIO()

    def store(self, file):
        raise OSError("no quota")

logging.disable()  # The failure must not depend on what is logged.
attempt(FEED_STORAGES={"far": Refusing}, FEEDS={"far://me:hunter2@store/out.jl": {"format": "jl"}})
Summary.finish = lambda self, reason: 1 / 0
attempt()
"""


def test_each_failure_reaches_its_own_crawl_and_no_other(site, crawl):
    site.tree(3)

    command = [sys.executable, "-c", FAILURES, site.url()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=crawl.folder, env=crawl.env, timeout=TIMEOUT)

    assert done.returncode == 0, done.stderr
    private, unknown_format, placeholder, beside, unstored, internal = done.stdout.splitlines()
    assert "at a private address" in private
    assert unknown_format == "Unknown feed format: x"
    assert "placeholder for 'y'" in placeholder
    assert beside == "3"
    assert unstored == "cannot store the feed far://store/out.jl: no quota"
    assert internal == "internal error: ZeroDivisionError('division by zero')"


SHORTAGE = """
import asyncio, resource, sys
from crawler.api import aget

async def main():
    calls = [aget(sys.argv[1]) for _ in range(20)]
    print(sorted({type(result).__name__ for result in await asyncio.gather(*calls, return_exceptions=True)} - {"Page"}))

resource.setrlimit(resource.RLIMIT_NOFILE, (40, 40))
asyncio.run(main())
"""


def test_a_lack_of_descriptors_is_a_crawl_error(site, crawl):
    site.page("/")
    site.delay = 1

    command = [sys.executable, "-c", SHORTAGE, site.url()]
    done = subprocess.run(command, capture_output=True, text=True, cwd=crawl.folder, env=crawl.env, timeout=TIMEOUT)

    assert done.stdout == "['CrawlError']\n", done.stderr
