"""What each feature adds to a plain crawl into JSON Lines."""

import argparse
import sys

from tests.benchmarks import nginx
from tests.benchmarks.contestants import crawl, in_flight, only_host_of
from tests.benchmarks.measure import CommandError, median_run, scratch
from tests.benchmarks.report import print_table

# Spider arguments and settings; {} is an empty folder.
FEATURES = {
    "plain": {},
    "json": {"output": "{}/out.json"},
    "csv": {"output": "{}/out.csv"},
    "xml": {"output": "{}/out.xml"},
    "pickle": {"output": "{}/out.pickle"},
    "marshal": {"output": "{}/out.marshal"},
    "parquet": {"output": "{}/out.parquet"},
    "chunks": {"output": "{}/out.jsonl:chunks"},
    "llms": {"output": "{}/llms.txt"},
    "llms-full": {"output": "{}/llms-full.txt"},
    "language": {"language": "en"},
    "plain-text": {"text_format": "plain"},
    "no-text": {"text_format": "none"},
    "articles-folder": {"articles": "{}/articles"},
    "articles-file": {"articles": "{}/articles.jsonl"},
    "jobdir": {"JOBDIR": "{}/job"},
    "index": {"index": "{}/site.db"},
}


def run(server, feature):
    with scratch() as folder, only_host_of(server.seed) as env:
        options = {"output": "{}/out.jsonl", **FEATURES[feature]}
        options = {name: value.format(folder) for name, value in options.items()}
        return crawl(seed=server.seed, env=env, **in_flight(), **options), len(server.take_pages())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--features", nargs="+", choices=FEATURES, default=FEATURES)
    parser.add_argument("--site", choices=nginx.LIVE_SITES, default="postgresql")
    parser.add_argument("--cap", type=int, default=0, help="pages in a sample of the site; 0 is no cap")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    costs, pages, failures = {feature: [] for feature in ["plain", *options.features]}, {}, {}
    with nginx.serve_live(options.site, options.cap) as server:
        for feature in [*costs] * options.runs:  # in turns, so that a busy spell costs all alike
            try:
                cost, pages[feature] = run(server, feature)
                costs[feature].append(cost)
            except CommandError as error:
                failures[feature] = f"{feature}: {error}"
    if "plain" not in failures:
        medians = {feature: median_run(runs) for feature, runs in costs.items() if feature not in failures}
        rows = [
            {
                "feature": feature,
                **cost.columns(pages[feature]),
                "added wall": f"{cost.wall / medians['plain'].wall - 1:+.0%}",
                "added CPU": f"{cost.cpu / medians['plain'].cpu - 1:+.0%}",
            }
            for feature, cost in medians.items()
        ]
        print_table(f"{__doc__} {nginx.title(options.site)}, the median of {options.runs} runs.", rows)
    sys.exit("\n".join(failures.values()) or None)


if __name__ == "__main__":
    main()
