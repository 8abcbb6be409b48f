"""An offline copy of a site, by this crawler and by the usual tools."""

import argparse
import contextlib
import re
import shutil
import sys
from urllib.parse import urlsplit

from crawler import settings
from tests.benchmarks import nginx
from tests.benchmarks.contestants import IN_FLIGHT, in_flight, only_host_of
from tests.benchmarks.measure import measure, scratch
from tests.benchmarks.relay import relay
from tests.benchmarks.report import figure, print_table
from tests.support.crawl import SCRAPY, as_flags
from tests.support.needs import ROOT

SLOW, ANSWER_TIME = "slow", 0.05
RECURSIVE = ["--no-config", "--quiet", "--recursive", "--level=inf", "--page-requisites", "--convert-links"]
# By default HTTrack holds itself to a few connections a second, and to a low rate of bytes.
UNTHROTTLED = ["--disable-security-limits", "--max-rate=0", "--connection-per-second=0", f"--sockets={IN_FLIGHT}"]
A_LINK_WAS_BROKEN = 8  # An exit status of wget and wget2.


def ours(seed, folder, env, count=IN_FLIGHT, **options):
    """The peers stay on the site's host and write no records, and so do we."""
    elsewhere = f"^(?!{re.escape(seed.rpartition('/')[0])}/)"
    flags = as_flags({"seed": seed, "mirror": folder / "copy", "deny": elsewhere, **in_flight(count), **options})
    return measure([SCRAPY, "crawl", "site", *flags], ROOT, env=env)


def ours_with_warc(seed, folder, env):
    return ours(seed, folder, env, warc=folder / "site.warc.gz")


def ours_at_default_pace(seed, folder, env):
    """Loopback has no delay unless one is set."""
    return ours(seed, folder, env, settings.CONCURRENT_REQUESTS_PER_DOMAIN, DOWNLOAD_DELAY=settings.DOWNLOAD_DELAY)


def wget(seed, folder, env):
    return measure(["wget", *RECURSIVE, seed], folder, env=env, statuses=(0, A_LINK_WAS_BROKEN))


def wget2(seed, folder, env):
    command = ["wget2", *RECURSIVE, f"--max-threads={IN_FLIGHT}", seed]
    return measure(command, folder, env=env, statuses=(0, A_LINK_WAS_BROKEN))


def httrack(seed, folder, env, seconds):
    """It cannot exempt a host from a proxy. So the server is its proxy, and refuses every other host."""
    server = urlsplit(seed).netloc
    only_the_site = ["--proxy", server, "-*", f"+{server}/*"]
    command = ["httrack", seed, "--quiet", f"--max-time={seconds}", "--cache=0", *UNTHROTTLED, *only_the_site]
    return measure(command, folder, env=env)


# Each with its label, and its requests in flight.
CONTESTANTS = {
    "ours": ("site-crawler", IN_FLIGHT, ours),
    "warc": ("site-crawler, with a WARC too", IN_FLIGHT, ours_with_warc),
    "paced": ("site-crawler, at its default pace", settings.CONCURRENT_REQUESTS_PER_DOMAIN, ours_at_default_pace),
    "wget": ("wget -r -p -k", 1, wget),
    "wget2": ("wget2 -r -p -k", IN_FLIGHT, wget2),
    "httrack": ("HTTrack, unthrottled", IN_FLIGHT, httrack),
}
PEERS = ("wget", "wget2", "httrack")


@contextlib.contextmanager
def serve(site, options):
    """Yields the server, the seed, and a caption."""
    if site == nginx.REAL:
        with nginx.serve_live(site, options.real_pages) as server:
            yield server, server.seed, "Real pages, without their assets, which lie on other hosts"
    elif site == SLOW:
        with nginx.serve_live("postgresql", options.slow_pages) as server:
            own_port = urlsplit(server.seed).port
            with relay(own_port, ANSWER_TIME, nginx.ADDRESS) as port:
                caption = f"A sample of {nginx.title('postgresql')}, each answer after {1000 * ANSWER_TIME:.0f} ms"
                yield server, server.seed.replace(f":{own_port}/", f":{port}/"), caption
    else:
        with nginx.serve(site) as server:
            yield server, server.seed, nginx.package(site)


def race(server, seed, names, options):
    rows = []
    for name in names:
        label, requests, run = CONTESTANTS[name]
        with scratch() as folder, only_host_of(seed) as env:
            cost = run(seed, folder, env, *([options.httrack_seconds] if name == "httrack" else []))
            saved = sum(path.is_file() for path in folder.rglob("*.html"))
        row = {"tool": label, "most in flight": requests, **cost.columns(len(server.take_pages()))}
        row |= {"main process, CPU s": cost.main_cpu, "HTML files": saved}
        if rows:
            row["first row's speed"] = f"{figure(rows[0]['pages/s'] / row['pages/s'])}x"
        rows.append(row)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    sites = [*nginx.LIVE_SITES, SLOW]
    parser.add_argument("--sites", nargs="+", choices=sites, default=["openjdk", nginx.REAL, SLOW])
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    parser.add_argument("--real-pages", type=int, default=nginx.REAL_PAGES)
    parser.add_argument("--slow-pages", type=int, default=300, help="of the site that is slow to answer")
    parser.add_argument("--httrack-seconds", type=int, default=75, help="it is stopped then, and judged by its rate")
    options = parser.parse_args()
    if missing := [name for name in options.contestants if name in PEERS and not shutil.which(name)]:
        sys.exit(f"This benchmark needs: apt-get install {' '.join(missing)}")

    print(f"Whole processes, nginx on loopback, one run each. HTTrack has at most {options.httrack_seconds} s.\n")
    for site in options.sites:
        names = [name for name in options.contestants if name != "paced" or site == SLOW]
        if site == nginx.REAL:  # There wget2 tries https URLs too, and ends with a TLS error.
            names = [name for name in names if name != "wget2"]
        with serve(site, options) as (server, seed, caption):
            print_table(f"{caption}:", race(server, seed, names, options))


if __name__ == "__main__":
    main()
