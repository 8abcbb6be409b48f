"""A crawl of one page, from the command to its exit."""

import argparse

from tests.benchmarks import generated
from tests.benchmarks.contestants import CONTESTANTS
from tests.benchmarks.measure import median_run
from tests.benchmarks.report import print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    runs = parser.parse_args().runs
    costs = {"ours": [], "scrapy": []}
    with generated.serve(1) as web:
        for _ in range(runs):
            for name, measured in costs.items():
                measured.append(CONTESTANTS[name][1](web.seeds[0]))
    medians = {CONTESTANTS[name][0]: median_run(measured) for name, measured in costs.items()}
    print_table(
        f"{__doc__} The median of {runs} runs.",
        [
            {"crawler": label, "wall, s": cost.wall, "CPU, s": cost.cpu, "peak MB": round(cost.memory)}
            for label, cost in medians.items()
        ],
    )


if __name__ == "__main__":
    main()
