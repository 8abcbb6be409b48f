"""This crawler and its peers, side by side on real pages and on small and large manuals dressed as live sites."""

import argparse
import statistics
import sys
from collections import defaultdict

from tests.benchmarks import nginx
from tests.benchmarks.contestants import CONTESTANTS, IN_FLIGHT
from tests.benchmarks.measure import median_run
from tests.benchmarks.report import figure, print_table

LARGE_SITES = ("openjdk",)
SMALL_SITE_RUNS = 3  # A run of a second or two is easily disturbed.
SLOW_PEERS = {"scrapy", "trafilatura", "crawlee", "crawl4ai"}
ONLY_ON = {"crawl4ai": "python"}


def race(server, names, runs, caption):
    """Print a table. Return our speed as a multiple of each peer's, and whether all saw the same pages."""
    costs, seen = defaultdict(list), {}
    for name in names * runs:
        costs[name].append(CONTESTANTS[name][1](server.seed))
        seen[name] = server.take_pages()
    results = {name: (median_run(costs[name]), seen[name]) for name in names}
    rates = {name: len(pages) / cost.wall for name, (cost, pages) in results.items()}
    leads = {name: rates["ours"] / rates[name] for name in names if name != "ours" and "ours" in names}
    first_pages = results[names[0]][1]
    rows = []
    for name, (cost, pages) in results.items():
        row = {"crawler": CONTESTANTS[name][0], **cost.columns(len(pages))}
        if name in {"ours", "scrapy"}:
            row["main process, CPU ms a page"] = 1000 * cost.main_cpu / len(pages)
        if name in leads:
            row["our speed"] = f"{figure(leads[name])}x"
        if name != names[0]:
            missed, extra = len(first_pages - pages), len(pages - first_pages)
            row["pages against the first row"] = f"-{missed} +{extra}" if missed or extra else "the same"
        rows.append(row)
    print_table(caption, rows)
    return leads, all(pages == first_pages for _, pages in results.values())


def heats(site, names, options):
    """Who races on the site, and with what cap. Ours also runs the sample, to compare like with like."""
    names = [name for name in names if ONLY_ON.get(name, site) == site]
    cap = options.cap if site in options.cap_on else 0
    slow = {name for name in names if cap and (options.cap_all or name in SLOW_PEERS)}
    if whole := [name for name in names if name not in slow]:
        yield whole, 0
    if slow:
        yield [name for name in names if name in {"ours", *slow}], cap


def mean_on_manuals(leads):
    on_manuals = [lead for label, lead in leads.items() if not label.startswith(nginx.REAL)]
    return {"manuals, geometric mean": statistics.geometric_mean(on_manuals)} if on_manuals else {}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", nargs="+", choices=nginx.LIVE_SITES, default=nginx.LIVE_SITES)
    parser.add_argument("--contestants", nargs="+", choices=CONTESTANTS, default=CONTESTANTS)
    parser.add_argument("--cap", type=int, default=800, help="pages for the slow peers; 0 is no cap")
    parser.add_argument("--cap-on", nargs="+", choices=nginx.LIVE_SITES, default=LARGE_SITES)
    parser.add_argument("--cap-all", action="store_true", help="cap every contestant, and not only the slow ones")
    options = parser.parse_args()
    names = [name for name in CONTESTANTS if name in options.contestants]
    nginx.require(nginx.SITES[site] for site in options.sites if site != nginx.REAL)

    print(f"Whole processes, nginx on loopback, {IN_FLIGHT} requests in flight.\n")
    leads, disputed = defaultdict(dict), []
    for site in options.sites:
        for runners, cap in heats(site, names, options):
            label = f"{site}, capped" if cap else site
            extent = "a sample" if cap or site == nginx.REAL else "whole"
            runs = SMALL_SITE_RUNS if site in nginx.SMALL_SITES else 1
            caption = f"{nginx.title(site)}, {extent}, {f'the median of {runs} runs' if runs > 1 else 'one run'}:"
            with nginx.serve_live(site, cap) as server:
                heat_leads, agreed = race(server, runners, runs, caption)
            for name, lead in heat_leads.items():
                leads[name][label] = lead
            if not agreed:
                disputed.append(label)
    if leads:
        rows = [{"peer": CONTESTANTS[name][0], **each, **mean_on_manuals(each)} for name, each in leads.items()]
        print_table("Our speed, as a multiple of each peer's:", rows)
    if disputed:
        sys.exit(f"The contestants did not all see the same pages on: {', '.join(disputed)}")


if __name__ == "__main__":
    main()
