"""A short tour of the product for the systems that the suite does not run on: Windows, Wine and macOS.

From the clone's folder, with the Python that has the package's dependencies:

    python -m tests.smoke [STEP...]

It needs no pytest and no network. Names, folders and text are not ASCII, and paths are absolute.
"""

import ctypes
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
import traceback
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

from tests.support.pages import html
from tests.support.proxy import Proxy
from tests.support.server import Raw
from tests.support.site import Site, Sites
from tests.support.tls import issue

ROOT = Path(__file__).resolve().parents[1]
COMMAND = [sys.executable, "-c", "from crawler.cli import main; main()"]
TITLE = "Grüße aus 東京 — Привет"
# Names that Windows forbids, or takes for one.
AWKWARD = [quote(path) for path in ("/東京/größe", "/con", "/aux.html", "/a:b*c", "/end.", "/Docs", "/docs")]
IS_WINE = sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
TIMEOUT = 1200  # Under emulation a command may take minutes, and so may the start of a worker.
PATIENT = "-s", f"PARSE_TIMEOUT={TIMEOUT}", "-s", f"DOWNLOAD_TIMEOUT={TIMEOUT}"


class Tour:
    def __init__(self, folder, env, sites):
        self.folder, self.env, self.sites = folder, env, sites
        self.proxy = Proxy(sites.new)  # It refuses every host but its own.
        env |= {"http_proxy": self.proxy.url, "https_proxy": self.proxy.url, "no_proxy": "127.0.0.1"}
        self.site = sites.new("127.0.0.1")
        self.site.page("/", AWKWARD, title=TITLE)
        self.site.pages(*AWKWARD)
        self.targets = sorted(["/", *AWKWARD])

    def start(self, command):
        pipes = dict.fromkeys(("stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.folder, env=self.env, encoding="utf-8", **pipes)

    def run(self, *arguments, status=0, command=COMMAND):
        """Returns standard output and standard error."""
        with ending(self.start([*command, *arguments])) as process:
            output, errors = process.communicate(timeout=TIMEOUT)
        assert (process.returncode, "Traceback" in errors) == (status, False), f"{process.returncode}: {errors}"
        return output, errors

    def targets_of(self, records):
        return sorted(record["url"].removeprefix(self.site.origin) for record in records)


@contextmanager
def ending(process):
    with process:
        try:
            yield process
        finally:
            process.kill()


def records_in(path):
    content = path.read_bytes()
    assert b"\r" not in content
    return [json.loads(line) for line in content.splitlines()]


def get(tour):
    assert TITLE in tour.run("get", tour.site.url(), *PATIENT)[0]


def crawl(tour):
    """With an index, a mirror, an archive and articles, over earlier outputs. Then what reads the index."""
    feed, table, index, mirror, archive, articles, report = (
        tour.folder / name
        for name in ("née.jsonl", "née.txt", "索引 #1%.db", "miroir é", "архив.wacz", "Aufsätze", "résumé.html")
    )
    feed.write_bytes(b'{"earlier": true}\n')
    outputs = "--index", index, "--mirror", mirror, "--warc", archive, "--articles", articles, *PATIENT
    tour.run("crawl", tour.site.url(), "-O", feed, "-O", f"{table}:csv", *outputs)

    records = records_in(feed)
    assert tour.targets_of(records) == tour.targets
    assert TITLE in table.read_text("utf-8-sig")
    assert b"\r\r" not in table.read_bytes()
    assert len(list(articles.rglob("*.md"))) == len(tour.targets)
    files = {record["url"]: mirror / record["file"] for record in records}
    home = files.pop(tour.site.url())
    links = [part.partition('"')[0] for part in home.read_text("utf-8").split('href="')[1:]]
    assert sorted(home.parent / unquote(link) for link in links if "\\" not in link) == sorted(files.values())
    assert len({file.read_bytes() for file in files.values()}) == len(AWKWARD)
    with zipfile.ZipFile(archive) as package:
        assert len(package.read("pages/pages.jsonl").splitlines()) == 1 + len(tour.targets)
    with closing(sqlite3.connect(index)) as database:
        assert database.execute("SELECT count(*) FROM pages").fetchone() == (len(tour.targets),)
    assert not [path for path in tour.folder.iterdir() if path.name.endswith(("-lock", ".partial", ".warc.gz"))]

    assert "Привет" in tour.run("search", index, "Привет")[0]
    tour.run("report", index, "-o", report)
    assert "<html" in report.read_text("utf-8")


def job(tour):
    """It keeps a second crawl off its file, is killed, and goes on."""
    lines, whole, go_on = tour.folder / "работа.jsonl", tour.folder / "работа.json", threading.Event()
    arguments = "crawl", tour.site.url(), "-O", lines, "-O", whole, "-s", f"JOBDIR={tour.folder / 'tâche'}", *PATIENT
    tour.site.add(AWKWARD[-1], lambda request: go_on.wait(TIMEOUT) and html("Last"))
    with ending(tour.start([*COMMAND, *arguments])) as first:
        while not (lines.exists() and lines.stat().st_size):
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.1)
        assert "in use by another crawl" in tour.run("crawl", tour.site.url(), "-o", lines, status=1)[1]
        assert first.poll() is None
    go_on.set()

    assert "Resuming" in tour.run(*arguments)[1]
    assert tour.targets_of(records_in(lines)) == tour.targets_of(json.loads(whole.read_bytes())) == tour.targets


def linkcheck(tour):
    """A site, and a folder, where a link in the wrong case is broken as it will be on the host."""
    tour.site.page("/liens", ["/" + quote("perdu-é")])
    assert quote("perdu-é") in tour.run("linkcheck", tour.site.url("/liens"), *PATIENT, status=1)[0]

    built = tour.folder / "gebaut ü"
    (built / "東京").mkdir(parents=True)
    (built / "index.html").write_text(html("Home", ["東京/page.html", "東京/PAGE.html"]), "utf-8")
    (built / "東京/page.html").write_text(html("Page", ["../index.html", "абв.html"]), "utf-8")
    output = tour.run("linkcheck", built, *PATIENT, status=1)[0]
    broken = [line for line in output.splitlines() if "404" in line]
    assert len(broken) == 2, output
    assert all(name in output for name in ("東京/PAGE.html", "東京/абв.html")), output


PROGRAM = f"""
import asyncio, json, sys
from crawler.api import CrawlError, aget, crawl, get

def outcome(url):
    try:
        return get(url, **patient).title
    except CrawlError as error:
        return str(error)

async def twice(url):
    return [page.title for page in await asyncio.gather(aget(url, **patient), aget(url, **patient))]

patient = dict(settings=dict(PARSE_TIMEOUT={TIMEOUT}))
home, *others = sys.argv[1:]
records = [dict(url=page.url) for page in crawl(home, **patient)]
print(json.dumps([records, asyncio.run(twice(home)), *map(outcome, others)]))
"""


def python(tour):
    """The calls, also on a page that retires its worker, and on one that libcurl refuses."""
    tour.site.add("/large", f"<title>Large</title><p>Text</p><!--{'x' * 9_000_000}-->")
    tour.site.add("/odd", Raw(b"HTTP/1.1 200 OK\r\nno colon\r\nContent-Type: text/html\r\n\r\n<title>Odd</title>Text"))
    urls = map(tour.site.url, ["/", "/large", "/odd"])
    records, titles, *others = json.loads(tour.run(*urls, command=[sys.executable, "-c", PROGRAM])[0])
    assert (tour.targets_of(records), titles, others) == (tour.targets, [TITLE] * 2, ["Large", "Odd"])


def https(tour):
    """A trusted certificate is accepted, and one from nobody or for another host is refused."""
    trusted, unknown = tour.sites.new("127.0.0.1", tls=True), tour.sites.new("127.0.0.1", tls=True, trusted=False)
    trusted.page("/", title=TITLE)
    authority = issue("Authority", authority=True)
    with Path(tour.env["SSL_CERT_FILE"]).open("ab") as bundle:
        bundle.write(authority.pem)
    misnamed = Site(tls=issue("other.test", by=authority).server_context(tour.folder))

    try:
        output = tour.run(trusted.url(), unknown.url(), misnamed.url(), command=[sys.executable, "-c", PROGRAM])[0]
    finally:
        misnamed.stop()

    _, titles, from_nobody, for_another = json.loads(output)
    assert titles == [TITLE] * 2
    assert "to trust its authority" in from_nobody, from_nobody
    assert "for another host" in for_another, for_another
    assert unknown.requests == misnamed.requests == []


STEPS = {step.__name__: step for step in (get, crawl, job, linkcheck, python, https)}


def take(step):
    """Its folder is removed at the end, which fails on Windows if a process still has a file open."""
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    env["PYTHONPATH"] = str(ROOT)
    with tempfile.TemporaryDirectory(prefix="fumée 煙 ") as folder, Sites(Path(folder), env) as sites:
        temporary = Path(folder, "tmp")
        temporary.mkdir()
        env |= dict.fromkeys(("TMPDIR", "TMP"), str(temporary))
        tour = Tour(Path(folder), env, sites)
        try:
            step(tour)
        finally:
            tour.proxy.server.stop()


def main(names):
    if unknown := set(names) - STEPS.keys():
        sys.exit(f"no such step: {', '.join(unknown)}; there are {', '.join(STEPS)}")
    failed = []
    for name in names or STEPS:
        if name == "https" and IS_WINE:
            print("https skipped: Wine's Schannel reads no bundle, and without one it checks no certificate")
            continue
        try:
            take(STEPS[name])
        except Exception:  # noqa: BLE001 - the other steps still run
            traceback.print_exc()
            failed.append(name)
        print(name, "FAILED" if name in failed else "ok", flush=True)
    sys.exit(bool(failed))


if __name__ == "__main__":
    main(sys.argv[1:])
