"""An offline copy of a real site, by this crawler and by the usual tools."""

import argparse
import shutil
import sys

from tests.benchmarks import nginx
from tests.benchmarks.contestants import IN_FLIGHT, crawl, in_flight
from tests.benchmarks.measure import measure, scratch
from tests.benchmarks.report import figure, print_table

RECURSIVE = ["--no-config", "--quiet", "--recursive", "--level=inf", "--page-requisites", "--convert-links"]


def ours(seed, folder, **options):
    # The peers stay on the site's host, and so must we.
    elsewhere = rf"^(?!{seed.rpartition('/')[0]}/)"
    options |= {"mirror": folder / "copy", "text_format": "none", "deny": elsewhere, **in_flight()}
    return crawl(folder / "out.jsonl", seed=seed, **options)


def ours_with_warc(seed, folder):
    return ours(seed, folder, warc=folder / "site.warc.gz")


def wget(seed, folder):
    return measure(["wget", *RECURSIVE, seed], folder, statuses=(0, 8))  # 8 means that a link was broken


def wget2(seed, folder):
    return measure(["wget2", *RECURSIVE, f"--max-threads={IN_FLIGHT}", seed], folder, statuses=(0, 8))


def httrack(seed, folder):
    # By default it holds itself to a few connections a second and a low rate of bytes.
    unthrottled = ["--disable-security-limits", "--max-rate=0", "--connection-per-second=0", f"--sockets={IN_FLIGHT}"]
    return measure(["httrack", seed, "--quiet", "--max-time=75", "--cache=0", *unthrottled], folder)


CONTESTANTS = {
    "ours": ("site-crawler", ours),
    "warc": ("site-crawler, with a WARC too", ours_with_warc),
    "wget": ("wget -r -p -k", wget),
    "wget2": ("wget2 -r -p -k", wget2),
    "httrack": ("HTTrack, unthrottled, for at most 75 s", httrack),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--site", choices=nginx.SITES, default="openjdk")
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    options = parser.parse_args()
    if missing := [name for name in options.contestants if name not in {"ours", "warc"} and not shutil.which(name)]:
        sys.exit(f"This benchmark needs: apt-get install {' '.join(missing)}")

    rows = []
    with nginx.serve(options.site) as server:
        for name in options.contestants:
            label, run = CONTESTANTS[name]
            with scratch() as folder:
                cost = run(server.seed, folder)
                saved = sum(path.is_file() for path in folder.rglob("*.html"))
            rows.append({"tool": label, **cost.columns(len(server.take_pages())), "HTML files": saved})
    for row in rows[1:]:
        row["first row's speed"] = f"{figure(rows[0]['pages/s'] / row['pages/s'])}x"
    caption = f"{nginx.package(options.site)} on loopback, {IN_FLIGHT} requests in flight (wget has one), one run each."
    print_table(f"{__doc__} {caption}", rows)


if __name__ == "__main__":
    main()
