"""Many hosts that answer in 200 ms, each at the default pace."""

import argparse

from tests.benchmarks import generated
from tests.benchmarks.contestants import crawl_whole
from tests.benchmarks.report import print_table

LATENCY = 0.2
DEFAULT_DELAY = 0.1
DEFAULT_IN_FLIGHT = 256


def row(hosts):
    with generated.serve(max(10, 4000 // max(hosts, 20)), hosts=hosts, latency=LATENCY) as web:
        cost = crawl_whole(web, DOWNLOAD_DELAY=DEFAULT_DELAY)
    steady, limit = web.rate(0.1, 0.9), min(hosts / DEFAULT_DELAY, DEFAULT_IN_FLIGHT / LATENCY)
    return {
        "hosts": hosts,
        **cost.columns(hosts * web.pages),
        "steady pages/s": steady,
        "limit, pages/s": limit,
        "of the limit": f"{steady / limit:.0%}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", nargs="+", type=int, default=[20, 1000])
    print_table(
        f"{__doc__} Loopback hosts get no delay by default, so `DOWNLOAD_DELAY={DEFAULT_DELAY}` gives them "
        "that of public hosts; nothing else is set. The steady rate leaves out the first and last tenth of "
        f"the pages. The limit is ten a second for each host, or what {DEFAULT_IN_FLIGHT} in flight allow.",
        [row(hosts) for hosts in parser.parse_args().hosts],
    )


if __name__ == "__main__":
    main()
