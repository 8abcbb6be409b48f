"""How many of a topic's pages a crawl with a page limit finds, with `about` and in breadth order."""

import argparse
import re
import statistics

from tests.benchmarks import nginx
from tests.benchmarks.measure import measure, scratch
from tests.benchmarks.report import print_table
from tests.support.crawl import SCRAPY, as_flags
from tests.support.needs import ROOT
from tests.support.proxy import Proxy

HANDBOOK = nginx.DOCS / "debian-handbook/html"
ROOTS = {**nginx.SITES, **{f"handbook {code}": HANDBOOK / code for code in ("ru-RU", "ja-JP", "zh-CN", "ar-MA")}}
SECURITY = r"security|sect\.(firewall-packet|supervision|apparmor|selinux|other-security|dealing-with-comp)"
# For each site: the page limit, then each topic with a pattern for the paths of its pages.
TOPICS = {
    "python": (
        40,
        {
            "asyncio event loop": r"library/asyncio",
            "parsing XML": r"library/(xml\.|pyexpat)",
            "sending and reading email": r"library/(email|smtp|imaplib|poplib|mailbox)",
            "data compression and archives": r"library/(archiving|zlib|gzip|bz2|lzma|zipfile|tarfile)",
        },
    ),
    "postgresql": (
        40,
        {
            "full text search": r"textsearch",
            "logical replication": r"logical-replication",
            "client authentication": r"(client-authentication|auth-(?!delay)|gssapi-auth|sspi-auth)",
            "backup and restore": r"(backup|continuous-archiving|app-pg-?(dump|restore|basebackup|verifybackup))",
        },
    ),
    "openjdk": (
        40,
        {
            "regular expressions": r"java.base/java/util/regex/([A-Z]|package-summary)",
            "HTTP client": r"java.net.http/java/net/http/([A-Z]|package-summary)",
        },
    ),
    "handbook ru-RU": (15, {"безопасность": SECURITY}),
    "handbook ja-JP": (15, {"セキュリティ": SECURITY}),
    "handbook zh-CN": (15, {"安全": SECURITY}),
    "handbook ar-MA": (15, {"الأمن": SECURITY}),
}


def fetched(server, limit, **arguments):
    proxy = Proxy(new_site=None)  # It refuses the outside hosts that the pages name.
    env = {"http_proxy": proxy.url, "https_proxy": proxy.url, "no_proxy": nginx.ADDRESS}
    flags = as_flags({"seed": server.seed, "CLOSESPIDER_PAGECOUNT": limit, "render": "never", **arguments})
    try:
        with scratch() as folder:
            measure([SCRAPY, "crawl", "site", "-O", folder / "out.jsonl", *flags], ROOT, env=env)
    finally:
        proxy.server.stop()
    return {path[1:] for path in server.take_pages()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=TOPICS, default=TOPICS)
    rows, shares = [], []
    for site in parser.parse_args().sites:
        (limit, topics), root = TOPICS[site], ROOTS[site]
        paths = [str(page.relative_to(root)) for page in root.rglob("*.html")]
        with nginx.serve_folder(root) as server:
            by_breadth = fetched(server, limit)
            for about, pattern in topics.items():
                wanted = {path for path in paths if re.match(pattern, path)}
                breadth, best = len(wanted & by_breadth), len(wanted & fetched(server, limit, about=about))
                counts = {"its pages": len(wanted), "found by breadth": breadth, "found with about": best}
                rows.append({"site": site, "about": about, "limit": limit, **counts})
                shares.append((breadth / len(wanted), best / len(wanted)))
    print_table(f"{__doc__} One run each, from the home page.", rows)
    breadth, best = map(statistics.mean, zip(*shares, strict=True))
    print(f"Mean share found: {breadth:.0%} by breadth, {best:.0%} with about.")


if __name__ == "__main__":
    main()
