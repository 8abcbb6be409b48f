"""Pages a second against requests in flight, on a site that answers in 200 ms."""

import argparse

from tests.benchmarks import generated
from tests.benchmarks.contestants import crawl_whole, in_flight
from tests.benchmarks.report import print_table

LATENCY = 0.2


def row(level, rounds):
    with generated.serve(level * rounds, fanout=50, latency=LATENCY) as web:
        cost = crawl_whole(web, **in_flight(level))
    steady, ideal = web.rate(0.1, 0.9), level / LATENCY
    return {
        "in flight": level,
        **cost.columns(web.pages),
        "steady pages/s": steady,
        "of the ideal": f"{steady / ideal:.0%}",
        "cores busy": cost.cpu / cost.wall,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--levels", nargs="+", type=int, default=[1, 8, 64, 256])
    parser.add_argument("--rounds", type=int, default=40, help="pages for each request in flight")
    options = parser.parse_args()
    print_table(
        f"{__doc__} The steady rate leaves out the first and last tenth of the pages. "
        "The ideal is five pages a second for each request in flight.",
        [row(level, options.rounds) for level in options.levels],
    )


if __name__ == "__main__":
    main()
